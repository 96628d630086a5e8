"""Writing users' files: whole or not at all, and never over an input."""

import json
import math
import os
import signal
import threading
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NoReturn, TypeAlias

from lowfar.core.errors import InputError, system_reason
from lowfar.wording.language import Phrase

FilePath: TypeAlias = str | os.PathLike[str]

#: The signals that end a process without any cleaning up. Windows has only the first.
_STOPS = [stop for stop in signal.Signals if stop.name in ("SIGTERM", "SIGHUP")]


def cannot_write(code: str, path: FilePath, reason: str, **values: object) -> InputError:
    """``reason`` is a message, which ``values`` fill."""
    template = "Cannot write {file}: {reason}. Choose another name or place."
    return InputError(code, template, file=str(path), reason=Phrase(reason, **values))


def check_destination(path: FilePath, inputs: Iterable[Path] = ()) -> Path:
    """Refuse a place that cannot or must not be written, before any work is spent on it."""
    target = Path(path)
    if target.is_dir():
        raise cannot_write("output_is_folder", path, "it is a folder")
    if not target.parent.is_dir():
        raise cannot_write("no_output_folder", path, "its folder does not exist")
    sources = [*inputs, Path("/dev/stdin")]
    if target.is_file() and any(source.exists() and target.samefile(source) for source in sources):
        raise cannot_write("output_is_input", path, "it is one of the inputs")
    return target


def check_destinations(paths: Iterable[FilePath], inputs: Sequence[Path]) -> list[Path]:
    targets = [check_destination(path, inputs) for path in paths]
    places = [target.resolve() for target in targets]
    for target, place in zip(targets, places, strict=True):
        if places.count(place) > 1:
            raise cannot_write("same_output_twice", target, "two outputs have that name")
    return targets


def check_extension(path: FilePath, known: Collection[str]) -> str:
    """The extension that says how to write a file, in lower case."""
    extension = Path(path).suffix.lower()
    if extension not in known:
        template = "the name must end in {n:|one of }{endings}"
        raise cannot_write("unknown_output_format", path, template, n=len(known), endings=[*known])
    return extension


@contextmanager
def replacing(path: FilePath, inputs: Iterable[Path] = ()) -> Iterator[BinaryIO]:
    """A file that takes the place of ``path`` once it is whole. A failure leaves what was there."""
    target = check_destination(path, inputs)
    try:
        if target.exists() and not target.is_file():  # A pipe or a device must not be replaced.
            with target.open("wb") as file:
                yield file
        else:
            with _cleaning_up_if_stopped(), _draft_of(target.resolve()) as file:
                yield file
    except OSError as error:
        raise cannot_write("cannot_write", path, "{text}", text=system_reason(error)) from error


@contextmanager
def _cleaning_up_if_stopped() -> Iterator[None]:
    """A signal still ends the process, but only once the block has removed its temporary files."""
    received: list[int] = []

    def interrupt(stop: int, _frame: object) -> NoReturn:
        received.append(stop)
        raise SystemExit(128 + stop)

    is_main = threading.current_thread() is threading.main_thread()
    unhandled = [stop for stop in _STOPS if is_main and signal.getsignal(stop) == signal.SIG_DFL]
    for stop in unhandled:
        signal.signal(stop, interrupt)
    try:
        yield
    finally:
        for stop in unhandled:
            signal.signal(stop, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])


@contextmanager
def _draft_of(target: Path) -> Iterator[BinaryIO]:
    draft = target.with_name(f".lowfar-{os.urandom(6).hex()}.tmp")
    try:
        draft.touch(target.stat().st_mode & 0o777 if target.exists() else 0o666, exist_ok=False)
        with draft.open("wb") as file:
            yield file
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: FilePath, content: bytes, inputs: Iterable[Path] = ()) -> None:
    with replacing(path, inputs) as file:
        file.write(content)


def strict(value: Any) -> Any:
    """Data for strict JSON: NaN becomes ``None``, and infinities ``"inf"`` and ``"-inf"``."""
    if isinstance(value, dict):
        return {key: strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [strict(item) for item in value]
    if isinstance(value, float) and math.isnan(value):
        return None
    if isinstance(value, float) and math.isfinite(value):
        return float(value)
    return value if value is None or isinstance(value, str | int) else str(value)


def json_text(data: Any) -> str:
    return json.dumps(strict(data), indent=2, ensure_ascii=False, allow_nan=False) + "\n"
