"""The JSON files that hold thresholds and calibrations. Every earlier format stays readable."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, TypeAlias

from lowfar.core.errors import InputError, system_reason
from lowfar.core.files import FilePath, strict
from lowfar.core.version import __version__

Kind: TypeAlias = Literal["threshold", "calibration"]
#: Conditions of ``--where``: a column's name, and one value that passes.
Filter: TypeAlias = tuple[tuple[str, str], ...]

FORMAT = 2
#: Room for thresholds in 10,000 groups. A score file given by mistake is cut short here.
_MOST_BYTES = 1 << 27


def stored_record(kind: Kind, fields: dict[str, Any]) -> dict[str, Any]:
    """The content of a file that ``read_stored`` opens."""
    record: dict[str, Any] = strict(
        {"format": FORMAT, "kind": kind, "version": __version__} | fields
    )
    return record


def stored_filter(data: dict[str, Any]) -> Filter:
    return tuple((str(column), str(value)) for column, value in data.get("where", ()))


@contextmanager
def read_stored(path: FilePath, *kinds: Kind) -> Iterator[dict[str, Any]]:
    """The content of a file of one of these kinds. An error in using it means it is damaged."""
    data = _content(path)
    if data["kind"] not in kinds:
        raise InputError(
            "other_kind_of_saved_file",
            "{file} holds a calibration, and a threshold is needed. Choose one with lowfar "
            "threshold."
            if data["kind"] == "calibration"
            else "{file} holds a threshold, and a calibration is needed. Fit one with lowfar "
            "calibrate.",
            file=str(path),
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
        data = None
    if not isinstance(data, dict) or data.get("kind") not in ("threshold", "calibration"):
        raise InputError(
            "not_a_saved_file",
            "{file} is not a saved threshold or calibration. Give a file that lowfar threshold or "
            "lowfar calibrate wrote.",
            file=str(path),
        )
    return data
