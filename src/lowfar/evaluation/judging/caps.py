"""Verdicts on caps. A pass also takes a useful threshold, and no group far over the cap."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from lowfar.core.hourly import hourly
from lowfar.core.rates import HourlyRate
from lowfar.decisions.rules import cap_among
from lowfar.decisions.threshold import Cap
from lowfar.decisions.verdicts import Requirement
from lowfar.decisions.workload import Bounded, workload
from lowfar.evaluation.groups.grouping import Cell, Grouping
from lowfar.evaluation.judging.evidence import judgement
from lowfar.evaluation.measuring.measurer import Measurer, Wanted
from lowfar.evaluation.results import Breach, OperatingPoint, ThresholdChoice
from lowfar.inference.estimate import Estimate
from lowfar.metrics.names import parse_metric

_RATES = tuple(map(parse_metric, ("tpr", "fpr", "fnr")))


def operating_points(
    measurer: Measurer, cells: Sequence[Cell], choice: ThresholdChoice, searched: Sequence[Grouping]
) -> list[OperatingPoint]:
    """What a choice does on each cell. A total must hold in its ``searched`` groups too."""
    plan, decides = measurer.plan, measurer.decides
    # A verdict needs intervals, so there are some wherever a threshold is in play.
    intervals = plan.is_detailed or (decides and not plan.questions)
    wanted = [Wanted(cell, rate, choice) for cell in cells for rate in _RATES]
    covers = [Wanted(x.own_covers, _RATES[1], choice) for x in cells if decides and x.own_covers]
    rates, of_covers = (iter(measurer.estimates(x, intervals=intervals)) for x in (wanted, covers))
    points = []
    for cell in cells:
        tpr, fpr, fnr = islice(rates, len(_RATES))
        own, is_total = choice.within(cell.group), tuple(cell.group) == plan.apart
        point = OperatingPoint(
            choice=replace(own, cap=own.cap and _cap_in(measurer, cell, own.cap)),
            counts=measurer.counts(cell, choice),
            tpr=tpr,
            fpr=_rate_in(measurer, cell, fpr),
            fnr=fnr,
            breaches=_breaches(measurer, cell, choice, searched) if decides and is_total else (),
            workloads=tuple(workload(tpr, fpr, x) for x in plan.deployments),
            matched_covers=next(of_covers) if decides and cell.own_covers else None,
        )
        points.append(_judged(point, measurer, cell))
    return points


def _judged(point: OperatingPoint, measurer: Measurer, cell: Cell) -> OperatingPoint:
    if (cap := point.choice.cap) is None:
        return point
    figure, limit = capped_figure(point)
    rate, unscored = getattr(point, cap.error), measurer.unscored[cap.error]
    requirement = Requirement(str(cap), parse_metric(cap.error), "<=", limit)
    if requirement.by_interval(figure) == "fail":
        return replace(point, verdict="fail", cause="interval")
    if point.breaches:
        return replace(point, verdict="fail", cause="group")
    borne = requirement.harm_borne(figure.value)
    if figure is not rate and (budget := measurer.plan.budget):
        of_count = replace(requirement, metric=parse_metric("fp"))
        borne = of_count.harm_borne(figure.value) / budget.volume
    further = {
        "unscored": unscored > 0 and rate.high + unscored > cap.rate,
        "not_useful": point.usefulness in ("nothing", "unproven"),
    }
    wanted = Wanted(cell, requirement.metric, point.choice)
    found = judgement(requirement, figure, wanted, measurer, further, borne)
    return replace(point, **vars(found))


def _cap_in(measurer: Measurer, cell: Cell, cap: Cap) -> Cap:
    """In recordings, a cap is one on the cell's own hours. So is the FPR."""
    is_hourly = measurer.trials.hours is not None or isinstance(cap.rate, HourlyRate)
    return cap_among(measurer.scores(cell).negatives, cap) if is_hourly else cap


def _rate_in(measurer: Measurer, cell: Cell, fpr: Estimate) -> Estimate:
    if measurer.trials.hours is None:
        return fpr
    negatives = measurer.scores(cell).negatives
    value, low, high = (hourly(negatives, x) for x in (fpr.value, fpr.low, fpr.high))
    return replace(fpr, value=value, low=low, high=high)


def capped_figure(point: OperatingPoint) -> tuple[Estimate | Bounded, float]:
    """What the cap is about, and its limit: an error rate, or the reviews a day."""
    choice = point.choice
    assert choice.cap
    if choice.max_reviews and point.counts.positives:
        reviews = (load.reviews_per_day for load in point.workloads)
        return max(filter(None, reviews), key=lambda figure: figure.high), choice.max_reviews
    return point.fpr if choice.cap.error == "fpr" else point.fnr, choice.cap.rate


def divisions_of(groupings: Sequence[Grouping], error: str) -> dict[tuple[str, ...], list[Cell]]:
    """Each way in which the class that makes this error is divided, by the columns that do so."""
    side, divisions = "negatives" if error == "fpr" else "positives", {}
    for grouping in groupings:
        columns = tuple(name for name in grouping.columns if grouping.shared.get(name) != side)
        cells = {
            getattr(cell, side): replace(cell, group={name: cell.group[name] for name in columns})
            for cell in grouping.cells
            if not getattr(cell, side).is_empty and cell.borrows != side
        }
        if len(cells) > 1:
            divisions[columns] = list(cells.values())
    return divisions


def _breaches(
    measurer: Measurer, total: Cell, choice: ThresholdChoice, searched: Sequence[Grouping]
) -> tuple[Breach, ...]:
    """The groups and runs whose lower limit is above the cap, with Bonferroni's allowance."""
    cap, runs = choice.cap, measurer.runs
    if cap is None or choice.max_reviews:
        return ()  # A budget is for all groups together.
    within = [
        replace(found, cells=[x for x in found.cells if x.group.items() >= total.group.items()])
        for found in searched
    ]
    groups = [cell for own in divisions_of(within, cap.error).values() for cell in own]
    of_runs = measurer.in_runs(total) if runs.column else []
    level = 1 - (1 - measurer.plan.confidence) / max(len(groups) + len(of_runs), 1)
    found = []
    for cells in (groups, of_runs):
        caps = {cell: _cap_in(measurer, cell, cap).rate for cell in cells}
        over = [x for x in cells if getattr(measurer.counts(x, choice), cap.error) > caps[x]]
        wanted = [Wanted(cell, parse_metric(cap.error), choice) for cell in over]
        for cell, rate in zip(over, measurer.estimates(wanted, confidence=level), strict=True):
            if rate.low > caps[cell]:
                group = cell.group if cell.run is None else {runs.column: runs.names[cell.run]}
                shown = _rate_in(measurer, cell, rate) if cap.error == "fpr" else rate
                found.append(Breach(group=group, rate=shown))
    return tuple(sorted(found, key=lambda breach: -breach.rate.low))
