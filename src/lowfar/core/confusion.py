"""The four counts of a decision, and the ratios that follow from them."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from lowfar.core.arrays import Floats, Mask, as_weights, refuse_rows, require_length
from lowfar.core.labels import DECISIONS, class_masks, decision_masks
from lowfar.core.ranked import Count
from lowfar.core.threads import BLOCK, blocks


def ratio(part: Count, whole: Count) -> float:
    """NaN, never 0, when there is nothing to divide by."""
    return part / whole if whole else math.nan


@dataclass(frozen=True, kw_only=True)
class Confusion:
    """The outcomes of a decision. It cannot be unpacked, since tools disagree on the order.

    Attributes
    ----------
    tp, fp, fn, tn : int or float
        Exact counts, or sums of weights. The ratios below follow from them.

    Examples
    --------
    >>> counts = Confusion(tp=3, fp=1, fn=1, tn=7)
    >>> counts.tpr, counts.fpr
    (0.75, 0.125)
    """

    tp: Count
    fp: Count
    fn: Count
    tn: Count

    @property
    def positives(self) -> Count:
        return self.tp + self.fn

    @property
    def negatives(self) -> Count:
        return self.fp + self.tn

    @property
    def tpr(self) -> float:
        """TP / (TP + FN): the detection rate."""
        return ratio(self.tp, self.positives)

    @property
    def fpr(self) -> float:
        """FP / (FP + TN): the false-alarm rate."""
        return ratio(self.fp, self.negatives)

    @property
    def fnr(self) -> float:
        """FN / (FN + TP): the miss rate."""
        return ratio(self.fn, self.positives)

    @property
    def tnr(self) -> float:
        """TN / (TN + FP)."""
        return ratio(self.tn, self.negatives)

    @property
    def precision(self) -> float:
        """TP / (TP + FP). It holds at this data's class ratio only."""
        return ratio(self.tp, self.tp + self.fp)

    @property
    def accuracy(self) -> float:
        """(TP + TN) / all. Read it beside ``accuracy_flagging_nothing``."""
        return ratio(self.tp + self.tn, self.positives + self.negatives)

    @property
    def accuracy_flagging_nothing(self) -> float:
        return ratio(self.negatives, self.positives + self.negatives)

    @property
    def f1(self) -> float:
        """2 TP / (2 TP + FP + FN)."""
        return ratio(2 * self.tp, 2 * self.tp + self.fp + self.fn)

    @property
    def mcc(self) -> float:
        """Matthews's correlation of truth and decision, from -1 to 1."""
        classes = self.positives * self.negatives
        decisions = (self.tp + self.fp) * (self.tn + self.fn)
        covariance = self.tp * self.tn - self.fp * self.fn
        squared = ratio(covariance, classes) * ratio(covariance, decisions)
        return math.copysign(math.sqrt(squared), covariance)


def at_rates(positives: Count, negatives: Count, tpr: float, fpr: float) -> Confusion:
    """What classes of these sizes give when these shares of them are flagged."""
    tp, fp = tpr * positives, fpr * negatives
    return Confusion(tp=tp, fp=fp, fn=positives - tp, tn=negatives - fp)


def confusion(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    positive: object = None,
    negative: object = None,
    weights: ArrayLike | None = None,
) -> Confusion:
    """Count hard decisions against the truth.

    Parameters
    ----------
    y_true : array-like
        Each trial's label.
    y_pred : array-like
        Each trial's decision, written as the labels are, or as True for flagged. Any other code
        is refused, since it may run either way: -1 marks an outlier in scikit-learn.
    positive, negative : optional
        The labels of the two classes, needed unless they are a known pair. One may be ``"rest"``.
    weights : array-like, optional
        Each trial's weight.

    Returns
    -------
    Confusion

    Examples
    --------
    >>> confusion([1, 1, 0, 0], [1, 0, 0, 0])
    Confusion(tp=1, fp=0, fn=1, tn=2)
    """
    is_positive, kept, classes = class_masks(y_true, positive, negative)
    flagged, decided = decision_masks(y_pred, classes)
    require_length(flagged, DECISIONS, len(is_positive))
    checked = None if weights is None else as_weights(weights, len(is_positive))
    if decided is not None:
        template = "neither of the labels {positive!r} and {negative!r}"
        is_other = ~decided if kept is None else kept & ~decided
        refuse_rows(is_other, "unlike_decisions", DECISIONS, template, **vars(classes))
    if kept is not None:
        is_positive, flagged = is_positive[kept], flagged[kept]
        checked = None if checked is None else checked[kept]
    return _tally(is_positive, flagged, checked)


def _tally(is_positive: Mask, flagged: Mask, weights: Floats | None) -> Confusion:
    def count(cell: Callable[[Mask, Mask], Mask]) -> Count:
        parts = (
            (rows, cell(is_positive[rows], flagged[rows]))
            for rows in blocks(0, len(flagged), 4 * BLOCK)
        )
        if weights is None:
            return sum(int(np.count_nonzero(mask)) for _, mask in parts)
        return math.fsum(weights[rows].compress(mask).sum() for rows, mask in parts)

    return Confusion(
        tp=count(lambda truth, said: truth & said),
        fp=count(lambda truth, said: ~truth & said),
        fn=count(lambda truth, said: truth & ~said),
        tn=count(lambda truth, said: ~(truth | said)),
    )
