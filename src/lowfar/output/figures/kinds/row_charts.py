"""Figures with a row for each group, source or system."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from lowfar.evaluation.results import Result
from lowfar.metrics.definition import Metric
from lowfar.output.figures import grouped
from lowfar.output.figures.canvas import LONGEST_ROW, MARKERS, MUTED, ORANGE, Canvas, colour
from lowfar.output.figures.grouped import BY_CONDITION
from lowfar.output.figures.registry import figure
from lowfar.output.figures.subject import Subject
from lowfar.output.figures.ticks import decade_below
from lowfar.output.tables.entries import key_to_marks
from lowfar.output.text import words
from lowfar.output.view import FPR, TPR, Line, common_groups, result_of
from lowfar.wording.language import Phrase, _, later, listed

_MAX_ROWS, _WIDEST_RATIO = 16, 20
_OVERLAP = later("Overlapping bars do not rule out a difference; the paired test decides.")


def _name_rows(canvas: Canvas, names: Sequence[str], marks: Sequence[str]) -> None:
    labels = zip(canvas.labels(names, LONGEST_ROW), marks, strict=True)
    canvas.rows([f"{label} {mark}".strip() for label, mark in labels])
    canvas.remarks += key_to_marks(marks)


def _marks(line: Line, metric: Metric) -> str:
    """Of several systems, only those that say why a bar is missing."""
    own = (grouped.marks_of(result_of(x, metric), None if line[1:] else x) for x in line)
    return "".join(dict.fromkeys("".join(own)))


def _group_rows(canvas: Canvas, subject: Subject, lines: Sequence[Line]) -> Sequence[Line]:
    """A row for as many of the groups as fit. Those of the same columns go by their values."""
    assert subject.view
    lines, cut = subject.view.cut(lines, subject.metric, _MAX_ROWS)
    groups = [line[0].group for line in lines]
    columns = list(groups[0]) if len(set(map(tuple, groups))) == 1 else []
    names = list(map(words.values_name if columns else words.group_name, groups))
    marks = [_marks(line, subject.metric) for line in lines]
    canvas.remarks += [cut] if cut else []
    _name_rows(canvas, names, marks)
    canvas.title = grouped.title_by(subject.metric, columns)
    canvas.ax.set_ylabel(canvas.label(listed(columns), LONGEST_ROW))
    return lines


def _dots(canvas: Canvas, subject: Subject, series: list[list[Result]], *also: float) -> list[Any]:
    """Each series has a dot and a bar in each row. The axis reaches the values ``also``."""
    metric, spans = series[0][0].metric, np.array(list(map(subject.spans, series)))
    errors = spans[:, 0][spans[:, 0] > 0].tolist()
    # Beside one large error rate or limit, a linear axis would put all the small ones at 0.
    is_error = metric.definition.unit == "rate" and metric.definition.better == "lower"
    is_spread = is_error and errors and np.nanmax(spans) > _WIDEST_RATIO * min(errors)
    lowest = decade_below(min([*errors, *filter(None, also)])) if is_spread else -math.inf
    # Each has a lane of its own within a row, so that equal values do not hide each other.
    lanes, dots = np.linspace(-0.45, 0.45, len(series) + 2)[1:-1], []
    for at, (values, lows, highs) in enumerate(np.maximum(spans, lowest)):
        places = np.arange(len(values)) + lanes[at]
        bars = canvas.ax.hlines(places, lows, highs, color=colour(at), linewidth=2.5, alpha=0.35)
        dots.append(canvas.mark(values, places, MARKERS[at % len(MARKERS)], colour(at)))
    if np.isfinite(spans[:, 2]).any():
        canvas.key(subject.interval_name, bars)
    if is_spread:
        canvas.log_rates("x", grouped.metric_name(metric), lowest)
        canvas.zero_at_left_edge(lowest)
    else:
        grouped.metric_axis(canvas, "x", metric, [*spans.flat, *also])
    return dots


def _unmapped_groups(subject: Subject) -> list[Line]:
    """Those that no heat map shows, and that have a value."""
    unmapped = (found for found in grouped.breakdowns_of(subject) if not grouped.map_sides(found))
    rows = (row for found in unmapped for row in found.rows)
    return [[row] for row in rows if math.isfinite(result_of(row, subject.metric).estimate.value)]


@figure(
    "groups",
    "Results by group",
    shows=("groups", "metric", "intervals"),
    fits=_unmapped_groups,
    needs=Phrase("one {--by} column"),
    **BY_CONDITION,
)
def groups(canvas: Canvas, subject: Subject) -> str:
    (system,), metric = subject.systems, subject.metric
    rows = [row for (row,) in _group_rows(canvas, subject, _unmapped_groups(subject))]
    results, cap = [result_of(row, metric) for row in rows], system.choice.cap
    caps = [cap] if cap and metric.identity == Metric.of(cap.error).identity else []
    _dots(canvas, subject, [results], *(cap.rate for cap in caps))
    for cap in caps:
        canvas.rule("x", cap.rate, str(cap))
    error = {TPR.identity: "fnr", FPR.identity: "fpr"}.get(metric.identity)
    spots = [group for spot in system.weak_spots if spot.error == error for group in spot.groups]
    if weak := [at for at, row in enumerate(rows) if row.group in spots]:
        values = [results[at].estimate.value for at in weak]
        canvas.key(_("Weak spot"), canvas.mark(values, weak, "s", ORANGE))
    return grouped.whose_threshold(subject)


def _has_erring_sources(subject: Subject) -> bool:
    found = (system.pooled.clustering for system in subject.systems)
    return any(one and (one.false_alarm_sources or one.miss_sources) for one in found)


@figure(
    "sources",
    "Sources of the most errors",
    shows=("threshold",),
    fits=_has_erring_sources,
    needs=Phrase("errors, and sources from {--cluster}"),
    **BY_CONDITION,
)
def sources(canvas: Canvas, subject: Subject) -> str:
    clustering, counts = subject.systems[0].pooled.clustering, subject.systems[0].deployed.counts
    assert clustering
    names, shares = list[str](), list[float]()
    for label, found, total, fill in (
        (_("{@False alarms}"), clustering.false_alarm_sources, counts.fp, ORANGE),
        (_("{@Misses}"), clustering.miss_sources, counts.fn, "#9cc7e2"),
    ):
        if own := [errors / total for _source, errors in found]:
            bars = canvas.ax.barh(np.arange(len(own)) + len(names), own, 0.62, color=fill)
            texts = [words.out_of(errors, total) for _source, errors in found]
            canvas.ax.bar_label(bars, texts, padding=3, fontsize="small", color=MUTED)
            canvas.key(label, bars)
            names += [words.value_name(source) for source, _errors in found]
            shares += own
    canvas.rows(canvas.labels(names, LONGEST_ROW))
    canvas.stretch *= 1.4
    canvas.linear_rates("x", _("Share of the errors of its kind"), max(shares))
    if "x" not in canvas.limits:
        canvas.ax.set_xlim(0, max(canvas.ax.get_xlim()[1], 1.35 * max(shares)))
    return _("At the deployed threshold. Errors that share a source are less evidence.")


def _leading_results(subject: Subject) -> list[Result]:
    """Bare scores are ranked by the EER."""
    results = [result_of(system.totals[0], subject.metric) for system in subject.systems]
    defined = [result for result in results if not math.isnan(result.estimate.value)]
    return defined if subject.view else [found.eer for found in subject.tradeoffs]


@figure(
    "systems",
    "Systems side by side",
    section="comparison",
    shows=("metric", "intervals"),
    fits=_leading_results,
    needs=Phrase("a metric that ranks systems, such as {--metric:eer}"),
)
def systems(canvas: Canvas, subject: Subject) -> str:
    results = _leading_results(subject)
    _name_rows(canvas, [x.name for x in subject.curves], list(map(grouped.marks_of, results)))
    _dots(canvas, subject, [results])
    return _(_OVERLAP)


def _coarsest_groups(subject: Subject) -> list[Line]:
    common = common_groups(subject.systems) if subject.view else {}
    if subject.view and len(common) > 1:  # Each of the finer groups names its test set.
        common.pop(subject.view.plan.apart, None)
    fewest = min(map(len, common), default=0)
    return [line for columns, lines in common.items() if len(columns) == fewest for line in lines]


@figure(
    "versus",
    "Systems by group",
    section="comparison",
    shows=("groups", "metric", "intervals"),
    fits=lambda subject: _coarsest_groups(subject) and _leading_results(subject),
    needs=Phrase("one {--by} column"),
)
def versus(canvas: Canvas, subject: Subject) -> str:
    lines = _group_rows(canvas, subject, _coarsest_groups(subject))
    series = [[result_of(row, subject.metric) for row in own] for own in zip(*lines, strict=True)]
    canvas.keys[:0] = zip(subject.labels(canvas), _dots(canvas, subject, series), strict=True)
    canvas.stretch *= len(series) ** 0.5
    return _(_OVERLAP)
