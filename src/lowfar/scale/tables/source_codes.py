"""The sources of every row, named as those of the miniature were."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from lowfar.core.arrays import Array
from lowfar.reading.trials.clusters import crossed_names, speakers_in
from lowfar.reading.trials.table import Sources
from lowfar.scale.tables.obstacles import cannot_stream
from lowfar.wording.language import Phrase


@dataclass(frozen=True)
class SourceColumns:
    sides: Sequence[str]
    #: For a column of covers, the id that stands in where it is empty: a cover is its own cover.
    own_ids: Mapping[str, str]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.sides, *self.own_ids.values()]))

    def cells(self, text: pl.DataFrame) -> list[pl.Series]:
        """Of each side. Empty cells count as one source."""
        filled = (text[x].fill_null(text[self.own_ids.get(x, x)]) for x in self.sides)
        return [column.fill_null("") for column in filled]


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

    def of(self, cells: Sequence[pl.Series]) -> list[Array]:
        """For each side, the code of each cell. One of a row that is not used gets any code."""
        found = []
        for side, (known, codes) in zip(cells, self.lookups, strict=True):
            places = side.cast(pl.Enum(known), strict=False).to_physical().fill_null(0)
            found.append(codes.gather(places).to_numpy())
        return found


def _speakers(cells: Sequence[pl.Series], pattern: str) -> list[pl.Series]:
    speakers = speakers_in(pl.concat(cells), pattern)
    if speakers is None:
        raise cannot_stream(Phrase("ids of which only some hold their speaker"))
    return [speakers[: len(cells[0])], speakers[len(cells[0]) :]]
