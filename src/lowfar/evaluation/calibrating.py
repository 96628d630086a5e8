"""Fitting a calibration on a table of trials, and turning a table's systems into one by it."""

from dataclasses import replace

import numpy as np

from lowfar.core.arrays import Floats, Mask
from lowfar.core.direction import Direction
from lowfar.core.errors import InputError, counted, listing
from lowfar.core.notes import Note
from lowfar.decisions.calibration import Calibration
from lowfar.evaluation.ranking import checked_ranking
from lowfar.evaluation.remarks import on_test_rows
from lowfar.reading.trials.table import System, Trials


def fit_on(
    trials: Trials, prior: float | str, direction: Direction | None, *, named_columns: bool
) -> Calibration:
    """On the validation trials if there are any, so that the test trials stay unseen."""
    used, notes = trials.validation or trials, [*trials.notes, *on_test_rows(trials)]
    for index in range(len(used.systems)):
        checked_ranking(used, index, direction)
    columns, scored = _columns(used.systems)
    rows = slice(None) if scored is None else scored
    fitted = Calibration.fit(
        used.is_positive[rows],
        columns[rows],
        prior=prior,
        weights=None if used.weights is None else used.weights[rows],
    )
    if trials.validation:
        notes.append(Note("fitted_on_validation", "Only the validation rows were used in the fit."))
    return replace(
        fitted,
        systems=tuple(system.name for system in trials.systems),
        named_columns=named_columns,
        positive=trials.positive,
        higher_means=direction or "positive",
        notes=(*notes, *fitted.notes),
        inputs=tuple(file.path for file in trials.inputs if file.path),
    )


def calibrated(trials: Trials, calibration: Calibration, *, rejects: bool) -> Trials:
    """The trials with log-likelihood ratios for scores: each system's own, or the fusion of all.

    With ``rejects``, a trial that any system did not score gets the lowest ratio, whatever the
    sign of that system's slope.
    """
    stand_in = -np.inf if calibration.higher_means == "positive" else np.inf
    groups: list[tuple[System, ...]] = [(system,) for system in trials.systems]
    if len(calibration.slopes) > 1:
        groups = [_in_fitted_order(trials.systems, calibration)]
    systems, notes = [], list(trials.notes)
    for group in groups:
        (columns, scored), names = _columns(group), tuple(system.name for system in group)
        rejected = (columns == stand_in).any(axis=1) & rejects
        columns[rejected] = 0
        ratios = np.where(rejected, -np.inf, calibration.apply(columns))
        systems.append(System("+".join(names), ratios, scored=scored))
        if calibration.systems not in ((), names):
            template = "The calibration was fitted on {fitted}, and is applied to {applied}."
            values = {"fitted": ", ".join(calibration.systems), "applied": ", ".join(names)}
            notes.append(Note("other_system", template, values))
    held_out = trials.validation
    validation = calibrated(held_out, calibration, rejects=rejects) if held_out else None
    return replace(trials, systems=tuple(systems), notes=tuple(notes), validation=validation)


def _in_fitted_order(systems: tuple[System, ...], calibration: Calibration) -> tuple[System, ...]:
    named = {system.name: system for system in systems}
    if named.keys() == set(calibration.systems):
        return tuple(named[name] for name in calibration.systems)
    misplaced = any(
        fitted in named and fitted != system.name
        for fitted, system in zip(calibration.systems, systems, strict=False)
    )
    if misplaced or len(systems) != len(calibration.slopes):
        raise InputError(
            f"The calibration combines {counted(len(calibration.slopes), 'system')} "
            f"({listing(calibration.systems)}), but got {listing(named)}. Give those systems, or "
            "as many in the same order."
        )
    return systems


def _columns(systems: tuple[System, ...]) -> tuple[Floats, Mask | None]:
    """A column for each system, and the rows that all of them scored."""
    if any(system.is_decision for system in systems):
        raise InputError("Hard decisions cannot be calibrated. Give scores with --score.")
    columns = np.array([system.values for system in systems], dtype=np.float64).T
    masks = [system.scored for system in systems if system.scored is not None]
    if not masks:
        return columns, None
    scored: Mask = np.logical_and.reduce(masks)
    columns[~scored] = 0
    return columns, scored
