"""A result as it stands in a table, and a table with the key to its marks."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from lowfar.evaluation.leaders import worst_of
from lowfar.evaluation.results import Result, Row, SystemResults
from lowfar.evaluation.runs.mean import Mean
from lowfar.metrics.definition import Metric
from lowfar.output.blocks import Entry, Table
from lowfar.output.text import numbers, words
from lowfar.output.text.deployment import threshold_name
from lowfar.wording.language import _, listed

UNRESOLVED_MARK = "*"
CHANCE_MARK = "~"
FEW_SOURCES_MARK = "?"
SIGNIFICANT_MARK = "†"
WORST_MARK = "‡"
#: A table's row: its figures under their titles.
Cells: TypeAlias = Mapping[str, str | Entry]
#: Each row's names and its cells.
Lines: TypeAlias = Sequence[tuple[Sequence[str], Cells]]


def _caveat(result: Result, row: Row) -> str:
    """What accuracy and precision must never be shown without."""
    kind = result.metric.definition.caveat
    if kind == "baseline":
        baseline = row.negatives / (row.positives + row.negatives or math.nan)
        return _("{@flagging} nothing: {rate}", rate=numbers.rate(baseline))
    if kind == "class_ratio":
        return _("at class ratio {ratio}", ratio=numbers.class_ratio(row.positives, row.negatives))
    return ""


def result_entry(result: Result, row: Row) -> Entry:
    """A metric with its interval, its mark and its caveat."""
    found = result.estimate
    if math.isnan(found.value) and row.lacks:
        lacks = {"positives": _("no positives"), "negatives": _("no negatives")}
        return Entry(_("undefined: {reason}", reason=lacks.get(row.lacks, _("not scored"))))
    remarks = [_caveat(result, row)]
    if isinstance(found, Mean) and found.missing_runs and found.runs:
        remarks.append(_("{count:# run|# runs} only", count=found.runs))
    entry = numbers.entry(found, result.metric.definition.unit)
    if result.unresolved:
        entry = replace(entry, interval="", mark=UNRESOLVED_MARK)
    return replace(entry, remark=listed(filter(None, remarks)))


def chance_mark(row: Row) -> str:
    """For a group's first metric: whether anything is seen to be detected in it."""
    if row.at_chance is None:
        return FEW_SOURCES_MARK
    return CHANCE_MARK if row.at_chance else ""


def singled_out(rows: Sequence[Row], metric: Metric) -> list[Row]:
    """The worst groups, unless there is no better one."""
    worst = worst_of(rows, metric)
    return worst if len(worst) < sum(not row.lacks for row in rows) else []


def key_to_marks(marks: Iterable[str]) -> list[str]:
    used = "".join(marks)
    meanings = {
        SIGNIFICANT_MARK: _("significantly better than every other system (paired test, Holm)."),
        WORST_MARK: _("this system's worst group."),
        CHANCE_MARK: _("cannot be told from chance."),
        FEW_SOURCES_MARK: _("too few sources to judge."),
        UNRESOLVED_MARK: _("too few negatives to resolve the cap."),
    }
    return [f"{mark} {meaning}" for mark, meaning in meanings.items() if mark in used]


def at_thresholds(systems: Sequence[SystemResults], metrics: Iterable[Metric]) -> list[str]:
    """The footnote of a table that holds these metrics, if any of them depends on a threshold."""
    cuts = {x.name: threshold_name(x.choice) for x in systems if not x.is_decision}
    if not (cuts and any(metric.definition.of_decisions for metric in metrics)):
        return []
    if len(systems) == 1 or len({*cuts.values()}) == 1:
        return [_("Threshold: {threshold}.", threshold=cuts.popitem()[1])]
    named = [_("{threshold} for {system}", threshold=cuts[name], system=name) for name in cuts]
    return [_("Thresholds: {thresholds}.", thresholds=named)]


def keyed(table: Table) -> Table:
    """With what its bold type, its marks and its ± mean. A laid-out table's title tells the ±."""
    entries = [cell for row in table.rows for cell in row if isinstance(cell, Entry)]
    key = [_("Bold: the best value.")] if any(entry.bold for entry in entries) else []
    if any(entry.sd for entry in entries) and not table.is_laid_out:
        key.append(_("Each value is a mean over runs, ± its standard deviation."))
    return replace(table, key=[*table.key, *key, *key_to_marks(x.mark for x in entries)])


def group_lines(rows: Iterable[Row], by: Sequence[str], cells: Callable[[Row], Cells]) -> Lines:
    return [(words.group_cells(row.group, by), cells(row)) for row in rows]


def table_of(names: Sequence[str], lines: Lines, **traits: Any) -> Table:
    """A column that is empty in every line is left out."""
    titles = dict.fromkeys(title for _names, cells in lines for title in cells)
    used = [x for x in titles if any(str(cells.get(x, "")) for _names, cells in lines)]
    rows = [[*own, *(cells.get(title, "") for title in used)] for own, cells in lines]
    return keyed(Table(header=[*names, *used], rows=rows, names=len(names), **traits))
