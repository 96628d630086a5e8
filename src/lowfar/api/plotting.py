"""``plot``."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from lowfar.api.evaluation import Evaluation
from lowfar.core.errors import InputError, check_language
from lowfar.core.files import FilePath, check_destinations, check_extension, write_whole
from lowfar.core.scores import Scores
from lowfar.evaluation.request.system_names import names_do_not_fit
from lowfar.options.declaration import Texts, several
from lowfar.options.figures import Ends, FigureOptions
from lowfar.output.figures.figure_request import Request
from lowfar.output.figures.grouped import metrics_by_group
from lowfar.output.figures.subject import Subject, split_by_test_set
from lowfar.output.writers.formats import FIGURE_EXTENSIONS
from lowfar.wording.language import _, language
from lowfar.wording.reader import local_language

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
    width: float | None = None,
    lang: str | None = None,
) -> "Figure":
    """Draw one figure, as ``lowfar plot`` does.

    Parameters
    ----------
    data : Evaluation, Scores, or a mapping of names to Scores
        What to draw. Figures of groups and of the deployed threshold need an evaluation.
    kind : str
        Of all systems: roc, det, pr, prevalence, bayes, cmc, systems, versus. Of one:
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
    width : float, optional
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
    options = FigureOptions(
        kind=kind, system=system, xlim=xlim, ylim=ylim, bands=bands, width=width
    )
    if isinstance(data, Evaluation):
        worded = data.worded(lang)
    else:
        worded = language(check_language(lang) if lang else local_language())
    try:
        with worded:
            return _plot(data, options, several(name), ax, several(output))
    except InputError as error:
        error.lang = lang or error.lang
        raise


def _plot(
    data: object,
    options: FigureOptions,
    names: Sequence[str],
    ax: "Axes | None",
    paths: Sequence[FilePath],
) -> "Figure":
    if ax is not None and (paths or options.width):
        raise InputError(
            "axes_and_output",
            "With ax, the figure is yours to size and save. Drop {--output} and {--width}.",
        )
    inputs = data.input_paths if isinstance(data, Evaluation) else []
    request = checked_request(options, paths, inputs)
    subject = _renamed(_subject(data, request, options.system), names)
    from lowfar.output.figures.render import draw_alone, draw_onto

    if ax is not None:
        draw_onto(ax, request.kind, subject)
        return ax.figure.figure
    figure = draw_alone(request.kind, subject, request.width)
    contents = [figure.content(Path(path).suffix[1:].lower()) for path in paths]
    for path, content in zip(paths, contents, strict=True):
        write_whole(path, content, inputs)
    return figure


def checked_request(
    options: FigureOptions, paths: Sequence[FilePath], inputs: Sequence[Path]
) -> Request:
    for path in paths:
        check_extension(path, FIGURE_EXTENSIONS)
    check_destinations(paths, inputs)
    return Request.checked(options)


def _subject(data: object, request: Request, system: str | None) -> Subject:
    kind = request.kind
    wanted: dict[str, Any] = {"bands": request.bands, "extras": kind.extras}
    if isinstance(data, Evaluation):
        # Test sets are among the groups of a figure of groups, and else drawn like systems.
        every = data.systems if kind.of_groups else split_by_test_set(data.systems)
        systems = _picked({one.name: one for one in every}, request, system)
        whole = Subject.of_systems(data, list(systems.values()), **wanted)
    else:
        whole = Subject.of_scores(_picked(_named_scores(data), request, system), **wanted)
    for subject in metrics_by_group(whole) if kind.of_groups and whole.curves else [whole]:
        if subject.curves and len(kind.narrowed(subject).curves) == len(subject.curves):
            return replace(subject, limits=request.limits)
    raise InputError(
        "figure_needs", "The {kind} figure needs {needs}.", kind=kind.name, needs=kind.needs
    )


def _named_scores(data: object) -> dict[str, Scores]:
    named: Mapping[Any, Any] = data if isinstance(data, Mapping) else {_("Scores"): data}
    if not all(isinstance(scores, Scores) for scores in named.values()):
        raise InputError(
            "cannot_plot",
            "plot needs an Evaluation, Scores, or a mapping of names to Scores. For a file, pass "
            "lowfar.evaluate(file). For arrays, pass lowfar.Scores.from_labels(y_true, y_score).",
        )
    return {str(name): scores for name, scores in named.items()}


def _picked(
    named: dict[str, Drawable], request: Request, system: str | None
) -> dict[str, Drawable]:
    if system is not None and system not in named:
        raise InputError(
            "no_such_system",
            "There is no system {system!r}. Give {--system} one of {names!r}.",
            system=system,
            names=list(named),
        )
    if system is not None:
        return {system: named[system]}
    if request.kind.per_system and len(named) > 1:
        raise InputError(
            "figure_of_one_system",
            "The {kind} figure shows one system, but there are {names!r}. Pick one, as with "
            "{--system:{first}}.",
            kind=request.kind.name,
            names=list(named),
            first=next(iter(named)),
        )
    return named


def _renamed(subject: Subject, names: Sequence[str]) -> Subject:
    if not names:
        return subject
    if not len(set(names)) == len(names) == len(subject.curves):
        raise names_do_not_fit(names, [curve.name for curve in subject.curves])
    curves = zip(subject.curves, names, strict=True)
    return replace(subject, curves=[replace(curve, name=str(name)) for curve, name in curves])
