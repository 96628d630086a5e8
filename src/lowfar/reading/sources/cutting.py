"""Large files cut into chunks, from their headers and a few excerpts."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from lowfar.reading.schema.request import CannotStreamError
from lowfar.reading.schema.vocabulary import names_classes
from lowfar.reading.schema.wide import with_labels
from lowfar.reading.sources import parts
from lowfar.reading.sources.chunks import (
    Chunk,
    ChunkedTable,
    FileChunk,
    ParquetChunk,
    TextChunk,
    true_line_numbers,
    whole_lines,
)
from lowfar.reading.sources.content import Content, as_utf8
from lowfar.reading.sources.files import open_file, starts_as_text_table
from lowfar.reading.sources.source import Sheet
from lowfar.reading.sources.text.dialect import sniff
from lowfar.reading.sources.text.table import text_sheet

CHUNK_ROWS = 4_000_000
CHUNK_BYTES = 48 << 20
MAX_WHOLE_BYTES = 256 << 20
_SAMPLE_BYTES = 1 << 16
#: For judging the size of a table whose rows cannot be counted without reading it.
_BYTES_A_ROW = 20


def rows_in(path: Path) -> int:
    """Exact for Parquet, and a rough guess for the rest."""
    if parts.is_parquet(path):
        return parts.parquet_shape(path)[1]
    head, size = parts.head_of(path), path.stat().st_size
    if starts_as_text_table(head, path.name):
        return size * (head.count(b"\n") + 1) // (len(head) + 1)
    return size // _BYTES_A_ROW


def cut_into_chunks(
    name: str, files: Sequence[Path], encoding: str | None, asked: Collection[str]
) -> ChunkedTable:
    parts.check_endings(files)
    files = parts.filled_parts(files)
    for path in files:
        can_be_cut = parts.is_parquet(path) or _is_long_text(path)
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
                stamp=parts.stamp(path),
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
    pieces = {start: whole_lines(path, start, length) for start in starts}
    with true_line_numbers(str(path), path, pieces):
        excerpts = as_utf8(Content(str(path), path, b"".join(pieces.values())), encoding)
        return with_labels(text_sheet(excerpts, asked), asked), excerpts


def _cut(whole: FileChunk, has_header: bool) -> list[Chunk]:
    path = Path(whole.name)
    if parts.is_parquet(path):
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
    starts = range(0, path.stat().st_size, CHUNK_BYTES)
    return [TextChunk(**fields, start=at, size=CHUNK_BYTES, dialect=dialect) for at in starts]
