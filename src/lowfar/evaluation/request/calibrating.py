"""A table's systems through a calibration, as log-likelihood ratios."""

from collections.abc import Sequence

import numpy as np

from lowfar.core.arrays import Floats, Mask
from lowfar.core.direction import least_suspicious
from lowfar.core.errors import InputError
from lowfar.decisions.calibration import Calibration
from lowfar.decisions.stored import other_systems
from lowfar.evaluation.request.each_system import scored_by_all, with_directions, with_systems
from lowfar.evaluation.request.settings import Settings
from lowfar.reading.trials.table import System, Trials


def calibrated(trials: Trials, settings: Settings) -> Trials:
    """The trials with log-likelihood ratios for scores: each system's own, or the fusion of all.

    In a comparison, a fusion is followed by its systems, with their own scores.
    """
    calibration, rejects = settings.calibration, settings.options.missing == "reject"
    assert calibration
    with_parts = settings.compares and calibration.is_fusion
    if with_parts and settings.given:
        raise InputError(
            "threshold_for_fusion_and_parts",
            "A fusion and its parts score on different scales, so no one {--threshold} serves "
            "them. Compare them at equal {@false alarms}, with {--metric:tpr@1%}.",
        )

    def groups(systems: Sequence[System]) -> list[tuple[System, ...]]:
        return [tuple(systems)] if calibration.is_fusion else [(system,) for system in systems]

    def ratios(systems: Sequence[System]) -> list[System]:
        parts = _in_fitted_order(tuple(systems), calibration) if with_parts else ()
        return [*(ratios_of(x, calibration, rejects=rejects) for x in groups(systems)), *parts]

    names = ([system.name for system in group] for group in groups(trials.systems))
    notes = (note for own in names for note in other_systems(own, calibration.systems))
    directions = ("positive", *(calibration.directions if with_parts else ()))
    return with_directions(with_systems(trials, ratios, *notes), directions)


def ratios_of(systems: tuple[System, ...], calibration: Calibration, *, rejects: bool) -> System:
    """One system's log-likelihood ratios, or the fusion of several.

    With ``rejects``, a trial that any system did not score gets the lowest ratio, whatever the
    sign of that system's slope.
    """
    systems = _in_fitted_order(systems, calibration)
    columns, scored = score_columns(systems)
    rejected = np.zeros(len(columns), dtype=bool)
    if rejects:
        rejected = (columns == list(map(least_suspicious, calibration.directions))).any(axis=1)
        columns[rejected] = 0
    ratios = calibration.apply(columns)
    ratios[rejected] = -np.inf
    return System("+".join(system.name for system in systems), ratios, scored=scored)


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
            "fusion_of_other_systems",
            "The calibration combines {count:# system|# systems} ({fitted!r}), but got {given!r}. "
            "Give those with {--score}, or as many in the same order.",
            count=len(calibration.slopes),
            fitted=calibration.systems,
            given=list(named),
        )
    return systems


def score_columns(systems: tuple[System, ...]) -> tuple[Floats, Mask | None]:
    """A column for each system, and the rows that all of them scored."""
    if any(system.is_decision for system in systems):
        raise InputError(
            "calibration_of_decisions",
            "Hard decisions cannot be calibrated. Name a column of scores with {--score}.",
        )
    columns = np.array([system.values for system in systems], dtype=np.float64).T
    if (scored := scored_by_all(systems)) is not None:
        columns[~scored] = 0
    return columns, scored
