"""Whether new, unlabelled scores still lie where a threshold's negatives did.

The baseline holds the share of each class beyond a few cuts, with its confidence interval. New
scores are a mixture of the two classes in unknown proportions. They have drifted if no plausible
mixture gives their shares and their alarms, within the sampling error of both sets.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

import numpy as np

from lowfar.core.arrays import Array, Floats
from lowfar.core.direction import Cutoff, orient, parse_cutoff
from lowfar.core.scores import Scores
from lowfar.decisions.mixture import Expected, explain_rise
from lowfar.inference.binomial import normal_quantile

#: Up is towards the positives. ``unclear`` is a rise that many real positives would also cause,
#: and ``unknown`` means too little data.
Movement: TypeAlias = Literal[
    "none", "up", "down", "spread", "more_alarms", "fewer_alarms", "unclear", "unknown"
]
DRIFTS: tuple[Movement, ...] = ("up", "down", "spread", "more_alarms", "fewer_alarms")

#: This share of new trials may always be real positives, whatever they score.
_FEW_POSITIVES = 0.05
#: So may this share, if they score as positives do and no prevalence is given.
_MANY_POSITIVES = 0.5
#: With over this many times the expected alarms, the day is not called unchanged unasked.
_MANY_ALARMS = 5
_CUT_SHARES = (0.1, 0.5, 0.9)
#: In long recordings, only the highest windows have exact scores.
_CUT_SHARES_OF_WINDOWS = (0.01,)
#: Of each cut's interval, so that the three together raise at most 3% of unchanged days.
_CUT_CONFIDENCE = 0.99
_ALARM_CONFIDENCE = 0.999
_Z_95 = normal_quantile(0.95)
#: A range of shares this wide would let almost any day pass.
_UNINFORMATIVE = 0.9


@dataclass(frozen=True)
class Sample:
    """How much a set of trials can show."""

    trials: int
    #: The sum of the sources' squared shares of the trials; ``None`` where no source is known.
    concentration: float | None


@dataclass(frozen=True)
class FlaggedShare:
    """The share of a class that a cut flags, and its confidence interval."""

    cut: Cutoff
    value: float
    low: float
    high: float

    def range_among(self, trials: int, factor: float) -> tuple[float, float]:
        """The interval, ``factor`` times as wide, and reaching out to whole numbers of trials."""
        # On the arcsine scale, the error of a share does not depend on its size.
        low, centre, high = (math.asin(math.sqrt(x)) for x in (self.low, self.value, self.high))
        low = math.sin(max(centre - factor * (centre - low), 0)) ** 2
        high = math.sin(min(centre + factor * (high - centre), math.pi / 2)) ** 2
        return math.floor(low * trials) / trials, math.ceil(high * trials) / trials


@dataclass(frozen=True)
class Baseline(Sample):
    """A summary of the scores that a threshold was chosen on. The sample is of the negatives."""

    bulk: tuple[FlaggedShare, ...]
    #: ``None`` once the threshold has been edited.
    alarms: FlaggedShare | None
    #: The positives at the cuts of ``bulk``, if there were any, and their share of all trials.
    positives: tuple[FlaggedShare, ...] = ()
    prevalence: float = 0.0
    #: Whether the negatives are windows of recordings.
    of_events: bool = False

    @classmethod
    def of(cls, scores: Scores, threshold: Cutoff) -> Self:
        from lowfar.inference.clustered.design import design_of

        positives, negatives = scores.positives, scores.negatives
        sizes = design_of(negatives).tallies.whole.by_source if negatives.sides else None
        shares = _CUT_SHARES if negatives.hours is None else _CUT_SHARES_OF_WINDOWS
        near = dict.fromkeys(_cut_near(scores, share) for share in shares)
        cuts: list[Cutoff] = [cut for cut in near if cut is not None]
        return cls(
            len(negatives),
            None if sizes is None else float(np.square(sizes).sum()),
            _shares(scores, "fpr", cuts, _CUT_CONFIDENCE),
            _shares(scores, "fpr", [threshold], 0.95)[0],
            _shares(scores, "tpr", cuts, _CUT_CONFIDENCE) if len(positives) else (),
            len(positives) / (len(positives) + len(negatives)),
            negatives.hours is not None,
        )

    def expected_alarm_rate(self, new: Sample, z: float = _Z_95) -> tuple[float, float] | None:
        """The range of the alarm rate, if the new trials are all negatives like these."""
        if self.alarms is None:
            return None
        low, high = self.alarms.range_among(new.trials, self._error_factor(new) * z / _Z_95)
        # The day may hold a source of a kind too rare to be among these, half of it flagged.
        unseen = 0 if self.of_events else (self.concentration or 0) / 2
        return low, min(high + unseen, 1)

    def movement(
        self, new: Sample, alarms: int, beyond: Array, prevalence: float | None, tests: int
    ) -> Movement:
        """``beyond`` counts the new scores that each cut of ``bulk`` flags.

        ``prevalence`` is the most positives to expect, if that is known. ``tests`` is the number
        of groups judged together, which share the risk of a false verdict.
        """
        z = normal_quantile(1 - (1 - _CUT_CONFIDENCE) / tests)
        factor = self._error_factor(new) * z / normal_quantile(_CUT_CONFIDENCE)
        seen, rate = beyond / new.trials, alarms / new.trials
        bulk = self._bulk_movement(new, seen, factor, prevalence) if self.bulk else "unknown"
        z = normal_quantile(1 - (1 - _ALARM_CONFIDENCE) / tests)
        if bulk in DRIFTS or (expected := self.expected_alarm_rate(new, z)) is None:
            return bulk
        low, high = expected
        few = max(prevalence or 0, _FEW_POSITIVES)
        if rate < low * (1 - few):
            return "fewer_alarms"
        if rate <= high:
            return bulk
        # The share of the day that must be positives, if the negatives are as they were.
        needed = (rate - high) / (1 - high)
        most = self._most_positives if prevalence is None else prevalence
        if needed > most + z * math.sqrt(most / new.trials):
            return "more_alarms"
        # Those positives would lie beyond the lower cuts too, in addition to the negatives there.
        for share, found in zip(self.bulk, seen, strict=True):
            least = share.range_among(new.trials, factor)[0]
            if least > high and found < least + needed * (1 - least):
                return "more_alarms"
        # So many positives show in the bulk, whose shape has then settled what they are.
        shows = any(found > share.high + few for share, found in zip(self.bulk, seen, strict=True))
        is_in_doubt = prevalence is None and not shows and rate > _MANY_ALARMS * high
        return "unclear" if is_in_doubt else bulk

    @property
    def _most_positives(self) -> float:
        return max(self.prevalence, _MANY_POSITIVES) + _FEW_POSITIVES

    def _bulk_movement(
        self, new: Sample, seen: Floats, factor: float, prevalence: float | None
    ) -> Movement:
        negatives = _expected(self.bulk, new, factor)
        # A few positives may all fall on either side of a cut.
        few = max(prevalence or 0, _FEW_POSITIVES)
        low, high = negatives.low * (1 - few), negatives.high * (1 - few) + few
        rose, fell = (seen > high).any(), (seen < low).any()
        if fell:
            return "spread" if rose else "down"
        if not rose:
            return "none" if (high - low).max() < _UNINFORMATIVE else "unknown"
        if prevalence is not None:
            return "up"
        positives = _expected(self.positives, new, factor) if self.positives else None
        usual, most = self.prevalence + few, self._most_positives
        return explain_rise(seen, negatives, positives, usual=usual, most=most)

    def _error_factor(self, new: Sample) -> float:
        """The error of a difference between the two samples, over that of this one alone.

        A share's variance has a part that falls with the trials, and one that falls only with
        their sources. However it divides, it grows by at most the larger of the two ratios.
        """
        ratio = self.trials / new.trials
        if self.concentration:
            # Unnamed sources are taken to be no more numerous than the original ones.
            ratio = max(ratio, (new.concentration or self.concentration) / self.concentration)
        return math.sqrt(1 + ratio)


def _expected(shares: Sequence[FlaggedShare], new: Sample, factor: float) -> Expected:
    rows = [(share.value, *share.range_among(new.trials, factor)) for share in shares]
    return Expected(*np.transpose(rows))


def _shares(
    scores: Scores, rate: str, cuts: list[Cutoff], confidence: float
) -> tuple[FlaggedShare, ...]:
    from lowfar.inference.estimate import estimate_all  # Applying a threshold need not wait for it.
    from lowfar.metrics.names import parse_metric

    requests = [(scores, parse_metric(rate), cut) for cut in cuts]
    return tuple(
        FlaggedShare(cut, found.value, found.low, found.high)
        for cut, found in zip(cuts, estimate_all(requests, confidence=confidence), strict=True)
    )


def _cut_near(scores: Scores, share: float) -> Cutoff:
    """A cut that flags about this share of the negatives; ``None`` if they are all equal.

    It lies between two scores, so that a run of ties stays on its side in any precision.
    """
    negatives = scores.negatives
    values = negatives.values
    score = negatives.nth_highest(share * negatives.total)
    at = int(values.searchsorted(score, "right"))
    if at == len(values):
        at = int(values.searchsorted(score))
    if at == 0:
        return None
    below, above = (orient(values[rank], scores.higher_means).item() for rank in (at - 1, at))
    middle = below / 2 + above / 2
    return parse_cutoff(middle if min(below, above) < middle < max(below, above) else above)
