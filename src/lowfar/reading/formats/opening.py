"""Open any input as a lazy table: a file, a table in parts, or an object in memory."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from lowfar.core.errors import InputError, Place
from lowfar.reading.formats import parts
from lowfar.reading.formats.cells import decimal_mark
from lowfar.reading.formats.content import Content, Stamp, head_of, path_of, stamp, unchanged
from lowfar.reading.formats.file_formats import is_text_table, open_content, open_object, read_file
from lowfar.reading.formats.lazy_table import Batch, Hints, LazyTable, Wanted, WholeOnlyError
from lowfar.reading.formats.parquet import is_parquet, open_parquet, parquet_batches, parquet_shape
from lowfar.reading.formats.text import text_files

MAX_WHOLE_BYTES = 256 << 20
#: For judging the size of a table whose rows cannot be counted without reading it.
_BYTES_A_ROW = 20


def open_source(table: Any, name: str, hints: Hints, *, batched: bool = False) -> LazyTable:
    """``name`` is what messages call a table that has no path.

    With ``batched``, files stay on disk, in batches that any thread or machine can read.
    """
    if isinstance(table, LazyTable):
        return table
    if not isinstance(table, str | os.PathLike):
        opened = open_object(table, Content(name, None, b"", "data frame"), hints)
    elif table != "-" and (files := parts.files_of(table) if batched else parts.find_parts(table)):
        opened = _open_parts(os.fsdecode(table), files, hints, batched=batched)
    else:
        opened = _open_file(os.fsdecode(table), None if table == "-" else path_of(table), hints)
    if not hints.review_list and any(x.startswith("lowfar_review") for x in opened.header or ()):
        raise InputError(
            "review_list",
            "{place} is a review list, which holds only some of a day's trials. Give it to lowfar "
            "review, and keep it apart from the scores.",
            place=Place(opened.name),
        )
    return opened


def _open_file(name: str, path: Path | None, hints: Hints, *, batched: bool = False) -> LazyTable:
    if path and is_parquet(path):
        return open_parquet(name, path)
    if path and batched and _is_cut_at_lines(path):
        return text_files.open_long_text(path, hints)
    return open_content(read_file(name, hints.encoding, path), hints)


def estimated_rows(table: object) -> int:
    """Exact for Parquet, a rough guess for other files, and 0 for what is no file."""

    def rows_in(path: Path) -> int:
        if is_parquet(path):
            return parquet_shape(path)[1]
        head, size = head_of(path), path.stat().st_size
        if is_text_table(head, path.name):
            return size * (head.count(b"\n") + 1) // (len(head) + 1)
        return size // _BYTES_A_ROW

    return sum(rows_in(path) for path in parts.files_of(table) if stamp(path))


@dataclass(frozen=True, kw_only=True)
class FileBatch(Batch):
    """A whole part in any format, which is opened when it is read."""

    path: Path
    stamp: Stamp
    hints: Hints
    columns: Sequence[str]

    def _read(self, wanted: Wanted) -> pl.DataFrame:
        with unchanged(self.name, self.path, self.stamp):
            part = _open_file(self.name, self.path, self.hints)
            check_columns(part.name, part.columns, self.columns)
            return part.load(wanted)


def _open_parts(name: str, files: list[Path], hints: Hints, *, batched: bool) -> LazyTable:
    parts.check_copies(files)
    parts.check_endings(files)
    # An empty part is routine in Parquet, whose footer shows that the file is whole.
    files = [path for path in files if not is_parquet(path) or parquet_shape(path)[1]] or files
    # Up to seven are sampled, from the first to the last, since one may hold a single class.
    sampled = [*files[: -1 : len(files) // 6 + 1], files[-1]]
    tables = {
        x: _open_file(str(x), x, hints, batched=batched) for x in (sampled if batched else files)
    }
    first = tables[files[0]]
    for table in tables.values():
        check_columns(table.name, table.columns, first.columns)
    of_paths = parts.path_columns(files, name, first.header or ())
    batches: list[Batch] = []
    for at, path in enumerate(files):
        constants = {i: cells[at] for i, cells in enumerate(of_paths.values(), len(first.sample))}
        constants |= first.batches[0].constants
        for batch in _on_disk(path, first, hints) if batched else tables[path].batches:
            batches.append(replace(batch, number=len(batches), constants=constants))
    if len(files) == 1 and not of_paths:
        return replace(first, batches=batches)
    samples = zip(*(tables[path].sample for path in sampled), strict=True)
    sample = [[cell for cells in column for cell in cells] for column in samples]
    marks = {tables[path].decimal_mark for path in sampled}
    return LazyTable(
        name=name,
        read_as=(*first.read_as, f"× {len(files):,}"),
        header=first.header,
        sample=sample,
        batches=batches,
        rows=sum(map(estimated_rows, files)),
        decimal_mark=marks.pop() if len(marks) == 1 else decimal_mark(sample, semicolons=True),
        path_columns={
            column: [batch.constants[at] for batch in batches]
            for at, column in enumerate(of_paths, len(sample))
        },
    )


def _is_cut_at_lines(path: Path) -> bool:
    """Only long text is. Any other file must be small enough for one batch."""
    size = (stamp(path) or (0, 0))[0]
    if size > text_files.BATCH_BYTES and is_text_table(head_of(path), path.name):
        return True
    if size > MAX_WHOLE_BYTES:
        raise WholeOnlyError(
            "whole_only",
            "{place} can only be read whole, and is too large to stream so. Save it as Parquet or "
            "plain CSV, or load it with {--stream:False}.",
            place=Place(str(path)),
        )
    return False


def _on_disk(path: Path, first: LazyTable, hints: Hints) -> Sequence[Batch]:
    if is_parquet(path):
        names, rows = parquet_shape(path)
        names = names if first.header else list(map(str, range(len(names))))
        check_columns(str(path), names, first.columns)
        return parquet_batches(path, rows, "text" in first.kinds)
    if _is_cut_at_lines(path):
        part = first if first.path == path else text_files.open_long_text(path, hints)
        check_columns(part.name, part.columns, first.columns)
        return part.batches
    batch = FileBatch(
        name=str(path),
        unit=first.batches[0].unit,
        path=path.absolute(),
        stamp=stamp(path),
        hints=hints,
        columns=first.columns,
    )
    return [batch]


def check_columns(name: str, found: Sequence[str], expected: Sequence[str]) -> None:
    if [x.strip().casefold() for x in found] != [x.strip().casefold() for x in expected]:
        raise InputError(
            "unlike_parts",
            "{place} has the columns {found}, but the first part has {expected}. Give all parts "
            "the same columns in the same order, or leave this one out.",
            place=Place(name),
            found=found[:20],
            expected=expected[:20],
        )
