"""Figures of two conditions crossed, such as algorithm and embedding rate."""

import math
from typing import Any

import numpy as np

from lowfar.output.blocks import told_apart
from lowfar.output.figures import canvas as style
from lowfar.output.figures.canvas import BLUE, INK, Canvas, name_label
from lowfar.output.figures.grouped import (
    BY_CONDITION,
    MOST_ACROSS,
    MOST_DOWN,
    MOST_LINES,
    explain_marks,
    grid_of,
    marks_of,
    metric_axis,
    metric_name,
    only_system,
    pooled_fpr,
)
from lowfar.output.figures.registry import Subject, figure
from lowfar.output.text import numbers, words
from lowfar.wording.language import _, sentences


@figure(
    "heatmap",
    "Results by two conditions",
    fits=lambda curve: (grid := grid_of(curve)) and grid.fits_a_map,
    needs=f"two --by columns, of at most {MOST_DOWN} and {MOST_ACROSS} values",
    **BY_CONDITION,
)
def heatmap(canvas: Canvas, subject: Subject) -> str:
    system, grid = only_system(subject), grid_of(subject.curves[0])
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
        text = numbers.figure(values[down, across], unit) + marks_of(row, metric)
        canvas.ax.text(
            across,
            down,
            "–" if math.isnan(values[down, across]) else text,
            color="white" if shades[down, across] > 0.58 else INK,
            fontsize="small" if len(grid.xs) < 5 else "x-small" if len(grid.xs) < 7 else "xx-small",
            ha="center",
            va="center",
        )
    canvas.rows(told_apart(map(words.value_name, grid.ys), 16))
    names = told_apart(map(words.value_name, grid.xs), 40 // len(grid.xs))
    canvas.ticks("x", range(len(names)), names)
    canvas.ax.tick_params(length=0)
    canvas.ax.set(frame_on=False, xlabel=name_label(grid.across), ylabel=name_label(grid.down))
    canvas.ax.set_ylim(len(grid.ys) - 0.5, -0.5)
    canvas.stretch = max(canvas.stretch, min(len(grid.ys) / 5, 1))
    canvas.key(metric_name(metric), canvas.ax.fill([], [], color=BLUE, linewidth=0)[0])
    canvas.title = _("By {down} and {across}", down=grid.down, across=grid.across)
    explain_marks(canvas, (row.result(metric) for row in grid.cells.values()), grid.cells.values())
    return sentences(_("Darker is higher."), pooled_fpr(system))


@figure(
    "rate",
    "Trend across conditions",
    fits=lambda curve: (grid := grid_of(curve)) and grid.fits_lines,
    needs=f"two --by columns: one of at most {MOST_LINES} values, and one of numbers",
    **BY_CONDITION,
)
def by_rate(canvas: Canvas, subject: Subject) -> str:
    system, grid = only_system(subject), grid_of(subject.curves[0])
    assert grid
    highest, labels = 0.0, told_apart(map(words.value_name, grid.ys), 22)
    for at, y in enumerate(grid.ys):
        xs = [x for x in grid.xs if (y, x) in grid.cells]
        values = [grid.cells[y, x].result(system.headline).estimate.value for x in xs]
        marker: dict[str, Any] = {"marker": style.MARKERS[at], "markersize": 4}
        (line,) = canvas.ax.plot(xs, values, **marker, **style.line_style(at))
        canvas.key(labels[at], line)
        highest = max([highest, *filter(math.isfinite, values)])
    canvas.ax.set_xlabel(name_label(grid.across))
    canvas.title = _("As {column} rises", column=grid.across)
    metric_axis(canvas, "y", system.headline, highest)
    return _("A line for each {column}. The table gives the intervals.", column=grid.down)
