"""Whether a cap holds, and whether a release gate is met, judged by intervals."""

import math
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

from lowfar.core.errors import InputError
from lowfar.core.rates import parse_rate
from lowfar.inference.estimate import Estimate
from lowfar.metrics.definition import Metric
from lowfar.metrics.names import parse_metric

Verdict: TypeAlias = Literal["pass", "fail", "insufficient"]

_RELATIONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}


def verdict(error_rate: Estimate, cap: float, *, held_out: bool) -> Verdict:
    """Pass or fail only if the whole interval agrees. A threshold cannot pass on its own data."""
    if error_rate.low > cap:
        return "fail"
    return "pass" if held_out and error_rate.high <= cap else "insufficient"


@dataclass(frozen=True)
class Requirement:
    """A condition such as ``tpr@1e-3>=0.8``."""

    text: str
    metric: Metric
    relation: str
    limit: float

    @classmethod
    def parse(cls, text: str, to_metric: Callable[[str], Metric] = parse_metric) -> Self:
        parts = re.split(r"([<>]=?)", text.replace("≥", ">=").replace("≤", "<="))
        usage = f'Write the requirement {text!r} like "tpr@0.1%>=0.8" or "eer<=2%", in quotes.'
        if len(parts) != 3:
            raise InputError(usage)
        name, relation, written = (part.strip() for part in parts)
        metric = to_metric(name)
        try:
            limit = parse_rate(written, "The limit") if written.endswith("%") else float(written)
        except ValueError as error:
            raise InputError(usage) from error
        low, high = metric.definition.bounds
        if not (math.isfinite(limit) and low <= limit <= high):
            raise InputError(
                f"{name} lies between {low:g} and {high:g}, so it cannot be held to {written} in "
                f"{text!r}. Write a fraction, or add a percent sign."
            )
        return cls(text, metric, relation, limit)

    def unfavourable_end(self, estimate: Estimate) -> float:
        return estimate.low if self.relation.startswith(">") else estimate.high

    def holds(self, estimate: Estimate) -> bool:
        """False for an undefined value or a missing interval."""
        return bool(_RELATIONS[self.relation](self.unfavourable_end(estimate), self.limit))
