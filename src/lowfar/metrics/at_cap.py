"""One rate at a cap on the other, at real thresholds and without interpolation."""

from dataclasses import replace

from lowfar.core.hourly import parse_cap, share_of
from lowfar.core.rates import parse_rate
from lowfar.core.scores import Point, Scores
from lowfar.core.two_arrays import metric_function
from lowfar.metrics.definition import SHORTHANDS, Measured, Metric, Reduction, define
from lowfar.metrics.parameters import RATE
from lowfar.wording.language import Phrase, later

SHORTHANDS.update(md5="fnr@0.05", fp50="fpr@0.5")
_CAP = replace(RATE, parse=lambda cap: (parse_cap(cap, Phrase("The number after the @")),))
_FLOOR = replace(RATE, example="90%")
_AT_FPR = {"takes": _CAP, "keywords": ("fpr",), "shape": "cap", "caps_fpr": True}


def best_within_fpr(scores: Scores, cap: float) -> Point:
    """The most detections with FPR <= ``cap``, at the highest threshold that gives them."""
    positives, negatives = scores.both_classes()
    allowed = negatives.rows_within(share_of(negatives, cap))
    first = 0
    if allowed < len(negatives):
        first = int(positives.values.searchsorted(negatives.values[-1 - allowed], side="right"))
    return scores.point_from(positives.values[first] if first < len(positives) else None)


def best_reaching_tpr(scores: Scores, floor: float) -> Point:
    """The fewest false alarms with TPR >= ``floor``, at the highest threshold that reaches it."""
    positives, _ = scores.both_classes()
    needed = positives.rows_reaching(floor)
    return scores.point_from(positives.values[-needed] if needed else None)


@metric_function
@define(
    "tpr",
    "{@TPR} at {@FPR} {0}",
    better="higher",
    explanation=later(
        "{@TPR} at an {@FPR}: the best {@TPR} of a real threshold within that cap, without "
        "interpolation. The threshold is picked on this data, so it is not a deployed rate."
    ),
    **_AT_FPR,
)
def tpr_at(scores: Scores, *, fpr: float | str) -> Measured:
    """The best detection rate at a real threshold whose false-alarm rate is at most ``fpr``.

    Parameters
    ----------
    scores : Scores
    fpr : float or str
        The cap, such as ``1e-3`` or ``"0.1%"``.

    Returns
    -------
    float

    Examples
    --------
    >>> tpr_at(Scores(positives=[9, 6], negatives=[7, 2, 1]), fpr="10%")
    0.5
    """
    point = best_within_fpr(scores, parse_cap(fpr, "fpr"))
    return Measured(point.counts.tpr, point)


@metric_function
@define("fnr", "{@FNR} at {@FPR} {0}", better="lower", **_AT_FPR)
def fnr_at(scores: Scores, *, fpr: float | str) -> Measured:
    """The lowest miss rate at a real threshold whose false-alarm rate is at most ``fpr``.

    Parameters
    ----------
    scores : Scores
    fpr : float or str
        The cap, such as ``1e-3`` or ``"0.1%"``.

    Examples
    --------
    >>> fnr_at([1, 1, 0, 0], [9, 6, 7, 2], fpr="5%")
    0.5
    """
    point = best_within_fpr(scores, parse_cap(fpr, "fpr"))
    return Measured(point.counts.fnr, point)


@metric_function
@define("fpr", "{@FPR} at {@TPR} {0}", better="lower", takes=_FLOOR, keywords=("tpr",), shape="cap")
def fpr_at(scores: Scores, *, tpr: float | str) -> Measured:
    """The lowest false-alarm rate at a real threshold whose detection rate is at least ``tpr``.

    Parameters
    ----------
    scores : Scores
    tpr : float or str
        The floor, such as ``0.9`` or ``"90%"``.

    Returns
    -------
    float

    Examples
    --------
    >>> fpr_at(Scores(positives=[9, 6], negatives=[7, 3, 2, 1]), tpr=1)
    0.25
    """
    point = best_reaching_tpr(scores, parse_rate(tpr, "tpr"))
    return Measured(point.counts.fpr, point)


@define(
    "tpr_held_out", "{@TPR} at a held-out {@FPR} of {0}", better="higher", takes=RATE, derived=True
)
def _at_held_out_threshold(cap: float) -> Reduction:
    """The decisions are ranked as scores of 0 and 1."""
    return Reduction(Metric.of("tpr"), at_score=1, held_out_cap=cap)
