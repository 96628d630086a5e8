"""The cumulative match characteristic (CMC): the rank-K rate for every K."""

from collections.abc import Sequence

import numpy as np

from lowfar.evaluation.groups.grouping import Cell
from lowfar.evaluation.identification.probes import MatchCurve
from lowfar.evaluation.measuring.measurer import Measurer, Wanted
from lowfar.metrics.definition import Metric

_EVERY_RANK_TO, _FURTHER_RANKS = 20, 40


def match_curve(measurer: Measurer, metrics: Sequence[Metric], cell: Cell) -> MatchCurve | None:
    """``None`` unless one of the metrics is of identification."""
    if not any(x.identifies for x in metrics):
        return None
    runs = map(measurer.table.probes.searches, measurer.in_runs(cell))
    last = max(2, *(1 + int(x.outranked_by[x.has_mate].max(initial=0)) for x in runs))
    spaced = np.geomspace(1, last, _FURTHER_RANKS).round().astype(np.int64)
    ranks = np.union1d(np.arange(1, min(last, _EVERY_RANK_TO) + 1), spaced)
    wanted = [Wanted(cell, Metric.of("rank@", float(rank))) for rank in ranks]
    found = measurer.estimates(wanted, intervals=measurer.plan.intervals)
    rates, low, high = np.array([(one.value, one.low, one.high) for one in found]).T
    return MatchCurve(ranks=ranks, rates=rates, low=low, high=high)
