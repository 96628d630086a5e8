"""Large tables cut into chunks that another thread or machine can read by itself."""

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from lowfar.core.errors import InputError
from lowfar.reading import parts
from lowfar.reading.content import Content, as_utf8, cannot_open
from lowfar.reading.dialect import Dialect, sniff
from lowfar.reading.formats import open_file, starts_as_text_table, with_labels
from lowfar.reading.frames import frame_sheet, load_columns, to_frame, unreadable
from lowfar.reading.request import CannotStreamError
from lowfar.reading.sheet import MAX_LINE_BYTES, Sheet, Wanted
from lowfar.reading.text import check_lines, load_text, text_sheet
from lowfar.reading.vocabulary import names_classes

CHUNK_ROWS = 4_000_000
CHUNK_BYTES = 48 << 20
MAX_WHOLE_BYTES = 256 << 20
_SAMPLE_BYTES = 1 << 16
#: For judging the size of a table whose rows cannot be counted without reading it.
_BYTES_A_ROW = 20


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
    stamp: tuple[int, int]
    encoding: str | None = None
    asked: Collection[str] = ()

    def load(self, wanted: Wanted) -> tuple[pl.DataFrame, int]:
        try:
            return self._read(wanted)
        finally:
            # A change explains any failure better than the failure does.
            if _stamp(self.path, self.name) != self.stamp:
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
        starts = range(0, self.start, self.size)
        before = sum(_whole_lines(self.path, start, self.size).count(b"\n") for start in starts)
        return super().place(before + line, unit)

    def _read(self, wanted: Wanted) -> tuple[pl.DataFrame, int]:
        data = _whole_lines(self.path, self.start, self.size)
        data = re.sub(rb"\r+\n", b"\n", data) if self.doubled_returns else data
        if not data or data.isspace():
            return pl.DataFrame(), data.count(b"\n")
        name = f"{self.name} from byte {self.start:,}" if self.start else self.name
        content = as_utf8(Content(name, None, data), self.encoding)
        check_lines(content)
        dialect = replace(self.dialect, first_line=1) if self.start else self.dialect
        return load_text(content, dialect, wanted), data.count(b"\n")


def _whole_lines(path: Path, start: int, size: int) -> bytes:
    with path.open("rb") as file:
        if start:
            file.seek(start - 1)
            file.readline(MAX_LINE_BYTES + 1)
        data = file.read(max(start + size - file.tell(), 0))
        return (
            data if not data or data.endswith(b"\n") else data + file.readline(MAX_LINE_BYTES + 1)
        )


def _stamp(path: Path, name: str) -> tuple[int, int]:
    try:
        found = path.stat()
    except OSError as error:
        raise cannot_open(name, error) from None
    return found.st_size, found.st_mtime_ns


@dataclass(frozen=True)
class ChunkedTable:
    #: Describes the columns. Its ``load`` is of no use.
    sheet: Sheet
    chunks: Sequence[Chunk]
    #: About how many, if that is known.
    rows: int | None


def files_of(table: object) -> list[Path]:
    """The regular files that a table consists of: none for a frame or a pipe."""
    if found := parts.find_parts(table):
        return found
    if not isinstance(table, str | os.PathLike):
        return []
    name = os.path.expanduser(os.fsdecode(table))  # noqa: PTH111
    return [Path(name)] if os.path.isfile(name) else []  # noqa: PTH113


def rows_in(path: Path) -> int:
    """Exact for Parquet, and a rough guess for the rest."""
    head, size = parts.head_of(path), path.stat().st_size
    if head.startswith(b"PAR1"):
        return parts.parquet_shape(path)[1]
    if starts_as_text_table(head, path.name):
        return size * (head.count(b"\n") + 1) // (len(head) + 1)
    return size // _BYTES_A_ROW


def cut_into_chunks(
    name: str, files: Sequence[Path], encoding: str | None, asked: Collection[str]
) -> ChunkedTable:
    parts.check_endings(files)
    files = parts.filled_parts(files)
    for path in files:
        can_be_cut = _is_long_text(path) or parts.head_of(path).startswith(b"PAR1")
        if path.stat().st_size > MAX_WHOLE_BYTES and not can_be_cut:
            raise CannotStreamError(
                f"{path}, which can only be read whole. Save it as Parquet or plain CSV"
            )
    sheets = [_describe(path, encoding, asked)[0] for path in parts.a_few(files)]
    columns = parts.columns_in(sheets[0])
    for sheet in sheets:
        parts.check_columns(sheet.name, parts.columns_in(sheet), columns)
    chunks = [
        chunk
        for path in files
        for chunk in _cut(
            FileChunk(
                name=str(path),
                columns=columns,
                path=path.absolute(),
                stamp=_stamp(path, str(path)),
                encoding=encoding,
                asked=asked,
            ),
            sheets[0].header is not None,
        )
    ]
    sheet = parts.as_one_table(name, sheets[0], [chunk.name for chunk in chunks], sheets[0].unit)
    return ChunkedTable(
        replace(sheet, sample=parts.pooled_sample(sheets)), chunks, sum(map(rows_in, files))
    )


def _is_long_text(path: Path) -> bool:
    return path.stat().st_size > CHUNK_BYTES and starts_as_text_table(
        parts.head_of(path), path.name
    )


def _describe(
    path: Path, encoding: str | None, asked: Collection[str]
) -> tuple[Sheet, Content | None]:
    """A part's sheet. A long text is judged by excerpts, which are returned too."""
    if not _is_long_text(path):
        return open_file(str(path), encoding, asked), None
    size = path.stat().st_size
    length = min(_SAMPLE_BYTES, size // 8)
    starts = [(size - length) * step // 7 for step in range(8)]
    data = b"".join(_whole_lines(path, start, length) for start in starts)
    excerpts = as_utf8(Content(str(path), path, data), encoding)
    try:
        return with_labels(text_sheet(excerpts, asked), asked), excerpts
    except InputError as error:
        raise InputError(f"{error} (Lines are counted in excerpts of this large file.)") from None


def _cut(whole: FileChunk, has_header: bool) -> list[Chunk]:
    path = Path(whole.name)
    if parts.head_of(path).startswith(b"PAR1"):
        names, rows = parts.parquet_shape(path)
        if names_classes(names):
            return [whole]
        parts.check_columns(whole.name, names if has_header else len(names), whole.columns)
        step = -(-rows // -(-rows // CHUNK_ROWS))
        starts = range(0, rows, step)
        return [ParquetChunk(**vars(whole), start=at, rows=min(step, rows - at)) for at in starts]
    if not _is_long_text(path):
        return [whole]
    sheet, excerpts = _describe(path, whole.encoding, whole.asked)
    assert excerpts
    dialect = sniff(excerpts, whole.asked)
    if names_classes(dialect.header or ()):
        return [whole]
    parts.check_columns(whole.name, parts.columns_in(sheet), whole.columns)
    fields: dict[str, Any] = vars(whole) | {"encoding": next(iter(excerpts.read_as), None)}
    fields["doubled_returns"] = b"\r\r" in parts.head_of(path)
    starts = range(0, whole.stamp[0], CHUNK_BYTES)
    return [TextChunk(**fields, start=at, size=CHUNK_BYTES, dialect=dialect) for at in starts]
