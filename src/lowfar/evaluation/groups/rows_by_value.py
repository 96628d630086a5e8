"""A table's rows under each combination of the values of some columns."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from lowfar.core.arrays import Array
from lowfar.core.counts import run_starts
from lowfar.core.errors import InputError
from lowfar.core.threads import blocks
from lowfar.evaluation.groups.bands import Edges, banded
from lowfar.reading.formats.codes import coded, coded_in, combined

RowsByValues: TypeAlias = dict[tuple[Any, ...], Array]

MAX_GROUPS = 10_000


class TooManyGroupsError(InputError):
    """More groups than a table can show."""


def check_count(groups: int, limit: int, columns: Sequence[str]) -> None:
    if groups > limit:
        raise TooManyGroupsError(
            "too_many_groups",
            "Grouping by {columns!r} makes more than {limit:,} groups. Give {--by} a condition, "
            "not an id; or cut a number into bands, as in {--by:{first}:10,20,50}.",
            columns=columns,
            first=columns[0],
            limit=limit,
        )


def rows_by_values(
    table: pl.DataFrame,
    columns: Sequence[str],
    edges: Mapping[str, Edges],
    limit: int = MAX_GROUPS,
    kinds: Array | None = None,
) -> dict[int, RowsByValues]:
    """For each kind of row, of which there is just 0 without ``kinds``. The rows rise."""
    if table.is_empty():
        return {}
    kinds = np.zeros(len(table), np.uint8) if kinds is None else kinds
    keys, bands = [], {}
    for at, name in enumerate(columns):
        if edges.get(name):
            numbers, bands[at] = banded(table[name], edges[name])
        keys.append(coded(numbers) if at in bands else coded_in(table, name))

    order, starts = _in_order(combined([kinds, *(key.codes for key in keys)]))
    firsts = order.take(starts)
    check_count(np.bincount(kinds.take(firsts)).max(), limit, columns)
    values = [key.values.gather(key.codes.take(firsts)).to_list() for key in keys]
    for at, of_column in bands.items():
        values[at] = list(map(of_column.get, values[at]))
    found: dict[int, RowsByValues] = {}
    groups = zip(np.split(order, starts[1:]), kinds.take(firsts).tolist(), *values, strict=True)
    for rows, kind, *group in groups:
        found.setdefault(kind, {})[tuple(group)] = rows
    return found


def _in_order(codes: Array) -> tuple[Array, Array]:
    """The rows in the order of their codes, and where each code starts among them."""
    bits, count = len(codes).bit_length(), int(codes.max()) + 1
    if count << bits > 2**32:
        order = codes.argsort(kind="stable")
        return order, run_starts(codes.take(order))
    # Each row number rides below its code. That takes a quarter of an argsort's memory.
    keys = np.arange(len(codes), dtype=np.uint32)
    for rows in blocks(0, len(codes)):
        keys[rows] |= codes[rows].astype(np.uint32) << bits
    keys.sort()
    starts = np.unique(keys.searchsorted(np.arange(count, dtype=np.uint32) << bits))
    keys &= (1 << bits) - 1
    return keys.view(np.int32), starts
