"""The trials that ``apply`` and ``score`` write. They arrive in parts, as there may be many."""

import os
import re
import tempfile
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO, TypeAlias

import polars as pl

from lowfar.core.errors import InputError
from lowfar.core.files import FilePath, check_extension
from lowfar.evaluation.applying.list_codes import COLUMN, VERDICT
from lowfar.output.writers.dataframes import write_csv

ListWriter: TypeAlias = Callable[[Iterable[pl.DataFrame], BinaryIO], None]

#: Below the header.
_EXCEL_ROWS = 2**20 - 1
_EXCEL_CHARACTERS = 2**15 - 1


def _write_parquet(parts: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    """polars cannot add to a Parquet file, but it can join many without holding them."""
    try:
        with tempfile.TemporaryDirectory(prefix="lowfar-") as folder:
            scans = []
            for number, part in enumerate(parts):
                part.write_parquet(path := Path(folder, f"{number}.parquet"), compression="lz4")
                scans.append(pl.scan_parquet(path, glob=False))
            pl.concat(scans, how="vertical_relaxed").sink_parquet(file)
    except pl.exceptions.ComputeError as error:  # It reports a full disk as a fault of the file.
        if found := re.search(r"\(os error (\d+)\)", str(error)):
            raise OSError(int(found[1]), os.strerror(int(found[1]))) from error
        raise


def _write_workbook(
    parts: Iterable[pl.DataFrame], file: BinaryIO, verdicts: Sequence[str] = ()
) -> None:
    from lowfar.output.writers.workbook import workbook_of

    held, rows = [], 0
    for part in parts:
        held.append(part)
        rows += len(part)
        texts = part.select(pl.col(pl.String).str.len_chars() > _EXCEL_CHARACTERS)
        if rows > _EXCEL_ROWS or any(column.any() for column in texts):
            raise InputError(
                "too_large_for_excel",
                "The list does not fit a sheet, which holds {rows:,} rows, and {characters:,} "
                "characters in a cell. Write .csv or .parquet instead.",
                rows=_EXCEL_ROWS,
                characters=_EXCEL_CHARACTERS,
            )
    table = pl.concat(held, how="vertical_relaxed")
    choices = {VERDICT: verdicts} if table.columns[-2:] == [VERDICT, COLUMN] else {}
    file.write(workbook_of({"trials": pl.DataFrame(map(_as_numbers_if_lossless, table))}, choices))


def _as_numbers_if_lossless(column: pl.Series) -> pl.Series:
    """Numbers sort properly in a spreadsheet, but ids such as 007 and 1e5 must stay as written."""
    if column.dtype != pl.String:
        return column
    for kind in (pl.Int64, pl.Float64):
        numbers = column.cast(kind, strict=False)
        if numbers.cast(pl.String).equals(column) and numbers.is_finite().all():
            return numbers
    return column


LIST_WRITERS: dict[str, ListWriter] = {
    ".csv": write_csv,
    ".xlsx": _write_workbook,
    ".parquet": _write_parquet,
}


def list_writer(path: FilePath, verdicts: Sequence[str] = ()) -> ListWriter:
    """A workbook offers reviewers the ``verdicts`` in a drop-down."""
    write = LIST_WRITERS[check_extension(path, LIST_WRITERS)]
    return partial(_write_workbook, verdicts=verdicts) if write is _write_workbook else write
