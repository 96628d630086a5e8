"""A saved threshold, a saved calibration or both, and what they require of new scores."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, TypeAlias

from lowfar.core.classes import MATED, known_pair, label_key
from lowfar.core.errors import InputError
from lowfar.core.files import FilePath
from lowfar.core.scores import Scores
from lowfar.decisions.calibration import Calibration
from lowfar.decisions.deployed import DeployedThreshold
from lowfar.decisions.stored import Filter, read_stored
from lowfar.decisions.threshold import Threshold
from lowfar.options.declaration import several
from lowfar.options.inputs import InputOptions
from lowfar.reading.schema.request import Remembered
from lowfar.reading.trials.table import Trials

Storable: TypeAlias = Threshold | DeployedThreshold | Calibration


@dataclass(frozen=True)
class Saved:
    deployed: DeployedThreshold | None
    calibration: Calibration | None

    def __post_init__(self) -> None:
        if self.deployed is None:
            return
        needed = self.deployed.common.calibration_fingerprint
        if needed and (self.calibration is None or self.calibration.fingerprint != needed):
            raise InputError(
                "threshold_needs_calibration",
                "The threshold was chosen on calibrated scores. Give the same {--calibration}.",
            )
        if self.calibration and not needed:
            raise InputError(
                "threshold_on_raw_scores",
                "The threshold was chosen on raw scores. Drop {--calibration}, or choose it again.",
            )

    @classmethod
    def opened(cls, saved: FilePath | Storable, calibration: FilePath | Calibration | None) -> Self:
        """``saved`` is of either kind, and ``calibration`` goes with a threshold."""
        if not isinstance(saved, Storable):
            with read_stored(saved, "threshold", "calibration") as data:
                kind = Calibration if data["kind"] == "calibration" else DeployedThreshold
                saved = kind.from_dict(data, Path(saved))
        if isinstance(saved, Calibration):
            if calibration is not None:
                raise InputError(
                    "two_calibrations", "The saved file is a calibration. Drop {--calibration}."
                )
            return cls(None, saved)
        if not (calibration is None or isinstance(calibration, Calibration)):
            calibration = Calibration.load(calibration)
        deployed = DeployedThreshold.holding(saved)
        return cls(deployed, calibration or deployed.common.calibration)

    @property
    def _stored(self) -> list[Calibration | Threshold]:
        """In the order in which scores meet them."""
        threshold = self.deployed.common if self.deployed else None
        return [found for found in (self.calibration, threshold) if found]

    @property
    def paths(self) -> list[Path]:
        return [path for found in self._stored for path in found.inputs]

    @property
    def positive(self) -> str | None:
        return next((found.positive for found in self._stored), None)

    @property
    def field(self) -> str:
        return field_of(self.positive)

    @property
    def where(self) -> Filter:
        """The rows that it is for. A threshold was chosen with its calibration's conditions."""
        return self._stored[-1].where if self._stored else ()

    def remembered(self, tables: int, where: Iterable[tuple[str, str]]) -> Remembered:
        """Its own score columns, and those of its conditions that are to hold."""
        scores, required = tuple[str, ...](), False
        if calibration := self.calibration:
            scores, required = calibration.systems, calibration.named_columns and tables == 1
        elif self.deployed and (system := self.deployed.common.system):
            column = self.deployed.common.column
            scores, required = (column or system,), column is not None
        return Remembered(scores, required, tuple(where))

    def as_saved(self, options: InputOptions) -> InputOptions:
        """The raw scores are made, and run, the way that they did when the file was saved."""
        if not self._stored:
            return options
        scoring, saved = self._stored[0].scoring, several(self._stored[0].higher_means)
        if options.embeddings and not options.distance and scoring == "euclidean":
            options = replace(options, distance="euclidean")
        if scoring and (now := _scoring_of(options)) not in (None, scoring):
            raise InputError(
                "saved_for_other_scoring",
                "The saved file is for scores made by: {saved}. These would be made by: {now}. "
                "Give the same {--distance}, {--center} and cohort options, or save a new file.",
                saved=scoring,
                now=now,
            )
        named = [str(column) for column in several(options.score)]
        if self.calibration and len(saved) > 1 and set(named) == set(self.calibration.systems):
            saved = [saved[self.calibration.systems.index(name)] for name in named]
        asked = several(options.higher_means)
        if asked and asked != saved and len({*asked, *saved}) > 1:
            raise InputError(
                "saved_for_other_direction",
                "In the saved file, higher means {saved}. Drop {--higher-means}, or save a new "
                "file with it.",
                saved=saved,
            )
        return replace(options, higher_means=saved)

    def check_classes(self, trials: Trials) -> None:
        if self.positive and label_key(self.positive) == label_key(trials.negative):
            raise InputError(
                "saved_for_other_class",
                "The saved file detects {label}, which here is the negative class. Give "
                "{--positive:{label}}.",
                label=self.positive,
            )


def _scoring_of(options: InputOptions) -> str | None:
    """``None`` for scores that were made elsewhere."""
    if not options.embeddings:
        return None
    from lowfar.reading.formats.embeddings.scorer import described_scoring

    return described_scoring(options)


def field_of(positive: str | None) -> str:
    """Whose words to use: a verifier accepts where a detector flags."""
    if positive == MATED:
        return "identification"
    pair = known_pair([label_key(positive)])
    return pair.field if pair else "general"


def refuse_only_flagged(judged: Sequence[tuple[Threshold, Scores]]) -> None:
    """A review list that has lost its codes still shows by this."""
    counts = [scores.counts_from(scores.lowest_flagged(own.value)) for own, scores in judged]
    passes_negatives = any(own.counts.tn > own.counts.fp for own, _ in judged)
    if passes_negatives and any(x.fp for x in counts) and not any(x.tn or x.fn for x in counts):
        raise InputError(
            "all_trials_flagged",
            "The saved threshold {@flags} every one of these trials. If they come from a list that "
            "lowfar apply wrote, they are no test set: give that list to lowfar review. Otherwise "
            "the scores have changed, so choose the threshold again.",
        )


def made_from(trials: Trials, options: InputOptions) -> dict[str, Any]:
    """The fields that any saved file has of its table. Runs have no one scale to fit."""
    if column := trials.roles.get("run"):
        raise InputError(
            "fit_over_runs",
            "{column!r} marks runs, each with scores on its own scale, so nothing can be fitted "
            "to them all. Select the one to deploy, as in {--where:{column}={first}}, or pool "
            "them with {--over:none}.",
            column=column,
            first=trials.columns[column][0],
        )
    return {
        "where": trials.where,
        "scoring": _scoring_of(options),
        "unit": trials.account.unit,
        "positive": trials.positive,
        "inputs": tuple(file.path for file in trials.inputs if file.path),
    }
