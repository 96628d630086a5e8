"""Release gates: conditions on any metric, which are judged as caps are."""

import math
from collections.abc import Iterator

from lowfar.core.errors import InputError
from lowfar.decisions.verdicts import Requirement
from lowfar.decisions.workload import Bounded, Deployment
from lowfar.evaluation.comparisons import paired_differences
from lowfar.evaluation.groups.division import Division
from lowfar.evaluation.groups.grouping import Cell
from lowfar.evaluation.judging.evidence import judgement
from lowfar.evaluation.measuring.measurer import Measurer, Wanted
from lowfar.evaluation.measuring.table_metrics import check_comparable
from lowfar.evaluation.results import Gate, OperatingPoint, Row, SystemResults
from lowfar.inference.estimate import Estimate
from lowfar.inference.paired import Difference
from lowfar.metrics.definition import Metric


def check_gates(
    measurer: Measurer, baseline: Measurer, system: SystemResults, division: Division
) -> Iterator[Gate]:
    for requirement in measurer.plan.requirements:
        if requirement.of_baseline and not measurer.plan.compares:
            raise InputError(
                "baseline_needs_compare",
                "{text!r} sets each system against the first. Give it to lowfar compare, with the "
                "baseline's scores first.",
                text=requirement.text,
            )
        for cell, row in zip(division.totals, system.totals, strict=True):
            if not requirement.of_baseline:
                yield _gate(requirement, measurer, cell, row)
            elif measurer is not baseline:
                check_comparable(requirement.metric)
                found = paired_differences([measurer, baseline], cell, [requirement.metric])
                absent = Difference(system.name, baseline.system.name, requirement.metric)
                yield _gate(requirement, measurer, cell, row, (*found, absent)[0])


def _gate(
    requirement: Requirement,
    measurer: Measurer,
    cell: Cell,
    row: Row,
    difference: Difference | None = None,
) -> Gate:
    metric, plan, choice = requirement.metric, measurer.plan, measurer.deployed
    result, of_decisions = row.result(metric), metric.definition.of_decisions
    judged: Estimate | Bounded = result.estimate
    prevalence, baseline = None, 0.0
    follows_prevalence = bool(plan.deployments) and _follows_prevalence(metric)
    if difference:
        judged = _from_baseline(difference, result.estimate)
        baseline = result.estimate.value - judged.value
    elif follows_prevalence and of_decisions and row.deployed:
        in_use = {x.prevalence: _in_use(metric, row.deployed, x) for x in plan.deployments}
        prevalence, judged = min(in_use.items(), key=lambda found: requirement.margin(found[1]))

    room = 0 if metric.definition.unit == "count" else max(requirement.margin(judged), 0)
    if metric.definition.caps_fpr:
        room = min(room, metric.parameters[0])
    further = {
        "unresolved": result.unresolved,
        "class_ratio": follows_prevalence and not of_decisions,
        "unscored": max(measurer.unscored.values()) > room,
    }
    wanted = Wanted(cell, metric, choice.within(cell.group))
    borne = requirement.harm_borne(judged.value, baseline)
    found = judgement(requirement, judged, wanted, measurer, further, borne, prevalence)
    accepted = ["pass", "provisional"] if plan.options.accept_provisional else ["pass"]
    return Gate(
        system=row.system,
        group=row.group,
        requirement=requirement,
        result=result,
        judged=judged,
        prevalence=prevalence,
        baseline=difference.b if difference else None,
        **vars(found),
        is_typed=of_decisions and choice.is_typed,
        met=found.verdict in accepted,
    )


def _from_baseline(found: Difference, own: Estimate) -> Bounded:
    """Two systems without an error show no variance, which is no sign that they are equal."""
    if found.standard_error == 0 and own.value in found.metric.definition.bounds:
        return Bounded(0.0, own.low - own.value, own.high - own.value)
    return Bounded(found.difference, found.low, found.high)


def _follows_prevalence(metric: Metric) -> bool:
    """Whether the same two rates give another value at another class ratio, as for precision."""
    definition = metric.definition
    if not definition.of_decisions or definition.derived or definition.unit == "count":
        return definition.caveat == "class_ratio"
    rare, common = (metric.measure(Deployment(x).confusion(0.7, 0.1)).value for x in (0.1, 0.5))
    return not math.isclose(rare, common)


def _in_use(metric: Metric, point: OperatingPoint, deployment: Deployment) -> Bounded:
    """The metric where the classes are in their real shares, from the ends of both rates."""
    tpr, fpr = point.tpr, point.fpr
    value, *ends = (
        metric.measure(deployment.confusion(*rates)).value
        for rates in ((tpr.value, fpr.value), (tpr.low, fpr.high), (tpr.high, fpr.low))
    )
    low, high = (math.nan, math.nan) if any(map(math.isnan, ends)) else sorted(ends)
    return Bounded(value, low, high)
