"""What the figures of results by condition share."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import permutations
from numbers import Real
from typing import Any

from lowfar.evaluation.groups.bands import Band
from lowfar.evaluation.groups.grouping import sort_key
from lowfar.evaluation.results import Breakdown, Result, Row
from lowfar.metrics.definition import Metric
from lowfar.output.figures.canvas import Canvas
from lowfar.output.figures.subject import Subject
from lowfar.output.figures.ticks import Axis
from lowfar.output.tables import entries
from lowfar.output.text import numbers, words
from lowfar.output.view import FPR, TPR, result_of
from lowfar.wording.language import _

MAX_DOWN, MAX_ACROSS, MAX_LINES = 12, 8, 8
BY_CONDITION = {"section": "conditions", "per_system": True}


def breakdowns_of(subject: Subject) -> list[Breakdown]:
    """Those in which the metric has a value, each by the columns that can change it."""
    distinct: dict[tuple[str, ...], Breakdown] = {}
    for whole in (found for system in subject.systems for found in system.breakdowns):
        found = _without_shared_columns(whole, subject.metric)
        values = (result_of(row, subject.metric).estimate.value for row in found.rows)
        if found.columns and any(map(math.isfinite, values)):
            distinct.setdefault(found.columns, found)
    return list(distinct.values())


def _without_shared_columns(found: Breakdown, metric: Metric) -> Breakdown:
    """Groups that share their negatives have one FPR, which is drawn once; likewise the TPR."""
    side = {TPR.identity: "positives", FPR.identity: "negatives"}.get(metric.identity)
    own = tuple(column for column in found.columns if not side or found.shared.get(column) != side)
    if own == found.columns:
        return found
    rows: dict[tuple[object, ...], Row] = {}
    for row in found.rows:
        first = rows.setdefault(tuple(row.group[column] for column in own), row)
        if abs(result_of(first, metric).estimate.value - result_of(row, metric).estimate.value) > 0:
            return found  # As where each group meets only its own covers.
    merged = (replace(row, group=dict(zip(own, key, strict=True))) for key, row in rows.items())
    return replace(found, columns=own, rows=tuple(merged))


def map_sides(found: Breakdown) -> dict[str, list[Any]]:
    """The two columns of a heat map with their values, or none. A numeric one goes across."""
    sides = [(x, sorted({row.group[x] for row in found.rows}, key=sort_key)) for x in found.columns]
    sides.sort(key=lambda side: all(isinstance(value, Real | Band) for value in side[1]))
    for down, across in permutations(sides) if len(sides) == 2 else ():
        if len(down[1]) <= MAX_DOWN and len(across[1]) <= MAX_ACROSS:
            return dict([down, across])
    return {}


def metric_name(metric: Metric) -> str:
    if metric.definition.of_decisions:
        return _("{metric}, as deployed", metric=metric.title)
    if metric.definition.shape == "cap":
        return _("{metric}, best on this data", metric=metric.title)
    return metric.title


def title_by(metric: Metric, columns: Sequence[str]) -> str:
    plain = {TPR.identity: _("{@Detection rate}"), FPR.identity: _("{@False-alarm rate}")}
    name = plain.get(metric.identity) or metric.title
    return words.by_title(name, columns) if columns else _("{metric}, by group", metric=name)


def marks_of(result: Result, row: Row | None = None) -> str:
    chance = entries.chance_mark(row) if row and result.metric.identity != FPR.identity else ""
    sources = entries.FEW_SOURCES_MARK if result.estimate.sources_needed else ""
    negatives = entries.UNRESOLVED_MARK if result.unresolved else ""
    return "".join(dict.fromkeys(chance + sources + negatives))


def whose_threshold(subject: Subject) -> str:
    """One rate is never shown without the other, nor a hindsight threshold without saying so."""
    system = subject.systems[0]
    if not subject.metric.definition.of_decisions:
        return _("Each group is scored alone, across all thresholds.")
    if len(system.totals) > 1:
        return _("At the deployed threshold.")
    template = "At the deployed threshold. Overall, the {@TPR} is {tpr} and the {@FPR} {fpr}."
    return _(template, **numbers.rates(system.deployed.tpr, system.deployed.fpr))


def metric_axis(canvas: Canvas, axis: Axis, metric: Metric, values: Iterable[float]) -> None:
    if metric.definition.unit == "rate":
        highest = max(filter(math.isfinite, values), default=0)
        canvas.linear_rates(axis, metric_name(metric), highest)
    else:
        canvas.numbers(axis, metric_name(metric))
