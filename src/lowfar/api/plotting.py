"""``plot``."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from lowfar.api.evaluation import Evaluation
from lowfar.api.figure_kind import asked_kind
from lowfar.api.printable import errors_in, save_all
from lowfar.core.errors import InputError
from lowfar.core.files import FilePath
from lowfar.core.scores import Scores
from lowfar.evaluation.curves.tracing import trace_scores
from lowfar.evaluation.request.each_system import checked_names
from lowfar.options.declaration import LanguageOptions, Texts, check_choice, several
from lowfar.options.figures import Ends, FigureOptions
from lowfar.output.figures.canvas import Drawing
from lowfar.output.figures.registry import Kind
from lowfar.output.figures.subject import Subject
from lowfar.output.view import View
from lowfar.output.writers.formats import check_figure_format
from lowfar.wording.language import _, language

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Drawable = TypeVar("Drawable")


def plot(
    data: Evaluation | Scores | Mapping[str, Scores],
    kind: str = "roc",
    *,
    ax: "Axes | None" = None,
    output: FilePath | Sequence[FilePath] = (),
    system: str | None = None,
    name: Texts = (),
    xlim: Ends | None = None,
    ylim: Ends | None = None,
    bands: Literal["best", "all", "none"] = "best",
    width: float = 3.5,
    lang: str | None = None,
) -> "Figure":
    """Draw one figure, as ``lowfar plot`` does.

    Parameters
    ----------
    data : Evaluation, Scores, or a mapping of names to Scores
        What to draw. Figures of groups and of the deployed threshold need an evaluation. If it
        was made with ``by``, each group gets a curve of its own.
    kind : str
        Of all systems: roc, det, pr, prevalence, bayes, cmc, validity, systems, versus. Of one:
        decision, errors, distributions, heatmap, rate, groups, sources.
    ax : matplotlib.axes.Axes, optional
        Draw onto these axes, in your own style, instead of making a figure.
    output : path or list of paths, optional
        Also save the figure, as .pdf, .svg or .png.
    system : str, optional
        Draw only this system.
    name : str or list of str, optional
        What to call the systems that are drawn, in their order.
    xlim, ylim : pair of numbers, or str, optional
        The ends of an axis. Rates are written ``(0.001, 0.2)`` or ``"0.1%,20%"``.
    bands : {"best", "all", "none"}
        Whose interval is drawn around its curve.
    width : float
        In inches. The default is 3.5, one column of a paper.
    lang : {"en", "zh"}, optional
        The default is the evaluation's language, or else your locale's.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import lowfar
    >>> scores = lowfar.Scores(positives=[0.4, 0.8, 0.9], negatives=[0.1, 0.2, 0.5])
    >>> figure = lowfar.plot({"ours": scores}, "det", xlim="1%,60%", bands="none")
    >>> figure.axes[0].get_xlim()[0].item()
    0.01
    """
    if isinstance(data, Evaluation):
        worded, inputs = data.worded(lang), data.input_paths
    else:
        worded, inputs = language(LanguageOptions(lang=lang).language), []
    with errors_in(lang), worded:
        options = FigureOptions(
            kind=kind, system=system, name=name, xlim=xlim, ylim=ylim, bands=bands, width=width
        )
        if ax is not None and (output or "width" in options.given()):
            raise InputError(
                "axes_and_output",
                "With ax, the figure is yours to size and save. Drop {--output} and {--width}.",
            )
        draw = _drawing(data, asked_kind(options), options)
        limits: Any = {
            axis: ends for axis, ends in (("x", options.xlim), ("y", options.ylim)) if ends
        }
        from lowfar.output.figures.render import draw_alone, draw_onto

        if ax is not None:
            draw_onto(ax, draw, limits)
            return ax.figure.figure
        figure = draw_alone(draw, float(options.width), limits)
        save_all(several(output), inputs, lambda path: figure.content(check_figure_format(path)))
        return figure


def _drawing(data: object, kind: Kind, options: FigureOptions) -> Drawing:
    if isinstance(data, Evaluation):
        whole = _evaluated(data.view(), kind, options)
    else:
        # Bare scores are ranked by the EER, which is part of the trade-off.
        named = _picked(_named_scores(data), kind, options.system)
        whole = Subject(trace_scores(named, (*kind.traces, "tradeoff"), options.bands))
    names = checked_names(several(options.name), [curve.name for curve in whole.curves])
    curves = [replace(curve, name=name) for curve, name in zip(whole.curves, names, strict=True)]
    for subject in kind.subjects(replace(whole, curves=curves)):
        if len(subject.curves) == len(curves):
            return partial(kind.drawn, subject)
    template = "The {kind} figure needs {needs}."
    raise InputError("figure_needs", template, kind=kind.name, needs=kind.needs)


def _evaluated(view: View, kind: Kind, options: FigureOptions) -> Subject:
    """Test sets and groups are rows of a figure of a metric, and else drawn like systems."""
    system, cut = options.system, ""
    if chosen := tuple(one for one in view.systems if one.name == system):
        view, system = replace(view, systems=chosen), None
    if "groups" not in kind.shows:
        every = view.wholes
    elif "metric" in kind.shows:
        every = list(view.systems)
    else:
        every, cut = view.asked_groups()
    systems = list(_picked({one.name: one for one in every}, kind, system).values())
    return Subject(view.curves(systems, kind.traces, options.bands), view, remark=cut)


def _named_scores(data: object) -> dict[str, Scores]:
    named: Mapping[Any, Any] = data if isinstance(data, Mapping) else {_("Scores"): data}
    if not all(isinstance(scores, Scores) for scores in named.values()):
        raise InputError(
            "cannot_plot",
            "plot needs an Evaluation, Scores, or a mapping of names to Scores. For a file, pass "
            "lowfar.evaluate(file). For arrays, pass lowfar.Scores.from_labels(y_true, y_score).",
        )
    return {str(name): scores for name, scores in named.items()}


def _picked(named: dict[str, Drawable], kind: Kind, system: str | None) -> dict[str, Drawable]:
    if system is not None:
        check_choice("--system", system, named)
        return {system: named[system]}
    if kind.per_system and len(named) > 1:
        raise InputError(
            "figure_of_one_system",
            "The {kind} figure shows one system, but there are {names!r}. Pick one, as with "
            "{--system:{first}}.",
            kind=kind.name,
            names=list(named),
            first=next(iter(named)),
        )
    return named
