"""How far runs repeat one another's trials, and what that leaves their mean worth."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import correlation
from typing import NamedTuple

import numpy as np

from lowfar.core.arrays import Array
from lowfar.core.counts import distinct
from lowfar.reading.trials.matching import first_equal
from lowfar.reading.trials.table import Trials

#: Unrelated scores correlate this many standard errors above 0 once in 30,000 times.
_SURE_DEVIATE = 4
_COMPARED_ROWS = 5000


class Scatter(NamedTuple):
    """A standard deviation or error, and the degrees of freedom that it was estimated with."""

    sd: float
    df: float = math.inf


@dataclass(frozen=True)
class Reuse:
    #: Of one run's sources, or else trials, the share that another has too: 1 for seeds on one
    #: test set, 1/2 for random halves, and 0 for folds.
    overlap: float
    #: Runs that split one pool also share training data. This is the variance that their mean
    #: keeps from that, over the variance between them: Nadeau and Bengio's ratio of test to
    #: training size, or its inverse if that is smaller.
    split_ratio: float = 0.0
    #: For each side of a trial, a number for its source or id. ``None`` if they are not known.
    units: tuple[Array, ...] | None = None

    def reach(self, runs: Scatter, trials: Scatter, count: int, tails: float) -> float:
        """Half the interval of a mean of ``count`` runs, from their scatter and one run's error.

        What is each run's own averages out, and what they have in common does not. Each variance
        takes Student's quantile for its own degrees of freedom (Banerjee 1960).
        """
        between, within = ((x.sd * student_quantile(x.df, tails)) ** 2 for x in (runs, trials))
        own = max(between, (1 - self.overlap) * within)
        common = max(self.split_ratio * between, self.overlap * within)
        return math.sqrt(own / count + common)


def reuse_of(trials: Trials, runs: Sequence[Array], *, are_folds: bool) -> Reuse:
    """``runs`` holds the rows of each. Where nothing tells, they count as one test set."""
    units = _units(trials)
    if units is not None:
        found = _measured(units, trials.is_positive, runs)
    elif are_folds:
        found = Reuse(0.0, 1 / (len(runs) - 1))
    else:
        return Reuse(1.0)
    # An id may differ from run to run and yet be the same trial's, as in seed3/0001.png.
    return Reuse(1.0) if not found.overlap and _line_up(trials, *runs[:2]) else found


def _units(trials: Trials) -> tuple[Array, ...] | None:
    if trials.sources:
        return trials.sources.codes
    ids = [name for name in trials.id_columns if name in trials.columns]
    return (first_equal(trials.columns.select(ids)),) if ids else None


def _measured(units: tuple[Array, ...], is_positive: Array, runs: Sequence[Array]) -> Reuse:
    """By the class that is reused more."""
    found = []
    for in_class in (is_positive, ~is_positive):
        of_runs = [rows[in_class[rows]] for rows in runs]
        used = [distinct(*(side[rows] for side in units)) for rows in of_runs]
        uses = np.bincount(np.concatenate(used))
        if total := int(uses.sum()):
            overlap = int(uses @ (uses - 1)) / (total * (len(runs) - 1))
            found.append((overlap, total / (len(runs) * np.count_nonzero(uses))))
    overlap, tested = max(found)
    return Reuse(overlap, min(tested, 1 - tested) / max(tested, 1 - tested), units)


def _line_up(trials: Trials, first: Array, second: Array) -> bool:
    """Whether two runs' negatives score alike row by row, as the same trials would."""
    first, second = (rows[~trials.is_positive[rows]] for rows in (first, second))
    if len(first) != len(second) or len(first) <= _SURE_DEVIATE**2:
        return False
    scores = [trials.systems[0].values[rows[:_COMPARED_ROWS]] for rows in (first, second)]
    ranks = [np.sort(values).searchsorted(values) for values in scores]
    if any((np.diff(one) >= 0).all() or (np.diff(one) <= 0).all() for one in ranks):
        return False  # Any two sorted lists would.
    alike = correlation(ranks[0].tolist(), ranks[1].tolist())
    return alike * math.sqrt(len(ranks[0])) > _SURE_DEVIATE


def student_quantile(df: float, tails: float) -> float:
    """The multiple of a standard error that is exceeded, either way, with the chance ``tails``."""
    from scipy.special import ndtri, stdtrit

    return -float(ndtri(tails / 2) if math.isinf(df) else stdtrit(df, tails / 2))
