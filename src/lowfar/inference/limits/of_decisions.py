"""Limits for any metric of decisions, from the limits of the two error rates."""

from collections.abc import Sequence

import numpy as np

from lowfar.core.arrays import Floats
from lowfar.core.confusion import at_rates
from lowfar.inference.batches import SIDES, column
from lowfar.inference.clustered.beta_binomial import RateModels
from lowfar.inference.limits.of_roc_points import shared_quantile
from lowfar.inference.limits.terms import Term

_PROPORTIONS = np.linspace(0, 1, 17)


def decision_limits(terms: Sequence[Term], z: float) -> Floats:
    """A metric's range over the error rates that are jointly plausible. All are of one metric.

    The quantile ``z`` is shared between the two rates in every proportion, so a metric of one
    class gets that class's own interval. The class totals are held fixed.
    """
    classes = terms[0].metric.definition.reads
    counts = [x.counts for x in terms]
    of_positives = of_negatives = np.full((1, 1, 1), z)
    if len(classes) == 2:
        correlation = column([x.correlation for x in terms])
        of_positives, of_negatives = shared_quantile(z, correlation, _PROPORTIONS)
    tpr = column([found.tp / (found.positives or 1) for found in counts])
    fpr = column([found.fp / (found.negatives or 1) for found in counts])
    if "positives" in classes:
        tpr = RateModels.of([x.data.positives for x in terms], z).limit(tpr, of_positives, -SIDES)
    if "negatives" in classes:
        fpr = RateModels.of([x.data.negatives for x in terms], z).limit(fpr, of_negatives, SIDES)
    plausible = np.stack(np.broadcast_arrays(tpr, fpr), axis=-1).reshape(len(terms), -1, 2)
    values = [
        [found.metric.measure(at_rates(seen.positives, seen.negatives, *x)).value for x in pairs]
        for found, seen, pairs in zip(terms, counts, plausible.tolist(), strict=True)
    ]
    return np.column_stack([np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)])
