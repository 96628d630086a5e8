"""A pattern or a folder as one table in parts."""

import glob
import os
import re
import stat
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import TypeAlias, TypeVar

import polars as pl

from lowfar.core.errors import InputError, counted, listing
from lowfar.reading.schema.vocabulary import role_of
from lowfar.reading.sources.cells import stacked_frames
from lowfar.reading.sources.content import PACKED_ENDING, cannot_open
from lowfar.reading.sources.frames import unreadable
from lowfar.reading.sources.source import LINE, PART, Sheet, Wanted
from lowfar.reading.trials.splits import side_of

Item = TypeVar("Item")
Stamp: TypeAlias = tuple[int, int] | None

_HEAD_BYTES = 1 << 16
_DOCUMENTS = (".html", ".md", ".tex", ".pdf", ".svg", ".png")
#: Stored JSON, a CSV of results, or a CSV of outcomes.
_RESULT_START = re.compile(
    rb'\{\s*"format": \d+,\s*"(signature|kind)"'
    rb"|\xef\xbb\xbfsystem,(.*,)?metric,value,low,high,"
    rb"|.*[,_]outcome_*\r?\n(.*,\r?\n)*.*,(TP|FP|FN|TN)\r?\n"
)


def find_parts(table: object) -> list[Path] | None:
    """The files of a folder or a pattern, in order; ``None`` for anything else.

    Names that start with a dot or an underscore are bookkeeping, such as Spark's ``_SUCCESS``.
    """
    if (path := _path_of(table)) is None:
        return None
    # What exists is meant as it is spelt, even with brackets in its name.
    base = next(filter(os.path.lexists, (path, *path.parents)), Path())
    pattern = "**" if os.path.isdir(path) else str(path.relative_to(base))  # noqa: PTH112
    if not re.search(r"[*?]|\[.+]", pattern):
        return None
    found = sorted(base / name for name in glob.glob(pattern, root_dir=base, recursive=True))  # noqa: PTH207
    root = len(Path(os.path.commonpath(found)).parts) if len(found) > 1 else 0
    files = [
        file
        for file in found
        if not file.is_dir() and not any(x.startswith("_") for x in file.parts[root or -1 :])
    ]
    if not files:
        raise InputError(f"There is no file in {path}. Check the path.")
    parts = _without_results(files) or files
    _refuse_copies(parts)
    return parts


def _path_of(table: object) -> Path | None:
    if isinstance(table, str | os.PathLike) and (name := os.fsdecode(table)):
        return Path(os.path.expanduser(name))  # noqa: PTH111 (it never raises)
    return None


def files_of(table: object) -> list[Path]:
    """The regular files that a table consists of: none for a frame or a pipe."""
    path = _path_of(table)
    return find_parts(table) or ([path] if path and stamp(path) else [])


def stamp(path: Path) -> Stamp:
    """A regular file's size and time of change. A pipe cannot be read again, and has none."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return (status.st_size, status.st_mtime_ns) if stat.S_ISREG(status.st_mode) else None


def _without_results(files: Sequence[Path]) -> list[Path]:
    def header(path: Path) -> bytes | None:
        return head_of(path).partition(b"\n")[0] if path.suffix.lower() == ".csv" else None

    results = set(filter(_is_result, files))
    # A table with the columns of the other parts is one of them, whatever it looks like.
    known = {header(file) for file in files if results and file not in results} - {None}
    return [file for file in files if file not in results or header(file) in known]


def _is_result(path: Path) -> bool:
    """Whether it is something that lowfar writes. Tables are told by their content."""
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        import zipfile

        with suppress(OSError, KeyError, zipfile.BadZipFile), zipfile.ZipFile(path) as book:
            return b"<dc:creator>lowfar<" in book.read("docProps/core.xml")
    if suffix in (".csv", ".json") and stamp(path):
        return bool(_RESULT_START.match(head_of(path)))
    return suffix in _DOCUMENTS


def _refuse_copies(parts: Sequence[Path]) -> None:
    """A link to a part, or a part saved in a second format, would count its trials twice."""
    seen: dict[object, Path] = {}
    for path in parts:
        stem = re.sub(PACKED_ENDING, "", path.name)
        stem = stem.rpartition(".")[0] if stem.rpartition(".")[2].isalpha() else stem
        for identity in (path.resolve(), (path.parent, stem or path.name)):
            if (twin := seen.setdefault(identity, path)) != path:
                raise InputError(
                    f"{twin} and {path} seem to hold the same trials. Remove one, or give a "
                    "pattern that matches only one of them."
                )


def _refuse_columns_in_names(parts: Sequence[str], header: Sequence[str]) -> None:
    """Names such as ``train.csv`` or ``label=1/`` hold a column that the files may lack."""
    found = defaultdict(set)
    paths = [Path(part).absolute() for part in set(parts)]
    root = os.path.commonpath(paths)
    for name in {name for path in paths for name in path.relative_to(root).parts}:
        column, equals, _ = name.partition("=")
        if equals and (role := role_of(column)):
            found[role].add(name)
        else:
            found["split"] |= set(filter(None, map(side_of, re.findall(r"[^\W\d_]+", name))))
    for role, values in found.items():
        if len(values) > 1 and role not in map(role_of, header):
            raise InputError(
                f"The parts named {listing(sorted(values))} would be read as one, without their "
                f"{role}. Give one kind only, or save the parts with that column inside."
            )


def head_of(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_HEAD_BYTES)
    except OSError as error:
        raise cannot_open(path, error) from None


def is_parquet(path: Path) -> bool:
    return head_of(path).startswith(b"PAR1")


def parquet_shape(path: Path) -> tuple[list[str], int]:
    try:
        table = pl.scan_parquet(path, glob=False)
        return table.collect_schema().names(), table.select(pl.len()).collect().item()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise unreadable(str(path), "Parquet", error) from None


def filled_parts(parts: Sequence[Path]) -> Sequence[Path]:
    """An empty part is routine in Parquet, whose footer shows that the file is whole."""
    return [p for p in parts if not is_parquet(p) or parquet_shape(p)[1]] or parts


def check_columns(name: str, found: Sequence[str] | int, expected: Sequence[str] | int) -> None:
    """Columns are given by their names, or by their number where they have none."""

    def key(columns: Sequence[str] | int) -> object:
        return columns if isinstance(columns, int) else [x.strip().casefold() for x in columns]

    def told(columns: Sequence[str] | int) -> str:
        return (
            counted(columns, "unnamed column") if isinstance(columns, int) else listing(columns, 12)
        )

    if key(found) != key(expected):
        raise InputError(
            f"{name} has {told(found)}, but the first part has {told(expected)}. Give all parts "
            "the same columns in the same order, or leave this one out."
        )


def columns_in(sheet: Sheet) -> Sequence[str] | int:
    return sheet.header or len(sheet.sample)


def check_endings(parts: Sequence[Path]) -> None:
    """Where other text parts end with a line break, one that does not was cut off."""
    endings: dict[bool, Path] = {}
    for path in parts:
        if (
            path.suffix.lower() in (".csv", ".tsv", ".txt")
            and path.is_file()
            and path.stat().st_size
        ):
            with path.open("rb") as file:
                file.seek(-1, os.SEEK_END)
                endings.setdefault(file.read() in b"\r\n\0", path)
    if len(endings) == 2:
        raise InputError(
            f"{endings[False]} seems to be cut off: other parts end with a line break, and it does "
            "not. If it is complete, end it with one."
        )


def as_one_table(name: str, first: Sheet, parts: Sequence[str], unit: str) -> Sheet:
    """The first part's sheet, renamed for all the parts and able to say where a location is."""
    _refuse_columns_in_names(parts, first.header or ())
    count = len(set(parts))
    return replace(
        first,
        name=name if count > 1 else parts[0],
        path=first.path if count == 1 else None,
        read_as=(*first.read_as, *[f"× {count:,}"] * (count > 1)),
        parts=parts,
        unit=unit,
    )


def joined_sheet(name: str, sheets: Sequence[Sheet]) -> Sheet:
    """Parts that are to be loaded whole, one above the other."""
    first = sheets[0]
    for sheet in sheets:
        check_columns(sheet.name, columns_in(sheet), columns_in(first))

    def load(wanted: Wanted) -> pl.DataFrame:
        return stacked([located(sheet.load(wanted), at) for at, sheet in enumerate(sheets)])

    table = as_one_table(name, first, [sheet.name for sheet in sheets], first.unit)
    return replace(table, sample=pooled_sample(sheets), load=load)


def a_few(items: Sequence[Item]) -> list[Item]:
    """Up to seven, from the first to the last."""
    return [*items[: -1 : len(items) // 6 + 1], items[-1]]


def pooled_sample(sheets: Sequence[Sheet]) -> list[list[str]]:
    """Cells from a few parts, since one part may hold a single class."""
    few = a_few(sheets)
    return [
        [cell for sheet in few for cell in sheet.sample[at]] for at in range(len(few[0].sample))
    ]


def located(frame: pl.DataFrame, part: int, lines_before: int = 0) -> pl.DataFrame:
    return frame.with_columns(pl.col(LINE).cast(pl.Int64) + (part * PART + lines_before))


def stacked(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """In any order of types, but keeping the order of rows."""
    alike: dict[tuple[pl.DataType, ...], list[pl.DataFrame]] = {}
    for frame in frames:
        alike.setdefault(tuple(frame.dtypes), []).append(frame)
    table = reduce(stacked_frames, map(pl.concat, alike.values()))
    return table if len(alike) == 1 else table.sort(LINE)
