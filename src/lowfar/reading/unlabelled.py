"""Scores without labels, batch by batch."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

import polars as pl

from lowfar.options.declaration import Table
from lowfar.reading.formats.lazy_table import AS_STORED, Batch, Hints, LazyTable, WholeOnlyError
from lowfar.reading.formats.opening import open_source
from lowfar.reading.formats.parquet import ParquetBatch
from lowfar.reading.schema.inputs import resolve_inputs
from lowfar.reading.schema.request import Request
from lowfar.reading.schema.schema import Schema
from lowfar.reading.trials.derived import with_pattern
from lowfar.reading.trials.filter import note_unchecked, passes
from lowfar.reading.trials.gather import gather
from lowfar.reading.trials.job import Job
from lowfar.reading.trials.join import join
from lowfar.reading.trials.missing_scores import make_systems
from lowfar.reading.trials.numbers import to_condition
from lowfar.reading.trials.prepare import load, prepare
from lowfar.reading.trials.rows import Rows
from lowfar.reading.trials.summary_rows import without_summary
from lowfar.reading.trials.table import System


@dataclass(frozen=True)
class ScoredBatch:
    """The rows of a batch that pass the filter."""

    systems: tuple[System, ...]
    #: The ``keep`` columns as conditions, and the ``optional`` ones as text.
    conditions: pl.DataFrame
    #: The input's own columns, as written but for the scores. Empty unless they were asked for.
    table: pl.DataFrame
    #: The rows that were left out, by reason.
    left_out: Counter[str]


class Unlabelled:
    """A label that happens to be there is a column like any other."""

    def __init__(self, tables: Sequence[Table], request: Request) -> None:
        self.inputs = inputs = resolve_inputs(tables, request, _in_batches, labelled=False)
        self.name, self.systems = inputs.scores[0].source.name, inputs.systems
        #: The filter, typed or remembered, as ``--where`` would give it.
        self.conditions = [f"{name}={x}" for name, own in inputs.asked.where.items() for x in own]
        note_unchecked(job := Job(inputs))
        #: Reading adds to them.
        self.notes = job.notes

    def batches(self, *, all_columns: bool) -> Iterator[ScoredBatch]:
        """In order. Two are read at a time, since much of reading one keeps only one core busy."""
        first, *others = self.inputs.tables
        if others or first.class_label:
            job = Job(self.inputs, self.notes)
            yield _scored(_put_together(job), job, all_columns)
            return
        batches, pending = first.source.batches, deque[Future[ScoredBatch]]()
        last_of_file = {batch.name: batch for batch in batches}
        with ThreadPoolExecutor(max_workers=2) as pool:
            for batch in batches:
                is_last = batch is last_of_file[batch.name]
                pending.append(pool.submit(self._read, batch, all_columns, is_last))
                if len(pending) == 2:
                    yield pending.popleft().result()
            yield pending.popleft().result()

    def _read(self, batch: Batch, all_columns: bool, is_last: bool) -> ScoredBatch:
        job, is_parquet = Job(self.inputs, self.notes), isinstance(batch, ParquetBatch)
        may_sum_up, kind = is_last and not is_parquet, AS_STORED if is_parquet else pl.String
        others = kind if all_columns or may_sum_up else None
        table = _with_columns(self.inputs.scores[0], job, others)
        rows = prepare(batch.read(table.wanted), table)
        return _scored(without_summary([rows], job)[0] if may_sum_up else rows, job, all_columns)


def _in_batches(table: Table, name: str, hints: Hints) -> LazyTable:
    try:
        return open_source(table, name, hints, batched=True)
    except WholeOnlyError:
        return open_source(table, name, hints)


def _with_columns(table: Schema, job: Job, others: type[pl.DataType] | None) -> Schema:
    """The schema with no label, and with this type for the columns that are not needed, if any."""
    needed = {*table.outputs, *table.asked, *table.having("carrier", "claimed", "real")}
    if job.request.patterns:
        needed |= {*table.ids, *table.having("path")}
    loaded = dict.fromkeys(table.names, others) if others else {}
    loaded |= {name: pl.String for name in table.names if name in needed}
    return replace(table, label="", loaded=loaded | {x: table.loaded[x] for x in table.outputs})


def _put_together(job: Job) -> Rows:
    """A key only adds columns: a trial that it lacks must be judged all the same."""
    inputs = job.inputs
    loaded = {table: load(_with_columns(table, job, pl.String)) for table in inputs.tables}
    loaded |= {table: without_summary([loaded[table]], job)[0] for table in inputs.scores}
    plain = replace(job.request, options=replace(job.options, pattern=()))
    rows = gather(loaded, replace(job, inputs=replace(inputs, keys=(), request=plain)))
    for key in inputs.keys:
        rows = join(rows, loaded[key], job, union=False)
    return rows


def _scored(rows: Rows, job: Job, all_columns: bool) -> ScoredBatch:
    rows = with_pattern(rows, job, one_class=True) if len(rows.frame) else rows
    for name, values in job.asked.where.items():
        rows = job.keep(rows, passes(rows[name], values, rows.roles[name]), "where")
    rows = rows.with_columns(*map(rows.numbers, rows.outputs))
    systems = make_systems(rows, Job(job.inputs))  # The caller counts the missing scores.
    typed = [job.asked.kept[column] for column in job.request.keep]
    conditions = {name: rows.text(name) for name in job.asked.shown}
    conditions |= {name: to_condition(rows[name], rows.roles[name]) for name in typed}
    # In the score file's order, and then what a key or a pattern adds.
    own = {name: name for name in rows.names}
    own |= dict(zip(job.inputs.systems, rows.outputs, strict=True))
    order = dict.fromkeys([*job.inputs.scores[0].names, *own]) if all_columns else {}
    table = pl.DataFrame({name: rows[own[name]] for name in order if name in own})
    return ScoredBatch(tuple(systems), pl.DataFrame(conditions), table, job.left_out)
