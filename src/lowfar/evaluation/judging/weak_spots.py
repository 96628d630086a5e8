"""Where false alarms and misses pile up at the deployed threshold.

Each group is set against the rest of its class by Fisher's exact test. Where trials share sources
or have weights, the counts are first scaled to their effective sizes (Rao and Scott 1981).
Bonferroni's allowance covers every group of every column, and both kinds of error.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal, TypeAlias

import numpy as np

from lowfar.core.ranked import Count
from lowfar.evaluation.groups.grouping import POOLED, Cell, Grouping, Part
from lowfar.evaluation.judging.caps import divisions_of
from lowfar.evaluation.measuring.measurer import Measurer
from lowfar.evaluation.results import WeakSpot
from lowfar.evaluation.runs.mean import mean
from lowfar.inference.clustered.effective_size import effective_size
from lowfar.reading.trials.checks.labels import NO_GAP

_Error: TypeAlias = Literal["fpr", "fnr"]
_ERRORS: tuple[_Error, ...] = ("fpr", "fnr")
#: Among millions of trials any difference is significant, so it must also be one that matters:
#: in the odds of an error, against the rest of the class.
_LEAST_ODDS_RATIO = 1.5
_SAMPLED_ROWS = 100


@dataclass(frozen=True)
class _Tally:
    """One kind of error in one cell."""

    measurer: Measurer
    cell: Cell
    error: _Error

    @cached_property
    def counts(self) -> tuple[Count, Count]:
        """The errors, and the trials that could have been one.

        Runs that lack the group count too, so that the groups add up to the whole.
        """
        runs = self.measurer.run_counts(self.cell)
        if self.error == "fpr":
            return mean([run.fp for run in runs]), mean([run.negatives for run in runs])
        return mean([run.fn for run in runs]), mean([run.positives for run in runs])

    @property
    def rate(self) -> float:
        errors, trials = self.counts
        return errors / trials if trials else math.nan

    @cached_property
    def rows(self) -> int:
        scores = self.measurer.scores(self.cell)
        return len(scores.negatives if self.error == "fpr" else scores.positives)

    @cached_property
    def effective_n(self) -> float:
        scores, threshold = self.measurer.cut(self.cell)
        ranked = scores.negatives if self.error == "fpr" else scores.positives
        return effective_size(ranked, scores.lowest_flagged(threshold))


def weak_spots(measurer: Measurer, groupings: Sequence[Grouping]) -> list[WeakSpot]:
    """The most significant first. With no real difference, the chance of any is under 5%."""
    divisions = {error: divisions_of(groupings, error) for error in _ERRORS}
    tests = sum(len(cells) for by_columns in divisions.values() for cells in by_columns.values())
    spots = (x for error in _ERRORS for x in _spots(measurer, error, divisions[error], tests))
    return sorted(spots, key=lambda spot: spot.p_adjusted)


def follows_from_score(measurer: Measurer, grouping: Grouping) -> bool:
    """Whether a column was cut from the score, as a level of risk or "correct" is. It is no cause.

    Its groups then lie side by side in each class, and meet with next to no gap.
    """
    # Scores that overlap in a few rows of each group settle it, and spare sorting them all.
    is_loaded = measurer.trials.strata is None
    if is_loaded and min(_gaps(measurer, list(map(_first_rows, grouping.cells))), default=0) < 0:
        return False
    gaps = _gaps(measurer, grouping.cells)
    return 0 <= min(gaps, default=math.inf) <= NO_GAP


def _first_rows(cell: Cell) -> Cell:
    parts = cell.positives, cell.negatives
    positives, negatives = (x if x.rows is None else Part(x.rows[:_SAMPLED_ROWS]) for x in parts)
    return Cell(cell.group, positives, negatives)


def _gaps(measurer: Measurer, cells: Sequence[Cell]) -> list[float]:
    """Between neighbouring groups, as a share of their medians' distance; -1 for an overlap."""
    gaps = []
    for side in ("positives", "negatives"):
        parts = {getattr(x, side): getattr(measurer.scores(x), side).values for x in cells}
        spans = sorted(
            (float(x[0]), float(x[len(x) // 2]), float(x[len(x) - 1]))
            for x in parts.values()
            if len(x)
        )
        for (_, middle, top), (bottom, next_middle, _) in pairwise(spans):
            if bottom <= top:
                gaps.append(0.0 if bottom == top else -1.0)
            else:
                gaps.append((bottom - top) / (next_middle - middle))
    return gaps


def _spots(
    measurer: Measurer, error: _Error, cells: dict[tuple[str, ...], list[Cell]], tests: int
) -> Iterator[WeakSpot]:
    """Single columns first. A cell of two is named only if neither column explains it."""
    whole, level = _Tally(measurer, POOLED, error), 1 - measurer.plan.confidence
    divisions = {key: [_Tally(measurer, x, error) for x in own] for key, own in cells.items()}
    explained: set[tuple[str, object]] = set()
    for columns, tallies in sorted(divisions.items(), key=lambda division: len(division[0])):
        unexplained = [x for x in tallies if explained.isdisjoint(x.cell.group.items())]
        p_values = [tests * _p_value(x, tallies, whole, level / tests) for x in unexplained]
        sure = [tally for tally, p in zip(unexplained, p_values, strict=True) if p <= level]
        if not sure:
            continue
        # A group that is as bad as a sure one is not left out for being smaller.
        rates = {tally.rate for tally in sure}
        named = sorted((x for x in unexplained if x.rate in rates), key=lambda tally: -tally.rate)
        throughout = _throughout(named, divisions, whole.rate)
        if throughout:
            explained |= {item for tally in named for item in tally.cell.group.items()}
        yield WeakSpot(
            error=error,
            columns=columns,
            groups=tuple(dict(tally.cell.group) for tally in named),
            tied=len(named) > 1 and len(rates) == 1,
            throughout=throughout,
            errors=sum(tally.counts[0] for tally in named),
            trials=sum(tally.counts[1] for tally in named),
            all_errors=whole.counts[0],
            all_trials=whole.counts[1],
            p_adjusted=min(p_values),
        )


def _throughout(
    named: list[_Tally], divisions: dict[tuple[str, ...], list[_Tally]], overall: float
) -> tuple[str, ...]:
    """The other columns under each of whose values these groups are worse than the whole."""
    own = named[0].cell.group.keys()
    others: list[str] = []
    for columns, finer in divisions.items():
        inside = [
            x for x in finer if any(y.cell.group.items() < x.cell.group.items() for y in named)
        ]
        if len(inside) > len(named) and all(tally.rate > overall for tally in inside):
            others += [name for name in columns if name not in own]
    return tuple(others)


def _p_value(group: _Tally, division: list[_Tally], whole: _Tally, level: float) -> float:
    """One-sided. It is only a lower bound where that is above ``level`` already."""
    # While a streamed table's counts are still guessed, a group may have more errors than all.
    errors, trials = np.subtract(whole.counts, group.counts).clip(0)
    if not (trials > 0 and group.counts[1] and group.rate > errors / trials):
        return 1.0
    rest = errors / trials
    if group.rate * (1 - rest) < _LEAST_ODDS_RATIO * rest * (1 - group.rate):
        return 1.0
    as_independent = fisher_p_value(group.rate, group.rows, rest, whole.rows - group.rows)
    if as_independent > level:
        return as_independent  # Effective sizes cost more, and can only raise it.
    rest_n = sum(tally.effective_n for tally in division if tally is not group)
    return fisher_p_value(group.rate, group.effective_n, rest, min(rest_n, whole.effective_n))


def fisher_p_value(rate: float, size: float, other_rate: float, other_size: float) -> float:
    """The chance of so many errors in the first sample, given the errors in both.

    Effective counts need not be whole, so the hypergeometric terms come from the gamma function.
    """
    errors, other_errors = rate * size, other_rate * other_size
    right, other_right = size - errors, other_size - other_errors
    first = (
        _log_choose(size, errors)
        + _log_choose(other_size, other_errors)
        - _log_choose(size + other_size, errors + other_errors)
    )
    moved = np.arange(math.ceil(min(right, other_errors) - 1e-9))
    ratios = (
        (right - moved) * (other_errors - moved) / (errors + moved + 1) / (other_right + moved + 1)
    )
    return min(math.exp(first) * (1 + float(np.cumprod(ratios).sum())), 1.0)


def _log_choose(n: float, k: float) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
