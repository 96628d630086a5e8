"""The groups that get thresholds of their own, and the trials that belong to each."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from lowfar.core.errors import InputError
from lowfar.core.scores import Scores
from lowfar.decisions.deployed import GroupKey, group_name
from lowfar.evaluation.groups.grouping import Cell, Group, Grouping, sort_key
from lowfar.evaluation.groups.rows_by_value import rows_by_values
from lowfar.evaluation.plan import Plan
from lowfar.reading.trials.table import Trials

_Chosen = TypeVar("_Chosen")


def refuse_shared_class(grouping: Grouping) -> None:
    """A threshold cannot depend on a column that gives the label away, as ``algorithm`` does."""
    for column in grouping.shared:
        raise InputError(
            "group_reveals_label",
            "One class has no {column} of its own, so a new trial's {column} is unknown until its "
            "label is. Choose thresholds by a column that every trial has.",
            column=column,
        )


def threshold_cells(plan: Plan, trials: Trials, run: Cell) -> list[Cell]:
    """A run's trials under each of its thresholds. These cells never share a class."""
    if not plan.threshold_by:
        return [run]
    edges = {trials.name_of(column): plan.bands.get(column, ()) for column in plan.threshold_by}
    names, rows = list(edges), run.rows(trials)
    found = rows_by_values(trials.columns[rows, names], names, edges).get(0, {})
    keys = sorted(found, key=lambda key: list(map(sort_key, key)))
    return [Cell.of_rows(dict(zip(names, x, strict=True)), rows[found[x]], trials) for x in keys]


def for_each_group(
    samples: Iterable[tuple[Group, Scores]], choose: Callable[[Scores], _Chosen]
) -> dict[GroupKey, _Chosen]:
    """All the groups for which nothing can be chosen are refused together."""
    chosen, refused = {}, {}
    for group, scores in samples:
        try:
            chosen[tuple(group.values())] = choose(scores)
        except InputError as error:
            if not group:
                raise
            refused[group_name(group)] = error
    if not refused:
        return chosen
    # What serves the smallest group serves them all.
    first = min(refused, key=lambda name: getattr(refused[name], "available", None) or 0)
    raise InputError(
        "group_too_small",
        "No threshold can be chosen for {count:# group|# groups}: {groups!r}. For {first}: {cause}",
        count=len(refused),
        groups=list(refused),
        first=first,
        cause=refused[first],
    )
