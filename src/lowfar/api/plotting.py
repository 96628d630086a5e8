"""``plot``."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Never

from lowfar.api.evaluation import Evaluation
from lowfar.core.errors import InputError, check_language, listing
from lowfar.core.files import FilePath, write_whole
from lowfar.core.scores import Scores
from lowfar.evaluation.curves.curve import Curve
from lowfar.output.figures.registry import Kind, Subject, kind_named
from lowfar.output.writers.formats import check_destinations
from lowfar.scale.load_or_stream import settled
from lowfar.wording.language import _, language

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from lowfar.output.figures.render import OwnFigure

_EXTENSIONS = (".pdf", ".svg", ".png")
_COLUMN, _NARROWEST, _WIDEST = 3.5, 2.5, 20
_EVALUATE_FIRST = (
    "Files and their options go to evaluate: lowfar.plot(lowfar.evaluate(file, score=...), kind)."
)


def plot(
    data: Evaluation | Scores | Mapping[str, Scores],
    kind: str = "roc",
    *,
    ax: "Axes | None" = None,
    output: FilePath | Sequence[FilePath] = (),
    system: str | None = None,
    width: float | None = None,
    lang: str | None = None,
    **misplaced: Never,
) -> "Figure":
    """Draw one figure, as ``lowfar plot`` does, and return it.

    ``kind`` is ``roc``, ``det``, ``errors``, ``heatmap`` and so on; an unknown one lists them all.
    It goes onto ``ax``, or else into a new figure ``width`` inches wide, which ``output`` saves
    as PDF, SVG or PNG. ``system`` picks one system by name.
    """
    if misplaced:
        raise InputError(f"plot does not take {listing(misplaced)}. {_EVALUATE_FIRST}")
    paths = [output] if isinstance(output, str | os.PathLike) else list(output)
    if ax is not None and (paths or width):
        raise InputError("With ax, the figure is yours to size and save. Drop output and width.")
    evaluation = data if isinstance(data, Evaluation) else None
    inputs = evaluation.input_paths if evaluation else []
    chosen = check_request(kind, paths, width, inputs)
    from lowfar.output.figures.render import draw_alone, draw_onto

    default_lang, field = (evaluation.lang, evaluation.field) if evaluation else ("en", "general")

    def draw() -> "OwnFigure":
        subject = _drawable(chosen, _subject(data), system)
        return draw_alone(chosen, subject, width or _COLUMN)

    with language(check_language(lang or default_lang), field):
        stream = evaluation.stream if evaluation else None
        if ax is not None:
            if stream:  # A rehearsal, since the caller's axes must not be drawn on with guesses.
                stream.settle(draw)
            draw_onto(ax, chosen, _drawable(chosen, _subject(data), system))
            return ax.figure.figure
        figure = settled(stream, draw)
    contents = [figure.content(Path(path).suffix[1:].lower()) for path in paths]
    for path, content in zip(paths, contents, strict=True):
        write_whole(path, content, inputs)
    return figure


def check_request(
    kind: str, paths: Sequence[FilePath], width: float | None, inputs: Sequence[Path]
) -> Kind:
    for path in paths:
        if Path(path).suffix.lower() not in _EXTENSIONS:
            raise InputError(
                f"Cannot write {path}: a figure's name must end in one of {', '.join(_EXTENSIONS)}."
            )
    check_destinations(paths, inputs)
    if width is not None and not _NARROWEST <= width <= _WIDEST:
        raise InputError(f"The width must be {_NARROWEST} to {_WIDEST} inches, not {width}.")
    return kind_named(kind)


def _subject(data: object) -> Subject:
    if isinstance(data, Evaluation):
        return Subject.of(data)
    named: Mapping[Any, Any] = data if isinstance(data, Mapping) else {_("Scores"): data}
    if not all(isinstance(scores, Scores) for scores in named.values()):
        raise InputError(
            "plot needs an Evaluation, Scores, or a mapping of names to Scores. "
            f"{_EVALUATE_FIRST} For arrays, pass Scores.from_labels(y_true, y_score)."
        )
    return Subject([Curve(str(name), scores) for name, scores in named.items()])


def _drawable(kind: Kind, subject: Subject, system: str | None) -> Subject:
    names = [curve.name for curve in subject.curves]
    if system is not None:
        if system not in names:
            raise InputError(f"There is no system {system!r}. They are {listing(names)}.")
        subject = replace(subject, curves=[subject.curves[names.index(system)]])
    if kind.per_system and len(subject.curves) > 1:
        raise InputError(
            f"The {kind.name} figure shows one system, but there are {listing(names)}. "
            "Give just one file of scores, or one --score column (system= in Python)."
        )
    if not (names and all(map(kind.fits, subject.curves))):
        raise InputError(f"The {kind.name} figure needs {kind.needs}.")
    return subject
