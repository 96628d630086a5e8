"""A chosen threshold with its rule and evidence, and the file that stores it."""

import hashlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np

from lowfar.core.confusion import Confusion
from lowfar.core.direction import Cutoff, Direction, parse_cutoff
from lowfar.core.files import FilePath, json_text, read_stored, stored_record, write_whole
from lowfar.core.notes import Note, note_records, stored_notes
from lowfar.core.rates import parse_rate, percent
from lowfar.core.scores import Scores
from lowfar.decisions.stepping import tail_depths

FORMAT = 1


@dataclass(frozen=True)
class Cap:
    """The most of one kind of error that can be afforded."""

    error: Literal["fpr", "fnr"]
    rate: float

    @classmethod
    def checked(cls, error: Literal["fpr", "fnr"], rate: float | str) -> Self:
        return cls(error, parse_rate(rate, f"The cap on the {error.upper()}"))

    def __str__(self) -> str:
        return f"{self.error.upper()} <= {percent(self.rate)}"


def cap_fields(cap: Cap | None) -> dict[str, float | None]:
    """A cap under the names that options and JSON use."""
    return {"max_fpr": None, "max_fnr": None} | ({f"max_{cap.error}": cap.rate} if cap else {})


def fingerprint(scores: Scores, cap: Cap | None) -> str:
    """Recognises the scores that a threshold was chosen on, in any row order."""
    values = (scores.positives if cap and cap.error == "fnr" else scores.negatives).values
    depths = tail_depths(len(values))
    tails = values.take(np.concatenate([depths, -1 - depths]))
    facts = len(values), (tails + 0).tolist(), values.searchsorted(tails).tolist()
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


@dataclass(frozen=True, kw_only=True)
class Threshold:
    """Flag a trial whose score is at or above ``value``; at or below if higher means negative."""

    value: Cutoff
    rule: str
    higher_means: Direction
    cap: Cap | None
    #: What the threshold gives on the data it was chosen on.
    counts: Confusion
    fingerprint: str
    #: For a certified threshold: how sure the cap is, and on how many independent trials.
    confidence: float | None = None
    independent_trials: int | None = None
    seed: int | None = None
    #: Where the scores came from, if from a table.
    system: str | None = None
    positive: str | None = None
    #: ``validation`` or ``all`` of its rows.
    chosen_on: str | None = None
    clusters: tuple[str, ...] = ()
    #: The fingerprint of the calibration whose ratios it cuts.
    calibration: str | None = None
    notes: tuple[Note, ...] = field(default=(), compare=False, repr=False)
    inputs: tuple[Path, ...] = field(default=(), compare=False, repr=False)

    def to_dict(self) -> dict[str, Any]:
        """The content of the saved file."""
        fields = {
            "threshold": "none" if self.value is None else self.value,
            "rule": self.rule,
            "higher_means": self.higher_means,
            **cap_fields(self.cap),
            "system": self.system,
            "positive": self.positive,
            "calibration": self.calibration,
            "evidence": {
                "chosen_on": self.chosen_on,
                "clusters": self.clusters,
                **asdict(self.counts),
                "confidence": self.confidence,
                "independent_trials": self.independent_trials,
                "seed": self.seed,
                "fingerprint": self.fingerprint,
            },
            "notes": note_records(self.notes),
        }
        return stored_record("threshold", FORMAT, fields)

    def save(self, path: FilePath) -> None:
        """Write a JSON file that ``Threshold.load`` and ``lowfar evaluate --threshold`` read."""
        write_whole(path, json_text(self.to_dict()).encode(), self.inputs)

    @classmethod
    def load(cls, path: FilePath) -> Self:
        with read_stored(path, "threshold", FORMAT) as data:
            evidence = dict(data["evidence"])
            if data["higher_means"] not in ("positive", "negative") or data["threshold"] is None:
                raise ValueError("it lacks a direction or a value")
            rates: dict[Literal["fpr", "fnr"], Any] = {
                "fpr": data["max_fpr"],
                "fnr": data["max_fnr"],
            }
            caps = (Cap.checked(error, rate) for error, rate in rates.items() if rate is not None)
            return cls(
                value=parse_cutoff(data["threshold"]),
                rule=str(data["rule"]),
                higher_means=data["higher_means"],
                cap=next(caps, None),
                counts=Confusion(**{name: evidence[name] for name in ("tp", "fp", "fn", "tn")}),
                fingerprint=evidence["fingerprint"],
                confidence=evidence["confidence"],
                independent_trials=evidence["independent_trials"],
                seed=evidence["seed"],
                system=data["system"],
                positive=data["positive"],
                chosen_on=evidence["chosen_on"],
                clusters=tuple(evidence["clusters"]),
                calibration=data["calibration"],
                notes=stored_notes(data["notes"]),
                inputs=(Path(path),),
            )
