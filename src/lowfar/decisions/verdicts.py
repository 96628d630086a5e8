"""Whether a cap holds, and whether a release gate is met, judged by intervals."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias, get_args

from lowfar.core.errors import must_be
from lowfar.core.hourly import AN_HOUR
from lowfar.core.rates import half_width, parse_rate, scaled_number
from lowfar.decisions.threshold import Cap
from lowfar.decisions.workload import Bounded
from lowfar.inference.estimate import Estimate
from lowfar.metrics.definition import Metric
from lowfar.metrics.names import parse_metric
from lowfar.wording.language import Phrase

Verdict: TypeAlias = Literal["pass", "provisional", "insufficient", "fail"]
#: From the best to the worst.
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
#: ``unproven`` may be useful or not: the data is too little to tell.
Usefulness: TypeAlias = Literal["useful", "unproven", "nothing"]

_SMALL_LEAD, _GOOD_AUC = 0.1, 0.8
#: How far past a limit, as a share of it, untested sources could take a figure that passes.
_LEEWAY = 0.2
_BASELINE = re.compile(r"baseline\s*(?:([-+])\s*([\d.].*))?", re.IGNORECASE)


def usefulness(tpr: Estimate, fpr: Estimate) -> Usefulness | None:
    """``nothing`` if the TPR is surely under twice the FPR, and surely within 10 points of it.

    It is ``None`` without both classes. The rates' limits are combined as in Newcombe (1998).
    """

    def greatest_lead(factor: float) -> float:
        reach = math.hypot(tpr.high - tpr.value, factor * (fpr.value - fpr.low))
        return tpr.value - factor * fpr.value + reach

    if math.isnan(greatest_lead(1)):
        return None
    flags_nothing = not (tpr.value or fpr.value)
    if greatest_lead(1) < _SMALL_LEAD and (greatest_lead(2) < 0 or flags_nothing):
        return "nothing"
    is_sure = tpr.value - fpr.value > math.hypot(tpr.value - tpr.low, fpr.high - fpr.value)
    return "useful" if is_sure else "unproven"


def at_chance(auc: Estimate) -> bool | None:
    """Whether an AUC cannot be told from 0.5. ``None`` if a good one cannot be ruled out either."""
    if not auc.low <= 0.5 <= auc.high:
        return False
    return True if auc.high < _GOOD_AUC else None


@dataclass(frozen=True)
class Requirement:
    """A condition such as ``tpr@1e-3>=0.8``. A cap is judged as one too."""

    text: str
    metric: Metric
    relation: str
    limit: float
    #: Whether the limit is on a system's difference from the first system.
    of_baseline: bool = False

    @classmethod
    def parse(cls, text: str, to_metric: Callable[[str], Metric] = parse_metric) -> Self:
        plain = half_width(text).replace("≥", ">=").replace("≤", "<=").replace("−", "-")
        name, relation, written, *rest = [*map(str.strip, re.split(r"([<>]=?)", plain)), "", ""]
        if AN_HOUR.search(written) and to_metric(name).identity == ("fpr", ()):
            name = "fa_per_hour"
        if name == "fa_per_hour":
            written = AN_HOUR.sub("", written)
        if baseline := _BASELINE.fullmatch(written):
            written = baseline[2] or "0"
        if any(rest) or not math.isfinite(limit := scaled_number(written)):
            template = 'like "tpr@0.1%>=0.8", "eer<=2%" or "tpr@1%>=baseline-2%", in quotes'
            raise must_be("bad_requirement", Phrase("A requirement"), template, text)
        metric = to_metric(name)
        low, high = metric.definition.bounds
        if not low <= limit <= high:
            template = "from {low:g} to {high:g}, as a fraction or with a percent sign"
            what = Phrase("The limit for {metric}", metric=name)
            raise must_be("limit_out_of_range", what, template, written, low=low, high=high)
        if metric.definition.unit == "rate":
            parse_rate(written, text)  # Refuses a bare 1.
        limit = -limit if baseline and baseline[1] == "-" else limit
        return cls(text, metric, relation, limit, bool(baseline))

    @property
    def is_floor(self) -> bool:
        return self.relation.startswith(">")

    def margin(self, figure: Estimate | Bounded) -> float:
        """How far the unfavourable end of the interval is on the right side of the limit."""
        return figure.low - self.limit if self.is_floor else self.limit - figure.high

    def admits(self, value: float) -> bool:
        if value == self.limit:
            return self.relation.endswith("=")
        return value > self.limit if self.is_floor else value < self.limit

    def follows_from(self, cap: Cap | None) -> bool:
        """Whether any threshold that keeps this cap meets it."""
        if cap is None or self.of_baseline or self.metric.definition.key != cap.error:
            return False
        return not self.is_floor and self.limit >= cap.rate

    def by_interval(self, figure: Estimate | Bounded) -> Verdict:
        """Pass or fail only if the whole interval agrees."""
        ends = [self.admits(figure.low), self.admits(figure.high)]
        if all(ends):
            return "pass"
        return "insufficient" if any(ends) or math.isnan(self.margin(figure)) else "fail"

    def harm_borne(self, value: float, baseline: float = 0.0) -> float:
        """The most harm that untested sources could do to a value which still gets a pass.

        It must neither break the limit alone, nor take the value over a fifth beyond the limit.
        """
        definition = self.metric.definition
        if self.is_floor != (definition.better == "higher"):
            return math.inf
        to_low, to_high = (abs(baseline + self.limit - end) for end in definition.bounds)
        room = abs(self.limit - value) + _LEEWAY * min(to_low, to_high)
        return min(room, to_high if self.is_floor else to_low)
