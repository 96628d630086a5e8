"""One system's numbers for figures. They are plain data, so drawing never asks the scores."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from lowfar.core.scores import Point
from lowfar.evaluation.curves.sweep import Sweep
from lowfar.evaluation.curves.tradeoff import Band, BayesErrors, Tradeoff
from lowfar.evaluation.results import SystemResults
from lowfar.inference.estimate import Estimate

#: The fields of a curve that cost time, and so are worked out only for an output that shows them.
Trace: TypeAlias = Literal["tradeoff", "band", "bayes_errors", "sweep", "stops"]


@dataclass(frozen=True, kw_only=True, eq=False)
class Curve:
    """Over runs, all but the sweep is their mean."""

    name: str
    #: Absent for bare scores, which have no deployed threshold and no groups.
    system: SystemResults | None = None
    #: Whether its intervals are drawn around it.
    is_banded: bool
    #: The number of trials in each class.
    positives: int
    negatives: int
    #: How long the negatives last, where they are windows of recordings.
    hours: float | None = None
    #: The TPR and the FPR as deployed; for bare scores, at the best threshold for the default cap.
    rates: tuple[Estimate, Estimate] | None = None
    #: These three are absent for hard decisions, and where a class has no trials.
    tradeoff: Tradeoff | None
    band: Band | None
    bayes_errors: BayesErrors | None
    #: Absent for hard decisions, or if hardly a score is finite. Over runs, the first run's.
    sweep: Sweep | None
    #: The thresholds of the report's slider, from strict to lenient. Where no single threshold
    #: is deployed, there is just one stop.
    stops: Sequence[Point] = ()
    #: What a typed threshold is looked up in: see ``sampling.score_steps``.
    steps: Sequence[tuple[Point, bool]] = ()


#: From systems, what to trace and the names of those that get a band, to their curves.
Tracer: TypeAlias = Callable[
    [Sequence[SystemResults], Collection[Trace], Collection[str]], list[Curve]
]
