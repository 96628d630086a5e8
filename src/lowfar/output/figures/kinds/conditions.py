"""Figures of results by condition, by source and by system."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from lowfar.core.rates import percent
from lowfar.evaluation.curve import Curve
from lowfar.evaluation.findings import Breakdown, Result, Row, SystemFindings
from lowfar.evaluation.groups import sort_key
from lowfar.metrics.definition import Metric
from lowfar.output import numbers, words
from lowfar.output.figures import canvas as style
from lowfar.output.figures.canvas import BLUE, INK, MUTED, ORANGE, Canvas, name_label
from lowfar.output.figures.registry import Subject, figure
from lowfar.output.language import _, listed, sentences

_MOST_DOWN, _MOST_ACROSS, _MOST_LINES, _MOST_ROWS = 16, 8, 8, 16
_BY_CONDITION = {"section": "conditions", "per_system": True}


def _system(subject: Subject) -> SystemFindings:
    (curve,) = subject.curves
    assert curve.system
    return curve.system


class _Grid:
    """A breakdown by two columns, with the numeric or else the shorter one across."""

    def __init__(self, found: Breakdown) -> None:
        values = {
            name: sorted({row.group[name] for row in found.rows}, key=sort_key)
            for name in found.columns
        }
        numeric = {name for name in values if all(isinstance(one, Real) for one in values[name])}
        self.down, self.across = found.columns
        if len(values[self.across]) > _MOST_ACROSS or numeric == {self.down}:
            self.down, self.across = self.across, self.down
        self.ys, self.xs = values[self.down], values[self.across]
        self.is_numeric = self.across in numeric
        self.cells = {(row.group[self.down], row.group[self.across]): row for row in found.rows}

    @property
    def fits_a_map(self) -> bool:
        return len(self.ys) <= _MOST_DOWN and len(self.xs) <= _MOST_ACROSS

    @property
    def fits_lines(self) -> bool:
        return self.is_numeric and len(self.ys) <= _MOST_LINES and 1 < len(self.xs) <= 40


def _grid(curve: Curve) -> _Grid | None:
    breakdowns = curve.system.breakdowns if curve.system else ()
    return next((_Grid(found) for found in breakdowns if len(found.columns) == 2), None)


def _metric_name(metric: Metric) -> str:
    if metric.definition.of_decisions:
        return _("{metric}, as deployed", metric=words.title(metric))
    if metric.definition.name in ("tpr", "fnr", "fpr"):
        return _("{metric}, best on this data", metric=words.title(metric))
    return words.title(metric)


def _marks(row: Row, metric: Metric) -> str:
    return words.CHANCE_MARK * row.at_chance + words.UNRESOLVED_MARK * row.result(metric).unresolved


def _legend_of_marks(rows: Sequence[Row], system: SystemFindings) -> str:
    metric = system.headline
    fpr = numbers.rate(system.pooled.operating_points[0].fpr.value)
    return sentences(
        _("Over all trials, the FPR at this threshold is {fpr}.", fpr=fpr)
        * metric.definition.of_decisions,
        _("{mark} cannot be told from chance.", mark=words.CHANCE_MARK)
        * any(row.at_chance for row in rows),
        _("{mark} too few negatives in the group to resolve the cap.", mark=words.UNRESOLVED_MARK)
        * any(row.result(metric).unresolved for row in rows),
        _("It holds at each group's own class ratio only; see the table.")
        * (metric.definition.name in ("precision", "ap", "accuracy")),
    )


def _metric_axis(canvas: Canvas, axis: style.Axis, metric: Metric, most: float) -> None:
    if metric.definition.unit == "rate":
        canvas.linear_rates(axis, _metric_name(metric), most)
    else:
        canvas.ax.set(**{f"{axis}label": _metric_name(metric)})


@figure(
    "heatmap",
    "Results by two conditions",
    fits=lambda curve: (grid := _grid(curve)) and grid.fits_a_map,
    needs=f"two --by columns, of at most {_MOST_DOWN} and {_MOST_ACROSS} values",
    **_BY_CONDITION,
)
def heatmap(canvas: Canvas, subject: Subject) -> str:
    system, grid = _system(subject), _grid(subject.curves[0])
    assert grid
    metric, unit = system.headline, system.headline.definition.unit
    values = np.full((len(grid.ys), len(grid.xs)), math.nan)
    for (y, x), row in grid.cells.items():
        values[grid.ys.index(y), grid.xs.index(x)] = row.result(metric).estimate.value
    finite = values[np.isfinite(values)]
    low, high = float(finite.min(initial=0)), float(finite.max(initial=0))
    shades = (values - low) / (high - low or 1)
    places = np.arange(len(grid.xs) + 1) - 0.5, np.arange(len(grid.ys) + 1) - 0.5
    canvas.ax.pcolormesh(*places, shades, cmap="Blues", vmin=-0.08, vmax=1.1, edgecolors="white")
    for (y, x), row in grid.cells.items():
        down, across = grid.ys.index(y), grid.xs.index(x)
        text = numbers.figure(values[down, across], unit) + _marks(row, metric)
        canvas.ax.text(
            across,
            down,
            "–" if math.isnan(values[down, across]) else text,
            color="white" if shades[down, across] > 0.58 else INK,
            fontsize="small" if len(grid.xs) < 7 else "xx-small",
            ha="center",
            va="center",
        )
    canvas.rows([name_label(words.value_name(y), 16) for y in grid.ys])
    names = [name_label(words.value_name(x), 40 // len(grid.xs)) for x in grid.xs]
    canvas.ticks("x", range(len(names)), names)
    canvas.ax.tick_params(length=0)
    canvas.ax.set(frame_on=False, xlabel=name_label(grid.across), ylabel=name_label(grid.down))
    canvas.ax.set_ylim(len(grid.ys) - 0.5, -0.5)
    canvas.stretch = max(canvas.stretch, min(len(grid.ys) / 5, 1))
    canvas.key(_metric_name(metric), canvas.ax.fill([], [], color=BLUE, linewidth=0)[0])
    canvas.title = _("By {down} and {across}", down=grid.down, across=grid.across)
    marks = _legend_of_marks(list(grid.cells.values()), system)
    return sentences(_("Darker is higher."), marks)


@figure(
    "rate",
    "Trend across conditions",
    fits=lambda curve: (grid := _grid(curve)) and grid.fits_lines,
    needs=f"two --by columns: one of at most {_MOST_LINES} values, and one of numbers",
    **_BY_CONDITION,
)
def by_rate(canvas: Canvas, subject: Subject) -> str:
    system, grid = _system(subject), _grid(subject.curves[0])
    assert grid
    highest = 0.0
    for at, y in enumerate(grid.ys):
        xs = [x for x in grid.xs if (y, x) in grid.cells]
        values = [grid.cells[y, x].result(system.headline).estimate.value for x in xs]
        marker: dict[str, Any] = {"marker": style.MARKERS[at], "markersize": 4}
        (line,) = canvas.ax.plot(xs, values, **marker, **style.line_style(at))
        canvas.key(name_label(words.value_name(y)), line)
        highest = max([highest, *filter(math.isfinite, values)])
    canvas.ax.set_xlabel(name_label(grid.across))
    canvas.title = _("As {column} rises", column=grid.across)
    _metric_axis(canvas, "y", system.headline, highest)
    return _("A line for each {column}. The table gives the intervals.", column=grid.down)


def _listed_rows(curve: Curve) -> list[Row]:
    """The groups that no heat map shows and that have a value."""
    system = curve.system
    return [
        row
        for found in (system.breakdowns if system else ())
        if not (len(found.columns) == 2 and _Grid(found).fits_a_map)
        for row in found.rows
        if system and math.isfinite(row.result(system.headline).estimate.value)
    ]


def _intervals(canvas: Canvas, names: Sequence[str], results: Sequence[Result]) -> None:
    found, places = [result.estimate for result in results], range(len(results))
    lows, highs = [one.low for one in found], [one.high for one in found]
    canvas.ax.hlines(places, lows, highs, color=BLUE, linewidth=2.5, alpha=0.35)
    canvas.mark([one.value for one in found], places, "o", BLUE)
    canvas.rows(names)
    most = max(filter(math.isfinite, [0, *highs, *(one.value for one in found)]))
    _metric_axis(canvas, "x", results[0].metric, most)


def _bars_are(subject: Subject) -> str:
    return _("Bars are {level} intervals.", level=percent(subject.curves[0].confidence))


@figure("groups", "Results by group", fits=_listed_rows, needs="one --by column", **_BY_CONDITION)
def groups(canvas: Canvas, subject: Subject) -> str:
    system, rows = _system(subject), _listed_rows(subject.curves[0])
    metric, cut = system.headline, ""
    if len(rows) > _MOST_ROWS:
        cut = _("The worst {shown} of {count:,} groups.", shown=_MOST_ROWS, count=len(rows))
        rows = words.worst_first(rows, metric)[:_MOST_ROWS]
    one_kind = len({tuple(row.group) for row in rows}) == 1

    def name(row: Row) -> str:
        values = listed(map(words.value_name, row.group.values()))
        return name_label(values if one_kind else words.group_name(row.group), 22)

    names = [f"{name(row)} {_marks(row, metric)}".strip() for row in rows]
    _intervals(canvas, names, [row.result(metric) for row in rows])
    if one_kind:
        canvas.title = _("By {columns}", columns=listed(rows[0].group))
        canvas.ax.set_ylabel(name_label(listed(rows[0].group)))
    return sentences(cut, _bars_are(subject), _legend_of_marks(rows, system))


def _has_erring_sources(curve: Curve) -> bool:
    found = curve.system.clustering if curve.system else None
    return bool(found and (found.false_alarm_sources or found.miss_sources))


@figure(
    "sources",
    "Sources of the most errors",
    fits=_has_erring_sources,
    needs="errors, and sources from --cluster",
    **_BY_CONDITION,
)
def sources(canvas: Canvas, subject: Subject) -> str:
    system = _system(subject)
    assert system.clustering
    counts, names, most = system.pooled.operating_points[0].counts, list[str](), 0.0
    for label, found, total, look in (
        (_("False alarms"), system.clustering.false_alarm_sources, counts.fp, {"color": ORANGE}),
        (_("Misses"), system.clustering.miss_sources, counts.fn, {"color": "#9cc7e2"}),
    ):
        if not found:
            continue
        shares = [errors / total for _source, errors in found]
        bars = canvas.ax.barh(np.arange(len(found)) + len(names), shares, 0.62, **look)  # type: ignore[arg-type]
        texts = [words.out_of(errors, total) for _source, errors in found]
        canvas.ax.bar_label(bars, texts, padding=3, fontsize="small", color=MUTED)
        canvas.key(label, bars)
        names += [name_label(words.value_name(source), 18) for source, _errors in found]
        most = max(most, *shares)
    canvas.rows(names)
    canvas.stretch *= 1.4
    canvas.linear_rates("x", _("Share of the errors of its kind"), most)
    canvas.ax.set_xlim(0, max(canvas.ax.get_xlim()[1], 1.35 * most))
    return _("At the deployed threshold. Errors that share a source are less evidence.")


@figure(
    "systems",
    "Systems side by side",
    section="comparison",
    needs="scores of both classes",
)
def systems(canvas: Canvas, subject: Subject) -> str:
    first = subject.curves[0].system
    metric = first.headline if first and not first.headline.definition.of_decisions else "eer"
    results = [curve.result(metric) for curve in subject.curves]
    names = [
        name_label(curve.name, 22) + words.UNRESOLVED_MARK * result.unresolved
        for curve, result in zip(subject.curves, results, strict=True)
    ]
    _intervals(canvas, names, results)
    overlap = _("Overlapping bars do not rule out a difference; the paired test decides.")
    return sentences(_bars_are(subject), overlap)
