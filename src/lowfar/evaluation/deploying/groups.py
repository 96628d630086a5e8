"""The groups that get thresholds of their own, and the trials that belong to each."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from lowfar.core.arrays import Array
from lowfar.core.errors import InputError
from lowfar.decisions.deployed import GroupKey
from lowfar.evaluation.groups.bands import Edges, band_numbers, bands_between
from lowfar.evaluation.groups.cells import Grouping


def refuse_shared_class(grouping: Grouping) -> None:
    """A threshold cannot depend on a column that gives the label away, as ``algorithm`` does."""
    for column, side in grouping.shared.items():
        raise InputError(
            "group_reveals_label",
            "The negatives have no {column} of their own, so a new trial's {column} is unknown "
            "until its label is. Choose thresholds by a column that every trial has."
            if side == "negatives"
            else "The positives have no {column} of their own, so a new trial's {column} is "
            "unknown until its label is. Choose thresholds by a column that every trial has.",
            column=column,
        )


def rows_by_group(
    table: pl.DataFrame, by: Sequence[str], edges: Mapping[str, Edges]
) -> dict[GroupKey, Array]:
    """The rows that have each combination of values in some columns, whatever their labels."""
    keys = []
    for at, name in enumerate(by):
        column = band_numbers(table[name], edges[name]) if edges.get(name) else table[name]
        keys.append((column.fill_nan(None) if column.dtype.is_float() else column).alias(str(at)))
    found = pl.DataFrame(keys).with_row_index("rows").group_by(key.name for key in keys).agg("rows")
    values = []
    for name, key in zip(by, keys, strict=True):
        column_values = found[key.name].to_list()
        if edges.get(name):
            bands = bands_between(edges[name])
            column_values = [None if at is None else str(bands[at]) for at in column_values]
        values.append(column_values)
    rows = (np.asarray(numbers) for numbers in found["rows"])
    return dict(zip(zip(*values, strict=True), rows, strict=True))
