"""Trials in, a fitted calibration or fusion out."""

from dataclasses import replace

import numpy as np

from lowfar.core.notes import Note
from lowfar.decisions.calibration import Calibration
from lowfar.evaluation.deploying.saved import made_from
from lowfar.evaluation.measuring.ranking import checked_ranking
from lowfar.evaluation.remarks import on_test_rows
from lowfar.evaluation.request.calibrating import score_columns
from lowfar.evaluation.request.each_system import with_directions
from lowfar.options.inputs import InputOptions
from lowfar.reading.trials.table import Trials


def fit_on(trials: Trials, options: InputOptions, prior: float, tables: int) -> Calibration:
    """On the validation trials if there are any, so that the test trials stay unseen."""
    shared, trials = made_from(trials, options), with_directions(trials, options.higher_means)
    used, notes = trials.validation or trials, [*trials.notes, *on_test_rows(trials)]
    if used.may_overlap:
        used = used.subset(used.once(np.arange(len(used.is_positive))))
    for index in range(len(used.systems)):
        checked_ranking(used, index)
    columns, scored = score_columns(used.systems)
    rows = slice(None) if scored is None else scored
    fitted = Calibration.fit(
        used.is_positive[rows],
        columns[rows],
        prior=prior,
        weights=None if used.weights is None else used.weights[rows],
    )
    if trials.validation:
        notes.append(Note("fitted_on_validation", "Only the validation rows were used in the fit."))
    each = tuple(system.higher_means or "positive" for system in trials.systems)
    return replace(
        fitted,
        systems=tuple(system.name for system in trials.systems),
        named_columns=tables == 1 and bool(options.score),
        higher_means=each[0] if len(set(each)) == 1 else each,
        notes=(*notes, *fitted.notes),
        **shared,
    )
