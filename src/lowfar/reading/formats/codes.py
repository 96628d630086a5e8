"""The values of columns as small numbers, by which rows are counted and grouped."""

import weakref
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from lowfar.core.arrays import Array
from lowfar.reading.formats.cells import on_all_cores

#: Of more possible combinations, only those that occur are numbered.
_MOST_CODES = 2**20
#: Whole numbers below this are their own codes.
_SMALL = 2**14


class Coded(NamedTuple):
    codes: Array
    #: What each code stands for. Some may be unused, and NaN counts as empty.
    values: pl.Series


_by_table: dict[int, dict[str, Coded]] = {}


def coded_in(table: pl.DataFrame, name: str) -> Coded:
    """Kept for as long as the table is, since a column is first tested and then grouped."""
    if id(table) not in _by_table:
        weakref.finalize(table, _by_table.pop, id(table), None)
    known = _by_table.setdefault(id(table), {})
    if name not in known:
        known[name] = coded(table[name])
    return known[name]


def coded(column: pl.Series) -> Coded:
    if column.dtype.is_integer() and not column.has_nulls():
        least, greatest = column.to_frame().select(a=pl.first().min(), b=pl.first().max()).row(0)
        if least >= 0 and greatest < _SMALL:
            codes = column.cast(pl.UInt8 if greatest < 2**8 else pl.UInt16).to_numpy()
            return Coded(codes, pl.Series(column.name, range(greatest + 1)).cast(column.dtype))
    column = column.fill_nan(None) if column.dtype.is_float() else column
    values = on_all_cores(column, pl.first().unique()).sort()
    numbers = pl.Series(np.arange(len(values), dtype=np.min_scalar_type(len(values))))
    codes = on_all_cores(column, pl.first().replace_strict(values, numbers)).to_numpy()
    return Coded(codes, values)


def combined(codes: Sequence[Array]) -> Array:
    """One code for each combination, in the narrowest type that holds them all."""
    found, *others = codes
    for more in others:
        width = int(more.max()) + 1
        count = (int(found.max()) + 1) * width
        narrowest = np.min_scalar_type(count)
        found = found.astype(narrowest) * width + more.astype(narrowest)
        if count > _MOST_CODES:
            found = np.unique_inverse(found).inverse_indices
    return found
