"""What the user asked to have evaluated, checked before the scores are read."""

import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from lowfar.core.direction import Cutoff, parse_cutoff
from lowfar.core.errors import InputError
from lowfar.core.files import FilePath
from lowfar.decisions.calibration import Calibration
from lowfar.decisions.rules import check_rule
from lowfar.decisions.threshold import Cap, Threshold
from lowfar.decisions.verdicts import Requirement
from lowfar.decisions.workload import Deployment
from lowfar.evaluation.request.presets import Preset, load_preset
from lowfar.evaluation.spoofing.verifier import Verifier, read_verifier
from lowfar.inference.binomial import parse_confidence
from lowfar.inference.estimate import check_seed
from lowfar.metrics.definition import Metric
from lowfar.metrics.names import parse_metric
from lowfar.metrics.spoofing import VerifierRates
from lowfar.options.calls import EvaluateOptions
from lowfar.options.declaration import Column, Options, Rate, Table, several


@dataclass(frozen=True)
class Given:
    """A threshold from outside: typed, or ``saved`` with its evidence."""

    value: Cutoff
    saved: Threshold | None = None


@dataclass(frozen=True, kw_only=True)
class Settings:
    #: As they were given. The fields below hold those that need checking.
    options: EvaluateOptions
    #: Empty for the default metrics.
    metrics: tuple[Metric, ...]
    by: tuple[Column, ...]
    #: Whether conditions with a known role are broken down unasked.
    breaks_down: bool
    given: Given | None
    caps: tuple[Cap, ...]
    rule: str | None
    deployment: Deployment | None
    requirements: tuple[Requirement, ...]
    calibration: Calibration | None
    preset: Preset | None
    verifier: Verifier | None
    confidence: float
    seed: int
    compares: bool
    lists_outcomes: bool

    @classmethod
    def checked(cls, asked: Options, *, compares: bool = False) -> Self:
        options = EvaluateOptions.taken_from(asked)
        by = several(options.by)
        no_groups = [str(column).strip().casefold() for column in by] == ["none"]
        given, rule = _given(options.threshold), options.rule
        if given and rule is not None:
            raise InputError("--rule chooses a threshold, and --threshold gives one. Drop either.")
        rule = None if rule is None else check_rule(rule)
        deployment = _deployment(next(iter(several(options.prevalence)), None), options.volume)
        caps = [Cap.checked("fpr", rate) for rate in several(options.max_fpr)]
        caps += [Cap.checked("fnr", rate) for rate in several(options.max_fnr)]
        preset = None if (name := options.preset) is None else load_preset(name)
        verifier = _verifier(options.asv, preset)
        to_metric = partial(parse_metric, verifier=verifier.rates if verifier else None)
        calibration = options.calibration
        if calibration is not None and not isinstance(calibration, Calibration):
            calibration = Calibration.load(calibration)
        return cls(
            metrics=tuple(map(to_metric, dict.fromkeys(several(options.metrics)))),
            by=() if no_groups else tuple(by),
            breaks_down=not (by or compares),
            given=given,
            caps=tuple(dict.fromkeys(caps)),
            rule=rule,
            deployment=deployment,
            requirements=tuple(Requirement.parse(x, to_metric) for x in several(options.require)),
            calibration=calibration,
            preset=preset,
            verifier=verifier,
            confidence=parse_confidence(options.confidence),
            seed=check_seed(options.seed),
            compares=compares,
            lists_outcomes=options.outcomes is not None,
            options=options,
        )

    @property
    def asks_for_decisions(self) -> bool:
        return bool(self.given or self.caps or self.rule or self.deployment or self.lists_outcomes)

    @property
    def takes_three_classes(self) -> bool:
        """Whether spoofs may stand beside targets and nontargets, as further negatives."""
        if self._reweights:
            return True
        return bool(self.preset and self.preset.three_class_metrics and not self.metrics)

    @property
    def _named_metrics(self) -> list[Metric]:
        return [*self.metrics, *(requirement.metric for requirement in self.requirements)]

    @property
    def _reweights(self) -> bool:
        return any(m.reduction and m.reduction.label_shares for m in self._named_metrics)

    @property
    def obstacle_to_streaming(self) -> str | None:
        obstacles = {
            "a paired comparison": self.compares,
            "--calibration": self.calibration,
            "the a-DCF, or a preset that may use it": self.takes_three_classes,
        }
        return next((name for name, applies in obstacles.items() if applies), None)

    @property
    def walked_classes(self) -> set[str]:
        """The classes of which some metric reads every score."""
        preset = map(parse_metric, self.preset.metrics if self.preset and not self.metrics else ())
        return {name for m in (*self._named_metrics, *preset) for name in m.definition.walks}

    @property
    def stored_paths(self) -> list[Path]:
        """The threshold and calibration files that were read."""
        stored = self.calibration, self.given.saved if self.given else None
        return [path for found in stored if found for path in found.inputs]


def _verifier(table: Table | None, preset: Preset | None) -> Verifier | None:
    if table is not None:
        return read_verifier(table)
    return Verifier(VerifierRates(*preset.verifier)) if preset and preset.verifier else None


def _given(threshold: float | FilePath | Threshold | None) -> Given | None:
    if threshold is None:
        return None
    if isinstance(threshold, Threshold):
        return Given(threshold.value, threshold)
    try:
        return Given(parse_cutoff(threshold))
    except InputError:
        if not isinstance(threshold, str | os.PathLike):
            raise
    if not Path(threshold).exists():
        raise InputError(
            f"The threshold {str(threshold)!r} is not a number, inf or none, and no such file "
            "exists. Give a number, or a file saved by lowfar threshold -o."
        )
    return _given(Threshold.load(threshold))


def _deployment(prevalence: Rate | None, volume: float | str | None) -> Deployment | None:
    if prevalence is not None:
        return Deployment.checked(prevalence, volume)
    if volume is not None:
        raise InputError(
            "--volume needs --prevalence, the share of positives in real use, such as 0.1%."
        )
    return None
