"""Metrics that need to know how long the negatives last."""

import math
from dataclasses import replace

from lowfar.core.errors import InputError
from lowfar.core.hourly import hourly, not_counted, share_of
from lowfar.core.rates import HourlyRate
from lowfar.core.scores import Scores
from lowfar.metrics.definition import UNBOUNDED, Metric, Reduction, define


class _OfHours(Reduction):
    needs_table = True


@define(
    "fa_per_hour",
    "{@False alarms} an hour",
    better="lower",
    unit="number",
    bounds=UNBOUNDED,
    derived=True,
    of_decisions=True,
)
def _events_an_hour(windows_an_hour: float = math.nan) -> Reduction:
    return _OfHours(Metric.of("fpr"), scale=windows_an_hour)


def among(scores: Scores, metric: Metric) -> Metric:
    """The metric with what an hour comes to among these scores."""
    negatives = scores.negatives
    if isinstance(metric.reduction, _OfHours):
        return replace(metric, parameters=(hourly(negatives, 1).per_hour,))
    if metric.definition.caps_fpr and isinstance(metric.parameters[0], HourlyRate):
        cap, *rest = metric.parameters
        return replace(metric, parameters=(share_of(negatives, cap), *rest))
    return metric


def check_by_the_hour(metric: Metric) -> None:
    """A share of windows changes with the refractory time, and a small one is many an hour."""
    is_share = metric.definition.caps_fpr and not isinstance(metric.parameters[0], HourlyRate)
    if is_share or metric.definition.name == "fpr":
        raise InputError(
            "metric_not_hourly",
            "In recordings, {@false alarms} are counted by the hour, and {metric} takes them as a "
            "share. Ask for fnr@1/h, or for fa_per_hour at a {--threshold} or a {--max-fnr}.",
            metric=metric.name,
        )


def check_counted_for(scores: Scores, metric: Metric) -> None:
    """Refuse a metric of scores that reaches below the events that have scores."""
    negatives, definition = scores.negatives, metric.definition
    if negatives.exact_at is None or definition.of_decisions:
        return
    floor = negatives.exact_at[-1]
    if definition.shape == "cap" and definition.caps_fpr:
        if negatives.rows_within(metric.parameters[0]) < negatives.at_or_above(floor):
            return
        if scores.both_classes()[0].values[0] >= floor:
            return
    elif definition.shape == "cap" and metric.parameters[0] <= scores.counts_from(floor).tpr:
        return
    raise not_counted(negatives)
