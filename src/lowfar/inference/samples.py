"""Both classes at a threshold, each as an equivalent number of independent trials."""

import math
from dataclasses import dataclass
from typing import Any

from lowfar.core.ranked import RankedScores
from lowfar.core.scores import Scores
from lowfar.inference.design import Spread, correlation, design_of


@dataclass(frozen=True)
class Worth:
    """The effective trials of each class, and the correlation of their two error rates."""

    positives: float
    negatives: float
    correlation: float = 0.0


def first_flagged(ranked: RankedScores, ranked_score: Any) -> int:
    """The position from which a ranked score flags. ``None`` flags nothing."""
    return len(ranked) if ranked_score is None else int(ranked.values.searchsorted(ranked_score))


def worth_at(scores: Scores, ranked_score: Any, z: float) -> Worth:
    classes = scores.positives, scores.negatives
    first, second = (first_flagged(ranked, ranked_score) for ranked in classes)
    return worth_from(scores, first, second, z)


def worth_from(scores: Scores, first_positive: int, first_negative: int, z: float) -> Worth:
    """When each class is flagged from a position of its own."""
    if not (len(scores.positives) and len(scores.negatives)):
        positives, negatives = (
            design_of(ranked).spread_from(first, z).trials if len(ranked) else 0.0
            for ranked, first in (
                (scores.positives, first_positive),
                (scores.negatives, first_negative),
            )
        )
        return Worth(positives, negatives)
    detections = design_of(scores.positives).spread_from(first_positive, z)
    alarms = design_of(scores.negatives).spread_from(first_negative, z)
    return worth_of(detections, alarms, -correlation(detections, alarms))


def worth_of(positives: Spread, negatives: Spread, linked: float) -> Worth:
    if linked < 0:
        # Opposed errors cancel and narrow an interval, so only what exceeds chance is credited.
        sources = min(positives.design.least, negatives.design.least)
        linked = min(linked + 1 / math.sqrt(sources), 0.0)
    return Worth(positives.trials, negatives.trials, linked)
