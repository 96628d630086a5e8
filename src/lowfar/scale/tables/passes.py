"""The work done on batches, in a thread or on a Dask worker. What it returns adds up."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lowfar.core.arrays import Array
from lowfar.reading.formats.lazy_table import PART, Batch, file_changed
from lowfar.reading.open_columns.savage import count_levels, levels_of
from lowfar.reading.trials.rows import STRATUM
from lowfar.scale.queries import Answer, Answers, Query, add_answers
from lowfar.scale.ranker import Ranker
from lowfar.scale.sorted_runs import Run
from lowfar.scale.spill import DiskArray
from lowfar.scale.tables.sources import SourceCodes
from lowfar.scale.tables.strata import Stratifier, Stratum

#: A label with at most this share of a batch is kept whole, in case it is the smaller class.
_RARE_SHARE = 1 / 16
USUAL_LEVELS = 4096


@dataclass(frozen=True)
class Task:
    """A batch to read, and after the first pass what is known and wanted of it."""

    batch: Batch
    stratifier: Stratifier
    checksum: int = 0
    #: By the key of each stratum that the pass reads: what it needs to know of that stratum.
    wanted: Mapping[tuple[str, ...], Any] = field(default_factory=dict)

    def read(self, also: Collection[int] = ()) -> list[tuple[Any, Stratum]]:
        strata, checksum = self.stratifier.read(self.batch, also)
        if checksum != self.checksum:
            raise file_changed(self.batch.name)
        return [(self.wanted[x.key], x) for x in strata if x.key in self.wanted]


class Sampling(NamedTuple):
    """How much the first pass keeps: every so-manyth score, and this share of the first rows."""

    stride: int
    first: float

    def first_rows(self, lines: Array) -> Array:
        """By line, and not by count, so that strata that mingle all end at one row."""
        start, end = int(lines.min()), int(lines.max())
        early = np.flatnonzero(lines <= start + int((end - start) * self.first))
        return early[: 2 * math.ceil(len(lines) * self.first)]


@dataclass
class Summary:
    """What the first pass keeps of a stratum."""

    key: tuple[str, ...]
    size: int
    is_faulty: bool
    #: For each system: all its scores as read, or an even sample of them.
    scores: list[Array]
    #: Its first rows, or all: where they stand in the file, and each system's scores.
    lines: Array
    first_scores: list[Array]
    #: By system, where the scores are sampled: the counts of all their levels.
    levels: dict[int, pl.DataFrame]
    #: The hash of every row's id, if those are wanted.
    ids: Array | DiskArray

    @property
    def is_whole(self) -> bool:
        return len(self.scores[0]) == self.size

    def thin(self, sampling: Sampling) -> None:
        if self.is_whole:
            self.scores = [x[:: sampling.stride].copy() for x in self.scores]
            first = sampling.first_rows(self.lines)
            self.lines, *self.first_scores = (x[first] for x in (self.lines, *self.first_scores))


def summarise(sampling: Sampling, task: Task) -> tuple[list[Summary], pl.DataFrame | None, int]:
    """Each stratum's summary; the rows of its least and greatest scores; and a checksum."""
    stratifier = task.stratifier
    strata, checksum = stratifier.read(task.batch, stratifier.others)
    labels = Counter[tuple[str, ...]]()
    for stratum in strata:
        labels[stratum.key[:1]] += stratum.size
    summaries, extremes = [], []
    for number, stratum in enumerate(strata):
        is_whole = sampling.stride == 1 or labels[stratum.key[:1]] <= _RARE_SHARE * labels.total()
        scores = [stratum.numbers(column.name) for column in stratifier.outputs]
        summaries.append(_summary(stratum, task, scores, Sampling(1, 1) if is_whole else sampling))
        ends = [int(at) for x in scores for at in (x.argmin(), x.argmax())]
        extremes.append(stratum.at(ends).with_columns(pl.lit(number, pl.Int64).alias(STRATUM)))
    rows = stratifier.as_read(pl.concat(extremes), task.batch) if strata else None
    return summaries, rows, checksum


def _summary(stratum: Stratum, task: Task, scores: list[Array], sampling: Sampling) -> Summary:
    stratifier = task.stratifier
    start = 0 if stratifier.lines else task.batch.number * PART
    lines = stratum.column(stratifier.order).fill_null(0).to_numpy()  # A key may lack the trial.
    first = sampling.first_rows(lines)
    sample = [x[:: sampling.stride].copy() for x in scores]
    # Their counts then take no more memory than the sample does.
    is_counted = sampling.stride > 1 and len(sample[0]) >= USUAL_LEVELS
    counted = (at for at, x in enumerate(scores) if is_counted and not np.isnan(x[0]))
    return Summary(
        stratum.key,
        stratum.size,
        stratum.is_faulty,
        scores=sample,
        lines=lines[first].astype(np.int64) + start,
        first_scores=sample if sampling.stride == 1 else [x[first] for x in scores],
        levels={at: count_levels(levels_of(scores[at])) for at in counted},
        ids=stratifier.id_hashes(stratum.rows) if stratifier.ids else np.empty(0, np.uint64),
    )


def gather(shared: tuple[Ranker, SourceCodes | None], task: Task) -> dict[int, Run]:
    """Each wanted stratum's trials, with their sources and weights."""
    (ranker, sources), stratifier, runs = shared, task.stratifier, {}
    for number, stratum in task.read(stratifier.positions(sources.names if sources else ())):
        columns = [ranker.ranked([stratum.numbers(stratifier.outputs[ranker.system].name)])]
        columns += sources.of(stratifier, stratum.rows) if sources else []
        columns += [stratum.numbers(stratifier.weight.name)] if stratifier.weight else []
        runs[number] = Run.sort(columns, is_weighted=stratifier.weight is not None)
    return runs


def count(asked: Mapping[int, tuple[Ranker, Query]], tasks: Sequence[Task]) -> Answers:
    """Several batches at a time, so that a cluster sends back one answer for them all."""
    total: Answers = {}
    for task in tasks:
        classes = defaultdict(list)
        for keys, stratum in task.read():
            for key in keys:
                classes[key].append(stratum)
        for key, strata in classes.items():
            ranker, query = asked[key]
            name = task.stratifier.outputs[ranker.system].name
            scores = ranker.ranked([stratum.numbers(name) for stratum in strata])
            scores.sort()
            add_answers(total, {key: Answer.of(query, scores)})
    return total
