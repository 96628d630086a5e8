"""Sums of Savage scores piece by piece, with each piece ranked against its class's sample."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import polars as pl

from lowfar.core.arrays import Array
from lowfar.core.counts import positions
from lowfar.core.sorting import sort_with_order
from lowfar.reading.open_columns import savage, sums
from lowfar.reading.open_columns.sums import ColumnSums
from lowfar.reading.trials.numbers import to_condition
from lowfar.reading.trials.table import Trials
from lowfar.scale.ranker import Ranker
from lowfar.scale.tables.passes import Task
from lowfar.scale.tables.sources import SourceCodes

#: Beyond this many sums for a column, only some of its values, or of the sources, are followed.
MOST_SUMS = 500_000
_ENOUGH_FOR_KURTOSIS = 200_000
#: Sums by a class's number and a column.
Piece: TypeAlias = dict[tuple[int, str], pl.DataFrame]


@dataclass(frozen=True)
class SampledClass:
    number: int
    #: Its scores rise toward the class's errors.
    ranker: Ranker
    #: Those that must be read from the batches.
    columns: Sequence[str]
    #: Sorted, for each combination of the declared conditions.
    samples: Mapping[int, Array]
    #: For those of a large class: the Savage score of each level, if the levels tell enough.
    tables: Mapping[int, Array | None]
    #: Pairs of sources are about as many as the trials, so only one in so many is followed.
    stride: int

    def savage(self, stratum: int, scores: Array) -> Array:
        if (table := self.tables.get(stratum)) is not None:
            return table.take(savage.levels_of(scores))
        ordered, order = sort_with_order(scores)
        below, through = positions(self.samples[stratum], ordered)
        found = np.empty(len(scores))
        found[order] = savage.savage((below + through + 1) / 2, len(self.samples[stratum]))
        return found

    def sums(
        self, stratum: int, scores: Array, sides: Sequence[Array], columns: Iterable[pl.Series]
    ) -> Piece:
        sources = dict(zip(("source", "other_source"), sides, strict=False))
        rows = pl.DataFrame({"score": scores, "savage": self.savage(stratum, scores), **sources})
        rows = rows.with_columns(stratum=stratum)
        return {(self.number, column.name): sums.cell_sums(rows, column) for column in columns}


def of_batch(shared: tuple[Sequence[SampledClass], SourceCodes | None], task: Task) -> Piece:
    (classes, sources), stratifier = shared, task.stratifier
    found = defaultdict(list)
    names = [name for own in classes for name in own.columns] + (sources.names if sources else [])
    for wanted, stratum in task.read(stratifier.positions(names)):
        for number, code in wanted:
            own, rows = classes[number], stratum.rows
            if sources and own.stride > 1:
                rows = rows.filter(sources.of(stratifier, rows, 1)[0] % own.stride == 0)
            name = stratifier.outputs[own.ranker.system].name
            scores = own.ranker.ranked([rows[name].to_numpy(writable=True)])
            sides = sources.of(stratifier, rows) if sources else []
            values = (stratifier.text(rows, column) for column in own.columns)
            for key, cells in own.sums(code, scores, sides, values).items():
                found[key].append(cells)
    return {key: sums.added(parts) for key, parts in found.items()}


def added(
    pieces: Iterable[Piece], classes: Sequence[SampledClass], trials: Trials
) -> Iterator[ColumnSums]:
    found: dict[tuple[int, str], list[pl.DataFrame]] = defaultdict(list)
    thinning: dict[tuple[int, str], int] = defaultdict(lambda: 1)

    def total(key: tuple[int, str]) -> pl.DataFrame:
        followed = pl.col("source" if trials.sources else "value").hash() % thinning[key] == 0
        return sums.added(cells.filter(followed) for cells in found[key])

    for piece in pieces:
        for key, cells in piece.items():
            found[key].append(cells)
            if sum(map(len, found[key])) > 2 * MOST_SUMS:
                found[key] = [total(key)]
                thinning[key] *= 2 if len(found[key][0]) > MOST_SUMS else 1
    for number, column in sorted(found):
        own, cells = classes[number], total((number, column))
        values, size = to_condition(cells["value"], None), int(cells["n"].sum())
        if sums.repeats(values, size) and not sums.is_measurement(values, trials.account.rows_used):
            step = sum(map(len, own.samples.values())) // _ENOUGH_FOR_KURTOSIS + 1
            weighed = [own.savage(code, x[step // 2 :: step]) for code, x in own.samples.items()]
            kurtosis = savage.excess_kurtosis(np.concatenate(weighed))
            yield ColumnSums(column, own.ranker.system, cells.with_columns(values), kurtosis)
