"""A laid-out table's last row and column: its trials pooled, or the mean or worst of its cells."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from lowfar.core.sources import MIXED
from lowfar.evaluation.groups.grouping import Group
from lowfar.evaluation.groups.layout import Margin
from lowfar.evaluation.plan import Plan
from lowfar.evaluation.results import Breakdown, Result, Row
from lowfar.evaluation.runs.mean import Mean, mean
from lowfar.inference.estimate import Estimate


def margin_rows(
    plan: Plan, breakdowns: Sequence[Breakdown], totals: Sequence[Row]
) -> Iterator[Row]:
    """A mean or a worst has that margin in its group, under each column that it sums up."""
    measured: dict[tuple[str, ...], Sequence[Row]]
    measured = {found.columns: found.rows for found in breakdowns} | {plan.apart: totals}
    for margin, kept in plan.margin_places():
        if margin is Margin.POOLED:
            yield from measured[kept]
            continue
        cells = defaultdict(list)
        for row in measured[plan.finest]:
            if any(x == MIXED for name, x in row.group.items() if name not in kept):
                continue  # Pairs across groups are no group, and have no positives.
            group = {name: x if name in kept else margin for name, x in row.group.items()}
            cells[tuple(group.items())].append(row)
        yield from (_summed_up(margin, dict(group), rows) for group, rows in cells.items())


def _summed_up(margin: Margin, group: Group, rows: Sequence[Row]) -> Row:
    of_metrics = zip(*(row.results for row in rows), strict=True)
    return Row(
        system=rows[0].system,
        group=group,
        positives=mean([row.positives for row in rows]),
        negatives=mean([row.negatives for row in rows]),
        results=tuple(_result(margin, results) for results in of_metrics),
    )


def _result(margin: Margin, results: Sequence[Result]) -> Result:
    """It has no interval: the cells share trials, and the worst was picked for its value."""
    metric, estimates = results[0].metric, [found.estimate for found in results]
    if any(math.isnan(found.value) for found in estimates):
        return Result(metric, Estimate(math.nan, math.nan, math.nan))
    if margin is Margin.WORST:
        pick = min if metric.definition.better == "higher" else max
        estimates = [pick(estimates, key=lambda found: found.value)]
    figure = Estimate(mean([found.value for found in estimates]), math.nan, math.nan)
    runs = [x.values for x in estimates if isinstance(x, Mean) and not x.missing_runs]
    if len(runs) == len(estimates):
        figure = Mean.of(list(map(mean, zip(*runs, strict=True))), figure, len(runs[0]))
    return Result(metric, figure, unresolved=any(found.unresolved for found in results))
