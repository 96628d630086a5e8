"""Trials in, a fitted calibration or fusion out."""

from collections.abc import Sequence
from dataclasses import replace

from lowfar.core.direction import Direction
from lowfar.core.notes import Note
from lowfar.decisions.calibration import Calibration
from lowfar.evaluation.deploying.saved import refuse_runs
from lowfar.evaluation.measuring.ranking import checked_ranking
from lowfar.evaluation.remarks import on_test_rows
from lowfar.evaluation.request.calibrating import score_columns
from lowfar.reading.trials.table import Trials


def fit_on(
    trials: Trials,
    prior: float,
    directions: Sequence[Direction | None],
    *,
    named_columns: bool,
) -> Calibration:
    """On the validation trials if there are any, so that the test trials stay unseen."""
    refuse_runs(trials)
    used, notes = trials.validation or trials, [*trials.notes, *on_test_rows(trials)]
    for index, direction in enumerate(directions):
        checked_ranking(used, index, direction)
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
    each = tuple(direction or "positive" for direction in directions)
    return replace(
        fitted,
        systems=tuple(system.name for system in trials.systems),
        named_columns=named_columns,
        where=trials.where,
        positive=trials.positive,
        higher_means=each[0] if len(set(each)) == 1 else each,
        notes=(*notes, *fitted.notes),
        inputs=tuple(file.path for file in trials.inputs if file.path),
    )
