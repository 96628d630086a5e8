"""The count kernel: where one sorted class falls among the other, and the ROC that follows."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from lowfar.core.arrays import Array
from lowfar.core.ranked import RankedScores
from lowfar.core.sorted_values import SortedValues
from lowfar.core.threads import BLOCK, blocks, on_both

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
    if len(needles) <= 4 * _SEARCH_BLOCK or not len(haystack):
        below = haystack.searchsorted(needles)
        tied = len(haystack) and _any_tie(haystack, needles, below)
        return below, haystack.searchsorted(needles, "right") if tied else below

    below = np.empty(len(needles), dtype=np.intp)
    through = np.empty(len(needles), dtype=np.intp)

    def search(own: list[slice]) -> list[slice]:
        untied = []
        for rows in own:
            _search_blocks(haystack, needles[rows], below[rows])
            if _any_tie(haystack, needles[rows], below[rows]):
                _pass_ties(haystack, needles[rows], below[rows], through[rows])
            else:
                untied.append(rows)
        return untied

    # Searches in a long array mostly wait on memory, so even a few repay a thread. They are slowest
    # where the needles are sparse, so the threads take turns.
    every = list(blocks(0, len(needles), min(max(len(needles) // 32, _SEARCH_BLOCK), BLOCK)))
    first, second = on_both(search, every[::2], every[1::2], len(needles) + len(haystack) // 16)
    untied = first + second
    if len(untied) == len(every):
        return below, below
    for rows in untied:
        through[rows] = below[rows]
    return below, through


def _mostly_repeats(values: Array) -> bool:
    step = len(values) // 64
    return bool(np.count_nonzero(values[1::step] == values[:-1:step]) > 32)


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
