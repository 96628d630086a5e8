"""Each trial as TP, FP, FN or TN at the deployed threshold, for checking by hand."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from lowfar.core.arrays import SCORES, Mask, as_numbers
from lowfar.decisions.threshold import flagged_by
from lowfar.evaluation.applying.judged_batch import with_further_column
from lowfar.evaluation.groups.grouping import POOLED
from lowfar.evaluation.measuring.measurer import Measurer

_OUTCOMES = pl.Series(["TN", "FP", "FN", "TP", None])


def list_outcomes(measurers: Sequence[Measurer]) -> pl.DataFrame:
    """The evaluated trials in their file's order, with each system's score and outcome."""
    trials = measurers[0].trials
    table = trials.columns
    for measurer in measurers:
        system, flagged = measurer.system, _flagged(measurer)
        kinds, values = np.where(trials.is_positive, 2, 0) + flagged, pl.Series(system.values)
        if system.scored is not None:
            kinds[~system.scored] = len(_OUTCOMES) - 1
            values = values.set(pl.Series(~system.scored), None)
        outcome = "outcome" if len(trials.systems) == 1 else f"{system.name}_outcome"
        table = with_further_column(table, system.name, values)
        table = with_further_column(table, outcome, _OUTCOMES.gather(kinds))
    return table


def _flagged(measurer: Measurer) -> Mask:
    flagged = np.zeros(len(measurer.system.values), dtype=bool)
    for run in measurer.in_runs(POOLED):
        (table, threshold), rows = measurer.deciding(run), run.rows(measurer.trials)
        scores = as_numbers(table.ranking.system.values[rows], SCORES)
        flagged[rows] = flagged_by(threshold, scores, table.ranking.higher_means)
    return flagged
