"""Exact binomial tails and limits, for effective counts that need not be whole."""

from statistics import NormalDist
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from lowfar.core.arrays import Floats
from lowfar.core.errors import InputError
from lowfar.core.rates import parse_rate

#: Which limit of an interval: -1 is the lower and 1 the upper.
Side: TypeAlias = Literal[-1, 1]
SIDES: tuple[Side, Side] = (-1, 1)


def parse_confidence(confidence: float | str) -> float:
    level = parse_rate(confidence, "The confidence", ends=False)
    if not 0.5 <= level <= 0.999999:
        raise InputError(
            f"The confidence must be from 50% to 99.9999%, such as 0.95, not {confidence!r}."
        )
    return level


def normal_deviate(confidence: float) -> float:
    """1.96 for a two-sided 95%."""
    return -NormalDist().inv_cdf((1 - confidence) / 2)


def tail(count: ArrayLike, trials: float, rate: float, side: Side) -> Floats:
    """The chance of at most (side -1) or at least (side 1) ``count`` events."""
    from scipy.special import betainc

    events = np.asarray(count, dtype=np.float64)
    if side > 0:
        return np.where(events > 0, betainc(events, trials - events + 1, rate), 1.0)
    return np.where(events < trials, betainc(trials - events, events + 1, 1 - rate), 1.0)


def rate_limit(share: ArrayLike, trials: float, z: ArrayLike, side: Side) -> Floats:
    """The Clopper-Pearson limit whose one-sided level is that of the normal deviate ``z``."""
    from scipy.special import betaincinv, ndtr

    events = np.minimum(np.maximum(share, 0.0), 1.0) * trials
    level = ndtr(np.multiply(z, side))
    if side > 0:
        return np.where(events < trials, betaincinv(events + 1, trials - events, level), 1.0)
    return np.where(events > 0, betaincinv(events, trials - events + 1, level), 0.0)
