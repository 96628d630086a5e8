"""How one class's trials were sampled, and what an average over them is therefore worth."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from lowfar.core.arrays import Array, Floats
from lowfar.core.ranked import RankedScores

_ROUNDING = 1e-12


@dataclass(frozen=True)
class Steps:
    """A value for each row of a ranked class: ``levels[i]`` from ``cuts[i]`` to ``cuts[i + 1]``."""

    cuts: Array
    levels: Floats

    @property
    def lengths(self) -> Array:
        return self.cuts[1:] - self.cuts[:-1]

    def by_row(self) -> Floats:
        return self.levels.repeat(self.lengths)


@dataclass(frozen=True)
class Spread:
    """The sampling error of an average over one class."""

    design: "Design"
    #: The variance of one trial's value.
    unit_variance: float
    #: The variance of the average if its trials were independent, and as the sources show it.
    independent_variance: float
    variance: float
    #: The part of the average's error that is due to each source, by its position in the design's
    #: ``codes``. ``None`` without sources.
    residuals_at: Callable[[Array], Floats] | None = None
    #: The effective number of sources in which the quantity is not 0.
    witnesses: float = 0.0
    #: The largest part of ``variance`` that is due to one source.
    worst: float = 0.0

    def trials(self, z: float, *, worst_twice: bool = False) -> float:
        """The independent trials that the class is worth to an interval with the deviate ``z``.

        Errors that pile up in a few sources are underestimated when the worst source of the
        population was not drawn. ``worst_twice`` allows for that.
        """
        design = self.design
        if not (self.unit_variance and self.independent_variance):
            return design.least
        if design.least > design.most - 0.5:
            return max(min(design.most, self.unit_variance / self.independent_variance), 1.0)
        variance = max(self.variance, self.independent_variance)
        floor = max(min(design.least, self.unit_variance / variance), 1.0)
        if not design.is_replicated:
            return floor
        if worst_twice:
            variance += self.worst
        # Few errors say little about how errors cluster, so one more witness is added, for whom
        # a source's trials all fail together.
        trust = self.witnesses / (self.witnesses + 1)
        trials = min(self.unit_variance / variance, design.most) ** trust
        trials *= design.least ** (1 - trust) * (z / student_deviate(z, design.freedom)) ** 2
        return float(max(floor, trials))


class Design:
    """The weights and sources of a class. Rows are in the order of the arrays given."""

    def __init__(self, rows: int, weights: Floats | None, sources: tuple[Array, ...]) -> None:
        self.rows = rows
        uneven = weights is not None and rows and weights.min() < weights.max()
        #: Scaled to a mean of 1, so that their total is ``rows``.
        self.weights = weights / weights.mean() if uneven and weights is not None else None
        self._squares = None if self.weights is None else self.weights**2
        self._all_squares = rows if self._squares is None else float(self._squares.sum())
        #: What the class is worth if its trials are independent (Kish), and if they only repeat
        #: their source.
        self.most = self.least = rows**2 / self._all_squares if rows else 0.0
        #: The degrees of freedom of a variance.
        self.freedom = self.most - 1
        self.codes: Array | None = None
        #: The row of each source, if no source has two.
        self._row_of: Array | None = None
        if sources and rows:
            self._group(sources)
        self._is_simple = self.weights is None and (self.codes is None or self._row_of is not None)

    @property
    def is_plain(self) -> bool:
        """Whether the trials are independent and of equal weight."""
        return self.codes is None and self.weights is None

    @property
    def is_replicated(self) -> bool:
        """Whether there is more than about one source to measure a variance on."""
        return self.freedom >= 0.5

    def _group(self, sources: tuple[Array, ...]) -> None:
        differ = sources[0] != sources[1] if len(sources) == 2 else None
        if differ is not None and not differ.any():
            sources, differ = sources[:1], None
        self.codes, self._sides = _renumber(sources)
        if differ is None and len(self.codes) == self.rows:
            self._row_of = np.empty(self.rows, dtype=np.intp)
            self._row_of[self._sides[0]] = np.arange(self.rows)
        # Trials with two sources enter two sums, and their own variance must be taken out once.
        self._doubled, self._all_doubled = self._squares, self._all_squares
        if differ is not None and not differ.all():
            self._sides[1] = np.where(differ, self._sides[1], len(self.codes))
            self._doubled = differ * (1.0 if self._squares is None else self._squares)
            self._all_doubled = float(self._doubled.sum())
        by_side = self._by_side(self.weights, slice(None))
        self._sizes = np.asarray(sum(by_side), dtype=np.float64)
        self._sides_per_trial = float(self._sizes.sum()) / self.rows
        self.least = self.rows**2 / max(_dot(side, self._sizes) for side in by_side)
        self.freedom = self.rows**2 / max(_dot(side, side) for side in by_side) - 1
        # A source pulls the average towards itself, which hides part of its residual.
        self._scale = 1 / (self.rows * np.sqrt(np.maximum(1 - self._sizes / self.rows, 1e-9)))

    def _by_side(self, values: Floats | None, rows: slice) -> list[Array]:
        assert self.codes is not None
        count = len(self.codes)
        return [np.bincount(side[rows], values, count + 1)[:count] for side in self._sides]

    def by_source(self, values: Floats | None, rows: slice) -> Array:
        """The sum of these rows' values, or their number, for each of ``codes``."""
        first, *others = self._by_side(values, rows)
        return first + others[0] if others else first

    def spread(self, values: Floats | None, rows: slice = slice(None)) -> Spread:
        """Of a quantity that is ``values`` (or 1) in these rows, and 0 in the others."""
        if not self.rows:
            return Spread(self, 0.0, 0.0, 0.0)
        count = len(range(self.rows)[rows])
        weighted = values
        if self.weights is not None:
            weighted = self.weights[rows] if values is None else self.weights[rows] * values
        mean = (count if weighted is None else float(weighted.sum())) / self.rows

        def squared_error(factors: Floats | None, all_factors: float) -> float:
            if values is None:
                inside = count if factors is None else float(factors[rows].sum())
                return inside * (1 - mean) ** 2 + max(all_factors - inside, 0) * mean**2
            scaled = values if factors is None else factors[rows] * values
            error = _dot(scaled, values) - 2 * mean * float(scaled.sum()) + all_factors * mean**2
            # A constant must show no variance, whichever way its sums were rounded.
            return 0.0 if error <= _ROUNDING * all_factors * mean**2 else error

        alone = squared_error(self._squares, self._all_squares)
        unit = (
            alone if self.weights is None else squared_error(self.weights, self.rows)
        ) / self.rows
        variance = alone / self.rows**2
        if self.codes is None:
            return Spread(self, unit, variance, variance)

        sums = self.by_source(weighted, rows)
        residuals = (sums - mean * self._sizes) * self._scale
        clustered = _dot(residuals, residuals)
        if len(self._sides) == 2:
            same = self._doubled is self._squares
            doubled = alone if same else squared_error(self._doubled, self._all_doubled)
            clustered = max(clustered - doubled / self.rows**2, variance)
        if values is not None:
            sums = np.abs(sums)
        witnesses = float(sums.sum()) ** 2 / (_dot(sums, sums) or 1) / self._sides_per_trial
        worst = float(max(residuals.max(), -residuals.min())) ** 2
        return Spread(self, unit, variance, clustered, residuals.take, witnesses, worst)

    def errors_at(self, position: int, *, above: bool) -> Spread:
        """Of the share of rows from ``position`` up, or below it."""
        if self._is_simple:
            cuts = np.array([0, position, self.rows])
            return self.spread_of(Steps(cuts, np.array([not above, above], dtype=np.float64)))
        # Only the rarer side is visited.
        top_is_rarer = 2 * position >= self.rows
        rarer = self.spread(None, slice(position, None) if top_is_rarer else slice(position))
        opposite = rarer.residuals_at
        if top_is_rarer == above or opposite is None:
            return rarer
        return replace(rarer, residuals_at=lambda at: -opposite(at))

    def spread_of(self, steps: Steps) -> Spread:
        if self._is_simple and self.rows:
            shares = steps.lengths / self.rows
            errors = steps.levels - _dot(shares, steps.levels)
            unit, row_of = _dot(shares, errors**2), self._row_of

            def residuals_at(at: Array) -> Floats:
                assert row_of is not None
                return errors.take(steps.cuts.searchsorted(row_of[at], "right") - 1) / self.rows

            variance = unit / self.rows
            return Spread(self, unit, variance, variance, None if row_of is None else residuals_at)
        if self.codes is None and self.weights is not None and self._squares is not None:
            filled = steps.lengths > 0
            starts, levels = steps.cuts[:-1][filled], steps.levels[filled]
            sums, squares = (np.add.reduceat(x, starts) for x in (self.weights, self._squares))
            errors = (levels - _dot(sums, levels) / self.rows) ** 2
            variance = _dot(squares, errors) / self.rows**2
            return Spread(self, _dot(sums, errors) / self.rows, variance, variance)
        used = np.flatnonzero(steps.levels)
        first, last = (used[0], used[-1] + 1) if len(used) else (0, 0)
        inner = Steps(steps.cuts[first : last + 1], steps.levels[first:last])
        return self.spread(inner.by_row(), slice(steps.cuts[first], steps.cuts[last]))


_DESIGNS: WeakKeyDictionary[RankedScores, Design] = WeakKeyDictionary()


def design_of(ranked: RankedScores) -> Design:
    """Found once for a class, however many groups share it."""
    design = _DESIGNS.get(ranked)
    if design is None:
        design = _DESIGNS[ranked] = Design(len(ranked), ranked.weights, ranked.sources)
    return design


def covariance(first: Spread, second: Spread) -> float:
    """Of two classes' averages, through the sources that hold both."""
    few, many = first.design.codes, second.design.codes
    if few is None or many is None or first.residuals_at is None or second.residuals_at is None:
        return 0.0
    if len(few) > len(many):
        return covariance(second, first)
    at = (few if many[-1] == len(many) - 1 else many.searchsorted(few)).clip(max=len(many) - 1)
    shared = np.flatnonzero(many.take(at) == few)
    return _dot(first.residuals_at(shared), second.residuals_at(at.take(shared)))


def correlation(first: Spread, second: Spread) -> float:
    scale = math.sqrt(first.variance * second.variance)
    return min(max(covariance(first, second) / scale, -1.0), 1.0) if scale else 0.0


def student_deviate(z: float, freedom: float) -> float:
    """Student's quantile at the level of the normal deviate ``z``."""
    from scipy.special import ndtr, stdtrit

    return -float(stdtrit(freedom, float(ndtr(-z))))


def _renumber(sources: tuple[Array, ...]) -> tuple[Array, list[Array]]:
    """The codes in use, and each side as positions among them."""
    span = int(max(side.max() for side in sources)) + 1
    if span > 8 * len(sources[0]):
        codes, positions = np.unique(np.concatenate(sources), return_inverse=True)
        return codes, np.split(positions, len(sources))
    sides = [side.astype(np.intp, copy=False) for side in sources]
    used = np.zeros(span, dtype=bool)
    for side in sides:
        used[side] = True
    if not used.all():
        table = used.cumsum() - 1
        sides = [table.take(side) for side in sides]
    return used.nonzero()[0], sides


def _dot(first: Array, second: Array) -> float:
    # For a long sum BLAS would start threads, which costs more than the sum.
    return float(first.dot(second) if len(first) < 4096 else np.einsum("i,i", first, second))
