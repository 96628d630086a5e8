"""What a metric is. Defining one in a family's file makes it known everywhere."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from lowfar.core.confusion import Confusion
from lowfar.core.errors import InputError
from lowfar.core.rates import is_resolved, percent
from lowfar.core.scores import Point, Scores

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Measured:
    """A metric's value, with the operating point at which it is reached if there is one."""

    value: float
    point: Point | None = None


@dataclass(frozen=True, kw_only=True)
class Definition:
    name: str
    #: For people. ``{0}`` and so on stand for the parameters.
    title: str
    #: Takes ``Scores``, or a ``Confusion`` if ``of_decisions``, and then the parameters.
    compute: Callable[..., float | Measured]
    better: Literal["higher", "lower"]
    #: What follows the ``@``: a rate, or a prior with two optional costs.
    takes: Literal["rate", "costs"] | None = None
    #: Whether that rate is a cap on the FPR, which too few negatives cannot resolve.
    caps_fpr: bool = False
    of_decisions: bool = False
    unit: Literal["rate", "number", "count"] = "rate"
    bounds: tuple[float, float] = (0.0, 1.0)

    @property
    def key(self) -> str:
        """``tpr`` and ``tpr@`` are different metrics."""
        return self.name + "@" * (self.takes is not None)


DEFINITIONS: dict[str, Definition] = {}
#: Names that stand for a metric with its parameters, such as ``md5``.
SHORTHANDS: dict[str, str] = {}
UNBOUNDED = (0.0, math.inf)


def define(name: str, title: str, **traits: Any) -> Callable[[Function], Function]:
    """Register the decorated function as the metric ``name``."""

    def register(compute: Function) -> Function:
        definition = Definition(name=name, title=title, compute=compute, **traits)
        DEFINITIONS[definition.key] = definition
        return compute

    return register


@dataclass(frozen=True)
class Metric:
    """A definition with its parameters, under the name that the user typed."""

    name: str
    definition: Definition
    parameters: tuple[float, ...] = ()

    @property
    def shown_parameters(self) -> tuple[str, ...]:
        """What fills the definition's title."""
        if self.definition.takes == "rate":
            return (percent(self.parameters[0]),)
        unit_costs = self.parameters[1:] == (1, 1)
        return (":".join(f"{value:.15g}" for value in self.parameters[: 1 if unit_costs else 3]),)

    @property
    def title(self) -> str:
        return self.definition.title.format(*self.shown_parameters)

    @property
    def identity(self) -> tuple[str, tuple[float, ...]]:
        """The same for every spelling of one metric."""
        return self.definition.key, self.parameters

    def is_unresolved(self, negatives: int) -> bool:
        return self.definition.caps_fpr and not is_resolved(self.parameters[0], negatives)

    def measure(self, data: Scores | Confusion) -> Measured:
        """The metric on scores, or on the counts at a threshold if it is one of decisions."""
        if self.definition.of_decisions and isinstance(data, Scores):
            raise InputError(
                f"{self.name} describes decisions, so it needs a threshold. "
                "Give --threshold (threshold= in Python) or hard decisions with --prediction."
            )
        if not self.definition.of_decisions and isinstance(data, Confusion):
            raise InputError(
                f"{self.name} needs scores, but these are hard decisions. "
                "Give --score, or choose a metric of decisions such as tpr, fpr or f1."
            )
        result = self.definition.compute(data, *self.parameters)
        return result if isinstance(result, Measured) else Measured(result)
