"""A stricter threshold, from the false alarms that reviewers found."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lowfar.core.arrays import Floats
from lowfar.core.confusion import Confusion
from lowfar.core.direction import orient
from lowfar.decisions.drift import Baseline, FlaggedShare
from lowfar.decisions.stepping import step_above
from lowfar.decisions.threshold import Threshold


@dataclass(frozen=True)
class FalseAlarm:
    """A listed trial that was false or may be, or several that were not reviewed."""

    #: Higher is more suspicious. It is infinite where it is not known.
    score: float
    #: How many of the day's flagged trials each listed one stands for.
    weight: float
    sources: tuple[Hashable, ...] = ()
    rows: int = 1


def tightened(
    old: Threshold,
    alarms: Sequence[FalseAlarm],
    scores: Floats,
    negatives: float,
    confidence: float,
) -> Threshold | None:
    """The loosest threshold whose FPR on later days is surely within the cap, if there is one.

    ``scores`` are all that were listed, and ``negatives`` counts the unflagged ones too. The limit
    is Fay and Feuer's (1997) for a weighted count.
    """
    from scipy.special import gammaincinv

    cap = old.cap
    assert cap is not None
    heaviest, effect = max((x.weight for x in alarms), default=1), _design_effect(alarms)

    def upper_limit(count: float, variance: float) -> float:
        mean, spread = count + heaviest, effect * variance + heaviest**2
        quantile = gammaincinv(mean**2 / spread, (1 + confidence) / 2)
        return float(quantile) * spread / mean / negatives

    if not negatives or upper_limit(0, 0) > cap.rate:
        return None
    count = variance = 0.0
    for alarm in sorted(alarms, key=lambda alarm: -alarm.score):
        more = alarm.rows * alarm.weight
        if upper_limit(count + more, variance + more * alarm.weight) > cap.rate:
            break
        count, variance = count + more, variance + more * alarm.weight
    else:
        return old
    if alarm.score == np.inf:
        return None
    value = orient(step_above(np.float64(alarm.score), np.sort(scores)), old.higher_means).item()
    expected = FlaggedShare(value, count / negatives, 0, upper_limit(count, variance))
    return replace(
        old.without_promise(),
        value=value,
        rule="reviewed",
        counts=Confusion(tp=0, fp=round(count), fn=0, tn=round(negatives - count)),
        confidence=confidence,
        seed=None,
        chosen_on="reviews",
        baseline=Baseline(round(negatives), None, (), expected),
        notes=(),
    )


def _design_effect(alarms: Sequence[FalseAlarm]) -> float:
    """How much shared sources add to the count's variance.

    It is taken at the old threshold: the few alarms above a new one would often understate it.
    """
    by_source, independent, shared = defaultdict[Hashable, float](float), 0.0, 0.0
    for alarm in alarms:
        independent += alarm.rows * alarm.weight**2
        for source in alarm.sources:
            shared += 2 * alarm.weight * by_source[source]
            by_source[source] += alarm.weight
    return 1 + shared / independent if independent else 1
