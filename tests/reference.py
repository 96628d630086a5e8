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
rates = st.sampled_from(["0", "0.01", "0.07", "0.1", "0.25", "0.3", "0.5", "0.6", "0.9", "1.0"])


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


def rejecting_row_by_row(positives, negatives):
    """ASVspoof's curve: (FPR, FNR) with the score last rejected. Tied positives go first."""
    rows = sorted([(score, 0) for score in positives] + [(score, 1) for score in negatives])
    points = [((1.0, 0.0), rows[0][0])]
    for count in range(1, len(rows) + 1):
        spared = sum(is_negative for _, is_negative in rows[:count])
        fpr, fnr = (len(negatives) - spared) / len(negatives), (count - spared) / len(positives)
        points.append(((fpr, fnr), rows[count - 1][0]))
    return points


def eer_asvspoof(positives, negatives):
    """(value, threshold), at the first point where the rounded rates are closest."""
    points = rejecting_row_by_row(positives, negatives)
    rates, cut = min(points, key=lambda point: abs(point[0][0] - point[0][1]))
    return sum(rates) / 2, cut


def verifier_rates(targets, nontargets, spoofs):
    """Miss, false alarm and spoof false alarm rates, where ASVspoof's scorer fixes a verifier."""
    _, cut = eer_asvspoof(targets, nontargets)
    kept = [share_from(scores, cut) for scores in (targets, nontargets, spoofs)]
    return 1 - kept[0], kept[1], kept[2]


def share_from(scores, cut):
    return Fraction(sum(int(score >= cut) for score in scores), len(scores))


def min_tdcf(bona_fide, spoofs, miss, false_alarm, spoof_false_alarm):
    """The forms of 2019 and of 2021."""
    c0 = Fraction("0.9405") * miss + Fraction("0.095") * false_alarm
    c1, c2 = Fraction("0.9405") - c0, spoof_false_alarm / 2
    least, _ = cheapest(bona_fide, spoofs, c1, c2)
    return float(least / min(c1, c2)), float((c0 + least) / (c0 + min(c1, c2)))


def min_adcf(targets, nontargets, spoofs, per_miss, per_nontarget, per_spoof):
    costs = (
        per_miss * (1 - share_from(targets, cut))
        + per_nontarget * share_from(nontargets, cut)
        + per_spoof * share_from(spoofs, cut)
        for cut in {*targets, INF}
    )
    return min(costs) / min(per_miss, per_nontarget + per_spoof)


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
