"""Two-sided trials that share no source, for guarantees that need independent ones."""

import numpy as np

from lowfar.core.arrays import Array
from lowfar.core.ranked import RankedScores

#: Of a larger class, about this many trials are kept to choose the pairs from.
_MOST_ROWS = 2_000_000


def disjoint_pairs(ranked: RankedScores, random: np.random.Generator) -> RankedScores:
    """The trials of some pairs of sources, picked without regard to scores, each as one source."""
    sample = ranked.blind_sample
    count = max(int(side.max(initial=0)) for piece in sample.pieces() for side in piece.sources) + 1
    keys = random.integers(2**63, size=(2, count), dtype=np.uint64)
    lowest = max(1 - _MOST_ROWS / len(sample), 0) * 2.0**64
    kept = []
    for piece in sample.pieces():
        first, second = piece.sources
        # The same for every row of a pair, and unrelated between pairs.
        priority = (keys[0].take(first) ^ keys[1].take(second)) * np.uint64(0x9E3779B97F4A7C15)
        rows = priority >= lowest if lowest else slice(None)
        kept.append([column[rows] for column in (piece.values[:], first, second, priority)])
    values, first, second, priority = map(np.concatenate, zip(*kept, strict=True))
    rows = _matched_rows(first, second, priority) if len(values) else np.empty(0, np.intp)
    return RankedScores.sort(values, None, [first], rows=rows)


def _matched_rows(first: Array, second: Array, priority: Array) -> Array:
    """The rows of a maximal set of pairs with no source in common, by priority (Luby 1986)."""
    count = int(max(first.max(), second.max())) + 1
    rows = np.arange(len(first))
    is_free = np.ones(count, dtype=bool)
    chosen = []
    while len(rows):
        best = np.zeros(count, dtype=np.uint64)
        np.maximum.at(best, first, priority)
        np.maximum.at(best, second, priority)
        wins = (priority == best.take(first)).nonzero()[0]
        wins = wins[priority[wins] == best[second[wins]]]
        chosen.append(rows[wins])
        is_free[first[wins]] = is_free[second[wins]] = False
        left = (is_free.take(first) & is_free.take(second)).nonzero()[0]
        rows, first, second, priority = (a.take(left) for a in (rows, first, second, priority))
    return np.sort(np.concatenate(chosen))
