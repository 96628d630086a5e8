"""Tables held in memory, as polars frames: pandas and Arrow, arrays, records and mappings."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from lowfar.core.arrays import as_array
from lowfar.core.errors import InputError, listing
from lowfar.core.scores import Scores
from lowfar.reading.schema.vocabulary import names_classes, role_of
from lowfar.reading.sources.source import check_width

Frame: TypeAlias = pl.DataFrame | pl.LazyFrame


def to_frame(table: Any, name: str) -> Frame:
    """A polars frame from any table that is held in memory."""
    pandas = sys.modules.get("pandas")
    if isinstance(table, pl.DataFrame | pl.LazyFrame):
        return table
    if pandas and isinstance(table, pandas.DataFrame | pandas.Series):
        return _from_pandas(pandas.DataFrame(table), name)
    if isinstance(table, pl.Series):
        return table.to_frame(table.name or "0")
    if isinstance(table, Mapping):
        return _from_mapping(table, name)
    if hasattr(table, "__arrow_c_stream__"):
        return pl.DataFrame(table)
    if isinstance(table, Sequence) and not isinstance(table, bytes):
        return _from_records(table, name)
    if hasattr(table, "__array__"):
        return _from_array(as_array(table, f"values of {name}"), name)
    if isinstance(table, Scores):
        raise InputError(
            "This call takes a file or a data frame. For a Scores object, use "
            "lowfar.estimate(scores, 'eer') or lowfar.choose_threshold(scores, max_fpr=0.001)."
        )
    raise InputError(
        f"Cannot read a table from {type(table).__name__} ({name}). Give a path or a data frame."
    )


def _from_pandas(table: Any, name: str) -> pl.DataFrame:
    index = table.index
    if any(index.names) or index.dtype.kind == "O":
        names = [level or "id" for level in index.names]
        if len(set(names)) == len(names) and not set(names) & set(table.columns):
            table = table.reset_index(names=names)
    columns = {}
    for key, values in table.items():
        if str(key) in columns:
            raise InputError(f"{name} has two columns named {key!r}. Rename one of them.")
        if isinstance(values.dtype, np.dtype) and values.dtype.kind in "biuf":
            columns[str(key)] = _column(values.to_numpy(), name)
        elif values.dtype == "category":
            codes = pl.Series(values.cat.codes.to_numpy()).replace(-1, None)
            columns[str(key)] = _column(values.cat.categories, name).gather(codes)
        elif getattr(values.dtype, "storage", None) == "pyarrow":
            columns[str(key)] = pl.Series(values)
        else:
            columns[str(key)] = _column(
                values.astype(object).where(values.notna(), None).tolist(), name
            )
    return pl.DataFrame(columns)


def _from_array(array: np.ndarray[Any, Any], name: str) -> pl.DataFrame:
    if array.dtype.names:
        return _from_mapping({field: array[field] for field in array.dtype.names}, name)
    if array.ndim not in (1, 2):
        raise InputError(f"{name} has shape {array.shape}. Give it one row for each trial.")
    columns = array.T if array.ndim == 2 and len(array) > 1 else array.reshape(1, -1)
    check_width(len(columns), name)
    return pl.DataFrame({str(i): _column(values, name) for i, values in enumerate(columns)})


def _from_records(records: Sequence[Any], name: str) -> pl.DataFrame:
    """From a list of objects, of lists or of bare scores."""
    types = set(map(type, records))
    if all(issubclass(kind, Mapping) for kind in types):
        keys = dict.fromkeys(chain.from_iterable(records))
        check_width(len(keys), name)
        if len(keys) * len(records) > 200 * sum(map(len, records)):
            raise InputError(
                f"The records of {name} have few names in common: {listing(keys)}. "
                'Give each the same, as in {"id": "a.png", "score": 0.5}.'
            )
        return pl.DataFrame(
            {str(_cell_text(key)): _column([row.get(key) for row in records], name) for key in keys}
        )
    if all(issubclass(kind, list | tuple) for kind in types):
        if len(set(map(len, records))) > 1:
            raise InputError(f"The rows of {name} differ in length. Give each the same cells.")
        check_width(len(records[0]), name)
        return pl.DataFrame(
            {str(i): _column(cells, name) for i, cells in enumerate(zip(*records, strict=True))}
        )
    return pl.DataFrame({"0": _column(records, name)})


def _from_mapping(table: Mapping[Any, Any], name: str) -> pl.DataFrame:
    """From columns by name, scores by class, or scores or records by id."""
    if _is_by_column(table):
        index = list(dict.fromkeys(chain.from_iterable(table.values())))
        ids = {} if all(str(key).isdigit() for key in index) else {"id": index}
        table = ids | {key: list(map(cells.get, index)) for key, cells in table.items()}
    lists = {
        str(_cell_text(key)): values
        for key, values in table.items()
        if hasattr(values, "__len__")
        and not isinstance(values, str | bytes | Mapping)
        and getattr(values, "ndim", 1) > 0
    }
    if not lists:
        values = _from_records(list(table.values()), name).drop("id", strict=False)
        values = values.rename({"0": "value"}, strict=False)
        return pl.DataFrame([printed(table).alias("id"), *values])
    if len(lists) == 1 and isinstance(next(iter(*lists.values()), None), Mapping):
        return _from_records(next(iter(lists.values())), name)
    check_width(len(lists), name)
    columns = {key: _column(values, name) for key, values in lists.items()}
    if len(columns) == 2 and names_classes(list(columns)):
        rows = max(map(len, columns.values()))
        columns = {key: x.extend_constant(None, rows - len(x)) for key, x in columns.items()}
    if len(set(map(len, columns.values()))) > 1:
        lengths = listing(f"{key}: {len(values):,}" for key, values in columns.items())
        raise InputError(f"The columns of {name} differ in length ({lengths}). Save equal ones.")
    return pl.DataFrame(columns)


def _is_by_column(table: Mapping[Any, Any]) -> bool:
    """Whether this is ``{column: {row: cell}}``, as pandas writes, and not records by id."""

    def names_columns(keys: Iterable[Any]) -> bool:
        names = [str(key) for key in islice(keys, 100)]
        roles = {"label", "class", "score", "prediction"}
        return names_classes(names) or not roles.isdisjoint(map(role_of, names))

    if not names_columns(table) or not all(isinstance(x, Mapping) for x in table.values()):
        return False
    first = next(iter(table.values()))
    return not names_columns(first)


def _column(values: Any, name: str) -> pl.Series:
    if isinstance(values, pl.Series):
        return values
    if hasattr(values, "__array__"):
        array = as_array(values, f"values of {name}")
        if array.dtype.kind == "f" and array.dtype.itemsize > 8:
            raise InputError(f"{name} holds {array.dtype}, which cannot be kept. Save float64.")
        if array.dtype.kind in "biuf" and array.size == len(array):
            return pl.Series(np.ascontiguousarray(array.ravel(), array.dtype.newbyteorder("=")))
        values = array.tolist()
    types: set[Any] = set(map(type, values)) - {type(None)}
    if types in ({float}, {bool}, {int}, {str}):
        with suppress(OverflowError, TypeError, UnicodeError):  # Text can hold what polars cannot.
            return pl.Series(values, dtype=types.pop())
    return printed(values)


def printed(values: Any) -> pl.Series:
    return pl.Series([_cell_text(value) for value in values], dtype=pl.String)


def _cell_text(value: object) -> str | None:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if getattr(value, "ndim", None) == 0 and hasattr(value, "item"):
        value = value.item()  # A tensor prints only a few of its digits.
    elif hasattr(value, "tolist"):
        value = value.tolist()
    return None if value is None else str(value).encode(errors="replace").decode()
