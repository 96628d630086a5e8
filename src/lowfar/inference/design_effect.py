"""How a class's errors cluster, measured along both tails, at every rate that one might suppose.

The design effect (Kish 1965) is the variance of a rate over what independent trials would give.
It is measured where a half, a quarter, an eighth... of the class is flagged, and carried between
and beyond these cuts by the tetrachoric correlation (Pearson 1900). It depends on the rate that is
supposed and not on the errors that were seen, so seeing none is no special case.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from lowfar.core.arrays import Array, Floats
from lowfar.core.counts import distinct
from lowfar.core.ranked import RankedScores
from lowfar.inference.design import Design, design_of

#: The flagged shares at which a design effect is tabulated, as log odds.
LOG_ODDS = np.linspace(-28, 28, 225)
_RATES = 1 / (1 + np.exp(-LOG_ODDS))
#: Unless some cut has this many trials on both sides, a source's trials are taken to be all alike.
_FEWEST_TRIALS = 10
_MOST_IN_ONE_SOURCE = 0.7
#: The share of the errors at a cap that an unseen source may hold: on top of the clustering that is
#: seen, and where little is seen. These constants come from the study in docs/intervals.md.
_UNSEEN_SHARE, _UNSEEN_SHARE_ALONE = 0.2, 0.45
#: The cells of one table of cuts by sources: few enough for the cache, unless each table costs a
#: reading of the class.
_HELD_CELLS, _STREAMED_CELLS = 400_000, 8_000_000


@dataclass(frozen=True)
class DesignEffect:
    """At each of ``LOG_ODDS``, the count flagged is that of ``trials`` beta-binomial trials."""

    trials: Floats
    #: The variance over that of as many binomial trials.
    dispersion: Floats

    @classmethod
    def binomial(cls, trials: ArrayLike) -> "DesignEffect":
        return cls(np.full(len(LOG_ODDS), trials), np.ones(len(LOG_ODDS)))

    def effective_n(self, share: ArrayLike) -> Floats:
        return np.interp(log_odds(share), LOG_ODDS, self.trials / self.dispersion)


@dataclass(frozen=True)
class _Cuts:
    """What a class shows at each cut, in rising order of the share flagged."""

    shares: Floats
    #: The design effect of the weights alone, and what the sources add to it.
    of_weights: Floats
    of_sources: Floats
    #: The part of it that is due to the source with the most errors beyond its due.
    of_worst: Floats

    @cached_property
    def weighting(self) -> Floats:
        """The design effect of the weights at each of ``LOG_ODDS``."""
        return _along_tails(self.shares, np.maximum(self.of_weights, 1))


_CUTS: WeakKeyDictionary[Design, _Cuts] = WeakKeyDictionary()
_EFFECTS: WeakKeyDictionary[Design, dict[float, DesignEffect]] = WeakKeyDictionary()


def log_odds(share: ArrayLike) -> Floats:
    inside = np.minimum(np.maximum(share, 1e-12), 1 - 1e-12)
    return np.asarray(np.log(inside / (1 - inside)))


def effective_n_at(ranked: RankedScores, share: ArrayLike, z: float) -> Floats | float:
    """The independent trials that would measure this flagged share as well as the class does."""
    if design_of(ranked).is_plain:
        return float(len(ranked))
    return design_effect(ranked, z).effective_n(share)


def design_effect(ranked: RankedScores, z: float) -> DesignEffect:
    """For an interval at the normal quantile ``z``."""
    design = design_of(ranked)
    known = _EFFECTS.setdefault(design, {})
    if z not in known:
        cuts = _cuts_of(ranked)
        # A source that holds from a sixth to a third of a cut's errors comes to count twice.
        errors = np.minimum(cuts.shares, 1 - cuts.shares) * design.kish_n
        dominance = np.sqrt(cuts.of_worst / errors)
        again = np.where(errors >= _FEWEST_TRIALS, np.interp(dominance, [1 / 6, 1 / 3], [0, 1]), 0)
        known[z] = _in_clumps(design, cuts, _effects(design, cuts, again, z), 3)
    return known[z]


def cautious_design_effect(ranked: RankedScores, z: float, cap: float) -> DesignEffect:
    """For a threshold: the worst source counts twice, and room is left for an unseen one."""
    design, cuts = design_of(ranked), _cuts_of(ranked)
    # The errors at the cap, in units of a whole source.
    errors = cap * design.kish_n / (design.neighbours + 1)

    def unseen(share: float) -> float:
        return design.neighbours * min(share * errors, 1) ** 2 / errors

    effects = _effects(design, cuts, 1.0, z) + unseen(_UNSEEN_SHARE)
    return _in_clumps(design, cuts, np.maximum(effects, unseen(_UNSEEN_SHARE_ALONE)), 2)


def _effects(design: Design, cuts: _Cuts, again: Floats | float, z: float) -> Floats:
    """At each of ``LOG_ODDS``, when this much of the worst source is counted again.

    It is infinite where the clustering cannot be measured.
    """
    rarer = np.minimum(cuts.shares, 1 - cuts.shares)
    is_measurable = design.is_replicated and rarer.max(initial=0) * design.rows >= _FEWEST_TRIALS
    if not (design.is_clustered and is_measurable):
        return np.full_like(LOG_ODDS, np.inf)

    def carried(of_sources: Floats) -> Floats:
        rho = _along_tails(cuts.shares, tetrachoric(cuts.shares, of_sources / design.neighbours))
        effects = cuts.weighting + design.neighbours * error_icc(_RATES, rho)
        return _smoothed(effects * design.student_factor(z))

    measured = carried(cuts.of_sources)
    if not np.any(again):
        return measured
    # A sample tends to lack the worst source of its population. But no source can hold more than
    # all the errors, which would be a design effect of their number.
    most = _MOST_IN_ONE_SOURCE * design.kish_n * _RATES * (1 - _RATES)
    raised = carried(cuts.of_sources + again * cuts.of_worst)
    return np.asarray(np.maximum(measured, np.minimum(raised, most)))


def _in_clumps(design: Design, cuts: _Cuts, effects: Floats, power: int) -> DesignEffect:
    """The beta-binomial with these design effects, or with the most that the sources allow.

    It spreads errors thinly over all sources, which fails where a source's trials are much alike.
    Errors therefore come in clumps, which grow from one trial to a whole source with a ``power`` of
    that likeness. A lower power is more cautious.
    """
    if not design.is_clustered:
        return DesignEffect.binomial(np.maximum(design.kish_n / cuts.weighting, 1))
    most_added = max(design.kish_n / design.effective_sources - 1, 1e-9)
    likeness = np.clip((effects - cuts.weighting) / most_added, 0, 1)
    effects = cuts.weighting + likeness * most_added
    clump = cuts.weighting * (effects / cuts.weighting) ** likeness**power
    trials = np.maximum(design.kish_n / clump, 1)
    return DesignEffect(trials, np.maximum(np.minimum(effects / clump, 0.999 * trials), 1))


def _along_tails(shares: Floats, values: Floats) -> Floats:
    """The running maximum from the middle cut outwards, at each of ``LOG_ODDS``."""
    if not len(shares):
        return np.ones_like(LOG_ODDS)
    middle = int(np.abs(shares - 0.5).argmin())
    downwards = np.maximum.accumulate(values[middle::-1])[:0:-1]
    upwards = np.maximum.accumulate(values[middle:])
    return np.asarray(np.interp(LOG_ODDS, log_odds(shares), np.append(downwards, upwards)))


def _smoothed(effect: Floats) -> Floats:
    """Raised until it changes no faster than the odds, so that limits rise with the rate."""
    logs = np.log(effect)
    from_below = np.maximum.accumulate(logs + LOG_ODDS) - LOG_ODDS
    from_above = np.maximum.accumulate((logs - LOG_ODDS)[::-1])[::-1] + LOG_ODDS
    return np.asarray(np.exp(np.maximum(from_below, from_above)))


def error_icc(rate: ArrayLike, rho: ArrayLike) -> Floats:
    """The correlation of two errors of this rate, whose normal scores correlate by ``rho``.

    >>> round(float(error_icc(0.01, 0.3)), 6)
    0.046094
    """
    from scipy.special import ndtri, owens_t

    rate, rho = np.minimum(rate, np.subtract(1, rate)), np.asarray(rho)
    disagreeing = 2 * owens_t(ndtri(rate), np.sqrt((1 - rho) / (1 + rho)))
    return np.asarray(np.maximum(1 - disagreeing / (rate * (1 - rate)), 0))


def tetrachoric(rate: Floats, icc: Floats) -> Floats:
    """The inverse of ``error_icc``, from 0 to 1."""
    from scipy.special import ndtri, owens_t

    cut, wanted = ndtri(rate), (1 - icc.clip(0, 1)) * rate * (1 - rate) / 2
    # Owen's T is concave in its second argument, so Newton's steps rise steadily to the root.
    slope = np.zeros_like(rate)
    for _ in range(30):
        stretch = 1 + slope**2
        step = (wanted - owens_t(cut, slope)) * 2 * np.pi * stretch * np.exp(cut**2 * stretch / 2)
        slope += step
        if step.max(initial=0) < 1e-5:
            break
    return np.asarray(np.maximum((1 - slope**2) / (1 + slope**2), 0))


def _cuts_of(ranked: RankedScores) -> _Cuts:
    design = design_of(ranked)
    if design not in _CUTS:
        lower, upper = _halving_scores(ranked)
        cells = _HELD_CELLS if ranked.is_held else _STREAMED_CELLS
        at_once = max(cells // (len(design.tallies.codes) + 1), 1)
        found = [
            _measure(design, tail[start : start + at_once], upper=is_upper)
            for tail, is_upper in ((lower, False), (upper[::-1], True))
            for start in range(0, len(tail), at_once)
        ]
        table = np.concatenate(found, axis=1)
        _CUTS[design] = _Cuts(*table[:, table[0].argsort()])
    return _CUTS[design]


def _halving_scores(ranked: RankedScores) -> tuple[Array, Array]:
    """The scores that leave a half, a quarter... of the rows below them, and above, down to 2."""
    rows, sample = len(ranked), ranked.stand_in
    depths = np.maximum(rows >> np.arange(1, max(int(math.log2(rows)), 2)), 1)
    ranks = np.concatenate([np.minimum(depths, rows - 1), rows - depths])
    if len(sample) == rows:
        scores = distinct(sample.values.take(ranks))
    else:
        scores = distinct(np.array([sample.nth_highest(rows - 1 - rank) for rank in ranks]))
    return scores[: len(scores) // 2], scores[len(scores) // 2 :]


def _measure(design: Design, cuts: Array, *, upper: bool) -> Floats:
    """The fields of ``_Cuts``, for those cuts that have trials on both sides."""
    errors = design.tallies.tails(cuts, upper=upper)
    unit, independent, variance, residuals = design.variances(errors, errors)
    shares = errors.total if upper else 1 - errors.total
    # Tied scores can put a cut of one tail into the other, where the errors are on its far side.
    residuals[errors.total > 0.5] *= -1
    worst = residuals.max(axis=1, initial=0)
    effects = np.array([independent, variance - independent, worst**2])
    divides = unit > _RATES[0]
    return np.vstack([shares[divides], effects[:, divides] * design.kish_n / unit[divides]])
