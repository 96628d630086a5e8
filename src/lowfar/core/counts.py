"""The count kernel: where one sorted class falls among the other, and the ROC that follows."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from lowfar.core.arrays import Array
from lowfar.core.ranked import RankedScores
from lowfar.core.threads import blocks, in_halves, on_both

# A search confined to a few thousand neighbours stays in the cache and takes fewer steps.
_SEARCH_BLOCK = 4096
_STRETCH = 16384


def positions(haystack: Array, needles: Array) -> tuple[Array, Array]:
    """For each sorted needle, how many of the sorted haystack lie below it, and at or below it.

    With no tie between the two, the same array is returned twice.
    """
    if not isinstance(haystack, np.ndarray):
        return haystack.searchsorted(needles), haystack.searchsorted(needles, "right")
    if len(needles) <= _STRETCH or not len(haystack):
        below = haystack.searchsorted(needles)
        tied = len(haystack) and _any_tie(haystack, needles, below)
        return below, haystack.searchsorted(needles, "right") if tied else below

    below = np.empty(len(needles), dtype=np.intp)
    through = np.empty(len(needles), dtype=np.intp)

    def search(start: int, stop: int) -> list[slice]:
        untied = []
        for rows in blocks(start, stop):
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


def twice_wins(first: Array, second: Array) -> int:
    """Over all pairs from two sorted arrays: 2 where ``first`` is higher and 1 for a tie."""
    # A class that is not in memory is searched, never sliced, if the other one is in memory.
    one_held = isinstance(first, np.ndarray) != isinstance(second, np.ndarray)
    if one_held or (isinstance(first, np.ndarray) and len(first) + len(second) <= 4 * _STRETCH):
        return _twice_wins_directly(first, second)

    # Cut the score range into short stretches. Pairs from different stretches, or tied at a
    # cut, follow from the sizes alone; inside a stretch only the scarcer class is searched for.
    cuts = np.sort(np.concatenate([first[::_STRETCH], second[::_STRETCH]]))
    cuts = cuts.take(run_starts(cuts))

    def edges(values: Array) -> Array:
        around = np.column_stack([values.searchsorted(cuts), values.searchsorted(cuts, "right")])
        return np.append(around, len(values))

    ours, theirs = edges(first), edges(second)
    sizes, rivals = np.diff(ours), np.diff(theirs)
    # As Python integers, since billions of trials in each class make more pairs than int64 holds.
    many = sizes.astype(object)
    wins = int(2 * many @ theirs[:-1].astype(object) + many[::2] @ rivals[::2].astype(object))
    mixed = [at for at in np.flatnonzero(np.minimum(sizes, rivals)).tolist() if at % 2]

    def inside(stretches: list[int]) -> int:
        return sum(
            _twice_wins_directly(
                first[ours[at] : ours[at + 1]], second[theirs[at] : theirs[at + 1]]
            )
            for at in stretches
        )

    searches = int(np.minimum(sizes, rivals)[1::2].sum())
    return wins + sum(on_both(inside, mixed[::2], mixed[1::2], 4 * searches))


def _twice_wins_directly(first: Array, second: Array) -> int:
    is_held = isinstance(first, np.ndarray)
    if not is_held or (isinstance(second, np.ndarray) and len(first) > len(second)):
        return 2 * len(first) * len(second) - _twice_wins_directly(second, first)
    below, through = positions(second, first)
    step = 2**62 // (len(second) + 1)
    once = _total(below, step)
    return once + (once if through is below else _total(through, step))


def _total(counts: Array, step: int) -> int:
    """``step`` of them at a time, so that int64 cannot overflow."""
    if len(counts) <= step:
        return int(counts.sum())
    return sum(int(counts[at : at + step].sum()) for at in range(0, len(counts), step))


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
    mirrored = negatives.is_scarcer(positives)
    small, large = (negatives, positives) if mirrored else (positives, negatives)
    values = small.values[:]
    starts = run_starts(values)
    below, through = positions(large.values, values.take(starts))

    def counts(ranked: RankedScores, at: Array, above: Array) -> Array:
        cuts = np.empty(2 * len(starts) + 2, dtype=np.intp)
        cuts[0], cuts[1:-1:2], cuts[2:-1:2], cuts[-1] = len(ranked), above[::-1], at[::-1], 0
        return np.asarray(ranked.count_from(cuts))

    of_small = counts(small, starts, np.append(starts[1:], len(small)))
    of_large = counts(large, below, through)
    return Corners(of_large, of_small) if mirrored else Corners(of_small, of_large)
