"""Which system has the best value of a metric, and whether that lead is significant."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from lowfar.evaluation.results import Result, Results, Row
from lowfar.inference.paired import winner
from lowfar.metrics.definition import Metric


@dataclass(frozen=True)
class Lead:
    #: Positions in ``Results.systems``; several if they tie.
    systems: tuple[int, ...]
    #: One system beats each of the others in the paired tests.
    significant: bool


def result_in(row: Row, metric: Metric) -> Result | None:
    return next((one for one in row.results if one.metric.identity == metric.identity), None)


def merit(result: Result) -> float:
    """The value, turned so that higher is better. The noise of float sums breaks no tie."""
    value = float(f"{result.estimate.value:.12g}")
    return value if result.metric.definition.better == "higher" else -value


def worst_of(rows: Sequence[Row], metric: Metric) -> list[Row]:
    """All that tie for the worst resolved value, which may be all that have one."""
    results = [(row, x) for row in rows if (x := result_in(row, metric)) and x.is_resolved]
    merits = [(row, merit(x)) for row, x in results if not math.isnan(x.estimate.value)]
    least = min((value for _, value in merits), default=None)
    return [row for row, value in merits if value == least]


class Leaders:
    def __init__(self, findings: Results) -> None:
        self._systems = findings.systems
        self._wins = Counter(
            (tuple(found.group.items()), found.difference.metric.identity, winner(found.difference))
            for found in findings.comparisons
            if found.significant
        )

    def among(self, rows: Sequence[Row], metric: Metric) -> Lead | None:
        """``rows`` holds each system's for one group. Systems on other trials are not ranked."""
        results = [found for row in rows if (found := result_in(row, metric))]
        merits, sizes = list(map(merit, results)), {(x.positives, x.negatives) for x in rows}
        is_unranked = any(x.unresolved for x in results) or any(map(math.isnan, merits))
        if is_unranked or len(results) < len(rows) or len(sizes) > 1 or len(set(merits)) < 2:
            return None
        best = tuple(at for at, value in enumerate(merits) if value == max(merits))
        key = tuple(rows[0].group.items()), metric.identity, self._systems[best[0]].name
        return Lead(best, significant=self._wins[key] == len(rows) - 1)
