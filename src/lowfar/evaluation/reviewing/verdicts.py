"""Whether a cap held on some reviewed trials, and what would settle that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from lowfar.core.hourly import as_counted
from lowfar.core.rates import is_resolved
from lowfar.decisions.melded import Method, ReviewedRates, Reviews
from lowfar.decisions.threshold import Cap
from lowfar.decisions.workload import Bounded
from lowfar.inference.binomial import normal_quantile, rate_limit

#: Round numbers, each about a quarter more than the last.
_AMOUNTS = sorted({int(float(f"{1.25**step:.2g}")) for step in range(120)})


@dataclass(frozen=True, kw_only=True)
class Reviewed(ReviewedRates):
    """All the trials, or one day's, or one group's."""

    group: dict[str, Any]
    #: The rate that the cap is about, and the least number of trials that it is a share of.
    capped: Bounded
    capped_trials: float
    verdict: Literal["pass", "fail", "insufficient"] | None = None
    #: ``interval``, ``group``, ``latest_days``, or ``unresolved`` if the trials are too few.
    cause: str | None = None


@dataclass(frozen=True)
class Judge(Method):
    cap: Cap | None
    windows_an_hour: float | None

    def __call__(self, days: Sequence[Reviews], group: dict[str, Any]) -> Reviewed:
        rates, cap = self.rates(days), self.cap
        shares = vars(rates.by_name["fpr"]).values()
        capped = Bounded(*(as_counted(share, self.windows_an_hour) for share in shares))
        rates = replace(rates, by_name=rates.by_name | {"fpr": capped})
        trials = rates.least_negatives
        if cap and cap.error == "fnr":
            tpr, trials = rates.by_name["tpr"], rates.flagged.real + rates.others.real
            capped = Bounded(1 - tpr.value, 1 - tpr.high, 1 - tpr.low)
        found = Reviewed(**vars(rates), group=group, capped=capped, capped_trials=trials)
        if cap is None:
            return found
        if capped.low > cap.rate:
            return replace(found, verdict="fail", cause="interval")
        if not capped.high <= cap.rate:
            return replace(found, verdict="insufficient", cause="interval")
        if not is_resolved(cap.rate, trials):
            return replace(found, verdict="insufficient", cause="unresolved")
        return replace(found, verdict="pass")

    def is_breach(self, days: Sequence[Reviews], groups: int) -> bool:
        """Whether a group is above the cap by more than the luck of one among so many."""
        confidence = 1 - (1 - self.confidence) / groups
        found = replace(self, confidence=confidence)(days, {})
        least = rate_limit(found.capped.low, found.capped_trials, normal_quantile(confidence), -1)
        return self.cap is not None and bool(least > self.cap.rate)

    def needed(self, found: Reviewed) -> tuple[int, int] | None:
        """The further reviews, and then audits, that would settle it if they went as these did."""
        alarms, others = (one.size - one.reviewed for one in (found.flagged, found.others))
        # The reviewed rows say nothing of the open ones, so no fewer than those can be promised.
        steps = [(min(max(amount, found.flagged.open), alarms), 0) for amount in _AMOUNTS]
        steps += [(alarms, min(amount, others)) for amount in _AMOUNTS]
        for reviews, audits in (step for step in dict.fromkeys(steps) if any(step)):
            then = Reviews(found.flagged.with_more(reviews), found.others.with_more(audits))
            if self([then], {}).verdict != "insufficient":
                return reviews, audits
        return None
