"""Which metrics an evaluation reports, which of them lead, and which heads the groups."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from lowfar.core.errors import InputError
from lowfar.core.rates import is_resolved, smallest_resolved_cap
from lowfar.evaluation.measuring.measurer import Measurer
from lowfar.evaluation.measuring.table_metrics import check_has_interval, has_paired_test
from lowfar.evaluation.results import Selection
from lowfar.evaluation.spoofing.three_classes import check_labels
from lowfar.evaluation.spoofing.trial_types import has_three_classes
from lowfar.metrics.by_the_hour import check_by_the_hour
from lowfar.metrics.definition import Metric

_CAPS = (0.01, 0.001, 0.0001)
_HOURLY_CAPS = ("1/h", "0.5/h", "0.1/h")
_FPIR_CAPS, _RANKS = (0.1, 0.01), ("rank@1", "rank@5")
_OF_SCORES = ("eer", "min_dcf@0.01", "auc")
_OF_RATIOS = ("act_dcf@0.01", "cllr", "min_cllr")
_COUNTS = ("tp", "fp", "fn", "tn")
_OF_DECISIONS = (*_COUNTS, "tpr", "fpr", "fnr", "tnr", "precision", "accuracy", "f1", "mcc")
_LEADING_DECISIONS = ("tpr", "fpr", "precision", "accuracy", "f1")
#: Of the default metrics, those that each field quotes.
_CUSTOMARY = {
    "general": ("auc", "eer"),
    "stego": ("pe", "auc"),
    "verification": ("eer", "min_dcf@0.01"),
    "antispoofing": ("eer",),
}


def select_metrics(measurer: Measurer) -> Selection:
    """The asked-for or default metrics, and any that a requirement adds."""
    plan, system = measurer.plan, measurer.system
    found = (
        Selection(plan.metrics, plan.metrics, plan.metrics[0])
        if plan.metrics
        else _defaults(measurer)
    )
    metrics = found.metrics
    for metric in (requirement.metric for requirement in plan.requirements):
        check_has_interval(metric)
        if all(metric.identity != other.identity for other in metrics):
            metrics += (metric,)
    for metric in plan.named_metrics if measurer.trials.hours is not None else ():
        check_by_the_hour(metric)
    for metric in metrics:
        if system.is_decision:
            metric.check_takes_decisions(system.name)
        elif metric.definition.of_decisions and not measurer.decides:
            raise InputError(
                "metric_needs_threshold",
                "{metric} describes decisions, so it needs a threshold. Give {--threshold}, a cap "
                "such as {--max-fpr:1%}, or a rule such as {--rule:eer}. For the best "
                "{@detection rate} at a cap, ask for tpr@1% instead.",
                metric=metric.name,
            )
        check_labels(metric, measurer.trials, system)
    if not all(metric.definition.of_decisions or metric.identifies for metric in metrics):
        measurer.scores().both_classes()
    return replace(found, metrics=metrics)


def _defaults(measurer: Measurer) -> Selection:
    plan, trials, protocol = measurer.plan, measurer.trials, measurer.plan.protocol
    of_units = _of_recordings(measurer) if trials.hours is not None else _of_searches(measurer)
    metrics = tuple(map(protocol.parse_metric, dict.fromkeys(of_units or _of_trials(measurer))))
    # Beside a deployed detection rate, a second one at the same cap would only confuse.
    plain = tuple(x for x in metrics if not (plan.decides and x.definition.caps_fpr))
    if of_units:
        return Selection(metrics, plain, metrics[0])
    headline = _headline(measurer, metrics)
    # A preset's own metrics lead; or else the headline, and what the field quotes.
    names = [*protocol.metrics, *protocol.three_class_metrics, *protocol.tandem_metrics]
    names = names or [*_CUSTOMARY[trials.field], *_OF_RATIOS]
    if protocol.verifier:
        names += protocol.verifier.meanings
    if all(metric.definition.of_decisions for metric in metrics):
        names += _LEADING_DECISIONS
    if headline in plain or plan.preset or plan.compares:
        names.append(headline.name)
    return Selection(metrics, tuple(x for x in metrics if x.name in names), headline)


def _of_recordings(measurer: Measurer) -> list[str]:
    """Metrics that weigh windows against recordings, such as the EER, would say nothing."""
    plan, at_threshold = measurer.plan, ["fa_per_hour", "fnr", "fp", "fn"]
    if measurer.system.is_decision or not all(measurer.sizes()):
        return at_threshold
    at_caps = [f"fnr@{cap}" for cap in (*plan.fpr_caps, *_HOURLY_CAPS)]
    return at_caps + at_threshold if plan.threshold_given else at_caps


def _of_searches(measurer: Measurer) -> list[str]:
    if not measurer.trials.account.gallery:
        return []
    caps = {*measurer.plan.fpr_caps, *_FPIR_CAPS} if all(measurer.sizes()) else ()
    return [*_RANKS, *(f"tpir@{cap!r}" for cap in sorted(caps, reverse=True))]


def _of_trials(measurer: Measurer) -> list[str]:
    plan, verifier = measurer.plan, measurer.plan.protocol.verifier
    at_threshold = ["tpr", "fpr"] if plan.compares else list(_OF_DECISIONS)
    names = _of_preset(measurer)
    if measurer.system.is_decision:
        return names + at_threshold
    if plan.threshold_given and not all(measurer.sizes()):
        return at_threshold
    names += _at_caps(plan.fpr_caps) if plan.preset else _of_scores(measurer)
    if verifier:
        names += verifier.meanings
    if plan.compares:
        names += [f"fpr@{round(1 - x.rate, 12)!r}" for x in plan.caps if x.error == "fnr"]
    is_cut = plan.threshold_given or (plan.compares and plan.names_rule)
    return names + at_threshold if is_cut else names


def _of_preset(measurer: Measurer) -> list[str]:
    """Those of its metrics that these trials can give."""
    plan, system, protocol = measurer.plan, measurer.system, measurer.plan.protocol
    names = protocol.metrics
    if protocol.three_class_metrics and has_three_classes(measurer.trials):
        names = [*protocol.three_class_metrics, *(protocol.tandem_metrics if system.parts else ())]

    def can_be_had(metric: Metric) -> bool:
        if plan.compares and not has_paired_test(metric):
            return False
        return measurer.decides if metric.definition.of_decisions else not system.is_decision

    return [name for name in names if can_be_had(protocol.parse_metric(name))]


def _of_scores(measurer: Measurer) -> list[str]:
    plan, negatives = measurer.plan, len(measurer.scores().negatives)
    caps = {*_CAPS[: 1 if plan.compares else None], *plan.fpr_caps}
    if not all(is_resolved(cap, negatives) for cap in caps):
        caps |= {cap for cap in [smallest_resolved_cap(negatives)] if cap}
    customary = _CUSTOMARY[measurer.trials.field]
    # A fusion is compared with its raw parts, whose scores are no likelihood ratios.
    of_ratios = _OF_RATIOS if plan.calibrates and not (plan.compares and plan.fuses) else ()
    return [*_at_caps(sorted(caps, reverse=True)), *_OF_SCORES, *customary, *of_ratios]


def _at_caps(caps: Iterable[float]) -> list[str]:
    return [f"tpr@{cap!r}" for cap in caps]


def _headline(measurer: Measurer, defaults: Sequence[Metric]) -> Metric:
    """Detection at the cap, or the EER where that is the custom."""
    plan, trials, named = measurer.plan, measurer.trials, {x.name: x for x in defaults}
    if plan.preset:
        by_attack = "attack" in trials.roles and not plan.compares
        return named.get(plan.protocol.attack_metric, defaults[0]) if by_attack else defaults[0]
    caps, negatives = plan.fpr_caps, len(measurer.scores().negatives)
    if trials.field in ("stego", "general") and is_resolved(_CAPS[0], negatives):
        caps.append(_CAPS[0])
    return next(named[name] for name in (*_at_caps(caps), "eer", "tpr") if name in named)
