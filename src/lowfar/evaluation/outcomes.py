"""Each trial as TP, FP, FN or TN at the deployed threshold, for checking by hand."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from lowfar.evaluation.applying.judged_batch import with_further_column
from lowfar.evaluation.groups.grouping import POOLED
from lowfar.evaluation.measuring.measurer import Measurer
from lowfar.evaluation.operating_points import distances

_OUTCOMES = pl.Series(["TN", "FP", "FN", "TP", None])


def list_outcomes(measurers: Sequence[Measurer]) -> pl.DataFrame:
    """The evaluated trials in their file's order, with each system's score and outcome."""
    trials = measurers[0].trials
    table = trials.columns
    for measurer in measurers:
        system, choice = measurer.system, measurer.deployed
        runs = zip(measurer.in_runs(POOLED), choice.by_run or [choice], strict=True)
        flagged = distances(measurer.plan, measurer.ranking, runs).system.values > 0
        kinds, values = np.where(trials.is_positive, 2, 0) + flagged, pl.Series(system.values)
        if system.scored is not None:
            kinds[~system.scored] = len(_OUTCOMES) - 1
            values = values.set(pl.Series(~system.scored), None)
        outcome = "outcome" if len(trials.systems) == 1 else f"{system.name}_outcome"
        table = with_further_column(table, system.name, values)
        table = with_further_column(table, outcome, _OUTCOMES.gather(kinds))
    return table
