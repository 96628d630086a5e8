"""One system: its metrics and operating points, pooled and in each group."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from lowfar.decisions.verdicts import at_chance
from lowfar.evaluation.audit import audited
from lowfar.evaluation.groups.division import Division
from lowfar.evaluation.groups.grouping import POOLED, Cell, Grouping, group_trials
from lowfar.evaluation.identification.match_curve import match_curve
from lowfar.evaluation.judging.bad_sources import clustering
from lowfar.evaluation.judging.caps import operating_points
from lowfar.evaluation.judging.weak_spots import follows_from_score, weak_spots
from lowfar.evaluation.leaders import result_in, worst_of
from lowfar.evaluation.margins import margin_rows
from lowfar.evaluation.measuring.measurer import Measurer, Wanted
from lowfar.evaluation.measuring.selection import select_metrics
from lowfar.evaluation.results import Breakdown, Result, Row, Selection, SystemResults
from lowfar.evaluation.row_scores import RowScores
from lowfar.evaluation.validity import Validity
from lowfar.inference.estimate import Estimate
from lowfar.metrics.definition import Metric

_AUC = Metric.of("auc")
#: With more groups, their rates at a threshold that nobody asked for are not worked out.
_FEW_GROUPS = 100


def evaluate_system(measurer: Measurer, division: Division, kept: RowScores) -> SystemResults:
    plan, trials, selection = measurer.plan, measurer.trials, select_metrics(measurer)
    others = [found for found in division.others if not follows_from_score(measurer, found)]
    if plan.apart:
        others = [group_trials(trials, (*plan.apart, *found.columns)) for found in others]
        others = [replace(found, automatic=True) for found in others]
    searched = [*division.groupings, *others] if plan.searches else []
    table = _Table(measurer, selection, searched, kept, Validity(measurer))
    totals = table.rows(division.totals, selection.metrics, are_totals=True)
    if trials.equalised or plan.apart:
        searched = []  # Errors add up neither over equalised groups, nor over test sets.
    spots = weak_spots(measurer, searched)

    troubled = {spot.columns for spot in spots}
    points = (point for row in totals for point in row.operating_points)
    troubled |= {tuple(x.group) for point in points for x in point.breaches}
    others = [found for found in others if plan.breaks_down and found.columns in troubled]
    dividing = (name for found in searched if len(found.cells) > 1 for name in found.columns)
    breakdowns = [table.breakdown(x, totals) for x in (*division.groupings, *others) if x.columns]
    own = next((x.disparities for x in breakdowns if plan.audits and x.columns == plan.by), ())
    return SystemResults(
        name=measurer.system.name,
        is_decision=measurer.system.is_decision,
        decides=measurer.decides,
        higher_means=measurer.ranking.higher_means,
        **vars(selection),
        choice=measurer.deployed,
        totals=tuple(replace(row, results=(*row.results, *own)) for row in totals),
        breakdowns=tuple(breakdowns),
        margins=tuple(margin_rows(plan, breakdowns, totals)),
        unscored=_unscored(measurer),
        weak_spots=tuple(spots),
        searched=tuple(dict.fromkeys(dividing)),
    )


def _unscored(measurer: Measurer) -> int:
    if (gaps := measurer.trials.unscored(measurer.system)) is None:
        return 0
    rows = measurer.in_runs(POOLED)[0].rows(measurer.trials)
    return measurer.trials.count(rows[gaps[rows]])


@dataclass(frozen=True)
class _Table:
    measurer: Measurer
    selection: Selection
    searched: Sequence[Grouping]
    kept: RowScores
    validity: Validity

    def breakdown(self, grouping: Grouping, totals: list[Row]) -> Breakdown:
        plan, selection, cells = self.measurer.plan, self.selection, grouping.cells
        metrics = selection.metrics
        if grouping.automatic and not plan.metrics:
            metrics = tuple(
                x for x in metrics if x == selection.headline or x.definition.is_summary
            )
        are_totals = grouping.columns == plan.apart
        rows = totals if are_totals else self.rows(cells, metrics, are_totals=False)
        if plan.is_detailed:
            areas = [found.estimate for row in rows if (found := result_in(row, _AUC))]
            areas = areas or self.measurer.estimates([Wanted(cell, _AUC) for cell in cells])
            rows = [replace(x, at_chance=at_chance(y)) for x, y in zip(rows, areas, strict=True)]
        ranked_by, worst = _worst(rows, [selection.headline, *metrics])
        breakdown = Breakdown(
            columns=grouping.columns,
            automatic=grouping.automatic,
            shared=grouping.shared,
            rows=tuple(rows),
            ranked_by=ranked_by,
            worst=worst,
        )
        has_rates = rows[0].deployed and (self.measurer.decides or self.measurer.trials.attributes)
        is_asked_for = not (grouping.automatic or are_totals)
        return audited(breakdown, totals) if has_rates and is_asked_for else breakdown

    def rows(
        self, cells: Sequence[Cell], metrics: Sequence[Metric], *, are_totals: bool
    ) -> list[Row]:
        measurer, plan, choices = self.measurer, self.measurer.plan, self.measurer.choices
        # A gate needs its interval, whatever is shown.
        intervals = plan.intervals or (are_totals and bool(plan.requirements))
        wanted = [Wanted(cell, metric) for cell in cells for metric in metrics]
        estimates = iter(measurer.estimates(wanted, intervals=intervals))
        if not are_totals:
            is_shown = measurer.decides or (plan.is_detailed and len(cells) <= _FEW_GROUPS)
            choices = [measurer.deployed] if is_shown else []
        points = [operating_points(measurer, cells, choice, self.searched) for choice in choices]
        rows = []
        for cell, levels, *own in zip(cells, self.validity.levels(cells), *points, strict=True):
            positives, negatives = measurer.sizes(cell)
            row = Row(
                system=measurer.system.name,
                group=dict(cell.group),
                positives=positives,
                negatives=negatives,
                results=tuple(self._result(cell, metric, next(estimates)) for metric in metrics),
                operating_points=tuple(own),
                validity=levels,
                clustering=clustering(measurer, cell) if are_totals else None,
                match_curve=match_curve(measurer, metrics, cell) if are_totals else None,
            )
            self.kept.of[row.key] = measurer.run_scores(cell)
            rows.append(row)
        return rows

    def _result(self, cell: Cell, metric: Metric, found: Estimate) -> Result:
        sources = self.measurer.trials.sources
        name = sources.names[found.dominant.code] if sources and found.dominant else None
        return Result(metric, found, self.measurer.is_unresolved(cell, metric), name)


def _worst(rows: Sequence[Row], metrics: Sequence[Metric]) -> tuple[Metric, Row | None]:
    """The first of the metrics is the headline. Of the others, a count would only follow size."""
    for metric in [metrics[0], *(x for x in metrics if x.definition.unit != "count")]:
        results = [row.result(metric) for row in rows]
        resolved = [x.is_resolved for x in results if not math.isnan(x.estimate.value)]
        if sum(resolved) >= max(2, len(resolved) / 2):
            return metric, worst_of(rows, metric)[0]
    return metrics[0], None
