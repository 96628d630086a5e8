"""How one class's trials were sampled, and the variance of an average over them.

The variance is the cluster-robust one (Liang and Zeger 1986), corrected for each source's leverage
(Bell and McCaffrey 2002). With two sides, any two trials that share a source may covary (Cameron,
Gelbach and Miller 2011; Aronow, Samii and Assenova 2015). Both sides' sums are then added, and only
each trial's own variance is taken out, not each pair's. That needs no table of pairs, and errs on
the wide side.
"""

import math
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from lowfar.core.arrays import Floats
from lowfar.core.ranked import RankedScores
from lowfar.core.scores import Scores
from lowfar.inference.binomial import student_quantile
from lowfar.inference.bins import Steps
from lowfar.inference.clustered.tallies import Sums, Tallies

_ROUNDING = 1e-12


@dataclass(frozen=True)
class Spread:
    """The sampling error of an average over one class."""

    design: "Design"
    #: The variance of one trial's value.
    unit_variance: float
    #: The variance of the average if its trials were independent, and as the sources show it.
    independent_variance: float
    variance: float
    #: The part of the average's error that is due to each source.
    residuals: Floats | None = None
    #: The effective number of sources in which the quantity is not 0.
    contributors: float = 0.0

    def effective_n(self, z: float) -> float:
        """The independent trials that give as wide an interval, at the normal quantile ``z``."""
        design = self.design
        if not (self.unit_variance and self.independent_variance):
            return design.effective_sources
        if not design.is_clustered:
            return max(min(design.kish_n, self.unit_variance / self.independent_variance), 1.0)
        measured = self.unit_variance / max(self.variance, self.independent_variance)
        floor = max(min(design.effective_sources, measured), 1.0)
        if not design.is_replicated:
            return floor
        # A few sources say little about how the quantity clusters, so one more is added, whose
        # trials are all alike.
        trust = self.contributors / (self.contributors + 1)
        trials = min(measured, design.kish_n) ** trust * design.effective_sources ** (1 - trust)
        return float(max(floor, trials / design.student_factor(z)))


class Design:
    """The weights and sources of a class."""

    def __init__(self, ranked: RankedScores) -> None:
        self.rows, self.sources, self.is_weighted = len(ranked), 0, False
        #: The effective number of trials if they are independent (Kish 1965), and if each only
        #: repeats its source.
        self.kish_n = self.effective_sources = float(self.rows)
        #: The degrees of freedom of a variance.
        self.df = self.rows - 1.0
        #: The mean number of other trials with which a trial shares a source.
        self.neighbours = 0.0
        #: The share of the class that its largest source holds.
        self.largest_source = 0.0
        if self.rows and (ranked.sides or ranked.weights is not None):
            self.tallies = Tallies(ranked)
            self._measure(has_weights=ranked.weights is not None)

    def _measure(self, *, has_weights: bool) -> None:
        whole, sides = self.tallies.whole, self.tallies.sizes_by_side
        self.is_weighted = has_weights and bool(whole.squared * self.rows > 1 + 1e-9)
        if self.is_weighted:
            self.kish_n = self.effective_sources = float(1 / whole.squared)
            self.df = self.kish_n - 1
        self.sources = int(np.count_nonzero(whole.by_source))
        if not self.sources:
            return
        self.largest_source = float(whole.by_source.max())
        self._has_two_sides = bool(sides[1:].any())
        # A source pulls the average towards itself, which hides part of its residual.
        self._leverage = 1 / np.sqrt(np.maximum(1 - whole.by_source, 1e-9))
        neighbours = float(((whole.by_source**2).sum() - whole.squared_by_side) * self.kish_n)
        if neighbours > 1e-9:
            self.neighbours = neighbours
            self.effective_sources = float(1 / (sides * whole.by_source).sum(axis=1).max())
            self.df = float(1 / (sides**2).sum(axis=1).max() - 1)

    @property
    def is_clustered(self) -> bool:
        """Whether any two trials share a source."""
        return self.neighbours > 0

    @property
    def is_plain(self) -> bool:
        """Whether the trials are independent and of equal weight."""
        return not (self.is_clustered or self.is_weighted)

    @property
    def is_replicated(self) -> bool:
        """Whether there is more than about one source to measure a variance on."""
        return self.df >= 0.5

    def student_factor(self, z: float) -> float:
        """By how much a variance is raised for having been measured on few sources."""
        return (student_quantile(z, max(self.df, 0.5)) / z) ** 2

    def variances(self, first: Sums, second: Sums) -> tuple[Any, Any, Any, Floats]:
        """``Spread``'s three variances and its residuals, from sums of values and of squares."""
        mean, whole = first.total, self.tallies.whole
        unit = second.total - mean**2
        # A constant must show no variance, whichever way its sums were rounded.
        unit = np.where(unit > _ROUNDING * mean**2, unit, 0.0)
        independent = unit / self.rows
        if self.is_weighted:
            independent = second.squared - 2 * mean * first.squared + mean**2 * whole.squared
            independent = np.where(unit > 0, np.maximum(independent, 0), 0.0)
        if not self.sources:
            return unit, independent, independent, first.by_source
        residuals = np.multiply.outer(-mean, whole.by_source)
        residuals += first.by_source
        residuals *= self._leverage
        if not self.is_clustered:
            return unit, independent, independent, residuals
        own = second.squared_by_side - 2 * mean * first.squared_by_side
        own = own + mean**2 * whole.squared_by_side
        clustered = np.einsum("...i,...i", residuals, residuals) - own + independent
        # With two sides, the sum may even be negative.
        floor = independent if self._has_two_sides else 0.0
        return unit, independent, np.where(unit > 0, np.maximum(clustered, floor), 0.0), residuals

    def spread(self, first: Sums, second: Sums) -> Spread:
        """Of one quantity, from the sums of its values and of their squares."""
        unit, independent, variance, residuals = self.variances(first, second)
        parts = np.abs(first.by_source)
        sides_per_trial = self.tallies.whole.by_source.sum() or 1
        contributors = parts.sum() ** 2 / ((parts**2).sum() or 1) / sides_per_trial
        of_sources = residuals.ravel() if self.sources else None
        variances = unit.item(), independent.item(), variance.item()
        return Spread(self, *variances, of_sources, float(contributors))


_DESIGNS: WeakKeyDictionary[RankedScores, Design] = WeakKeyDictionary()


def design_of(ranked: RankedScores) -> Design:
    """Found once for a class, however many groups share it."""
    if (design := _DESIGNS.get(ranked)) is None:
        design = _DESIGNS[ranked] = Design(ranked)
    return design


def is_either_clustered(scores: Scores) -> bool:
    return design_of(scores.positives).is_clustered or design_of(scores.negatives).is_clustered


def spread_of_steps(ranked: RankedScores, steps: Steps) -> Spread:
    design = design_of(ranked)
    if design.sources or design.is_weighted:
        return design.spread(*design.tallies.moments(steps.by_row))
    errors = steps.levels - steps.shares @ steps.levels
    unit = float(steps.shares @ errors**2)
    return Spread(design, unit, unit / design.rows, unit / design.rows)


def spread_of_rows(design: Design, values: Floats) -> Spread:
    """Of a value for each ranked row of a class that is held."""
    if design.sources or design.is_weighted:
        return design.spread(*design.tallies.moments(lambda _scores: values))
    unit = float(values.var())
    return Spread(design, unit, unit / design.rows, unit / design.rows)


def covariance(first: Spread, second: Spread) -> float:
    """Of two classes' averages, through the sources that hold both."""
    if first.residuals is None or second.residuals is None:
        return 0.0
    if len(first.residuals) > len(second.residuals):
        return covariance(second, first)
    at = second.design.tallies.positions_of(first.design.tallies.codes)
    is_shared = at >= 0
    return float((first.residuals[is_shared] * second.residuals.take(at[is_shared])).sum())


def correlation(first: Spread, second: Spread) -> float:
    scale = math.sqrt(first.variance * second.variance)
    return min(max(covariance(first, second) / scale, -1.0), 1.0) if scale else 0.0


def cautious_correlation(first: Spread, second: Spread) -> float:
    """A negative one narrows intervals, so it is moved towards 0 by its standard error (Fisher)."""
    measured = correlation(first, second)
    if measured >= 0:
        return measured
    df = min(first.design.df, second.design.df)
    doubt = 1 / math.sqrt(df - 2) if df > 2 else math.inf
    return min(math.tanh(math.atanh(max(measured, -0.99)) + doubt), 0.0)


def weakened(correlation: Floats) -> Floats:
    """Errors that cancel between the classes at one threshold do so less at another."""
    return np.where(correlation < 0, 0.7 * correlation, correlation)


def error_correlation(scores: Scores, score: Any) -> float:
    """Of the FNR and the FPR at a ranked score. ``None`` flags nothing."""
    positives, negatives = design_of(scores.positives), design_of(scores.negatives)
    if score is None or not (positives.sources and negatives.sources):
        return 0.0
    misses = positives.tallies.tails([score], upper=False)
    alarms = negatives.tallies.tails([score], upper=True)
    return cautious_correlation(positives.spread(misses, misses), negatives.spread(alarms, alarms))
