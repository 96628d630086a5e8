"""A metric's mean over runs, with an interval that allows for both the runs and the trials."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from lowfar.inference.estimate import Estimate


@dataclass(frozen=True)
class Mean(Estimate):
    """``value`` is the mean of ``values``, a figure for each run in which the metric is defined."""

    values: tuple[float, ...] = ()
    #: Runs of the evaluation that have no such figure.
    missing_runs: int = 0

    @property
    def runs(self) -> int:
        return len(self.values)

    @property
    def sd(self) -> float:
        return sample_sd(self.values)


def mean(values: Sequence[float]) -> float:
    """Equal values give that very value, so that a whole count stays whole."""
    if not values:
        return math.nan
    return values[0] if len(set(values)) == 1 else math.fsum(values) / len(values)


def sample_sd(values: Sequence[float]) -> float:
    """Divided by n - 1, and so NaN for one value."""
    if len(values) < 2:
        return math.nan
    centre = mean(values)
    return math.sqrt(math.fsum((value - centre) ** 2 for value in values) / (len(values) - 1))
