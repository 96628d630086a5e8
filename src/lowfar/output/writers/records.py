"""Findings as the records of the JSON format."""

from dataclasses import asdict
from typing import Any, TypeAlias

from lowfar.core.direction import Cutoff
from lowfar.core.files import strict
from lowfar.core.notes import note_records
from lowfar.decisions.threshold import cap_fields
from lowfar.decisions.workload import Bounded
from lowfar.evaluation.findings import (
    Comparison,
    Findings,
    Gate,
    OperatingPoint,
    Result,
    Row,
    SystemFindings,
)
from lowfar.inference.estimate import Estimate

FORMAT = 1
Record: TypeAlias = dict[str, Any]


def document(findings: Findings) -> Record:
    """Everything, ready for ``json.dumps``."""
    systems = findings.systems
    content: Record = strict(
        {
            "format": FORMAT,
            "signature": findings.signature,
            "data": _data(findings),
            "results": result_records(findings),
            "operating_points": operating_point_records(findings),
            "comparisons": list(map(comparison_record, findings.comparisons)),
            "breakdowns": [record for system in systems for record in _breakdowns(system)],
            "sources": [_sources(system) for system in systems if system.clustering],
            "requirements": list(map(_gate, findings.gates)),
            "notes": note_records(findings.notes),
        }
    )
    return content


def _data(findings: Findings) -> Record:
    validation = findings.validation_trials
    return {
        "inputs": [
            {"name": file.name, "rows": file.rows, "read_as": file.read_as}
            for file in findings.inputs
        ],
        "positive": findings.positive,
        "negative": findings.negative,
        "higher_means": findings.higher_means,
        "positives": findings.trials[0],
        "negatives": findings.trials[1],
        "validation": validation and {"positives": validation[0], "negatives": validation[1]},
        "weighted": findings.weighted,
        "clusters": findings.cluster_columns,
        "confidence": findings.settings.confidence,
        "make_up": list(map(asdict, findings.make_up)),
    }


def _threshold(value: Cutoff) -> Any:
    return "none" if value is None else value


def _chosen(system: SystemFindings, point: OperatingPoint) -> Any:
    return None if system.is_decision else _threshold(point.choice.threshold)


def result_records(findings: Findings) -> list[Record]:
    return [
        _result(system, row, result)
        for system in findings.systems
        for row in system.rows
        for result in row.results
    ]


def _result(system: SystemFindings, row: Row, result: Result) -> Record:
    estimate, point = result.estimate, result.estimate.point
    threshold = _threshold(point.threshold) if point else None
    counts = point and point.counts
    if result.metric.definition.of_decisions:
        deployed = row.operating_points[0]
        threshold, counts = _chosen(system, deployed), deployed.counts
    record = {
        "system": system.name,
        "group": row.group,
        "metric": result.metric.name,
        "value": estimate.value,
        "low": estimate.low,
        "high": estimate.high,
        "threshold": threshold,
        "positives": row.positives,
        "negatives": row.negatives,
        "fp": counts and counts.fp,
        "fn": counts and counts.fn,
        "unresolved": result.unresolved,
        "method": estimate.method,
        "reason": estimate.note and estimate.note.message,
    }
    if counts and result.metric.definition.name == "accuracy":
        record["accuracy_flagging_nothing"] = counts.accuracy_flagging_nothing
    return record


def operating_point_records(findings: Findings) -> list[Record]:
    return [
        _operating_point(system, row, point)
        for system in findings.systems
        for row in system.rows
        for point in row.operating_points
    ]


def _bounded(name: str, figure: Estimate | Bounded | None) -> Record:
    ends = (figure.value, figure.low, figure.high) if figure else (None, None, None)
    return dict(zip((name, f"{name}_low", f"{name}_high"), ends, strict=True))


def _operating_point(system: SystemFindings, row: Row, point: OperatingPoint) -> Record:
    choice = point.choice
    record = {
        "system": system.name,
        "group": row.group,
        "rule": choice.rule,
        **cap_fields(choice.cap),
        "threshold": _chosen(system, point),
        "chosen_on": choice.chosen_on,
        "sources_available": choice.sources_available,
        "sources_needed": choice.sources_needed,
        **vars(point.counts),
        **_bounded("tpr", point.tpr),
        **_bounded("fpr", point.fpr),
        **_bounded("fnr", point.fnr),
        "verdict": point.verdict,
    }
    if point.matched_covers:
        record |= _bounded("matched_cover_fpr", point.matched_covers)
    for name, figure in vars(point.workload).items() if point.workload else ():
        record |= _bounded(name, figure)
    return record


def comparison_record(comparison: Comparison) -> Record:
    found = comparison.difference
    return {
        "a": found.a,
        "b": found.b,
        "group": comparison.group,
        "metric": found.metric.name,
        "difference": found.difference,
        "low": found.low,
        "high": found.high,
        "p": found.p,
        "p_adjusted": comparison.p_adjusted,
        "significant": comparison.significant,
    }


def _breakdowns(system: SystemFindings) -> list[Record]:
    return [
        {
            "system": system.name,
            "columns": found.columns,
            "shared": found.shared,
            "ranked_by": system.headline.name,
            "worst": found.worst and found.worst.group,
            "at_chance": [row.group for row in found.rows if row.at_chance],
        }
        for found in system.breakdowns
    ]


def _sources(system: SystemFindings) -> Record:
    assert system.clustering
    record = asdict(system.clustering)
    for name in ("false_alarm_sources", "miss_sources"):
        record[name] = [{"source": source, "errors": errors} for source, errors in record[name]]
    threshold = _chosen(system, system.pooled.operating_points[0])
    return {"system": system.name, "threshold": threshold, **record}


def _gate(gate: Gate) -> Record:
    estimate = gate.result.estimate
    return {
        "system": gate.system,
        "requirement": gate.requirement.text,
        "met": gate.met,
        "cause": gate.cause,
        "value": estimate.value,
        "low": estimate.low,
        "high": estimate.high,
    }
