"""Batches in their earlier form."""

from collections.abc import Collection, Sequence
from pathlib import Path

from lowfar.reading.schema.vocabulary import _ROLES
from lowfar.reading.sources.chunks import Chunk, ChunkedTable
from lowfar.reading.sources.opening import estimated_rows, open_source
from lowfar.reading.sources.source import Hints, as_sheet

CHUNK_ROWS = CHUNK_BYTES = 0
rows_in = estimated_rows


def cut_into_chunks(
    name: str, files: Sequence[Path], encoding: str | None, asked: Collection[str]
) -> ChunkedTable:
    hints = Hints(encoding=encoding, names=frozenset({*_ROLES, *asked}))
    source = open_source(name, name, hints, batched=True)
    chunks = [Chunk(name=batch.name, batch=batch) for batch in source.batches]
    return ChunkedTable(as_sheet(source), chunks, source.rows)
