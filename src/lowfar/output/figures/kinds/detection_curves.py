"""Figures that several systems share: ROC, DET, precision-recall and precision by prevalence."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lowfar.core.rates import percent
from lowfar.decisions.workload import Deployment, workload
from lowfar.evaluation.curves.curve import Curve
from lowfar.output.figures.canvas import INK, LONGEST_ROW, MUTED, SHADE, Canvas, colour
from lowfar.output.figures.registry import figure
from lowfar.output.figures.subject import Subject
from lowfar.output.figures.ticks import decade_below
from lowfar.output.text import numbers
from lowfar.wording.language import Phrase, _, sentences

_RAREST = 1e-5


def min_fpr(canvas: Canvas, subject: Subject) -> float:
    """A round rate below that of one false alarm, where rates of 0 are drawn."""
    lowest = min(decade_below(0.8 / curve.negatives) for curve in subject.curves)
    low, high = canvas.limits.get("x", (0, 1))
    return min(lowest, low or high / 10)


def shade_unresolved(canvas: Canvas, subject: Subject, height: float = 0.5) -> None:
    resolved = min(max(found.resolved_fpr for found in subject.tradeoffs), 1)
    if resolved > canvas.limits.get("x", (0, 1))[0]:
        canvas.ax.axvspan(min_fpr(canvas, subject), resolved, color=SHADE, linewidth=0, zorder=0)
        label = canvas.ax.text(0.015, height, _("Too few negatives"), color=MUTED, fontsize="small")
        label.set(transform=canvas.ax.transAxes, rotation=90, va="center")


def log_fpr_axis(canvas: Canvas, subject: Subject) -> None:
    """In recordings, it reads as events an hour."""
    shade_unresolved(canvas, subject)
    canvas.log_rates("x", _("{@FPR}"), lowest := min_fpr(canvas, subject))
    canvas.zero_at_left_edge(lowest)
    if windows := _windows_an_hour(subject.curves[0]):
        if "x" not in canvas.limits:  # Beyond the last real threshold, nothing was counted.
            ends = (x.rates.fpr[x.rates.fpr < 1].max() for x in subject.tradeoffs)
            canvas.ax.set_xlim(lowest, max(min(ends), 10 * lowest))
        low, high = canvas.ax.get_xlim()
        rates = [x for x in 10.0 ** np.arange(-6, 7) if low <= x / windows <= high]
        canvas.ticks("x", [x / windows for x in rates], [f"{x:g}" for x in rates])
        canvas.ax.set_xlabel(_("{@False alarms} an hour"))


def _windows_an_hour(curve: Curve) -> float | None:
    return curve.negatives / curve.hours if curve.hours else None


def draw_bands(canvas: Canvas, subject: Subject, bands: Mapping[int, tuple[Any, ...]]) -> str:
    """Each has the colour of the curve at its position. Returns what the caption must add."""
    for at, ends in bands.items():
        # Its edges keep it distinct where several overlap.
        fill, edge = (colour(at), 0.2 / len(bands) ** 0.5), (colour(at), 0.55)
        band = canvas.ax.fill_between(*ends, facecolor=fill, edgecolor=edge, linewidth=0.4)
    if bands:
        name, is_whole = subject.interval_name, all(np.isfinite(x[1]).all() for x in bands.values())
        canvas.key(name if is_whole else _("{interval}, where resolved", interval=name), band)
    is_alone = len(subject.curves) > len(bands) == 1
    return _("Only the best curve has its interval drawn.") if is_alone else ""


def _steps(canvas: Canvas, subject: Subject, *, of_misses: bool) -> str:
    """Steps, because the best TPR within a cap does not rise until a real threshold allows it."""
    bands, labels = {}, subject.labels(canvas)
    for at, found in enumerate(subject.tradeoffs):
        # Short recordings have more windows an hour, and all curves share the first one's axis.
        own, first = (_windows_an_hour(subject.curves[x]) or 1 for x in (at, 0))
        x = (found.rates.fpr * own / first).clip(min_fpr(canvas, subject))
        y = found.rates.fnr if of_misses else found.rates.tpr
        canvas.curve(at, labels[at], x, y, drawstyle="steps-post")
        if band := subject.curves[at].band:
            caps, low, high = band
            bands[at] = caps * own / first, *((1 - high, 1 - low) if of_misses else (low, high))
    return draw_bands(canvas, subject, bands)


@figure("roc", "ROC curve", shows=("groups", "bands"), traces=("tradeoff", "band"))
def roc(canvas: Canvas, subject: Subject) -> str:
    whose_band = _steps(canvas, subject, of_misses=False)
    # A positive recording has more chances than one window, so guessing is not on the diagonal.
    if not subject.curves[0].hours:
        chance = np.geomspace(min_fpr(canvas, subject), 1, 80)
        canvas.key(_("Chance"), canvas.reference(chance, chance))
    log_fpr_axis(canvas, subject)
    canvas.linear_rates("y", _("{@TPR}"))
    caption = _("The best {@TPR} on this data at each {@FPR}; higher is better.")
    return sentences(caption, whose_band)


@figure("det", "DET curve", shows=("groups", "bands", "cost"), traces=("tradeoff", "band"))
def det(canvas: Canvas, subject: Subject) -> str:
    whose_band = _steps(canvas, subject, of_misses=True)
    if subject.curves[0].hours:
        log_fpr_axis(canvas, subject)
        highest = max(x.rates.fnr[x.rates.fpr > 0].max() for x in subject.tradeoffs)
        canvas.linear_rates("y", _("{@FNR}"), highest)
        return sentences(_("The least {@FNR} at each rate of {@false alarms}."), whose_band)
    equal = [found.eer.estimate.value for found in subject.tradeoffs]
    costs = [found.least_cost for found in subject.tradeoffs]
    points = [cost.estimate.point.counts for cost in costs if cost.estimate.point]
    min_x = min_fpr(canvas, subject)
    min_y = min(decade_below(0.8 / curve.positives) for curve in subject.curves)
    min_y = max(min_y, min(decade_below(min(equal) / 10 or min_y), 0.01))
    max_x = 0.6 if max(equal) < 0.2 else 0.97
    max_y = 0.995 if max(point.fnr for point in points) > 0.6 else max(max_x, 0.85)
    marks = {"o": [(eer, eer) for eer in equal], "D": [(x.fpr, x.fnr) for x in points]}
    for name, (marker, places) in zip(
        [_("EER"), costs[0].metric.title], marks.items(), strict=True
    ):
        # Beyond the user's own limits, a point is simply out of sight.
        corners = ((min_x, 0), (1, 1)) if canvas.limits else ((min_x, min_y), (max_x, max_y))
        for at, (x, y) in enumerate(np.clip(places, *corners)):
            canvas.mark(x, y, marker, colour(at), hollow=marker == "D")
        canvas.key(name, canvas.mark([], [], marker, INK, hollow=marker == "D"))
    canvas.stretch = 1.25
    diagonal = [min(min_x, min_y), 0.9999]
    canvas.reference(diagonal, diagonal)
    shade_unresolved(canvas, subject, height=0.22)  # The curves begin at the top.
    canvas.probit_rates("x", _("{@FPR}"), min_x, max_x)
    canvas.zero_at_left_edge(min_x)
    canvas.probit_rates("y", _("{@FNR}"), min_y, max_y)
    caption = _("Both error rates on probit axes; lower is better. They are equal on the diagonal.")
    return sentences(caption, _("A point beyond the axes is drawn on their edge."), whose_band)


@figure(
    "pr",
    "Precision and recall",
    shows=("groups",),
    traces=("tradeoff",),
    fits=lambda subject: subject.tradeoffs and not subject.curves[0].hours,
    needs=Phrase("scores of both classes that are counted by the trial"),
)
def precision_recall(canvas: Canvas, subject: Subject) -> str:
    ratios: dict[str, float] = {}
    labels = subject.labels(canvas)
    for at, found in enumerate(subject.tradeoffs):
        rates = found.rates
        # As for average precision: each gain in recall counts at the precision that reaches it.
        precision = np.append(rates.precision[1], rates.precision[1:])
        canvas.curve(at, labels[at], rates.tpr, precision, drawstyle="steps-pre")
        chance = rates.precision[-1]
        ratios[numbers.class_ratio(chance, 1 - chance)] = chance
    for ratio, chance in ratios.items():
        label = _("Chance at class ratio {ratio}", ratio=ratio)
        canvas.key(label, canvas.reference([0, 1], [chance, chance]))
    canvas.linear_rates("x", _("Recall ({@TPR})"))
    canvas.linear_rates("y", _("Precision on this data"))
    return _("It holds at this data's class ratio only. Where positives are rarer, it is lower.")


@figure(
    "prevalence",
    "Precision by prevalence",
    shows=("groups", "threshold", "bands", "numbers", "prevalence"),
    fits=lambda subject: all(
        x.rates and x.positives and x.negatives and not x.hours for x in subject.curves
    ),
    needs=Phrase("scores of both classes that are counted by the trial"),
)
def precision_by_prevalence(canvas: Canvas, subject: Subject) -> str:
    given = [x.prevalence for x in subject.view.plan.deployments] if subject.view else []
    left_end = canvas.limits.get("x", (0, 1))[0] or 1
    lowest = min(_RAREST, left_end, *(decade_below(share or 1) for share in given))
    prevalences = np.geomspace(lowest, 0.9999, 60)
    bands, labels = {}, canvas.labels((curve.name for curve in subject.curves), LONGEST_ROW)
    for at, curve in enumerate(subject.curves):
        assert curve.rates
        tpr, fpr = curve.rates
        found = [workload(tpr, fpr, Deployment(x)).deployed_precision for x in prevalences.tolist()]
        label = _("{name}: {@TPR} {tpr}, {@FPR} {fpr}", name=labels[at], **numbers.rates(tpr, fpr))
        canvas.curve(at, label, prevalences, [one.value for one in found])
        if curve.is_banded and np.isfinite(subject.with_ends(tpr) + subject.with_ends(fpr)).all():
            bands[at] = prevalences, [one.low for one in found], [one.high for one in found]
    whose_band = draw_bands(canvas, subject, bands)
    for share in given:
        canvas.rule("x", share, _("Prevalence {rate}", rate=percent(share)))
    canvas.log_rates("x", _("Prevalence: the share of positives in real use"), lowest)
    canvas.linear_rates("y", _("{@Alarms that are real}"))
    caption = _("At the deployed threshold. The rarer positives are, the fewer {@alarms are real}.")
    return sentences(caption, whose_band)
