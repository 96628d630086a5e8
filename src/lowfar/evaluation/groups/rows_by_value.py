"""A table's rows under each combination of the values of some columns."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import polars as pl

from lowfar.core.arrays import Array
from lowfar.core.errors import InputError
from lowfar.evaluation.groups.bands import Edges, banded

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
    keys, bands = [pl.lit(0, pl.Int8) if kinds is None else pl.lit(kinds)], {}
    for at, name in enumerate(columns):
        column = table[name]
        if edges.get(name):
            column, bands[at] = banded(column, edges[name])
        keys.append(pl.lit(column.fill_nan(None) if column.dtype.is_float() else column))
    keyed = pl.select(key.alias(str(at)) for at, key in enumerate(keys))
    grouped = keyed.with_row_index("rows").group_by(keyed.columns).agg("rows")
    check_count(grouped["0"].unique_counts().to_numpy().max(initial=0), limit, columns)
    found: dict[int, RowsByValues] = {}
    for (kind, *values), rows in zip(grouped.drop("rows").rows(), grouped["rows"], strict=True):
        for at, of_column in bands.items():
            values[at] = of_column.get(values[at])
        found.setdefault(kind, {})[tuple(values)] = rows.to_numpy()
    return found
