"""A number's values in bands, each open below and closed above."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Self, TypeAlias

import numpy as np
import polars as pl

from lowfar.core.arrays import Floats
from lowfar.core.errors import InputError

#: Rising. There is a band below the first and above the last, and no edges at all mean no bands.
Edges: TypeAlias = tuple[float, ...]

#: ``--by rate:each`` asks for a group for every value.
EACH = "each"
_CHOSEN_BANDS = 6


class Band(str):
    """As a group's value it is its name, such as ``(0.05, 0.1]``."""

    low: float
    high: float
    #: The median of its trials, at which a figure draws it.
    middle: float

    @classmethod
    def between(cls, low: float, high: float, middle: float = math.nan) -> Self:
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


def bands_between(edges: Edges) -> list[Band]:
    return [Band.between(*ends) for ends in pairwise((-math.inf, *edges, math.inf))]


def band_numbers(values: pl.Series, edges: Edges) -> pl.Series:
    """Each value's position in ``bands_between(edges)``. An empty cell stays empty."""
    if not values.dtype.is_numeric():
        raise InputError(
            "bands_of_text",
            "{column!r} holds more than numbers, so it cannot be cut into bands. Give "
            "{--by:{column}}.",
            column=values.name,
        )
    values = values if values.dtype.is_float() else values.cast(pl.Float64)
    numbers = values.to_numpy()
    # In the column's own precision, or a 32-bit 0.1 would lie above the edge 0.1.
    positions = pl.Series(values.name, np.array(edges, numbers.dtype).searchsorted(numbers))
    return positions.set(pl.Series(np.isnan(numbers)), None)


def chosen_edges(values: Floats) -> Edges:
    """Round edges that share these values out about evenly."""
    values = values[np.isfinite(values)]
    shares = np.linspace(0, 1, 2 * _CHOSEN_BANDS + 1)
    quantiles = np.quantile(values, shares, method="inverted_cdf").tolist()
    edges = (
        _roundest(quantiles[at], quantiles[at - 1], quantiles[at + 1])
        for at in range(2, 2 * _CHOSEN_BANDS, 2)
    )
    return tuple(sorted(set(edges)))


def _roundest(value: float, low: float, high: float) -> float:
    """``value`` with the fewest digits that move it less than half-way to either neighbour."""
    rounded = (float(f"{value:.{digits}g}") for digits in range(1, 16))
    return next((x for x in rounded if (low + value) / 2 <= x <= (value + high) / 2), value)
