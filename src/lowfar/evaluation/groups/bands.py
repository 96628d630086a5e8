"""A number's values in bands, each open below and closed above."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Self, TypeAlias

import numpy as np
import polars as pl

from lowfar.core.arrays import Array, Floats
from lowfar.core.errors import InputError
from lowfar.reading.formats.cells import on_all_cores
from lowfar.reading.trials.numbers import to_condition
from lowfar.reading.trials.table import Trials

#: Rising. There is a band below the first and above the last, and no edges at all mean no bands.
Edges: TypeAlias = tuple[float, ...]

#: ``--by rate:each`` asks for a group for every value.
EACH = "each"
#: A measurement with more values than this is banded unasked.
MANY_VALUES = 40
_CHOSEN_BANDS = 6


class Band(str):
    """As a group's value it is its name, such as ``(0.05, 0.1]``."""

    low: float
    high: float
    #: The median of its trials, at which a figure draws it.
    middle: float

    @classmethod
    def between(cls, low: float, high: float, middle: float) -> Self:
        if low == -math.inf:
            band = cls(f"≤ {high:.15g}")
        elif high == math.inf:
            band = cls(f"> {low:.15g}")
        else:
            band = cls(f"({low:.15g}, {high:.15g}]")
        band.low, band.high, band.middle = low, high, middle
        return band


def parse_bands(asked: str | int) -> tuple[str | int, Edges | None]:
    """``rate:0,0.05,0.1`` as a column and its edges. A column's own name may hold a colon."""
    column, _, written = str(asked).rpartition(":")
    if column and written == EACH:
        return column, ()
    try:
        edges = tuple(map(float, written.split(",")))
    except ValueError:
        return asked, None
    if not column:
        return asked, None
    if not all(low < high for low, high in pairwise(edges)) or any(map(math.isnan, edges)):
        raise InputError(
            "edges_not_rising",
            "The edges of bands must rise, and {asked!r} has some that do not. Write them as in "
            "{--by:{column}:0,0.05,0.1}.",
            asked=asked,
            column=column,
        )
    return column, tuple(filter(math.isfinite, edges))


def column_of(asked: str | int) -> str | int:
    return parse_bands(asked)[0]


def split_bands(
    asked: Sequence[str | int],
) -> tuple[tuple[str | int, ...], Mapping[str | int, Edges]]:
    """The distinct columns, and the edges of those that were given some."""
    parsed = list(map(parse_bands, asked))
    columns = dict.fromkeys(column for column, _ in parsed)
    return tuple(columns), {column: edges for column, edges in parsed if edges is not None}


def as_measurement(cells: pl.Series) -> pl.Series:
    """Floats, also where the reader has kept 0.10 as text lest it be a version."""
    values = to_condition(cells, "rate") if cells.dtype == pl.String else cells
    if not values.dtype.is_numeric():
        raise InputError(
            "bands_of_text",
            "{column!r} holds more than numbers, so it cannot be cut into bands. Give "
            "{--by:{column}}.",
            column=values.name,
        )
    return (values if values.dtype.is_float() else values.cast(pl.Float64)).fill_nan(None)


def banded(cells: pl.Series, edges: Edges) -> tuple[pl.Series, dict[int, Band]]:
    """For each value the number of edges below it, and the band that each number stands for."""
    values, ends = as_measurement(cells), (-math.inf, *edges, math.inf)
    # In the column's own precision, or a 32-bit 0.1 would lie above the edge 0.1.
    numbers = pl.Series(edges, dtype=values.dtype).search_sorted(values, "left")
    numbers = numbers.set(values.is_null(), None)
    # Trials that the condition does not apply to would pull the first band's median to 0.
    medians = (
        pl.DataFrame({"number": numbers, "value": values})
        .drop_nulls()
        .group_by("number")
        .agg(pl.col("value").filter(pl.col("value") != 0).median().fill_null(0))
    )
    return numbers, {at: Band.between(ends[at], ends[at + 1], x) for at, x in medians.rows()}


def edges_for(trials: Trials, column: str) -> Edges:
    """Edges for a measurement with many values. Any other column gets none."""
    values = trials.columns[column]
    names_trials = (*trials.id_columns, *(trials.sources.columns if trials.sources else ()))
    if not values.dtype.is_numeric() or column in (*names_trials, *trials.conditions):
        return ()
    # Whole numbers may as well name speakers or devices, which have no order.
    may_be_names = column != trials.roles.get("rate")
    if may_be_names and values.dtype.is_integer():
        return ()
    distinct = on_all_cores(values, pl.first().unique()).drop_nulls().drop_nans()
    if len(distinct) <= MANY_VALUES or (may_be_names and (distinct == distinct.round()).all()):
        return ()
    numbers = values.cast(pl.Float64).to_numpy()
    counts = np.ones(len(numbers), np.int64) if trials.repeats is None else trials.repeats
    measured = np.isfinite(numbers) & (numbers != 0)
    return _even_edges(numbers[measured], counts[measured])


def _even_edges(values: Floats, counts: Array) -> Edges:
    """Round edges that share the trials out about evenly. ``counts`` trials have each value."""
    shares = np.linspace(0, 1, 2 * _CHOSEN_BANDS + 1)
    quantiles = np.quantile(values, shares, weights=counts, method="inverted_cdf").tolist()
    edges = (
        _roundest(quantiles[at], quantiles[at - 1], quantiles[at + 1])
        for at in range(2, 2 * _CHOSEN_BANDS, 2)
    )
    return tuple(sorted(set(edges)))


def _roundest(value: float, low: float, high: float) -> float:
    """``value`` with the fewest digits that move it less than half-way to either neighbour."""
    rounded = (float(f"{value:.{digits}g}") for digits in range(1, 16))
    return next((x for x in rounded if (low + value) / 2 <= x <= (value + high) / 2), value)
