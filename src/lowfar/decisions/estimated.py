"""Thresholds from fewer sources than a guarantee takes, by a model of how their errors cluster."""

import math
from statistics import NormalDist
from typing import Any

import numpy as np

from lowfar.core.arrays import Floats
from lowfar.core.notes import Note
from lowfar.core.ranked import RankedScores
from lowfar.core.scores import Scores
from lowfar.decisions.stepping import boldest
from lowfar.decisions.threshold import Cap
from lowfar.inference.clustered.beta_binomial import RateModels
from lowfar.inference.clustered.design import design_of
from lowfar.inference.clustered.design_effect import cautious_design_effect
from lowfar.inference.clustered.effective_size import count_sources
from lowfar.inference.planning import estimable_cap

#: The share of the other class that is given up for a safer threshold, if the scores allow one.
_SACRIFICE = 0.001


def assumption(sources: int) -> Note:
    """What an estimated threshold rests on."""
    return Note(
        "estimated",
        "Estimated from {sources:,} sources; assumes that no unseen source is far worse than "
        "these.",
        {"sources": sources},
    )


def estimated_errors(ranked: RankedScores, cap: Cap, confidence: float) -> int:
    """The most rows that may be wrong; -1 if even none would not show the cap to hold."""
    z, of_negatives = max(NormalDist().inv_cdf(confidence), 1e-3), cap.error == "fpr"
    effect = None if design_of(ranked).is_plain else cautious_design_effect(ranked, z)
    # Clustering grows with the rate, so a stricter cap may allow more errors, and its threshold
    # serves this cap too.
    caps = _caps_up_to(cap.rate, estimable_cap(count_sources(ranked))).reshape(1, 1, -1)
    models = RateModels([len(ranked)], [effect])
    if of_negatives:
        errors = int(models.extreme_count(caps, np.full_like(caps, z), -1).max()) - 1
    else:
        errors = (
            len(ranked) - int(models.extreme_count(1 - caps, np.full_like(caps, z), 1).min()) - 1
        )
    if errors < 0 or ranked.is_evenly_weighted:
        return errors
    share = errors / len(ranked)
    return ranked.rows_within(share) if of_negatives else len(ranked) - ranked.rows_leaving(share)


def _caps_up_to(cap: float, least: float) -> Floats:
    """The caps of two digits from ``least`` up, or ``cap`` alone if there is none."""
    powers = range(math.floor(math.log10(min(least, cap))) - 1, -1)
    caps = np.array([float(f"{digits}e{power}") for power in powers for digits in range(10, 100)])
    caps = caps[(least <= caps) & (caps <= cap)]
    return caps if len(caps) else np.array([cap])


def estimated_score(scores: Scores, cap: Cap, errors: int) -> Any:
    """The ranked threshold, moved into any gap between the classes. ``None`` flags nothing."""
    positives, negatives = scores.positives, scores.negatives
    if cap.error == "fnr":
        cut = boldest(positives.values, errors, of_negatives=False)
        if not len(negatives):
            return cut
        rows = negatives.rows_within(negatives.at_or_above(cut) / negatives.total + _SACRIFICE)
        safer = boldest(negatives.values, rows, of_negatives=True)
        return cut if safer is None else min(cut, safer)
    cut = boldest(negatives.values, errors, of_negatives=True)
    if cut is None or not len(positives):
        return cut
    rows = positives.rows_reaching(
        max(positives.at_or_above(cut) / positives.total - _SACRIFICE, 0)
    )
    return max(cut, positives.values[-rows]) if rows else cut
