"""How one error is traded for the other as the threshold moves, as a mean over any runs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from lowfar.core.arrays import Floats
from lowfar.core.rates import RESOLVING_ERRORS
from lowfar.core.scores import Point, Scores
from lowfar.evaluation.curves.sampling import Rates, mean_curve, thinned_curve
from lowfar.evaluation.results import Result
from lowfar.evaluation.runs.mean import mean, mean_counts, mean_with_interval
from lowfar.evaluation.runs.reuse import Reuse
from lowfar.inference.estimate import Estimate, estimate_all
from lowfar.metrics.costs import min_dcf
from lowfar.metrics.definition import Metric
from lowfar.metrics.likelihood import act_dcf
from lowfar.metrics.names import parse_metric

_BAND_CAPS = 24
_LINEAR_CAPS = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
_LOG_ODDS = np.linspace(-10, 10, 101)
EER, _USUAL_COST = parse_metric("eer"), parse_metric("min_dcf@0.01")
#: Caps on the FPR, and both ends of the TPR's interval at each: NaN if it is unresolved.
Band: TypeAlias = tuple[Floats, Floats, Floats]
#: Prior log odds, with the actual and the least normalised cost at each.
BayesErrors: TypeAlias = tuple[Floats, Floats, Floats]


@dataclass(frozen=True, kw_only=True, eq=False)
class Tradeoff:
    rates: Rates
    #: The negatives cannot tell an FPR below this from 0.
    resolved_fpr: float
    eer: Result
    #: The minDCF that was asked for, or the usual one.
    least_cost: Result


def tradeoff(runs: Sequence[Scores], results: Sequence[Result]) -> Tradeoff:
    """Its marks are taken from the ``results``, where those have them."""
    known = {x.metric.identity: x for x in results if x.estimate.point}

    def mark(metric: Metric) -> Result:
        if metric.identity in known:
            return known[metric.identity]
        each = list(map(metric.measure, runs))
        point = Point(None, mean_counts([x.point.counts for x in each if x.point]))
        return Result(metric, Estimate(mean([x.value for x in each]), math.nan, math.nan, point))

    costs = [x.metric for x in results if x.metric.definition.shape == "least_cost"]
    # One that needs more than the scores cannot be measured anew.
    marked = (x for x in costs if x.parameters and (x.identity in known or not x.reduction))
    return Tradeoff(
        rates=mean_curve(runs) if runs[1:] else thinned_curve(runs[0]),
        resolved_fpr=_resolved_fpr(runs),
        eer=mark(EER),
        least_cost=mark(next(marked, _USUAL_COST)),
    )


def _resolved_fpr(runs: Sequence[Scores]) -> float:
    return float(RESOLVING_ERRORS) / min(len(scores.negatives) for scores in runs)


def band(
    runs: Sequence[Scores], reuse: Reuse | None = None, confidence: float = 0.95
) -> Band | None:
    """The first run stands for what the trials can do to any run."""
    resolved = _resolved_fpr(runs)
    caps = np.union1d(np.geomspace(resolved, 0.22, _BAND_CAPS), _LINEAR_CAPS)
    caps = caps[(caps >= resolved) & (caps < 1)]
    metrics = [Metric.of("tpr@", cap) for cap in caps.tolist()]
    found = estimate_all([(runs[0], metric, None) for metric in metrics], confidence=confidence)
    if reuse:
        found = [
            mean_with_interval([x.measure(run).value for run in runs], first, x, reuse, confidence)
            for x, first in zip(metrics, found, strict=True)
        ]
    ends = [(x.low, x.high) if x.sources_needed is None else (np.nan, np.nan) for x in found]
    low, high = np.reshape(ends, (-1, 2)).T
    return (caps, low, high) if np.isfinite(low).any() else None


def bayes_errors(runs: Sequence[Scores]) -> BayesErrors:
    priors = (1 / (1 + np.exp(-_LOG_ODDS))).tolist()
    actual = [[act_dcf(scores, prior=prior) for prior in priors] for scores in runs]
    least = [[min_dcf(scores, prior=prior) for prior in priors] for scores in runs]
    return _LOG_ODDS, np.mean(actual, axis=0), np.mean(least, axis=0)
