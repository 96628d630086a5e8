"""Tables of several systems: their values side by side, and their paired differences."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from lowfar.core.rates import percent
from lowfar.evaluation.results import Comparison
from lowfar.inference.paired import winner
from lowfar.metrics.definition import Metric
from lowfar.output.blocks import Entry, Table
from lowfar.output.tables import entries
from lowfar.output.tables.breakdowns import size_cells
from lowfar.output.tables.entries import Cells, table_of
from lowfar.output.text import numbers, words
from lowfar.output.text.what_was_read import unscored
from lowfar.output.view import Line, View, common_groups, measured
from lowfar.wording.language import _


def ranked_entries(view: View, line: Line, metric: Metric) -> dict[str, Entry]:
    """Each system's entry for one group: the best in bold, and marked if significantly so."""
    cells, lead = {}, view.leaders.among(line, metric)
    for at, (system, row) in enumerate(zip(view.systems, line, strict=True)):
        entry = entries.result_entry(found, row) if (found := measured(row, metric)) else Entry("")
        if lead and at in lead.systems:
            entry = replace(entry, bold=True).marked(entries.SIGNIFICANT_MARK * lead.significant)
        cells[system.name] = entry
    return cells


def footnotes(view: View, metrics: Sequence[Metric]) -> list[str]:
    """Where the systems were not measured alike: their thresholds, and trials that they lack."""
    return [*entries.at_thresholds(view.systems, metrics), *unscored(view)]


def systems_table(view: View, metrics: Sequence[Metric]) -> Table:
    """A row for each metric, and a column for each system on each test set."""
    corner = words.remarked(_("Value"), words.interval_name(view) if view.plan.intervals else "")
    lines = []
    for metric in metrics:
        cells = (
            (view.name_of(row), entry)
            for line in view.totals
            for row, entry in zip(line, ranked_entries(view, line, metric).values(), strict=True)
        )
        lines.append(([metric.title], dict(cells)))
    caption = _("Systems side by side" if len(view.systems) > 1 else "Test sets")
    return table_of([corner], lines, caption=caption, footnotes=footnotes(view, metrics))


def table_of_test_sets(view: View) -> Table:
    """A row for each system on each test set."""
    metrics, lines = view.systems[0].leading, []
    for line in view.totals:
        ranked = {x.title: list(ranked_entries(view, line, x).values()) for x in metrics}
        for at, row in enumerate(line):
            cells = {title: own[at] for title, own in ranked.items()}
            lines.append(([view.name_of(row)], {**size_cells(row), **cells}))
    return table_of([_("Test sets")], lines, footnotes=footnotes(view, metrics))


def systems_by_group(view: View, metrics: Sequence[Metric], most: int = 0) -> Iterator[Table]:
    """The groups down and the systems across, for each metric that the groups have.

    Of conditions that nobody asked for, only the metrics that the systems are compared by.
    """
    compared = [metric.identity for metric in view.compared_metrics]
    for columns, lines in common_groups(view.systems).items():
        is_asked_for = view.systems[0].is_asked_for(lines[0][0].group)
        for metric in metrics if columns != view.plan.apart else ():
            if is_asked_for or metric.identity in compared:
                yield _by_group(view, lines, metric, most)


def _by_group(view: View, lines: Sequence[Line], metric: Metric, most: int) -> Table:
    worst = {x.key for rows in zip(*lines, strict=True) for x in entries.singled_out(rows, metric)}
    shown, cut = view.cut(lines, metric, most)
    columns, named = list(lines[0][0].group), []
    for line in [*view.totals, *shown]:
        cells = ranked_entries(view, line, metric)
        for name, row in zip(cells, line, strict=True):
            cells[name] = cells[name].marked(entries.WORST_MARK * (row.key in worst))
        named.append((words.group_cells(line[0].group, columns), cells))
    table = table_of(columns, named, title=words.by_title(metric.title, columns))
    return table.with_footnotes(*footnotes(view, [metric]), cut)


def difference_tables(view: View, comparisons: Iterable[Comparison]) -> list[Table]:
    """One for each metric and breakdown. The pooled metrics of just two systems share one."""
    parts = defaultdict(list)
    for one in comparisons:
        metric = one.difference.metric.title if one.group or len(view.systems) > 2 else ""
        parts[metric, tuple(one.group)].append(one)
    return [_differences(view, part, metric) for (metric, _columns), part in parts.items()]


def _differences(view: View, comparisons: Sequence[Comparison], metric: str) -> Table:
    """What all of the rows share is said in the title, and takes no column."""
    columns, are_two = list(comparisons[0].group), len(view.systems) == 2
    template = "Paired differences in {metric}" if metric else "Paired differences"
    title, lines = words.by_title(_(template, metric=metric), columns), []
    for one in comparisons:
        pair = f"{one.difference.a} − {one.difference.b}"
        own = words.group_cells(one.group, columns) if metric else [one.difference.metric.title]
        lines.append((own if are_two else [*own, pair], _difference(view, one)))
    title = _("{title}: {pair}", title=title, pair=pair) if are_two else title
    names = (columns or [_("Metric")]) if are_two else [*columns, _("Systems")]
    family = _("Holm's method corrects for other tests of the comparison too, not just these.")
    key = [family] if len(comparisons) < len(view.comparisons) else []
    return table_of(names, lines, title=title, key=key).with_footnotes(_power(comparisons))


def _difference(view: View, comparison: Comparison) -> Cells:
    """The verdict comes first, where a narrow screen shows it."""
    found, level = comparison.difference, percent(round(1 - view.plan.confidence, 12))
    unit = found.metric.definition.unit
    sd = numbers.deviation(getattr(found, "sd", math.nan), found.difference, unit)
    interval = numbers.interval(found.low, found.high, unit, signed=True)
    return {
        _("Significant at {level}", level=level): _outcome(comparison),
        _("Difference"): Entry(numbers.figure(found.difference, unit), sd),
        words.interval_name(view): Entry(interval),
        _("Holm p"): Entry(numbers.p_value(comparison.p_adjusted)),
        _("p"): Entry(numbers.p_value(found.p)),
    }


def _outcome(comparison: Comparison) -> str:
    if comparison.significant:
        return _("yes: {system} is better", system=winner(comparison.difference))
    if comparison.difference.note and comparison.difference.note.code == "unresolved_difference":
        return _("unresolved")
    return _("not tested") if math.isnan(comparison.difference.p) else _("no")


def _power(comparisons: Sequence[Comparison]) -> str:
    """How large a difference may hide behind a "no"."""
    largest: dict[Metric, float] = {}
    for found in (one.difference for one in comparisons if not one.significant):
        if found.detectable > 0:
            largest[found.metric] = max(found.detectable, largest.get(found.metric, 0))
    sizes = [
        _("{size} in {metric}", size=numbers.figure(size, x.definition.unit), metric=x.title)
        for x, size in largest.items()
    ]
    template = (
        "No significant difference does not mean equal: a test on this data would often miss one "
        "under {sizes}."
    )
    return _(template, sizes=sizes) if sizes else ""
