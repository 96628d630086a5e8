"""Confidence levels, and exact binomial limits for counts that need not be whole."""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from lowfar.core.arrays import Floats
from lowfar.core.errors import must_be
from lowfar.core.rates import scaled_number
from lowfar.wording.language import Flag


def parse_confidence(confidence: float | str) -> float:
    level = scaled_number(confidence)
    if not 0.5 <= level <= 0.999999:
        raise must_be("bad_confidence", Flag("--confidence"), "from 50% to 99.9999%", confidence)
    return level


def normal_quantile(confidence: float) -> float:
    """1.96 for a two-sided 95%."""
    return -NormalDist().inv_cdf((1 - confidence) / 2)


def student_quantile(z: float, df: float) -> float:
    """Student's quantile at the level of the normal quantile ``z``."""
    from scipy.special import ndtr, stdtrit

    return z if math.isinf(df) else -float(stdtrit(df, float(ndtr(-z))))


def rate_limit(share: ArrayLike, trials: ArrayLike, z: ArrayLike, side: ArrayLike) -> Floats:
    """The lower (side -1) or upper Clopper-Pearson limit, at the one-sided level of ``z``."""
    from scipy.special import betaincinv, ndtr

    events: Floats = np.multiply(np.minimum(np.maximum(share, 0.0), 1.0), trials)
    is_upper = np.greater(side, 0)
    others: Floats = np.subtract(trials, events)
    above, below = np.where(is_upper, events + 1, events), np.where(is_upper, others, others + 1)
    level: Floats = ndtr(np.multiply(z, side))
    limit = betaincinv(above, below, level)
    return np.where(above > 0, np.where(below > 0, limit, 1.0), 0.0)
