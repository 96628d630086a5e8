"""Tables of one system's results by condition: a row for each group, or a matrix."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from lowfar.evaluation.groups.grouping import sort_key
from lowfar.evaluation.leaders import worst_of
from lowfar.evaluation.results import Breakdown, Row, SystemResults
from lowfar.metrics.definition import Metric
from lowfar.output.blocks import Entry, Table
from lowfar.output.tables import entries
from lowfar.output.tables.entries import Cells, table_of
from lowfar.output.text import numbers, words
from lowfar.output.view import MOST_NAMED, TPR, View
from lowfar.wording.language import _, later, sentences

_MAX_MATRIX_COLUMNS = 12
_OWN_COVERS = later("A {@TPR} no higher than that {@detects} the covers, not the payload.")


def short_list(found: Breakdown) -> Table:
    """For a column that nobody asked for: the one metric that ranks its groups."""
    metric, worst = found.ranked_by, entries.singled_out(found.rows, found.ranked_by)

    def cells(row: Row) -> Cells:
        mark = entries.chance_mark(row) + entries.WORST_MARK * (row in worst)
        return {metric.title: entries.result_entry(row.result(metric), row).marked(mark)}

    lines = entries.group_lines(found.rows, found.columns, cells)
    return table_of(found.columns, lines, caption=words.by_title(metric.title, found.columns))


def detail_tables(view: View, system: SystemResults, found: Breakdown, most: int) -> list[Table]:
    """The metrics, and then the rates as deployed. Two columns make a matrix for each."""
    kept, cut = view.cut([[row] for row in found.rows], found.ranked_by, most)
    rows, columns = [row for (row,) in kept], found.columns
    metrics = partial(_metrics, _shown_metrics(view, system, found))
    has_rates = system.decides and all(row.deployed for row in rows)
    rates = (_audited_rates if view.plan.audits else _rates) if has_rates else lambda _row: {}
    across = {row.group[columns[-1]] for row in rows}
    if len(columns) == 2 and len(across) <= _MAX_MATRIX_COLUMNS and not cut:
        tables = _matrices(columns, rows, metrics, rates)
    else:
        rows.insert(0, system.pooled)
        lines = entries.group_lines(rows, columns, lambda row: {**size_cells(row), **metrics(row)})
        tables = [table_of(columns, lines, caption=_("Results by {columns}", columns=columns))]
        if has_rates:
            caption = _("Rates as deployed, by {columns}", columns=columns)
            tables.append(
                table_of(columns, entries.group_lines(rows, columns, rates), caption=caption)
            )
    notes = [_disparities(found), cut, *entries.at_thresholds([system], [TPR] if has_rates else [])]
    if has_rates and any(row.operating_points[0].matched_covers for row in rows):
        own = _("Own covers: the {@FPR} of the covers that a group's positives were made from.")
        notes.append(sentences(own, _(_OWN_COVERS)))
    return [*tables[:-1], tables[-1].with_footnotes(*notes)]


def _shown_metrics(view: View, system: SystemResults, found: Breakdown) -> list[Metric]:
    measured = [result.metric for result in found.rows[0].results]
    if view.plan.metrics or (view.plan.preset and not found.automatic):
        return list(view.plan.metrics or measured)
    summaries = [x for x in measured if x.definition.is_summary and len(found.columns) != 2]
    return list(dict.fromkeys([system.headline, found.ranked_by, *summaries]))


def _metrics(metrics: Sequence[Metric], row: Row) -> Cells:
    """The first has the mark of a group that cannot be told from chance."""
    cells = {metric.title: entries.result_entry(row.result(metric), row) for metric in metrics}
    return cells | {metrics[0].title: cells[metrics[0].title].marked(entries.chance_mark(row))}


def size_cells(row: Row) -> Cells:
    sizes = {_("Positives"): row.positives, _("Negatives"): row.negatives}
    return {title: Entry(numbers.count(size)) for title, size in sizes.items()}


def _rates(row: Row) -> Cells:
    point = row.operating_points[0]
    rates = {
        _("{@TPR} as deployed"): point.tpr,
        _("{@FPR} as deployed"): point.fpr,
        _("Alarms on their own covers"): point.matched_covers,
    }
    return {title: numbers.entry(rate) for title, rate in rates.items() if rate}


def _audited_rates(row: Row) -> Cells:
    """Both error rates, and how they differ from those of all trials."""
    point, cells = row.operating_points[0], {}
    rates = {_("{@FPR}"): (point.fpr, point.fpr_ratio), _("{@FNR}"): (point.fnr, point.fnr_ratio)}
    for name, (rate, ratio) in rates.items():
        cells[name] = "" if math.isnan(rate.value) else numbers.entry(rate)
        with numbers.decimals(2):
            times = numbers.entry(ratio, "number") if ratio else ""
        cells[_("{rate} ratio to all", rate=name)] = times
    return cells


def _disparities(found: Breakdown) -> str:
    values = [result.estimate.value for result in found.disparities]
    if all(map(math.isnan, values)):
        return ""
    template = (
        "GARBE is {garbe} and the fairness discrepancy rate is {discrepancy}; equal groups would "
        "give 0 and 1. Chance alone moves both when groups are small, so go by the ratios."
    )
    garbe, discrepancy = (numbers.figure(value, "number") for value in values)
    return _(template, garbe=garbe, discrepancy=discrepancy)


def _matrices(
    columns: Sequence[str],
    rows: Sequence[Row],
    metrics: Callable[[Row], Cells],
    rates: Callable[[Row], Cells],
) -> list[Table]:
    """A count or a rate that is the same in every cell takes a footnote, and no matrix."""
    cells = {
        (x.group[columns[0]], x.group[columns[1]]): {**metrics(x), **size_cells(x), **rates(x)}
        for x in rows
    }
    down, across = (sorted({key[at] for key in cells}, key=sort_key) for at in (0, 1))
    tables, constant = [], []
    for title in dict.fromkeys(title for own in cells.values() for title in own):
        found = {place: own.get(title, "") for place, own in cells.items()}
        if len(values := set(map(str, found.values()))) == 1 and title not in metrics(rows[0]):
            constant.append(_("{name} in each cell: {count}.", name=title, count=values.pop()))
            continue
        lines = [
            ([words.value_name(y)], {words.value_name(x): found.get((y, x), "") for x in across})
            for y in down
        ]
        caption = words.by_title(title, columns)
        tables.append(table_of([" \\ ".join(columns)], lines, title=title, caption=caption))
    return [*tables[:-1], tables[-1].with_footnotes(sentences(*constant))]


def breakdown_lines(view: View, system: SystemResults) -> Iterator[str]:
    """The worst group and the shared classes; or, without groups, the positives' own covers."""
    asked = [found for found in system.breakdowns if not found.automatic]
    for found in asked:
        if found.worst and worst_of(found.rows, found.ranked_by):
            yield _worst_line(found, found.ranked_by)
        for side in dict.fromkeys(found.shared.values()):
            columns = [name for name in found.shared if found.shared[name] == side]
            if side == "positives":
                yield _("The groups of {columns} share their positives.", columns=columns)
            elif not view.plan.paired:
                yield _("The groups of {columns} share their negatives.", columns=columns)
    own = None if asked else system.deployed.matched_covers
    if own and own.value != system.deployed.fpr.value:
        template = "The covers that the positives were made from have an {@FPR} of {rate}."
        yield sentences(_(template, rate=numbers.entry(own)), _(_OWN_COVERS))


def _worst_line(found: Breakdown, metric: Metric) -> str:
    worst = worst_of(found.rows, metric)
    entry = entries.result_entry(worst[0].result(metric), worst[0])
    names = words.first_names([words.group_name(row.group) for row in worst], MOST_NAMED)
    if len(worst) == 1:
        template = "Worst group: {group}, where {metric} is {value}."
        return _(template, group=names[0], metric=metric.title, value=entry)
    values = {"count": len(worst), "metric": metric.title, "value": entry.value}
    if len(worst) == len(found.rows):
        return _("All {count:,} groups tie: {metric} is {value} in each.", **values)
    template = "{count:,} groups tie for the worst, where {metric} is {value}: {groups}."
    return _(template, groups=_("; ").join(names), **values)
