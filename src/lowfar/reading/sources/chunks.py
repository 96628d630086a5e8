"""Batches in their earlier form."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from lowfar.core.errors import InputError
from lowfar.reading.sources.frames import frame_source
from lowfar.reading.sources.objects import to_frame
from lowfar.reading.sources.source import Sheet, Wanted, changed


@dataclass(frozen=True, kw_only=True)
class Chunk:
    name: str
    columns: Any = None
    batch: Any = None

    def load(self, wanted: Wanted) -> tuple[pl.DataFrame, int]:
        return replace(self.batch, number=0).read(wanted), 0

    def place(self, line: int, unit: str) -> str:
        return str(self.batch.place(line)) if self.batch else f"{self.name}, {unit} {line:,}"

    def changed(self) -> InputError:
        return changed(self.name)


@dataclass(frozen=True, kw_only=True)
class FrameChunk(Chunk):
    frame: Any

    def load(self, wanted: Wanted) -> tuple[pl.DataFrame, int]:
        is_task = hasattr(self.frame, "__dask_graph__")
        frame = self.frame.compute(scheduler="synchronous") if is_task else self.frame
        if not len(frame):
            return pl.DataFrame(), 0
        return frame_source(to_frame(frame, self.name), self.name, ("frame",)).load(wanted), 0


@dataclass(frozen=True)
class ChunkedTable:
    sheet: Sheet
    chunks: Sequence[Chunk]
    rows: int | None
