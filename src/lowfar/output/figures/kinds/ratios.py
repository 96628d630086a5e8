"""How well log-likelihood ratios are calibrated."""

from lowfar.output.figures.canvas import FAINT, INK, Canvas, colour, line_style
from lowfar.output.figures.registry import Subject, figure
from lowfar.wording.language import _


@figure("bayes", "Normalised Bayes error", reported=lambda curve: curve.has_ratios)
def bayes_error(canvas: Canvas, subject: Subject) -> str:
    ax, alone = canvas.ax, len(subject.curves) == 1
    for at, (curve, label) in enumerate(zip(subject.curves, subject.labels(), strict=True)):
        log_odds, actual, least = curve.bayes_errors
        canvas.key(_("actDCF") if alone else label, ax.plot(log_odds, actual, **line_style(at))[0])
        ax.plot(log_odds, least, color=colour(at), linewidth=3, alpha=0.3)
    (pale,) = ax.plot([], [], color=colour(0) if alone else INK, linewidth=3, alpha=0.3)
    canvas.key(_("minDCF"), pale)
    canvas.key(_("Ignoring the scores"), canvas.reference(log_odds[[0, -1]], [1, 1]))
    ax.set(xlim=log_odds[[0, -1]], ylim=(0, 1.3))
    ax.set(xlabel=_("Prior log odds"), ylabel=_("Normalised cost"))
    ax.locator_params(axis="x", nbins=4)
    ax.grid(visible=True, color=FAINT, linewidth=0.5)
    return _(
        "The gap down to the pale line is lost to calibration. Above 1, trusting the ratios is "
        "worse than ignoring them."
    )
