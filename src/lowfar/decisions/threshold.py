"""A chosen threshold with its rule and evidence, and the file that stores it."""

import math
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from lowfar.core import arrays
from lowfar.core.arrays import Array, Mask
from lowfar.core.confusion import Confusion
from lowfar.core.direction import Cutoff, Direction, lowest_flagged, orient, parse_cutoff
from lowfar.core.errors import InputError
from lowfar.core.files import FilePath
from lowfar.core.hourly import hourly, parse_cap
from lowfar.core.notes import Note
from lowfar.core.rates import HourlyRate, parse_rate, percent
from lowfar.core.scores import Point, Scores
from lowfar.decisions.calibration import Calibration
from lowfar.decisions.drift import Baseline
from lowfar.decisions.own_data import OwnData
from lowfar.decisions.stored import Stored, digest, read_stored
from lowfar.wording.language import Flag, _

EDITED = Note(
    "edited",
    "The saved threshold was edited by hand, so it promises nothing, and no alarm rate is expected "
    "of it. Save a threshold of your own with lowfar threshold {--value}.",
)
#: The fields that are saved as they are: at the top of the file, and under its ``evidence``.
_DESCRIPTION = ("rule", "higher_means", "system", "column", "gallery", "negative")
_EVIDENCE = ("chosen_on", "confidence", "independent_trials", "seed", "fingerprint")


@dataclass(frozen=True)
class Cap:
    """The most of one kind of error that can be afforded."""

    error: Literal["fpr", "fnr"]
    rate: float
    #: Whether each trial is a probe's search of a gallery, so that the FPR is the FPIR.
    of_searches: bool = False

    @property
    def keyword(self) -> str:
        return "max_fpir" if self.of_searches else f"max_{self.error}"

    @property
    def trials(self) -> str:
        """The class that can make this error, by its name in ``Scores``."""
        return "negatives" if self.error == "fpr" else "positives"

    @classmethod
    def checked(cls, error: Literal["fpr", "fnr"], rate: float | str) -> Self:
        parse = parse_cap if error == "fpr" else parse_rate
        return cls(error, parse(rate, Flag(f"--max-{error}")))

    def __str__(self) -> str:
        if self.of_searches:
            return f"FPIR ≤ {percent(self.rate)}"
        template = "{@FPR} ≤ {rate}" if self.error == "fpr" else "{@FNR} ≤ {rate}"
        return _(template, rate=percent(self.rate))


def cap_fields(cap: Cap | None) -> dict[str, float | None]:
    """A cap under the names that options and JSON use."""
    fields: dict[str, float | None] = {"max_fpr": None, "max_fnr": None}
    if cap:
        fields[f"max_{cap.error}"] = float(cap.rate)
    if cap and cap.of_searches:
        fields["max_fpir"] = cap.rate
    if cap and isinstance(cap.rate, HourlyRate):
        fields["max_fa_per_hour"] = cap.rate.per_hour
    return fields


def _cap_in(fields: dict[str, Any]) -> Cap | None:
    if fields["max_fpr"] is None:
        return None if fields["max_fnr"] is None else Cap.checked("fnr", fields["max_fnr"])
    rate, per_hour = Cap.checked("fpr", fields["max_fpr"]).rate, fields.get("max_fa_per_hour")
    rate = rate if per_hour is None else HourlyRate(rate, per_hour)
    return Cap("fpr", rate, of_searches=fields.get("max_fpir") is not None)


@dataclass(frozen=True, kw_only=True)
class RuleOutcome:
    """What one rule's threshold does on the data that it was chosen on. A class may be absent."""

    rule: str
    threshold: Cutoff
    fpr: float | None
    fnr: float | None

    @classmethod
    def of(cls, found: "Threshold") -> Self:
        fpr, fnr = (None if math.isnan(x) else x for x in (found.counts.fpr, found.counts.fnr))
        return cls(rule=found.rule, threshold=found.value, fpr=fpr, fnr=fnr)

    def record(self) -> dict[str, Any]:
        return asdict(self) | ({"threshold": "none"} if self.threshold is None else {})


def fingerprint(scores: Scores, cap: Cap | None) -> str:
    """Recognises the very same scores, in any row order. Saved files hold it: never change it."""
    values = (scores.positives if cap and cap.error == "fnr" else scores.negatives).values
    depths = np.arange(64) ** 2
    depths = depths[depths < len(values)]
    tails = values.take(np.concatenate([depths, -1 - depths]))
    return digest((len(values), (tails + 0).tolist(), values.searchsorted(tails).tolist()))


def flagged_by(cutoff: Cutoff, values: Array, higher_means: Direction) -> Mask:
    """Which checked scores a threshold flags. It is never rounded to their type."""
    lowest = lowest_flagged(cutoff, values, higher_means)
    if lowest is None:
        return np.zeros(len(values), dtype=bool)
    limit = orient(lowest, higher_means)
    flagged: Mask = values >= limit if higher_means == "positive" else values <= limit
    return flagged


@dataclass(frozen=True, kw_only=True)
class Threshold(Stored):
    """A threshold with its rule and evidence, from ``threshold``, ``choose_threshold`` or a file.

    Attributes
    ----------
    value : float, int or None
        A score at or above it is flagged; at or below it if higher means negative. ``None`` flags
        nothing.
    rule : str
        How it was chosen, such as ``"certified"``.
    counts : Confusion
        What it gives on the data that it was chosen on.
    calibration : Calibration or None
        The map whose ratios it cuts, if it was chosen with one.

    Examples
    --------
    >>> import lowfar
    >>> chosen = lowfar.choose_threshold(lowfar.Scores(negatives=range(1000)), max_fpr="1%")
    >>> chosen.value, chosen.rule, chosen.counts.fp
    (996, 'certified', 4)
    """

    value: Cutoff
    rule: str
    higher_means: Direction
    cap: Cap | None
    counts: Confusion
    fingerprint: str
    #: With a margin: how sure the cap is, and on how many sources or independent trials.
    confidence: float | None = None
    independent_trials: int | None = None
    seed: int | None = None
    #: In recordings: how many of the negatives make an hour.
    windows_an_hour: float | None = field(default=None, repr=False)
    #: Every rule that the data allows for this cap, the most cautious first.
    rules: tuple[RuleOutcome, ...] = field(default=(), repr=False)
    #: Where the scores came from, if from a table. ``column`` is set if they had a header.
    system: str | None = None
    column: str | None = None
    #: If it is for searches, the size of their gallery. Its rates are then those of probes.
    gallery: int | None = None
    negative: str | None = None
    #: ``validation`` or ``all`` of its rows.
    chosen_on: str | None = None
    clusters: tuple[str, ...] = ()
    #: What the user calls them, for sentences. It is not saved.
    source_names: tuple[str, ...] = field(default=(), compare=False, repr=False)
    calibration: Calibration | None = None
    #: All that a file of format 1 or 2 holds of its calibration.
    calibration_fingerprint: str | None = None
    #: For drift: see ``remembering``. A file of format 1 has none.
    baseline: Baseline | None = field(default=None, repr=False)

    @classmethod
    def at(cls, point: Point, scores: Scores, rule: str, cap: Cap | None, **promise: Any) -> Self:
        """The one that ``rule`` found at this point of the scores."""
        negatives = scores.negatives
        return cls(
            value=point.threshold,
            rule=rule,
            higher_means=scores.higher_means,
            cap=cap,
            counts=point.counts,
            windows_an_hour=hourly(negatives, 1).per_hour if negatives.hours else None,
            fingerprint=fingerprint(scores, cap),
            **promise,
        )

    def apply(self, scores: ArrayLike) -> Mask:
        """Whether each score is flagged.

        Parameters
        ----------
        scores : array-like
            One score for each trial, in the units that the threshold was chosen in. With a
            calibration, those are its ratios: pass ``threshold.calibration.apply(scores)``.

        Returns
        -------
        numpy.ndarray
            A boolean for each score.

        Examples
        --------
        >>> import lowfar
        >>> chosen = lowfar.choose_threshold(lowfar.Scores(negatives=range(1000)), max_fpr="1%")
        >>> chosen.apply([12, 995, 996]).tolist()
        [False, False, True]
        """
        values = arrays.as_numbers(scores, arrays.SCORES)
        arrays.refuse_nan(values, arrays.SCORES)
        return flagged_by(self.value, values, self.higher_means)

    def remembering(self, scores: Scores) -> Self:
        """With summaries of the scores that it was chosen on, to know them again and see drift."""
        own_data = OwnData.of(scores, self.cap.trials if self.cap else None)
        baseline = Baseline.of(scores, self.value) if len(scores.negatives) else None
        return replace(self, own_data=own_data, baseline=baseline)

    def without_promise(self) -> Self:
        """As a threshold that no rule chose."""
        return replace(self, rule="given", rules=(), confidence=None, independent_trials=None)

    def was_chosen_on(self, scores: Scores) -> bool:
        """Whether these are its own trials, a large part of them, or those and others."""
        return self.fingerprint == fingerprint(scores, self.cap) or self.own_data.overlaps(scores)

    def to_dict(self) -> dict[str, Any]:
        """The content of the saved file."""
        fields = {
            "threshold": "none" if self.value is None else self.value,
            **{name: getattr(self, name) for name in _DESCRIPTION},
            **cap_fields(self.cap),
            "calibration": self.calibration_fingerprint,
            "included_calibration": self.calibration.to_dict() if self.calibration else None,
            "evidence": {
                **{name: getattr(self, name) for name in _EVIDENCE},
                **asdict(self.counts),
                **({"windows_an_hour": self.windows_an_hour} if self.windows_an_hour else {}),
                "clusters": self.clusters,
                "rules": [outcome.record() for outcome in self.rules],
                "baseline": self.baseline and asdict(self.baseline),
                "landmarks": self.own_data.record(),
            },
        }
        record = self._record("threshold", fields)
        record["evidence"]["checksum"] = _checksum(record)
        return record

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Read a saved threshold, of this release or any earlier one."""
        with read_stored(path, "threshold") as data:
            if "groups" not in data:
                return cls.from_dict(data, Path(path))
        raise InputError(
            "threshold_by_group",
            "{file} holds a threshold for each group. Read it with lowfar.DeployedThreshold.load.",
            file=str(path),
        )

    @classmethod
    def from_dict(cls, data: dict[str, Any], path: Path) -> Self:
        """The reverse of ``to_dict``, for the content of the file at ``path``."""
        if data["threshold"] is None:
            raise ValueError("threshold")
        evidence, included = data["evidence"], data.get("included_calibration")
        calibration = Calibration.from_dict(included, path) if included else None
        renamed = {
            "value": data["threshold"],
            "cap": _cap_in(data),
            "counts": evidence,
            "calibration": calibration,
            "calibration_fingerprint": calibration.fingerprint
            if calibration
            else data["calibration"],
        }
        found = cls._restored(data | evidence | renamed, path)
        baseline = found.baseline
        if data["format"] >= 3:
            is_edited = evidence.get("checksum") != _checksum(data)
        else:
            is_edited = baseline and baseline.alarms and baseline.alarms.cut != found.value
        if not is_edited:
            return found
        counts = Confusion(tp=0, fp=0, fn=0, tn=0)
        baseline = baseline and replace(baseline, alarms=None)
        return replace(found.without_promise(), counts=counts, baseline=baseline, notes=(EDITED,))


def _checksum(record: dict[str, Any]) -> str:
    """Of what a promise is about. A tool that rewrites 2.0 as 2 does not change it."""
    numbers = [parse_cutoff(record["threshold"]), record["max_fpr"], record["max_fnr"]]
    if "max_fa_per_hour" in record:
        numbers.append(record["max_fa_per_hour"])
    if included := record.get("included_calibration"):
        numbers += [included["offset"], *included["slopes"]]
    values = [None if number is None else float(number) + 0 for number in numbers]
    return digest((values, record["rule"], record["higher_means"]))
