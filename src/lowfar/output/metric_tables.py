"""Tables of one system's pooled metrics, and of the differences between systems."""

from collections.abc import Iterable, Sequence

from lowfar.core.confusion import Confusion
from lowfar.core.rates import percent
from lowfar.evaluation.findings import Comparison, Findings, Gate, Result, Row, SystemFindings
from lowfar.evaluation.leaders import leaders
from lowfar.output import numbers, words
from lowfar.output.blocks import Table
from lowfar.output.language import _, listed, sentences


def ranking_table(findings: Findings, system: SystemFindings) -> Table | None:
    """The metrics that look at every threshold."""
    results = [r for r in system.pooled.results if not r.metric.definition.of_decisions]
    if not results:
        return None
    merged = [] if findings.settings.metrics else [r for r in results if r.unresolved]
    lines = [
        merged if result in merged else [result] for result in results if result not in merged[1:]
    ]
    rows = [_ranking_row(line, system.pooled) for line in lines]
    header = [
        _("Metric") if any(r.metric.reads_ratios for r in results) else _("Best on this data"),
        _("Value"),
        words.interval_name(findings),
        _("Threshold"),
        _("False alarms"),
        _("Misses"),
    ]
    used = len(header) if any(result.estimate.point for result in results) else 3
    return Table(header=header[:used], rows=[row[:used] for row in rows])


def _ranking_row(results: Sequence[Result], row: Row) -> list[str]:
    """One metric, or all the unresolved caps. Where those differ, each value is shown."""

    def joined(texts: Iterable[str]) -> str:
        found = list(texts)
        return found[0] if len(set(found)) == 1 else " / ".join(found)

    first, unit = results[0], results[0].metric.definition.unit
    caps = joined(result.metric.shown_parameters[0] for result in results) if results[1:] else ""
    name = _(first.metric.definition.title, caps) if caps else words.title(first.metric)
    remark = words.caveat(first, row)
    points = [result.estimate.point for result in results if result.estimate.point]
    bounds = numbers.interval(first.estimate.low, first.estimate.high, unit)
    return [
        name + words.UNRESOLVED_MARK * first.unresolved + (f" ({remark})" if remark else ""),
        joined(numbers.figure(result.estimate.value, unit) for result in results),
        _("unresolved") if first.unresolved else bounds,
        joined(numbers.threshold(point.threshold) for point in points),
        joined(numbers.count(point.counts.fp) for point in points),
        joined(numbers.count(point.counts.fn) for point in points),
    ]


def confusion_table(counts: Confusion, title: str, labels: Sequence[str] = ()) -> Table:
    positive, negative = [f" ({label})" for label in labels] or ["", ""]
    return Table(
        title=title,
        header=["", _("Flagged"), _("Not flagged")],
        rows=[
            [
                _("Truly positive") + positive,
                _("{count} detected (TP)", count=numbers.count(counts.tp)),
                _("{count} missed (FN)", count=numbers.count(counts.fn)),
            ],
            [
                _("Truly negative") + negative,
                _("{count} false alarms (FP)", count=numbers.count(counts.fp)),
                _("{count} passed (TN)", count=numbers.count(counts.tn)),
            ],
        ],
    )


def decision_metrics_table(findings: Findings, system: SystemFindings) -> Table | None:
    """The metrics at the deployed threshold. By default the matrix already shows the counts."""
    rows = [
        [
            words.title(result.metric),
            numbers.figure(result.estimate.value, unit),
            numbers.interval(result.estimate.low, result.estimate.high, unit),
            words.caveat(result, system.pooled),
        ]
        for result in system.pooled.results
        if result.metric.definition.of_decisions
        and ((unit := result.metric.definition.unit) != "count" or findings.settings.metrics)
    ]
    header = [_("Metric"), _("Value"), words.interval_name(findings), ""]
    return Table(header=header, rows=rows) if rows else None


def systems_table(findings: Findings) -> Table:
    """Every system's pooled metrics, a row for each metric."""
    metrics = {
        result.metric.identity: result.metric
        for system in findings.systems
        for result in system.pooled.results
    }

    names = [system.name for system in findings.systems]

    def cell(row: Row, identity: object) -> str:
        found = [result for result in row.results if result.metric.identity == identity]
        return words.result_cell(found[0], row) if found else ""

    return Table(
        header=[f"{_('Value')} ({words.interval_name(findings)})", *names],
        rows=[
            [words.title(metric), *(cell(system.pooled, identity) for system in findings.systems)]
            for identity, metric in metrics.items()
        ],
        best={
            (row, 1 + at): lead.significant
            for row, metric in enumerate(metrics.values())
            if (lead := leaders(findings, metric))
            for at in lead.systems
        },
    )


def comparison_table(findings: Findings, comparisons: Sequence[Comparison]) -> Table:
    grouped = any(comparison.group for comparison in comparisons)
    pairs = dict.fromkeys(f"{one.difference.a} − {one.difference.b}" for one in comparisons)
    several = len(pairs) != 1

    def row(comparison: Comparison) -> list[str]:
        found = comparison.difference
        unit = found.metric.definition.unit
        return [
            *[words.group_name(comparison.group)] * grouped,
            words.title(found.metric),
            *[f"{found.a} − {found.b}"] * several,
            numbers.figure(found.difference, unit),
            numbers.interval(found.low, found.high, unit),
            numbers.p_value(found.p),
            numbers.p_value(comparison.p_adjusted),
            _winner(comparison),
        ]

    one_pair = _("Paired differences: {pair}", pair=listed(pairs))
    level = percent(round(1 - findings.settings.confidence, 12))
    return Table(
        title=_("Paired differences") if several else one_pair,
        header=[
            *[_("Group")] * grouped,
            _("Metric"),
            *[_("Systems")] * several,
            _("Difference"),
            words.interval_name(findings),
            _("p"),
            _("Holm p"),
            _("Significant at {level}", level=level),
        ],
        rows=[row(comparison) for comparison in comparisons],
        names=1 + several + grouped,
    )


def _winner(comparison: Comparison) -> str:
    found = comparison.difference
    if not comparison.significant:
        return _("no") if found.p == found.p else _("not tested")
    first_wins = (found.difference > 0) == (found.metric.definition.better == "higher")
    return _("yes: {system} is better", system=found.a if first_wins else found.b)


def gate_line(gate: Gate) -> str:
    causes = {
        None: "",
        "interval": _("It must hold over the whole interval."),
        "undefined": _("The value or its interval is undefined."),
        "unresolved": _("There are too few negatives to resolve the cap."),
        "not_held_out": _("The threshold was chosen on the evaluated data."),
    }
    values = {
        "requirement": gate.requirement.text,
        "system": gate.system,
        "value": numbers.with_interval(gate.result.estimate, gate.result.metric.definition.unit),
    }
    if gate.met:
        return _("Requirement met: {requirement}. {system} has {value}.", **values)
    failure = _("Requirement NOT met: {requirement}. {system} has {value}.", **values)
    return sentences(failure, causes[gate.cause])
