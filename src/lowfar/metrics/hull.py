"""The convex hull of the ROC, from one isotonic fit."""

import numpy as np

from lowfar.core.counts import Corners
from lowfar.core.scores import Scores


def convex_hull(scores: Scores) -> Corners:
    """The corners that lie on the hull, from flagging nothing to flagging everything.

    Each hull segment is a block of the isotonic fit of the labels to the scores.
    """
    from scipy.optimize import isotonic_regression

    corners = scores.corners()
    is_new = np.append(True, (np.diff(corners.tp) > 0) | (np.diff(corners.fp) > 0))
    tp, fp = corners.tp[is_new], corners.fp[is_new]
    # Only a corner that is reached by gaining detections and left by gaining false alarms can
    # be on the hull.
    candidate = np.ones(len(tp), dtype=bool)
    candidate[1:-1] = (tp[1:-1] > tp[:-2]) & (fp[2:] > fp[1:-1])
    tp, fp = tp[candidate], fp[candidate]

    # Rates rather than counts, so that a class of far smaller weight is not rounded away.
    gained = np.diff(tp) / tp[-1]
    width = gained + np.diff(fp) / fp[-1]
    edges = isotonic_regression(gained / width, weights=width, increasing=False).blocks
    return Corners(tp[edges], fp[edges])
