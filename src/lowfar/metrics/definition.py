"""What a metric is. Defining one in a family's file makes it known everywhere."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias, TypeVar

from lowfar.core.confusion import Confusion
from lowfar.core.errors import InputError
from lowfar.core.rates import is_resolved
from lowfar.core.scores import Point, Scores
from lowfar.metrics.parameters import Parameters
from lowfar.wording.language import _

Function = TypeVar("Function", bound=Callable[..., Any])
#: How a metric of scores follows from the ROC, which decides its interval and its paired test.
Shape: TypeAlias = Literal[
    "cap",
    "crossing",
    "least_cost",
    "area",
    "partial_area",
    "weighted_area",
    "precision_area",
    "mean",
    "other",
]


@dataclass(frozen=True)
class Measured:
    """A metric's value, with the operating point at which it is reached if there is one."""

    value: float
    point: Point | None = None

    def __float__(self) -> float:
        return float(self.value)


@dataclass(frozen=True)
class Contrast:
    """The labels of a table that are set against each other."""

    positives: tuple[str, ...]
    negatives: tuple[str, ...]
    #: Whether a table of just two classes may be taken as it is.
    optional: bool = False


@dataclass(frozen=True)
class Reduction:
    """A metric as ``offset + scale * base``, which lends it the base's interval and test."""

    base: "Metric"
    offset: float = 0.0
    scale: float = 1.0
    #: A base of decisions is taken at this ranked score, such as a log-likelihood ratio.
    at_score: float | None = None
    #: The base is taken on each attack's negatives, and the worst counts.
    worst_attack: bool = False
    #: The negatives of each label are reweighted to these shares of their class.
    label_shares: Mapping[str, float] | None = None
    #: The base is taken on these labels alone.
    contrast: Contrast | None = None
    #: The base is taken on one score for each probe, which this makes of its ``Searches``.
    of_probes: Callable[..., Scores] | None = None
    #: The base is taken on the decisions of the threshold that has this FPR on other trials.
    held_out_cap: float | None = None
    #: This gives the value instead, from a countermeasure's and a verifier's scores.
    of_tandem: Callable[..., float] | None = None
    #: Or this does, from an array of the groups' FPRs and one of their FNRs.
    of_groups: Callable[..., float] | None = None

    @property
    def needs_three_classes(self) -> bool:
        contrasts = self.contrast and not self.contrast.optional
        return bool(self.label_shares or contrasts or self.of_tandem)

    @property
    def needs_table(self) -> bool:
        """Whether it must know more of a trial than its class and score."""
        needs = self.worst_attack, self.needs_three_classes, self.of_probes, self.of_groups
        return any(needs) or self.held_out_cap is not None

    def threshold(self, scores: Scores) -> float | None:
        if self.at_score is None or scores.higher_means == "positive":
            return self.at_score
        return 0.0 - self.at_score  # Never -0.0.

    def apply(self, value: float) -> float:
        return self.offset + self.scale * value


@dataclass(frozen=True, kw_only=True)
class Definition:
    """All that other code may know of a metric. Nothing outside this package reads its name."""

    name: str
    #: For people. ``{0}`` stands for the parameters.
    title: str
    #: Takes ``Scores``, or a ``Confusion`` if ``of_decisions``, and then the parameters, and gives
    #: a float or a ``Measured``. If ``derived``, it takes the parameters and gives a ``Reduction``,
    #: and for the shape ``mean`` it gives the metrics to average.
    compute: Callable[..., Any]
    better: Literal["higher", "lower"]
    takes: Parameters | None = None
    #: The names of the parameters, if ``compute`` is a public function, which takes keywords.
    keywords: tuple[str, ...] = ()
    #: A sentence for a report's section on method.
    explanation: str | None = None
    unit: Literal["rate", "number", "count"] = "rate"
    bounds: tuple[float, float] = (0.0, 1.0)

    of_decisions: bool = False
    #: For a metric of decisions: the classes whose counts it reads.
    reads: tuple[str, ...] = ("positives", "negatives")
    derived: bool = False
    shape: Shape = "other"
    #: Whether the parameter is a cap on the FPR, which too few negatives cannot resolve.
    caps_fpr: bool = False
    #: For a least cost: from its ``Costs`` to the offset and the scale that their minimum gets.
    from_cost: Callable[..., tuple[float, float]] = lambda _costs: (0.0, 1.0)
    #: The classes of which it reads every score, however large they are.
    walks: tuple[str, ...] = ()
    #: Whether it takes the scores for log-likelihood ratios, rather than for a ranking.
    reads_ratios: bool = False
    #: What it misleads without: the class ratio, or the accuracy of flagging nothing.
    caveat: Literal["class_ratio", "baseline"] | None = None
    #: Whether it sums up the whole ROC, and so is worth showing beside any other metric.
    is_summary: bool = False

    @property
    def key(self) -> str:
        """``tpr`` and ``tpr@`` are different metrics."""
        return self.name if self.takes is None else f"{self.name}@"

    @property
    def floors_tpr(self) -> bool:
        """Whether the parameter is a floor on the TPR."""
        return self.shape == "cap" and not self.caps_fpr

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


def derive(name: str, title: str, reduction: Reduction, **traits: Any) -> None:
    """Register a metric without parameters that is another in disguise."""
    define(name, title, derived=True, **{"better": "lower"} | traits)(lambda: reduction)


@dataclass(frozen=True)
class Metric:
    """A definition with its parameters, under the name that the user typed."""

    name: str
    definition: Definition
    parameters: tuple[float, ...] = ()
    #: Whether the scores that it is given are already those that it needs of the table.
    is_prepared: bool = False

    @classmethod
    def of(cls, key: str, *parameters: float) -> "Metric":
        return cls(key.removesuffix("@"), DEFINITIONS[key], parameters)

    @property
    def title(self) -> str:
        """In the current language."""
        takes = self.definition.takes
        return _(self.definition.title, takes.show(*self.parameters) if takes else "")

    def __str__(self) -> str:
        """A note that holds the metric is worded later, in its reader's language."""
        return self.title

    @property
    def spelling(self) -> str:
        """A name that can be typed for it."""
        return self.definition.key + ":".join(map(repr, self.parameters))

    @property
    def identity(self) -> tuple[str, tuple[float, ...]]:
        """The same for every spelling of one metric."""
        return self.definition.key, self.parameters

    @property
    def reduction(self) -> Reduction | None:
        if not self.definition.derived:
            return None
        reduction: Reduction = self.definition.compute(*self.parameters)
        base = replace(reduction.base, name=self.name)
        if self.is_prepared:
            return Reduction(base, reduction.offset, reduction.scale, reduction.at_score)
        return replace(reduction, base=base)

    @property
    def parts(self) -> tuple["Metric", ...]:
        """The metrics of which this one is the mean, if it is one."""
        return self.definition.compute(*self.parameters) if self.definition.shape == "mean" else ()

    @property
    def reads_ratios(self) -> bool:
        return self.definition.reads_ratios

    @property
    def is_disparity(self) -> bool:
        """Whether it tells how far groups differ, rather than rating any one of them."""
        return self.reduction is not None and self.reduction.of_groups is not None

    @property
    def identifies(self) -> bool:
        """Whether it rates each probe's search of a gallery, rather than single trials."""
        return self.reduction is not None and self.reduction.of_probes is not None

    def is_unresolved(self, negatives: int) -> bool:
        return self.definition.caps_fpr and not is_resolved(self.parameters[0], negatives)

    def check_takes_decisions(self, system: str = "y_pred") -> None:
        if not self.definition.of_decisions:
            raise InputError(
                "metric_needs_scores",
                "{metric} needs scores, but {system} holds hard decisions. Give {--score}, or "
                "choose a metric of decisions, such as {--metric:f1}.",
                metric=self.name,
                system=system,
            )

    def check_needs_no_table(self) -> None:
        if self.reduction and self.reduction.needs_table:
            raise InputError(
                "metric_needs_table",
                "{metric} needs more of each trial than its class and score. Give lowfar.evaluate "
                "the whole table, with its labels, attacks or ids.",
                metric=self.name,
            )

    def measure(self, data: Scores | Confusion) -> Measured:
        """The metric on scores, or on the counts at a threshold if it is one of decisions."""
        if self.definition.of_decisions and isinstance(data, Scores):
            raise InputError(
                "metric_needs_threshold",
                "{metric} describes decisions, so it needs a threshold. Give {--threshold}.",
                metric=self.name,
            )
        if isinstance(data, Confusion):
            self.check_takes_decisions()
        if parts := self.parts:
            return Measured(sum(part.measure(data).value for part in parts) / len(parts))
        if (reduction := self.reduction) is None:
            compute, named = self.definition.compute, self.definition.keywords
            keywords = dict(zip(named, self.parameters, strict=False))
            result = compute(data, **keywords) if named else compute(data, *self.parameters)
            return result if isinstance(result, Measured) else Measured(result)
        self.check_needs_no_table()
        if isinstance(data, Scores) and (threshold := reduction.threshold(data)) is not None:
            if len(reduction.base.definition.reads) > 1:
                data.both_classes()
            point = Point(threshold, data.at(threshold))
            return Measured(reduction.apply(reduction.base.measure(point.counts).value), point)
        measured = reduction.base.measure(data)
        return replace(measured, value=reduction.apply(measured.value))
