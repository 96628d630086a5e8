"""The sums for the test of open columns: from what the first pass kept, or else by another."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from lowfar.core.arrays import Array
from lowfar.core.counts import positions
from lowfar.core.direction import Direction
from lowfar.core.sorting import sort_with_order
from lowfar.reading.open_columns import savage, sums
from lowfar.reading.open_columns.sums import BLOCKS, ClassRows, ColumnSums
from lowfar.reading.trials.numbers import to_condition
from lowfar.reading.trials.table import Trials
from lowfar.scale.load_or_stream import stream_of
from lowfar.scale.ranker import Ranker
from lowfar.scale.tables.passes import Summary, Task
from lowfar.scale.tables.sources import SourceCodes
from lowfar.scale.tables.table_stream import TableStream
from lowfar.wording.language import _

#: Beyond this many sums for a column, only some of its values, or of the sources, are followed.
MOST_SUMS = 500_000
_ENOUGH_FOR_KURTOSIS = 200_000


@dataclass(frozen=True)
class _Class:
    """One whose batches are read again, and ranked against its sample."""

    #: Its scores rise toward the class's errors.
    ranker: Ranker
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


def streamed_tallies(
    trials: Trials, directions: Sequence[Direction | None], columns: Sequence[str]
) -> Iterator[ColumnSums]:
    stream, classes, wanted = stream_of(trials), list[_Class](), defaultdict(list)
    assert isinstance(stream, TableStream)
    for own in sums.each_class(trials, directions):
        side, at = own.trials, own.system
        assert side.strata is not None
        strata, codes = side.strata[own.rows], sums.declared_codes(side, own.rows)
        ranker = Ranker.of(at, side.systems[at].values, directions[at] or "positive")
        ranker = replace(ranker, higher_means=own.higher_means)
        kept = [stream.strata[number] for number in strata]
        if BLOCKS in columns:
            yield from _of_first_rows(kept, codes, ranker)
            continue
        alike = [] if side.sources else [x for x in columns if x in side.columns]
        found = [_of_strata(own, kept, codes, ranker, side.columns[x][own.rows]) for x in alike]
        yield from filter(None, found)
        if others := [name for name in columns if name not in (x.column for x in found if x)]:
            samples = {x: stream.sample(ranker, strata[codes == x]) for x in set(codes.tolist())}
            size, is_two_sided = side.count(own.rows), side.sources and side.sources.columns[1:]
            large = samples if size > savage.MOST_SORTED else {}
            counted = {x: savage.count_levels(savage.levels_of(large[x])) for x in large}
            tables = {code: savage.savage_table(x) for code, x in counted.items()}
            for number, code in zip(strata.tolist(), codes.tolist(), strict=True):
                wanted[number].append((len(classes), code))
            stride = size // MOST_SUMS + 1 if is_two_sided else 1
            classes.append(_Class(ranker, others, samples, tables, stride))
    yield from _by_a_pass(stream, classes, wanted, trials.account.rows_used)


def _of_first_rows(kept: Sequence[Summary], codes: Array, ranker: Ranker) -> Iterator[ColumnSums]:
    """The blocks are cut from the rows with which each batch begins."""
    rows, blocks = sums.in_blocks(np.concatenate([x.lines for x in kept]).argsort())
    scores = ranker.ranked([x.first_scores[ranker.system] for x in kept])
    strata = codes.repeat([len(x.lines) for x in kept])
    return sums.ranked_sums(ranker.system, scores[rows], {"stratum": strata[rows]}, [blocks])


def _of_strata(
    own: ClassRows, kept: Sequence[Summary], codes: Array, ranker: Ranker, values: pl.Series
) -> ColumnSums | None:
    """For a column with one of these ``values`` in each stratum."""
    each, at = np.arange(len(kept)), ranker.system
    if all(x.is_whole for x in kept):
        rows = each.repeat([x.size for x in kept])
        scores = ranker.ranked([x.scores[at] for x in kept])
        return next(sums.ranked_sums(at, scores, {"stratum": codes[rows]}, [values[rows]]))
    counted = [x.levels[at] for x in kept if at in x.levels]
    if len(counted) < len(kept) or codes.max() >= savage.MOST_COUNTED:
        return None
    rows = each.repeat(list(map(len, counted)))
    return sums.level_sums(own, pl.concat(counted).with_columns(stratum=codes[rows]), values[rows])


def _by_a_pass(
    stream: TableStream, classes: Sequence[_Class], wanted: Mapping[int, object], rows_used: int
) -> Iterator[ColumnSums]:
    found: dict[tuple[int, str], list[pl.DataFrame]] = defaultdict(list)
    thinning: dict[tuple[int, str], int] = defaultdict(lambda: 1)

    def total(key: tuple[int, str]) -> pl.DataFrame:
        followed = pl.col("source" if stream.sources else "value").hash() % thinning[key] == 0
        return sums.added(cells.filter(followed) for cells in found[key])

    shared = classes, stream.sources
    for _table, more in stream.each_batch(_sums, shared, wanted, _("Testing columns")):
        for key, cells in more.items():
            found[key].append(cells)
            if sum(map(len, found[key])) > 2 * MOST_SUMS:
                found[key] = [total(key)]
                thinning[key] *= 2 if len(found[key][0]) > MOST_SUMS else 1
    for number, column in sorted(found):
        own, cells = classes[number], total((number, column))
        values, size = to_condition(cells["value"], None), int(cells["n"].sum())
        if sums.repeats(values, size) and not sums.is_measurement(values, rows_used):
            step = sum(map(len, own.samples.values())) // _ENOUGH_FOR_KURTOSIS + 1
            weighed = [own.savage(code, x[step // 2 :: step]) for code, x in own.samples.items()]
            kurtosis = savage.excess_kurtosis(np.concatenate(weighed))
            yield ColumnSums(column, own.ranker.system, cells.with_columns(values), kurtosis)


def _sums(
    shared: tuple[Sequence[_Class], SourceCodes | None], task: Task
) -> dict[tuple[int, str], pl.DataFrame]:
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
            ranked = pl.DataFrame({"score": scores, "savage": own.savage(code, scores)})
            ranked = ranked.with_columns(
                stratum=code, **dict(zip(("source", "other_source"), sides, strict=False))
            )
            for column in own.columns:
                found[number, column].append(sums.cell_sums(ranked, stratifier.text(rows, column)))
    return {key: sums.added(parts) for key, parts in found.items()}
