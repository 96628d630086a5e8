"""What a unit inherits from its rows: its class, conditions, sources and weight."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from lowfar.core.errors import InputError
from lowfar.core.notes import Note
from lowfar.core.units import Unit
from lowfar.evaluation.units.pooling import Units
from lowfar.reading.trials.table import Sources, Trials


def carried(rows: Trials, units: Units, unit: Unit, ignored: Collection[str]) -> Trials:
    """A trial for each unit, with one row's scores. A column that varies in one is dropped.

    A unit is positive if any of its rows is, and is then described by its positive rows.
    """
    is_mixed = np.logical_or.reduceat(rows.is_positive, units.starts)
    is_mixed &= ~np.logical_and.reduceat(rows.is_positive, units.starts)
    notes = (*rows.notes, *_notes(unit, units, np.count_nonzero(is_mixed)))
    if is_mixed.any():
        describes = rows.is_positive | ~is_mixed.repeat(units.sizes)
        rows, units = rows.subset(describes), Units(units.count(describes))

    varying = [x.name for x in rows.columns.drop(unit.per) if units.first_change(x) is not None]
    fixed = [rows.columns[x] for x in varying if x in rows.kept.values() and x not in ignored]
    if rows.weights is not None:
        (name, *_) = (use.name for use in rows.account.columns if use.role == "weight")
        fixed.append(pl.Series(name, rows.weights))
    sides = _shared_sources(rows.sources, units) if rows.sources else []
    units.check_uniform([*fixed, *sides], rows.columns[unit.per[0]])
    sources = None
    if rows.sources and sides:
        columns, codes = tuple(x.name for x in sides), tuple(x.to_numpy() for x in sides)
        sources = replace(rows.sources, columns=columns, codes=codes)
    trials = replace(rows.without(varying), sources=sources).subset(units.starts)
    account = replace(rows.account, unit=unit)
    return replace(trials, id_columns=unit.per, account=account, notes=notes)


def check_negatives_are_left(units: Trials) -> None:
    if units.is_positive.all() and any(note.code == "mixed_units" for note in units.notes):
        raise InputError(
            "every_unit_positive",
            "Every {per} has a positive row, so {--per} leaves no negative trial. Add some that "
            "are wholly negative, or give {--per} a finer column.",
            per=units.id_columns,
        )


def _shared_sources(sources: Sources, units: Units) -> list[pl.Series]:
    """Sources that each lie within one unit say no more than the units do."""
    numbers, unit_of = units.starts.repeat(units.sizes), np.empty(len(sources.names), np.intp)
    shared = []
    for column, codes in zip(sources.columns, sources.codes, strict=True):
        unit_of[codes] = numbers
        if (unit_of[codes] != numbers).any():
            shared.append(pl.Series(column, codes))
    return shared


def _notes(unit: Unit, units: Units, mixed: object) -> Iterator[Note]:
    if mixed:
        yield Note(
            "mixed_units",
            "For {count:# value|# values} of {per}, only some rows are positive. Each of those "
            "trials counts as positive.",
            {"count": mixed, "per": unit.per},
        )
    small, large = np.quantile(units.sizes, [0.1, 0.9], method="nearest").tolist()
    if unit.top and not unit.hop and large > 2 * small:
        yield Note(
            "uneven_units",
            "Some trials have {small:# row|# rows} or fewer, and others {large:,} or more. "
            "{--pool:{pool}} favours the large ones, which are {@flagged} more often.",
            {"small": small, "large": large, "pool": unit.pool},
        )
