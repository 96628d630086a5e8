"""One trial from each independent source, for guarantees that need independent trials."""

import numpy as np

from lowfar.core.arrays import Array
from lowfar.core.counts import run_starts
from lowfar.core.ranked import RankedScores
from lowfar.core.sorting import sort_with_order


def independent_scores(ranked: RankedScores, seed: int) -> Array:
    """Sorted scores of trials that share no source, drawn without regard to their values."""
    if not ranked.sources:
        return ranked.values
    random = np.random.default_rng(seed)
    values, units = ranked.values, ranked.sources[0]
    if len(ranked.sources) == 2:
        rows = _rows_of_disjoint_pairs(*ranked.sources, random)
        values, units = values.take(rows), units.take(rows)
    # The sort is stable, so within a source the draw indexes sorted scores, whatever the row order.
    units, order = sort_with_order(units)
    starts = run_starts(units)
    drawn = random.integers(starts, np.append(starts[1:], len(units)))
    return np.sort(values.take(order.take(drawn)))


def _rows_of_disjoint_pairs(first: Array, second: Array, random: np.random.Generator) -> Array:
    """The rows of a random maximal set of (first, second) pairs that have no source in common."""
    count = int(max(first.max(), second.max())) + 1
    keys = random.integers(2**63, size=(2, count), dtype=np.uint64)
    rows = np.arange(len(first))
    # The same for every row of a pair, and unrelated between pairs.
    priority = (keys[0].take(first) ^ keys[1].take(second)) * np.uint64(0x9E3779B97F4A7C15)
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
