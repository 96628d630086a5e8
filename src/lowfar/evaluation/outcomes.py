"""Each trial as TP, FP, FN or TN at the deployed threshold, for checking by hand."""

import numpy as np
import polars as pl

from lowfar.core.arrays import as_numbers
from lowfar.core.direction import orient
from lowfar.evaluation.findings import Findings
from lowfar.reading.trials.table import Trials

_OUTCOMES = pl.Series(["TN", "FP", "FN", "TP", None])


def list_outcomes(trials: Trials, findings: Findings) -> pl.DataFrame:
    """The evaluated trials in their file's order, with each system's score and outcome."""
    table = trials.columns
    for system, found in zip(trials.systems, findings.systems, strict=True):
        scores = found.pooled.scores
        lowest = scores.lowest_flagged(found.pooled.operating_points[0].choice.threshold)
        ranked = orient(as_numbers(system.values, "scores"), scores.higher_means)
        flagged = np.zeros(len(ranked), dtype=bool) if lowest is None else ranked >= lowest
        kinds, values = 2 * trials.is_positive + flagged, pl.Series(system.values)
        if system.scored is not None:
            kinds[~system.scored] = len(_OUTCOMES) - 1
            values = values.set(pl.Series(~system.scored), None)
        outcome = "outcome" if len(trials.systems) == 1 else f"{system.name}_outcome"
        for name, column in ((system.name, values), (outcome, _OUTCOMES.gather(kinds))):
            table = table.with_columns(column.alias(_unused(name, table.columns)))
    return table


def _unused(name: str, taken: list[str]) -> str:
    while name in taken:
        name += "_"
    return name
