"""Which metrics an evaluation reports, and which of them heads the groups."""

from lowfar.core.classes import label_key
from lowfar.core.errors import InputError
from lowfar.core.rates import is_resolved, smallest_resolved_cap
from lowfar.core.scores import Scores
from lowfar.evaluation.groups.cells import has_three_classes
from lowfar.evaluation.ranking import Ranking
from lowfar.evaluation.request.settings import Settings
from lowfar.evaluation.spoofing.negative_kinds import THREE_CLASSES
from lowfar.metrics.definition import Metric
from lowfar.metrics.names import parse_metric

_CAPS = (0.01, 0.001, 0.0001)
_OF_SCORES = ("eer", "min_dcf@0.01", "auc")
_OF_DECISIONS = (
    "tp",
    "fp",
    "fn",
    "tn",
    "tpr",
    "fpr",
    "fnr",
    "tnr",
    "precision",
    "accuracy",
    "f1",
    "mcc",
)
_OF_RATIOS = ("act_dcf@0.01", "cllr", "min_cllr")
_TANDEM = ("min_tdcf_2019", "min_tdcf_2021")
_COMPARED_DECISIONS = ("tpr", "fpr")


def select_metrics(settings: Settings, ranking: Ranking, *, has_threshold: bool) -> list[Metric]:
    """The asked-for or default metrics, and any that a requirement adds."""
    metrics = list(settings.metrics) or [
        settings.protocol.parse_metric(name)
        for name in dict.fromkeys(_defaults(settings, ranking))
    ]
    for requirement in settings.requirements:
        if all(metric.identity != requirement.metric.identity for metric in metrics):
            metrics.append(requirement.metric)
    for metric in metrics:
        _check_measurable(metric, ranking, has_threshold=has_threshold)
    return metrics


def _check_measurable(metric: Metric, ranking: Ranking, *, has_threshold: bool) -> None:
    definition, trials = metric.definition, ranking.trials
    if ranking.system.is_decision:
        metric.check_takes_decisions()
    elif definition.of_decisions and not has_threshold:
        raise InputError(
            f"{metric.name} describes decisions, so it needs a threshold. Give --threshold, "
            "a cap such as --max-fpr 1%, or hard decisions with --prediction. For the best "
            "detection rate at a cap, write tpr@1%."
        )
    if definition.name.startswith("min_tdcf") and label_key(trials.positive) == "spoof":
        raise InputError("The t-DCF takes bona fide as positive. Drop --positive spoof.")
    if metric.reduction and metric.reduction.label_shares and not has_three_classes(trials):
        raise InputError(f"The a-DCF {THREE_CLASSES}.")


def _defaults(settings: Settings, ranking: Ranking) -> list[str]:
    at_threshold = _COMPARED_DECISIONS if settings.compares else _OF_DECISIONS
    has_both = len(ranking.pooled.positives) and len(ranking.pooled.negatives)
    if ranking.system.is_decision or (settings.given and not has_both):
        return list(at_threshold)
    return [
        *_of_scores(settings, ranking),
        *(_TANDEM if settings.verifier and settings.verifier.inputs else ()),
        *(at_threshold if settings.given else ()),
    ]


def _of_scores(settings: Settings, ranking: Ranking) -> list[str]:
    if preset := settings.preset:
        three = preset.three_class_metrics and has_three_classes(ranking.trials)
        names = preset.three_class_metrics if three else preset.metrics
        return [*names, *(f"tpr@{cap!r}" for cap in _asked_caps(settings))]
    negatives = len(ranking.pooled.negatives)
    caps = {*_CAPS[: 1 if settings.compares else None], *_asked_caps(settings)}
    if not all(is_resolved(cap, negatives) for cap in caps):
        caps |= {cap for cap in [smallest_resolved_cap(negatives)] if cap}
    return [
        *(f"tpr@{cap!r}" for cap in sorted(caps, reverse=True)),
        *_OF_SCORES,
        *["pe"] * (ranking.trials.field == "stego"),
        *(_OF_RATIOS if settings.calibration else ()),
    ]


def _asked_caps(settings: Settings) -> list[float]:
    return [cap.rate for cap in settings.caps if cap.error == "fpr"]


def headline(settings: Settings, metrics: list[Metric], scores: Scores, field: str) -> Metric:
    """The first metric asked for; else detection at the cap, or the EER where it is the custom."""
    if settings.metrics or settings.preset:
        return metrics[0]
    wanted = [f"tpr@{cap!r}" for cap in _asked_caps(settings)]
    if field in ("stego", "general") and is_resolved(_CAPS[0], len(scores.negatives)):
        wanted.append(f"tpr@{_CAPS[0]!r}")
    named = {metric.name: metric for metric in metrics}
    return next(named[name] for name in (*wanted, "eer", "tpr") if name in named)
