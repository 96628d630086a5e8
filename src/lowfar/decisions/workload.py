"""What an operating point means in deployment: how many alarms are real, and how many a day."""

import math
import re
from dataclasses import dataclass
from typing import Self

from lowfar.core.confusion import ratio
from lowfar.core.errors import InputError
from lowfar.core.rates import parse_rate
from lowfar.inference.estimate import Estimate


@dataclass(frozen=True)
class Bounded:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Deployment:
    """The share of trials that are positive in real use, and the number of trials a day."""

    prevalence: float
    volume: float | None = None

    @classmethod
    def checked(cls, prevalence: float | str, volume: float | str | None) -> Self:
        share = parse_rate(prevalence, "The prevalence")
        if isinstance(volume, str) and re.fullmatch(r"\d{1,3}(,\d{3})+", volume):
            volume = volume.replace(",", "")
        try:
            daily = None if volume is None else float(volume)
        except (TypeError, ValueError):
            daily = math.nan
        if daily is not None and not 0 < daily < math.inf:
            raise InputError(
                f"The volume must be a number of trials a day, such as 1000000, not {volume!r}."
            )
        return cls(share, daily)


@dataclass(frozen=True)
class Workload:
    """Expected figures. Their bounds take the ends of both rates' intervals together."""

    deployed_precision: Bounded
    false_alarms_per_day: Bounded | None = None
    detections_per_day: Bounded | None = None
    misses_per_day: Bounded | None = None
    reviews_per_day: Bounded | None = None


def workload(tpr: Estimate, fpr: Estimate, deployment: Deployment) -> Workload:
    def scaled(rate: Estimate | Bounded, factor: float) -> Bounded:
        return Bounded(rate.value * factor, rate.low * factor, rate.high * factor)

    real, false = scaled(tpr, deployment.prevalence), scaled(fpr, 1 - deployment.prevalence)
    alarms = Bounded(real.value + false.value, real.low + false.low, real.high + false.high)
    precision = Bounded(
        ratio(real.value, alarms.value),
        ratio(real.low, real.low + false.high),
        ratio(real.high, real.high + false.low),
    )
    if deployment.volume is None:
        return Workload(precision)
    fnr = Bounded(1 - tpr.value, 1 - tpr.high, 1 - tpr.low)
    return Workload(
        precision,
        false_alarms_per_day=scaled(false, deployment.volume),
        detections_per_day=scaled(real, deployment.volume),
        misses_per_day=scaled(fnr, deployment.prevalence * deployment.volume),
        reviews_per_day=scaled(alarms, deployment.volume),
    )
