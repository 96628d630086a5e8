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
    #: How many sources each trial has, or one number for all.
    sources_each: Array | int

    def sums(self, values: Floats | None, rows: slice) -> list[float]:
        """Of a value for each of these rows, or of 1: the three totals of ``Sums``."""
        weighted = squared = values
        if self.weights is not None:
            weighted = _times(self.weights[rows], values)
            squared = weighted * self.weights[rows]
        total = len(self.values[rows]) if weighted is None else weighted.sum()
        squares = total if squared is weighted or squared is None else squared.sum()
        if isinstance(self.sources_each, int):
            return [total, squares, squares * self.sources_each]
        return [total, squares, _times(self.sources_each[rows], squared).sum()]


class Tallies:
    def __init__(self, ranked: RankedScores) -> None:
        # A strong reference would keep the class alive in the cache of its design.
        self._class = weakref.proxy(ranked)
        self._total = ranked.stand_in.total
        #: In rising order. Some may have no trial in this class.
        self.codes = _codes_of(ranked.stand_in)
        self._held = list(self._read_pieces()) if ranked.is_held else None

        #: Each source's share of the class, on each side.
        self.sizes_by_side = np.zeros((max(ranked.sides, 1), len(self.codes)))
        totals = np.zeros(3)
        for piece in self._pieces():
            for sizes, side in zip(self.sizes_by_side, piece.sides, strict=False):
                sizes += self._by_source(side, piece.weights) / self._total
            totals += piece.sums(None, slice(None))
        self.whole = self._scaled(totals, self.sizes_by_side.sum(axis=0))

    def _pieces(self) -> Iterable[_Piece]:
        return self._read_pieces() if self._held is None else self._held

    def _read_pieces(self) -> Iterable[_Piece]:
        for piece in self._class.stand_in.pieces():
            sides = [_positions_among(self.codes, side) for side in piece.sources]
            sources_each: Array | int = len(sides)
            if len(sides) == 2 and (is_same := sides[0] == sides[1]).any():
                sides[1], sources_each = np.where(is_same, len(self.codes), sides[1]), 2 - is_same
            yield _Piece(piece.values[:], piece.weights, sides, sources_each)

    def _by_source(self, side: Array, values: Floats | None) -> Array:
        return np.bincount(side, values, len(self.codes) + 1)[:-1]

    def _scaled(self, totals: Floats, by_source: Floats) -> Sums:
        total, squared, squared_by_side = totals
        scale = self._total**2
        return Sums(total / self._total, by_source, squared / scale, squared_by_side / scale)

    def tails(self, cuts: Array, *, upper: bool) -> Sums:
        """Of the trials at or above each score, or below it. Each tail holds the one before it."""
        table, totals = np.zeros((len(cuts), len(self.codes) + 1)), np.zeros((3, len(cuts)))
        for piece in self._pieces():
            edge = len(piece.values) if upper else 0
            for band, cut in enumerate(piece.values.searchsorted(cuts).tolist()):
                rows = slice(cut, edge) if upper else slice(edge, cut)
                weights = 1.0 if piece.weights is None else piece.weights[rows]
                for side in piece.sides:
                    np.add.at(table[band], side[rows], weights)
                totals[:, band] += piece.sums(None, rows)
                edge = cut
        for band in range(1, len(cuts)):
            table[band] += table[band - 1]
        table /= self._total
        return self._scaled(totals.cumsum(axis=1), table[:, :-1])

    def moments(self, values_of: Callable[[SortedValues], Floats]) -> tuple[Sums, Sums]:
        """Of a value for each trial, given a piece's scores, and of its square (not by source)."""
        by_source, first, second = np.zeros(len(self.codes)), np.zeros(3), np.zeros(3)
        for piece in self._pieces():
            values = values_of(piece.values)
            weighted = _times(values, piece.weights)
            for side in piece.sides:
                by_source += self._by_source(side, weighted)
            first += piece.sums(values, slice(None))
            second += piece.sums(values**2, slice(None))
        return self._scaled(first, by_source / self._total), self._scaled(second, np.empty(0))


def _times(values: Array, factors: Floats | None) -> Floats:
    return values if factors is None else values * factors


def _codes_of(ranked: RankedScores) -> Array:
    span = 1 + max(
        (int(side.max(initial=0)) for piece in ranked.pieces() for side in piece.sources),
        default=-1,
    )
    if span <= 2 * len(ranked):
        return np.arange(span)
    # A small group has few of a large table's sources.
    return distinct(*(distinct(*piece.sources) for piece in ranked.pieces()))


def _positions_among(codes: Array, side: Array) -> Array:
    is_every_code = codes[-1] == len(codes) - 1
    return side.astype(np.intp, copy=False) if is_every_code else codes.searchsorted(side)
