"""Open any input as a sheet. A file's format is told by its content."""

import io
import os
import re
from collections.abc import Collection
from typing import Any

import numpy as np
import polars as pl

from lowfar.core.errors import InputError, listing
from lowfar.reading.options import Table
from lowfar.reading.schema.wide import with_labels
from lowfar.reading.sources.content import PACKED_ENDING, PACKINGS, Content, as_utf8, open_content
from lowfar.reading.sources.excel import open_workbook
from lowfar.reading.sources.frames import frame_sheet, unreadable
from lowfar.reading.sources.json import parse_json
from lowfar.reading.sources.objects import to_frame
from lowfar.reading.sources.parts import check_endings, filled_parts, find_parts, joined_sheet
from lowfar.reading.sources.source import Sheet, check_unpacked
from lowfar.reading.sources.text.table import text_sheet

#: An object, a list of objects, strings or lists, or one list of numbers. Not a printed ``[0.93]``.
_JSON_START = re.compile(
    rb'(\xef\xbb\xbf)?\s*(\{\s*"|\[\s*[{"]|\[\s*\[[^][]*\]\s*,|\[[^][,]*,[^][]*\]?\s*$)'
)
_JSON_NAME = re.compile(rf"\.(json|jsonl|ndjson){PACKED_ENDING}", re.IGNORECASE)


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
    return with_labels(frame_sheet(to_frame(table, name), name, ("data frame",)), asked)


def open_file(name: str, encoding: str | None, asked: Collection[str]) -> Sheet:
    return with_labels(_open(open_content(name), encoding, asked), asked)


def starts_as_text_table(head: bytes, name: str) -> bool:
    """Whether a file that starts so can be cut at any line break."""
    is_binary = any(head.startswith(entry[0]) for entry in (*PACKINGS, *_BINARY_FORMATS))
    return not (is_binary or b"\0" in head or _is_json(head, name)) and b"\n" in head


def _is_json(head: bytes, name: str) -> bool:
    return bool(_JSON_NAME.search(name) or _JSON_START.match(head[:4096]))


def _open(content: Content, encoding: str | None, asked: Collection[str]) -> Sheet:
    for magic, form, opener in _BINARY_FORMATS:
        if content.data[: len(magic)] == magic:
            try:
                opened = opener(content, asked)
            except (InputError, KeyboardInterrupt):
                raise
            except BaseException as error:  # These parsers raise anything, and panic, on damage.
                raise unreadable(content.name, form, error) from None
            if isinstance(opened, Sheet):
                return opened
            content = opened
    content = as_utf8(content, encoding)
    if _is_json(content.data[:4096], content.name):
        return _sheet(parse_json(content), content, "JSON")
    return text_sheet(content, asked)


def _sheet(table: Any, content: Content, form: str) -> Sheet:
    frame = to_frame(table, content.name)
    return frame_sheet(frame, content.name, (form, *content.read_as), content.path)


def _open_parquet(content: Content, asked: Collection[str]) -> Sheet:
    return _sheet(pl.scan_parquet(content.source, glob=False), content, "Parquet")


def _open_arrow(content: Content, asked: Collection[str]) -> Sheet:
    return _sheet(pl.scan_ipc(content.source, glob=False), content, "Arrow")


def _open_npy(content: Content, asked: Collection[str]) -> Sheet:
    return _sheet(np.load(io.BytesIO(content.data), allow_pickle=False), content, "npy")


def _open_zip(content: Content, asked: Collection[str]) -> Sheet | Content:
    """A zip of one file gives that file's content."""
    import zipfile

    archive = zipfile.ZipFile(io.BytesIO(content.data))
    check_unpacked(sum(member.file_size for member in archive.infolist()), content.name)
    names = [name for name in archive.namelist() if not re.match("__MACOSX/|.*/$", name)]
    if all(name.endswith(".npy") for name in names):
        arrays = dict(np.load(io.BytesIO(content.data), allow_pickle=False))
        unnamed = {key.removeprefix("arr_"): array for key, array in arrays.items()}
        return _sheet(unnamed if len(arrays) > 1 else next(iter(arrays.values())), content, "npz")
    if len(names) == 1:
        return content.changed(archive.read(names[0]), "zip")
    if "[Content_Types].xml" not in names and "mimetype" not in names:
        raise InputError(f"{content.name} holds several files: {listing(names)}. Unpack it first.")
    return open_workbook(content, asked)


#: Zip comes first, since the file inside it may have any of the other formats.
_BINARY_FORMATS = (
    (b"PK\x03\x04", "xlsx, npz or zip", _open_zip),
    (b"PAR1", "Parquet", _open_parquet),
    (b"ARROW1", "Arrow", _open_arrow),
    (b"\x93NUMPY", "npy", _open_npy),
    (b"\xd0\xcf\x11\xe0", "xls", open_workbook),
)
