"""Tables of results by condition: a short list, a row for each group, or a matrix."""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from lowfar.evaluation.findings import Breakdown, Findings, OperatingPoint, Row, SystemFindings
from lowfar.evaluation.groups import sort_key
from lowfar.metrics.definition import Metric
from lowfar.output import numbers, words
from lowfar.output.blocks import Table
from lowfar.output.language import _, listed, sentences

#: A column's or a matrix's title, and the text of a row's cell in it.
View: TypeAlias = tuple[str, Callable[[Row], str]]


def breakdown_tables(findings: Findings, system: SystemFindings, found: Breakdown) -> list[Table]:
    if found.automatic:
        return [_short_list(system, found)] if len(found.columns) == 1 else []
    return detail_tables(findings, system, found, as_matrix=len(found.columns) == 2)


def detail_tables(
    findings: Findings, system: SystemFindings, found: Breakdown, *, as_matrix: bool
) -> list[Table]:
    metrics = _shown_metrics(findings, system, found)
    views = [_metric_view(metric, marks=metric is metrics[0]) for metric in metrics]
    if not as_matrix:
        deployed = _deployed_views(found, with_fpr=True)
        tables = [_list(system, found, [*_count_views(), *views])]
        return tables + [_list(system, found, deployed)] * bool(deployed)
    varying = [view for view in _count_views() if len(set(map(view[1], found.rows))) > 1]
    constant = [
        _("{name} in each cell: {count}.", name=name, count=cell(found.rows[0]))
        for name, cell in _count_views()
        if name not in dict(varying)
    ]
    one_fpr = all(found.shared.get(column) == "negatives" for column in found.columns)
    others = [*views[1:], *varying, *_deployed_views(found, with_fpr=not one_fpr)]
    return [_matrix(found, views[0], [sentences(*constant)] * bool(constant))] + [
        _matrix(found, view, []) for view in others
    ]


def _shown_metrics(findings: Findings, system: SystemFindings, found: Breakdown) -> list[Metric]:
    if findings.settings.metrics:
        return list(findings.settings.metrics)
    also = () if len(found.columns) == 2 else ("eer", "auc")
    return [system.headline] + [
        result.metric
        for result in system.pooled.results
        if result.metric.name in also and result.metric != system.headline
    ]


def _metric_view(metric: Metric, *, marks: bool) -> View:
    def cell(row: Row) -> str:
        mark = words.CHANCE_MARK if marks and row.at_chance else ""
        return words.result_cell(row.result(metric), row) + mark

    return words.title(metric), cell


def _count_views() -> list[View]:
    return [
        (_("Positives"), lambda row: numbers.count(row.positives)),
        (_("Negatives"), lambda row: numbers.count(row.negatives)),
    ]


def _deployed_views(found: Breakdown, *, with_fpr: bool) -> list[View]:
    """Rates at the deployed threshold. Its TPR never appears without its FPR."""
    points = [row.operating_points[0] for row in found.rows if row.operating_points]
    if not points:
        return []

    def view(name: str, pick: Callable[[OperatingPoint], Any]) -> View:
        def cell(row: Row) -> str:
            estimate = pick(row.operating_points[0])
            return numbers.with_interval(estimate, "rate") if estimate else ""

        return name, cell

    if with_fpr:
        views = [
            view(_("TPR as deployed"), lambda point: point.tpr),
            view(_("FPR as deployed"), lambda point: point.fpr),
        ]
    else:
        name = _("TPR as deployed, where the FPR is {fpr}", fpr=numbers.rate(points[0].fpr.value))
        views = [view(name, lambda point: point.tpr)]
    if any(point.matched_covers for point in points):
        views.append(view(_("Alarms on their own covers"), lambda point: point.matched_covers))
    return views


def _short_list(system: SystemFindings, found: Breakdown) -> Table:
    name, cell = _metric_view(system.headline, marks=True)
    (column,) = found.columns
    return Table(
        title=_("{metric}, by {column}", metric=name, column=column) + _worst_suffix(found),
        header=[column, name],
        rows=[[words.value_name(row.group[column]), cell(row)] for row in found.rows],
        flows=True,
    )


def _worst_suffix(found: Breakdown) -> str:
    if found.worst is None:
        return ""
    return _(" (worst: {group})", group=words.value_name(*found.worst.group.values()))


def _list(system: SystemFindings, found: Breakdown, views: list[View]) -> Table:
    def line(names: list[str], row: Row) -> list[str]:
        return [*names, *(cell(row) for _name, cell in views)]

    pooled = line([_("all"), *[""] * (len(found.columns) - 1)], system.pooled)
    return Table(
        header=[*found.columns, *(name for name, _cell in views)],
        rows=[pooled, *(line([*map(words.value_name, r.group.values())], r) for r in found.rows)],
        names=len(found.columns),
    )


def _matrix(found: Breakdown, view: View, footnotes: list[str]) -> Table:
    name, cell = view
    cells = {tuple(row.group.values()): cell(row) for row in found.rows}
    down, across = (sorted({key[at] for key in cells}, key=sort_key) for at in (0, 1))
    return Table(
        title=name,
        header=[" \\ ".join(found.columns), *map(words.value_name, across)],
        rows=[[words.value_name(y), *(cells.get((y, x), "") for x in across)] for y in down],
        footnotes=footnotes,
    )


def breakdown_lines(system: SystemFindings) -> Iterator[str]:
    """The worst group, shared classes, and what the marks mean."""
    for found in system.breakdowns:
        if found.automatic:
            continue
        if found.worst:
            yield _(
                "Worst group: {group}, where {metric} is {value}.",
                group=words.group_name(found.worst.group),
                metric=words.title(system.headline),
                value=words.result_cell(found.worst.result(system.headline), found.worst),
            )
        for side in dict.fromkeys(found.shared.values()):
            columns = listed(name for name in found.shared if found.shared[name] == side)
            if side == "negatives":
                yield _("The groups of {columns} share their negatives.", columns=columns)
            else:
                yield _("The groups of {columns} share their positives.", columns=columns)
    rows = system.rows[1:]
    if any(row.at_chance for row in rows):
        yield _(
            "{mark} cannot be told from chance: the AUC's interval includes 0.5.",
            mark=words.CHANCE_MARK,
        )
    if any(row.result(system.headline).unresolved and not row.lacks for row in rows):
        yield _(
            "{mark} too few negatives in the group to resolve the cap.", mark=words.UNRESOLVED_MARK
        )
