"""Figures that several systems share: ROC, DET, precision-recall and precision by prevalence."""

import numpy as np

from lowfar.core.rates import percent
from lowfar.output.figures.canvas import (
    INK,
    SHADE,
    Canvas,
    colour,
    decade_below,
    line_style,
)
from lowfar.output.figures.registry import Subject, figure
from lowfar.output.text import numbers, words
from lowfar.wording.language import _, sentences

_RAREST = 1e-5


def least_fpr(subject: Subject) -> float:
    """A round rate below that of one false alarm, where rates of 0 are drawn."""
    return min(decade_below(0.8 / len(curve.scores.negatives)) for curve in subject.curves)


def shade_unresolved(canvas: Canvas, subject: Subject) -> None:
    resolved = min(max(curve.resolved_fpr for curve in subject.curves), 1)
    shade = canvas.ax.axvspan(least_fpr(subject), resolved, color=SHADE, linewidth=0, zorder=0)
    canvas.key(_("Too few negatives"), shade)


def _bands(subject: Subject) -> str:
    return _("Bands are {level} intervals.", level=percent(subject.curves[0].confidence))


def _steps(canvas: Canvas, subject: Subject, *, of_misses: bool) -> None:
    """Steps, because the best TPR within a cap does not rise until a real threshold allows it."""
    bands = []
    for at, curve in enumerate(subject.curves):
        rates, (caps, low, high) = curve.rates, curve.band
        x = rates.fpr.clip(least_fpr(subject))
        y = rates.fnr if of_misses else rates.tpr
        (line,) = canvas.ax.plot(x, y, drawstyle="steps-post", **line_style(at))
        canvas.key(subject.labels()[at], line)
        low, high = (1 - high, 1 - low) if of_misses else (low, high)
        if len(caps):
            bands.append(canvas.band(caps, low, high, at, len(subject.curves)))
    if bands:
        canvas.key(_("{level} interval", level=percent(subject.curves[0].confidence)), bands[0])


@figure("roc", "ROC curve")
def roc(canvas: Canvas, subject: Subject) -> str:
    least = least_fpr(subject)
    _steps(canvas, subject, of_misses=False)
    chance = np.geomspace(least, 1, 80)
    canvas.key(_("Chance"), canvas.reference(chance, chance))
    shade_unresolved(canvas, subject)
    canvas.log_rates("x", _("{@FPR}"), least)
    canvas.zero_at_left_edge()
    canvas.linear_rates("y", _("{@TPR}"))
    return sentences(
        _("The best {@TPR} on this data at each {@FPR}; higher is better."), _bands(subject)
    )


@figure("det", "DET curve")
def det(canvas: Canvas, subject: Subject) -> str:
    equal = [curve.result("eer").estimate.value for curve in subject.curves]
    costs = [curve.least_cost for curve in subject.curves]
    least_x = least_fpr(subject)
    least_y = min(decade_below(0.8 / len(curve.scores.positives)) for curve in subject.curves)
    least_y = max(least_y, min(decade_below(min(equal) / 10 or least_y), 0.01))
    most_x = 0.6 if max(equal) < 0.2 else 0.97
    points = [cost.estimate.point.counts for cost in costs if cost.estimate.point]
    most_y = 0.995 if max(point.fnr for point in points) > 0.6 else max(most_x, 0.85)
    _steps(canvas, subject, of_misses=True)
    for at, (eer, point) in enumerate(zip(equal, points, strict=True)):
        for marker, x, y in (("o", eer, eer), ("D", point.fpr, point.fnr)):
            inside = np.clip(x, least_x, most_x), np.clip(y, least_y, most_y)
            canvas.mark(*inside, marker, colour(at), hollow=marker == "D")
    canvas.key(_("EER"), canvas.mark([], [], "o", INK))
    canvas.key(words.title(costs[0].metric), canvas.mark([], [], "D", INK, hollow=True))
    diagonal = [min(least_x, least_y), max(most_x, most_y)]
    canvas.reference(diagonal, diagonal)
    shade_unresolved(canvas, subject)
    canvas.probit_rates("x", _("{@FPR}"), least_x, most_x)
    canvas.zero_at_left_edge()
    canvas.probit_rates("y", _("{@FNR}"), least_y, most_y)
    return sentences(
        _("Both error rates on probit axes; lower is better. They are equal on the diagonal."),
        _("A point beyond the axes is drawn on their edge."),
    )


@figure("pr", "Precision and recall")
def precision_recall(canvas: Canvas, subject: Subject) -> str:
    ratios: dict[str, float] = {}
    for at, curve in enumerate(subject.curves):
        rates = curve.rates
        # As for average precision: each gain in recall counts at the precision that reaches it.
        precision = np.append(rates.precision[1], rates.precision[1:])
        (line,) = canvas.ax.plot(rates.tpr, precision, drawstyle="steps-pre", **line_style(at))
        canvas.key(subject.labels()[at], line)
        ratio = numbers.class_ratio(curve.scores.positives.total, curve.scores.negatives.total)
        ratios[ratio] = rates.precision[-1]
    for ratio, chance in ratios.items():
        label = _("Chance at class ratio {ratio}", ratio=ratio)
        canvas.key(label, canvas.reference([0, 1], [chance, chance]))
    canvas.linear_rates("x", _("Recall ({@TPR})"))
    canvas.linear_rates("y", _("Precision on this data"))
    return _("It holds at this data's class ratio only. Where positives are rarer, it is lower.")


@figure(
    "prevalence",
    "Precision by prevalence",
    fits=lambda curve: curve.has_both_classes,
    needs="trials of both classes",
    at_threshold=True,
)
def precision_by_prevalence(canvas: Canvas, subject: Subject) -> str:
    deployment = subject.findings.settings.deployment if subject.findings else None
    given = deployment.prevalence if deployment else 0
    least = min(_RAREST, decade_below(given or 1))
    prevalences = np.geomspace(least, 0.9999, 60)
    for at, curve in enumerate(subject.curves):
        found = [curve.precision_at(prevalence) for prevalence in prevalences.tolist()]
        (line,) = canvas.ax.plot(prevalences, [one.value for one in found], **line_style(at))
        ends = [one.low for one in found], [one.high for one in found]
        canvas.band(prevalences, *ends, at, len(subject.curves))
        tpr, fpr = (numbers.rate(rate.value) for rate in curve.deployed_rates)
        name = subject.labels(18)[at]
        canvas.key(_("{name}: {@TPR} {tpr}, {@FPR} {fpr}", name=name, tpr=tpr, fpr=fpr), line)
    if given:
        canvas.rule("x", given, _("Prevalence {rate}", rate=percent(given)))
    canvas.log_rates("x", _("Prevalence: the share of positives in real use"), least)
    canvas.linear_rates("y", _("{@Alarms that are real}"))
    return _("At the deployed threshold. Bands take the ends of both rates' intervals together.")
