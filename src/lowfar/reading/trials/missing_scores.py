"""Systems' outputs and trial weights as arrays, and what becomes of trials without a score."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lowfar.core.errors import InputError, counted, listing
from lowfar.core.notes import Note
from lowfar.reading.options import InputOptions
from lowfar.reading.sources.cells import EXTENSION, is_gap
from lowfar.reading.trials.rows import Rows, output_column
from lowfar.reading.trials.table import System

_REMEDY = "Give --missing drop to leave such trials out, or --missing reject to never flag them."
_MAX_CARRIERS = 12


def make_systems(
    rows: Rows, carrier: str | None, options: InputOptions, notes: list[Note]
) -> tuple[list[System], NDArray[np.bool_] | None]:
    """The systems, and the rows to keep if ``--missing drop`` leaves some to no system."""
    systems, drops = [], False
    for i, (name, is_decision) in enumerate(rows.systems.items()):
        column = output_column(i)
        output = rows.frame[column]
        values = (
            output.fill_null(False if is_decision else 0) if output.has_nulls() else output
        ).to_numpy()
        if not output.has_nulls() and not (output.dtype.is_float() and np.isnan(values.min())):
            systems.append(System(name, values, is_decision))
            continue
        gaps = is_gap(output)
        if gaps.all():
            raise InputError(
                f"{name} has no score for any of these trials in {rows.files(column)}."
            )
        skipped = _unscored_carriers(rows, carrier, gaps, name, notes)
        scattered = gaps & ~skipped
        if scattered.any():
            notes.append(_settle(rows, column, scattered, name, options))
            if options.missing == "reject":
                values = _rejected(values, scattered.to_numpy(), options)
            else:
                skipped, drops = gaps, True
        scored = ~skipped.to_numpy() if skipped.any() else None
        systems.append(System(name, values, is_decision, scored))
    masks = [system.scored for system in systems if system.scored is not None]
    return systems, np.any(masks, axis=0) if drops and len(masks) == len(systems) else None


def _unscored_carriers(
    rows: Rows, carrier: str | None, gaps: pl.Series, system: str, notes: list[Note]
) -> pl.Series:
    """The rows of carriers that a system does not handle at all."""
    if carrier is None:
        return gaps & False
    column = rows.frame[carrier]
    kinds = column.unique().drop_nulls()
    if len(kinds) > _MAX_CARRIERS or kinds.cast(pl.String).str.contains(EXTENSION).any():
        return gaps & False  # These are single covers, not kinds such as image and audio.
    skipped = ~column.is_in(column.filter(~gaps).unique().implode()).fill_null(True)
    if skipped.any():
        notes.append(
            Note(
                "carrier_not_scored",
                "{system} scored no trial whose {column} is {values}, and is evaluated on the "
                "rest.",
                {
                    "system": system,
                    "column": carrier,
                    "values": listing(column.filter(skipped).unique().sort()),
                },
            )
        )
    return skipped


def _settle(rows: Rows, column: str, gaps: pl.Series, system: str, options: InputOptions) -> Note:
    values = {"system": system, "count": rows.count(gaps)}
    if options.missing == "drop":
        template = "{system} is evaluated without {count:# trial|# trials} that it did not score."
        return Note("missing_dropped", template, values)
    if options.missing == "reject":
        template = (
            "{system} gets the least suspicious score on {count:# trial|# trials} that it did not "
            "score."
        )
        return Note("missing_rejected", template, values)
    if not (absent := gaps & rows.is_absent(column)).any():
        rows.refuse(column, gaps, f"is not a score. {_REMEDY}")
    raise InputError(
        f"{rows.files(column)} has no score for {counted(int(absent.sum()), 'trial')}: "
        f"{listing(rows.trial_names(absent))}. {_REMEDY}"
    )


def _rejected(values: NDArray[Any], gaps: NDArray[np.bool_], options: InputOptions) -> NDArray[Any]:
    if values.dtype == bool:
        return values
    lowest = options.higher_means != "negative"
    if values.dtype.kind != "f" and max(int(values.max()), -int(values.min())) > 2**53:
        limits = np.iinfo(values.dtype)
        return np.where(gaps, values.dtype.type(limits.min if lowest else limits.max), values)
    return np.where(gaps, -np.inf if lowest else np.inf, values)


def check_weights(rows: Rows, name: str) -> pl.Series:
    weights = rows.numbers(name).cast(pl.Float64)
    if (bad := ~(weights.is_finite() & (weights >= 0)).fill_null(False)).any():
        rows.refuse(name, bad, "is not a weight. Weights are finite numbers, zero or more.")
    return weights
