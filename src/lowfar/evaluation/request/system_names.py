"""The systems under the names that the user gives them."""

from collections.abc import Sequence
from dataclasses import replace

from lowfar.core.errors import InputError
from lowfar.reading.trials.table import Trials


def renamed(trials: Trials, names: Sequence[str]) -> Trials:
    """A name for each system, in their order; or none, to leave them as they are."""
    if not names:
        return trials
    names = [str(name).strip() for name in names]
    if not all(names) or not len(set(names)) == len(names) == len(trials.systems):
        raise names_do_not_fit(names, [system.name for system in trials.systems])
    systems = zip(trials.systems, names, strict=True)
    return replace(
        trials,
        systems=tuple(replace(system, name=name) for system, name in systems),
        validation=trials.validation and renamed(trials.validation, names),
    )


def names_do_not_fit(names: Sequence[str], systems: list[str]) -> InputError:
    return InputError(
        "names_do_not_fit",
        "The names {names!r} do not fit the systems {systems!r}. Give {--name} once for each "
        "system, in that order, and no name twice.",
        names=names,
        systems=systems,
    )
