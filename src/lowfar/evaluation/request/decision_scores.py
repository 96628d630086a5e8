"""Which systems are evaluated as hard decisions. Scores of only 0 and 1 are such."""

from dataclasses import replace

from lowfar.core.notes import Note
from lowfar.evaluation.request.each_system import with_systems
from lowfar.evaluation.request.settings import Settings
from lowfar.reading.trials.table import System, Trials

_FIRST_LOOK = 100


def holds_decisions(system: System) -> bool:
    """Whether its scores are 0 and 1, and nothing else."""
    values = system.values if system.scored is None else system.values[system.scored]
    if system.is_decision or not set(values[:_FIRST_LOOK].tolist()) <= {0, 1}:
        return False
    return bool(((values == 0) | (values == 1)).all() and values.min() < values.max())


def with_decisions_told(trials: Trials, settings: Settings) -> Trials:
    """Scores of 0 and 1 become decisions, unless something was asked that needs scores."""
    binary = [system.name for system in trials.systems if holds_decisions(system)]
    if not binary or trials.strata is not None:
        return trials
    is_mixed = settings.compares and len(binary) < len(trials.systems)
    converted = () if settings.needs_scores or is_mixed else binary

    def as_decisions(system: System) -> System:
        if system.name not in converted:
            return system
        flagged = system.values == (system.higher_means != "negative")
        return replace(system, values=flagged, is_decision=True)

    note = Note(
        "scores_are_decisions",
        "{systems} holds only 0 and 1. Those are decisions, so there is just one threshold. To "
        "choose one, or for metrics across thresholds, use the detector's raw scores.",
        {"systems": binary},
    )
    return with_systems(trials, lambda systems: map(as_decisions, systems), note)


def without_needless_decisions(trials: Trials, settings: Settings) -> Trials:
    """Beside scores, decisions are left out of a request that only scores can answer."""
    decisions = [system.name for system in trials.systems if system.is_decision]
    if not (settings.needs_scores and 0 < len(decisions) < len(trials.systems)):
        return trials
    note = Note(
        "decisions_left_out",
        "{systems} holds hard decisions and is left out, since what you asked for needs scores.",
        {"systems": decisions},
    )
    return with_systems(trials, lambda systems: (x for x in systems if not x.is_decision), note)
