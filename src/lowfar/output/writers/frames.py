"""Records as data frames, and frames as CSV that a spreadsheet reads as plain text."""

import codecs
from collections.abc import Sequence

import polars as pl

from lowfar.output.writers.records import Record

_FORMULA_START = r"^(\s*[=+@]|\s*-.|[\t\r])"


def records_frame(records: Sequence[Record]) -> pl.DataFrame:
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
    column = pl.Series(name, values, strict=False)
    if name == "threshold" and any(
        isinstance(value, int) and float(value) != value for value in values
    ):
        # Beside a float, a large integer would be rounded into another threshold.
        return pl.Series(name, [None if value is None else str(value) for value in values])
    return column


def csv_bytes(frame: pl.DataFrame) -> bytes:
    """UTF-8 with a byte-order mark, without which Excel garbles Chinese."""

    def defused(text: pl.Expr) -> pl.Expr:
        is_number = text.cast(pl.Float64, strict=False).is_not_null()
        is_formula = text.str.contains(_FORMULA_START) & ~is_number
        return pl.when(is_formula).then("'" + text).otherwise(text)

    header = pl.DataFrame({"name": frame.columns}).select(defused(pl.col("name"))).transpose()
    body = pl.DataFrame(
        column.cast(pl.String)
        .to_frame("text")
        .select(defused(pl.col("text")))
        .to_series()
        .alias(str(at))
        if column.dtype in (pl.String, pl.Categorical, pl.Enum)
        else column.alias(str(at))
        for at, column in enumerate(frame)
    )
    text = header.write_csv(include_header=False) + body.write_csv(include_header=False)
    return codecs.BOM_UTF8 + text.encode()
