"""A small weighted stand-in for scores, on which any metric can be measured many times."""

import numpy as np

from lowfar.core.arrays import Array, Floats
from lowfar.core.ranked import RankedScores
from lowfar.core.scores import Scores
from lowfar.inference.bins import find_bins, share_from
from lowfar.inference.design import Steps
from lowfar.metrics.definition import Metric


class Sketch:
    """Scores gathered into bins, so that the cost of a resample does not grow with the data."""

    def __init__(self, scores: Scores, metric: Metric) -> None:
        self.scores, self.metric, self.classes = scores, metric, scores.both_classes()
        bins = find_bins(scores, 8)
        self.cuts = bins.positives, bins.negatives
        self.shares = [
            -np.diff(share_from(ranked, cuts))
            for ranked, cuts in zip(self.classes, self.cuts, strict=True)
        ]
        middles = [
            ranked.values.take((cuts[1:] + cuts[:-1]) // 2, mode="clip")
            for ranked, cuts in zip(self.classes, self.cuts, strict=True)
        ]
        #: A real score from each bin.
        self.values: Array = np.where(np.diff(bins.positives) > np.diff(bins.negatives), *middles)
        self.value = self.measure(self.shares)

    def measure(self, masses: list[Floats]) -> float:
        """The metric when each class's total is spread over the bins in these proportions."""
        positives, negatives = (
            RankedScores(self.values, mass * (ranked.total / mass.sum()))
            for ranked, mass in zip(self.classes, masses, strict=True)
        )
        resampled = Scores.from_ranked(positives, negatives, self.scores.higher_means)
        return self.metric.measure(resampled).value

    def influence(self) -> list[Steps]:
        """For each class, what a trial in each bin adds to the metric: the jackknife."""
        found = []
        for index, (cuts, shares) in enumerate(zip(self.cuts, self.shares, strict=True)):
            levels = np.zeros(len(shares))
            for at in np.flatnonzero(shares):
                # A trace of the trial stays, so that a class of one is not emptied.
                step = min(shares[at], 1 / cuts[-1]) * (1 - 1e-6)
                masses = list(self.shares)
                masses[index] = shares.copy()
                masses[index][at] -= step
                levels[at] = (self.value - self.measure(masses)) * (1 - step) / step
            found.append(Steps(cuts, levels))
        return found
