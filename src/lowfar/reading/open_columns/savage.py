"""Savage scores, which weigh the tail: -ln(1 - u), where u is a score's rank as a share."""

from typing import Any

import numpy as np
import polars as pl

from lowfar.core.arrays import Array, Floats
from lowfar.core.sorting import sort_with_order
from lowfar.core.threads import blocks

#: A larger class is ranked by its scores' levels, which needs no sort.
MOST_SORTED = 2**19
LEVELS = 2**16
#: The most groups whose levels are counted at once.
MOST_COUNTED, _FEW_GROUPS = 256, 32


def savage(rank: Any, size: Any) -> Floats:
    """Ranks run from 1, and rise toward the class's errors."""
    scores: Floats = -np.log1p(-rank / (size + 1))
    return scores


def savage_within(scores: Array, strata: Array) -> Floats:
    """Tied scores share their mean rank, so the order of the rows changes nothing."""
    if len(scores) > MOST_SORTED and strata.max() < MOST_COUNTED:
        levels = levels_of(scores)
        if (table := savage_table(count_levels(levels, strata))) is not None:
            return table[strata, levels]
    ordered, order = sort_with_order(scores)
    sizes = np.bincount(strata)
    if len(sizes) > 1:
        by_stratum = strata[order].argsort(kind="stable")
        ordered, order = ordered[by_stratum], order[by_stratum]
    offsets = sizes.cumsum() - sizes
    is_first = np.concatenate([[True], ordered[1:] != ordered[:-1]])
    is_first[offsets] = True
    starts = is_first.nonzero()[0]
    ties = np.diff(starts, append=len(scores))
    own = strata[order[starts]] if len(sizes) > 1 else 0
    found = np.empty(len(scores))
    found[order] = savage(starts - offsets[own] + (ties + 1) / 2, sizes[own]).repeat(ties)
    return found


def levels_of(scores: Array, rows: Array | None = None) -> Array:
    """The first 16 bits of each as a float32, as a number that rises with the score."""
    levels = np.empty(len(scores if rows is None else rows), np.uint16)
    for block in blocks(0, len(levels)):
        own = scores[block] if rows is None else scores.take(rows[block])
        with np.errstate(over="ignore"):
            short = own.astype(np.float32) + np.float32(0)  # Minus zero ties with zero.
        bits = short.view(np.int32) >> 16
        # Negative floats are stored as a size, so their bits are flipped.
        levels[block] = bits ^ (bits >> 15 | LEVELS // 2)
    return levels


def count_levels(levels: Array, groups: Array | None = None) -> pl.DataFrame:
    """Each ``level`` that a ``stratum``, which is one of the groups, has ``n`` times."""
    count, present = 1 if groups is None else int(groups.max()) + 1, np.arange(LEVELS)
    if count > _FEW_GROUPS:  # Few levels occur, and only those are given room.
        occurs = np.zeros(LEVELS, bool)
        occurs[levels] = True
        levels, present = (occurs.cumsum() - 1).astype(np.uint16)[levels], present[occurs]
    counts, width = np.zeros(count * len(present), np.int64), np.intp(len(present))
    for rows in blocks(0, len(levels)):
        own = levels[rows] if groups is None else groups[rows] * width + levels[rows]
        np.add.at(counts, own, 1)
    found = np.flatnonzero(counts)
    strata, places = np.divmod(found, width)
    return pl.DataFrame({"stratum": strata, "level": present[places], "n": counts[found]})


def savage_table(counted: pl.DataFrame, width: int = LEVELS) -> Floats | None:
    """By stratum and level, unless one level ties over a twentieth of its stratum's scores."""
    strata, levels, n = (counted[name].to_numpy() for name in ("stratum", "level", "n"))
    counts = np.zeros((strata.max() + 1, width))
    np.add.at(counts, (strata, levels), n)
    sizes = counts.sum(axis=1, keepdims=True)
    if (counts > sizes / 20).any():
        return None
    return savage(counts.cumsum(axis=1) - (counts - 1) / 2, sizes)


def excess_kurtosis(values: Floats, counts: Array | None = None) -> float:
    """Of values that each stand so many times."""
    mean, second, fourth = np.average(values, weights=counts), 0.0, 0.0
    for rows in blocks(0, len(values)):
        squares = np.square(values[rows] - mean)
        weighted = squares if counts is None else squares * counts[rows]
        second, fourth = second + float(weighted.sum()), fourth + float(weighted @ squares)
    size = len(values) if counts is None else int(counts.sum())
    return size * fourth / second**2 - 3 if second else 0
