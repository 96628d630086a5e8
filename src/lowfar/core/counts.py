"""The count kernel: where one sorted class falls among the other, and the ROC that follows."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from lowfar.core.arrays import Array
from lowfar.core.ranked import RankedScores
from lowfar.core.sorted_values import SortedValues
from lowfar.core.sorting import gathered
from lowfar.core.threads import blocks, on_both

# A search confined to a few thousand neighbours stays in the cache and takes fewer steps.
_SEARCH_BLOCK = 4096


def positions(haystack: SortedValues, needles: Array) -> tuple[Array, Array]:
    """For each sorted needle, how many of the sorted haystack lie below it, and at or below it.

    With no tie between the two, the same array is returned twice.
    """
    if not isinstance(haystack, np.ndarray):
        return haystack.searchsorted(needles), haystack.searchsorted(needles, "right")
    if len(needles) > _SEARCH_BLOCK // 2 and _mostly_repeats(needles):
        starts = run_starts(needles)
        repeats = np.diff(starts, append=len(needles))
        below, through = positions(haystack, needles.take(starts))
        return below.repeat(repeats), through.repeat(repeats)
    below = _search(haystack, needles, "left")
    if not len(haystack) or not len(tied := (gathered(haystack, below) == needles).nonzero()[0]):
        return below, below
    through = below.copy()
    through[tied] = _search(haystack, needles.take(tied), "right")
    return below, through


def _mostly_repeats(values: Array) -> bool:
    step = len(values) // 64
    return bool(np.count_nonzero(values[1::step] == values[:-1:step]) > 32)


def _search(haystack: Array, needles: Array, side: Literal["left", "right"]) -> Array:
    if len(needles) <= 4 * _SEARCH_BLOCK:
        return haystack.searchsorted(needles, side)
    edges = haystack.searchsorted(np.append(needles[::_SEARCH_BLOCK], needles[-1]), side).tolist()
    every = list(zip(blocks(0, len(needles), _SEARCH_BLOCK), pairwise(edges), strict=True))
    found = np.empty(len(needles), dtype=np.intp)

    def search(own: list[tuple[slice, tuple[int, int]]]) -> None:
        for rows, (low, high) in own:
            np.add(haystack[low:high].searchsorted(needles[rows], side), low, out=found[rows])

    # Searches in a long array mostly wait on memory, so even a few repay a thread. They are slowest
    # where the needles are sparse, so the threads take turns.
    on_both(search, every[::2], every[1::2], len(needles) + len(haystack) // 16)
    return found


def run_starts(values: Array) -> Array:
    """The position at which each distinct value of a sorted array begins."""
    is_start = np.empty(len(values), dtype=bool)
    is_start[:1] = True
    np.not_equal(values[1:], values[:-1], out=is_start[1:])
    return is_start.nonzero()[0]


def distinct(*parts: Array) -> Array:
    """The sorted distinct values of all parts. It is quicker than ``np.unique``."""
    values = np.concatenate(parts)
    values.sort()
    return values.take(run_starts(values))


@dataclass(frozen=True)
class Corners:
    """Counts at every point where the ROC can bend, from flagging nothing to flagging everything.

    Straight lines between them are the exact interpolated ROC. A point may be repeated.
    """

    tp: Array
    fp: Array


def find_corners(positives: RankedScores, negatives: RankedScores) -> Corners:
    mirrored = negatives.is_scarcer(positives)
    small, large = (negatives, positives) if mirrored else (positives, negatives)
    values = small.values[:]
    starts = run_starts(values)
    # Positions in each class: 0, both ends of each of the smaller class's scores, the length.
    of_small, of_large = np.empty((2, 2 * len(starts) + 2), dtype=np.intp)
    of_small[1:-1:2], of_small[2:-2:2] = starts, starts[1:]
    of_small[0], of_small[-2:] = 0, len(small)
    of_large[1:-1:2], of_large[2:-1:2] = positions(large.values, values.take(starts))
    of_large[0], of_large[-1] = 0, len(large)
    counts = small.count_from(of_small[::-1]), large.count_from(of_large[::-1])
    return Corners(*counts[:: -1 if mirrored else 1])
