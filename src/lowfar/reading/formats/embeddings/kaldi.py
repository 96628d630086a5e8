"""Kaldi's archives of vectors, binary or text, and the script files that point into them."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view

from lowfar.core.arrays import Array
from lowfar.core.errors import InputError, Place
from lowfar.reading.formats.content import Content, read_content, stamp
from lowfar.reading.formats.embeddings.holders import Vectors, from_rows, joined

_KEY = re.compile(rb"\s*(\S+)[ \t]")
#: Single or double precision; a vector, or a matrix of one row; then the length.
_BINARY = re.compile(rb"\0B([FD])(?:V |M \x04\x01\0\0\0)\x04(.{4})", re.DOTALL)
_TEXT = re.compile(rb"\s*\[\s*([^\]\n]*)\s*\]")
_TYPES = {b"F": "<f4", b"D": "<f8"}
_ARCHIVE_START = re.compile(rb"\s*(\S+[ \t]+)?\[\s+[-+.\dnNiI][^,]*?(\]|$)")
_SCRIPT_START = re.compile(rb"\S+[ \t]+\S.*(:\d+|\||\.(ark|vec))\s*$")
_SCRIPT_LINE = r"^\s*(?<id>\S+)\s*(?<file>.*?)(?::(?<offset>[0-9]{1,18}))?\s*$"


def is_archive(content: Content) -> bool:
    is_text = content.form == "text" and _ARCHIVE_START.match(content.data[:4096])
    return content.form == "Kaldi" or bool(is_text)


def is_script(content: Content) -> bool:
    first = content.data[:4096].lstrip().partition(b"\n")[0]
    return content.form == "text" and bool(
        content.name.endswith(".scp") or _SCRIPT_START.match(first)
    )


def read_archive(content: Content) -> Vectors:
    """A file of one bare vector, such as ``mean.vec``, has no ids."""
    data, ids, starts, position = content.data, [], [], 0
    if _BINARY.match(data) or _TEXT.match(data):
        return from_rows([], [_vector_at(content, 0, content.name)[0]], content.name)
    marks, size = b"", 0
    while key := _KEY.match(data, position):
        ids.append(key[1].decode(errors="replace"))
        starts.append(start := key.end())
        # A binary vector that starts as the one before it did is as long.
        if not (marks and data.startswith(marks, start)):
            binary = _BINARY.match(data, start)
            marks = binary[0] if binary else b""
            size = _vector_at(content, start, ids[-1])[1] - start
        position = start + size
    if data[position:].strip():
        raise _no_vector(content, data[position : position + 80].decode(errors="replace"))
    return _vectors_at(content, starts, ids)


def _vectors_at(content: Content, starts: list[int], ids: list[str]) -> Vectors:
    """Binary vectors of one type and length are copied in one step."""
    data = np.frombuffer(content.data, np.uint8)
    first, end = _vector_at(content, starts[0], ids[0])
    size = end - starts[0]
    if _BINARY.match(content.data, starts[0]) and first.size and max(starts) + size <= len(data):
        entries, at, marks = sliding_window_view(data, size), np.array(starts), size - first.nbytes
        if (entries[at, :marks] == entries[at[0], :marks]).all():
            matrix = entries[at, marks:].view(first.dtype)
            return Vectors(ids=pl.Series("id", ids), matrix=matrix, name=content.name)
    rows = [_vector_at(content, start, name)[0] for start, name in zip(starts, ids, strict=True)]
    return from_rows(ids, rows, content.name)


def _vector_at(content: Content, position: int, name: str) -> tuple[Array, int]:
    """The vector that starts here, and where it ends."""
    with suppress(ValueError):
        if found := _BINARY.match(content.data, position):
            length = int.from_bytes(found[2], "little")
            vector = np.frombuffer(content.data, _TYPES[found[1]], length, found.end())
            return vector, found.end() + vector.nbytes
        if found := _TEXT.match(content.data, position):
            return np.array(found[1].split(), np.float64), found.end()
    raise _no_vector(content, name)


def _no_vector(content: Content, name: str) -> InputError:
    return InputError(
        "not_a_vector",
        "{place} has no whole vector for {id!r}. It is cut off or damaged, or it holds a matrix of "
        "features or compressed data. Write one plain vector for each id.",
        place=Place(content.name),
        id=name,
    )


def read_script(script: Content) -> Vectors:
    """In the script's order. Each archive is read once."""
    lines = pl.Series(script.data.decode("utf-8-sig").splitlines(), dtype=pl.String)
    entries = lines.str.extract_groups(_SCRIPT_LINE).struct.unnest().with_row_index("line", 1)
    parts, found = entries.drop_nulls("id").partition_by("file"), []
    for numbers, ids, files, offsets in parts:
        path, starts = _archive(files[0], script, numbers[0]), offsets.cast(int).fill_null(0)
        own = _vectors_at(read_content(files[0], path), starts.to_list(), ids.to_list())
        found.append(replace(own, files=(path,)))
    vectors = replace(joined(found or [from_rows([], [], script.name)]), name=script.name)
    order = pl.concat(parts)["line"].arg_sort()
    return vectors if order.is_sorted() else vectors.taken(order.to_numpy())


def _archive(file: str, script: Content, line: int) -> Path:
    """Kaldi takes a path from the working folder. Failing that, it is taken from the script's."""
    for path in Path(file), (script.path or Path()).parent / file:
        if stamp(path):
            return path
    raise InputError(
        "no_archive",
        "{place} points to {file!r}, which is no file. Commands are never run. Run lowfar from the "
        "folder in which the list was made, or give the .ark files themselves.",
        place=Place(script.name, line),
        file=file,
    )
