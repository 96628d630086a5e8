"""The conditions that are counted and broken down unasked."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from lowfar.core.arrays import Array
from lowfar.core.notes import Note
from lowfar.evaluation.groups.bands import MANY_VALUES, Edges
from lowfar.evaluation.groups.grouping import (
    Grouping,
    Part,
    group_trials,
)
from lowfar.evaluation.groups.rows_by_value import TooManyGroupsError
from lowfar.reading.trials.table import Trials

_CONDITION_ROLES = ("carrier", "algorithm", "rate", "attack")


@dataclass(frozen=True, kw_only=True)
class Share:
    """How many trials have one value of a condition. A shared class counts under no value."""

    column: str
    value: Any
    positives: int
    negatives: int
    share: float


def known_conditions(
    trials: Trials, bands: Mapping[str, Edges]
) -> tuple[list[Grouping], list[Note]]:
    """A grouping for each column with a known role."""
    groupings, notes = [], []
    for column in (trials.roles[role] for role in _CONDITION_ROLES if role in trials.roles):
        try:
            groupings.append(group_trials(trials, [column], MANY_VALUES, bands=bands))
        except TooManyGroupsError:
            if column not in trials.by:
                notes.append(
                    Note(
                        "many_groups",
                        "{column} has too many values to be broken down unasked. To see them all, "
                        "give {--by:{column}}.",
                        {"column": column},
                    )
                )
    return groupings, notes


def automatic_groupings(trials: Trials, conditions: list[Grouping]) -> list[Grouping]:
    """The conditions that vary, and algorithm by rate if both do."""
    varying = {found.columns[0]: found for found in conditions if _is_telling(found)}
    cross = [trials.roles.get(role, "") for role in ("algorithm", "rate")]
    crossed = [group_trials(trials, cross)] if all(name in varying for name in cross) else []
    return [*varying.values(), *crossed]


def left_out_notes(conditions: list[Grouping], shown: list[Grouping]) -> Iterator[Note]:
    for found in conditions:
        if len(found.cells) > 1 and all(found.columns != other.columns for other in shown):
            yield Note(
                "incomplete_groups",
                "{column} is not broken down, as most of its groups lack a class. Look for stray "
                "empty cells in it, with {--by:{column}}.",
                {"column": found.columns[0]},
            )


def _is_telling(grouping: Grouping) -> bool:
    """There are several groups, and at least half of them have both classes."""
    complete = sum(not (c.positives.is_empty or c.negatives.is_empty) for c in grouping.cells)
    return 1 < len(grouping.cells) <= 2 * complete


def make_up(trials: Trials, grouping: Grouping) -> list[Share]:
    """The counts and shares of each value of a one-column grouping."""
    (column,) = grouping.columns

    def size(part: Part, side: str, whole: Array) -> int:
        if grouping.shared.get(column) == side:
            return 0
        return trials.count(whole if part.rows is None else part.rows)

    classes = trials.is_positive, ~trials.is_positive
    sizes = [
        (
            size(cell.positives, "positives", classes[0]),
            size(cell.negatives, "negatives", classes[1]),
        )
        for cell in grouping.cells
    ]
    total = sum(map(sum, sizes))
    return [
        Share(
            column=column, value=cell.group[column], positives=p, negatives=n, share=(p + n) / total
        )
        for cell, (p, n) in zip(grouping.cells, sizes, strict=True)
    ]
