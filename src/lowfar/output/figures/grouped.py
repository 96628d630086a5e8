"""What the figures of results by condition share."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from numbers import Real

from lowfar.evaluation.findings import Breakdown, Findings, Result, Row, SystemFindings
from lowfar.evaluation.groups.bands import Band
from lowfar.evaluation.groups.cells import sort_key
from lowfar.metrics.definition import Metric
from lowfar.metrics.names import parse_metric
from lowfar.output.figures.canvas import Canvas
from lowfar.output.figures.subject import Subject
from lowfar.output.figures.ticks import Axis
from lowfar.output.tables.decisions import deploys
from lowfar.output.text import numbers, words
from lowfar.wording.language import _

MOST_DOWN, MOST_ACROSS, MOST_LINES = 12, 8, 8
BY_CONDITION = {"section": "conditions", "per_system": True}
TPR, FPR = parse_metric("tpr"), parse_metric("fpr")


def metrics_by_group(findings: Findings, system: SystemFindings) -> list[Metric]:
    """What the figures of groups show: a metric that the user named, and the rates as deployed.

    The default metrics pick a threshold for each group with hindsight, and so would hide a group
    whose scores are all shifted.
    """
    is_named = findings.settings.metrics or findings.settings.preset or not deploys(findings)
    named = [system.headline] if is_named and stands_alone(system.headline) else []
    if not deploys(findings) or (named and not findings.shows_decisions):
        return named
    return list({metric.identity: metric for metric in [*named, TPR, FPR]}.values())


def stands_alone(metric: Metric) -> bool:
    """Accuracy and precision mislead without the caveats that only a table has room for."""
    return metric.definition.caveat is None


def result_of(row: Row, metric: Metric) -> Result:
    """A row has its two rates as deployed, whether or not they were asked for as metrics."""
    if metric.identity == TPR.identity:
        return Result(metric, row.operating_points[0].tpr)
    if metric.identity == FPR.identity:
        return Result(metric, row.operating_points[0].fpr)
    return row.result(metric)


def breakdowns_of(system: SystemFindings | None, metric: Metric | None) -> list[Breakdown]:
    """Those in which the metric has a value, each by the columns that can change it."""
    if not (system and metric):
        return []
    distinct: dict[tuple[str, ...], Breakdown] = {}
    for whole in system.breakdowns:
        found = _without_shared_columns(whole, metric)
        values = (result_of(row, metric).estimate.value for row in found.rows)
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
        if result_of(first, metric).estimate.value != result_of(row, metric).estimate.value:
            return found  # As where each group meets only its own covers.
    merged = (replace(row, group=dict(zip(own, key, strict=True))) for key, row in rows.items())
    return replace(found, columns=own, rows=tuple(merged))


class Grid:
    """A breakdown by two columns, with the numeric or else the shorter one across."""

    def __init__(self, found: Breakdown) -> None:
        values = {
            name: sorted({row.group[name] for row in found.rows}, key=sort_key)
            for name in found.columns
        }
        numeric = {
            name for name in values if all(isinstance(one, Real | Band) for one in values[name])
        }
        self.down, self.across = found.columns
        is_too_long = len(values[self.across]) > MOST_ACROSS and numeric != {self.across}
        if is_too_long or numeric == {self.down}:
            self.down, self.across = self.across, self.down
        self.ys, self.xs = values[self.down], values[self.across]
        self.cells = {(row.group[self.down], row.group[self.across]): row for row in found.rows}

    @property
    def fits_a_map(self) -> bool:
        return len(self.ys) <= MOST_DOWN and len(self.xs) <= MOST_ACROSS


def grid_of(subject: Subject) -> Grid | None:
    breakdowns = breakdowns_of(subject.curves[0].system, subject.metric)
    return next((Grid(found) for found in breakdowns if len(found.columns) == 2), None)


def metric_name(metric: Metric) -> str:
    if metric.definition.of_decisions:
        return _("{metric}, as deployed", metric=metric.title)
    if metric.definition.shape == "cap":
        return _("{metric}, best on this data", metric=metric.title)
    return metric.title


def title_by(metric: Metric, columns: Sequence[str]) -> str:
    plain = {TPR.identity: _("{@Detection rate}"), FPR.identity: _("{@False-alarm rate}")}
    name = plain.get(metric.identity) or metric.title
    if not columns:
        return _("{metric}, by group", metric=name)
    return _("{metric}, by {column}", metric=name, column=list(columns))


def marks_of(row: Row, metric: Metric) -> str:
    chance = words.CHANCE_MARK if _is_marked_as_chance(row, metric) else ""
    return chance + (words.UNRESOLVED_MARK if result_of(row, metric).unresolved else "")


def _is_marked_as_chance(row: Row, metric: Metric) -> bool:
    return row.at_chance and metric.identity != FPR.identity


def explain_marks(canvas: Canvas, rows: Iterable[Row], metric: Metric) -> None:
    """More briefly than under a table, as a figure has less room."""
    shown = list(rows)
    if any(_is_marked_as_chance(row, metric) for row in shown):
        canvas.remarks.append(_("{mark} cannot be told from chance.", mark=words.CHANCE_MARK))
    canvas.remarks += words.key_to_marks(result_of(row, metric) for row in shown)


def whose_threshold(system: SystemFindings, metric: Metric) -> str:
    """One rate is never shown without the other, nor a hindsight threshold without saying so."""
    if not metric.definition.of_decisions:
        return _("Each group is scored alone, across all thresholds.")
    deployed = system.pooled.operating_points[0]
    return _(
        "At the deployed threshold, where all trials have a {@TPR} of {tpr} and an {@FPR} of "
        "{fpr}.",
        tpr=numbers.rate(deployed.tpr.value),
        fpr=numbers.rate(deployed.fpr.value),
    )


def metric_axis(canvas: Canvas, axis: Axis, metric: Metric, values: Iterable[float]) -> None:
    if metric.definition.unit == "rate":
        most = max(filter(math.isfinite, values), default=0)
        canvas.linear_rates(axis, metric_name(metric), most)
    else:
        canvas.numbers(axis, metric_name(metric))
