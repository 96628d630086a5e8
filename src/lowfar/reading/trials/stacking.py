"""Systems and runs that stand one above the other in a table, and must not be pooled."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lowfar.core.notes import Note
from lowfar.reading.schema.request import Asked
from lowfar.reading.schema.vocabulary import BREAKDOWNS, SIDE_SPEAKERS, SOURCES
from lowfar.reading.sources.cells import as_text
from lowfar.reading.trials.matching import count_distinct, first_equal
from lowfar.reading.trials.rows import IS_POSITIVE, IS_VALIDATION, REPEATS, WEIGHT, Rows
from lowfar.reading.trials.table import System

_RUNS = ("run", "fold")
#: Columns with these roles make a trial another trial, even under the same id.
_OF_A_TRIAL = (*BREAKDOWNS, "treatment", "instrument", "split", *SOURCES, *SIDE_SPEAKERS)
_MAX_VALUES = 1000


@dataclass(frozen=True)
class Stacking:
    systems: tuple[str, ...] = ()
    runs: tuple[str, ...] = ()
    #: With the systems and the runs, these tell the rows apart. Empty where nothing does.
    trial: tuple[str, ...] = ()


def find_stacking(rows: Rows, asked: Asked, given: Sequence[str], *, ids_repeat: bool) -> Stacking:
    """The columns that tell systems and runs apart, besides those ``given`` as runs or test sets.

    Either a column's name says so and each of its values is a whole test, or the same trials
    stand under each of its values, with other scores.
    """
    ids = list(rows.ids) if ids_repeat else _counters(rows)
    free = rows.free([*given, asked.weight, *asked.cluster])
    conditions = rows.having(*_OF_A_TRIAL) + [x for x in rows.having(None) if x in asked.shown]
    sides = [name for name in (IS_POSITIVE, IS_VALIDATION) if name in rows.frame]
    trial = list(dict.fromkeys([*ids, *sides, *given, *asked.cluster, *conditions]))
    found = [x for x in free if x not in trial and _is_named_test(rows, x, trial if ids else [])]
    if ids:
        candidates = [x for x in free if x not in (*trial, *found)]
        telling = telling_columns(rows, trial + found, candidates)
        trial += telling
        found += [
            x for x in telling if _scores_again(rows, x, [y for y in trial + found if y != x])
        ]
    runs = [name for name in found if rows.roles[name] in _RUNS]
    systems = [name for name in found if name not in runs]
    trial = [name for name in (*trial, *runs) if name not in systems and ids]
    return Stacking(tuple(systems), tuple(runs), tuple(dict.fromkeys(trial)))


def _counters(rows: Rows) -> list[str]:
    """In a table without ids, a column that numbers the trials."""
    for name in () if rows.ids else rows.having(None):
        numbers = rows.frame[name].cast(pl.Int64, strict=False)
        if not numbers.has_nulls() and not rows.frame[name].dtype.is_float():
            count = numbers.n_unique()
            if count >= 10 and numbers.to_numpy().max() - numbers.to_numpy().min() < 1.25 * count:
                return [name]
    return []


def telling_columns(rows: Rows, key: Sequence[str], names: Sequence[str]) -> list[str]:
    """The fewest of these columns that tell apart the rows that are alike in ``key``."""
    likeliest_first = rows.having("system", *_RUNS, *_OF_A_TRIAL, "subset", None, "shard")
    found = [x for x in likeliest_first if x in names and rows.values(x, _MAX_VALUES) is not None]
    if not found or not (repeats := _repeats(rows, key)):
        return []
    left = _repeats(rows, [*key, *found])
    if 10 * left > repeats:  # A few rows may have been written twice.
        return []
    # Of two columns that would both do, the one of fewer values is likelier to be meant.
    for name in sorted(found, key=lambda x: (rows.roles[x] is not None, -rows.frame[x].n_unique())):
        if _repeats(rows, [*key, *(x for x in found if x != name)]) <= left + repeats // 100:
            found.remove(name)
    return found


def _repeats(rows: Rows, key: Sequence[str], mask: pl.Series | None = None) -> int:
    frame = rows.frame.select(dict.fromkeys(key).keys())
    frame = frame if mask is None else frame.filter(mask)
    return len(frame) - count_distinct(frame)


def _is_named_test(rows: Rows, name: str, trial: Sequence[str]) -> bool:
    """Whether a column that is named for systems or runs holds a whole test under each value."""
    role = rows.roles[name]
    is_part = role is None and name in rows.origins[name][0].source.path_columns and not rows.ids
    if not (is_part or role in ("system", "run")) or rows.values(name, _MAX_VALUES) is None:
        return False
    size = pl.col(REPEATS).sum() if REPEATS in rows.frame else pl.len()
    sizes = rows.frame.group_by(IS_POSITIVE, value=name).agg(size=size)
    values, classes = sizes["value"].n_unique(), sizes[IS_POSITIVE].n_unique()
    # A generator is named in one class only, and an image's own seed in a row or two.
    are_whole = (sizes["value"].unique_counts() == classes).sum()
    if are_whole < max(2, values / 2) or rows.count() < values * min(values, 10):
        return False
    shares = sizes.group_by("value").agg(pl.col("size").dot(IS_POSITIVE) / pl.col("size").sum())
    if np.ptp(shares["size"].to_numpy()) > 0.25:  # A column of decisions goes with the label.
        return False
    if is_part:  # Files of the same make-up are likely to list the same trials.
        return sizes.n_unique([IS_POSITIVE, "size"]) == classes and rows.count() >= 20 * values
    is_repeated = bool(trial) and _repeats(rows, trial) > _repeats(rows, [*trial, name])
    return not is_repeated or _are_same_trials(rows, name, trial)


def _are_same_trials(rows: Rows, name: str, trial: Sequence[str]) -> bool:
    """Ids that name an utterance and not a trial are positive for one enrolment only."""
    unlabelled = [x for x in trial if x != IS_POSITIVE]
    if _repeats(rows, unlabelled) == _repeats(rows, trial):
        return True
    others = rows.frame[name].n_unique() - 1
    shares = []
    for mask in _classes(rows):
        repeats = _repeats(rows, trial, mask)
        shares.append(repeats / ((int(mask.sum()) - repeats) * others))
    return min(shares) > 0.6


def _classes(rows: Rows) -> list[pl.Series]:
    """The negatives first."""
    return [mask for mask in (~rows.frame[IS_POSITIVE], rows.frame[IS_POSITIVE]) if mask.any()]


def _scores_again(rows: Rows, name: str, trial: Sequence[str]) -> bool:
    """Covers that are listed for each algorithm keep their scores, or have stegos of their own."""
    if (
        rows.roles[name] == "shard"
        and rows.frame[trial[0]].cast(pl.String).str.contains(r"^\d+$").all()
    ):
        return False  # Each part numbers its rows anew.
    classes = _classes(rows)
    repeats = [_repeats(rows, trial, mask) for mask in classes]
    has_new_scores = _repeats(rows, [*trial, *rows.outputs], classes[0]) < repeats[0]
    is_named = rows.roles[name] in _RUNS
    return all(repeats) and (has_new_scores or is_named) and _are_same_trials(rows, name, trial)


def joined_names(rows: Rows, columns: Sequence[str]) -> pl.Series:
    """One column of names for the combinations of several."""
    texts = [as_text(rows.frame[name]).fill_null("") for name in columns]
    if len(columns) > 1:
        texts = [f"{name}=" + text for name, text in zip(columns, texts, strict=True)]
    return pl.select(pl.concat_str(texts, separator=" ")).to_series()


def unstack(
    rows: Rows, systems: Sequence[System], stacking: Stacking, notes: list[Note]
) -> tuple[Rows, list[System]]:
    """A row for each trial, and a system for each value of the columns that tell systems apart."""
    names, own = joined_names(rows, stacking.systems), np.arange(len(rows.frame))
    first: NDArray[Any] = own
    if stacking.trial and not _repeats(rows, [*stacking.trial, *stacking.systems]):
        weights = [WEIGHT] if WEIGHT in rows.frame else []
        first = first_equal(rows.frame.select(*stacking.trial, *weights))
    is_first = first == own
    position = (is_first.cumsum() - 1)[first]
    found = []
    for name in _in_order(names.unique()):
        is_ours = (names == name).to_numpy()
        for system in systems:
            ours = is_ours if system.scored is None else is_ours & system.scored
            values = np.zeros(np.count_nonzero(is_first), system.values.dtype)
            scored = np.zeros(len(values), bool)
            values[position[ours]], scored[position[ours]] = system.values[ours], True
            title = name if len(systems) == 1 else f"{name}:{system.name}"
            mask = None if scored.all() else scored
            found.append(replace(system, name=title, values=values, scored=mask))
    notes.append(_stacking_note(stacking, found))
    # What differs from one system to the next says nothing of the trial.
    varying = [x for x in rows.free() if not rows.frame[x].equals(rows.frame[x].gather(first))]
    origins = {x: at for x, at in rows.origins.items() if x not in (*varying, *stacking.systems)}
    return replace(rows.keep(pl.Series(is_first)), origins=origins), found


def _in_order(names: pl.Series) -> list[str]:
    """Epoch 2 comes before epoch 10."""
    return sorted(names, key=lambda name: (re.sub(r"\d+", lambda x: x[0].zfill(20), name), name))


def _stacking_note(stacking: Stacking, systems: Sequence[System]) -> Note:
    values = {"columns": stacking.systems, "count": len(systems)}
    if all(system.scored is None for system in systems):
        template = (
            "The same trials are scored once for each value of {columns}, so these are evaluated "
            "as {count:,} systems. To pool them, give {--over:none}."
        )
        return Note("stacked_systems", template, values, only_explains=True)
    template = (
        "Each value of {columns} is evaluated as a system of its own, on its own rows, which may "
        "not be the same trials. To pool them, give {--over:none}."
    )
    return Note("stacked_systems", template, values)
