"""Records as data frames, and frames as CSV that a spreadsheet reads as plain text."""

import codecs
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, BinaryIO

import polars as pl

_FORMULA_START = r"^(\s*[=+@]|\s*-.|[\t\r])"


def records_frame(records: Sequence[Mapping[str, Any]]) -> pl.DataFrame:
    """A row for each record, with a column for each grouping column; null there is "all"."""
    keys = list(dict.fromkeys(key for record in records for key in record))
    columns = []
    for key in keys:
        if key != "group":
            columns.append(_column(key, [record.get(key) for record in records]))
            continue
        for name in dict.fromkeys(name for record in records for name in record["group"]):
            values = [record["group"].get(name) for record in records]
            columns.append(_column(f"group_{name}" if name in keys else name, values))
    return pl.DataFrame(columns)


def _column(name: str, values: list[object]) -> pl.Series:
    if name == "threshold" and any(isinstance(x, int) and float(x) != x for x in values):
        # Beside a float, a large integer would be rounded into another threshold.
        return pl.Series(name, [None if value is None else str(value) for value in values])
    return pl.Series(name, values, strict=False)


def write_csv(parts: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    """UTF-8 with a byte-order mark, without which Excel garbles Chinese."""
    file.write(codecs.BOM_UTF8)
    for number, part in enumerate(parts):
        if number == 0:
            header = _defused(pl.Series(part.columns)).to_frame().transpose()
            file.write(header.write_csv(include_header=False).encode())
        body = pl.DataFrame(_defused(column).alias(str(at)) for at, column in enumerate(part))
        file.write(body.write_csv(include_header=False).encode())


def _defused(column: pl.Series) -> pl.Series:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    if column.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return column
    text = column.cast(pl.String)
    is_formula = text.str.contains(_FORMULA_START)
    if not is_formula.any():
        return text
    is_formula &= text.cast(pl.Float64, strict=False).is_null()
    return ("'" + text).zip_with(is_formula.fill_null(False), text)
