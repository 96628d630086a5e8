"""The groups that get thresholds of their own, and the trials that belong to each."""

from collections.abc import Mapping, Sequence

import polars as pl

from lowfar.core.arrays import Array
from lowfar.core.errors import InputError
from lowfar.decisions.deployed import GroupKey
from lowfar.evaluation.groups.bands import Edges
from lowfar.evaluation.groups.grouping import Grouping
from lowfar.evaluation.groups.rows_by_value import rows_by_values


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
    return rows_by_values(table, by, edges).get(0, {})
