"""Detection costs, and the metrics that are the least cost at any threshold."""

import math
from dataclasses import astuple, dataclass
from typing import Self

import numpy as np

from lowfar.core.arrays import Array
from lowfar.core.confusion import Confusion
from lowfar.core.errors import must_be
from lowfar.core.rates import parse_rate
from lowfar.core.scores import Point, Scores
from lowfar.core.two_arrays import metric_function
from lowfar.metrics.definition import UNBOUNDED, Measured, Metric, define
from lowfar.metrics.parameters import Parameters, joined, parse_cost
from lowfar.wording.language import Phrase, later

#: Up to this many thresholds, all are tried. More are first bounded in stretches.
_FEW_THRESHOLDS = 1000
_LONGEST_STRETCH = 128
# Costs this close are equal but for rounding.
_SAME_COST = 1 + 2.0**-48
_COST = {"better": "lower", "unit": "number", "shape": "least_cost"}


@dataclass(frozen=True)
class Costs:
    """The prior of a positive, and the cost of each kind of error."""

    prior: float
    miss: float = 1.0
    false_alarm: float = 1.0

    @classmethod
    def checked(
        cls, prior: float | str, miss: float | str = 1, false_alarm: float | str = 1
    ) -> Self:
        costs = cls(
            parse_rate(prior, Phrase("The prior"), ends=False),
            parse_cost(miss),
            parse_cost(false_alarm),
        )
        if not 1e-100 < (odds := costs.per_fnr / costs.per_fpr) < 1e100:
            name = Phrase("The ratio of the two errors' expected costs")
            raise must_be("lopsided_costs", name, "from 1e-100 to 1e100", odds)
        return costs

    @property
    def per_fnr(self) -> float:
        return self.miss * self.prior

    @property
    def per_fpr(self) -> float:
        return self.false_alarm * (1 - self.prior)

    @property
    def blind(self) -> float:
        """The cost of the better of flagging nothing and flagging everything."""
        return min(self.per_fnr, self.per_fpr)

    def of(self, counts: Confusion) -> float:
        return self.per_fnr * counts.fnr + self.per_fpr * counts.fpr


def _show_costs(prior: float, miss: float, false_alarm: float) -> str:
    if miss == false_alarm == 1:
        return joined(prior)
    return f"{joined(prior)}, C = {joined(miss, false_alarm)}"


COSTS = Parameters(
    "PRIOR or PRIOR:CMISS:CFA",
    "0.01",
    (1, 3),
    lambda *typed: astuple(Costs.checked(*typed)),
    _show_costs,
)


def cheapest(scores: Scores, costs: Costs) -> Point:
    """The operating point of least cost; of several, the one with the fewest false alarms."""
    positives, negatives = scores.both_classes()

    # The cheapest threshold lies at a positive's score, and so just above some negative's.
    walks_negatives = negatives.is_scarcer(positives)
    walked, other = (negatives, positives) if walks_negatives else (positives, negatives)

    def first_flagged(rows: Array) -> tuple[Array, Array]:
        """For the positives and the negatives, when the walked class is flagged from these rows."""
        if walks_negatives:
            above = other.values.searchsorted(walked.values.take(rows - 1), "right")
            return np.where(rows, above, 0), rows
        return rows, other.values.searchsorted(walked.values.take(rows))

    def parts(first_positive: Array, first_negative: Array) -> tuple[Array, Array]:
        """The cost of misses, and that of false alarms."""
        fn = positives.total - positives.count_from(first_positive)
        fp = negatives.count_from(first_negative)
        return costs.per_fnr * (fn / positives.total), costs.per_fpr * (fp / negatives.total)

    size = len(walked) + 1 if walks_negatives else len(walked)
    if size <= _FEW_THRESHOLDS:
        rows = np.arange(size)
    else:
        # Misses only rise with the threshold and false alarms only fall, so the ends of a stretch
        # bound every cost inside it, and most stretches need no closer look.
        stretch = min(math.isqrt(size) // 4, _LONGEST_STRETCH)
        ends = np.minimum(np.arange(0, size + stretch, stretch), size - 1)
        misses, alarms = parts(*first_flagged(ends))
        promising = misses[:-1] + alarms[1:] <= (misses + alarms).min() * _SAME_COST
        rows = (ends[:-1][promising, None] + np.arange(stretch)).ravel()
        rows = rows[rows < size]
    first_positives, first_negatives = first_flagged(rows)
    cost = np.add(*parts(first_positives, first_negatives))
    least = cost.min() * _SAME_COST
    if costs.per_fnr <= least:
        return scores.point_from(None)
    return scores.point_from(positives.values[first_positives[cost <= least][-1]])


def costs_of(metric: Metric) -> tuple[Costs, float, float]:
    """The costs that a metric minimises, and the offset and scale from their minimum to it."""
    costs = Costs(*metric.parameters or [0.5])
    return costs, *metric.definition.from_cost(costs)


@define("min_dcf_raw", "Unnormalised minDCF (prior {0})", takes=COSTS, bounds=UNBOUNDED, **_COST)
def _least_cost(scores: Scores, *parameters: float) -> Measured:
    costs = Costs(*parameters)
    point = cheapest(scores, costs)
    return Measured(costs.of(point.counts), point)


@metric_function
@define(
    "min_dcf",
    "minDCF (prior {0})",
    takes=COSTS,
    keywords=("prior", "miss_cost", "false_alarm_cost"),
    from_cost=lambda costs: (0.0, 1 / costs.blind),
    explanation=later(
        "minDCF: the least expected cost of any threshold, over that of the better blind guess."
    ),
    **_COST,
)
def min_dcf(
    scores: Scores, *, prior: float | str, miss_cost: float = 1, false_alarm_cost: float = 1
) -> Measured:
    """The least Cmiss P FNR + Cfa (1 - P) FPR at any threshold, over min(Cmiss P, Cfa (1 - P)).

    0 is perfect, and 1 is no better than flagging nothing or everything.

    Parameters
    ----------
    scores : Scores
    prior : float or str
        P, the share of positives in use, such as ``0.01`` or ``"1%"``.
    miss_cost, false_alarm_cost : float
        Cmiss and Cfa.

    Returns
    -------
    float

    Examples
    --------
    >>> min_dcf(Scores(positives=[9, 6], negatives=[7, 2, 1]), prior=0.01)
    0.5
    """
    costs = Costs.checked(prior, miss_cost, false_alarm_cost)
    point = cheapest(scores, costs)
    return Measured(costs.of(point.counts) / costs.blind, point)


@metric_function
@define(
    "pe",
    "P_E",
    better="lower",
    bounds=(0.0, 0.5),
    shape="least_cost",
    explanation=later("P_E: the least mean of {@FPR} and {@FNR} at any threshold."),
)
def pe(scores: Scores) -> Measured:
    """P_E, the least (FPR + FNR) / 2 at any threshold. 0 is perfect, and 0.5 is guessing.

    Parameters
    ----------
    scores : Scores

    Examples
    --------
    >>> pe([1, 1, 0, 0], [9, 6, 7, 2])
    0.25
    """
    return _least_cost(scores, 0.5)


@metric_function
@define("youden", "Youden's J", from_cost=lambda _: (1.0, -2.0), **_COST | {"better": "higher"})
def youden(scores: Scores) -> Measured:
    """Youden's J, the greatest TPR - FPR at any threshold.

    Parameters
    ----------
    scores : Scores

    Examples
    --------
    >>> youden([1, 1, 0, 0], [9, 6, 7, 2])
    0.5
    """
    point = cheapest(scores, Costs(0.5))
    return Measured(point.counts.tpr - point.counts.fpr, point)
