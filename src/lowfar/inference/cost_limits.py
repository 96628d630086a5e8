"""Limits for the least cost at any threshold: minDCF, P_E and Youden's J."""

import math
from dataclasses import replace

import numpy as np

from lowfar.core.arrays import Floats
from lowfar.core.scores import Scores
from lowfar.inference.binomial import Side, rate_limit
from lowfar.inference.bins import rank_bins, share_from
from lowfar.inference.design import design_of
from lowfar.inference.samples import Worth, first_flagged, worth_from
from lowfar.metrics.costs import Costs, cheapest
from lowfar.metrics.definition import Metric

_EXAMINED = 6


def costs_of(metric: Metric) -> tuple[Costs, float, float]:
    """The costs that a metric minimises, and the offset and scale from their minimum to it."""
    costs = Costs(*metric.parameters) if metric.parameters else Costs(0.5)
    if metric.definition.name == "youden":
        return costs, 1.0, -2.0
    return costs, 0.0, 1 / costs.blind if metric.definition.name == "min_dcf" else 1.0


def cost_limits(scores: Scores, metric: Metric, z: float) -> tuple[float, float]:
    from scipy.special import log_ndtr

    costs, offset, scale = costs_of(metric)
    positives, negatives = scores.both_classes()
    best = scores.lowest_flagged(cheapest(scores, costs).threshold)
    bins = rank_bins(scores, 8)
    first_positives = np.append(bins.positives, first_flagged(positives, best))
    first_negatives = np.append(bins.negatives, first_flagged(negatives, best))
    fnr, fpr = 1 - share_from(positives, first_positives), share_from(negatives, first_negatives)
    cost = costs.per_fnr * fnr + costs.per_fpr * fpr

    def rough_error(worth: Worth) -> Floats:
        misses = costs.per_fnr * np.sqrt(np.abs(fnr * (1 - fnr)) / worth.positives)
        alarms = costs.per_fpr * np.sqrt(np.abs(fpr * (1 - fpr)) / worth.negatives)
        return _combine(misses, alarms, worth.correlation)

    def distance(merit: Floats, z: float, side: Side) -> tuple[Floats, Floats]:
        """The cost and its distance to a limit, at the most deserving thresholds."""
        at = np.append(np.argsort(-merit, kind="stable")[:_EXAMINED], -1)
        at = at[merit[at] > -np.inf]
        misses = costs.per_fnr * (rate_limit(fnr[at], worth.positives, z, side) - fnr[at])
        alarms = costs.per_fpr * (rate_limit(fpr[at], worth.negatives, z, side) - fpr[at])
        return cost[at], _combine(misses, alarms, worth.correlation)

    # Any threshold within a standard error of the least cost may be the truly cheapest one.
    error = rough_error(Worth(design_of(positives).most, design_of(negatives).most))
    is_rival = cost - error <= cost[-1]
    worth = worth_from(
        scores, int(first_positives[is_rival].max()), int(first_negatives[is_rival].min()), z
    )
    error = rough_error(worth)
    low = float(np.subtract(*distance(z * error - cost, z, -1)).min())
    # Choosing the cheapest threshold flatters it. A maximal inequality's deviate allows for that.
    searched = math.sqrt(-2 * float(log_ndtr(-z)))
    reach = distance(np.where(is_rival, error, -np.inf), z, 1)[1].max()
    # Errors that cancel between the classes leave a rougher curve, with more to choose from.
    rough = rough_error(replace(worth, correlation=max(worth.correlation, 0.7 * worth.correlation)))
    high = cost[-1] + reach + (searched - z) * rough[is_rival].max()
    limits = offset + scale * max(low, 0.0), offset + scale * min(float(high), costs.blind)
    return min(limits), max(limits)


def _combine(first: Floats, second: Floats, linked: float) -> Floats:
    return np.sqrt(np.maximum(first**2 + second**2 + 2 * linked * first * second, 0))
