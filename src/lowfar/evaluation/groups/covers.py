"""The covers that a group's positives were made from."""

import numpy as np
import polars as pl

from lowfar.core.arrays import Array
from lowfar.core.sorting import sort_with_order
from lowfar.evaluation.groups.cells import Cell
from lowfar.reading.trials.table import Trials


class Covers:
    """Finds negatives by cover id, without a pass over all of them for each group."""

    def __init__(self, trials: Trials, column: str) -> None:
        ids = trials.columns[column].cast(pl.String)
        codes = ids.cast(pl.Categorical(pl.Categories.random())).to_physical().cast(pl.Int64)
        self._codes = codes.fill_null(-1).to_numpy()
        self._positives = trials.is_positive.nonzero()[0]
        negatives = (~trials.is_positive & (self._codes >= 0)).nonzero()[0]
        self._negative_codes, self._negatives = sort_with_order(self._codes, negatives)

    def matched_rows(self, cell: Cell) -> Array:
        """The rows of a cell's negatives that share a cover id with its positives."""
        rows = self._positives if cell.positives.rows is None else cell.positives.rows
        wanted = np.unique(self._codes.take(rows))
        starts = self._negative_codes.searchsorted(wanted)
        lengths = self._negative_codes.searchsorted(wanted, "right") - starts
        offsets = np.repeat(starts - (lengths.cumsum() - lengths), lengths)
        matched: Array = self._negatives.take(offsets + np.arange(len(offsets)))
        if cell.negatives.rows is None:
            return matched
        return matched.compress(np.isin(matched, cell.negatives.rows))
