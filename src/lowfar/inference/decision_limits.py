"""Limits for any metric of decisions, from the limits of the two error rates."""

import math

import numpy as np

from lowfar.core.confusion import Confusion
from lowfar.inference.binomial import SIDES, rate_limit
from lowfar.inference.samples import Worth
from lowfar.metrics.definition import Metric

_ANGLES = np.linspace(0, 1, 17)
#: These have their limits where one class takes the whole deviate.
_OF_ONE_CLASS = frozenset(["tp", "fp", "fn", "tn", "tpr", "fpr", "fnr", "tnr"])


def decision_limits(
    counts: Confusion, worth: Worth, metric: Metric, z: float
) -> tuple[float, float]:
    """The metric's range over the error rates that are jointly plausible.

    The deviate ``z`` is shared between the two rates in every proportion, so a metric of one
    class gets that class's Clopper-Pearson interval. The class totals are held fixed.
    """
    turn = math.acos(worth.correlation)
    positives, negatives = counts.positives, counts.negatives
    tried = _ANGLES[[0, -1]] if metric.definition.name in _OF_ONE_CLASS else _ANGLES
    values = []
    for side in SIDES:
        fn, fp = (
            total * rate_limit(errors / (total or 1), trials, z * np.cos(turn * angles), side)
            for errors, total, trials, angles in (
                (counts.fn, positives, worth.positives, tried),
                (counts.fp, negatives, worth.negatives, 1 - tried),
            )
        )
        for misses, alarms in zip(fn.tolist(), fp.tolist(), strict=True):
            plausible = Confusion(
                tp=positives - misses, fp=alarms, fn=misses, tn=negatives - alarms
            )
            values.append(metric.measure(plausible).value)
    return float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
