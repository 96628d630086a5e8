"""What shared sources do to a test set: its effective size, and where its errors come from."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from lowfar.core.arrays import Floats
from lowfar.core.ranked import Count, RankedScores
from lowfar.core.scores import Scores
from lowfar.inference.batches import column
from lowfar.inference.binomial import normal_quantile
from lowfar.inference.clustered.beta_binomial import RateModels
from lowfar.inference.clustered.design import design_of
from lowfar.inference.clustered.design_effect import effective_n_at

#: Among fewer errors, one source may hold most by chance.
_FEWEST_ERRORS = 5
_WORST_NAMED = 3


@dataclass(frozen=True)
class DominantSource:
    """A source that holds over half of the false alarms or of the misses, and far fewer trials."""

    code: int
    error: Literal["fpr", "fnr"]
    share: float


def count_sources(ranked: RankedScores) -> int:
    """A side that has at most half of the sources counts alone, as 4 microphones do."""
    sources, on_sides = design_of(ranked).sources, sources_by_side(ranked)
    return min(on_sides) if on_sides and 2 * min(on_sides) <= sources else sources or len(ranked)


def independent_sources(ranked: RankedScores) -> float:
    """At most how many trials have no source in common. A trial between two uses up both."""
    if on_sides := sources_by_side(ranked):
        return min(*on_sides, design_of(ranked).sources / 2)
    return count_sources(ranked)


def sources_by_side(ranked: RankedScores) -> list[int]:
    """Empty unless most trials lie between two sources."""
    design = design_of(ranked)
    if not design.sources or design.tallies.sizes_by_side[1:].sum() <= 0.5:
        return []
    return [int(np.count_nonzero(sizes)) for sizes in design.tallies.sizes_by_side]


def effective_n(ranked: RankedScores, rate: float, confidence: float = 0.95) -> float:
    """A flagged share with this true ``rate`` has the variance ``rate * (1 - rate)`` over this."""
    return float(effective_n_at(ranked, rate, normal_quantile(confidence)))


def effective_size(ranked: RankedScores, score: Any) -> float:
    """The independent trials that would measure a class's rate at a ranked score as well."""
    if not len(ranked):
        return 0.0
    # With no error, the rate that matters is the one that a few errors would give.
    least, flagged = min(3 / len(ranked), 0.5), ranked.at_or_above(score) / ranked.total
    return effective_n(ranked, min(max(flagged, least), 1 - least))


def _error_shares(ranked: RankedScores, score: Any, *, flagged: bool) -> tuple[Floats, float]:
    """The share of a class that is wrong at a ranked score: in each source, and in all."""
    tallies = design_of(ranked).tallies
    if score is not None:
        errors = tallies.tails([score], upper=flagged)
        return errors.by_source[0], float(errors.total[0])
    return (np.zeros(len(tallies.codes)), 0.0) if flagged else (tallies.whole.by_source, 1.0)


def worst_sources(ranked: RankedScores, score: Any, *, flagged: bool) -> list[tuple[int, Count]]:
    """The codes with the most errors at a ranked score. A trial counts for each of its sources."""
    design = design_of(ranked)
    # The sums of a weighted sample would read as counts, and are none.
    if not design.sources or ranked.weighted_sample is not ranked:
        return []
    errors = _error_shares(ranked, score, flagged=flagged)[0] * ranked.total
    if ranked.weights is None:
        errors = np.rint(errors).astype(np.int64)
    erring = np.flatnonzero(errors)
    top = erring[np.argsort(-errors[erring], kind="stable")[:_WORST_NAMED]]
    return list(zip(design.tallies.codes[top].tolist(), errors[top].tolist(), strict=True))


def dominant_source(scores: Scores, score: Any, classes: tuple[str, ...]) -> DominantSource | None:
    """Among these classes' errors at a ranked score. False alarms are looked at first."""
    kinds: dict[str, Literal["fpr", "fnr"]] = {"negatives": "fpr", "positives": "fnr"}
    for name, error in kinds.items():
        ranked: RankedScores = getattr(scores, name)
        design = design_of(ranked)
        if name not in classes or not design.is_clustered:
            continue
        rate = getattr(scores.counts_from(score), error)
        # Over half of many errors are more than the largest source could hold.
        if round(rate * design.rows) < _FEWEST_ERRORS or rate > 2 * design.largest_source:
            continue
        by_source, total = _error_shares(ranked, score, flagged=error == "fpr")
        worst = int(by_source.argmax())
        share = float(by_source[worst] / total)
        if share > max(0.5, 2 * design.tallies.whole.by_source[worst]) + 1e-9:
            return DominantSource(int(design.tallies.codes[worst]), error, share)
    return None


def sources_to_resolve(ranked: RankedScores, share: float, z: float, *, upper: bool) -> int | None:
    """About how many sources like these could tell an error rate at a cap from 0.

    ``share`` is flagged at the cap, and the errors are its ``upper`` tail or the rest. It is
    ``None`` if these sources can.
    """
    from scipy.special import log_ndtr

    design, cap = design_of(ranked), share if upper else 1 - share
    if not (design.is_clustered and 0 < cap < 1):
        return None
    model, side = RateModels.of([ranked], z), 1 if upper else -1
    of_no_error = model.z_score_at_cap(0 if upper else 1, column(share), side).item()
    # The chance of seeing no error falls geometrically with the number of sources.
    growth = float(log_ndtr(-z) / log_ndtr(-of_no_error))
    return rounded_count(count_sources(ranked) * growth) if growth > 1 else None


def rounded_count(count: float) -> int:
    """Up, to two digits."""
    unit = 10 ** max(math.floor(math.log10(count)) - 1, 0)
    return int(math.ceil(count / unit) * unit)
