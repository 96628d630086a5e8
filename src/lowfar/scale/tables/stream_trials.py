"""Streamed tables as trials.

The reader is given a few real rows of every stratum, which say how many trials they stand for. So
a streamed table means what a loaded one does: the same label, filter, splits, notes and refusals.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from lowfar.core.notes import Note
from lowfar.options.declaration import several
from lowfar.reading.formats.cells import stacked
from lowfar.reading.formats.lazy_table import LINE, no_trials
from lowfar.reading.read import trials_from
from lowfar.reading.schema.inputs import Inputs
from lowfar.reading.schema.request import RUN
from lowfar.reading.schema.schema import Schema
from lowfar.reading.schema.vocabulary import SOURCES
from lowfar.reading.trials.rows import REPEATS, STRATUM, Rows
from lowfar.reading.trials.table import Trials
from lowfar.scale.runners import Runner
from lowfar.scale.tables import joining
from lowfar.scale.tables.evidence import Found, row_of_each_source, rows_of_repeated_ids
from lowfar.scale.tables.obstacles import cannot_stream, check_streamable
from lowfar.scale.tables.sources import Sides, SourceCodes, source_cells
from lowfar.scale.tables.streamed_table import StreamedTable, streamed_table
from lowfar.scale.tables.table_stream import TableStream
from lowfar.wording.language import Phrase

_ASSUMED_BATCH_ROWS = 1_000_000


def stream_trials(inputs: Inputs, runner: Runner) -> tuple[Trials, TableStream]:
    """Trials with a row for each stratum, and the stream that has their scores."""
    check_streamable(inputs)
    rows = [x.source.rows or len(x.source.batches) * _ASSUMED_BATCH_ROWS for x in inputs.tables]
    first = inputs.tables[0]
    if inputs.joins:  # The join compares all the ids itself.
        runner, pieces = joining.THREADS, joining.joined(inputs, max(rows), runner)
        tables = [streamed_table(inputs.tables, pieces, inputs.asked, first, checks_ids=False)]
    else:
        tables = [
            streamed_table([x], x.source.batches, part.asked, first, checks_ids=True)
            for part in filter(None, (inputs, inputs.validation))
            for x in part.scores
        ]
    stream = TableStream(runner)
    reading = _Reading(inputs, stream)
    trials = reading.with_rows(stream.first_pass(tables, max(rows) if inputs.joins else sum(rows)))
    options = inputs.request.options
    # Once repeats are declared harmless, an id matters only as a leak.
    may_repeat = several(options.cluster) == ["none"] or (options.over == "none" and trials.sources)
    if any(table.stratifier.ids for table in tables) and (trials.validation or not may_repeat):
        trials = reading.with_rows(rows_of_repeated_ids(stream, trials))

    # A few rows may not show which of these the reader will take.
    named = [x for table in inputs.tables for x in table.having(*SOURCES)]
    named = [] if options.cluster else list(dict.fromkeys(named))
    if columns := [*named, *(trials.sources.columns if trials.sources else ())]:
        sides = _sides(list(dict.fromkeys(columns)), trials)
        trials = reading.with_rows(row_of_each_source(stream, trials, sides, len(named)))
    if trials.sources:
        stream.sources = reading.source_codes(_sides(trials.sources.columns, trials))
    return _noted(_of_strata(trials, tables, stream), tables, trials.roles.get("cover_id")), stream


def _sides(columns: Sequence[str], trials: Trials) -> Sides:
    """A cover is its own cover."""
    own = () if trials.id_columns[1:] else trials.id_columns
    return [[x, *own] if x == trials.roles.get("cover_id") else [x] for x in columns]


class _Reading:
    """The rows that have been found for the reader, and what it last made of them."""

    def __init__(self, inputs: Inputs, stream: TableStream) -> None:
        self._inputs, self._stream = inputs, stream
        self._rows: dict[StreamedTable, pl.DataFrame] = {}
        self._trials: Trials

    def with_rows(self, more: Found) -> Trials:
        found = defaultdict(list, {table: [rows] for table, rows in self._rows.items()})
        for table, rows in more:
            found[table].append(rows)
        sizes = pl.Series([stratum.size for stratum in self._stream.strata], dtype=pl.Int64)
        loaded: dict[Schema, Rows] = {}
        start, stratum = 0, pl.col(STRATUM)
        for table, frames in found.items():
            rows = self._rows[table] = stacked(frames).unique(LINE, maintain_order=True)
            rest = sizes.gather(rows[STRATUM]) - pl.len().over(stratum)
            repeats = pl.when(stratum.is_first_distinct()).then(rest + 1).otherwise(1)
            # The reader carries this column along, so it can tell which row each trial was.
            numbers = pl.int_range(start, start := start + len(rows))
            loaded.update(table.loaded(rows.with_columns(**{REPEATS: repeats, STRATUM: numbers})))
        if empty := [table for table in self._inputs.tables if table not in loaded]:
            raise no_trials(empty[0].source.name)
        trials = self._trials = trials_from(self._inputs, loaded)
        if column := trials.stacked_by or trials.roles.get(RUN):
            raise cannot_stream(Phrase("several systems or runs in {column}", column=column))
        strata = pl.concat(rows[STRATUM] for rows in self._rows.values()).to_numpy()
        held_out = trials.validation
        held_out = held_out and replace(held_out, strata=strata[held_out.strata])
        return replace(trials, strata=strata[trials.strata], validation=held_out)

    def source_codes(self, sides: Sides) -> SourceCodes:
        parts = [part for part in (self._trials, self._trials.validation) if part]
        used = np.concatenate([part.strata for part in parts if part.strata is not None])
        codes = np.hstack([part.sources.codes for part in parts if part.sources])
        cells = pl.concat(
            pl.DataFrame(source_cells(sides, table.stratifier, rows))
            for table, rows in self._rows.items()
        )
        pairs = [
            pl.select(cell=x, code=y).unique() for x, y in zip(cells[used], codes, strict=True)
        ]
        return SourceCodes(sides, [(pl.Enum(x["cell"]), x["code"].to_numpy()) for x in pairs])


def _of_strata(trials: Trials, tables: list[StreamedTable], stream: TableStream) -> Trials:
    """With one row for each stratum, and only the columns that hold for all its trials."""
    assert trials.strata is not None
    assert trials.repeats is not None
    strata, firsts = np.unique(trials.strata, return_index=True)
    sizes = np.array([stream.strata[at].size for at in strata])
    if any(stream.strata[at].is_faulty for at in strata):
        raise cannot_stream(Phrase("numbers that are not all written alike"))
    if sizes.sum() != trials.repeats.sum():
        raise cannot_stream(Phrase("a split that {--split} does not name"))
    stratifiers = [table.stratifier for table in tables]
    varying = {name for x in stratifiers for name, at in x.named.items() if at not in x.keys}
    kept = [name for name in trials.columns.columns if name not in varying]
    kept = [name for name in kept if name not in trials.id_columns or name in trials.by]
    return replace(
        trials.subset(firsts),
        repeats=sizes,
        columns=trials.columns[firsts, kept],
        id_columns=(),
        roles={role: x for role, x in trials.roles.items() if x in kept and role != "cover_id"},
        conditions=tuple(name for name in trials.conditions if name in kept),
        validation=trials.validation and _of_strata(trials.validation, tables, stream),
    )


def _noted(trials: Trials, tables: list[StreamedTable], covers: str | None) -> Trials:
    """Say which groups a loaded table would have had besides."""
    if not (dropped := [*tables[0].ungrouped, *filter(None, [covers])]):
        return trials
    note = Note(
        "not_grouped",
        "Streaming looks for no weak spots or matched covers by {columns}. To have those, give "
        "{--stream:False}.",
        {"columns": dropped},
        only_explains=True,
    )
    return replace(trials, notes=(*trials.notes, note))
