"""Whether a cap holds, and whether a release gate is met, judged by intervals."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

from lowfar.core.errors import InputError
from lowfar.core.rates import half_width, parse_rate, scaled_number
from lowfar.decisions.workload import Bounded
from lowfar.inference.estimate import Estimate
from lowfar.metrics.definition import Metric
from lowfar.metrics.names import parse_metric

Verdict: TypeAlias = Literal["pass", "fail", "insufficient"]
#: ``unproven`` looks useful, but the data is too little to be sure.
Usefulness: TypeAlias = Literal["useful", "unproven", "nothing"]

_SMALL_LEAD, _GOOD_AUC = 0.1, 0.8


def verdict(figure: Estimate | Bounded, cap: float) -> Verdict:
    """Pass or fail only if the whole interval agrees."""
    if figure.low > cap:
        return "fail"
    return "pass" if figure.high <= cap else "insufficient"


def usefulness(tpr: Estimate, fpr: Estimate) -> Usefulness | None:
    """Whether positives are surely flagged more often than negatives. ``None`` without a class.

    The two rates' limits are combined as in Newcombe (1998).
    """
    lead = tpr.value - fpr.value
    if math.isnan(lead):
        return None
    if lead <= 0:
        return "nothing"
    margin = math.hypot(tpr.value - tpr.low, fpr.high - fpr.value)
    if math.isnan(margin):
        return None
    if lead > margin:
        return "useful"
    return "nothing" if lead < _SMALL_LEAD else "unproven"


def at_chance(auc: Estimate) -> bool | None:
    """Whether an AUC cannot be told from 0.5. ``None`` if a good one cannot be ruled out either."""
    if not auc.low <= 0.5 <= auc.high:
        return False
    return True if auc.high < _GOOD_AUC else None


@dataclass(frozen=True)
class Requirement:
    """A condition such as ``tpr@1e-3>=0.8``."""

    text: str
    metric: Metric
    relation: str
    limit: float

    @classmethod
    def parse(cls, text: str, to_metric: Callable[[str], Metric] = parse_metric) -> Self:
        plain = half_width(text).replace("≥", ">=").replace("≤", "<=")
        parts = [part.strip() for part in re.split(r"([<>]=?)", plain)]
        if len(parts) != 3 or not math.isfinite(limit := scaled_number(parts[2])):
            raise InputError(
                "bad_requirement",
                'Write the requirement {text!r} like "tpr@0.1%>=0.8" or "eer<=2%", in quotes.',
                text=text,
            )
        name, relation, written = parts
        metric = to_metric(name)
        low, high = metric.definition.bounds
        if not low <= limit <= high:
            raise InputError(
                "limit_out_of_range",
                "{name} lies between {low:g} and {high:g}, so it cannot be held to {written} in "
                "{text!r}. Write a fraction, or add a percent sign.",
                name=name,
                low=low,
                high=high,
                written=written,
                text=text,
            )
        if metric.definition.unit == "rate":
            parse_rate(written, text)  # Refuses a bare 1.
        return cls(text, metric, relation, limit)

    def margin(self, estimate: Estimate) -> float:
        """How far the unfavourable end of the interval is on the right side of the limit."""
        if self.relation.startswith(">"):
            return estimate.low - self.limit
        return self.limit - estimate.high

    def holds(self, estimate: Estimate) -> bool:
        """False for an undefined value or a missing interval."""
        margin = self.margin(estimate)
        return margin >= 0 if self.relation.endswith("=") else margin > 0
