"""Recognising the trials that something was fitted on, from a few of their scores and no ids.

Fresh trials of the same kind must not be mistaken for them. So both signs of overlap are set
against what chance gives, which is a great deal when scores are coarse.
"""

import math
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from lowfar.core.arrays import Array
from lowfar.core.scores import Scores

_CLASSES = ("positives", "negatives")
_LANDMARKS = 128
#: The most chance of taking fresh trials for the fitted ones, by either sign.
_FALSE_MATCH = 1e-5
#: The share of the smaller set that must be in the other.
_LEAST_OVERLAP = 0.2


@dataclass(frozen=True)
class Landmarks:
    """Evenly spaced scores of one sorted class, and how many of it lie at or below each."""

    size: int
    #: How coarse the scores are: see ``_tied_share``.
    tied: float
    #: Both are numbers in one text, since indented JSON would give each a line.
    scores: str
    ranks: str

    @classmethod
    def of(cls, values: Array) -> Self:
        scores = _evenly_spaced(values)
        lists = scores.astype(float).tolist(), values.searchsorted(scores, "right").tolist()
        return cls(len(values), _tied_share(values), *(" ".join(map(repr, x)) for x in lists))

    def are_in(self, values: Array) -> bool:
        """Whether these sorted scores are the same trials, or many of them, or those and more."""
        from scipy.special import rel_entr

        if not len(values):
            return False
        saved, saved_ranks = np.array(self.scores.split(), float), map(int, self.ranks.split())
        with np.errstate(invalid="ignore", over="ignore"):
            scores = saved.astype(values.dtype)
        if values.dtype.kind != "f" and (scores != saved).any():
            return False
        found, growth = float(np.mean(_copies(values, scores) > 0)), len(values) / self.size
        if found < _LEAST_OVERLAP * min(growth, 1):
            return False
        # The scores of two samples meet by chance about as often as those within each do, or twice
        # as often in a small one, where a tied pair makes one landmark.
        chance = max(_tied_share(values), 1 - (1 - self.tied) ** max(growth, 2))
        # Chernoff's bound on the upper tail of a binomial.
        surprise = rel_entr(found, chance) + rel_entr(1 - found, 1 - chance)
        if found > chance and len(scores) * surprise > -math.log(_FALSE_MATCH):
            return True
        ranks = values.searchsorted(scores, "right")
        histograms = np.diff([[0, *saved_ranks, self.size], [0, *ranks.tolist(), len(values)]])
        return _same_histogram(*histograms[:, histograms.any(0)])


def _same_histogram(ours: Array, theirs: Array) -> bool:
    """Whether two sets' counts between landmarks agree more closely than two samples' ever do."""
    both, df = ours + theirs, len(ours) - 1
    if df < 1:
        return False
    share = ours.sum() / both.sum()
    variances = share * (1 - share) * both
    # Whole counts can agree exactly by luck, which the quarter allows for.
    ratio = min(float((((ours - share * both) ** 2 + 0.25) / variances).sum()) / df, 1)
    log_chance = df / 2 * (math.log(ratio) + 1 - ratio)  # Chernoff's bound on chi-squared.
    if (ours >= theirs).all() or (ours <= theirs).all():
        # Few histograms lie inside another but for a few trials, and none beats the likeliest.
        histograms = math.comb(int(np.abs(ours - theirs).sum()) + df, df)
        peaks = -np.log(np.maximum(2 * math.pi * variances, 1)) / 2
        likeliest = peaks.sum() + math.log(2 * math.pi * variances.sum()) / 2
        log_chance = min(log_chance, math.log(histograms) + likeliest)
    return bool(log_chance < math.log(_FALSE_MATCH))


def _evenly_spaced(values: Array) -> Array:
    ranks = (np.arange(_LANDMARKS) + 0.5) * (len(values) / _LANDMARKS)
    return np.unique(values.take(ranks.astype(np.intp)))


def _copies(values: Array, scores: Array) -> Array:
    copies: Array = values.searchsorted(scores, "right") - values.searchsorted(scores)
    return copies


def _tied_share(values: Array) -> float:
    """The share of the landmarks that occur more than once, and never quite 0."""
    is_tied = _copies(values, _evenly_spaced(values)) > 1
    return (int(is_tied.sum()) + 1) / (len(is_tied) + 1)


@dataclass(frozen=True)
class OwnData:
    """The landmarks of each class that a threshold or a calibration was fitted on."""

    positives: Landmarks | None = None
    negatives: Landmarks | None = None

    @classmethod
    def of(cls, scores: Scores, only: str | None = None) -> Self:
        values = {name: getattr(scores, name).values for name in ([only] if only else _CLASSES)}
        return cls(**{name: Landmarks.of(x) for name, x in values.items() if len(x)})

    def overlaps(self, scores: Scores) -> bool:
        """Whether a large part of either set of trials is in the other."""
        return any(x and x.are_in(getattr(scores, name).values) for name, x in vars(self).items())

    def record(self) -> dict[str, Any]:
        return {name: marks for name, marks in asdict(self).items() if marks}
