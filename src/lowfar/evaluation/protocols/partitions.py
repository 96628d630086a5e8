"""Equalised trials: each partition weighs the same within a class, as in NIST's SRE scorer."""

import numpy as np
import polars as pl

from lowfar.core.arrays import Array, Floats
from lowfar.reading.trials.table import Trials


class Partitions:
    """Weights for any rows of one class, so that a group or a run is equalised within itself."""

    def __init__(self, trials: Trials) -> None:
        numbers = pl.struct(trials.equalised).rank("dense")
        self._numbers = trials.columns.select(numbers).to_series().to_numpy()
        self._weights = trials.weights

    def weights(self, rows: Array) -> Floats:
        """Their sum stays as it was, so that a count still reads as a number of trials."""
        weights = np.ones(len(rows)) if self._weights is None else self._weights.take(rows)
        numbers = self._numbers.take(rows)
        totals = np.bincount(numbers, weights)
        due = totals.sum() / max(np.count_nonzero(totals), 1)
        factors = np.divide(due, totals, out=np.zeros(len(totals)), where=totals > 0)
        return np.multiply(weights, factors.take(numbers), dtype=np.float64)
