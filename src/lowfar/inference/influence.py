"""How much each trial moves a metric: the first-order terms that a paired test needs."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lowfar.core.arrays import Floats
from lowfar.core.confusion import Confusion
from lowfar.core.counts import corner_cuts
from lowfar.core.ranked import RankedScores
from lowfar.core.scores import Scores
from lowfar.inference.auc_limits import lost_shares
from lowfar.inference.bins import Bins, find_bins, share_from
from lowfar.inference.cost_limits import costs_of
from lowfar.inference.design import Steps, design_of
from lowfar.inference.roc_limits import Trace, cap_trace
from lowfar.inference.samples import first_flagged
from lowfar.inference.sketch import Sketch
from lowfar.metrics.costs import cheapest
from lowfar.metrics.definition import Metric
from lowfar.metrics.equal_error import eer

# The ROC's slope is read across this many standard errors on each side of a threshold.
_WINDOW = 2.0


@dataclass(frozen=True)
class Influence:
    """To first order, a metric's error is the sum of the errors of these two averages."""

    #: A value for each ranked row of the positives, and of the negatives.
    rows: tuple[Floats, Floats]
    #: For each class, the change in a row's value when its decision changes.
    jumps: tuple[float, float] = (0.0, 0.0)
    #: Variance that no first-order term shows.
    remainder: float = 0.0

    def scaled(self, factor: float) -> "Influence":
        return Influence(
            (factor * self.rows[0], factor * self.rows[1]),
            (factor * self.jumps[0], factor * self.jumps[1]),
            factor**2 * self.remainder,
        )


def _of_flags(
    scores: Scores, score: Any, slopes: tuple[float, float], tied_part: float = 1.0
) -> Influence:
    """For a metric with these slopes in the TPR and the FPR at a ranked score."""

    def rows(ranked: RankedScores, slope: float) -> Floats:
        values = np.zeros(len(ranked))
        if score is not None:
            values[first_flagged(ranked, score) :] = slope * tied_part
            values[ranked.values.searchsorted(score, "right") :] = slope
        return values

    return Influence((rows(scores.positives, slopes[0]), rows(scores.negatives, slopes[1])), slopes)


def decision_influence(scores: Scores, metric: Metric, score: Any) -> Influence:
    counts = scores.counts_from(score)

    def slope(ranked: RankedScores, flagged: str, spared: str) -> float:
        if not len(ranked):
            return 0.0
        hits, rest, step = (
            getattr(counts, flagged),
            getattr(counts, spared),
            0.5 * ranked.total / len(ranked),
        )
        moves = -min(step, hits / 2), min(step, rest / 2)
        moved: list[Confusion] = [
            replace(counts, **{flagged: hits + move, spared: rest - move}) for move in moves
        ]
        before, after = (metric.measure(each).value for each in moved)
        return float((after - before) / (moves[1] - moves[0]) * ranked.total)

    slopes = slope(scores.positives, "tp", "fn"), slope(scores.negatives, "fp", "tn")
    return _of_flags(scores, score, slopes)


def auc_influence(scores: Scores) -> Influence:
    positives, negatives = (
        Steps(lost.cuts, 1 - lost.levels).by_row()
        for lost in lost_shares(scores, Bins(*corner_cuts(*scores.both_classes())))
    )
    return Influence((positives, negatives))


def cost_influence(scores: Scores, metric: Metric) -> Influence:
    costs, _, scale = costs_of(metric)
    score = scores.lowest_flagged(cheapest(scores, costs).threshold)
    return _of_flags(scores, score, (-scale * costs.per_fnr, scale * costs.per_fpr))


def _standard_error(pivot: RankedScores, score: Any, share: float) -> float:
    spread = design_of(pivot).errors_at(first_flagged(pivot, score), above=True)
    return math.sqrt(share * (1 - share) / spread.trials(_WINDOW))


def _slope(trace: Trace, share: float, error: float) -> float:
    """A mean of four stretches' slopes, in which the steepest prevails at a corner of the ROC."""
    size = len(trace.pivot)
    reach = max(_WINDOW * error * size, 1)
    rows = np.clip(np.rint(size * share + np.linspace(-reach, reach, 5)), 0, size - 1)
    slopes = np.diff(trace.flagged(rows, 1)) * size / np.diff(rows).clip(1)
    return float((slopes**2).sum() / (slopes.sum() or 1))


def cap_influence(scores: Scores, metric: Metric) -> Influence:
    trace, (share,) = cap_trace(scores, metric), metric.parameters
    score = trace.score_at(share)
    error = _standard_error(trace.pivot, score, share)
    slope = _slope(trace, share, error)
    if metric.definition.name == "fpr":
        found = _of_flags(scores, score, (-slope, 1.0))
    else:
        slopes = (1.0, -slope) if metric.definition.name == "tpr" else (-1.0, slope)
        found = _of_flags(scores, score, slopes, tied_part=0.0)
    return replace(found, remainder=_leaps(trace, score, share, error))


def _leaps(trace: Trace, score: Any, share: float, error: float) -> float:
    """The variance from a whole run of tied scores landing on the other side of the cap."""
    pivot, variance = trace.pivot, 0.0
    for side in ("left", "right"):
        position = int(pivot.values.searchsorted(score, side))
        edge = pivot.count_from(position) / pivot.total
        rows = np.array([edge * len(pivot)])
        leap = float((trace.flagged(rows, 1) - trace.flagged(rows, -1))[0])
        chance = math.erfc(abs(edge - share) / error / math.sqrt(2)) / 2 if error else 0.0
        variance += leap**2 * chance * (1 - chance)
    return variance


def equal_error_influence(scores: Scores, metric: Metric) -> Influence:
    positives, negatives = scores.both_classes()
    value = eer(scores)
    score = Trace(negatives, positives, "shared").score_at(value)
    reach = _WINDOW * sum(
        _standard_error(ranked, score, value) + 1 / len(ranked) for ranked in (positives, negatives)
    )
    # The chord between the points where FNR - FPR is -reach and reach.
    bins = find_bins(scores, 32)
    fnr, fpr = 1 - share_from(positives, bins.positives), share_from(negatives, bins.negatives)
    rise, run = (np.ptp(np.interp([-reach, reach], fnr - fpr, rate)) for rate in (fnr, fpr))
    above = negatives.count_from(int(negatives.values.searchsorted(score, "right")))
    tied_part = (value * negatives.total - above) / (negatives.at_or_above(score) - above)
    slopes = float(-run / (rise + run)), float(rise / (rise + run))
    found = _of_flags(scores, score, slopes, min(max(tied_part, 0.0), 1.0))
    # With tied scores, the other EERs leap about the interpolated one.
    return replace(found, remainder=(metric.measure(scores).value - value) ** 2)


def any_influence(scores: Scores, metric: Metric) -> Influence:
    positives, negatives = Sketch(scores, metric).influence()
    return Influence((positives.by_row(), negatives.by_row()))
