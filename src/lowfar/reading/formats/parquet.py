"""Parquet files, of which only the wanted columns and rows are read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from lowfar.reading.formats.content import Stamp, head_of, stamp, unchanged
from lowfar.reading.formats.frames import frame_source, load_columns
from lowfar.reading.formats.lazy_table import Batch, LazyTable, Wanted
from lowfar.reading.formats.parsing import parsing

BATCH_ROWS = 4_000_000


@dataclass(frozen=True, kw_only=True)
class ParquetBatch(Batch):
    path: Path
    stamp: Stamp
    start: int = 0
    rows: int

    def _read(self, wanted: Wanted) -> pl.DataFrame:
        with unchanged(self.name, self.path, self.stamp), parsing(self.name, "Parquet"):
            table = _scan(self.path).slice(self.start, self.rows)
            frame = load_columns(table, wanted, self.name, "Parquet")
            if len(frame) != self.rows:
                raise EOFError(f"{len(frame)} < {self.rows} rows")
        return frame

    def _lines_before(self) -> int:
        return self.start


def _scan(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(path.absolute(), glob=False)


def is_parquet(path: Path) -> bool:
    return stamp(path) is not None and head_of(path).startswith(b"PAR1")


def parquet_shape(path: Path) -> tuple[list[str], int]:
    """The column names and the number of rows, from the footer."""
    with parsing(str(path), "Parquet"):
        table = _scan(path)
        return table.collect_schema().names(), table.select(pl.len()).collect().item()


def open_parquet(name: str, path: Path) -> LazyTable:
    since = stamp(path)
    with parsing(name, "Parquet"):
        source = frame_source(_scan(path), name, ("Parquet",), path)
    batch = ParquetBatch(name=name, path=path.absolute(), stamp=since, rows=source.rows or 0)
    return replace(source, batches=[replace(batch, constants=source.batches[0].constants)])


def parquet_batches(path: Path, rows: int, has_text: bool) -> Sequence[Batch]:
    """Of equal size, so that none keeps the others waiting."""
    whole = ParquetBatch(name=str(path), path=path.absolute(), stamp=stamp(path), rows=rows)
    most = BATCH_ROWS // (4 if has_text else 1)  # Ids take far more memory than scores.
    step = -(-rows // -(-rows // most))
    return [replace(whole, start=at, rows=min(step, rows - at)) for at in range(0, rows, step)]
