"""Limits for a metric of which nothing is known, by reweighting scores that stay sorted."""

import math

import numpy as np

from lowfar.core.arrays import Array, Floats
from lowfar.core.ranked import RankedScores
from lowfar.core.scores import Scores
from lowfar.inference.bins import find_bins, share_from
from lowfar.inference.design import Steps, design_of
from lowfar.inference.samples import Worth, worth_of
from lowfar.metrics.definition import Metric

RESAMPLES = 400
# Lighter bins would vanish from a cumulative sum.
_LIGHTEST = 1e-13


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
        """For each class, how the metric responds to more of the class in each bin."""
        found = []
        for index, (cuts, shares) in enumerate(zip(self.cuts, self.shares, strict=True)):
            step = 0.5 / len(self.classes[index])
            levels = np.zeros(len(shares))
            for at in np.flatnonzero(np.diff(cuts)):
                masses = list(self.shares)
                masses[index] = shares.copy()
                masses[index][at] += step
                levels[at] = (self.measure(masses) - self.value) * (1 + step) / step
            found.append(Steps(cuts, levels))
        return found

    def worth(self, z: float) -> Worth:
        designs = [design_of(ranked) for ranked in self.classes]
        if all(design.codes is None and design.weights is None for design in designs):
            return Worth(designs[0].rows, designs[1].rows)
        spreads = []
        for design, steps in zip(designs, self.influence(), strict=True):
            # Measured from the typical trial, so that it is the unusual ones that count.
            typical = steps.levels[steps.cuts.searchsorted(design.rows // 2, "right") - 1]
            levels = np.where(np.isclose(steps.levels, typical), 0, steps.levels - typical)
            spreads.append(design.spread_of(Steps(steps.cuts, levels)))
        return worth_of(spreads[0], spreads[1], z)


def bootstrap_limits(
    scores: Scores, metric: Metric, value: float, z: float, seed: int
) -> tuple[float, float]:
    """A Bayesian bootstrap of the effective trials, with one more trial against each limit.

    The added trial is what makes Clopper-Pearson hold when few errors were seen.
    """
    sketch = Sketch(scores, metric)
    if not math.isfinite(sketch.value):
        return math.nan, math.nan
    worth = sketch.worth(z)
    shared = 1 + max(worth.correlation, 0)
    generator = np.random.default_rng(seed)
    shapes = [
        shares * max(trials / shared, 1)
        for shares, trials in zip(sketch.shares, (worth.positives, worth.negatives), strict=True)
    ]

    def replicates(added_at: tuple[int, int]) -> Floats:
        draws = []
        for shape, at in zip(shapes, added_at, strict=True):
            # Rounded, because the sampler changes its algorithm at a shape of exactly 1.
            shape = (shape + (np.arange(len(shape)) == at)).round(9)
            gammas = generator.standard_gamma(shape, (RESAMPLES, len(shape)))
            # Balanced: over all resamples, each bin gets exactly its due.
            gammas *= shape / gammas.mean(axis=0).clip(min=_LIGHTEST)
            draws.append(gammas * (gammas > _LIGHTEST * gammas.sum(axis=1, keepdims=True)))
        return np.array([sketch.measure(list(pair)) for pair in zip(*draws, strict=True)])

    sign = 1 if metric.definition.better == "higher" else -1
    best, worst = (
        sign * (replicates(added_at) - sketch.value)
        for added_at in ((len(sketch.values) - 1, 0), _worst_bins(sketch))
    )
    if not (np.isfinite(best).all() and np.isfinite(worst).all()):
        return math.nan, math.nan
    # A metric that optimises flatters each resample as it flatters the data.
    flattery = max(float(best.mean()), 0.0)
    limits = value + sign * _quantile(best, z), value + sign * (_quantile(worst, -z) - 2 * flattery)
    return min(limits), max(limits)


def _worst_bins(sketch: Sketch) -> tuple[int, int]:
    """Where a positive and a negative do most harm, short of dominating an unbounded metric."""
    if math.isfinite(sketch.metric.definition.bounds[1]):
        return 0, len(sketch.values) - 1
    positives, negatives = (
        cuts.searchsorted([0, cuts[-1] // 2, cuts[-1] - 1], "right") - 1 for cuts in sketch.cuts
    )
    return min(positives[0], negatives[1]), max(negatives[2], positives[1])


def _quantile(draws: Floats, z: float) -> float:
    """From three moments (Wilson and Hilferty), which is steadier than an order statistic."""
    mean, deviation = float(draws.mean()), float(draws.std(ddof=1))
    if deviation < 1e-14:
        return mean
    bend = float(np.clip((((draws - mean) / deviation) ** 3).mean(), -2, 2)) / 6
    step = z - bend
    return mean + deviation * (step + bend * step**2 + bend**2 * step**3 / 3)
