"""Areas under the ROC and the precision-recall curve."""

import numpy as np

from lowfar.core.arrays import Array
from lowfar.core.counts import find_corners, positions, run_starts
from lowfar.core.errors import must_be
from lowfar.core.rates import parse_rate
from lowfar.core.scores import Scores
from lowfar.core.two_arrays import metric_function
from lowfar.core.wins import count_wins
from lowfar.metrics.definition import define
from lowfar.metrics.parameters import RATE
from lowfar.wording.language import Phrase, later

WAUC_KNEE = 0.4
_AP_BLOCK = 1 << 20


@metric_function
@define(
    "auc",
    "AUC",
    better="higher",
    unit="number",
    shape="area",
    is_summary=True,
    explanation=later("AUC: the area under the ROC; ties count half."),
)
def auc(scores: Scores) -> float:
    """The area under the ROC: the chance that a positive outscores a negative, ties counting half.

    Parameters
    ----------
    scores : Scores

    Returns
    -------
    float
        1 is perfect, and 0.5 is guessing.

    Examples
    --------
    >>> auc(Scores(positives=[9, 6], negatives=[7, 2]))
    0.75
    """
    positives, negatives = scores.both_classes()
    return min(1.0, scores.once(count_wins) / (2 * positives.total * negatives.total))


@metric_function
@define(
    "ap",
    "Average precision",
    better="higher",
    unit="number",
    shape="precision_area",
    walks=("positives",),
    caveat="class_ratio",
)
def average_precision(scores: Scores) -> float:
    """The precision at each positive's score, averaged over the positives; no interpolation.

    Like precision, it holds at this data's class ratio only.

    Parameters
    ----------
    scores : Scores

    Returns
    -------
    float

    Examples
    --------
    >>> average_precision(Scores(positives=[9, 6], negatives=[8, 7]))
    0.75
    """
    positives, negatives = scores.both_classes()
    total = 0.0
    for start in range(0, len(positives), _AP_BLOCK):
        block = positives.values[start : start + _AP_BLOCK]
        starts = run_starts(block)
        above = positives.count_from(start + np.append(starts, len(block)))
        gained, tp = above[:-1] - above[1:], above[:-1]
        # The block may begin in the middle of a tie.
        tp[0] = positives.at_or_above(block[0])
        fp = negatives.count_from(positions(negatives.values, block.take(starts))[0])
        total += float((gained * (tp / (tp + fp))).sum())
    return min(1.0, total / positives.total)


@metric_function
@define(
    "pauc",
    "Partial AUC to {@FPR} {0}",
    better="higher",
    takes=RATE,
    keywords=("fpr",),
    caps_fpr=True,
    unit="number",
    shape="partial_area",
)
def pauc(scores: Scores, *, fpr: float | str) -> float:
    """The area under the ROC up to ``fpr``, rescaled as scikit-learn's ``max_fpr`` does.

    It runs from 0.5 for chance to 1 (McClish, 1989).

    Parameters
    ----------
    scores : Scores
    fpr : float or str
        The cap, such as ``1e-3`` or ``"0.1%"``.

    Examples
    --------
    >>> round(pauc([1, 1, 0, 0], [9, 6, 7, 2], fpr=0.5), 4)
    0.6667
    """
    cap, corners = parse_rate(fpr, "fpr"), scores.once(find_corners)
    if cap == 0:
        raise must_be("empty_partial_area", Phrase("A partial AUC's {@FPR}"), "above 0", fpr)
    mean_tpr, chance = _mean_height(corners.fp, corners.tp, cap), cap / 2
    return (1 + (mean_tpr - chance) / (1 - chance)) / 2


@metric_function
@define("wauc", "Weighted AUC (ALASKA2)", better="higher", unit="number", shape="weighted_area")
def wauc(scores: Scores) -> float:
    """The ALASKA2 score: the area under the ROC, with the part below TPR 0.4 counted twice.

    Parameters
    ----------
    scores : Scores

    Examples
    --------
    >>> round(wauc([1, 1, 0, 0], [9, 6, 7, 2]), 4)
    0.8214
    """
    corners = scores.once(find_corners)
    below_knee = WAUC_KNEE * (1 - _mean_height(corners.tp, corners.fp, WAUC_KNEE))
    return (auc(scores) + below_knee) / (1 + WAUC_KNEE)


def _mean_height(x: Array, y: Array, share: float) -> float:
    """The mean of ``y / y[-1]`` along the line through the points, over the first share of x."""
    limit = share * float(x[-1])
    end = int(x.searchsorted(limit))
    xs, ys = x[: end + 1].astype(np.float64), y[: end + 1].astype(np.float64)
    ys[-1] = ys[-2] + (ys[-1] - ys[-2]) * ((limit - xs[-2]) / (xs[-1] - xs[-2]))
    xs[-1] = limit
    return float(np.trapezoid(ys, xs / limit) / y[-1])
