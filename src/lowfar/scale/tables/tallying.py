"""A streamed table's sums for the test of open columns, if possible from what is kept of it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import polars as pl

from lowfar.core.direction import orient
from lowfar.reading.open_columns import savage, sums
from lowfar.reading.open_columns.sums import BLOCKS, ClassRows, ColumnSums
from lowfar.reading.trials.table import Trials
from lowfar.scale.load_or_stream import stream_of
from lowfar.scale.ranker import Ranker
from lowfar.scale.tables import piecewise_sums
from lowfar.scale.tables.piecewise_sums import Piece, SampledClass
from lowfar.scale.tables.table_stream import TableStream
from lowfar.wording.language import _


def streamed_tallies(trials: Trials, systems: int, columns: Sequence[str]) -> Iterator[ColumnSums]:
    """Only a column that varies within the strata, mostly, takes a pass of its own."""
    stream, sampled, wanted = stream_of(trials), list[SampledClass](), defaultdict(list)
    assert isinstance(stream, TableStream)
    held: list[Iterator[Piece]] = []
    for rows in sums.each_class(trials, systems):
        own = _StreamedClass(stream, rows)
        if BLOCKS in columns:
            yield from own.by_blocks()
            continue
        alike = [rows.trials.columns[x][rows.rows] for x in columns if x in rows.trials.columns]
        counted = list(filter(None, map(own.by_levels, alike)))
        yield from counted
        left = [name for name in columns if name not in (x.column for x in counted)]
        if not left:
            continue
        of_runs = [x for x in alike if x.name in left and own.is_held]
        read = [name for name in left if name not in (x.name for x in of_runs)]
        sampled.append(own.sampled(len(sampled), read))
        held += [own.by_runs(sampled[-1], of_runs)] if of_runs else []
        for stratum, code in zip(own.strata, own.codes, strict=True) if read else ():
            wanted[int(stratum)].append((sampled[-1].number, int(code)))
    shared, title = (sampled, stream.sources), _("Testing columns")
    batches = stream.each_batch(piecewise_sums.of_batch, shared, wanted, title)
    yield from piecewise_sums.added(chain(*held, (x for _table, x in batches)), sampled, trials)


class _StreamedClass:
    """Its methods take columns that have one value for each of its strata."""

    def __init__(self, stream: TableStream, rows: ClassRows) -> None:
        trials, system = rows.trials, rows.trials.systems[rows.system]
        assert trials.strata is not None
        self._stream, self._rows = stream, rows
        self.strata, self.codes = trials.strata[rows.rows], sums.declared_codes(trials, rows.rows)
        self._kept = [stream.strata[at] for at in self.strata]
        self._as_measured = Ranker.of(rows.system, system.values, system.direction)
        self._ranker = replace(self._as_measured, higher_means=rows.higher_means)
        #: With sources, one pass collects both classes.
        others = [trials.strata[trials.is_positive == x] for x in (True, False)]
        self._together = others if trials.sources else [self.strata]
        #: Whether the evaluation holds all of its trials, in memory or on disk.
        self.is_held = bool(trials.sources) or all(x.is_whole for x in self._kept)

    def by_blocks(self) -> Iterator[ColumnSums]:
        """They are cut from the rows with which each batch begins."""
        rows, blocks = sums.in_blocks(np.concatenate([x.lines for x in self._kept]).argsort())
        scores = self._ranker.ranked([x.first_scores[self._rows.system] for x in self._kept])
        keys = {"stratum": self.codes.repeat([len(x.lines) for x in self._kept])[rows]}
        return sums.ranked_sums(self._rows.system, scores[rows], keys, [blocks])

    def by_levels(self, values: pl.Series) -> ColumnSums | None:
        counted = [x.levels[self._rows.system] for x in self._kept if self._rows.system in x.levels]
        if self.is_held or len(counted) < len(values) or self.codes.max() >= savage.MOST_COUNTED:
            return None
        strata = np.arange(len(counted)).repeat(list(map(len, counted)))
        together = pl.concat(counted).with_columns(stratum=self.codes[strata])
        return sums.level_sums(self._rows, together, values[strata])

    def by_runs(self, sampled: SampledClass, columns: Sequence[pl.Series]) -> Iterator[Piece]:
        measured = self._as_measured
        self._stream.prepare(measured, self._together, [True] * len(self._together))
        for at, stratum in enumerate(self.strata):
            run = self._stream.runs[measured.system, stratum].held()
            rows = run.sources[0] % sampled.stride == 0 if run.sources else slice(None)
            as_read = orient(run.values[rows], measured.higher_means)
            scores = orient(as_read, self._rows.higher_means)
            values = [column.new_from_index(at, len(scores)) for column in columns]
            yield sampled.sums(int(self.codes[at]), scores, [x[rows] for x in run.sources], values)

    def sampled(self, number: int, columns: Sequence[str]) -> SampledClass:
        samples = {
            code: self._stream.sample(self._ranker, self.strata[self.codes == code])
            for code in set(self.codes.tolist())
        }
        size, sources = self._rows.trials.count(self._rows.rows), self._rows.trials.sources
        stride = size // piecewise_sums.MOST_SUMS + 1 if sources and sources.columns[1:] else 1
        large = samples if size > savage.MOST_SORTED else {}
        counted = {code: savage.count_levels(savage.levels_of(x)) for code, x in large.items()}
        tables = {code: savage.savage_table(x) for code, x in counted.items()}
        return SampledClass(number, self._ranker, columns, samples, tables, stride)
