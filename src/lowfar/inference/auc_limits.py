"""Limits for the AUC: DeLong's variance, and room for one trial worse than any seen."""

import math

from lowfar.core.scores import Scores
from lowfar.inference.bins import rank_bins, share_from
from lowfar.inference.design import Steps, correlation, design_of


def auc_limits(scores: Scores, value: float, z: float) -> tuple[float, float]:
    positives, negatives = scores.both_classes()
    bins = rank_bins(scores, 32)
    # The share of the other class against which each trial loses, or wins if that is rarer.
    above = share_from(negatives, bins.negatives), share_from(positives, bins.positives)
    outscored, spared = ((shares[1:] + shares[:-1]) / 2 for shares in above)
    losses = (outscored, 1 - spared) if value >= 0.5 else (1 - outscored, spared)
    first = design_of(positives).spread_of(Steps(bins.positives, losses[0]))
    second = design_of(negatives).spread_of(Steps(bins.negatives, losses[1]))
    trials = first.trials(z), second.trials(z)
    a, b = math.sqrt(first.unit_variance / trials[0]), math.sqrt(second.unit_variance / trials[1])
    variance = max(a * a + b * b + 2 * correlation(first, second) * a * b, 0.0)
    return _lower(value, variance, min(trials), z), 1 - _lower(1 - value, variance, min(trials), z)


def _lower(mean: float, variance: float, trials: float, z: float) -> float:
    """A quantile of the Beta that matches the mean after one more trial of value 0."""
    from scipy.special import betaincinv, ndtr

    if mean <= 0:
        return 0.0
    centre = mean * trials / (trials + 1)
    spread = (variance * trials + centre * mean / (trials + 1)) / (trials + 2)
    size = centre * (1 - centre) / spread - 1
    return float(betaincinv(centre * size, (1 - centre) * size, ndtr(-z))) if size > 0 else 0.0
