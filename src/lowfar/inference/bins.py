"""A few hundred score bins that keep both tails of both classes exact.

They serve to estimate variances, never a metric's value.
"""

import math
from dataclasses import dataclass

import numpy as np

from lowfar.core.arrays import Array, Floats
from lowfar.core.counts import distinct, run_starts
from lowfar.core.ranked import RankedScores
from lowfar.core.scores import Scores

HUGE = 10_000_000


@dataclass(frozen=True)
class Bins:
    """Each class's positions at the edges of the same bins, from 0 to its length."""

    positives: Array
    negatives: Array


def find_bins(scores: Scores, fineness: int) -> Bins:
    """A bin holds about ``1 / fineness`` of the rows between it and a class's nearer end."""
    classes = scores.both_classes()
    return _bins_at(classes, [_knots(ranked.values, fineness) for ranked in classes], 1)


def rank_bins(scores: Scores, fineness: int) -> Bins:
    """For a variance that depends on ranks alone.

    Beside a huge class, finer knots of the other class serve as well, each in a bin of its own.
    That spares a streamed class a pass to find its own.
    """
    classes = scores.both_classes()
    small, large = sorted(classes, key=len)
    if len(large) < max(HUGE, 10 * len(small)) or large.sources or large.weights is not None:
        return find_bins(scores, fineness)
    ends = large.values.take(np.array([0, -1]))
    return _bins_at(classes, [_knots(small.values, 4 * fineness), ends], 0)


def _bins_at(classes: tuple[RankedScores, RankedScores], found: list[Array], shared: int) -> Bins:
    """A knot with more than ``shared`` rows, as a tied score has, gets a bin of its own."""
    knots = distinct(*found)
    starts, stops = (
        np.array([ranked.values.searchsorted(knots, side) for ranked in classes])
        for side in ("left", "right")
    )
    is_tied = (stops - starts).sum(axis=0) > shared
    # Both classes' positions rise together, so each can be sorted alone.
    edges = np.concatenate([starts, stops[:, is_tied], stops[:, -1:]], axis=1)
    edges.sort()
    return Bins(*edges.take(run_starts(edges[0] + edges[1]), axis=1))


def _knots(values: Array, fineness: int) -> Array:
    count = math.ceil(fineness * math.log1p(len(values) / 2 / fineness))
    depths = (fineness * np.expm1(np.arange(count) / fineness)).astype(np.intp)
    return values.take(np.concatenate([depths, -1 - depths]))


def share_from(ranked: RankedScores, cuts: Array) -> Floats:
    """The share of a class from each position up."""
    return np.asarray(ranked.count_from(cuts) / ranked.total)
