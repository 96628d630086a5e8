"""What is given, or done, once for each system."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from lowfar.core.arrays import Mask
from lowfar.core.direction import Direction, names_p_values
from lowfar.core.errors import InputError
from lowfar.core.notes import Note
from lowfar.options.declaration import several
from lowfar.reading.trials.table import System, Trials
from lowfar.wording.language import Flag

_Value = TypeVar("_Value")


def one_for_each(values: Sequence[_Value], flag: str, trials: Trials) -> list[_Value]:
    """A single value serves all systems."""
    if len(values) not in (1, len(trials.systems)):
        raise InputError(
            "not_one_for_each",
            "{option} is given {count} times, but the systems are {systems!r}. Give it once for "
            "all, or once for each.",
            option=Flag(flag),
            count=len(values),
            systems=[system.name for system in trials.systems],
        )
    return list(values) * (len(trials.systems) // len(values))


def directions_for(
    trials: Trials, direction: Direction | Sequence[Direction] | None
) -> Sequence[Direction | None]:
    if direction is None:
        return ["negative" if names_p_values(x.column) else None for x in trials.systems]
    return one_for_each(several(direction), "--higher-means", trials)


def with_directions(trials: Trials, given: Direction | Sequence[Direction] | None) -> Trials:
    return _with_each(trials, "higher_means", directions_for(trials, given))


def checked_names(given: Sequence[str], systems: Sequence[str]) -> Sequence[str]:
    """Without any, the systems keep their own."""
    names = [str(name).strip() for name in given]
    if names and not (all(names) and len(set(names)) == len(names) == len(systems)):
        raise InputError(
            "names_do_not_fit",
            "The names {names!r} do not fit the systems {systems!r}. Give {--name} once for each "
            "system, in that order, and no name twice.",
            names=names,
            systems=systems,
        )
    return names or systems


def with_systems(
    trials: Trials, change: Callable[[Sequence[System]], Iterable[System]], *notes: Note
) -> Trials:
    """The same change to the systems of the test and of the validation trials."""
    validation = trials.validation and with_systems(trials.validation, change)
    systems = tuple(change(trials.systems))
    return replace(trials, systems=systems, validation=validation, notes=(*trials.notes, *notes))


def renamed(trials: Trials, given: Sequence[str]) -> Trials:
    return _with_each(trials, "name", checked_names(given, [x.name for x in trials.systems]))


def _with_each(trials: Trials, field: str, values: Sequence[Any]) -> Trials:
    return with_systems(
        trials, lambda systems: (replace(x, **{field: values[at]}) for at, x in enumerate(systems))
    )


def scored_by_all(systems: Iterable[System]) -> Mask | None:
    """The rows that all of them scored. ``None`` is every row."""
    masks = [system.scored for system in systems if system.scored is not None]
    return np.logical_and.reduce(masks) if masks else None
