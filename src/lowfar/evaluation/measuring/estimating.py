"""Many figures of a table at once, since their intervals are much quicker to find together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice, starmap
from typing import NamedTuple

from lowfar.core.errors import UndefinedError
from lowfar.core.scores import Scores
from lowfar.evaluation.groups.grouping import Cell
from lowfar.evaluation.measuring.table_metrics import Prepared, TableMetrics
from lowfar.inference.estimate import Estimate, GivenThreshold, estimate_all, measure_at
from lowfar.metrics.definition import Metric

_HIGHEST_CONFIDENCE = 0.999999


class Figure(NamedTuple):
    """A metric on a cell, whose ``scores`` these are. Only one of decisions reads the threshold."""

    table: TableMetrics
    metric: Metric
    scores: Scores
    cell: Cell
    threshold: GivenThreshold


def estimate_figures(
    figures: Sequence[Figure], *, confidence: float | None, seed: int
) -> list[Estimate | UndefinedError]:
    """With no ``confidence``, the limits are NaN. A figure that has no value gets the reason."""
    found: dict[int, Estimate | UndefinedError] = {}
    ready: dict[int, _Ready] = {}
    for at, figure in enumerate(figures):
        try:
            forms = figure.table.forms(figure.metric, figure.scores, figure.cell)
            ready[at] = _Ready(figure, forms, seed)
        except UndefinedError as error:
            found[at] = error

    asked = (request for one in ready.values() for request in one.requests)
    estimates = iter(estimate_all(asked, confidence=confidence, seed=seed) if confidence else ())
    for at, one in ready.items():
        try:
            found[at] = one.finished(list(islice(estimates, len(one.forms))), confidence)
        except UndefinedError as error:
            found[at] = error
    return [found[at] for at in range(len(figures))]


@dataclass(frozen=True)
class _Ready:
    figure: Figure
    #: One, or one for each attack.
    forms: list[Prepared]
    seed: int

    @property
    def requests(self) -> list[tuple[Scores, Metric, GivenThreshold]]:
        return [(form.scores, form.metric, self.figure.threshold) for form in self.forms]

    def finished(self, estimates: list[Estimate], confidence: float | None) -> Estimate:
        """``estimates`` are those of the ``requests``, or none if there is no ``confidence``."""
        if confidence is None:
            values = starmap(measure_at, self.requests)
            estimates = [Estimate(x.value, math.nan, math.nan, x.point) for x in values]
        elif any(math.isnan(one.value) for one in estimates):
            for request in self.requests:
                measure_at(*request)  # Raises the reason why a value is undefined.
        found = estimates[0] if len(estimates) == 1 else self._worst(estimates, confidence)
        reduction, scores = self.figure.metric.reduction, self.figure.scores
        if reduction is None or found.point is None:
            return found
        if reduction.worst_attack or reduction.label_shares:
            # The counts of one attack, or of reweighted trials, would mislead.
            lowest = scores.lowest_flagged(found.point.threshold)
            return replace(found, point=scores.point_from(lowest))
        if reduction.of_probes and reduction.at_score is not None:
            return replace(found, point=None)  # A rank is not a threshold on the scores.
        return found

    def _worst(self, estimates: list[Estimate], confidence: float | None) -> Estimate:
        """The greatest of several error rates."""
        worst = max(estimates, key=lambda one: one.value)
        if confidence is None:
            return worst
        # The truly worst one's own upper limit covers it, but the greatest of many lower limits
        # needs Bonferroni's allowance.
        stricter = min(1 - (1 - confidence) / len(estimates), _HIGHEST_CONFIDENCE)
        lows = [one.low for one in estimate_all(self.requests, confidence=stricter, seed=self.seed)]
        if any(map(math.isnan, lows)):
            return replace(worst, low=math.nan, high=math.nan)
        return replace(worst, low=max(lows), high=max(one.high for one in estimates))
