"""Results as the records of the JSON format."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from typing import Any, TypeAlias, cast

from lowfar.core.direction import Cutoff
from lowfar.core.files import strict
from lowfar.core.notes import note_records
from lowfar.core.questions import question_records
from lowfar.core.rates import HourlyRate
from lowfar.decisions.threshold import cap_fields
from lowfar.decisions.workload import Bounded, Workload
from lowfar.evaluation.groups.layout import Margin
from lowfar.evaluation.results import Comparison, Gate, OperatingPoint, Results, Row, SystemResults
from lowfar.evaluation.runs.differences import MeanDifference
from lowfar.evaluation.runs.mean import Mean
from lowfar.inference.estimate import Estimate
from lowfar.inference.untested import Untested
from lowfar.wording.language import language

FORMAT = 1
Record: TypeAlias = dict[str, Any]
_MATCH_RATE = ("rank", "value", "low", "high")
_FALSE_MATCH = ("enrol", "test", "enrol_identity", "test_identity", "score")


def document(results: Results) -> Record:
    """Everything, in English, ready for ``json.dumps``."""
    with language("en"):
        content = {
            "format": FORMAT,
            "signature": results.signature,
            "data": _data(results),
            "results": result_records(results),
            "operating_points": operating_point_records(results),
            "margins": _of_systems(results, _margins),
            "comparisons": list(map(comparison_record, results.comparisons)),
            "breakdowns": _of_systems(results, _breakdowns),
            "sources": _of_systems(results, _sources),
            "weak_spots": _of_systems(results, lambda system: map(asdict, system.weak_spots)),
            "validity": _of_systems(results, _validity),
            "cmc": _of_systems(results, _match_rates),
            "false_matches": [
                dict(zip(_FALSE_MATCH, (*x.ids, *x.identities, x.score), strict=True))
                for x in results.false_matches
            ],
            "requirements": list(map(_gate, results.gates)),
            "questions": question_records(results.questions),
            "notes": note_records(results.notes),
        }
    return cast(Record, strict(content))


def _of_systems(results: Results, own: Callable[[SystemResults], Iterable[Record]]) -> list[Record]:
    return [{"system": x.name, **record} for x in results.systems for record in own(x)]


def _copied(found: object, *names: str) -> Record:
    """The attributes that the format has under their own names."""
    return {name: getattr(found, name) for name in names}


def _data(results: Results) -> Record:
    account, validation = results.account, results.validation_trials
    return {
        "inputs": [
            {"name": file.name, "rows": file.rows, "read_as": list(map(str, file.read_as))}
            for file in results.inputs
        ],
        **_copied(results, "positive", "negative", "higher_means"),
        "positives": results.trials[0],
        "negatives": results.trials[1],
        "validation": validation and {"positives": validation[0], "negatives": validation[1]},
        "weighted": results.weighted,
        "clusters": results.cluster_columns,
        "confidence": results.plan.confidence,
        "columns": list(map(asdict, account.columns)),
        "unit": account.unit and account.unit.record(),
        **_copied(account, "hours", "gallery", "rows_read", "rows_used"),
        "rows_left_out": dict(account.left_out),
        "make_up": list(map(asdict, results.make_up)),
    }


def _threshold(value: Cutoff) -> Any:
    return "none" if value is None else value


def _chosen(system: SystemResults, point: OperatingPoint) -> Any:
    """``None`` where there is no threshold, or no single one."""
    if system.is_decision or point.choice.varies:
        return None
    return _threshold(point.choice.parts[0].threshold)


def result_records(results: Results) -> list[Record]:
    return _of_systems(results, lambda x: (one for row in x.rows for one in _results(x, row)))


def _results(system: SystemResults, row: Row) -> Iterator[Record]:
    for result in row.results:
        estimate, point = result.estimate, result.estimate.point
        threshold, counts = (_threshold(point.threshold), point.counts) if point else (None, None)
        if result.metric.definition.of_decisions and row.deployed:
            threshold, counts = _chosen(system, row.deployed), row.deployed.counts
        record = {
            "group": row.group,
            "metric": result.metric.name,
            **_copied(estimate, "value", "low", "high"),
            "threshold": threshold,
            **_copied(row, "positives", "negatives"),
            "fp": counts and counts.fp,
            "fn": counts and counts.fn,
            "unresolved": not result.is_resolved,
            "sources_needed": estimate.sources_needed,
            "dominant_source": result.dominant_source,
            "method": estimate.method,
            "reason": estimate.note and estimate.note.message,
        }
        if isinstance(estimate, Mean):
            record |= _copied(estimate, "sd", "runs", "standard_error")
        if counts and result.metric.definition.caveat == "baseline":
            record["accuracy_flagging_nothing"] = counts.accuracy_flagging_nothing
        yield record


def _margins(system: SystemResults) -> Iterator[Record]:
    """Each has only the columns that it does not sum up in its group."""
    for row in system.margins:
        margin = next((x for x in row.group.values() if isinstance(x, Margin)), Margin.POOLED)
        group = {name: value for name, value in row.group.items() if value is not margin}
        yield from (x | {"group": group, "margin": margin.value} for x in _results(system, row))


def operating_point_records(results: Results) -> list[Record]:
    return _of_systems(results, _operating_points)


def _operating_points(system: SystemResults) -> Iterator[Record]:
    return (_operating_point(system, row, x) for row in system.rows for x in row.operating_points)


def _bounded(name: str, figure: Estimate | Bounded | None) -> Record:
    ends = (figure.value, figure.low, figure.high) if figure else (None, None, None)
    record: Record = dict(zip((name, f"{name}_low", f"{name}_high"), ends, strict=True))
    return record | {f"{name}_sd": figure.sd} if isinstance(figure, Mean) else record


def _figures(found: object, *names: str) -> Record:
    return {key: x for name in names for key, x in _bounded(name, getattr(found, name)).items()}


def _operating_point(system: SystemResults, row: Row, point: OperatingPoint) -> Record:
    choice = point.choice
    record = {
        "group": row.group,
        "rule": choice.rule,
        **cap_fields(choice.cap),
        "threshold": _chosen(system, point),
        **_copied(choice, "chosen_on", "sources_available", "sources_needed"),
        **vars(point.counts),
        **_figures(point, "tpr", "fpr", "fnr"),
        **_copied(point, "verdict", "cause"),
        **_untested(point.untested),
        "detects": point.usefulness,
        "breaches": [{"group": x.group, **_bounded("rate", x.rate)} for x in point.breaches],
        **_copied(choice, "risk", "max_reviews"),
    }
    for name, rate in _bounded("fa_per_hour", point.fpr).items():
        if isinstance(rate, HourlyRate):
            record[name] = rate.per_hour
    if choice.varies:
        record["thresholds"] = [_threshold(part.threshold) for part in choice.parts]
    if row.group:
        record |= _figures(point, "fpr_ratio", "fnr_ratio")
    elif choice.chosen and choice.chosen.rules and not choice.varies:
        record["rules"] = [outcome.record() for outcome in choice.chosen.rules]
    if point.matched_covers:
        record |= _bounded("matched_cover_fpr", point.matched_covers)
    if point.workload:
        record |= _workload(point.workload)
    if len(point.workloads) > 1:
        record["by_prevalence"] = list(map(_workload, point.workloads))
    return record


def _untested(found: Untested | None) -> Record:
    values = (found.sources, found.share, found.needed) if found else (None,) * 3
    return dict(zip(("sources_tested", "untested_share", "sources_to_pass"), values, strict=True))


def _workload(load: Workload) -> Record:
    figures = (name for name in vars(load) if name != "prevalence")
    return {"prevalence": load.prevalence, **_figures(load, *figures)}


def _validity(system: SystemResults) -> Iterator[Record]:
    for row in system.rows:
        for found in row.validity:
            level = {"group": row.group, **_copied(found, "level", "threshold")}
            measured = {"fpr": found.fpr.value, **_copied(found.fpr, "low", "high")}
            yield level | measured | _figures(found, "tpr") | {"verdict": found.verdict}


def _match_rates(system: SystemResults) -> Iterator[Record]:
    for row in system.totals:
        if cmc := row.match_curve:
            for found in zip(cmc.ranks.tolist(), cmc.rates, cmc.low, cmc.high, strict=True):
                yield {"group": row.group, **dict(zip(_MATCH_RATE, found, strict=True))}


def comparison_record(comparison: Comparison) -> Record:
    found = comparison.difference
    return {
        **_copied(found, "a", "b"),
        "group": comparison.group,
        "metric": found.metric.name,
        **_copied(found, "difference", "low", "high", "p"),
        **_copied(comparison, "p_adjusted", "significant"),
        "detectable": found.detectable,
        **(_copied(found, "sd", "runs") if isinstance(found, MeanDifference) else {}),
    }


def _breakdowns(system: SystemResults) -> Iterator[Record]:
    for found in system.breakdowns:
        yield {
            **_copied(found, "columns", "shared"),
            "ranked_by": found.ranked_by.name,
            "worst": found.worst and found.worst.group,
            "at_chance": [row.group for row in found.rows if row.at_chance],
            "too_few_sources": [row.group for row in found.rows if row.at_chance is None],
            **{result.metric.name: result.estimate.value for result in found.disparities},
        }


def _sources(system: SystemResults) -> Iterator[Record]:
    for row, found in ((row, row.clustering) for row in system.totals if row.clustering):
        record = {"group": row.group, "threshold": _chosen(system, row.operating_points[0])}
        record |= vars(found)
        record["piled_up"] = {key: [x for x, _ in own] for key, own in found.piled_up.items()}
        for name in ("false_alarm_sources", "miss_sources"):
            record[name] = [{"source": source, "errors": errors} for source, errors in record[name]]
        yield record


def _gate(gate: Gate) -> Record:
    return {
        **_copied(gate, "system", "group", "prevalence"),
        "requirement": gate.requirement.text,
        **_copied(gate, "met", "verdict", "cause"),
        **_untested(gate.untested),
        **({"baseline": gate.baseline} if gate.baseline else {}),
        **_copied(gate.judged, "value", "low", "high"),
    }
