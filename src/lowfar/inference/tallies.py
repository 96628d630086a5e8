"""Sums over a class's trials, source by source. Nothing else in inference reads a trial's source.

Every sum adds up over the pieces of a class and is asked for by score, so a class that is too
large to hold gives the same answers as one in memory. Weights are scaled to add up to 1.
"""

import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from lowfar.core.arrays import Array, Floats
from lowfar.core.counts import distinct
from lowfar.core.ranked import RankedScores
from lowfar.core.sorted_values import SortedValues

#: Codes that leave more gaps than this for each trial are sorted, rather than put in a table.
_SPARSE = 8


@dataclass(frozen=True)
class Sums:
    """Of a weighted quantity. For several quantities, each field has one more axis in front."""

    total: Floats
    #: In the order of ``Tallies.codes``. A trial between two sources counts for both.
    by_source: Floats
    #: With the weights squared; and the same, a trial counting once for each of its sources.
    squared: Floats
    squared_by_side: Floats


@dataclass(frozen=True)
class _Piece:
    values: Array
    weights: Floats | None
    #: Positions among the codes. Where both sides are one source, the second is past the last.
    sides: list[Array]


class Tallies:
    def __init__(self, ranked: RankedScores) -> None:
        # A strong reference would keep the class alive in the cache of its design.
        self._class = weakref.proxy(ranked)
        self.codes: Array = np.empty(0, dtype=np.intp)
        for piece in ranked.stand_in.pieces():
            self.codes = distinct(self.codes, *map(_codes_in_use, piece.sources))
        self._held = list(self._read_pieces()) if ranked.is_held else None
        self._total = ranked.stand_in.total

        #: Each source's share of the class, on each side.
        self.sizes_by_side = np.zeros((max(ranked.sides, 1), len(self.codes)))
        squares = np.zeros(2)
        for piece in self._pieces():
            for sizes, side in zip(self.sizes_by_side, piece.sides, strict=False):
                sizes += self._by_source(side, piece.weights) / self._total
            squares += [part.sum() for part in self._squared_weights(piece, slice(None))]
        self.whole = Sums(np.ones(()), self.sizes_by_side.sum(axis=0), *squares / self._total**2)

    def _pieces(self) -> Iterable[_Piece]:
        return self._read_pieces() if self._held is None else self._held

    def _read_pieces(self) -> Iterable[_Piece]:
        for piece in self._class.stand_in.pieces():
            sides = [_positions_among(self.codes, side) for side in piece.sources]
            if len(sides) == 2:
                sides[1] = np.where(sides[0] == sides[1], len(self.codes), sides[1])
            yield _Piece(piece.values[:], piece.weights, sides)

    def _by_source(self, side: Array, values: Floats | None) -> Array:
        return np.bincount(side, values, len(self.codes) + 1)[:-1]

    def _squared_weights(self, piece: _Piece, rows: slice) -> tuple[Array, Array]:
        """For each of these rows, as the last two fields of ``Sums`` count them."""
        if piece.weights is None:
            squares = np.ones(len(piece.values[rows]), dtype=np.int8)
        else:
            squares = piece.weights[rows] ** 2
        if len(piece.sides) < 2:
            return squares, squares
        return squares, squares + squares * (piece.sides[1][rows] < len(self.codes))

    def tails(self, cuts: Array, *, upper: bool) -> Sums:
        """Of the trials at or above each score, or below it. Each tail holds the one before it."""
        width = len(self.codes) + 1
        table, totals = np.zeros((len(cuts), width)), np.zeros((3, len(cuts)))
        for piece in self._pieces():
            edge = len(piece.values) if upper else 0
            for band, cut in enumerate(piece.values.searchsorted(cuts).tolist()):
                rows = slice(cut, edge) if upper else slice(edge, cut)
                weights = None if piece.weights is None else piece.weights[rows]
                for side in piece.sides:
                    table[band] += np.bincount(side[rows], weights, width)
                if weights is None:
                    totals[:2, band] += abs(cut - edge)
                else:
                    squares, by_side = self._squared_weights(piece, rows)
                    totals[:, band] += weights.sum(), squares.sum(), by_side.sum()
                edge = cut
        by_source = table.cumsum(axis=0, out=table)[:, :-1]
        total, squared, squared_by_side = totals.cumsum(axis=1)
        if self._class.stand_in.weights is None:
            squared_by_side = by_source.sum(axis=1) if len(self.codes) else squared
        by_source /= self._total
        scale = self._total**2
        return Sums(total / self._total, by_source, squared / scale, squared_by_side / scale)

    def moments(self, values_of: Callable[[SortedValues], Floats]) -> tuple[Sums, Sums]:
        """Of a value for each trial, given a piece's scores, and of its square (not by source)."""
        by_source, totals = np.zeros(len(self.codes)), np.zeros((2, 3))
        for piece in self._pieces():
            values = values_of(piece.values)
            weighted = values if piece.weights is None else values * piece.weights
            for side in piece.sides:
                by_source += self._by_source(side, weighted)
            totals[:, 0] += _sum_and_square(weighted, values)
            for column, factors in enumerate(self._squared_weights(piece, slice(None)), 1):
                totals[:, column] += _sum_and_square(factors * values, values)
        first, second = totals / [self._total, self._total**2, self._total**2]
        return (
            Sums(first[0], by_source / self._total, first[1], first[2]),
            Sums(second[0], np.empty(0), second[1], second[2]),
        )


def _sum_and_square(weighted: Floats, values: Floats) -> tuple[float, float]:
    # For a long dot product BLAS would start threads, which costs more than the sum.
    return weighted.sum(), np.einsum("i,i", weighted, values)


def _codes_in_use(side: Array) -> Array:
    if side.max(initial=0) > _SPARSE * len(side):
        return distinct(side)
    return np.flatnonzero(np.bincount(side))


def _positions_among(codes: Array, side: Array) -> Array:
    span = int(codes.max(initial=-1)) + 1
    if span == len(codes):
        return side.astype(np.intp, copy=False)
    if span > _SPARSE * len(side):
        return codes.searchsorted(side)
    table = np.empty(span, dtype=np.intp)
    table[codes] = np.arange(len(codes))
    return table.take(side)
