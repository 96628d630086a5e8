"""Tables without labels, read batch by batch as a saved file requires, and judged by it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from lowfar.core.arrays import SCORES, as_numbers
from lowfar.core.direction import Direction, least_suspicious
from lowfar.core.errors import InputError
from lowfar.core.questions import Choice, Question, ask
from lowfar.evaluation.applying.alarms import AlarmCounter
from lowfar.evaluation.applying.judged_batch import JudgedBatch, with_further_column
from lowfar.evaluation.deploying.saved import Saved
from lowfar.evaluation.groups.bands import split_bands
from lowfar.evaluation.request.calibrating import ratios_of
from lowfar.evaluation.units.arrays import Arrays
from lowfar.evaluation.units.asked import asked_unit
from lowfar.evaluation.units.unlabelled import UnitBatch
from lowfar.options.declaration import Table, several
from lowfar.options.deploying import ApplyOptions
from lowfar.options.inputs import InputOptions
from lowfar.reading.schema.request import Request
from lowfar.reading.schema.vocabulary import ONE_SIDED, role_of
from lowfar.reading.unlabelled import ScoredBatch, Unlabelled
from lowfar.wording.language import Phrase


class NewTrials:
    """One pass over the tables, which counts as it goes."""

    def __init__(self, saved: Saved, tables: Sequence[Table], options: ApplyOptions) -> None:
        self._saved, self._rejects = saved, options.missing == "reject"
        deployed, named = saved.deployed, [str(x) for x in several(options.cluster) if x != "none"]
        self.clusters = named if options.cluster or not deployed else deployed.common.clusters
        inputs = replace(InputOptions.taken_from(options), cluster=named)
        self.unit = unit = asked_unit(inputs, None, saved)
        by, bands = split_bands([x for x in several(options.by) if x != "none"])
        own = deployed.by if deployed else ()
        # Nobody knows a new trial's algorithm or attack, which would give its label away.
        where = [pair for pair in saved.where if role_of(pair[0]) not in ONE_SIDED]
        request = Request(
            saved.as_saved(inputs),
            keep=list(dict.fromkeys([*own, *by])),
            optional=(*self.clusters, *(unit.per if unit else ())),
            remembered=saved.remembered(len(tables), where),
        )
        self._arrays = Arrays(tables, request, unit)
        tables, self._request = self._arrays.tables, self._arrays.request
        self._fuses = saved.calibration is not None and saved.calibration.is_fusion
        jobs = [tables] if self._fuses or len(tables) < 2 else [[table] for table in tables]
        self.tables = [self._open(job, own) for job in jobs]
        ids = self.tables[0].inputs.scores[0].ids
        if deployed and deployed.common.gallery and ids[1:] and not options.per:
            ask(_which_probe(ids))
        names = self.tables[0].inputs.asked.kept
        further = [names[column] for column in request.keep[len(own) :]]
        edges = {names[column]: found for column, found in bands.items()}
        self.counter = deployed and AlarmCounter(deployed, further, edges)
        #: The trials that were ``judged``, that are ``unscored``, and that ``where`` left out.
        self.counts = Counter[str]()
        #: How long the recordings last that were judged.
        self.hours = 0.0

    def _open(self, tables: Sequence[Table], threshold_by: Sequence[str]) -> Unlabelled:
        try:
            opened = Unlabelled(tables, self._request)
        except InputError as error:
            if error.code != "no_such_column" or error.values["column"] not in threshold_by:
                raise
            raise InputError(
                "threshold_column_missing",
                "There is a threshold for each {column!r}, but {files} has no such column. Add it, "
                "or rename the column that holds it.",
                **error.values,
            ) from None
        if any(opened.systems.values()) or (len(opened.systems) > 1 and not self._fuses):
            raise InputError(
                "apply_to_several_systems",
                "The saved file is for one system's scores, but got {names!r}. Name their column "
                "with {--score}.",
                names=list(opened.systems),
            )
        return opened

    def source_columns(self, table: Unlabelled) -> list[str]:
        found = [table.inputs.asked.kept.get(column, "") for column in self.clusters]
        return found if all(found) else []

    def judged(self, *, all_columns: bool) -> Iterator[JudgedBatch]:
        first: list[str] = []
        for table in self.tables:
            for batch in self._batches(table, all_columns):
                first = first or batch.table.columns
                is_one_of_several = all_columns and len(self.tables) > 1
                yield _named(batch, first, table.name) if is_one_of_several else batch

    def _batches(self, table: Unlabelled, all_columns: bool) -> Iterator[JudgedBatch]:
        unit, deployed = self.unit, self._saved.deployed
        batches = table.batches(all_columns=all_columns)
        if unit is None:
            yield from (self._judge(table, batch) for batch in batches)
            return
        rows = UnitBatch(list(batches), table.inputs, unit)
        if not (unit.hop and deployed):
            yield self._judge(table, rows.pooled(several(self._request.options.higher_means)))
            return
        values = [threshold.value for threshold in deployed.thresholds.values()]
        batch = rows.in_windows(self._arrays, deployed.common.higher_means, values)
        self.hours += len(rows.frames.scores) * unit.hop / 3600
        yield rows.with_events(self._judge(table, batch), values[0])

    def _judge(self, table: Unlabelled, batch: ScoredBatch) -> JudgedBatch:
        system, deployed = batch.systems[0], self._saved.deployed
        if calibration := self._saved.calibration:
            system = ratios_of(batch.systems, calibration, rejects=self._rejects)
        scores, own, conditions = as_numbers(system.values, SCORES), batch.table, batch.conditions
        if system.scored is not None:
            scores = scores[system.scored]
            own, conditions = (x.filter(system.scored) if x.width else x for x in (own, conditions))
        direction: Direction = deployed.common.higher_means if deployed else "positive"
        self.counts += batch.left_out + Counter(judged=len(scores))
        self.counts["unscored"] += len(system.values) - len(scores)
        if self._rejects:
            self.counts["unscored"] += int(np.count_nonzero(scores == least_suspicious(direction)))
        if calibration and own.width:
            own = with_further_column(own, "llr", scores)
        if not self.counter:
            return JudgedBatch(own, scores, direction, flagged=np.ones(len(scores), bool))
        groups = [conditions[table.inputs.asked.kept[column]] for column in self._request.keep]
        sources = [conditions[name] for name in self.source_columns(table)]
        return JudgedBatch(own, scores, direction, *self.counter.flag(scores, groups, sources))


def _which_probe(ids: Sequence[str]) -> Question:
    return Question(
        "which_probe",
        "The threshold is for each probe's best score in a gallery. Which column names the probe?",
        columns=tuple(ids),
        choices=(
            *(Choice("--per", name) for name in ids),
            Choice("--per", "none", meaning=Phrase("Each row is a probe's best score already.")),
        ),
    )


def _named(batch: JudgedBatch, columns: list[str], name: str) -> JudgedBatch:
    """One of several inputs: with the first one's columns, and its own name."""
    if set(batch.table.columns) != set(columns):
        raise InputError(
            "inputs_differ",
            "{file} has the columns {own!r}, and the first input has {first!r}, so one list cannot "
            "hold both. Apply the saved file to each alone.",
            file=name,
            own=batch.table.columns,
            first=columns,
        )
    names = pl.repeat(name, len(batch.table), eager=True)
    return replace(batch, table=with_further_column(batch.table[columns], "input", names))
