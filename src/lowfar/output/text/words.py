"""Names of things, shared by every output for people."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from lowfar.core.rates import percent
from lowfar.evaluation.groups.layout import Margin
from lowfar.output.text import numbers
from lowfar.wording.language import _, listed

if TYPE_CHECKING:
    from lowfar.evaluation.groups.grouping import Group
    from lowfar.evaluation.results import Results


def interval_name(results: "Results | None") -> str:
    """Bare scores, without results, have the default level."""
    return _("{level} interval", level=percent(results.plan.confidence if results else 0.95))


def rule_name(rule: str) -> str:
    names = {
        "certified": _("certified"),
        "estimated": _("estimated"),
        "empirical": _("empirical"),
        "given": _("given"),
        "decisions": _("hard decisions"),
    }
    return names.get(rule, rule)


def value_name(value: Any) -> str:
    if isinstance(value, Margin):
        return {"pooled": _("Pooled"), "mean": _("Mean"), "worst": _("Worst")}[value.value]
    return _("(empty)") if value is None else str(value)


def group_name(group: "Group") -> str:
    named = (f"{column} {value_name(value)}" for column, value in group.items())
    return listed(named) or _("all")


def values_name(group: "Group") -> str:
    return listed(map(value_name, group.values()))


def first_names(names: Sequence[str], most: int) -> list[str]:
    more = _("{count:,} more", count=len(names) - most)
    return [*names[:most], more] if len(names) > most + 1 else list(names)


def remarked(name: str, *remarks: str) -> str:
    said = list(filter(None, remarks))
    return _("{name} ({remark})", name=name, remark=said) if said else name


def by_title(name: str, columns: Sequence[str]) -> str:
    return _("{metric}, by {column}", metric=name, column=list(columns)) if columns else name


def group_cells(group: "Group", columns: Sequence[str]) -> list[str]:
    """A cell for each column. A total lacks those that it sums over."""
    return [value_name(group[column]) if column in group else _("all") for column in columns]


def class_sizes(positives: float, negatives: float) -> tuple[str, str]:
    return (
        _("{count:# positive|# positives}", count=positives),
        _("{count:# negative|# negatives}", count=negatives),
    )


def out_of(count: float, total: float) -> str:
    return _("{count} of {total}", count=numbers.count(count), total=numbers.count(total))
