"""Metrics for scores that are natural-log likelihood ratios (Brümmer and du Preez, 2006)."""

import math

import numpy as np

from lowfar.core.arrays import Floats
from lowfar.core.direction import orient
from lowfar.core.ranked import RankedScores
from lowfar.core.scores import Scores
from lowfar.core.threads import SMALL_BLOCK, blocks
from lowfar.core.two_arrays import metric_function
from lowfar.metrics.costs import COSTS, Costs
from lowfar.metrics.definition import UNBOUNDED, Metric, Reduction, define
from lowfar.metrics.hull import convex_hull


def _softplus(values: Floats) -> Floats:
    """log(1 + exp(x)), which neither overflows nor loses a tiny result."""
    return np.maximum(values, 0) + np.log1p(np.exp(-np.abs(values)))


@metric_function
@define(
    "cllr",
    "Cllr",
    better="lower",
    unit="number",
    bounds=UNBOUNDED,
    walks=("positives", "negatives"),
    reads_ratios=True,
)
def cllr(scores: Scores) -> float:
    """The cost of the log-likelihood ratios, in bits.

    0 is perfect, and 1 is what saying 0 every time costs. More than 1 means misleading scores.

    Parameters
    ----------
    scores : Scores
        Natural-log likelihood ratios, not probabilities.

    Returns
    -------
    float

    Examples
    --------
    >>> cllr(Scores(positives=[0], negatives=[0]))
    1.0
    """
    toward_positive = 1 if scores.higher_means == "positive" else -1

    def mean_loss(ranked: RankedScores, wrong_way: int) -> float:
        loss = 0.0
        for rows in blocks(0, len(ranked), SMALL_BLOCK):
            ratios = orient(ranked.values[rows], scores.higher_means).astype(np.float64)
            shares = (1 if ranked.weights is None else ranked.weights[rows]) / ranked.total
            loss += float((_softplus(wrong_way * toward_positive * ratios) * shares).sum())
        return loss

    positives, negatives = scores.both_classes()
    return (mean_loss(positives, -1) / 2 + mean_loss(negatives, 1) / 2) / math.log(2)


@metric_function
@define("min_cllr", "minCllr", better="lower", unit="number")
def min_cllr(scores: Scores) -> float:
    """Cllr after the best rising transform of the scores: what calibration cannot remove.

    Parameters
    ----------
    scores : Scores
        Any scores: only their order counts.

    Returns
    -------
    float

    Examples
    --------
    >>> min_cllr(Scores(positives=[3], negatives=[2]))
    0.0
    """
    hull = scores.once(convex_hull)
    positives, negatives = np.diff(hull.tp) / hull.tp[-1], np.diff(hull.fp) / hull.fp[-1]
    mixed = (positives > 0) & (negatives > 0)
    positives, negatives = positives[mixed], negatives[mixed]
    # The best likelihood ratio of a hull segment is its slope.
    loss = positives * np.log1p(negatives / positives) + negatives * np.log1p(positives / negatives)
    return min(1.0, float(loss.sum()) / (2 * math.log(2)))


@define(
    "act_dcf",
    "actDCF (prior {0})",
    better="lower",
    takes=COSTS,
    derived=True,
    reads_ratios=True,
    unit="number",
    bounds=UNBOUNDED,
)
def _at_bayes_threshold(*parameters: float) -> Reduction:
    costs = Costs(*parameters)
    return Reduction(
        Metric.of("dcf@", *parameters), at_score=math.log(costs.per_fpr / costs.per_fnr)
    )


@metric_function
def act_dcf(
    scores: Scores, *, prior: float | str, miss_cost: float = 1, false_alarm_cost: float = 1
) -> float:
    """The normalised cost at the Bayes threshold, ln(Cfa (1 - P) / (Cmiss P)).

    Parameters
    ----------
    scores : Scores
        Natural-log likelihood ratios, not probabilities.
    prior : float or str
        P, the share of positives in use, such as ``0.01`` or ``"1%"``.
    miss_cost, false_alarm_cost : float
        Cmiss and Cfa.

    Returns
    -------
    float

    Examples
    --------
    >>> act_dcf(Scores(positives=[6, 3], negatives=[0]), prior=0.01)
    0.5
    """
    parameters = COSTS.parse(prior, miss_cost, false_alarm_cost)
    return Metric.of("act_dcf@", *parameters).measure(scores).value
