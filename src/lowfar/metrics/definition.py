"""What a metric is. Defining one in a family's file makes it known everywhere."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeVar

from lowfar.core.confusion import Confusion
from lowfar.core.errors import InputError
from lowfar.core.rates import is_resolved
from lowfar.core.scores import Point, Scores
from lowfar.metrics.parameters import Parameters

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Measured:
    """A metric's value, with the operating point at which it is reached if there is one."""

    value: float
    point: Point | None = None


@dataclass(frozen=True)
class Reduction:
    """A metric as ``offset + scale * base``, which lends it the base's interval and test."""

    base: "Metric"
    offset: float = 0.0
    scale: float = 1.0
    #: A base of decisions is taken at this log-likelihood ratio.
    at_ratio: float | None = None
    #: The base is taken on each attack's negatives, and the worst counts.
    worst_attack: bool = False
    #: The negatives of each label are reweighted to these shares of their class.
    label_shares: Mapping[str, float] | None = None

    @property
    def needs_table(self) -> bool:
        """Whether it must know more of a trial than its class and score."""
        return self.worst_attack or self.label_shares is not None

    def threshold(self, scores: Scores) -> float | None:
        if self.at_ratio is None or scores.higher_means == "positive":
            return self.at_ratio
        return 0.0 - self.at_ratio

    def apply(self, value: float) -> float:
        return self.offset + self.scale * value


@dataclass(frozen=True, kw_only=True)
class Definition:
    name: str
    #: For people. ``{0}`` stands for the parameters.
    title: str
    #: Takes ``Scores``, or a ``Confusion`` if ``of_decisions``, and then the parameters, and gives
    #: a float or a ``Measured``. If ``derived``, it takes the parameters and gives a ``Reduction``.
    compute: Callable[..., Any]
    better: Literal["higher", "lower"]
    takes: Parameters | None = None
    #: Whether the parameter is a cap on the FPR, which too few negatives cannot resolve.
    caps_fpr: bool = False
    of_decisions: bool = False
    derived: bool = False
    #: The classes of which it reads every score, however large they are.
    walks: tuple[str, ...] = ()
    unit: Literal["rate", "number", "count"] = "rate"
    bounds: tuple[float, float] = (0.0, 1.0)

    @property
    def key(self) -> str:
        """``tpr`` and ``tpr@`` are different metrics."""
        return self.name + "@" * (self.takes is not None)

    def __reduce__(self) -> tuple[Any, ...]:
        # Parallel jobs pickle metrics, whose functions may have no importable name.
        return _registered, (self.key,)


DEFINITIONS: dict[str, Definition] = {}
#: Names that stand for a metric with its parameters, such as ``md5``.
SHORTHANDS: dict[str, str] = {}
UNBOUNDED = (0.0, math.inf)


def _registered(key: str) -> Definition:
    return DEFINITIONS[key]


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

    @classmethod
    def of(cls, key: str, *parameters: float) -> "Metric":
        return cls(key.removesuffix("@"), DEFINITIONS[key], parameters)

    @property
    def shown_parameters(self) -> tuple[str, ...]:
        """What fills the definition's title."""
        takes = self.definition.takes
        return (takes.show(*self.parameters),) if takes else ()

    @property
    def identity(self) -> tuple[str, tuple[float, ...]]:
        """The same for every spelling of one metric."""
        return self.definition.key, self.parameters

    @property
    def reduction(self) -> Reduction | None:
        if not self.definition.derived:
            return None
        reduction: Reduction = self.definition.compute(*self.parameters)
        return replace(reduction, base=replace(reduction.base, name=self.name))

    @property
    def reads_ratios(self) -> bool:
        """Whether it takes the scores for log-likelihood ratios, rather than for a ranking."""
        return self.definition.name in ("cllr", "act_dcf")

    def is_unresolved(self, negatives: int) -> bool:
        return self.definition.caps_fpr and not is_resolved(self.parameters[0], negatives)

    def check_takes_decisions(self) -> None:
        if not self.definition.of_decisions:
            raise InputError(
                f"{self.name} needs scores, but these are hard decisions. "
                "Give --score, or choose a metric of decisions such as tpr, fpr or f1."
            )

    def measure(self, data: Scores | Confusion) -> Measured:
        """The metric on scores, or on the counts at a threshold if it is one of decisions."""
        if self.definition.of_decisions and isinstance(data, Scores):
            raise InputError(
                f"{self.name} describes decisions, so it needs a threshold. "
                "Give --threshold (threshold= in Python) or hard decisions with --prediction."
            )
        if isinstance(data, Confusion):
            self.check_takes_decisions()
        reduction = self.reduction
        if reduction is None:
            result = self.definition.compute(data, *self.parameters)
            return result if isinstance(result, Measured) else Measured(result)
        if reduction.needs_table:
            raise InputError(
                f"{self.name} must tell kinds of negatives apart. Give lowfar.evaluate a table "
                "with their labels and attacks."
            )
        if isinstance(data, Scores) and (threshold := reduction.threshold(data)) is not None:
            data.both_classes()
            point = Point(threshold, data.at(threshold))
            return Measured(reduction.apply(reduction.base.measure(point.counts).value), point)
        measured = reduction.base.measure(data)
        return replace(measured, value=reduction.apply(measured.value))
