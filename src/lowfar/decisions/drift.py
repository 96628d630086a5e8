"""Whether new, unlabelled scores still lie where a threshold's negatives did.

The baseline holds the share of those negatives beyond a few cuts, each with its confidence
interval. New scores have drifted if their share at some cut is further off than the sampling
error of both sets, and a few real positives, can explain.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from lowfar.core.direction import Cutoff, orient, parse_cutoff
from lowfar.core.ranked import RankedScores
from lowfar.core.scores import Scores
from lowfar.inference.binomial import normal_quantile

#: Up is towards the positives.
Movement: TypeAlias = Literal["none", "up", "down", "spread", "unknown"]

#: Unless told otherwise, up to this share of new trials may be real positives.
FEW_POSITIVES = 0.05
_CUT_SHARES = (0.1, 0.5, 0.9)
#: Of each cut's interval, so that the three together raise at most 3% of unchanged days.
_CUT_CONFIDENCE = 0.99
#: A range of shares this wide would let almost any day pass.
_UNINFORMATIVE = 0.9


@dataclass(frozen=True)
class Sample:
    """How much a set of trials can show."""

    trials: int
    #: The sum of the sources' squared shares of the trials; ``None`` where no source is known.
    concentration: float | None = None


@dataclass(frozen=True)
class Share:
    """The share of the negatives that a cut flags, and its confidence interval."""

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
class Baseline:
    """A summary of the negatives that a threshold was chosen on."""

    sample: Sample
    bulk: tuple[Share, ...]
    alarms: Share

    @classmethod
    def of(cls, scores: Scores, threshold: Cutoff) -> Self:
        negatives = scores.negatives
        cuts = dict.fromkeys(_cut_near(scores, share) for share in _CUT_SHARES)
        return cls(
            Sample(len(negatives), _concentration(negatives)),
            _shares(scores, [cut for cut in cuts if cut is not None], _CUT_CONFIDENCE),
            _shares(scores, [threshold], 0.95)[0],
        )

    def expected_alarm_rate(self, new: Sample) -> tuple[float, float]:
        """The 95% range of the alarm rate, if the new trials are all negatives like these."""
        return self.alarms.range_among(new.trials, self._error_factor(new))

    def movement(
        self, new: Sample, flagged: Sequence[int], *, prevalence: float, tests: int
    ) -> Movement:
        """``flagged`` counts the new scores that each cut of ``bulk`` flags.

        ``tests`` is the number of groups judged together, which share the risk of a false verdict.
        """
        shared_risk = normal_quantile(1 - (1 - _CUT_CONFIDENCE) / tests)
        factor = self._error_factor(new) * shared_risk / normal_quantile(_CUT_CONFIDENCE)
        positives = max(prevalence, FEW_POSITIVES)
        rose = fell = False
        widths = []
        for share, count in zip(self.bulk, flagged, strict=True):
            low, high = share.range_among(new.trials, factor)
            # The positives may all fall on either side of the cut.
            low, high = low * (1 - positives), high * (1 - positives) + positives
            rose |= count / new.trials > high
            fell |= count / new.trials < low
            widths.append(high - low)
        if rose:
            return "spread" if fell else "up"
        if fell:
            return "down"
        return "none" if widths and max(widths) < _UNINFORMATIVE else "unknown"

    def _error_factor(self, new: Sample) -> float:
        """The error of a difference between the two samples, over that of this one alone.

        A share's variance has a part that falls with the trials, and one that falls only with
        their sources. However it divides, it grows by at most the larger of the two ratios.
        """
        ours, ratio = self.sample, self.sample.trials / new.trials
        if ours.concentration is not None:
            # Unnamed sources are taken to be no more numerous than the original ones.
            ratio = max(ratio, (new.concentration or ours.concentration) / ours.concentration)
        return math.sqrt(1 + ratio)

    def record(self) -> dict[str, Any]:
        bulk = [asdict(share) for share in self.bulk]
        return asdict(self.sample) | {"bulk": bulk, "alarms": asdict(self.alarms)}

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        def share(found: Mapping[str, Any]) -> Share:
            value, low, high = (float(found[name]) for name in ("value", "low", "high"))
            if not 0 <= low <= value <= high <= 1:
                raise ValueError(found)
            return Share(parse_cutoff(found["cut"]), value, low, high)

        concentration = record["concentration"]
        sample = Sample(int(record["trials"]), float(concentration) if concentration else None)
        return cls(sample, tuple(map(share, record["bulk"])), share(record["alarms"]))


def _shares(scores: Scores, cuts: list[Cutoff], confidence: float) -> tuple[Share, ...]:
    from lowfar.inference.estimate import estimate_all  # Applying a threshold need not wait for it.
    from lowfar.metrics.names import parse_metric

    requests = [(scores, parse_metric("fpr"), cut) for cut in cuts]
    return tuple(
        Share(cut, found.value, found.low, found.high)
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


def _concentration(negatives: RankedScores) -> float | None:
    from lowfar.inference.clustered.design import design_of

    if not negatives.sides:
        return None
    return float(np.square(design_of(negatives).tallies.whole.by_source).sum())
