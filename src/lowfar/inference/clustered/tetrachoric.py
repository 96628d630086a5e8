"""Between the correlation of two normal scores and that of their errors (Pearson 1900)."""

import numpy as np
from numpy.typing import ArrayLike

from lowfar.core.arrays import Floats


def error_icc(rate: ArrayLike, rho: ArrayLike) -> Floats:
    """The correlation of two errors of this rate, whose normal scores correlate by ``rho``.

    >>> round(float(error_icc(0.01, 0.3)), 6)
    0.046094
    """
    from scipy.special import ndtri, owens_t

    rate, rho = np.minimum(rate, np.subtract(1, rate)), np.asarray(rho)
    disagreeing = 2 * owens_t(ndtri(rate), np.sqrt((1 - rho) / (1 + rho)))
    return np.asarray(np.maximum(1 - disagreeing / (rate * (1 - rate)), 0))


def tetrachoric(rate: Floats, icc: Floats) -> Floats:
    """The inverse of ``error_icc``, from 0 to 1."""
    from scipy.special import ndtri, owens_t

    cut, wanted = ndtri(rate), (1 - icc.clip(0, 1)) * rate * (1 - rate) / 2
    # Owen's T is concave in its second argument, so Newton's steps rise steadily to the root.
    slope = np.zeros_like(rate)
    for _ in range(30):
        stretch = 1 + slope**2
        step = (wanted - owens_t(cut, slope)) * 2 * np.pi * stretch * np.exp(cut**2 * stretch / 2)
        slope += step
        if step.max(initial=0) < 1e-5:
            break
    return np.asarray(np.maximum((1 - slope**2) / (1 + slope**2), 0))
