"""Counts at evenly spaced thresholds, for figures whose axis is the score."""

import math
from dataclasses import dataclass

import numpy as np

from lowfar.core.arrays import Array, Floats
from lowfar.core.direction import Cutoff, orient
from lowfar.core.scores import Scores
from lowfar.evaluation.curves.sampling import Rates, sampled_scores

_STEPS_IN_A_BIN = 10
_SHARES = np.linspace(0.01, 0.99, 50)
_FEWEST_BINS, _MOST_BINS = 16, 64
#: Outliers further than this many spans from the middle 98% of each class do not widen the axis.
_REACH = 0.6
#: Beyond this, the arithmetic of an axis overflows.
_LARGEST = 1e300
#: The widest ratio of a logarithmic axis. P-values reach 1e-300, which would hide the negatives.
_WIDEST = 1e16


@dataclass(frozen=True, kw_only=True, eq=False)
class Sweep:
    #: What was taken from each threshold, so that large close scores stay apart as floats.
    origin: int | float
    thresholds: Floats
    rates: Rates
    edges: Floats
    #: The share of the class in each bin; NaN for an absent class.
    positives: Floats
    negatives: Floats
    #: Trials beyond both ends, infinite scores among them.
    outside: float
    #: Whether the thresholds are evenly spaced on a logarithmic axis.
    is_logarithmic: bool


def sweep(scores: Scores, deployed: Cutoff) -> Sweep | None:
    """``None`` if hardly a score is finite, or if only the highest events have scores."""
    classes = [ranked for ranked in (scores.positives, scores.negatives) if len(ranked)]
    ranked = np.array([[x.nth_highest(share * x.total) for share in _SHARES] for x in classes])
    quantiles = orient(ranked, scores.higher_means)
    powers = _logarithmic_window(quantiles)
    window = powers or _window(scores, quantiles, deployed)
    if window is None or scores.negatives.exact_at is not None:
        return None
    low, high = window
    smaller = min(map(len, classes))
    bins = min(max(math.isqrt(4 * smaller), _FEWEST_BINS), _MOST_BINS)
    cuts, stride = _grid(low, high, bins)
    if powers:
        cuts = np.geomspace(low / 1.5, high * 1.5, len(cuts)).tolist()
    origin = low if high - low < 1e-5 * abs(low) else 0
    counts = list(map(scores.at, cuts))
    rates, thresholds = Rates.of(counts), np.array([cut - origin for cut in cuts], dtype=float)
    flagged = [(x.tp + x.fp) / (x.positives + x.negatives) for x in (counts[0], counts[-1])]
    return Sweep(
        origin=origin,
        thresholds=thresholds,
        rates=rates,
        edges=thresholds[::stride],
        positives=np.abs(np.diff(rates.tpr[::stride])),
        negatives=np.abs(np.diff(rates.fpr[::stride])),
        outside=round(1 - abs(flagged[0] - flagged[1]), 12),
        is_logarithmic=powers is not None,
    )


def _logarithmic_window(quantiles: Array) -> tuple[float, float] | None:
    """If no score is negative, and a quarter of a class would crowd a linear axis's start."""
    high = float(quantiles.max())
    if quantiles.dtype.kind != "f" or not 0 <= quantiles.min() < high < _LARGEST:
        return None
    if ((quantiles > 0) & (quantiles < high / 1000)).mean(axis=1).max() < 0.25:
        return None
    return max(float(quantiles[quantiles > 0].min()), high / _WIDEST), high


def _window(scores: Scores, quantiles: Array, deployed: Cutoff) -> tuple[float, float] | None:
    middle = [x for x in quantiles.ravel().tolist() if abs(x) < _LARGEST]
    if not middle:
        return None
    reach = _REACH * (max(middle) - min(middle)) or math.inf
    sampled = sampled_scores(scores.positives, 100) | sampled_scores(scores.negatives, 100)
    wider = (orient(score, scores.higher_means).item() for score in sampled)
    finite = (x for x in (*wider, deployed) if x is not None and abs(x) < _LARGEST)
    kept = middle + [x for x in finite if max(min(middle) - x, x - max(middle)) <= reach]
    low, high = min(kept), max(kept)
    if isinstance(middle[0], int):
        return math.floor(low), math.ceil(high)
    return float(low), float(high)


def _grid(low: float, high: float, bins: int) -> tuple[list[float], int]:
    """Thresholds from just below ``low`` to just above ``high``, and how many make a bin."""
    if isinstance(low, int) and isinstance(high, int):
        # Every bin must hold the same number of integers, or its height would mislead.
        width = (high - low) // bins + 1
        stride = min(width, _STEPS_IN_A_BIN)
        step = -(-width // stride)
        spanned = (high - low) // (step * stride) + 3
        return [low + step * at for at in range(-stride, (spanned - 1) * stride + 1)], stride
    margin = max((high - low) / 50 or abs(low) / 50 or 1.0, math.ulp(low), math.ulp(high))
    cuts = np.linspace(low - margin, high + margin, bins * _STEPS_IN_A_BIN + 1)
    return cuts.tolist(), _STEPS_IN_A_BIN
