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


def worth_at(scores: Scores, ranked_score: Any, z: float, *, worst_twice: bool = False) -> Worth:
    first, second = (first_flagged(r, ranked_score) for r in (scores.positives, scores.negatives))
    return worth_from(scores, first, second, z, worst_twice=worst_twice)


def worth_from(
    scores: Scores, first_positive: int, first_negative: int, z: float, *, worst_twice: bool = False
) -> Worth:
    """When each class is flagged from a position of its own."""
    positives, negatives = design_of(scores.positives), design_of(scores.negatives)
    if positives.is_plain and negatives.is_plain:
        return Worth(positives.most, negatives.most)
    misses = positives.errors_at(first_positive, above=False)
    alarms = negatives.errors_at(first_negative, above=True)
    return worth_of(misses, alarms, z, worst_twice=worst_twice)


def worth_of(positives: Spread, negatives: Spread, z: float, *, worst_twice: bool = False) -> Worth:
    linked = correlation(positives, negatives)
    if linked < 0:
        # Opposed errors cancel and narrow an interval, so the correlation is moved towards 0 by
        # its own standard error (Fisher).
        freedom = min(positives.design.freedom, negatives.design.freedom)
        doubt = 1 / math.sqrt(freedom - 2) if freedom > 2 else math.inf
        linked = min(math.tanh(math.atanh(max(linked, -0.99)) + doubt), 0.0)
    first, second = (spread.trials(z, worst_twice=worst_twice) for spread in (positives, negatives))
    return Worth(first, second, linked)
