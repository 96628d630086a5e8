"""How far groups differ at one threshold (Howard et al., 2022)."""

import numpy as np

from lowfar.core.arrays import Floats
from lowfar.core.confusion import ratio
from lowfar.metrics.definition import Metric, Reduction, derive

_OF_GROUPS = {"of_decisions": True, "unit": "number"}


def _gini(rates: Floats) -> float:
    """0 if all are equal, and 1 if one group has all the errors."""
    count = len(rates)
    # Among sorted rates, each is the greater in as many pairs as stand before it.
    differences = np.sort(rates) @ np.arange(1 - count, count, 2)
    return ratio(float(differences), (count - 1) * float(rates.sum()))


_GARBE = Reduction(Metric.of("hter"), of_groups=lambda fpr, fnr: (_gini(fpr) + _gini(fnr)) / 2)
_RANGES = Reduction(_GARBE.base, of_groups=lambda fpr, fnr: 1 - (np.ptp(fpr) + np.ptp(fnr)) / 2)
derive("garbe", "GARBE", _GARBE, **_OF_GROUPS)
derive("fairness_discrepancy", "Fairness discrepancy rate", _RANGES, better="higher", **_OF_GROUPS)
