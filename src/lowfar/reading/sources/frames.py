"""A polars frame as a sheet, whose columns are numbers, booleans or stripped text."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from lowfar.core.errors import InputError
from lowfar.reading.sources.cells import stripped
from lowfar.reading.sources.objects import Frame, printed
from lowfar.reading.sources.source import LINE, Sheet, Wanted, check_width, no_trials

_SAMPLE_ROWS = 300


def frame_sheet(
    frame: Frame, name: str, read_as: tuple[str, ...], path: Path | None = None
) -> Sheet:
    """A sheet over a frame. Columns named 0, 1, 2... count as having no names."""
    schema = frame.collect_schema()
    check_width(len(schema), name)
    rows = len(frame) if isinstance(frame, pl.DataFrame) else _select(frame, [pl.len()]).item()
    if rows == 0 or not schema:
        raise no_trials(name)
    run = _SAMPLE_ROWS // 3 if rows > _SAMPLE_ROWS else rows
    starts = [0, (rows - run) // 2, rows - run] if run < rows else [0]
    runs = pl.concat([frame.lazy().slice(start, run) for start in starts])
    cells = [x.cast(pl.String) for x in _columns(schema, range(len(schema)))]
    sample = runs.select(cells).collect(engine="in-memory")
    header = schema.names()
    unnamed = any(header == [f"{stem}{i}" for i in range(len(header))] for stem in ("", "column_"))
    return Sheet(
        name=name,
        path=path,
        read_as=read_as,
        header=None if unnamed else header,
        sample=[[cell or "" for cell in column.to_list()] for column in sample],
        load=partial(load_columns, frame, name=name, form=read_as[0]),
        rows=rows,
        unit="row",
    )


def _columns(schema: pl.Schema, positions: Iterable[int]) -> list[pl.Expr]:
    dtypes = schema.dtypes()
    return [_simplified(pl.nth(i), dtypes[i]).alias(str(i)) for i in positions]


def _select(frame: Frame, columns: list[pl.Expr]) -> pl.DataFrame:
    return frame.lazy().select(columns).collect()


def load_columns(frame: Frame, wanted: Wanted, name: str, form: str) -> pl.DataFrame:
    try:
        return _select(frame, _columns(frame.collect_schema(), wanted)).with_row_index(LINE, 1)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise unreadable(name, form, error) from None


def unreadable(name: str, form: str, error: BaseException) -> InputError:
    reason = str(error).strip().partition("\n")[0][:200] or type(error).__name__
    return InputError(f"Cannot read {name} as {form}: {reason}. Save it again, or save it as CSV.")


def _simplified(column: pl.Expr, dtype: Any) -> pl.Expr:
    """A column as numbers, booleans or stripped text."""
    if isinstance(dtype, pl.Array) and dtype.size == 1:
        return _simplified(column.arr.first(), dtype.inner)
    if isinstance(dtype, pl.List | pl.Array) and dtype.inner.is_numeric():
        # Several values in one cell stay visible, and are refused if the column is used.
        return column.cast(pl.List(pl.Float64)).cast(pl.List(pl.String)).list.join(" ")
    if dtype.is_nested() or dtype in (pl.Object, pl.Binary, pl.Duration):
        return column.map_batches(printed, pl.String, is_elementwise=True)
    if dtype == pl.Boolean or dtype.is_float() or (dtype.is_integer() and "128" not in str(dtype)):
        return column
    return stripped(column.cast(pl.String))
