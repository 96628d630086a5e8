"""A paired difference over runs, tested against both the runs and the trials.

This is Obuchowski and Rockette's model of several readers of the same cases: the runs' own scatter
averages out, and their covariance through shared trials does not.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from lowfar.core.arrays import Array, Floats
from lowfar.core.scores import Scores
from lowfar.evaluation.runs.mean import mean, sample_sd
from lowfar.evaluation.runs.reuse import Reuse, Scatter, student_quantile
from lowfar.inference.paired import Difference, detectable_difference

#: A p-value is sought among this many levels, evenly spaced in their logarithm.
_LEVELS, _LEAST_P = 2**30, 1e-30


@dataclass(frozen=True)
class MeanDifference(Difference):
    """``difference`` is the mean over the runs in which it is defined."""

    sd: float = math.nan
    runs: int = 0


@dataclass(frozen=True)
class Shares:
    """What each source, or trial, adds to the error of one run's difference."""

    units: Array
    errors: Floats


def shares_of(found: Difference, first: Scores, units: Sequence[Array]) -> Shares | None:
    """``first`` is the system in whose order the influences are, and ``units`` are by its rows."""
    if found.influence is None:
        return None
    codes, errors = [], []
    for ranked, influence in zip((first.positives, first.negatives), found.influence, strict=True):
        assert ranked.rows is not None
        weights = 1.0 if ranked.weights is None else ranked.weights
        centred = influence - np.average(influence, weights=ranked.weights)
        for side in units:
            codes.append(side.take(ranked.rows))
            errors.append(centred * weights / ranked.total)
    return _summed(np.concatenate(codes), np.concatenate(errors))


def _summed(units: Array, errors: Floats) -> Shares:
    distinct, positions = np.unique(units, return_inverse=True)
    return Shares(distinct, np.asarray(np.bincount(positions, errors), np.float64))


def correlation(runs: Sequence[Shares | None]) -> float | None:
    """Between two runs' differences through their trials, or ``None`` if they do not show it."""
    known = [shares for shares in runs if shares is not None]
    sizes = np.array([np.linalg.norm(shares.errors) for shares in known])
    if len(known) < len(runs) or np.count_nonzero(sizes) < 2:
        return None
    units, errors = zip(*((shares.units, shares.errors) for shares in known), strict=True)
    together = _summed(np.concatenate(units), np.concatenate(errors)).errors
    alone = float(sizes @ sizes)
    return float(np.clip((together @ together - alone) / (sizes.sum() ** 2 - alone), 0, 1))


def mean_difference(runs: Sequence[Difference], reuse: Reuse, confidence: float) -> MeanDifference:
    """``reuse.overlap`` stands for the correlation between runs."""
    runs = [found for found in runs if not math.isnan(found.difference)] or runs[:1]
    values = [found.difference for found in runs]
    value, sd = mean(values), sample_sd(values)
    shown = next((found for found in runs if math.isnan(found.p)), runs[0])
    fields = vars(replace(shown, difference=value, influence=None))
    result = MeanDifference(**fields, sd=sd, runs=len(runs))
    if math.isnan(shown.p) or len(runs) == 1:
        return result

    # A run's interval may be wider than its standard error says, and that must not be lost.
    df, tails = min(found.df for found in runs), 1 - confidence
    errors = [
        max(found.difference - found.low, found.high - found.difference)
        / student_quantile(found.df, tails)
        for found in runs
    ]
    trials = Scatter(math.sqrt(mean([error**2 for error in errors])), df)
    reach = partial(reuse.reach, Scatter(sd, len(runs) - 1), trials, len(runs))
    least, most = shown.metric.definition.bounds
    error = reach(tails) / student_quantile(math.inf, tails)
    return replace(
        result,
        low=max(value - reach(tails), least - most),
        high=min(value + reach(tails), most - least),
        p=_tails_reaching(reach, abs(value)),
        standard_error=error,
        df=math.inf,
        detectable=detectable_difference(error, math.inf, confidence),
    )


def _tails_reaching(reach: Callable[[float], float], distance: float) -> float:
    """The p-value: the level at which the interval just touches 0."""

    def level(step: int) -> float:
        return float(_LEAST_P ** (step / _LEVELS))

    return level(bisect_left(range(_LEVELS), distance, key=lambda step: reach(level(step))))
