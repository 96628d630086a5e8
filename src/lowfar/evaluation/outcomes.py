"""Each trial as TP, FP, FN or TN at the deployed threshold, for checking by hand."""

import numpy as np
import polars as pl

from lowfar.core.arrays import SCORES, Mask, as_numbers
from lowfar.decisions.threshold import flagged_by
from lowfar.evaluation.applying.judged_batch import with_further_column
from lowfar.evaluation.groups.grouping import POOLED
from lowfar.evaluation.groups.threshold_cells import threshold_cells
from lowfar.evaluation.request.settings import Settings
from lowfar.evaluation.results import Results, SystemResults
from lowfar.evaluation.runs.run_cells import Runs
from lowfar.reading.trials.table import Trials

_OUTCOMES = pl.Series(["TN", "FP", "FN", "TP", None])


def list_outcomes(trials: Trials, settings: Settings, results: Results) -> pl.DataFrame:
    """The evaluated trials in their file's order, with each system's score and outcome."""
    table, runs = trials.columns, Runs(trials, settings)
    for index, system in enumerate(trials.systems):
        flagged = _flagged(trials, settings, runs, index, results.systems[index])
        kinds, values = np.where(trials.is_positive, 2, 0) + flagged, pl.Series(system.values)
        if system.scored is not None:
            kinds[~system.scored] = len(_OUTCOMES) - 1
            values = values.set(pl.Series(~system.scored), None)
        outcome = "outcome" if len(trials.systems) == 1 else f"{system.name}_outcome"
        table = with_further_column(table, system.name, values)
        table = with_further_column(table, outcome, _OUTCOMES.gather(kinds))
    return table


def _flagged(
    trials: Trials, settings: Settings, runs: Runs, index: int, system: SystemResults
) -> Mask:
    """Each run, and each group within it, may have a threshold of its own."""
    scores, choice = as_numbers(trials.systems[index].values, SCORES), system.choice
    flagged = np.zeros(len(scores), dtype=bool)
    numbers = runs.scored_by(trials.systems[index])
    for run, own in zip(numbers, choice.by_run or [choice], strict=True):
        for cell in threshold_cells(settings, trials, runs.split(POOLED)[run]):
            rows, threshold = cell.rows(trials), own.within(cell.group).threshold
            flagged[rows] = flagged_by(threshold, scores[rows], system.higher_means)
    return flagged
