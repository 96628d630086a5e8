"""Limits for a metric of which nothing is known, by reweighting scores that stay sorted."""

import math

import numpy as np

from lowfar.core.arrays import Floats
from lowfar.core.scores import Scores
from lowfar.inference.design import Steps, design_of
from lowfar.inference.samples import worth_of
from lowfar.inference.sketch import Sketch
from lowfar.metrics.definition import Metric

RESAMPLES = 300
_TAIL_ROWS = 20
# Lighter bins would vanish from a cumulative sum.
_LIGHTEST = 1e-13


def _effective_trials(sketch: Sketch, z: float) -> list[tuple[float, float, float]]:
    """For each class: its worth to the metric, and to a count of its lowest and highest scores."""
    designs = [design_of(ranked) for ranked in sketch.classes]
    if all(design.is_plain for design in designs):
        return [(design.rows, design.rows, design.rows) for design in designs]
    spreads = []
    for design, steps in zip(designs, sketch.influence(), strict=True):
        # Measured from the typical trial, so that it is the unusual ones that count.
        typical = steps.levels[steps.cuts.searchsorted(design.rows // 2, "right") - 1]
        is_typical = np.isclose(steps.levels, typical, rtol=1e-6, atol=1e-7)
        levels = np.where(is_typical, 0, steps.levels - typical)
        spreads.append(design.spread_of(Steps(steps.cuts, levels)))
    worth = worth_of(spreads[0], spreads[1], z)
    trials = worth.positives, worth.negatives
    a, b = (math.sqrt(s.unit_variance / n) for s, n in zip(spreads, trials, strict=True))
    # The classes are resampled apart, so their covariance is shared out between them.
    linked = 1 + 2 * worth.correlation * a * b / (a * a + b * b or 1)

    found = []
    for ranked, spread, count in zip(sketch.classes, spreads, trials, strict=True):
        depth = min(_TAIL_ROWS, len(ranked) // 2)
        cuts = (
            ranked.values.searchsorted(ranked.values[depth], "right"),
            ranked.values.searchsorted(ranked.values[-1 - depth]),
        )
        tails = [spread.design.errors_at(int(cut), above=True).trials(z) for cut in cuts]
        bottom, top = (max(tail, count) if spread.unit_variance else count for tail in tails)
        found.append((max(count / linked, 1), bottom, top))
    return found


def bootstrap_limits(
    scores: Scores, metric: Metric, value: float, z: float, seed: int
) -> tuple[float, float]:
    """A Bayesian bootstrap of the effective trials, with one more trial against each limit.

    The added trial is what makes Clopper-Pearson hold when few errors were seen.
    """
    sketch = Sketch(scores, metric)
    if not math.isfinite(sketch.value):
        return math.nan, math.nan
    sizes = _effective_trials(sketch, z)
    generator = np.random.default_rng(seed)

    def replicates(added_at: tuple[int, int], at_top: tuple[bool, bool]) -> Floats:
        draws = []
        for shares, (trials, *tails), at, top in zip(
            sketch.shares, sizes, added_at, at_top, strict=True
        ):
            added = (np.arange(len(shares)) == at) / tails[top]
            # Rounded, because the sampler changes its algorithm at a shape of exactly 1.
            shape = (trials * (shares + added)).round(7)
            gammas = generator.standard_gamma(shape, (RESAMPLES, len(shape)))
            # Balanced: over all resamples, each bin gets exactly its due.
            gammas *= shape / gammas.mean(axis=0).clip(min=_LIGHTEST)
            draws.append(gammas * (gammas > _LIGHTEST * gammas.sum(axis=1, keepdims=True)))
        return np.array([sketch.measure(list(pair)) for pair in zip(*draws, strict=True)])

    sign = 1 if metric.definition.better == "higher" else -1
    best = sign * (replicates((len(sketch.values) - 1, 0), (True, False)) - sketch.value)
    worst = sign * (replicates(_worst_bins(sketch), (False, True)) - sketch.value)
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
