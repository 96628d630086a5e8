"""Which system has the best value of a metric, and whether that lead is significant."""

import math
from dataclasses import dataclass

from lowfar.evaluation.findings import Findings
from lowfar.metrics.definition import Metric


@dataclass(frozen=True)
class Lead:
    #: Positions in ``Findings.systems``; several if they tie.
    systems: tuple[int, ...]
    #: One system beats each of the others in the paired tests.
    significant: bool


def leaders(findings: Findings, metric: Metric) -> Lead | None:
    """``None`` where values cannot be ranked: all equal, unresolved, or on different trials."""
    results = [
        result
        for system in findings.systems
        for result in system.pooled.results
        if result.metric.identity == metric.identity
    ]
    sign = 1 if metric.definition.better == "higher" else -1
    merits = [sign * result.estimate.value for result in results]
    if (
        len(results) < len(findings.systems)
        or len(set(merits)) < 2
        or any(map(math.isnan, merits))
        or any(result.unresolved for result in results)
        or any(system.unscored for system in findings.systems)
    ):
        return None
    best = tuple(at for at, merit in enumerate(merits) if merit == max(merits))
    wins = [
        found.significant
        for found in findings.comparisons
        if not found.group
        and found.difference.metric.identity == metric.identity
        and findings.systems[best[0]].name in (found.difference.a, found.difference.b)
    ]
    return Lead(best, significant=len(best) == 1 and bool(wins) and all(wins))
