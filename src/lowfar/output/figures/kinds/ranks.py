"""The CMC: how often a probe's mate is among the first K of the gallery."""

import numpy as np

from lowfar.output.figures.canvas import Canvas
from lowfar.output.figures.kinds.detection_curves import draw_bands
from lowfar.output.figures.registry import figure
from lowfar.output.figures.subject import Subject
from lowfar.wording.language import Phrase, _

_MAX_LINEAR_RANKS = 20


@figure(
    "cmc",
    "Identification by rank (CMC)",
    shows=("bands",),
    metrics=("rank@1",),
    fits=lambda subject: any(system.pooled.match_curve for system in subject.systems),
    needs=Phrase("an evaluation with a metric of identification, such as rank@1"),
)
def cmc(canvas: Canvas, subject: Subject) -> str:
    matches = [system.pooled.match_curve for system in subject.systems if system.pooled.match_curve]
    worst = max(int(found.ranks[-1]) for found in matches)
    first, last = canvas.limits.get("x", (1, worst))
    bands, labels = {}, subject.labels(canvas)
    for at, found in enumerate(matches):
        # Beyond its worst mate's rank, a system has found them all.
        ranks = np.append(found.ranks, max(last, worst))
        rates, low, high = (np.append(x, x[-1]) for x in (found.rates, found.low, found.high))
        canvas.curve(at, labels[at], ranks, rates)
        if subject.curves[at].is_banded:
            bands[at] = ranks, low, high
    draw_bands(canvas, subject, bands)
    digits, first = (1, 2, 5) if last <= 500 else (1,), max(first, 1)
    ticks = [x * 10**power for power in range(10) for x in digits if first <= x * 10**power <= last]
    canvas.ax.set_xscale("log" if last > _MAX_LINEAR_RANKS else "linear")
    canvas.ticks("x", ticks, [f"{rank:,}" for rank in ticks])
    canvas.ax.set(xlim=(first, max(last, first + 1)), xlabel=_("Rank K"))
    canvas.grid()
    canvas.linear_rates("y", _("Identification rate"))
    return _("The share of probes whose mate is among the first K. Ties count against the system.")
