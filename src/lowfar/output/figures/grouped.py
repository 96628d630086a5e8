"""What the figures of results by condition share."""

from collections.abc import Iterable, Sequence
from numbers import Real

from lowfar.evaluation.curves.curve import Curve
from lowfar.evaluation.findings import Breakdown, Result, Row, SystemFindings
from lowfar.evaluation.groups.cells import sort_key
from lowfar.metrics.definition import Metric
from lowfar.output.figures import canvas as style
from lowfar.output.figures.canvas import Canvas
from lowfar.output.figures.registry import Subject
from lowfar.output.text import numbers, words
from lowfar.wording.language import _

MOST_DOWN, MOST_ACROSS, MOST_LINES = 12, 8, 8
BY_CONDITION = {"section": "conditions", "per_system": True}


def only_system(subject: Subject) -> SystemFindings:
    (curve,) = subject.curves
    assert curve.system
    return curve.system


class Grid:
    """A breakdown by two columns, with the numeric or else the shorter one across."""

    def __init__(self, found: Breakdown) -> None:
        values = {
            name: sorted({row.group[name] for row in found.rows}, key=sort_key)
            for name in found.columns
        }
        numeric = {name for name in values if all(isinstance(one, Real) for one in values[name])}
        self.down, self.across = found.columns
        if len(values[self.across]) > MOST_ACROSS or numeric == {self.down}:
            self.down, self.across = self.across, self.down
        self.ys, self.xs = values[self.down], values[self.across]
        self.is_numeric = self.across in numeric
        self.cells = {(row.group[self.down], row.group[self.across]): row for row in found.rows}

    @property
    def fits_a_map(self) -> bool:
        return len(self.ys) <= MOST_DOWN and len(self.xs) <= MOST_ACROSS

    @property
    def fits_lines(self) -> bool:
        return self.is_numeric and len(self.ys) <= MOST_LINES and 1 < len(self.xs) <= 40


def stands_alone(metric: Metric) -> bool:
    """Accuracy and precision mislead without the caveats that only a table has room for."""
    return metric.definition.name not in ("accuracy", "precision", "ap")


def breakdowns_of(curve: Curve) -> Sequence[Breakdown]:
    return curve.system.breakdowns if curve.system and stands_alone(curve.system.headline) else ()


def grid_of(curve: Curve) -> Grid | None:
    return next((Grid(found) for found in breakdowns_of(curve) if len(found.columns) == 2), None)


def metric_name(metric: Metric) -> str:
    if metric.definition.of_decisions:
        return _("{metric}, as deployed", metric=words.title(metric))
    if metric.definition.name in ("tpr", "fnr", "fpr"):
        return _("{metric}, best on this data", metric=words.title(metric))
    return words.title(metric)


def marks_of(row: Row, metric: Metric) -> str:
    return words.CHANCE_MARK * row.at_chance + words.UNRESOLVED_MARK * row.result(metric).unresolved


def explain_marks(canvas: Canvas, results: Iterable[Result], rows: Iterable[Row] = ()) -> None:
    """More briefly than under a table, as a figure has less room."""
    if any(row.at_chance for row in rows):
        canvas.remarks.append(_("{mark} cannot be told from chance.", mark=words.CHANCE_MARK))
    canvas.remarks += words.key_to_marks(results)


def pooled_fpr(system: SystemFindings) -> str:
    """What a metric at the deployed threshold is never shown without."""
    if not system.headline.definition.of_decisions:
        return ""
    fpr = numbers.rate(system.pooled.operating_points[0].fpr.value)
    return _("Over all trials, the {@FPR} at this threshold is {fpr}.", fpr=fpr)


def metric_axis(canvas: Canvas, axis: style.Axis, metric: Metric, most: float) -> None:
    if metric.definition.unit == "rate":
        canvas.linear_rates(axis, metric_name(metric), most)
    else:
        canvas.ax.set(**{f"{axis}label": metric_name(metric)})
