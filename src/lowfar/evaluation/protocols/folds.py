"""The folds of a protocol such as LFW's, whose list of pairs has them one after another."""

from dataclasses import replace

import numpy as np
import polars as pl

from lowfar.core.notes import Note
from lowfar.reading.trials.table import Trials

_FOLD = "fold"


def with_folds(trials: Trials, count: int) -> Trials:
    """The table's own runs or folds if it has any, and else ``count`` blocks of its rows."""
    if "run" in trials.roles:
        return trials
    for column in trials.columns.columns:
        if column.casefold() == _FOLD:
            return replace(trials, roles={**trials.roles, "run": column})
    # The first blocks take the spare rows, as those of scikit-learn's KFold do.
    size, spare = divmod(len(trials.is_positive), count)
    numbers = np.arange(1, count + 1)
    folds = pl.Series(_FOLD, numbers.repeat(size + (numbers <= spare)))
    note = Note(
        "folds_by_row",
        "The folds are {count} blocks of consecutive rows, as in LFW's list of pairs. If the rows "
        "are in another order, name a column of folds with {--over}.",
        {"count": count},
    )
    return replace(
        trials,
        columns=trials.columns.with_columns(folds),
        roles={**trials.roles, "run": _FOLD},
        notes=(*trials.notes, note),
    )
