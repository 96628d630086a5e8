"""What a figure is. Defining one in ``kinds`` makes it known everywhere."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any, Literal, Self, TypeAlias

from lowfar.core.errors import InputError
from lowfar.evaluation.curves.curve import Curve
from lowfar.evaluation.findings import Findings
from lowfar.output.blocks import told_apart
from lowfar.output.figures import kinds
from lowfar.output.figures.canvas import LONGEST_NAME, Canvas
from lowfar.output.tables.decisions import deploys
from lowfar.wording.language import _

SectionName: TypeAlias = Literal["decision", "curves", "conditions", "comparison"]


@dataclass(frozen=True)
class Subject:
    """What is drawn: the systems, and their evaluation unless they are bare scores."""

    curves: Sequence[Curve]
    findings: Findings | None = None

    @classmethod
    def of(cls, findings: Findings) -> Self:
        level, seed = findings.settings.confidence, findings.settings.seed
        curves = [Curve(one.name, one.pooled.scores, one, level, seed) for one in findings.systems]
        return cls(curves, findings)

    def labels(self, most: int = LONGEST_NAME) -> list[str]:
        return told_apart((curve.name for curve in self.curves), most)

    @property
    def deploys(self) -> bool:
        return self.findings is not None and deploys(self.findings)

    def coverage(self) -> Iterator[str]:
        """The systems that are drawn from only some of the trials."""
        for name, curve in zip(self.labels(14), self.curves, strict=True):
            if self.findings and curve.system and curve.system.unscored:
                total = sum(self.findings.trials)
                template = "{name}: only {count:,} of {total:# trial|# trials}"
                yield _(template, name=name, count=total - curve.system.unscored, total=total)


#: Draws, and returns the caption that says how to read it.
Draw: TypeAlias = Callable[[Canvas, Subject], str]


def is_ranked(curve: Curve) -> bool:
    return curve.has_scores and curve.has_both_classes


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
    #: Whether a system can be drawn, and what to tell the user if none can.
    fits: Callable[[Curve], object] = is_ranked
    needs: str = "scores of both classes"
    #: Whether the report draws a system that fits, without being asked to.
    reported: Callable[[Curve], object] = lambda curve: True

    def narrowed(self, subject: Subject) -> Subject:
        """The systems that the report draws."""
        drawn = [curve for curve in subject.curves if self.fits(curve) and self.reported(curve)]
        return replace(subject, curves=drawn)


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
        raise InputError(f"There is no figure {name!r}. Choose from {', '.join(known)}.")
    return known[name.casefold()]
