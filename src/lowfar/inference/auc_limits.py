"""Limits for the AUC: DeLong's variance, and room for one trial worse than any seen."""

import math

from lowfar.core.counts import corner_cuts
from lowfar.core.scores import Scores
from lowfar.inference.bins import Bins, rank_bins, share_from
from lowfar.inference.design import Steps, correlation, design_of

#: Up to this size of the smaller class, its own scores are quicker bins than any others.
_UNBINNED = 1024


def lost_shares(scores: Scores, bins: Bins) -> tuple[Steps, Steps]:
    """The share of the other class against which a trial loses: 1 less DeLong's placement."""
    above = (
        share_from(scores.negatives, bins.negatives),
        share_from(scores.positives, bins.positives),
    )
    outscoring, outscored = ((shares[1:] + shares[:-1]) / 2 for shares in above)
    return Steps(bins.positives, outscoring), Steps(bins.negatives, 1 - outscored)


def auc_limits(scores: Scores, value: float, z: float) -> tuple[float, float]:
    classes = scores.both_classes()
    small = min(classes, key=len)
    is_small = len(small) <= _UNBINNED and small.is_held
    losses = lost_shares(
        scores, Bins(*corner_cuts(*classes)) if is_small else rank_bins(scores, 32)
    )
    # A design judges by the rarer outcome, which below chance is a win.
    first, second = (
        design_of(ranked).spread_of(lost if value >= 0.5 else Steps(lost.cuts, 1 - lost.levels))
        for ranked, lost in zip(classes, losses, strict=True)
    )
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
