"""Pieces of a large table, each of which another thread or machine can read by itself."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from lowfar.core.errors import InputError
from lowfar.reading.sources import parts
from lowfar.reading.sources.content import Content, as_utf8
from lowfar.reading.sources.files import open_file
from lowfar.reading.sources.frames import frame_sheet, load_columns, unreadable
from lowfar.reading.sources.objects import to_frame
from lowfar.reading.sources.source import MAX_LINE_BYTES, Sheet, Wanted
from lowfar.reading.sources.text.dialect import Dialect
from lowfar.reading.sources.text.table import check_lines, load_text

_BLOCK = 1 << 24


@dataclass(frozen=True, kw_only=True)
class Chunk:
    #: The part that it belongs to.
    name: str
    #: The first part's column names, or their number.
    columns: Sequence[str] | int

    def load(self, wanted: Wanted) -> tuple[pl.DataFrame, int]:
        """As ``Sheet.load``, with lines counted from the chunk's start; and how many it has."""
        raise NotImplementedError

    def place(self, line: int, unit: str) -> str:
        return f"{self.name}, {unit} {line:,}"

    def changed(self) -> InputError:
        return InputError(
            f"{self.name} changed while it was being read. Wait until it is written, and run again."
        )

    def _load_sheet(self, sheet: Sheet, wanted: Wanted) -> tuple[pl.DataFrame, int]:
        parts.check_columns(self.name, parts.columns_in(sheet), self.columns)
        return sheet.load(wanted), 0


@dataclass(frozen=True, kw_only=True)
class FrameChunk(Chunk):
    #: A frame, or a Dask task that makes one.
    frame: Any

    def load(self, wanted: Wanted) -> tuple[pl.DataFrame, int]:
        is_task = hasattr(self.frame, "__dask_graph__")
        frame = self.frame.compute(scheduler="synchronous") if is_task else self.frame
        if not len(frame):
            return pl.DataFrame(), 0
        return self._load_sheet(
            frame_sheet(to_frame(frame, self.name), self.name, ("frame",)), wanted
        )


@dataclass(frozen=True, kw_only=True)
class FileChunk(Chunk):
    """A whole part, in any format."""

    path: Path
    stamp: parts.Stamp
    encoding: str | None = None
    asked: Collection[str] = ()

    def load(self, wanted: Wanted) -> tuple[pl.DataFrame, int]:
        try:
            return self._read(wanted)
        finally:
            # A change explains any failure better than the failure does.
            if parts.stamp(self.path) != self.stamp:
                raise self.changed()

    def _read(self, wanted: Wanted) -> tuple[pl.DataFrame, int]:
        return self._load_sheet(open_file(str(self.path), self.encoding, self.asked), wanted)


@dataclass(frozen=True, kw_only=True)
class ParquetChunk(FileChunk):
    start: int
    rows: int

    def place(self, line: int, unit: str) -> str:
        return super().place(self.start + line, unit)

    def _read(self, wanted: Wanted) -> tuple[pl.DataFrame, int]:
        table = pl.scan_parquet(self.path, glob=False).slice(self.start, self.rows)
        frame = load_columns(table, wanted, self.name, "Parquet")
        if len(frame) != self.rows:
            raise unreadable(self.name, "Parquet", ValueError("it has fewer rows than it declares"))
        return frame, self.rows


@dataclass(frozen=True, kw_only=True)
class TextChunk(FileChunk):
    """The lines that begin within a range of bytes."""

    start: int
    size: int
    dialect: Dialect = field(repr=False)
    #: As Python's csv module writes on Windows.
    doubled_returns: bool

    def place(self, line: int, unit: str) -> str:
        return super().place(_lines_before(self.path, self.start) + line, unit)

    def _read(self, wanted: Wanted) -> tuple[pl.DataFrame, int]:
        data = whole_lines(self.path, self.start, self.size)
        data = re.sub(rb"\r+\n", b"\n", data) if self.doubled_returns else data
        if not data or data.isspace():
            return pl.DataFrame(), data.count(b"\n")
        dialect = replace(self.dialect, first_line=1) if self.start else self.dialect
        with true_line_numbers(self.name, self.path, {self.start: data}):
            content = as_utf8(Content(self.name, None, data), self.encoding)
            check_lines(content)
            return load_text(content, dialect, wanted), data.count(b"\n")


def whole_lines(path: Path, start: int, size: int) -> bytes:
    """The lines that begin within a range of bytes."""
    with path.open("rb") as file:
        if start:
            file.seek(start - 1)
            file.readline(MAX_LINE_BYTES + 1)
        data = file.read(max(start + size - file.tell(), 0))
        return (
            data if not data or data.endswith(b"\n") else data + file.readline(MAX_LINE_BYTES + 1)
        )


def _lines_before(path: Path, start: int) -> int:
    return sum(
        whole_lines(path, at, min(_BLOCK, start - at)).count(b"\n")
        for at in range(0, start, _BLOCK)
    )


@contextmanager
def true_line_numbers(name: str, path: Path, excerpts: Mapping[int, bytes]) -> Iterator[None]:
    """An error in the joined ``excerpts``, given by their starts, gets its line in the file."""

    def renumbered(found: re.Match[str]) -> str:
        line = int(found[2].replace(",", ""))
        for start, data in excerpts.items():
            if line <= (count := data.count(b"\n")) or start == max(excerpts):
                break
            line -= count
        return f"{found[1]}{_lines_before(path, start) + line:,}"

    try:
        yield
    except InputError as error:
        place = rf"^({re.escape(name)}[a-z, ]* line )(\d+(?:,\d{{3}})*)"
        raise InputError(re.sub(place, renumbered, str(error))) from None


@dataclass(frozen=True)
class ChunkedTable:
    #: Describes the columns. Its ``load`` is of no use.
    sheet: Sheet
    chunks: Sequence[Chunk]
    #: About how many, if that is known.
    rows: int | None
