"""Tables of several systems: their values side by side, and their paired differences."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from lowfar.core.rates import percent
from lowfar.evaluation.findings import Comparison, Findings, Result, Row
from lowfar.evaluation.leaders import leaders
from lowfar.metrics.definition import Metric
from lowfar.output.blocks import Table
from lowfar.output.text import numbers, words
from lowfar.wording.language import _, listed


def _metrics(rows: Sequence[Row]) -> list[Metric]:
    found = {result.metric.identity: result.metric for row in rows for result in row.results}
    return list(found.values())


def _result(row: Row, metric: Metric) -> Result | None:
    return next((one for one in row.results if one.metric.identity == metric.identity), None)


def _cells(rows: Sequence[Row], metric: Metric) -> list[str]:
    return [
        words.result_cell(found, row) if (found := _result(row, metric)) else "" for row in rows
    ]


def _on_other_trials(findings: Findings) -> list[str]:
    return [
        _("{system} did not score {count:,} of the trials.", system=one.name, count=one.unscored)
        for one in findings.systems
        if one.unscored and not findings.settings.compares
    ]


def systems_table(findings: Findings) -> Table:
    """Every system's pooled metrics, a row for each metric."""
    pooled = [system.pooled for system in findings.systems]
    metrics, names = _metrics(pooled), [system.name for system in findings.systems]
    return Table(
        caption=_("Systems side by side"),
        header=[f"{_('Value')} ({words.interval_name(findings)})", *names],
        rows=[[words.title(metric), *_cells(pooled, metric)] for metric in metrics],
        footnotes=_on_other_trials(findings),
        key=words.key_to_marks(result for row in pooled for result in row.results),
        best={
            (row, 1 + at): lead.significant
            for row, metric in enumerate(metrics)
            if (lead := leaders(findings, metric))
            for at in lead.systems
        },
    )


def systems_by_group(findings: Findings, most: int | None = None) -> Iterator[Table]:
    """For each metric, the groups down and the systems across, unless there are over ``most``."""
    pooled = [system.pooled for system in findings.systems]
    for found in zip(*(system.breakdowns for system in findings.systems), strict=True):
        columns = found[0].columns
        if found[0].automatic or (most and len(found[0].rows) > most):
            continue
        lines = [pooled, *map(list, zip(*(one.rows for one in found), strict=True))]
        for metric in _metrics(pooled):
            results = (_result(row, metric) for line in lines for row in line)
            yield Table(
                title=_(
                    "{metric}, by {column}", metric=words.title(metric), column=listed(columns)
                ),
                header=[*columns, *(system.name for system in findings.systems)],
                rows=[[*words.group_cells(x[0].group, columns), *_cells(x, metric)] for x in lines],
                names=len(columns),
                footnotes=[*words.key_to_marks(filter(None, results)), *_on_other_trials(findings)],
            )


def difference_tables(findings: Findings) -> Iterator[Table]:
    """One for each pair of systems; then, over the groups, one for each pair and metric."""
    parts = defaultdict(list)
    for one in findings.comparisons:
        found = one.difference
        parts[found.a, found.b, found.metric.identity if one.group else None].append(one)
    return (comparison_table(findings, part) for part in parts.values())


def comparison_table(findings: Findings, comparisons: Sequence[Comparison]) -> Table:
    """What all of the rows share is said in the title, and takes no column."""
    columns = next((tuple(one.group) for one in comparisons if one.group), ())
    pairs = [f"{one.difference.a} − {one.difference.b}" for one in comparisons]
    metrics = [words.title(one.difference.metric) for one in comparisons]
    title = _("Paired differences")
    varying = {_("Metric"): metrics, _("Systems"): pairs}
    if columns and len(set(metrics)) == 1:
        template = "Paired differences in {metric}, by {column}"
        title = _(template, metric=varying.pop(_("Metric"))[0], column=listed(columns))
    if len(set(pairs)) == 1:
        title = _("{title}: {pair}", title=title, pair=varying.pop(_("Systems"))[0])

    def row(at: int, comparison: Comparison) -> list[str]:
        found = comparison.difference
        unit = found.metric.definition.unit
        return [
            *words.group_cells(comparison.group, columns),
            *(names[at] for names in varying.values()),
            numbers.figure(found.difference, unit),
            numbers.interval(found.low, found.high, unit, signed=True),
            _winner(comparison),
            numbers.p_value(comparison.p_adjusted),
            numbers.p_value(found.p),
        ]

    level = percent(round(1 - findings.settings.confidence, 12))
    return Table(
        title=title,
        # The verdict comes before the p-values, which a narrow terminal moves to a table below.
        header=[
            *columns,
            *varying,
            _("Difference"),
            words.interval_name(findings),
            _("Significant at {level}", level=level),
            _("Holm p"),
            _("p"),
        ],
        rows=[row(at, comparison) for at, comparison in enumerate(comparisons)],
        names=len(columns) + len(varying),
        key=[
            _("Holm's method corrects for all the tests of the comparison, not just this table's.")
        ]
        * (len(comparisons) < len(findings.comparisons)),
    )


def _winner(comparison: Comparison) -> str:
    found = comparison.difference
    if not comparison.significant:
        return _("no") if found.p == found.p else _("not tested")
    first_wins = (found.difference > 0) == (found.metric.definition.better == "higher")
    return _("yes: {system} is better", system=found.a if first_wins else found.b)
