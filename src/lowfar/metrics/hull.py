"""The convex hull of the ROC, from one isotonic fit (Fawcett and Niculescu-Mizil, 2007)."""

import numpy as np

from lowfar.core.arrays import Array
from lowfar.core.counts import Corners, positions, run_starts
from lowfar.core.ranked import RankedScores


def convex_hull(positives: RankedScores, negatives: RankedScores) -> Corners:
    """The corners that lie on the hull, from flagging nothing to flagging everything.

    Each hull segment is a block of the isotonic fit of the labels to the scores.
    """
    from scipy.optimize import isotonic_regression

    first_positives, first_negatives = _outer_corners(positives, negatives)
    tp = positives.count_from(np.concatenate([[len(positives)], first_positives[::-1], [0]]))
    fp = negatives.count_from(np.concatenate([[len(negatives)], first_negatives[::-1], [0]]))
    is_new = np.append(True, (tp[1:] > tp[:-1]) | (fp[1:] > fp[:-1]))
    tp, fp = tp.compress(is_new), fp.compress(is_new)

    # Rates rather than counts, so that a class of far smaller weight is not rounded away.
    gained = np.diff(tp) / tp[-1]
    width = gained + np.diff(fp) / fp[-1]
    edges = isotonic_regression(gained / width, weights=width, increasing=False).blocks
    return Corners(tp[edges], fp[edges])


def _outer_corners(positives: RankedScores, negatives: RankedScores) -> tuple[Array, Array]:
    """Each class's first flagged row, wherever a run of positives gives way to negatives below it.

    No other threshold can be on the hull.
    """
    if negatives.is_scarcer(positives):
        above = positions(positives.values, negatives.values[:])[1]
        stops = np.append(run_starts(above)[1:], len(above))
        return above.take(stops - 1), stops
    below = positions(negatives.values, positives.values[:])[0]
    starts = run_starts(below)
    return starts, below.take(starts)
