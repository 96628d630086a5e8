"""Simulated test sets whose true metrics are known from their distributions, without lowfar.

A design draws a latent number for each trial, and a shape turns its quantile into a score. The
true metrics therefore depend on the shape alone, and the dependence on the design alone.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import optimize, special, stats

LATENT = np.linspace(-8, 8, 32001)
TIE_STEP = 0.5
CAP = 0.01


@dataclass(frozen=True)
class Size:
    negatives: int
    positives: int
    eer: float


SIZES = {
    "rare": Size(6000, 1500, 0.001),
    "few": Size(1000, 150, 0.015),
    "many": Size(6000, 1500, 0.08),
    "chance": Size(2400, 300, 0.5),
    "weak": Size(1500, 1500, 0.45),
}


@dataclass(frozen=True)
class Draw:
    """Latent numbers that are standard normal over the population, negatives first."""

    latent: np.ndarray
    weights: np.ndarray | None = None
    sources: tuple = ()


def _mix(rng, *parts):
    """A standard normal from (variance, standard normal) parts and noise for the rest."""
    noise = np.sqrt(1 - sum(share for share, _ in parts)) * rng.normal(size=len(parts[0][1]))
    return noise + sum(np.sqrt(share) * part for share, part in parts)


def _from_mixture(values, rare, shift):
    """Standardise values that are normal but for a rare part, which is shifted."""
    return -special.ndtri((1 - rare) * special.ndtr(-values) + rare * special.ndtr(shift - values))


def independent(rng, is_positive):
    return Draw(rng.normal(size=len(is_positive)))


def weighted(rng, is_positive):
    """A hard stratum is half of the population and a fifth of the sample."""
    is_hard = rng.random(len(is_positive)) < 0.2
    harm = _from_mixture(rng.normal(size=len(is_positive)) + is_hard, 0.5, 1)
    return Draw(np.where(is_positive, -harm, harm), np.where(is_hard, 4.0, 1.0))


def one_way(rng, is_positive):
    """50 sources, each of which raises or lowers the scores of both classes."""
    source = rng.integers(50, size=len(is_positive))
    return Draw(_mix(rng, (0.3, rng.normal(size=50)[source])), sources=(source,))


def hard_sources(rng, is_positive):
    """50 sources, each of which is hard or easy for both classes."""
    source = rng.integers(50, size=len(is_positive))
    harm = _mix(rng, (0.3, rng.normal(size=50)[source]))
    return Draw(np.where(is_positive, -harm, harm), sources=(source,))


def strong_sources(rng, is_positive):
    """60 sources for each class, which explain most of its variance."""
    source = rng.integers(60, size=len(is_positive)) + 60 * is_positive
    return Draw(_mix(rng, (0.7, rng.normal(size=120)[source])), sources=(source,))


def two_way(rng, is_positive):
    """40 speakers, with an effect for each speaker and each pair. A target has one speaker."""
    first = rng.integers(40, size=len(is_positive))
    second = np.where(is_positive, first, (first + rng.integers(1, 40, len(first))) % 40)
    lamb, goat, pair = rng.normal(size=40), rng.normal(size=40), rng.normal(size=(40, 40))
    together = pair[np.minimum(first, second), np.maximum(first, second)]
    impostor = _mix(rng, (0.1, lamb[first]), (0.1, lamb[second]), (0.2, together))
    target = _mix(rng, (0.3, goat[first]))
    return Draw(np.where(is_positive, target, impostor), sources=(first, second))


def pairs(rng, is_positive):
    """Each positive is made from one of the negatives, and scores much as it does."""
    covers = np.count_nonzero(~is_positive)
    source = np.arange(len(is_positive)) % covers
    return Draw(_mix(rng, (0.95, rng.normal(size=covers)[source])), sources=(source,))


def utterances(rng, is_positive):
    """Random pairs of 1,500 recordings, each with an effect of its own."""
    first = rng.integers(1500, size=len(is_positive))
    second, effect = (first + rng.integers(1, 1500, len(first))) % 1500, rng.normal(size=1500)
    harm = _mix(rng, (0.3, effect[first]), (0.3, effect[second]))
    return Draw(np.where(is_positive, -harm, harm), sources=(first, second))


def _photographs(rng, is_positive):
    covers = rng.uniform(40, 300, 15)
    of_covers = rng.choice(15, size=len(is_positive), p=covers / covers.sum())
    return np.where(is_positive, np.arange(len(is_positive)) % 15, of_covers)


def photographs(rng, is_positive):
    """15 sources of unequal size. At an FPR of 1%, one of them has about 60% of the errors."""
    source = _photographs(rng, is_positive)
    return Draw(_mix(rng, (0.5, rng.normal(size=15)[source])), sources=(source,))


def rare_source(rng, is_positive):
    """As photographs, but nine sources in ten are alike, and the tenth scores far higher."""
    source = _photographs(rng, is_positive)
    shifted = rng.normal(size=len(source)) + 2 * (rng.random(15) < 0.1)[source]
    return Draw(_from_mixture(shifted, 0.1, 2), sources=(source,))


DESIGNS = {
    design.__name__: design
    for design in (
        independent,
        weighted,
        one_way,
        hard_sources,
        strong_sources,
        two_way,
        pairs,
        utterances,
        photographs,
        rare_source,
    )
}
SHAPES = ("normal", "heavy", "skewed", "tied", "corner")


def _quantiles(shape):
    """The negatives' and the unshifted positives' score at each latent number."""
    if shape == "heavy":
        values = -np.sign(LATENT) * stats.t.ppf(special.ndtr(-np.abs(LATENT)), 3)
        return values, values
    if shape == "skewed":
        return np.expm1(LATENT / 2), -np.expm1(-LATENT / 2)
    return LATENT, LATENT


class Population:
    """Two score distributions with a given EER, and their exact ROC."""

    def __init__(self, shape, eer):
        self.step = TIE_STEP if shape == "tied" else 0
        self.negatives, positives = _quantiles(shape)
        edge = -special.ndtri(eer)
        self.positives = positives + (
            np.interp(edge, LATENT, self.negatives) - np.interp(-edge, LATENT, positives)
        )
        if shape == "corner":
            # Most positives score just above the threshold of the cap, and few just below it.
            knee = -special.ndtri(CAP)
            above = self.positives - knee
            self.positives = knee + np.where(above > 0, above / 20, above * 20)
        if self.step:
            cuts = (np.arange(-40, 41) - 0.5) * self.step
        else:
            cuts = np.union1d(self.negatives, self.positives)
        self.cuts = np.concatenate([[np.inf], cuts[::-1], [-np.inf]])
        self.fpr, self.tpr = self.rates(self.cuts)
        #: A threshold near the EER's, fixed in advance. It never equals a tied score.
        self.threshold = float(self.cuts[np.argmin(np.abs(self.fpr + self.tpr - 1))])

    def rates(self, threshold):
        return tuple(
            special.ndtr(-np.interp(threshold, quantiles, LATENT, -np.inf, np.inf))
            for quantiles in (self.negatives, self.positives)
        )

    def scores(self, latent, is_positive):
        position = (np.clip(latent, -7.99, 7.99) - LATENT[0]) / (LATENT[1] - LATENT[0])
        row = position.astype(int) + len(LATENT) * is_positive
        table = np.concatenate([self.negatives, self.positives])
        values = table[row] + position % 1 * (table[row + 1] - table[row])
        return np.round(values / self.step) * self.step if self.step else values

    def truth(self, metric, size):
        """The true value, and the errors of the rarer kind that a test set expects behind it."""
        name, _, parameter = metric.partition("@")
        value, fpr, fnr = self._solve(name, float(parameter) if parameter else None, size)
        return float(value), min(fpr * size.negatives, fnr * size.positives)

    def _solve(self, name, parameter, size):
        fpr, tpr, fnr = self.fpr, self.tpr, 1 - self.tpr
        if name == "min_dcf" or name == "pe":
            prior = parameter or 0.5
            cost = prior * fnr + (1 - prior) * fpr
            at = np.argmin(cost + 1e-12 * np.abs(fpr - fnr))
            return cost[at] / (prior if parameter else 1), fpr[at], fnr[at]
        if name == "tpr" and parameter:
            at = np.flatnonzero(fpr <= parameter)[-1]
            return tpr[at], fpr[at], min(tpr[at], fnr[at])
        if name == "fpr" and parameter:
            at = np.flatnonzero(tpr >= parameter)[0]
            return fpr[at], fpr[at], fnr[at]
        if name == "pauc":
            area = np.trapezoid(tpr.clip(max=np.interp(parameter, fpr, tpr)), fpr)
            area -= (1 - parameter) * np.interp(parameter, fpr, tpr)
            chance = parameter**2 / 2
            hit = np.interp(parameter, fpr, tpr)
            return (1 + (area - chance) / (parameter - chance)) / 2, parameter, min(hit, 1 - hit)
        eer = np.interp(0, fpr - fnr, fpr)
        return self._overall(name, eer, size.positives / size.negatives), eer, eer

    def _overall(self, name, eer, ratio):
        fpr, tpr = self.fpr, self.tpr
        alarm, hit = self.rates(self.threshold)
        nearest = np.argmin(np.abs(fpr + tpr - 1))
        return {
            "eer": lambda: eer,
            "eer_nearest": lambda: (fpr[nearest] + 1 - tpr[nearest]) / 2,
            "eer_hull": lambda: -self._least_cost_search().fun,
            "auc": lambda: np.trapezoid(tpr, fpr),
            "wauc": lambda: np.trapezoid(tpr + tpr.clip(max=0.4), fpr) / 1.4,
            "ap": lambda: np.diff(tpr) @ (tpr[1:] / (tpr[1:] + fpr[1:] / ratio + 1e-300)),
            "cllr": lambda: self._log_loss(),
            "min_cllr": lambda: self._least_log_loss(),
            "fpr": lambda: alarm,
            "tpr": lambda: hit,
            "precision": lambda: hit / (hit + alarm / ratio),
            "f1": lambda: 2 * hit / (1 + hit + alarm / ratio),
        }[name]()

    def _least_cost_search(self):
        """The hull's EER is the greatest, over priors, of the least error rate."""
        return optimize.minimize_scalar(
            lambda prior: -np.min(prior * (1 - self.tpr) + (1 - prior) * self.fpr), bounds=(0, 1)
        )

    def _log_loss(self):
        middles = (self.cuts[1:-2] + self.cuts[2:-1]) / 2
        of_positives = np.diff(self.tpr)[1:-1] @ np.logaddexp(0, -middles)
        return (of_positives + np.diff(self.fpr)[1:-1] @ np.logaddexp(0, middles)) / np.log(4)

    def _least_log_loss(self):
        hits, mass = np.diff(self.tpr), np.diff(self.tpr + self.fpr)
        hits, mass = hits[mass > 0], mass[mass > 0]
        fit = optimize.isotonic_regression(hits / mass, weights=mass, increasing=False).x.clip(0, 1)
        return mass @ (special.entr(fit) + special.entr(1 - fit)) / np.log(4)


population = cache(Population)


def labels(size):
    return np.arange(size.negatives + size.positives) >= size.negatives
