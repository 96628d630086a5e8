"""Open any input as a sheet. A file's format is told by its content."""

import io
import json
import os
import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from lowfar.core.errors import InputError, listing
from lowfar.reading.cells import stacked_frames, stripped
from lowfar.reading.content import Content, as_utf8, open_content
from lowfar.reading.frames import frame_sheet, to_frame, unreadable
from lowfar.reading.header import columns_of, find_start
from lowfar.reading.options import Table
from lowfar.reading.parts import check_endings, filled_parts, find_parts, joined_sheet
from lowfar.reading.sheet import LINE, Sheet, Wanted, check_unpacked, no_trials
from lowfar.reading.text import text_sheet
from lowfar.reading.vocabulary import names_classes, role_of

#: An object, a list of objects, strings or lists, or one list of numbers. Not a printed ``[0.93]``.
_JSON_START = re.compile(
    rb'(\xef\xbb\xbf)?\s*(\{\s*"|\[\s*[{"]|\[\s*\[[^][]*\]\s*,|\[[^][,]*,[^][]*\]?\s*$)'
)
_NEXT_RECORD = re.compile(r"\n(?:(?<=[]}]\n)|(?<=[]}][\r ]\n))(?=\s*[{\[])")
_JSON_NAME = re.compile(r"\.(json|jsonl|ndjson)(\.gz)?$", re.IGNORECASE)


def open_sheet(table: Table, name: str, encoding: str | None, asked: Collection[str]) -> Sheet:
    """Open a path, a table in parts or a frame. ``name`` is what messages call a frame."""
    if isinstance(table, Sheet):
        return table
    if parts := find_parts(table):
        check_endings(parts)
        sheets = [open_file(str(part), encoding, asked) for part in filled_parts(parts)]
        return joined_sheet(os.fsdecode(table), sheets)
    if isinstance(table, str | os.PathLike):
        return open_file(os.fsdecode(table), encoding, asked)
    return with_labels(frame_sheet(to_frame(table, name), name, ("data frame",)))


def open_file(name: str, encoding: str | None, asked: Collection[str]) -> Sheet:
    return with_labels(_open(open_content(name), encoding, asked))


def starts_as_text_table(head: bytes, name: str) -> bool:
    """Whether a file that starts so can be cut at any line break."""
    is_binary = head.startswith((b"\x1f\x8b", *(magic for magic, _, _ in _BINARY_FORMATS)))
    return not (is_binary or b"\0" in head or _is_json(head, name)) and b"\n" in head


def _is_json(head: bytes, name: str) -> bool:
    return bool(_JSON_NAME.search(name) or _JSON_START.match(head[:4096]))


def with_labels(sheet: Sheet) -> Sheet:
    return _one_score_column(sheet) if names_classes(sheet.header or ()) else sheet


def _one_score_column(sheet: Sheet) -> Sheet:
    """Turn a column of scores for each class into a label column and a score column."""
    labels = [name.casefold().removesuffix("s") for name in sheet.header or ()]
    labels = [{"positive": "1", "negative": "0"}.get(label, label) for label in labels]

    def load(wanted: Wanted) -> pl.DataFrame:
        both = sheet.load({0: pl.String, 1: pl.String})
        parts = [
            # The shorter column ends in empty cells.
            both.select(LINE, pl.lit(label).alias("0"), pl.col(str(i)).alias("1")).filter(
                pl.col("1").backward_fill().is_not_null()
            )
            for i, label in enumerate(labels)
        ]
        return stacked_frames(*parts)

    sample = [[x for x in labels for _ in sheet.sample[0]], [*sheet.sample[0], *sheet.sample[1]]]
    return replace(sheet, header=["label", "score"], sample=sample, load=load)


def _open(content: Content, encoding: str | None, asked: Collection[str]) -> Sheet:
    for magic, form, opener in _BINARY_FORMATS:
        if content.data[: len(magic)] == magic:
            try:
                return opener(content, asked)
            except (InputError, KeyboardInterrupt):
                raise
            except BaseException as error:  # These parsers raise anything, and panic, on damage.
                raise unreadable(content.name, form, error) from None
    content = as_utf8(content, encoding)
    if _is_json(content.data[:4096], content.name):
        return _sheet(_parse_json(content), content, "JSON")
    return text_sheet(content, asked)


def _sheet(table: Any, content: Content, form: str) -> Sheet:
    frame = to_frame(table, content.name)
    return frame_sheet(frame, content.name, (form, *content.read_as), content.path)


def _parse_json(content: Content) -> list[Any] | dict[str, Any]:
    # With commas between its lines, JSON Lines is the inside of a list, as any JSON value is.
    text = _NEXT_RECORD.sub("\n,", str(content.data, "utf-8-sig"))
    try:
        values: list[Any] = json.loads(f"[{text}]")
    except (ValueError, RecursionError) as error:
        raise unreadable(content.name, "JSON", error) from None
    return values[0] if len(values) == 1 and isinstance(values[0], list | dict) else values


def _open_parquet(content: Content, asked: Collection[str]) -> Sheet:
    return _sheet(pl.scan_parquet(content.source, glob=False), content, "Parquet")


def _open_npy(content: Content, asked: Collection[str]) -> Sheet:
    return _sheet(np.load(io.BytesIO(content.data), allow_pickle=False), content, "npy")


def _open_zip(content: Content, asked: Collection[str]) -> Sheet:
    import zipfile

    file = io.BytesIO(content.data)
    members = zipfile.ZipFile(file).infolist()
    check_unpacked(sum(member.file_size for member in members), content.name)
    if all(member.filename.endswith(".npy") for member in members):
        file.seek(0)
        arrays = dict(np.load(file, allow_pickle=False))
        unnamed = {key.removeprefix("arr_"): array for key, array in arrays.items()}
        return _sheet(unnamed if len(arrays) > 1 else next(iter(arrays.values())), content, "npz")
    return _open_workbook(content, asked)


def _open_workbook(content: Content, asked: Collection[str]) -> Sheet:
    import fastexcel

    book = fastexcel.read_excel(content.data[:])
    grids = {title: grid for title in book.sheet_names if len(grid := _cells(book, title))}
    tables = [
        title
        for title, grid in grids.items()
        if any(
            sum(bool(cell and role_of(cell)) for cell in row[1:]) > 1 for row in grid[:20].rows()
        )
    ] or list(grids)
    if not tables:
        raise no_trials(content.name)
    if len(tables) > 1:
        raise InputError(
            f"{content.name} has several sheets that could hold the trials: {listing(tables)}. "
            "Save the right one as a file of its own."
        )
    grid = grids[tables[0]]
    rest = grid.slice(300)
    sample = pl.concat([grid.head(300), rest.gather_every(len(rest) // 150 | 1)])
    rows = sample.drop(LINE).fill_null("").rows()
    start = find_start(rows, content.name, asked)
    return Sheet(
        name=content.name,
        path=content.path,
        read_as=("xlsx", *tables * (len(grids) > 1)),
        header=start.header,
        sample=columns_of(rows[start.first :], start.width),
        load=lambda wanted: grid.slice(start.first).select(LINE, *map(str, wanted)),
        unit="row",
    )


def _cells(book: Any, title: str) -> pl.DataFrame:
    """A worksheet's filled rows and columns, as text."""
    text, numbers = (
        book.load_sheet(title, header_row=None, skip_rows=0, dtypes=dtype).to_polars()
        for dtype in ("string", "float")
    )
    # fastexcel rounds a number that it turns into text.
    exact = [
        number.cast(pl.String).zip_with(
            (cell.cast(pl.Float64, strict=False) != number).fill_null(False), cell
        )
        for cell, number in zip(text, numbers, strict=True)
        if cell.null_count() < len(cell)
    ]
    if not exact:
        return pl.DataFrame()
    grid = pl.DataFrame({str(i): column for i, column in enumerate(exact)})
    grid = grid.select(stripped(pl.all())).with_row_index(LINE, 1)
    is_comment = pl.col("0").str.starts_with("# ").fill_null(False)
    return grid.filter(pl.any_horizontal(pl.exclude(LINE).is_not_null()) & ~is_comment)


_BINARY_FORMATS = (
    (b"PAR1", "Parquet", _open_parquet),
    (b"\x93NUMPY", "npy", _open_npy),
    (b"PK\x03\x04", "xlsx or npz", _open_zip),
    (b"\xd0\xcf\x11\xe0", "xls", _open_workbook),
)
