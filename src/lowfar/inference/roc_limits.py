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
        inside = np.clip(passed, 0.5, len(pivot) - 0.5)
        if pivot.weights is None:
            at = pivot.values.take(len(pivot) - 1 - inside.astype(np.intp))
        else:
            at = np.array([pivot.nth_highest(count) for count in inside * row_weight])
        count = _count(other, at, "left" if self.ties == "flagged" else "right")
        if self.ties == "shared":
            above = _count(pivot, at, "right")
            part = (rows * row_weight - above) / (_count(pivot, at, "left") - above)
            count = count + np.clip(part, 0, 1) * (_count(other, at, "left") - count)
        return np.where(passed == inside, count / other.total, float(side > 0))

    def limit(
        self, share: float, side: Side, trials: tuple[float, float], linked: float, z: float
    ) -> float:
        """A limit of the other class's share, where the pivot's true share is ``share``."""
        from scipy.special import ndtri

        size = len(self.pivot)
        effect = size / trials[0]
        reach = z * math.sqrt(size * share * (1 - share) * effect) + (z * z / 4 + 1) * effect
        offsets = np.linspace(min(linked, 0) * reach - 1, reach, _THRESHOLDS_TRIED)
        rows = np.unique(np.clip(np.rint(size * share + side * offsets), 0, size))
        spent = -ndtri(tail(rows / size * trials[0], trials[0], share, side))
        plausible = spent <= z
        spent = np.maximum(spent[plausible], linked * z)
        left = linked * spent + np.sqrt((1 - linked**2) * (z * z - spent**2).clip(0))
        limits = rate_limit(self.flagged(rows[plausible], side), trials[1], left, side)
        return float(limits.max() if side > 0 else limits.min())


def _count(ranked: RankedScores, at: Array, side: Literal["left", "right"]) -> Array:
    return np.asarray(ranked.count_from(ranked.values.searchsorted(at, side)))


def cap_trace(scores: Scores, metric: Metric) -> Trace:
    if metric.definition.name == "fpr":
        return Trace(scores.positives, scores.negatives, "flagged")
    return Trace(scores.negatives, scores.positives, "spared")


def cap_limits(scores: Scores, metric: Metric, z: float) -> tuple[float, float]:
    """For ``tpr@``, ``fnr@`` and ``fpr@``."""
    trace, (share,) = cap_trace(scores, metric), metric.parameters
    score = trace.score_at(share)
    # The pivot's trials at the threshold count as errors, so that it always has one to judge by.
    first = int(scores.positives.values.searchsorted(score, "right"))
    worth = worth_from(scores, first, first_flagged(scores.negatives, score), z)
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
    low, high = (_fixed_point(other_error, value, side) for side in SIDES)
    gap = 0.0 if metric.definition.name == "eer" else metric.measure(scores).value - value
    return low + min(gap, 0), high + max(gap, 0)


def _fixed_point(falling: Callable[[float, Side], float], start: float, side: Side) -> float:
    """Where a falling function, which may jump, meets its argument on one side of ``start``."""
    inner, outer = start, falling(start, side)
    inner_gap = outer - inner
    if inner_gap * side <= 0:
        return start
    outer_gap = falling(outer, side) - outer
    while abs(outer - inner) > 1e-2 * abs(outer - start) + 1e-15 and outer_gap * side < 0:
        # A secant step, kept away from the ends so that a jump cannot stall it.
        part = min(max(inner_gap / (inner_gap - outer_gap), 0.05), 0.95)
        middle = inner + part * (outer - inner)
        gap = falling(middle, side) - middle
        if abs(gap) < 5e-3 * abs(middle - start):
            return middle
        if gap * side > 0:
            inner, inner_gap, outer_gap = middle, gap, outer_gap * (1 - part)
        else:
            outer, outer_gap, inner_gap = middle, gap, inner_gap * part
    return outer
