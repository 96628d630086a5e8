"""The count kernel: where one sorted class falls among the other, and the ROC that follows."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from lowfar.core.arrays import Array
from lowfar.core.ranked import RankedScores
from lowfar.core.threads import BLOCK, in_halves

# A search confined to a few thousand neighbours stays in the cache and takes fewer steps.
_SEARCH_BLOCK = 4096


def positions(haystack: Array, needles: Array) -> tuple[Array, Array]:
    """For each sorted needle, how many of the sorted haystack lie below it, and at or below it.

    With no tie between the two, the same array is returned twice.
    """
    if len(needles) <= _SEARCH_BLOCK or not len(haystack):
        below = haystack.searchsorted(needles)
        tied = len(haystack) and _any_tie(haystack, needles, below)
        return below, haystack.searchsorted(needles, "right") if tied else below

    below = np.empty(len(needles), dtype=np.intp)
    through = np.empty(len(needles), dtype=np.intp)

    def search(start: int, stop: int) -> list[slice]:
        untied = []
        for at in range(start, stop, BLOCK):
            rows = slice(at, min(at + BLOCK, stop))
            _search_blocks(haystack, needles[rows], below[rows])
            if _any_tie(haystack, needles[rows], below[rows]):
                _pass_ties(haystack, needles[rows], below[rows], through[rows])
            else:
                untied.append(rows)
        return untied

    untied = [rows for half in in_halves(search, len(needles)) for rows in half]
    if sum(rows.stop - rows.start for rows in untied) == len(needles):
        return below, below
    for rows in untied:
        through[rows] = below[rows]
    return below, through


def _search_blocks(haystack: Array, needles: Array, out: Array) -> None:
    edges = haystack.searchsorted(np.append(needles[::_SEARCH_BLOCK], needles[-1])).tolist()
    for block, (low, high) in enumerate(pairwise(edges)):
        rows = slice(block * _SEARCH_BLOCK, (block + 1) * _SEARCH_BLOCK)
        np.add(haystack[low:high].searchsorted(needles[rows]), low, out=out[rows])


def _any_tie(haystack: Array, needles: Array, below: Array) -> bool:
    return bool(np.count_nonzero(haystack.take(below, mode="clip") == needles))


def _pass_ties(haystack: Array, needles: Array, below: Array, out: Array) -> None:
    tied = (haystack.take(below, mode="clip") == needles).nonzero()[0]
    low, high = below[0], haystack.searchsorted(needles[-1], "right")
    out[:] = below
    out[tied] = low + haystack[low:high].searchsorted(needles[tied], "right")


def run_starts(values: Array) -> Array:
    """The position at which each distinct value of a sorted array begins."""
    is_start = np.ones(len(values), dtype=bool)
    np.not_equal(values[1:], values[:-1], out=is_start[1:])
    return is_start.nonzero()[0]


@dataclass(frozen=True)
class Corners:
    """Counts at every point where the ROC can bend, from flagging nothing to flagging everything.

    Straight lines between them are the exact interpolated ROC. A point may be repeated.
    """

    tp: Array
    fp: Array


def find_corners(positives: RankedScores, negatives: RankedScores) -> Corners:
    """Two corners for each distinct score of the smaller class: just above it, and at it."""
    mirrored = len(negatives) < len(positives)
    small, large = (negatives, positives) if mirrored else (positives, negatives)
    starts = run_starts(small.values)
    below, through = positions(large.values, small.values.take(starts))

    def counts(ranked: RankedScores, at: Array, above: Array) -> Array:
        cuts = np.empty(2 * len(starts) + 2, dtype=np.intp)
        cuts[0], cuts[1:-1:2], cuts[2:-1:2], cuts[-1] = len(ranked), above[::-1], at[::-1], 0
        return np.asarray(ranked.count_from(cuts))

    of_small = counts(small, starts, np.append(starts[1:], len(small)))
    of_large = counts(large, below, through)
    return Corners(of_large, of_small) if mirrored else Corners(of_small, of_large)
