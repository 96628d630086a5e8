"""What the user asked to have evaluated, checked before the scores are read."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from lowfar.core.direction import Cutoff, parse_cutoff
from lowfar.core.errors import InputError
from lowfar.core.files import FilePath
from lowfar.core.rates import parse_amount, parse_rate
from lowfar.decisions.budget import ReviewBudget
from lowfar.decisions.calibration import Calibration
from lowfar.decisions.deployed import DeployedThreshold
from lowfar.decisions.rules import check_rule
from lowfar.decisions.threshold import Cap, Threshold
from lowfar.decisions.verdicts import Requirement
from lowfar.decisions.workload import Deployment
from lowfar.evaluation.groups.attributes import Attributes
from lowfar.evaluation.groups.bands import split_bands
from lowfar.evaluation.groups.layout import Layout, Margin
from lowfar.evaluation.identification.asked import check_searchable, with_probes
from lowfar.evaluation.plan import Plan
from lowfar.evaluation.protocols.presets import with_preset_options
from lowfar.evaluation.protocols.protocol import Protocol, is_declined
from lowfar.inference.binomial import parse_confidence
from lowfar.metrics.definition import Metric, Reduction
from lowfar.metrics.identification import parse_fpir
from lowfar.options.declaration import Options, several, several_tables
from lowfar.options.evaluating import EvaluateOptions
from lowfar.reading.formats.lazy_table import Hints
from lowfar.wording.language import Flag


@dataclass(frozen=True)
class Given:
    """A threshold from outside: typed, or ``saved`` with its evidence, perhaps for each group."""

    value: Cutoff
    saved: DeployedThreshold | None = None


@dataclass(frozen=True, kw_only=True)
class Settings(Plan):
    """The plan, with what it takes to carry it out. The results keep only the plan."""

    #: As they were given. The other fields hold those that need checking.
    options: EvaluateOptions
    protocol: Protocol
    attributes: Attributes | None
    #: Those from outside: one for all systems, or one for each in turn.
    thresholds: tuple[Given, ...]
    #: The one of the system at hand.
    given: Given | None
    rule: str | None
    #: Whether the user named the rule, and not a preset.
    names_rule: bool
    requirements: tuple[Requirement, ...]
    calibration: Calibration | None
    #: Whether the systems are tested against each other.
    tests: bool = False

    @classmethod
    def checked(cls, asked: Options, *, compares: bool = False) -> Self:
        options = with_probes(with_preset_options(EvaluateOptions.taken_from(asked)))
        protocol = Protocol.checked(options)
        thresholds = tuple(map(_given, several_tables(options.threshold)))
        given = _describing(thresholds)
        saved = given.saved if given else None
        deployments, budget = _daily_use(options)
        layout = Layout.checked(several(options.rows), several(options.columns))
        named = several(options.by)
        asked_by = [] if is_declined(named) else named
        by, bands = split_bands([*asked_by, *(layout.conditions if layout else [])])
        threshold_by, threshold_bands = split_bands(several(options.threshold_by))
        if saved:
            threshold_by, threshold_bands = saved.by, dict(saved.edges.items())
        calibration = options.calibration or (saved.common.calibration if saved else None)
        if calibration is not None and not isinstance(calibration, Calibration):
            calibration = Calibration.load(calibration)
        metrics = list(map(protocol.parse_metric, dict.fromkeys(several(options.metrics))))
        attributes = None
        if options.attributes is not None:
            hints = Hints(encoding=options.encoding, sheet=options.sheet)
            attributes = Attributes.read(options.attributes, hints, [*by, *threshold_by])
            attributes.check_grouped(by)
        settings = cls(
            options=options,
            compares=compares,
            protocol=protocol,
            metrics=tuple(metric for metric in metrics if not metric.is_disparity),
            audits=any(metric.is_disparity for metric in metrics),
            attributes=attributes,
            by=by,
            threshold_by=threshold_by,
            bands={**bands, **threshold_bands},
            layout=layout,
            margins=tuple(map(Margin, dict.fromkeys(several(options.margins)))),
            breaks_down=not (named or layout),
            searches=not is_declined(named),
            thresholds=thresholds,
            given=given,
            caps=_caps(options),
            rule=None if options.rule is None else check_rule(options.rule),
            names_rule="rule" in asked.given(),
            deployments=deployments,
            budget=budget,
            requirements=tuple(
                Requirement.parse(text, protocol.parse_metric) for text in several(options.require)
            ),
            calibration=calibration,
            confidence=parse_confidence(options.confidence),
            seed=options.seed,
            preset=options.preset,
            intervals=not options.no_intervals,
            paired=options.paired,
            scoring=_scoring(options, saved),
            calibrates=calibration is not None,
            fuses=calibration is not None and calibration.is_fusion,
        )
        if settings.identifies:
            check_searchable(options, settings.named_metrics, saved)
        return settings

    @property
    def saved(self) -> DeployedThreshold | None:
        return self.given.saved if self.given else None

    @property
    def identifies(self) -> bool:
        """Whether a trial is a probe's search of a gallery."""
        is_saved_so = self.saved and self.saved.common.gallery
        return bool(several(self.options.max_fpir) or self.options.gallery or is_saved_so)

    @property
    def named_metrics(self) -> list[Metric]:
        """Those that were asked for, and those that gates require."""
        return [*self.metrics, *(requirement.metric for requirement in self.requirements)]

    @cached_property
    def foreseen_metrics(self) -> list[Metric]:
        """Those, or else the preset's. The other defaults need nothing special of the trials."""
        of_preset = () if self.metrics else self.protocol.metrics
        return [*map(self.protocol.parse_metric, of_preset), *self.named_metrics]

    @property
    def reductions(self) -> list[Reduction]:
        return [found for metric in self.foreseen_metrics if (found := metric.reduction)]

    @property
    def needs_three_classes(self) -> bool:
        return any(found.needs_three_classes for found in self.reductions)

    @property
    def chooses(self) -> bool:
        """Whether a cap, a rule or the like asks for a threshold to be chosen."""
        return bool(self.caps or self.rule or self.threshold_by or self.options.cross_validate)

    @property
    def needs_scores(self) -> bool:
        """Whether something was asked that hard decisions cannot answer."""
        ranks = not all(metric.definition.of_decisions for metric in self.named_metrics)
        return bool(ranks or self.given or self.names_rule or self.threshold_by or self.calibration)

    @property
    def stored_paths(self) -> list[Path]:
        """The threshold and calibration files that were read."""
        saved = [given.saved.common for given in self.thresholds if given.saved]
        return [path for found in (self.calibration, *saved) if found for path in found.inputs]


def _given(threshold: float | FilePath | Threshold | DeployedThreshold) -> Given:
    if isinstance(threshold, Threshold | DeployedThreshold):
        saved = DeployedThreshold.holding(threshold)
        return Given(saved.common.value, saved)
    try:
        return Given(parse_cutoff(threshold))
    except InputError:
        if not isinstance(threshold, str | os.PathLike):
            raise
    if not Path(threshold).exists():
        raise InputError(
            "bad_threshold",
            "The threshold {text!r} is not a number, inf or none, and no such file exists. Give a "
            "number, or a file saved by lowfar threshold.",
            text=str(threshold),
        )
    return _given(DeployedThreshold.load(threshold))


def _describing(thresholds: Sequence[Given]) -> Given | None:
    """The one that says how the trials are read. All systems' trials are read alike."""
    saved = [given.saved for given in thresholds if given.saved]
    readings = [(x.by, x.edges, x.common.where, x.common.higher_means) for x in saved]
    is_partly_grouped = len(saved) < len(thresholds) and any(x.by for x in saved)
    is_calibrated = len(thresholds) > 1 and any(x.common.calibration_fingerprint for x in saved)
    if is_partly_grouped or is_calibrated or any(x != readings[0] for x in readings):
        raise InputError(
            "thresholds_differ_in_kind",
            "Several saved thresholds must agree in their direction, filter and groups, and have "
            "no calibration. Type their values instead, or evaluate each system alone.",
        )
    return max(thresholds, key=lambda given: bool(given.saved), default=None)


def _scoring(options: EvaluateOptions, saved: DeployedThreshold | None) -> str | None:
    if not options.embeddings and options.identity is None:
        return None
    if "euclidean" in (options.distance, saved and saved.common.scoring):
        return "euclidean"
    return "cosine" if options.cohort is None else "as_norm"


def _caps(options: EvaluateOptions) -> tuple[Cap, ...]:
    caps = [Cap.checked("fpr", rate) for rate in several(options.max_fpr)]
    caps += [Cap("fpr", parse_fpir(x)[0], of_searches=True) for x in several(options.max_fpir)]
    caps += [Cap.checked("fnr", rate) for rate in several(options.max_fnr)]
    return tuple(dict.fromkeys(caps))


def _daily_use(options: EvaluateOptions) -> tuple[tuple[Deployment, ...], ReviewBudget | None]:
    shares = [parse_rate(share, Flag("--prevalence")) for share in several(options.prevalence)]
    volume = None if options.volume is None else parse_amount(options.volume, Flag("--volume"))
    if volume and not shares:
        raise InputError(
            "volume_alone",
            "{--volume} needs the share of positives in real use, such as {--prevalence:0.1%}.",
        )
    deployments = tuple(Deployment(share, volume) for share in dict.fromkeys(shares))
    if options.max_reviews is None:
        return deployments, None
    reviews = parse_amount(options.max_reviews, Flag("--max-reviews"))
    if not volume or reviews >= volume:
        raise InputError(
            "reviews_need_volume",
            "{--max-reviews} needs the trials a day, which must be more, and the share of "
            "positives among them, such as {--volume:100000} and {--prevalence:0.1%}.",
        )
    # The budget must hold at every prevalence, and the highest brings the most reviews.
    return deployments, ReviewBudget(reviews, volume, max(shares))
