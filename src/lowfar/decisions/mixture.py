"""Telling negatives that have moved from unmoved ones with many positives among them.

Every array here holds shares of some trials beyond the same few cuts, along its last axis. More
positives raise the share at the top cut most, whereas a shift raises all alike.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from lowfar.core.arrays import Floats

#: Unless the saved positives score lower, any are taken to lie so many standard deviations up.
_SEPARATION = 2
#: One explanation is clearly the better if it leaves this many times less unexplained.
_CLEARLY = 2
_SHIFTS = np.linspace(0, 5, 501)


@dataclass(frozen=True)
class Expected:
    """The shares that a class had, and the range of those that new trials of it may have."""

    value: Floats
    low: Floats
    high: Floats


def explain_rise(
    seen: Floats, negatives: Expected, positives: Expected | None, *, usual: float, most: float
) -> Literal["none", "up", "unclear"]:
    """Whether the negatives have moved. Positives may make up the ``usual`` share, or ``most``."""
    from scipy.special import ndtr, ndtri

    weakest = ndtr(ndtri(negatives.value) + _SEPARATION)
    strongest = np.ones_like(weakest)
    kinds = [weakest, strongest]
    if positives:
        kinds.append(positives.value)
        weakest = np.minimum(weakest, positives.low)
    if not _can_mix(seen, negatives, weakest, strongest, most):
        return "up"
    if len(seen) == 1:
        return "unclear"
    # Where the ranges are wide they admit both explanations, and only the shape can decide.
    by_shift = _misfit(seen, ndtr(ndtri(negatives.value) + _SHIFTS[:, None]))
    by_mixture = min(_misfit(seen, _mixed(negatives.value, kind, most)) for kind in kinds)
    if _CLEARLY * by_shift < by_mixture:
        return "up"
    is_as_before = positives and _can_mix(seen, negatives, positives.low, positives.high, usual)
    return "none" if is_as_before and _CLEARLY * by_mixture < by_shift else "unclear"


def _mixed(negatives: Floats, positives: Floats, most: float) -> Floats:
    """A row for each prevalence from 0 to ``most``."""
    return np.linspace(negatives, negatives + min(most, 1) * (positives - negatives), 501)


def _can_mix(seen: Floats, negatives: Expected, low: Floats, high: Floats, most: float) -> bool:
    """Whether some prevalence of positives, with shares from ``low`` to ``high``, gives these."""
    lows, highs = _mixed(negatives.low, low, most), _mixed(negatives.high, high, most)
    is_within = (lows <= seen) & (seen <= highs)
    return bool(is_within.all(axis=1).any())


def _misfit(seen: Floats, candidates: Floats) -> float:
    """The distance to the nearest row, on the arcsine scale, where all shares err alike."""
    angles = np.arcsin(np.sqrt(candidates.clip(0, 1))) - np.arcsin(np.sqrt(seen))
    return float(np.linalg.norm(angles, axis=1).min())
