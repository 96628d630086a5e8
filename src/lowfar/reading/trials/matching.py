"""Find equal values among millions of ids, exactly."""

from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from operator import or_, xor

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lowfar.core.errors import InputError, Place
from lowfar.core.sources import renumbered
from lowfar.reading.formats.cells import on_all_cores, positions_among

_BLOCK_ROWS = 1 << 17


def distinct(column: pl.Series) -> pl.Series:
    """The values, in order. There are often two, and comparing is quicker than hashing."""
    usual = column.gather_every(len(column) // 100 + 1).unique().drop_nulls().sort()
    if len(usual) <= 2 and sum((column == value).sum() for value in usual) == len(column):
        return usual
    rest = column.filter(column != usual[0]) if len(usual) == 1 else column
    return on_all_cores(usual.append(rest), pl.first().unique()).drop_nulls().sort()


def is_any(column: pl.Series, values: pl.Series) -> pl.Series:
    # A comparison is several times quicker than a look-up.
    found = column == values[0] if len(values) == 1 else column.is_in(values.implode())
    return found.fill_null(False) if found.has_nulls() else found


def encode(text: pl.Series) -> tuple[NDArray[np.uint32], pl.Series]:
    """For each cell, its position among the distinct values; and those values. No cell is null."""
    if (numbered := _encode_numbers(text)) is not None:
        return numbered
    if text.gather_every(len(text) // 20_000 + 1).n_unique() < 5_000:
        # polars is quicker for few distinct values, and much slower for many.
        values = distinct(text)
        return positions_among(text, values).to_numpy(), values
    first = first_equal(text.to_frame())
    is_new = first == np.arange(len(first), dtype=np.uint32)
    return (is_new.cumsum(dtype=np.uint32) - 1)[first], text.filter(is_new)


def _encode_numbers(text: pl.Series) -> tuple[NDArray[np.uint32], pl.Series] | None:
    """Sources are often numbered, and then need only be counted."""
    if text.is_empty() or not text[0].isdecimal():
        return None
    parsed = on_all_cores(text, pl.first().cast(pl.UInt32, strict=False))
    if parsed.has_nulls() or (numbers := parsed.to_numpy()).max() > len(numbers):
        return None
    counts = np.bincount(numbers)
    present = np.flatnonzero(counts)
    values = pl.Series(text.name, present).cast(pl.String)
    # Any other spelling, such as 007, is longer, and is another name.
    if values.str.len_bytes().to_numpy() @ counts[present] != text.str.len_bytes().to_numpy().sum():
        return None
    (codes,) = renumbered([numbers], len(counts))
    return codes.view(np.uint32), values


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

    frame = frame.rechunk()  # Gathering from many chunks is far slower.

    def mismatches(later: NDArray[np.uint32]) -> NDArray[np.uint32]:
        ours, theirs = pl.Series(later), pl.Series(first[later])
        differs = (column.gather(ours).ne_missing(column.gather(theirs)) for column in frame)
        return later[reduce(or_, differs).arg_true()]

    with ThreadPoolExecutor(pl.thread_pool_size()) as threads:
        blocks = np.array_split(rows[first != rows], len(rows) // _BLOCK_ROWS + 1)
        wrong = np.concatenate(list(threads.map(mismatches, blocks)))
    if len(wrong):
        first[wrong] = wrong[first_equal(frame[wrong], seed + 1)]
    return first


def row_of_each(ids: pl.Series, table: pl.DataFrame, file: str) -> pl.DataFrame:
    """By the table's column that is named as the ids are. An id that it lacks gets an empty row.

    Other ids may be listed too, and a row may be repeated as it is.
    """
    rows = table.filter(table[ids.name].is_in(ids.implode())).unique()
    if len(repeated := rows[ids.name].filter(rows[ids.name].is_duplicated())):
        raise InputError(
            "listed_twice",
            "{place} lists {id!r} twice, with other values. Keep one of those rows.",
            place=Place(file),
            id=repeated.min(),
        )
    return ids.to_frame().join(rows, ids.name, how="left", maintain_order="left")


def row_hashes(frame: pl.DataFrame) -> NDArray[np.uint64]:
    """A new array. Rows that differ have the same hash about once in 2**64 pairs."""
    combined = reduce(xor, (pl.nth(at).hash(at) for at in range(frame.width)))
    return frame.lazy().select(combined).collect().to_series().to_numpy(writable=True)


def count_distinct(frame: pl.DataFrame) -> int:
    """By sorted hashes, which is several times quicker than a hash table of long ids."""
    hashes = row_hashes(frame)
    hashes.sort()
    return int(np.count_nonzero(hashes[1:] != hashes[:-1])) + bool(len(hashes))
