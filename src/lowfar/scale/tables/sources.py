"""The source of every row. The reader names the sources, from one row of each."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from lowfar.core.arrays import Array
from lowfar.scale.tables.strata import Stratifier

#: For each side of a trial, the columns of which the first filled one holds its source.
Sides = Sequence[Sequence[str]]


def source_cells(sides: Sides, stratifier: Stratifier, rows: pl.DataFrame) -> list[pl.Series]:
    return [
        pl.select(pl.coalesce(*(stratifier.text(rows, name) for name in names), pl.lit("")))
        .to_series()
        .alias(f"side {at}")
        for at, names in enumerate(sides)
    ]


@dataclass(frozen=True)
class SourceCodes:
    sides: Sides
    #: For each side, every distinct cell, and the code that the reader gave its source.
    lookups: Sequence[tuple[pl.Enum, Array]]

    @property
    def names(self) -> list[str]:
        return [name for names in self.sides for name in names]

    def of(self, stratifier: Stratifier, rows: pl.DataFrame, most: int = 2) -> list[Array]:
        sides = zip(source_cells(self.sides[:most], stratifier, rows), self.lookups, strict=False)
        return [
            codes.take(side.cast(cells).to_physical().to_numpy()) for side, (cells, codes) in sides
        ]
