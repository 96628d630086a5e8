"""A metric as a sum of terms. Each interval method takes many, and gives limits to each."""

from dataclasses import dataclass
from functools import cached_property
from types import EllipsisType
from typing import Any, Final, TypeAlias

from lowfar.core.confusion import Confusion
from lowfar.core.direction import Cutoff
from lowfar.core.scores import Scores
from lowfar.inference.clustered.design import error_correlation
from lowfar.metrics.definition import Measured, Metric

#: No threshold was given. ``None`` is a threshold: it flags nothing.
ABSENT: Final = ...
GivenThreshold: TypeAlias = Cutoff | str | EllipsisType


@dataclass(frozen=True, eq=False)
class Term:
    """A metric that is made of no other, measured on some data."""

    data: Scores | Confusion
    metric: Metric
    value: float
    #: Where it is taken or reached, if at a threshold.
    threshold: GivenThreshold = ABSENT
    #: What it is multiplied by in the metric that the user asked for.
    scale: float = 1.0

    @property
    def scores(self) -> Scores:
        assert isinstance(self.data, Scores)
        return self.data

    @cached_property
    def score(self) -> Any:
        """The lowest ranked score that is flagged, or ``None``."""
        return None if self.threshold is ABSENT else self.scores.lowest_flagged(self.threshold)

    @property
    def counts(self) -> Confusion:
        return self.data if isinstance(self.data, Confusion) else self.data.counts_from(self.score)

    @property
    def correlation(self) -> float:
        """Of the FNR and the FPR at its threshold."""
        return 0.0 if isinstance(self.data, Confusion) else error_correlation(self.data, self.score)


def measure_at(data: Scores | Confusion, metric: Metric, threshold: GivenThreshold) -> Measured:
    """A metric of decisions is taken at the threshold; any other ignores it."""
    if threshold is ABSENT or isinstance(data, Confusion) or not metric.definition.of_decisions:
        return metric.measure(data)
    return metric.measure(data.at(threshold))


def terms_of(
    data: Scores | Confusion,
    metric: Metric,
    threshold: GivenThreshold,
    measured: Measured,
    scale: float = 1.0,
) -> list[Term]:
    """The terms whose scaled sum is the metric, up to a constant."""
    parts = metric.parts
    if reduction := metric.reduction:
        parts, scale = (reduction.base,), scale * reduction.scale
        if isinstance(data, Scores) and (fixed := reduction.threshold(data)) is not None:
            threshold = fixed
    terms: list[Term] = []
    for part in parts:
        of_part = measure_at(data, part, threshold)
        terms += terms_of(data, part, threshold, of_part, scale / len(parts))
    if not metric.definition.of_decisions:
        threshold = measured.point.threshold if measured.point else ABSENT
    return terms or [Term(data, metric, measured.value, threshold, scale)]
