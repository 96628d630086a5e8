"""Writing users' files: whole or not at all, and never over an input."""

import json
import math
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

from lowfar.core.errors import InputError
from lowfar.core.version import __version__

FilePath: TypeAlias = str | os.PathLike[str]


def check_destination(path: FilePath, inputs: Iterable[Path] = ()) -> Path:
    """Refuse a place that cannot or must not be written, before any work is spent on it."""
    target = Path(path)
    if target.is_dir() or not target.parent.is_dir():
        problem = "it is a folder" if target.is_dir() else "its folder does not exist"
        raise InputError(f"Cannot write {target}: {problem}. Choose another name.")
    sources = [*inputs, Path("/dev/stdin")]
    if target.is_file() and any(source.exists() and target.samefile(source) for source in sources):
        raise InputError(f"Will not write over the input {target}. Choose another name.")
    return target


def write_whole(path: FilePath, content: bytes, inputs: Iterable[Path] = ()) -> None:
    """Replace ``path`` in one step, so that a failure leaves what was there."""
    target = check_destination(path, inputs)
    try:
        if target.exists() and not target.is_file():
            target.write_bytes(content)  # A pipe or a device must not be replaced.
        else:
            _replace(target.resolve(), content)
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}.") from error


def _replace(target: Path, content: bytes) -> None:
    draft = target.with_name(f".lowfar-{os.urandom(6).hex()}.tmp")
    try:
        draft.touch(target.stat().st_mode & 0o777 if target.exists() else 0o666, exist_ok=False)
        draft.write_bytes(content)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def strict(value: Any) -> Any:
    """Data for strict JSON: NaN becomes ``None``, and infinities ``"inf"`` and ``"-inf"``."""
    if isinstance(value, dict):
        return {key: strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [strict(item) for item in value]
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None if math.isnan(value) else str(value)
    return value if value is None or isinstance(value, str | int) else str(value)


def json_text(data: Any) -> str:
    return json.dumps(strict(data), indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def stored_record(kind: str, newest_format: int, fields: dict[str, Any]) -> dict[str, Any]:
    """The content of a file that ``read_stored`` opens."""
    header = {"format": newest_format, "kind": kind, "version": __version__}
    return {key: strict(value) for key, value in (header | fields).items()}


@contextmanager
def read_stored(path: FilePath, kind: str, newest_format: int) -> Iterator[dict[str, Any]]:
    """The content of a JSON file that lowfar saved. An error in using it means it is damaged."""
    try:
        with Path(path).open("rb") as file:
            # Stored files are a few hundred bytes, so a score file given by mistake is cut short.
            data = json.loads(file.read(1 << 20))
    except OSError as error:
        raise InputError(f"Cannot read the {kind} file {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a {kind} file: it is not valid JSON.") from error
    if not isinstance(data, dict) or data.get("kind") != kind:
        raise InputError(f"{path} is not a {kind} file that lowfar saved.")
    if data.get("format") not in range(1, newest_format + 1):
        raise InputError(
            f"{path} has format {data.get('format')!r}, and this lowfar reads up to "
            f"{newest_format}. Upgrade lowfar."
        )
    try:
        yield data
    except (KeyError, TypeError, ValueError) as error:
        problem = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(
            f"The {kind} file {path} is damaged ({problem}). Save it again."
        ) from error
