"""Rows to units: which rows belong together, their pooled score, and what they agree on."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from lowfar.core.arrays import SCORES, Array, Floats, Mask, as_numbers
from lowfar.core.direction import orient
from lowfar.core.errors import InputError
from lowfar.core.sorting import sort_with_order
from lowfar.reading.trials.matching import first_equal
from lowfar.reading.trials.table import System

#: How far times that were rounded, or read off a clock, may stray from the hop on average.
_TIME_ERROR = 0.02
_SAMPLE = 100_000
_ROW = "\0row"


@dataclass(frozen=True)
class Units:
    """Runs of neighbouring rows."""

    #: The rows in each.
    sizes: Array

    @cached_property
    def starts(self) -> Array:
        return np.asarray(self.sizes.cumsum() - self.sizes)

    def count(self, rows: Mask) -> Array:
        return np.add.reduceat(rows, self.starts, dtype=np.intp)

    def first_change(self, column: pl.Series) -> int | None:
        """The first row that differs from the row before it in its unit, if one does."""
        changes = column.ne_missing(column.shift()).scatter(self.starts, False)
        return changes.arg_max() if changes.any() else None

    def check_uniform(self, columns: Iterable[pl.Series], names: pl.Series) -> None:
        """``names`` has the unit of each row."""
        for column in columns:
            if (row := self.first_change(column)) is not None:
                raise InputError(
                    "unit_not_uniform",
                    "The rows of {unit!r} make one trial, but have more than one {column}. To make "
                    "a trial of each, add {--per:{column}}.",
                    unit=names[row],
                    column=column.name,
                )

    def scored(self, system: System) -> tuple[Array, Array]:
        """The scores that a system has, and how many of them each unit has."""
        values = as_numbers(system.values, SCORES)
        if system.scored is None:
            return values, self.sizes
        return values[system.scored], self.count(system.scored)

    def split(self, system: System) -> list[Array]:
        values, sizes = self.scored(system)
        return np.split(values, sizes.cumsum()[:-1])

    def pooled(self, system: System, top: int | None) -> System:
        """The mean of decisions is a score: the share of the rows that are flagged."""
        values, sizes = self.scored(system)
        own, values = Units(sizes[sizes > 0]), orient(values, system.direction)
        if top == 1:
            found = orient(np.maximum.reduceat(values, own.starts), system.direction)
            found = found.astype(system.values.dtype)
        else:
            own, values = own._highest(values, top) if top else (own, values)
            found = own._means(orient(values, system.direction).astype(float, copy=False))
        pooled = np.zeros(len(sizes), found.dtype)
        pooled[sizes > 0] = found
        scored = None if sizes.all() else sizes > 0
        return replace(system, values=pooled, scored=scored, is_decision=found.dtype == bool)

    def _highest(self, values: Array, count: int) -> tuple["Units", Array]:
        rows = pl.DataFrame({"unit": self.starts.repeat(self.sizes), "score": values})
        best = (
            rows.set_sorted("unit").group_by("unit", maintain_order=True).agg(pl.all().top_k(count))
        )
        return Units(self.sizes.clip(0, count)), best["score"].explode().to_numpy()

    def _means(self, values: Floats) -> Floats:
        """Summed in a coarse and a fine part, so that the order of the rows breaks no tie."""
        least, most = (end.reduceat(values, self.starts) for end in (np.minimum, np.maximum))
        largest = max(most.max(), -least.min())
        if largest == math.inf:
            largest = np.abs(values).max(where=np.isfinite(values), initial=0)
        grid = 2.0 ** min(math.frexp(largest)[1] + int(self.sizes.max()).bit_length() + 1, 1000)
        with np.errstate(invalid="ignore"):
            part = values + grid
            part -= grid
            coarse = np.add.reduceat(part, self.starts)
            fine = np.add.reduceat(np.subtract(values, part, out=part), self.starts)
        if np.isnan(coarse).any():
            raise InputError(
                "unit_without_mean",
                "A trial has scores of both inf and -inf, which have no mean. Give {--pool:max}.",
            )
        means = np.where(np.isfinite(coarse), coarse + fine, coarse) / self.sizes
        return means.clip(least, most)  # Or three rows of 0.7 would fall short of 0.7.


def grouped(
    keys: pl.DataFrame, times: Sequence[pl.Series], hop: float | None
) -> tuple[Units, Array | None]:
    """The units of equal keys, and the order to put the rows in, if any.

    The first of ``times`` that holds numbers puts the frames of a recording in order.
    """
    if empty := keys[:, 0].null_count():
        raise InputError(
            "unit_unnamed",
            "{count:# row has|# rows have} an empty {column!r}, and so no trial to belong to. "
            "Fill that column in, or remove those rows.",
            count=empty,
            column=keys.columns[0],
        )
    # A lazy query compares neighbours without a copy of the keys.
    changes = pl.any_horizontal(pl.col(x).ne_missing(pl.col(x).shift()) for x in keys.columns)
    runs = keys.lazy().with_row_index(_ROW).filter(changes).collect()
    starts = runs.drop_in_place(_ROW).to_numpy().astype(np.intp)
    first, sizes = first_equal(runs), np.diff(starts, append=len(keys))
    numbers = (column.cast(pl.Float64, strict=False) for column in times)
    time = next((column for column in numbers if not column.has_nulls()), None)
    is_in_time = time is None or (time >= time.shift()).scatter(starts, True).all()
    order, is_first = None, first == np.arange(len(first))
    if not (is_in_time and is_first.all()):
        # By name: in shuffled rows the large units appear first, and would seem to be related.
        ranks = np.zeros(len(first), np.intp)
        ranks[is_first] = runs.filter(is_first).to_struct().rank("ordinal").to_numpy() - 1
        unit = ranks[first].repeat(sizes)
        order = sort_with_order(unit)[1] if time is None else np.lexsort([time.to_numpy(), unit])
        sizes = np.bincount(unit)
    units = Units(sizes)
    if hop and time is not None:
        _check_steps(time if order is None else time.gather(order), units, hop)
    return units, order


def _check_steps(time: pl.Series, units: Units, hop: float) -> None:
    """Hours are counted in rows, so frames that are left out or repeated would falsify them."""
    times, steps = time.to_numpy(), len(time) - len(units.sizes)
    step = (times[units.starts + units.sizes - 1] - times[units.starts]).sum() / (steps or 1)
    # Seconds and milliseconds advance by the hop, and numbers of frames or samples by a whole step.
    usual = time.head(_SAMPLE).diff().replace(0, None).drop_nulls().round(6).mode().min()
    whole = usual if isinstance(usual, float) and usual.is_integer() else 0
    if not any(math.isclose(step, x, rel_tol=_TIME_ERROR) for x in (0, hop, 1000 * hop, whole)):
        raise InputError(
            "frames_and_hop",
            "Frames should be {hop:g} s apart, but {column!r} advances by {step:.3g} a row on "
            "average. Correct {--hop}, or give each frame exactly one row. To keep frames "
            "without a score, give {--missing:reject}.",
            hop=hop,
            column=time.name,
            step=step,
        )
