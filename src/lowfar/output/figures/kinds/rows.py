"""Figures with a row for each group, source or system."""

import math
from collections.abc import Sequence

import numpy as np

from lowfar.core.rates import percent
from lowfar.evaluation.curves.curve import Curve
from lowfar.evaluation.findings import Result, Row
from lowfar.output.blocks import told_apart
from lowfar.output.figures.canvas import BLUE, MUTED, ORANGE, Canvas, name_label
from lowfar.output.figures.grouped import (
    BY_CONDITION,
    Grid,
    breakdowns_of,
    explain_marks,
    marks_of,
    metric_axis,
    only_system,
    pooled_fpr,
    stands_alone,
)
from lowfar.output.figures.registry import Subject, figure
from lowfar.output.text import words
from lowfar.wording.language import _, listed, sentences

_MOST_ROWS = 16


def _listed_rows(curve: Curve) -> list[Row]:
    """The groups that no heat map shows and that have a value."""
    system = curve.system
    return [
        row
        for found in breakdowns_of(curve)
        if not (len(found.columns) == 2 and Grid(found).fits_a_map)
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
    metric_axis(canvas, "x", results[0].metric, most)


def _bars_are(subject: Subject) -> str:
    return _("Bars are {level} intervals.", level=percent(subject.curves[0].confidence))


@figure("groups", "Results by group", fits=_listed_rows, needs="one --by column", **BY_CONDITION)
def groups(canvas: Canvas, subject: Subject) -> str:
    system, rows = only_system(subject), _listed_rows(subject.curves[0])
    metric, cut = system.headline, ""
    if len(rows) > _MOST_ROWS:
        cut = _("The worst {shown} of {count:# group|# groups}.", shown=_MOST_ROWS, count=len(rows))
        rows = words.worst_first(rows, metric)[:_MOST_ROWS]
    one_kind = len({tuple(row.group) for row in rows}) == 1

    def name(row: Row) -> str:
        values = listed(map(words.value_name, row.group.values()))
        return values if one_kind else words.group_name(row.group)

    labels = zip(told_apart(map(name, rows), 22), rows, strict=True)
    names = [f"{label} {marks_of(row, metric)}".strip() for label, row in labels]
    results = [row.result(metric) for row in rows]
    _intervals(canvas, names, results)
    explain_marks(canvas, results, rows)
    if one_kind:
        canvas.title = _("By {columns}", columns=listed(rows[0].group))
        canvas.ax.set_ylabel(name_label(listed(rows[0].group), 16))
    return sentences(cut, _bars_are(subject), pooled_fpr(system))


def _has_erring_sources(curve: Curve) -> bool:
    found = curve.system.clustering if curve.system else None
    return bool(found and (found.false_alarm_sources or found.miss_sources))


@figure(
    "sources",
    "Sources of the most errors",
    fits=_has_erring_sources,
    at_threshold=True,
    needs="errors, and sources from --cluster",
    **BY_CONDITION,
)
def sources(canvas: Canvas, subject: Subject) -> str:
    system = only_system(subject)
    assert system.clustering
    counts, names, most = system.pooled.operating_points[0].counts, list[str](), 0.0
    for label, found, total, look in (
        (_("{@False alarms}"), system.clustering.false_alarm_sources, counts.fp, {"color": ORANGE}),
        (_("{@Misses}"), system.clustering.miss_sources, counts.fn, {"color": "#9cc7e2"}),
    ):
        if not found:
            continue
        shares = [errors / total for _source, errors in found]
        bars = canvas.ax.barh(np.arange(len(found)) + len(names), shares, 0.62, **look)  # type: ignore[arg-type]
        texts = [words.out_of(errors, total) for _source, errors in found]
        canvas.ax.bar_label(bars, texts, padding=3, fontsize="small", color=MUTED)
        canvas.key(label, bars)
        names += told_apart((words.value_name(source) for source, _errors in found), 18)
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
    metric = first.headline if first else None
    if metric and (metric.definition.of_decisions or not stands_alone(metric)):
        metric = None
    results = [curve.result(metric or "eer") for curve in subject.curves]
    names = [
        label + words.UNRESOLVED_MARK * result.unresolved
        for label, result in zip(subject.labels(22), results, strict=True)
    ]
    _intervals(canvas, names, results)
    explain_marks(canvas, results)
    overlap = _("Overlapping bars do not rule out a difference; the paired test decides.")
    return sentences(_bars_are(subject), overlap)
