"""Limits for the least cost at any threshold: minDCF, P_E and Youden's J."""

import math
from collections.abc import Sequence

import numpy as np

from lowfar.core.arrays import Floats
from lowfar.inference.bins import binned_roc
from lowfar.inference.clustered.beta_binomial import SIDES, RateModels, column
from lowfar.inference.clustered.design import design_of, error_correlation, is_either_clustered
from lowfar.inference.clustered.design_effect import effective_n_at
from lowfar.inference.limits.requests import Request
from lowfar.metrics.costs import Costs, costs_of

#: The thresholds examined for each limit, beside the cheapest.
_EXAMINED = 6
#: Factors on the normal quantile of each limit.
_LEAN = np.array([[0.9], [1.2]])


def cost_limits(requests: Sequence[Request], z: float) -> Floats:
    """Both rates' limits in quadrature (Zou and Donner 2008), at each rival threshold."""
    from scipy.special import log_ndtr

    costs, offsets, scales = zip(*(costs_of(found.metric) for found in requests), strict=True)
    correlations = [error_correlation(found.scores, found.score) for found in requests]
    rates, noise = zip(
        *(_candidates(*case, z) for case in zip(requests, costs, correlations, strict=True)),
        strict=True,
    )
    tpr, fpr = np.array(rates).swapaxes(0, 1)
    per_fnr, per_fpr = column([x.per_fnr for x in costs]), column([x.per_fpr for x in costs])
    positives = RateModels.of([found.scores.positives for found in requests], z)
    negatives = RateModels.of([found.scores.negatives for found in requests], z)
    # Choosing the cheapest threshold flatters it, so with sources both limits lean upwards.
    is_clustered = np.array([is_either_clustered(found.scores) for found in requests])
    quantiles = z * np.where(column(is_clustered) > 0, _LEAN, 1.0)
    reach = _in_quadrature(
        per_fnr * (tpr - positives.limit(tpr, quantiles, -SIDES)),
        per_fpr * (negatives.limit(fpr, quantiles, SIDES) - fpr),
        column(correlations),
    )
    cost = per_fnr * (1 - tpr) + per_fpr * fpr
    least, blind = cost[:, 1, -1], np.array([x.blind for x in costs])
    low = (cost - reach)[:, 0].min(axis=1)

    # A flat cost curve flatters more, for which a maximal inequality's quantile allows. Sources
    # make the curve smooth, so with them it is flat only for a detector near chance.
    maximal = math.sqrt(-2 * float(log_ndtr(-z)))
    if_flat = reach[:, 1].max(axis=1) + np.maximum(maximal - quantiles[:, 1, 0], 0) * noise
    flatness = np.where(is_clustered, (least / blind) ** 4, 1)
    high = least + flatness * if_flat + (1 - flatness) * reach[:, 1, -1]
    limits = np.array([np.maximum(low, 0), np.minimum(high, blind)])
    return np.sort((np.array(offsets) + np.array(scales) * limits).T, axis=1)


def _candidates(found: Request, costs: Costs, correlation: float, z: float) -> tuple[Floats, float]:
    """The TPR and the FPR at which to find each limit, and the noise that flatters the cheapest."""
    scores = found.scores
    roc, best = binned_roc(scores), scores.counts_from(found.score)
    is_new = np.diff(roc.tpr + roc.fpr, prepend=3) < 0
    tpr, fpr = np.append(roc.tpr[is_new], best.tpr), np.append(roc.fpr[is_new], best.fpr)
    cost = costs.per_fnr * (1 - tpr) + costs.per_fpr * fpr
    misses = costs.per_fnr * np.sqrt(np.abs(tpr * (1 - tpr)))
    alarms = costs.per_fpr * np.sqrt(np.abs(fpr * (1 - fpr)))

    # The noise of single trials makes the cost rough. Any threshold within a standard error of
    # the least cost may be the truly cheapest one.
    noise = np.hypot(
        misses / math.sqrt(design_of(scores.positives).kish_n),
        alarms / math.sqrt(design_of(scores.negatives).kish_n),
    )
    is_rival = cost - noise <= cost[-1]
    misses /= np.sqrt(effective_n_at(scores.positives, tpr, z))
    alarms /= np.sqrt(effective_n_at(scores.negatives, fpr, z))
    error = _in_quadrature(misses, alarms, correlation)

    examined = np.full((2, _EXAMINED + 1), len(cost) - 1)
    falls = _fall(costs.per_fnr * (1 - tpr), z * misses), _fall(costs.per_fpr * fpr, z * alarms)
    lowest = np.argsort(cost - _in_quadrature(*falls, correlation), kind="stable")[:_EXAMINED]
    widest = np.flatnonzero(is_rival)[np.argsort(-error[is_rival], kind="stable")[:_EXAMINED]]
    examined[0, : len(lowest)], examined[1, : len(widest)] = lowest, widest
    # Errors that cancel between the classes leave a rougher curve, with more to choose from.
    rough = _in_quadrature(misses, alarms, max(correlation, 0.7 * correlation))
    return np.array([tpr[examined], fpr[examined]]), float(rough[is_rival].max())


def _fall(cost: Floats, reach: Floats) -> Floats:
    """About how far one kind of error's cost is above its lower limit, which stays above 0."""
    return np.asarray(-cost * np.expm1(-reach / np.maximum(cost, 1e-300)))


def _in_quadrature(first: Floats, second: Floats, correlation: Floats | float) -> Floats:
    return np.sqrt(np.maximum(first**2 + second**2 + 2 * correlation * first * second, 0))
