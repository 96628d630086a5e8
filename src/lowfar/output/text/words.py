"""Names of things, shared by every output for people."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from lowfar.core.rates import percent
from lowfar.decisions.threshold import Cap
from lowfar.evaluation.findings import Findings, Result, Row
from lowfar.evaluation.groups.cells import Group
from lowfar.metrics.definition import Metric
from lowfar.output.text import numbers
from lowfar.wording.language import _, listed

UNRESOLVED_MARK = "*"
CHANCE_MARK = "~"


def title(metric: Metric) -> str:
    return str(metric.title)


def cap_name(cap: Cap) -> str:
    if cap.error == "fpr":
        return _("{@FPR} ≤ {rate}", rate=percent(cap.rate))
    return _("{@FNR} ≤ {rate}", rate=percent(cap.rate))


def interval_name(findings: Findings) -> str:
    return _("{level} interval", level=percent(findings.settings.confidence))


def value_name(value: Any) -> str:
    return _("(empty)") if value is None else str(value)


def group_name(group: Group) -> str:
    named = (f"{column} {value_name(value)}" for column, value in group.items())
    return listed(named) or _("all")


def group_cells(group: Group, columns: Sequence[str]) -> list[str]:
    """A cell for each column. The pooled row has no group."""
    if group:
        return [value_name(group[column]) for column in columns]
    return ["" if at else _("all") for at in range(len(columns))]


def out_of(count: float, total: float) -> str:
    return _("{count} of {total}", count=numbers.count(count), total=numbers.count(total))


def worst_first(rows: Iterable[Row], metric: Metric) -> list[Row]:
    """Rows without a value come last."""
    sign = 1 if metric.definition.better == "higher" else -1

    def merit(row: Row) -> float:
        value = row.result(metric).estimate.value
        return math.inf if math.isnan(value) else sign * value

    return sorted(rows, key=merit)


def lack(row: Row) -> str:
    """Why a row's metrics are undefined."""
    return {
        "positives": _("no positives"),
        "negatives": _("no negatives"),
        "trials": _("not scored"),
    }.get(row.lacks or "", "")


def caveat(result: Result, row: Row) -> str:
    """What accuracy and precision must never be shown without."""
    if result.metric.definition.name == "accuracy":
        baseline = row.operating_points[0].counts.accuracy_flagging_nothing
        return _("{@flagging} nothing: {rate}", rate=numbers.rate(baseline))
    if result.metric.definition.name in ("precision", "ap"):
        return _("at class ratio {ratio}", ratio=numbers.class_ratio(row.positives, row.negatives))
    return ""


def result_cell(result: Result, row: Row) -> str:
    """A metric in one table cell, with its interval, marks and caveat."""
    if result.estimate.value != result.estimate.value and row.lacks:
        return _("undefined: {reason}", reason=lack(row))
    text = numbers.with_interval(result.estimate, result.metric.definition.unit)
    remark = caveat(result, row)
    text += UNRESOLVED_MARK * result.unresolved
    return _("{value}, {remark}", value=text, remark=remark) if remark else text


def key_to_marks(results: Iterable[Result], rows: Iterable[Row] = ()) -> list[str]:
    """What the marks on these results, and on these rows, mean."""
    chance = _(
        "{mark} cannot be told from chance: the AUC's interval includes 0.5.", mark=CHANCE_MARK
    )
    few = _("{mark} too few negatives to resolve the cap.", mark=UNRESOLVED_MARK)
    return [chance] * any(row.at_chance for row in rows) + [few] * any(
        result.unresolved and not math.isnan(result.estimate.value) for result in results
    )
