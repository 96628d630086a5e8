"""An audit by group: how the groups' error rates at the deployed threshold differ."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lowfar.core.sources import MIXED
from lowfar.decisions.workload import Bounded
from lowfar.evaluation.measuring.estimating import no_interval
from lowfar.evaluation.results import Breakdown, OperatingPoint, Result, Row
from lowfar.inference.estimate import Estimate
from lowfar.inference.ratios import ratio_limits
from lowfar.metrics.definition import Metric

_DISPARITIES = tuple(map(Metric.of, ("garbe", "fairness_discrepancy")))


def audited(breakdown: Breakdown, totals: Sequence[Row]) -> Breakdown:
    """Each group is set against its own test set. Several sets have no common disparity."""
    rows = {row.key: row for row in breakdown.rows}
    for total in totals:
        own = [row for row in breakdown.rows if total.group.items() <= row.group.items()]
        points = [row.operating_points[0] for row in own]
        ratios = (_ratios(points, total.operating_points[0], error) for error in ("fpr", "fnr"))
        for row, point, of_fpr, of_fnr in zip(own, points, *ratios, strict=True):
            with_ratios = replace(point, fpr_ratio=of_fpr, fnr_ratio=of_fnr)
            rows[row.key] = replace(row, operating_points=(with_ratios,))
    disparities = tuple(
        _disparity(metric, breakdown.rows) for metric in _DISPARITIES if len(totals) == 1
    )
    return replace(breakdown, rows=tuple(rows.values()), disparities=disparities)


def _ratios(
    points: Sequence[OperatingPoint], total: OperatingPoint, error: str
) -> list[Bounded | None]:
    """None unless the groups divide the class among them. Shared covers are not divided."""
    sizes, rates, low, high = np.array([_size_and_rate(point, error) for point in points]).T
    whole, pooled, *_ = _size_and_rate(total, error)
    if not (pooled and math.isclose(sizes.sum(), whole) and np.count_nonzero(sizes) > 1):
        return [None] * len(points)
    # Means over runs, and equalised rates, do not quite average to the pooled rate.
    scale = np.average(rates, weights=sizes) / pooled
    least, most = (limits * scale for limits in ratio_limits(sizes, rates, low, high))
    figures = map(Bounded, (rates / pooled).tolist(), least.tolist(), most.tolist())
    return [figure if size else None for size, figure in zip(sizes, figures, strict=True)]


def _size_and_rate(point: OperatingPoint, error: str) -> tuple[float, ...]:
    size = point.counts.negatives if error == "fpr" else point.counts.positives
    rate = point.fpr if error == "fpr" else point.fnr
    return (size, rate.value, rate.low, rate.high) if size else (0, 0, 0, 0)


def _disparity(metric: Metric, rows: Sequence[Row]) -> Result:
    """Of the groups that have both classes. Mixed pairs and unknown sources are no group."""
    groups = (x for x in rows if not x.lacks and {MIXED, None}.isdisjoint(x.group.values()))
    rates = np.array([(x.deployed.fpr.value, x.deployed.fnr.value) for x in groups if x.deployed])
    assert metric.reduction
    assert metric.reduction.of_groups
    value = float(metric.reduction.of_groups(*rates.T)) if len(rates) > 1 else math.nan
    return Result(metric, Estimate(value, math.nan, math.nan, note=no_interval(metric)))
