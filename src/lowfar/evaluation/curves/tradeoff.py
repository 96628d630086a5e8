"""How one error is traded for the other as the threshold moves."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lowfar.core.arrays import Floats
from lowfar.core.rates import RESOLVING_ERRORS
from lowfar.core.scores import Scores
from lowfar.evaluation.curves.sampling import Rates, thinned_curve
from lowfar.evaluation.findings import Result, SystemFindings
from lowfar.evaluation.request.settings import Settings
from lowfar.evaluation.runs.mean import Mean
from lowfar.inference.estimate import ABSENT, estimate, estimate_all
from lowfar.metrics.costs import min_dcf
from lowfar.metrics.definition import Metric
from lowfar.metrics.likelihood import act_dcf
from lowfar.metrics.names import parse_metric

_BAND_CAPS = 24
_LINEAR_CAPS = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
_LOG_ODDS = np.linspace(-10, 10, 101)
_EER, _USUAL_COST = parse_metric("eer"), parse_metric("min_dcf@0.01")


@dataclass(frozen=True, kw_only=True)
class Extras:
    """The costly parts of a trade-off, which are worked out only if they will be drawn."""

    band: bool = False
    bayes_errors: bool = False


@dataclass(frozen=True, eq=False)
class Band:
    """Resolved caps on the FPR, and both ends of the TPR's interval at each."""

    caps: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True, eq=False)
class BayesErrors:
    """Prior log odds, with the actual and the least normalised cost at each."""

    log_odds: Floats
    actual: Floats
    least: Floats


@dataclass(frozen=True, kw_only=True, eq=False)
class Tradeoff:
    rates: Rates
    #: The negatives cannot tell an FPR below this from 0.
    resolved_fpr: float
    eer: Result
    #: The minDCF that was asked for, or the usual one.
    least_cost: Result
    #: The best TPR within the deployed threshold's cap, if that is on the FPR.
    at_cap: Result | None
    band: Band | None
    bayes_errors: BayesErrors | None


def tradeoff(
    scores: Scores,
    extras: Extras,
    system: SystemFindings | None = None,
    settings: Settings | None = None,
) -> Tradeoff:
    known = {one.metric.identity: one for one in (system.pooled.results if system else ())}
    options: dict[str, Any] = {}
    if settings:
        options = {"confidence": settings.confidence, "seed": settings.seed}

    def result(metric: Metric) -> Result:
        # A mean over runs does not lie on the curve of one run.
        if metric.identity in known and not isinstance(known[metric.identity].estimate, Mean):
            return known[metric.identity]
        unresolved = metric.is_unresolved(len(scores.negatives))
        return Result(metric, estimate(scores, metric, **options), unresolved)

    def band(resolved: float) -> Band:
        caps = np.union1d(np.geomspace(resolved, 0.22, _BAND_CAPS), _LINEAR_CAPS)
        caps = caps[(caps >= resolved) & (caps < 1)]
        asked = [(scores, Metric.of("tpr@", cap), ABSENT) for cap in caps.tolist()]
        found = estimate_all(asked, **options)
        return Band(caps, np.array([x.low for x in found]), np.array([x.high for x in found]))

    resolved = float(RESOLVING_ERRORS) / len(scores.negatives)
    costs = (x.metric for x in known.values() if _is_least_cost(x.metric))
    cap = system.deployed.choice.cap if system else None
    return Tradeoff(
        rates=thinned_curve(scores),
        resolved_fpr=resolved,
        eer=result(_EER),
        least_cost=result(next(costs, _USUAL_COST)),
        at_cap=result(Metric.of("tpr@", cap.rate)) if cap and cap.error == "fpr" else None,
        band=band(resolved) if extras.band and resolved < 1 else None,
        bayes_errors=_bayes_errors(scores) if extras.bayes_errors else None,
    )


def _is_least_cost(metric: Metric) -> bool:
    return metric.definition.shape == "least_cost" and bool(metric.parameters)


def _bayes_errors(scores: Scores) -> BayesErrors:
    priors = (1 / (1 + np.exp(-_LOG_ODDS))).tolist()
    actual = [act_dcf(scores, prior=prior) for prior in priors]
    least = [min_dcf(scores, prior=prior) for prior in priors]
    return BayesErrors(_LOG_ODDS, np.array(actual), np.array(least))
