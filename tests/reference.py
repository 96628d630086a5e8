"""Slow definitions in exact fractions, from the formulas. They share no code with lowfar."""

from fractions import Fraction
from itertools import pairwise

from hypothesis import strategies as st

INF = float("inf")
score_values = st.one_of(
    st.integers(-3, 3).map(float),
    st.integers(-3, 3).map(float),
    st.sampled_from([INF, -INF, -0.0]),
    st.floats(allow_nan=False),
)
class_scores = st.lists(score_values, min_size=1, max_size=25)
rates = st.sampled_from(["0", "0.01", "0.07", "0.1", "0.25", "0.3", "0.5", "0.6", "0.9", "1"])


def roc(positives, negatives):
    """(threshold, FPR, TPR) from flagging nothing, whose threshold is None, to everything."""
    points = [(None, Fraction(0), Fraction(0))]
    for cut in sorted({*positives, *negatives}, reverse=True):
        fpr = Fraction(sum(score >= cut for score in negatives), len(negatives))
        tpr = Fraction(sum(score >= cut for score in positives), len(positives))
        points.append((cut, fpr, tpr))
    return points


def auc(positives, negatives):
    wins = sum(2 * (p > n) + (p == n) for p in positives for n in negatives)
    return Fraction(wins, 2 * len(positives) * len(negatives))


def average_precision(positives, negatives):
    def precision(cut):
        tp = sum(score >= cut for score in positives)
        return Fraction(tp, tp + sum(score >= cut for score in negatives))

    return sum(map(precision, positives)) / len(positives)


def best_point(positives, negatives, cap):
    within = [point for point in roc(positives, negatives) if point[1] <= Fraction(cap)]
    return max(within, key=lambda point: point[2])


def fpr_at(positives, negatives, floor):
    return min(fpr for _, fpr, tpr in roc(positives, negatives) if tpr >= Fraction(floor))


def cheapest(positives, negatives, per_fnr, per_fpr):
    """(cost, threshold), with the highest threshold among equals."""
    costs = [(per_fnr * (1 - y) + per_fpr * x, cut) for cut, x, y in roc(positives, negatives)]
    return min(costs, key=lambda pair: pair[0])


def _crossing(first, second):
    (_, x0, y0), (_, x1, y1) = first, second
    return x0 + (x1 - x0) * (1 - y0 - x0) / (x1 - x0 + y1 - y0)


def eer(positives, negatives):
    pairs = pairwise(roc(positives, negatives))
    return next(_crossing(a, b) for a, b in pairs if b[1] + b[2] >= 1)


def eer_nearest(positives, negatives):
    """(value, threshold)."""
    cut, fpr, tpr = min(roc(positives, negatives), key=lambda point: abs(1 - point[1] - point[2]))
    return (fpr + 1 - tpr) / 2, cut


def eer_hull(positives, negatives):
    points = roc(positives, negatives)
    return min(_crossing(a, b) for a in points for b in points if a[1] + a[2] < 1 <= b[1] + b[2])


def eer_kaldi(positives, negatives):
    targets, others = sorted(positives), sorted(negatives)
    for k in range(len(targets) - 1):
        if others[len(others) - 1 - len(others) * k // len(targets)] < targets[k]:
            return Fraction(k, len(targets))
    return Fraction(len(targets) - 1, len(targets))


def area(positives, negatives, *, up_to=1, ceiling=1):
    """The integral of min(TPR, ceiling) over FPR from 0 to ``up_to``."""
    total = Fraction(0)
    for (_, x0, y0), (_, x1, y1) in pairwise(roc(positives, negatives)):
        if x0 >= up_to or x0 == x1:
            continue
        slope, end = (y1 - y0) / (x1 - x0), min(x1, up_to)
        knee = min(max(x0 + (ceiling - y0) / slope, x0), end) if slope else end
        for left, right in ((x0, knee), (knee, end)):
            total += (right - left) * min(y0 + slope * ((left + right) / 2 - x0), ceiling)
    return total
