"""Limits for a point of the ROC whose threshold is itself estimated: caps and the EER.

One class, the pivot, fixes the threshold, and the other is counted there. A limit is the most
extreme rate that is plausible when the deviate ``z`` is shared between the two uncertainties.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from lowfar.core.arrays import Array, Floats
from lowfar.core.ranked import RankedScores
from lowfar.core.scores import Scores
from lowfar.inference.binomial import SIDES, Side, rate_limit, tail
from lowfar.inference.samples import Worth, first_flagged, worth_at, worth_from
from lowfar.metrics.definition import Metric
from lowfar.metrics.equal_error import eer, nearest_equal_error

#: What becomes of the other class's trials that tie with the pivot's score.
Ties: TypeAlias = Literal["spared", "flagged", "shared"]
_THRESHOLDS_TRIED = 32
#: A limit of the EER is found to half this share of its distance from the value, or from 0.
_PRECISION = 0.02


@dataclass(frozen=True)
class Trace:
    """The share of one class that is flagged, as a function of the pivot's."""

    pivot: RankedScores
    other: RankedScores
    ties: Ties

    def score_at(self, share: float) -> Any:
        """The pivot's score at which the share flagged passes, or reaches, ``share``."""
        pivot = self.pivot
        rows = (
            pivot.rows_reaching(share) if self.ties == "flagged" else pivot.rows_within(share) + 1
        )
        return pivot.values[-min(max(rows, 1), len(pivot))]

    def flagged(self, rows: Array, side: Side) -> Floats:
        """The least or greatest share with this many of the pivot's rows flagged."""
        pivot, other = self.pivot, self.other
        row_weight = pivot.total / len(pivot)
        passed = rows + side / 2
        inside = np.minimum(np.maximum(passed, 0.5), len(pivot) - 0.5)
        if pivot.weights is None:
            at = pivot.values.take(len(pivot) - 1 - inside.astype(np.intp))
        else:
            at = np.array([pivot.nth_highest(count) for count in inside * row_weight])
        count = _count(other, at, "left" if self.ties == "flagged" else "right")
        if self.ties == "shared" and (tied := _count(other, at, "left") - count).any():
            above = _count(pivot, at, "right")
            part = (rows * row_weight - above) / (_count(pivot, at, "left") - above)
            count = count + part.clip(0, 1) * tied
        return np.where(passed == inside, count / other.total, float(side > 0))

    def limit(
        self, share: float, side: Side, trials: tuple[float, float], linked: float, z: float
    ) -> float:
        """A limit of the other class's share, where the pivot's true share is ``share``."""
        from scipy.special import ndtri

        size = len(self.pivot)
        effect = size / trials[0]
        reach = z * math.sqrt(size * share * (1 - share) * effect) + (z * z / 4 + 1) * effect
        ends = [size * share + side * offset for offset in (min(linked, 0) * reach - 1, reach)]
        rows = _spaced_rows(min(ends), max(ends), size)
        spent = -ndtri(tail(rows / size * trials[0], trials[0], share, side))
        plausible = spent <= z
        spent = np.maximum(spent[plausible], linked * z)
        left = np.sqrt(np.maximum(z * z - spent * spent, 0))
        if linked:
            left = linked * spent + math.sqrt(1 - linked**2) * left
        limits = rate_limit(self.flagged(rows[plausible], side), trials[1], left, side)
        return float(limits.max() if side > 0 else limits.min())


def _spaced_rows(low: float, high: float, size: int) -> Array:
    """Whole numbers from about ``low`` to ``high``, within 0 and ``size``: all, if they are few."""
    if high - low < _THRESHOLDS_TRIED - 1:
        return np.arange(max(round(low), 0), min(round(high), size) + 1)
    return np.unique(np.rint(np.linspace(low, high, _THRESHOLDS_TRIED)).clip(0, size))


def _count(ranked: RankedScores, at: Array, side: Literal["left", "right"]) -> Array:
    return np.asarray(ranked.count_from(ranked.values.searchsorted(at, side)))


def cap_trace(scores: Scores, metric: Metric) -> Trace:
    if metric.definition.name == "fpr":
        return Trace(scores.positives, scores.negatives, "flagged")
    return Trace(scores.negatives, scores.positives, "spared")


def cap_worth(scores: Scores, metric: Metric, z: float) -> Worth:
    score = cap_trace(scores, metric).score_at(metric.parameters[0])
    # The pivot's trials at the threshold count as errors, so that it always has one to judge by.
    first = int(scores.positives.values.searchsorted(score, "right"))
    return worth_from(scores, first, first_flagged(scores.negatives, score), z)


def cap_limits(scores: Scores, metric: Metric, z: float) -> tuple[float, float]:
    """For ``tpr@``, ``fnr@`` and ``fpr@``."""
    trace, (share,) = cap_trace(scores, metric), metric.parameters
    worth = cap_worth(scores, metric, z)
    trials = _pivot_first(worth, trace.ties == "flagged")
    low, high = (trace.limit(share, side, trials, worth.correlation, z) for side in SIDES)
    return (1 - high, 1 - low) if metric.definition.name == "fnr" else (low, high)


def _pivot_first(worth: Worth, positives: bool) -> tuple[float, float]:
    return (worth.positives, worth.negatives) if positives else (worth.negatives, worth.positives)


def equal_error_limits(scores: Scores, metric: Metric, z: float) -> tuple[float, float]:
    """Where the limits of the interpolated ROC cross FNR = FPR, widened to the other EERs."""
    worth = worth_at(scores, scores.lowest_flagged(nearest_equal_error(scores).threshold), z)
    # The better known class is the pivot, so that the thresholds tried lie close together.
    mirrored = worth.positives > worth.negatives
    classes = scores.negatives, scores.positives
    trace = Trace(classes[mirrored], classes[not mirrored], "shared")
    trials = _pivot_first(worth, mirrored)

    def other_error(error: float, side: Side) -> float:
        if mirrored:
            return trace.limit(1 - error, side, trials, worth.correlation, z)
        return 1 - trace.limit(error, -1 if side > 0 else 1, trials, worth.correlation, z)

    value = eer(scores)
    reach = z * math.sqrt(value * (1 - value) * sum(1 / n for n in trials)) / 2 + 0.5 / min(trials)
    low, high = (_fixed_point(other_error, value, side, reach) for side in SIDES)
    gap = 0.0 if metric.definition.name == "eer" else metric.measure(scores).value - value
    return low + min(gap, 0), high + max(gap, 0)


def _fixed_point(
    falling: Callable[[float, Side], float], start: float, side: Side, reach: float
) -> float:
    """Where a falling function, which may jump, meets its argument: about ``reach`` from ``start``.

    The point lies between any argument and its value, so each value narrows the search twice.
    """
    low, high = (start, 1.0) if side > 0 else (0.0, start)
    at, before = min(max(start + side * reach, low), high), None
    while high - low > _PRECISION * min(abs((low + high) / 2 - start), high + start / 100) + 1e-15:
        value, width = falling(at, side), high - low
        low, high = (min(max(end, low), high) for end in sorted((at, value)))
        gap, following = value - at, (low + high) / 2
        # A secant step, for as long as the search shrinks about as fast as by halving.
        if before and gap != before[1] and high - low < 0.6 * width:
            secant = at - gap * (at - before[0]) / (gap - before[1])
            following = min(max(secant, low), high)
        at, before = following, (at, gap)
    return (low + high) / 2
