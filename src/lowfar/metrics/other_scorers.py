"""Other scorers' TPR at an FPR, to reproduce published numbers. Neither is the best at the cap."""

from typing import Any

import numpy as np

from lowfar.core.arrays import Array
from lowfar.core.scores import Point, Scores
from lowfar.metrics.curves import every_point
from lowfar.metrics.definition import Measured, define
from lowfar.metrics.parameters import RATE

_AT_CAP: dict[str, Any] = {
    "better": "higher",
    "takes": RATE,
    "shape": "cap",
    "caps_fpr": True,
    "walks": ("positives", "negatives"),
}


def _thinned_roc(scores: Scores) -> tuple[Array, Array]:
    """Thresholds and FPRs as scikit-learn's ``roc_curve`` keeps them, on which both scorers rest.

    It drops a point that is reached and left by the same step.
    """
    thresholds, tp, fp = every_point(scores)
    is_kept = np.ones(len(tp), dtype=bool)
    is_kept[2:-1] = (np.diff(tp[1:], 2) != 0) | (np.diff(fp[1:], 2) != 0)
    return thresholds[is_kept], fp[is_kept] / fp[-1]


def _measured_at(scores: Scores, thresholds: Array, index: int) -> Measured:
    threshold = thresholds.item(index)
    point = Point(threshold, scores.at(threshold))
    return Measured(point.counts.tpr, point)


@define("tpr_insightface", "{@TPR} nearest to {@FPR} {0} (insightface)", **_AT_CAP)
def _nearest_to_cap(scores: Scores, cap: float) -> Measured:
    """At the FPR that is nearest to the cap, above it or below; of several, the highest TPR."""
    thresholds, fpr = _thinned_roc(scores)
    distances = np.abs(fpr - cap)
    return _measured_at(scores, thresholds, np.flatnonzero(distances == distances.min())[-1])


@define("tpr_waves", "{@TPR} below {@FPR} {0} (WAVES)", **_AT_CAP)
def _below_cap(scores: Scores, cap: float) -> Measured:
    """At the last FPR that is strictly below the cap; at a cap of 0, nothing is flagged."""
    thresholds, fpr = _thinned_roc(scores)
    return _measured_at(scores, thresholds, max(int(fpr.searchsorted(cap)) - 1, 0))
