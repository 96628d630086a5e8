"""Many figures of a table at once, since their intervals are much quicker to find together."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, islice, starmap
from typing import NamedTuple, TypeAlias

from lowfar.core.direction import Cutoff
from lowfar.core.errors import UndefinedError
from lowfar.core.notes import Note
from lowfar.core.scores import Scores
from lowfar.evaluation.groups.grouping import Cell
from lowfar.evaluation.measuring.table_metrics import TableMetrics
from lowfar.inference.estimate import Estimate, estimate_all, measure_at
from lowfar.metrics.definition import Metric

_Term: TypeAlias = tuple[Scores, Metric, Cutoff]

_HIGHEST_CONFIDENCE = 0.999999


class Figure(NamedTuple):
    """A metric on a cell of one run. Only one of decisions reads the threshold."""

    cell: Cell
    metric: Metric
    table: TableMetrics
    threshold: Cutoff

    @property
    def scores(self) -> Scores:
        return self.table.ranking.of_cell(self.cell)

    def terms(self) -> list[_Term]:
        """One, or one for each attack. The t-EER has none, as it is made of no other metric."""
        if self.metric.reduction and self.metric.reduction.of_tandem:
            return []
        return [(*form, self.threshold) for form in self.table.forms(self.metric, self.cell)]


def estimate_figures(
    figures: Sequence[Figure], confidence: float | None, seed: int
) -> list[Estimate]:
    """With no ``confidence``, the limits are NaN. Only a group's figure may be undefined."""
    if not confidence:
        return list(map(_value, figures))
    terms = list(map(_defined_terms, figures))
    found = iter(estimate_all(chain(*terms), confidence=confidence, seed=seed))
    return [
        _worst(figure, list(islice(found, len(own))), confidence, seed)
        for figure, own in zip(figures, terms, strict=True)
    ]


def _defined_terms(figure: Figure) -> list[_Term]:
    try:
        return figure.terms()
    except UndefinedError:
        return []


def _value(figure: Figure) -> Estimate:
    """Without limits, or else with the reason why there is none."""
    metric, scores = figure.metric, figure.scores
    try:
        if metric.reduction and metric.reduction.of_tandem:
            value = metric.reduction.of_tandem(*figure.table.classes.tandem(figure.cell))
            return Estimate(value, math.nan, math.nan, note=no_interval(metric))
        found = max(starmap(measure_at, figure.terms()), key=lambda one: one.value)
        if figure.cell.group and math.isnan(found.value):
            scores.both_classes()
    except UndefinedError as error:
        if not figure.cell.group:
            raise
        lacks = not (len(scores.positives) and len(scores.negatives))  # Its row says so.
        template = "Some groups have no value. {reason}"
        note = Note("undefined", template, {"reason": error}, only_explains=lacks)
        return Estimate(math.nan, math.nan, math.nan, note=note)
    return _with_own_point(figure, Estimate(found.value, math.nan, math.nan, found.point))


def _worst(figure: Figure, estimates: list[Estimate], confidence: float, seed: int) -> Estimate:
    has_value = estimates and not any(math.isnan(one.value) for one in estimates)
    if not has_value and (explained := _value(figure)).note:
        return explained
    found = max(estimates, key=lambda one: one.value)
    if len(estimates) > 1:
        # The truly worst attack's own upper limit covers it, but the greatest of many lower limits
        # needs Bonferroni's allowance.
        stricter = min(1 - (1 - confidence) / len(estimates), _HIGHEST_CONFIDENCE)
        lows = [one.low for one in estimate_all(figure.terms(), confidence=stricter, seed=seed)]
        low, high = max(lows), max(one.high for one in estimates)
        if any(map(math.isnan, lows)):
            low = high = math.nan
        found = replace(found, low=low, high=high)
    return _with_own_point(figure, found)


def _with_own_point(figure: Figure, found: Estimate) -> Estimate:
    reduction = figure.metric.reduction
    if reduction is None or found.point is None:
        return found
    if reduction.worst_attack or reduction.label_shares:
        # The counts of one attack, or of reweighted trials, would mislead.
        scores = figure.scores
        return replace(found, point=scores.point_from(scores.lowest_flagged(found.point.threshold)))
    if reduction.needs_table and reduction.at_score is not None:
        return replace(found, point=None)  # A rank or a decision is no threshold on the scores.
    return found


def no_interval(metric: Metric) -> Note:
    template = "No method for an interval of {metric} has been shown to hold, so it has none."
    return Note("no_interval", template, {"metric": metric.name}, only_explains=True)
