"""Find equal rows among millions of ids, exactly."""

import numpy as np
import polars as pl
from numpy.typing import NDArray


def first_equal(frame: pl.DataFrame, seed: int = 0) -> NDArray[np.uint32]:
    """For each row, the position of the first row that equals it.

    Sorting hashes is about three times as quick as a hash table of long ids. A hash only proposes
    a match: the rows themselves are then compared.
    """
    rows = np.arange(len(frame), dtype=np.uint32)
    bits = np.uint64(len(frame).bit_length())
    # The row number rides in the low bits, since sorting values is far quicker than an argsort.
    keys = frame.hash_rows(seed).to_numpy() << bits
    keys |= rows
    keys.sort()
    order = keys.astype(np.uint32)
    order &= np.uint32((1 << int(bits)) - 1)
    keys >>= bits
    run_start = rows.copy()
    run_start[1:] *= keys[1:] != keys[:-1]
    np.maximum.accumulate(run_start, out=run_start)
    first = np.empty_like(rows)
    first[order] = order[run_start]

    later = rows[first != rows]
    frame = frame.rechunk()
    sides = [*frame[later], *frame[first[later]]]
    pairs = pl.LazyFrame({str(i): column for i, column in enumerate(sides)})
    differs = (pl.nth(i).ne_missing(pl.nth(i + frame.width)) for i in range(frame.width))
    wrong = later[pairs.select(pl.any_horizontal(differs)).collect().to_series().arg_true()]
    if len(wrong):
        first[wrong] = wrong[first_equal(frame[wrong], seed + 1)]
    return first
