"""What clustering does to a test set: its effective size, and where its errors come from."""

from dataclasses import dataclass

import numpy as np

from lowfar.core.direction import Cutoff
from lowfar.core.ranked import Count, RankedScores
from lowfar.core.scores import Scores
from lowfar.inference.binomial import normal_deviate
from lowfar.inference.design import design_of
from lowfar.inference.samples import first_flagged, worth_at


@dataclass(frozen=True, kw_only=True)
class EffectiveSize:
    """The independent trials that would give the same 95% intervals, and the distinct sources."""

    positives: float
    negatives: float
    positive_sources: int | None
    negative_sources: int | None


@dataclass(frozen=True, kw_only=True)
class ErrorSources:
    """Source codes with their errors, most first. A two-way trial counts for both its sources."""

    false_alarms: list[tuple[int, Count]]
    misses: list[tuple[int, Count]]


def effective_size(scores: Scores, threshold: Cutoff | str) -> EffectiveSize:
    def sources(ranked: RankedScores) -> int | None:
        codes = design_of(ranked).codes
        return (0 if codes is None else len(codes)) if ranked.sources else None

    worth = worth_at(
        scores, scores.lowest_flagged(threshold), normal_deviate(0.95), worst_twice=True
    )
    return EffectiveSize(
        positives=worth.positives,
        negatives=worth.negatives,
        positive_sources=sources(scores.positives),
        negative_sources=sources(scores.negatives),
    )


def error_sources(scores: Scores, threshold: Cutoff | str, limit: int = 3) -> ErrorSources:
    """The sources with the most errors at a threshold; of equals, the lower code comes first."""

    def worst(ranked: RankedScores, rows: slice) -> list[tuple[int, Count]]:
        design = design_of(ranked)
        if design.codes is None:
            return []
        errors = design.by_source(None if ranked.weights is None else ranked.weights[rows], rows)
        erring = np.flatnonzero(errors)
        top = erring[np.argsort(-errors[erring], kind="stable")[:limit]]
        return list(zip(design.codes[top].tolist(), errors[top].tolist(), strict=True))

    lowest = scores.lowest_flagged(threshold)
    positives, negatives = scores.positives, scores.negatives
    return ErrorSources(
        false_alarms=worst(negatives, slice(first_flagged(negatives, lowest), None)),
        misses=worst(positives, slice(first_flagged(positives, lowest))),
    )
