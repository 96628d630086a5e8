"""The sources of every row, named as those of the miniature were."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from lowfar.core.arrays import Array
from lowfar.reading.trials.clusters import crossed_names, named_sources, speakers_in
from lowfar.reading.trials.rows import Rows
from lowfar.reading.trials.table import Sources
from lowfar.scale.tables.obstacles import cannot_stream
from lowfar.wording.language import Phrase


@dataclass(frozen=True)
class SourceColumns:
    sides: Sequence[str]
    roles: Mapping[str, str | None]
    #: The id, where it stands in for an empty cover.
    ids: Sequence[str]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.sides, *self.ids]))

    def cells(self, text: pl.DataFrame) -> list[Sources]:
        """For each side, the distinct cells of some rows, and which of them each row has."""
        rows = Rows(text, {}, self.roles, None, self.ids)
        return [named_sources(rows, [side]) for side in self.sides]


@dataclass(frozen=True)
class SourceCodes:
    columns: SourceColumns
    #: For each side, every distinct cell, and the position of its source in ``names``.
    lookups: Sequence[tuple[pl.Series, pl.Series]]
    names: pl.Series

    @classmethod
    def like(
        cls, model: Sources, columns: SourceColumns, cells: Sequence[pl.Series]
    ) -> "SourceCodes":
        """``cells`` are the distinct ones of each side."""
        if model.are_crossed:
            own = [crossed_names(*side) for side in zip(columns.sides, cells, strict=True)]
            names = pl.concat(side.sort() for side in own)
        else:
            own = _speakers(cells, model.speaker_pattern) if model.speaker_pattern else list(cells)
            names = pl.concat(own).unique().sort()
        codes = pl.int_range(len(names), dtype=pl.UInt32, eager=True)
        lookups = [(x, y.replace_strict(names, codes)) for x, y in zip(cells, own, strict=True)]
        return cls(columns, lookups, names.alias("source"))

    def of_cells(self, side: int, cells: pl.Series) -> Array:
        """A cell of rows that are not used gets any code."""
        return cells.replace_strict(
            *self.lookups[side], default=0, return_dtype=pl.UInt32
        ).to_numpy()

    def of(self, text: pl.DataFrame) -> list[Array]:
        """For each side, the code of each row."""
        found = enumerate(self.columns.cells(text))
        return [np.take(self.of_cells(side, own.names), own.codes[0]) for side, own in found]


def _speakers(cells: Sequence[pl.Series], pattern: str) -> list[pl.Series]:
    speakers = speakers_in(pl.concat(cells), pattern)
    if speakers is None:
        raise cannot_stream(Phrase("ids of which only some hold their speaker"))
    return [speakers[: len(cells[0])], speakers[len(cells[0]) :]]
