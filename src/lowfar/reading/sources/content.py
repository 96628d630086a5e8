"""The bytes of a file or of standard input: unpacked, and as UTF-8 if they are text."""

import codecs
import io
import mmap
import sys
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path

from lowfar.core.errors import InputError
from lowfar.reading.sources.source import check_unpacked

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "gb18030", "cp1252"]
_BLOCK = 1 << 18
WIDE = "wide"
#: How each kind of compressed file starts, its name, and the module that unpacks it.
PACKINGS = (
    (b"\x1f\x8b", "gzip", "gzip"),
    (tuple(b"BZh%d1AY&SY" % level for level in range(1, 10)), "bzip2", "bz2"),
    (b"\xfd7zXZ", "xz", "lzma"),
)
PACKED_ENDING = r"(\.(gz|bz2|xz|zip))?$"


@dataclass(frozen=True)
class Content:
    name: str
    path: Path | None
    #: A map while the bytes are those on disk, so that polars can read the file in place.
    data: bytes | mmap.mmap
    read_as: tuple[str, ...] = ()

    @property
    def source(self) -> Path | bytes:
        if isinstance(self.data, bytes):
            return self.data
        assert self.path is not None
        return self.path.absolute()

    @cached_property
    def marks(self) -> set[str]:
        """Which of the characters that call for care occur. ``WIDE`` stands for any non-ASCII."""
        found = set()
        # Block by block, so that memory is read once for all of them.
        for start in range(0, len(self.data), _BLOCK):
            block = self.data[start : start + _BLOCK]
            found |= {mark for mark in '\0\t\r "#=[' if ord(mark) in block}
            found |= set() if block.isascii() else {WIDE}
        return found

    def changed(self, data: bytes, *read_as: str) -> "Content":
        return Content(self.name, self.path, data, self.read_as + read_as)


def open_content(name: str) -> Content:
    """Open a file, or standard input for ``-``, and unpack it if it is compressed."""
    if name == "-":
        content = Content("standard input", None, sys.stdin.buffer.read())
    else:
        try:
            path = Path(name).expanduser()
            with path.open("rb") as file:
                mappable = path.is_file() and path.stat().st_size > 0
                data = (
                    mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                    if mappable
                    else file.read()
                )
        except (OSError, ValueError, RuntimeError) as error:
            raise cannot_open(name, error) from None
        content = Content(name, path if mappable else None, data)  # A pipe can be read only once.
    for magic, form, module in PACKINGS:
        if content.data[:16].startswith(magic):
            return _unpacked(content, form, module)
    return content


def cannot_open(name: object, error: Exception) -> InputError:
    return InputError(f"Cannot open {name}: {getattr(error, 'strerror', error)}. Check the path.")


def _unpacked(content: Content, form: str, module: str) -> Content:
    unpacked = io.BytesIO()
    try:
        with import_module(module).open(io.BytesIO(content.data)) as file:
            while block := file.read(1 << 24):
                check_unpacked(unpacked.tell() + len(block), content.name)
                unpacked.write(block)
    except InputError:
        raise
    except Exception as error:  # Each module has errors of its own.
        raise InputError(
            f"{content.name} is a cut-off or damaged {form} file ({error}). Copy or pack it again."
        ) from None
    return content.changed(unpacked.getvalue(), form)


def as_utf8(content: Content, encoding: str | None) -> Content:
    """The same text in UTF-8. A file that is already so stays where it is."""
    if encoding is None and _is_utf8(content):
        return content
    if encoding is None:
        from charset_normalizer import from_bytes

        guess = from_bytes(_excerpt(content), cp_isolation=_ENCODINGS).best()
        if guess is None:
            raise InputError(
                f"{content.name} is not text in UTF-8, UTF-16, GB18030 or Windows-1252, nor "
                "Parquet, Arrow, xlsx, npy or npz. Name its encoding with --encoding, or save it "
                "as CSV."
            )
        encoding = guess.encoding
    try:
        data = str(content.data, encoding).encode()
    except (LookupError, ValueError) as error:
        raise InputError(
            f"Cannot read {content.name} as {encoding}: {error}. Name another with --encoding."
        ) from None
    return content.changed(data, encoding.upper().replace("_", "-"))


def _excerpt(content: Content) -> bytes:
    """The lines around the first byte that is not ASCII. The rest would only cost time."""
    data = content.data
    if "\0" in content.marks:  # UTF-16 cannot be cut at the byte of a line break.
        return data[:]
    at = next(at for at in range(0, len(data), _BLOCK) if not data[at : at + _BLOCK].isascii())
    return data[data.rfind(b"\n", 0, at) + 1 : data.find(b"\n", at + _BLOCK) + 1 or None]


def _is_utf8(content: Content) -> bool:
    data = content.data
    if b"\0" in data[:64]:  # UTF-16
        return False
    if WIDE not in content.marks:
        return True
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        for start in range(0, len(data), _BLOCK):
            decoder.decode(data[start : start + _BLOCK], final=start + _BLOCK >= len(data))
    except UnicodeDecodeError:
        return False
    return True
