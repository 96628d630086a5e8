"""Tables of results by condition: a short list, a row for each group, or a matrix."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

from lowfar.evaluation.findings import Breakdown, Findings, OperatingPoint, Row, SystemFindings
from lowfar.evaluation.groups.cells import sort_key
from lowfar.inference.estimate import Estimate
from lowfar.metrics.definition import Metric
from lowfar.output.blocks import Table
from lowfar.output.tables.decisions import deploys
from lowfar.output.text import numbers, words
from lowfar.wording.language import _, listed, sentences

#: A column's or a matrix's title, and the text of a row's cell in it.
View: TypeAlias = tuple[str, Callable[[Row], str]]


def breakdown_tables(findings: Findings, system: SystemFindings, found: Breakdown) -> list[Table]:
    if found.automatic:
        return [_short_list(system, found)] if len(found.columns) == 1 else []
    return detail_tables(findings, system, found, as_matrix=len(found.columns) == 2)


def detail_tables(
    findings: Findings, system: SystemFindings, found: Breakdown, *, as_matrix: bool
) -> list[Table]:
    metrics, columns = _shown_metrics(findings, system, found), listed(found.columns)
    views = [_metric_view(metric, marks=metric is metrics[0]) for metric in metrics]
    one_fpr = all(found.shared.get(column) == "negatives" for column in found.columns)
    deployed = _deployed_views(found, with_fpr=not (as_matrix and one_fpr)) * deploys(findings)
    covers, of_covers = _own_covers(found) if deployed else ([], [])
    if as_matrix:
        varying = [view for view in _count_views() if len(set(map(view[1], found.rows))) > 1]
        constant = [
            _("{name} in each cell: {count}.", name=name, count=cell(found.rows[0]))
            for name, cell in _count_views()
            if name not in dict(varying)
        ]
        tables = [_matrix(found, view) for view in (*views, *varying, *deployed, *covers)]
        tables[0] = replace(tables[0], footnotes=[sentences(*constant)] * bool(constant))
        for at, metric in enumerate(metrics):
            tables[at] = replace(tables[at], key=_key(found.rows, [metric], marks=not at))
    else:
        table = _list(system, found, [*_count_views(), *views])
        caption = _("Results by {columns}", columns=columns)
        tables = [replace(table, caption=caption, key=_key([system.pooled, *found.rows], metrics))]
        if deployed:
            caption = _("{metric}, by {column}", metric=_("Rates as deployed"), column=columns)
            tables.append(replace(_list(system, found, deployed + covers), caption=caption))
    return [*tables[:-1], replace(tables[-1], footnotes=[*tables[-1].footnotes, *of_covers])]


def _key(rows: Sequence[Row], metrics: Sequence[Metric], *, marks: bool = True) -> list[str]:
    results = (row.result(metric) for row in rows for metric in metrics)
    return words.key_to_marks(results, rows if marks else ())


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


def _rate_view(name: str, pick: Callable[[OperatingPoint], Estimate | None]) -> View:
    def cell(row: Row) -> str:
        estimate = pick(row.operating_points[0])
        return numbers.with_interval(estimate, "rate") if estimate else ""

    return name, cell


def _deployed_views(found: Breakdown, *, with_fpr: bool) -> list[View]:
    """Rates at the deployed threshold. Its TPR never appears without its FPR."""
    points = [row.operating_points[0] for row in found.rows if row.operating_points]
    if not points:
        return []
    if with_fpr:
        return [
            _rate_view(_("{@TPR} as deployed"), lambda point: point.tpr),
            _rate_view(_("{@FPR} as deployed"), lambda point: point.fpr),
        ]
    name = _("{@TPR} as deployed, where the {@FPR} is {fpr}", fpr=numbers.rate(points[0].fpr.value))
    return [_rate_view(name, lambda point: point.tpr)]


def _own_covers(found: Breakdown) -> tuple[list[View], list[str]]:
    """A view if the groups differ in it, and a footnote."""
    view = _rate_view(_("Alarms on their own covers"), lambda point: point.matched_covers)
    cells = set(map(view[1], found.rows))
    if not any(cells):
        return [], []
    lesson = _("A {@TPR} no higher than that {@detects} the covers, not the payload.")
    if len(cells) == 1:
        template = (
            "In every group, the covers that its positives were made from have an {@FPR} of {rate}."
        )
        return [], [sentences(_(template, rate=cells.pop()), lesson)]
    meaning = _(
        "Own covers: the {@FPR} of just the covers that a group's positives were made from."
    )
    return [view], [sentences(meaning, lesson)]


def _short_list(system: SystemFindings, found: Breakdown) -> Table:
    name, cell = _metric_view(system.headline, marks=True)
    (column,) = found.columns
    title = _("{metric}, by {column}", metric=name, column=column)
    return Table(
        title=title + _worst_suffix(found),
        caption=title,
        header=[column, name],
        rows=[[words.value_name(row.group[column]), cell(row)] for row in found.rows],
        flows=True,
        key=_key(found.rows, [system.headline]),
    )


def _worst_suffix(found: Breakdown) -> str:
    if found.worst is None:
        return ""
    return _(" (worst: {group})", group=words.value_name(*found.worst.group.values()))


def _list(system: SystemFindings, found: Breakdown, views: list[View]) -> Table:
    def line(row: Row) -> list[str]:
        return [*words.group_cells(row.group, found.columns), *(cell(row) for _name, cell in views)]

    return Table(
        header=[*found.columns, *(name for name, _cell in views)],
        rows=list(map(line, [system.pooled, *found.rows])),
        names=len(found.columns),
    )


def _matrix(found: Breakdown, view: View) -> Table:
    name, cell = view
    cells = {tuple(row.group.values()): cell(row) for row in found.rows}
    down, across = (sorted({key[at] for key in cells}, key=sort_key) for at in (0, 1))
    return Table(
        title=name,
        caption=_("{metric}, by {column}", metric=name, column=listed(found.columns)),
        header=[" \\ ".join(found.columns), *map(words.value_name, across)],
        rows=[[words.value_name(y), *(cells.get((y, x), "") for x in across)] for y in down],
    )


def breakdown_lines(findings: Findings, system: SystemFindings) -> Iterator[str]:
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
    yield from _key(system.rows[1:], findings.settings.metrics or [system.headline])
