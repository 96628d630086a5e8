"""Tables of one system's pooled metrics."""

from collections.abc import Iterable, Sequence

from lowfar.core.confusion import Confusion
from lowfar.evaluation.findings import Findings, Gate, Result, Row, SystemFindings
from lowfar.output.blocks import Table
from lowfar.output.text import numbers, words
from lowfar.wording.language import _, sentences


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
        _("{@False alarms}"),
        _("{@Misses}"),
    ]
    used = len(header) if any(result.estimate.point for result in results) else 3
    return Table(
        caption=_("Metrics across all thresholds"),
        header=header[:used],
        rows=[row[:used] for row in rows],
        key=words.key_to_marks(results),
    )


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
        caption=title or _("Counts of decisions"),
        header=["", _("{@Flagged}"), _("{@Not flagged}")],
        rows=[
            [
                _("Truly positive") + positive,
                _("{count} {@detected (TP)}", count=numbers.count(counts.tp)),
                _("{count} {@missed (FN)}", count=numbers.count(counts.fn)),
            ],
            [
                _("Truly negative") + negative,
                _(
                    "{count:# {@false alarm}|# {@false alarms}} (FP)",
                    count=numbers.count(counts.fp),
                ),
                _("{count} {@passed (TN)}", count=numbers.count(counts.tn)),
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
    return Table(caption=_("Metrics as deployed"), header=header, rows=rows) if rows else None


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
