"""Cosines that come out the same whenever they are computed.

A BLAS library rounds a product differently with the thread count, the processor and the place of a
row in its matrix. Whole numbers leave it nothing to round.
"""

import numpy as np

from lowfar.core.arrays import Array, Floats
from lowfar.core.threads import blocks

#: From this many vectors, single precision is used where it cannot break a tie.
SINGLE_FROM = 10_000
#: Two vectors shorter than 2^26 have no partial sum above 2^52, so float64 holds every one.
_LENGTH_BITS = 26
_COLUMNS_AT_A_TIME = 1024
_VECTORS_EXAMINED = 64


class Cosines:
    def __init__(self, vectors: Array) -> None:
        """Exact, unless the gallery is large, was stored in single precision and invites no tie."""
        #: Whole numbers as float64, with 1 over the length of each; or unit vectors as float32.
        self.matrix, self.scales = np.empty(vectors.shape, np.float32), None
        if len(vectors) < SINGLE_FROM or vectors.itemsize > 4 or _invites_ties(vectors):
            self.matrix = _in_whole_numbers(vectors)
            self.scales = 1 / _lengths(self.matrix)
        else:
            np.divide(vectors, _lengths(vectors)[:, None], out=self.matrix, casting="same_kind")

    def between(self, rows: slice | Array, columns: slice | Array) -> Array:
        """The float32 cosine of each of some vectors with each of some others."""
        left, right = self.matrix[rows], self.matrix[columns]
        if self.scales is None:
            return np.asarray(left @ right.T)
        left_scales, right_scales = self.scales[rows], self.scales[columns]
        scores = np.empty((len(left), len(right)), np.float32)
        for some in blocks(0, len(right), _COLUMNS_AT_A_TIME):
            scales = np.outer(left_scales, right_scales[some])
            np.multiply(left @ right[some].T, scales, out=scores[:, some], casting="same_kind")
        return scores


def _in_whole_numbers(vectors: Array) -> Array:
    """Vectors are scaled by powers of two only, so small whole numbers lose nothing."""
    whole = vectors.astype(np.float64)
    _, exponents = np.frexp(np.maximum(whole.max(axis=1), -whole.min(axis=1)))
    np.ldexp(whole, -exponents[:, None], out=whole)  # Now no square can overflow.
    _, exponents = np.frexp(_lengths(whole))
    np.ldexp(whole, _LENGTH_BITS - exponents[:, None], out=whole)
    return np.asarray(np.rint(whole, out=whole))


def _lengths(vectors: Array) -> Floats:
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64)))


def _invites_ties(vectors: Array) -> bool:
    """Whether a vector occurs twice, or the numbers are as coarse as binary or 8-bit codes."""
    if len({hash(vector.tobytes()) for vector in vectors}) < len(vectors):
        return True
    examined = vectors[:: len(vectors) // _VECTORS_EXAMINED + 1]
    magnitudes = [len(np.unique(np.abs(vector))) for vector in examined]
    return bool(np.median(magnitudes) <= 0.75 * vectors.shape[1])
