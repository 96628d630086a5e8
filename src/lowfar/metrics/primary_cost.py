"""C_primary of the NIST speaker recognition evaluations: the mean cost at two priors."""

from typing import Any

from lowfar.metrics.costs import COSTS, Costs
from lowfar.metrics.definition import SHORTHANDS, UNBOUNDED, Metric, define
from lowfar.metrics.parameters import Parameters, joined

SHORTHANDS.update(min_cprimary="min_cprimary@0.01:0.005", act_cprimary="act_cprimary@0.01:0.005")

_PRIORS = Parameters(
    "PRIOR:PRIOR",
    "0.01:0.005",
    (2,),
    lambda *typed: tuple(Costs.checked(prior).prior for prior in typed),
    joined,
)
_MEAN: dict[str, Any] = {"better": "lower", "takes": _PRIORS, "unit": "number", "shape": "mean"}


@define("min_cprimary", "minCprimary (priors {0})", **_MEAN)
def _least_costs(*priors: float) -> tuple[Metric, ...]:
    """Each prior has its own best threshold."""
    return tuple(Metric.of("min_dcf@", *COSTS.parse(prior)) for prior in priors)


@define("act_cprimary", "actCprimary (priors {0})", reads_ratios=True, bounds=UNBOUNDED, **_MEAN)
def _actual_costs(*priors: float) -> tuple[Metric, ...]:
    return tuple(Metric.of("act_dcf@", *COSTS.parse(prior)) for prior in priors)
