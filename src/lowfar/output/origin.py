"""Where results came from: the call that made them, and the files as they were when read."""

import hashlib
import shlex
import stat
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

Stamp: TypeAlias = tuple[int, int] | None


def stamp(path: Path) -> Stamp:
    """A regular file's size and time of change. A pipe cannot be read again, and has none."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return (status.st_size, status.st_mtime_ns) if stat.S_ISREG(status.st_mode) else None


@dataclass(frozen=True)
class Origin:
    call: str
    in_python: bool
    stamps: Mapping[Path, Stamp]

    def command(self, output: str, lang: str) -> str:
        """What writes ``output`` again."""
        if self.in_python:
            return f"{self.call}.save({output!r}{f', lang={lang!r}' * (lang != 'en')})"
        return f"{self.call} {shlex.join([*['--lang', lang] * (lang != 'en'), '-o', output])}"

    def checksum(self, path: Path) -> str | None:
        """The SHA-256 of an input, unless it is no longer the file that was evaluated."""
        if stamp(path) != self.stamps[path]:
            return None
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
