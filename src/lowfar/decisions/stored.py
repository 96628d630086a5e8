"""The JSON files that hold thresholds and calibrations. Every earlier format stays readable."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias

from lowfar.core.errors import InputError, system_reason
from lowfar.core.files import (
    FilePath,
    cannot_write,
    check_extension,
    json_text,
    strict,
    write_whole,
)
from lowfar.core.notes import Note, note_records
from lowfar.core.units import Unit
from lowfar.core.version import __version__
from lowfar.decisions.own_data import OwnData
from lowfar.decisions.records import restored

Kind: TypeAlias = Literal["threshold", "calibration"]
#: Conditions of ``--where``: a column's name, and one value that passes.
Filter: TypeAlias = tuple[tuple[str, str], ...]

FORMAT = 3
#: Room for thresholds in 10,000 groups. A score file given by mistake is cut short here.
_MOST_BYTES = 1 << 27
#: The notes that are made from scores and groups alone, and so can name nobody.
_OF_USE = ("detects_nothing", "use_unproven", "for_gallery")
_ANONYMOUS_NOTES = ("budget", "empirical", "estimated", "estimated_is_bolder", *_OF_USE)


def digest(facts: object) -> str:
    """Saved files hold it: never change it."""
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


class _Withheld:
    def __format__(self, spec: str) -> str:
        return "…"

    def __repr__(self) -> str:
        return "…"


@dataclass(frozen=True, kw_only=True)
class Stored:
    """What a threshold and a calibration both remember of the table that they were made from."""

    where: Filter = ()
    #: How the scores were made, if from embeddings.
    scoring: str | None = None
    #: Which rows were one trial, if any were.
    unit: Unit | None = None
    positive: str | None = None
    #: To know those trials again. A file of format 1 has none.
    own_data: OwnData = field(default=OwnData(), repr=False)
    notes: tuple[Note, ...] = field(default=(), compare=False, repr=False)
    inputs: tuple[Path, ...] = field(default=(), compare=False, repr=False)

    def to_dict(self) -> dict[str, Any]:
        raise NotImplementedError

    def save(self, path: FilePath) -> None:
        """Write a JSON file, for ``load`` and for ``lowfar apply``."""
        write_stored(path, self.to_dict(), self.inputs)

    def _record(self, kind: Kind, fields: dict[str, Any]) -> dict[str, Any]:
        # The file is passed on, and no patient's or file's name is to go with it.
        notes = (
            x
            if x.code in _ANONYMOUS_NOTES
            else replace(x, values=dict.fromkeys(x.values, _Withheld()))
            for x in self.notes
        )
        shared = {name: getattr(self, name) for name in ("where", "scoring", "positive")}
        shared |= {"unit": self.unit and self.unit.record(), "notes": note_records(notes)}
        header = {"format": FORMAT, "kind": kind, "version": __version__}
        record: dict[str, Any] = strict(header | fields | shared)
        return record

    @classmethod
    def _restored(cls, record: dict[str, Any], path: Path) -> Self:
        notes = [Note(x["code"], "{text}", {"text": x["message"]}) for x in record["notes"]]
        own = {"own_data": record.get("landmarks", {}), "notes": notes, "inputs": [path]}
        found: Self = restored(cls, record | own)
        return found


def other_systems(names: Sequence[str], saved_for: Sequence[str]) -> list[Note]:
    """What to say when a saved file is applied to the scores of these names."""
    template = (
        "The saved file was made for {saved}, and is applied to {applied}. That makes sense only "
        "if both are the same detector's scores."
    )
    note = Note("other_system", template, {"saved": saved_for, "applied": names})
    return [note] if saved_for and set(names) != set(saved_for) else []


def check_place(path: FilePath, kind: Kind) -> None:
    """A saved file replaces an earlier one of its kind, but never a table."""
    check_extension(path, [".json"])
    if Path(path).is_file() and Path(path).stat().st_size and _content(path).get("kind") != kind:
        raise cannot_write("replaces_other_file", path, "it holds something else")


def write_stored(path: FilePath, record: dict[str, Any], inputs: Iterable[Path]) -> None:
    check_place(path, record["kind"])
    write_whole(path, json_text(record).encode(), inputs)


@contextmanager
def read_stored(path: FilePath, *kinds: Kind) -> Iterator[dict[str, Any]]:
    """The content of a file of one of these kinds. An error in using it means it is damaged."""
    data = _content(path)
    if data.get("kind") not in kinds:
        raise InputError(
            "not_a_saved_file",
            "{file} is not the kind of file that is needed. Give one that lowfar {command} saved.",
            file=str(path),
            command="threshold" if "threshold" in kinds else "calibrate",
        )
    if data.get("format") not in range(1, FORMAT + 1):
        raise InputError(
            "newer_format",
            "{file} has format {format!r}, and this lowfar reads up to {newest}. Upgrade lowfar.",
            file=str(path),
            format=data.get("format"),
            newest=FORMAT,
        )
    try:
        yield data
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(
            "damaged_saved_file",
            "{file} is damaged: {detail!r} is missing or wrong. Save it again.",
            file=str(path),
            detail=str(error.args[0]) if error.args else "",
        ) from error


def _content(path: FilePath) -> dict[str, Any]:
    try:
        with Path(path).open("rb") as file:
            data = json.loads(file.read(_MOST_BYTES))
    except OSError as error:
        raise InputError(
            "cannot_read_saved_file",
            "Cannot read {file}: {reason}. Check its name.",
            file=str(path),
            reason=system_reason(error),
        ) from error
    except (ValueError, RecursionError):
        return {}
    return data if isinstance(data, dict) else {}
