"""What a figure is. Defining one in ``kinds`` makes it known everywhere."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any, Literal, TypeAlias

from lowfar.core.errors import InputError
from lowfar.evaluation.curves.tradeoff import Extras
from lowfar.output.figures import kinds
from lowfar.output.figures.canvas import Canvas
from lowfar.output.figures.subject import Subject
from lowfar.wording.language import Phrase

SectionName: TypeAlias = Literal["decision", "curves", "conditions", "comparison"]
#: Draws, and returns the caption that says how to read it.
Draw: TypeAlias = Callable[[Canvas, Subject], str]
BOTH_CLASSES = Phrase("scores of both classes")


@dataclass(frozen=True, kw_only=True)
class Kind:
    name: str
    #: For people; the catalogue translates it.
    title: str
    draw: Draw
    section: SectionName = "curves"
    #: Whether each system needs a figure of its own, as where the axis is its score.
    per_system: bool = False
    #: Whether it is about the deployed threshold.
    at_threshold: bool = False
    #: Whether it shows ``Subject.metric`` for each group.
    of_groups: bool = False
    #: The costly parts of a trade-off that it draws.
    extras: Extras = field(default_factory=Extras)
    #: What the command evaluates for it, unless the user names metrics.
    metrics: tuple[str, ...] = ()
    #: Whether a subject of one system can be drawn, and what to tell the user if not.
    fits: Callable[[Subject], object] = lambda subject: subject.tradeoffs
    needs: Phrase = BOTH_CLASSES

    def narrowed(self, subject: Subject) -> Subject:
        """The systems that can be drawn."""
        fitting = [one for one in subject.curves if self.fits(replace(subject, curves=[one]))]
        return replace(subject, curves=fitting)


_KINDS: dict[str, Kind] = {}


def figure(name: str, title: str, **traits: Any) -> Callable[[Draw], Draw]:
    """Register the decorated function as the figure ``name``."""

    def register(draw: Draw) -> Draw:
        _KINDS[name] = Kind(name=name, title=title, draw=draw, **traits)
        return draw

    return register


@cache
def all_kinds() -> list[Kind]:
    """By file, and then in the order of their definition."""
    for module in iter_modules(kinds.__path__):
        import_module(f"{kinds.__name__}.{module.name}")
    return sorted(_KINDS.values(), key=lambda kind: kind.draw.__module__)


def kind_named(name: str) -> Kind:
    known = {kind.name: kind for kind in all_kinds()}
    if str(name).casefold() not in known:
        raise InputError(
            "unknown_figure",
            "There is no figure {name!r}. Give {--kind} one of {known}.",
            name=name,
            known=list(known),
        )
    return known[name.casefold()]
