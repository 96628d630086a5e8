"""The equal error rate, in each form that the field reports."""

from bisect import bisect_left
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from lowfar.core.confusion import Confusion
from lowfar.core.errors import UndefinedError, must_be
from lowfar.core.ranked import RankedScores
from lowfar.core.scores import Point, Scores
from lowfar.core.two_arrays import metric_function
from lowfar.metrics.definition import DEFINITIONS, Measured, define
from lowfar.metrics.hull import convex_hull
from lowfar.wording.language import later

Method: TypeAlias = Literal["interpolated", "nearest", "hull", "kaldi", "asvspoof", "speechbrain"]
_METHODS = get_args(Method)


def _excess_misses(counts: Confusion) -> float:
    """FNR - FPR, times both class sizes so that whole counts compare exactly."""
    return counts.fn * counts.tn - counts.fp * counts.tp


def _around_crossing(scores: Scores) -> tuple[Point, Point]:
    """The neighbouring real thresholds with FNR < FPR and FNR >= FPR."""
    before, after = scores.once(_scores_around_crossing)
    return scores.point_from(before), scores.point_from(after)


def _scores_around_crossing(positives: RankedScores, negatives: RankedScores) -> tuple[Any, Any]:
    def has_crossed(score: Any) -> bool:
        fn = positives.total - positives.at_or_above(score)
        return fn * negatives.total >= negatives.at_or_above(score) * positives.total

    before = after = None
    # The scarcer class leaves only a short stretch of the other to be searched.
    for ranked in (
        (negatives, positives) if negatives.is_scarcer(positives) else (positives, negatives)
    ):
        values = ranked.values
        start = 0 if before is None else int(values.searchsorted(before, "right"))
        stop = len(values) if after is None else int(values.searchsorted(after))
        crossed = bisect_left(values, True, start, stop, key=has_crossed)
        before = values[crossed - 1] if crossed > start else before
        after = values[crossed] if crossed < stop else after
    return before, after


def _nearer(before: Point, after: Point) -> Point:
    return before if -_excess_misses(before.counts) < _excess_misses(after.counts) else after


def _crossing(before: Confusion, after: Confusion) -> float:
    """The error rate where the straight line between two points has FNR = FPR."""
    area = before.fp * after.fn - after.fp * before.fn
    lost, spared = after.fn - before.fn, before.fp - after.fp
    return area / (lost * before.negatives + spared * before.positives)


def nearest_equal_error(scores: Scores) -> Point:
    """The real threshold where FNR and FPR are closest; of two, the one with fewer alarms."""
    return _nearer(*_around_crossing(scores))


@define(
    "eer",
    "EER",
    better="lower",
    shape="crossing",
    is_summary=True,
    explanation=later("EER: where the linearly interpolated ROC crosses {@FNR} = {@FPR}."),
)
def _interpolated(scores: Scores) -> Measured:
    before, after = _around_crossing(scores)
    return Measured(_crossing(before.counts, after.counts), _nearer(before, after))


@define("eer_nearest", "EER (nearest threshold)", better="lower", shape="crossing")
def _nearest(scores: Scores) -> Measured:
    point = nearest_equal_error(scores)
    return Measured((point.counts.fpr + point.counts.fnr) / 2, point)


@define("eer_speechbrain", "EER (SpeechBrain)", better="lower", shape="crossing")
def _as_speechbrain(scores: Scores) -> Measured:
    """``eer_nearest``, but of two thresholds the laxer, unless float32 rounding parts them."""
    before, after = _around_crossing(scores)
    rates = np.array([[one.counts.fpr, one.counts.fnr] for one in (before, after)], np.float32)
    # It subtracts its best rates so far in float64, and each new pair in float32.
    gap_before = abs(float(rates[0, 0]) - float(rates[0, 1]))
    gap_after = abs(float(rates[1, 0] - rates[1, 1]))
    point = after if gap_after < gap_before else before
    return Measured((point.counts.fpr + point.counts.fnr) / 2, point)


@define("eer_asvspoof", "EER (ASVspoof)", better="lower", shape="crossing", is_summary=True)
def _as_asvspoof(scores: Scores) -> Measured:
    counts = nearest_row_by_row(scores)
    return Measured((counts.fpr + counts.fnr) / 2, nearest_equal_error(scores))


def nearest_row_by_row(scores: Scores) -> Confusion:
    """Where FNR and FPR are closest if rows are rejected one at a time, tied positives first.

    Between tied rows no threshold gives these counts, but it is how ASVspoof's scorer counts.
    """
    before, after = (point.counts for point in _around_crossing(scores))
    if scores.positives.rounding or scores.negatives.rounding:
        return min(before, after, key=_rounded_gap)  # Fractional weights count no rows.
    tied_positives, tied_negatives = int(after.fn - before.fn), int(after.tn - before.tn)

    def rejecting(rows: int) -> Confusion:
        lost = min(rows, tied_positives)
        spared = rows - lost
        return Confusion(
            tp=before.tp - lost, fn=before.fn + lost, fp=before.fp - spared, tn=before.tn + spared
        )

    steps = range(tied_positives + tied_negatives)
    crossed = bisect_left(steps, True, key=lambda rows: _excess_misses(rejecting(rows)) >= 0)
    return min(rejecting(crossed - 1), rejecting(crossed), key=_rounded_gap)


def _rounded_gap(counts: Confusion) -> float:
    """That scorer compares rounded rates, and of two equal gaps takes the first."""
    return abs(counts.fnr - counts.fpr)


@define("eer_hull", "EER (convex hull)", better="lower", bounds=(0.0, 0.5), shape="crossing")
def _on_hull(scores: Scores) -> Measured:
    hull = scores.once(convex_hull)

    def vertex(index: int) -> Confusion:
        tp, fp = hull.tp[index].item(), hull.fp[index].item()
        return Confusion(tp=tp, fp=fp, fn=hull.tp[-1].item() - tp, tn=hull.fp[-1].item() - fp)

    index = bisect_left(range(len(hull.tp)), True, key=lambda at: _excess_misses(vertex(at)) < 0)
    return Measured(_crossing(vertex(index), vertex(index - 1)))


@define("eer_kaldi", "EER (Kaldi)", better="lower", shape="crossing")
def _as_kaldi(scores: Scores) -> Measured:
    """The share of positives below the first one that outscores the negative of matching rank."""
    positives, negatives = scores.both_classes()
    if positives.rounding or negatives.rounding:
        raise UndefinedError(
            "needs_whole_weights",
            "Kaldi's EER counts rows, so it needs whole-number weights. Ask for {--metric:eer}.",
        )
    targets, nontargets = int(positives.total), int(negatives.total)

    def outscores(misses: int) -> bool:
        nontarget = negatives.nth_highest(nontargets * misses // targets)
        return bool(positives.nth_highest(targets - 1 - misses) > nontarget)

    misses = bisect_left(range(targets - 1), True, key=outscores)
    point = scores.point_from(positives.nth_highest(targets - 1 - misses))
    return Measured(misses / targets, point)


@metric_function
def eer(scores: Scores, *, method: Method = "interpolated") -> float:
    """The error rate at which misses and false alarms are equally frequent.

    Parameters
    ----------
    scores : Scores
    method : {"interpolated", "nearest", "hull", "kaldi", "asvspoof", "speechbrain"}
        By default, where the linearly interpolated ROC crosses FNR = FPR. ``nearest`` is their
        mean at the real threshold where they are closest, and ``hull`` is the crossing of the
        ROC's convex hull. The others give the number of the scorer that they name.

    Returns
    -------
    float

    Examples
    --------
    >>> eer(Scores(positives=[9, 6], negatives=[7, 3, 2, 1]))
    0.25
    """
    if method not in _METHODS:
        raise must_be("unknown_eer_method", "method", "one of {known}", method, known=_METHODS)
    return float(DEFINITIONS[f"eer_{method}".removesuffix("_interpolated")].compute(scores))
