"""How a class's errors cluster, measured along both tails, at every rate that one might suppose.

The design effect (Kish 1965) is the variance of a rate over what independent trials would give.
It is measured at a few cuts, and carried between and beyond them by the tetrachoric correlation. It
depends on the rate that is supposed and not on the errors that were seen, so seeing none is no
special case. The constants here were chosen by the study in docs/intervals.md.
"""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from lowfar.core.arrays import Floats
from lowfar.core.ranked import RankedScores
from lowfar.inference.clustered.design import Design, design_of
from lowfar.inference.clustered.tail_cuts import TailCuts, tail_cuts
from lowfar.inference.clustered.tetrachoric import error_icc, tetrachoric

#: The flagged shares at which a design effect is tabulated, as log odds.
LOG_ODDS = np.linspace(-28, 28, 225)
_RATES = 1 / (1 + np.exp(-LOG_ODDS))
#: Unless some cut has this many trials on both sides, a source's trials are taken to be all alike.
_FEWEST_TRIALS = 10
#: Counting a source twice gives it at most about this share of the errors.
_MOST_IN_ONE_SOURCE = 0.7
#: The share of the errors at a cap that an unseen source may hold: on top of the clustering that is
#: seen, and where little is seen.
_UNSEEN_SHARE, _UNSEEN_SHARE_ALONE = 0.2, 0.45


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
        cuts = tail_cuts(ranked)
        # A source that holds from a sixth to a third of a cut's errors comes to count twice.
        errors = np.minimum(cuts.shares, 1 - cuts.shares) * design.kish_n
        dominance = np.sqrt(cuts.of_worst / errors)
        again = np.where(errors >= _FEWEST_TRIALS, np.interp(dominance, [1 / 6, 1 / 3], [0, 1]), 0)
        known[z] = _in_clumps(design, cuts, _effects(design, cuts, again, z), power=3)
    return known[z]


def cautious_design_effect(ranked: RankedScores, z: float) -> DesignEffect:
    """For a threshold: the worst source counts twice, and room is left for an unseen one."""
    design, cuts = design_of(ranked), tail_cuts(ranked)
    # The errors at each rate, in units of a whole source.
    errors = np.minimum(_RATES, 1 - _RATES) * design.kish_n / (design.neighbours + 1)

    def unseen(share: float) -> Floats:
        return np.asarray(design.neighbours * np.minimum(share * errors, 1) ** 2 / errors)

    effects = _effects(design, cuts, 1.0, z) + unseen(_UNSEEN_SHARE)
    return _in_clumps(design, cuts, np.maximum(effects, unseen(_UNSEEN_SHARE_ALONE)), power=2)


def _effects(design: Design, cuts: TailCuts, again: Floats | float, z: float) -> Floats:
    """At each of ``LOG_ODDS``, when this much of the worst source is counted again.

    It is infinite where the clustering cannot be measured.
    """
    rarer = np.minimum(cuts.shares, 1 - cuts.shares)
    is_measurable = design.is_replicated and rarer.max(initial=0) * design.rows >= _FEWEST_TRIALS
    if not (design.is_clustered and is_measurable):
        return np.full_like(LOG_ODDS, np.inf)

    weighting = _weighting(cuts)

    def carried(of_sources: Floats) -> Floats:
        rho = _along_tails(cuts.shares, tetrachoric(cuts.shares, of_sources / design.neighbours))
        effects = weighting + design.neighbours * error_icc(_RATES, rho)
        return _smoothed(effects * design.student_factor(z))

    measured = carried(cuts.of_sources)
    if not np.any(again):
        return measured
    # A sample tends to lack the worst source of its population. But no source can hold more than
    # all the errors, which would be a design effect of their number.
    most = _MOST_IN_ONE_SOURCE * design.kish_n * _RATES * (1 - _RATES)
    raised = carried(cuts.of_sources + again * cuts.of_worst)
    return np.asarray(np.maximum(measured, np.minimum(raised, most)))


def _in_clumps(design: Design, cuts: TailCuts, effects: Floats, *, power: int) -> DesignEffect:
    """The beta-binomial with these design effects, or with the most that the sources allow.

    It spreads errors thinly over all sources, which fails where a source's trials are much alike.
    Errors therefore come in clumps, which grow from one trial to a whole source with a ``power`` of
    that likeness. A lower power is more cautious.
    """
    weighting = _weighting(cuts)
    if not design.is_clustered:
        return DesignEffect.binomial(np.maximum(design.kish_n / weighting, 1))
    most_added = max(design.kish_n / design.effective_sources - 1, 1e-9)
    likeness = np.clip((effects - weighting) / most_added, 0, 1)
    effects = weighting + likeness * most_added
    clump = weighting * (effects / weighting) ** likeness**power
    trials = np.maximum(design.kish_n / clump, 1)
    return DesignEffect(trials, np.maximum(np.minimum(effects / clump, 0.999 * trials), 1))


def _weighting(cuts: TailCuts) -> Floats:
    """The design effect of the weights alone, at each of ``LOG_ODDS``."""
    return _along_tails(cuts.shares, np.maximum(cuts.of_weights, 1))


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
