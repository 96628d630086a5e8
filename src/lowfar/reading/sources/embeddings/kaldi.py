"""Kaldi's archives of vectors, binary or text, and the script files that point into them."""

import re
from pathlib import Path

import numpy as np

from lowfar.core.arrays import Array
from lowfar.core.errors import InputError, Place
from lowfar.reading.sources.content import Content, read_content, stamp

_KEY = re.compile(rb"\s*(\S+)[ \t]")
#: Single or double precision; a vector, or a matrix of one row; then the length.
_BINARY = re.compile(rb"\0B([FD])(?:V |M \x04\x01\0\0\0)\x04(.{4})", re.DOTALL)
_TEXT = re.compile(rb"\s*\[\s*([^\]\n]*)\s*\]")
_TYPES = {b"F": "<f4", b"D": "<f8"}
_ARCHIVE_START = re.compile(rb"\s*(\S+[ \t]+)?(\0B|\[\s+[-+.\dnNiI][^,]*?(\]|$))")
_SCRIPT_START = re.compile(rb"\S+[ \t]+\S.*(:\d+|\||\.(ark|vec))\s*$")


def is_archive(data: bytes) -> bool:
    return bool(_ARCHIVE_START.match(data[:4096]))


def is_script(content: Content) -> bool:
    first = content.data[:4096].lstrip().partition(b"\n")[0]
    return content.name.endswith(".scp") or bool(_SCRIPT_START.match(first))


def read_archive(content: Content) -> tuple[list[str], list[Array]]:
    """Ids and vectors. A file of one bare vector, such as ``mean.vec``, has no ids."""
    data, ids, vectors, position = content.data, [], [], 0
    if _BINARY.match(data) or _TEXT.match(data):
        return [], [_vector_at(content, 0, Path(content.name).name)[0]]
    while key := _KEY.match(data, position):
        ids.append(key[1].decode(errors="replace"))
        vector, position = _vector_at(content, key.end(), ids[-1])
        vectors.append(vector)
    if data[position:].strip():
        raise _no_vector(content, data[position : position + 80].decode(errors="replace"))
    return ids, vectors


def _vector_at(content: Content, position: int, name: str) -> tuple[Array, int]:
    """The vector that starts here, and where it ends."""
    try:
        if found := _BINARY.match(content.data, position):
            length = int.from_bytes(found[2], "little")
            vector = np.frombuffer(content.data, _TYPES[found[1]], length, found.end())
            return vector, found.end() + vector.nbytes
        if found := _TEXT.match(content.data, position):
            return np.array(found[1].split(), np.float64), found.end()
    except ValueError:
        pass
    raise _no_vector(content, name)


def _no_vector(content: Content, name: str) -> InputError:
    return InputError(
        "not_a_vector",
        "{place} has no whole vector for {id!r}. It is cut off or damaged, or it holds a matrix of "
        "features or compressed data. Write one plain vector for each id.",
        place=Place(content.name),
        id=name,
    )


def read_script(script: Content) -> tuple[list[str], list[Array], list[Path]]:
    """Ids, vectors, and the archives that they came from."""
    ids, vectors = [], []
    archives: dict[str, Content] = {}
    for number, line in enumerate(script.data.decode("utf-8-sig").splitlines(), 1):
        if not line.strip():
            continue
        name, *rest = line.split(maxsplit=1)
        target = "".join(rest).rstrip()
        file, colon, offset = target.rpartition(":")
        if not (colon and offset.isdecimal()):
            file, offset = target, "0"
        if file not in archives:
            archives[file] = read_content(file, _archive(file, script, number))
        ids.append(name)
        vectors.append(_vector_at(archives[file], min(int(offset), 2**62), name)[0])
    return ids, vectors, [archive.path for archive in archives.values() if archive.path]


def _archive(file: str, script: Content, line: int) -> Path:
    """Kaldi takes a path from the working folder. Failing that, it is taken from the script's."""
    if file.startswith("|") or file.endswith("|"):
        raise InputError(
            "scp_command",
            "{place} is a command, {text!r}, and lowfar never runs one. Write the vectors to an "
            "archive with copy-vector, and give that.",
            place=Place(script.name, line),
            text=file,
        )
    for path in Path(file), (script.path or Path()).parent / file:
        if stamp(path):
            return path
    raise InputError(
        "no_archive",
        "{place} points to {file!r}, which is not there. Run lowfar from the folder in which the "
        "list was made, or give the .ark files themselves.",
        place=Place(script.name, line),
        file=file,
    )
