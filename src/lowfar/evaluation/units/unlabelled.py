"""New rows without labels, made into the units that a saved file is for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle

import numpy as np
import polars as pl

from lowfar.core.arrays import Array
from lowfar.core.direction import Cutoff, Direction, lowest_flagged, orient
from lowfar.core.units import Unit
from lowfar.evaluation.applying.judged_batch import JudgedBatch, with_further_column
from lowfar.evaluation.units.arrays import TIMES, Arrays
from lowfar.evaluation.units.events import Frames
from lowfar.evaluation.units.pooling import grouped
from lowfar.reading.schema.inputs import Inputs
from lowfar.reading.trials.table import System
from lowfar.reading.unlabelled import ScoredBatch


class UnitBatch:
    """All batches of a table as one, since a unit's rows may lie anywhere in it."""

    def __init__(self, batches: Sequence[ScoredBatch], inputs: Inputs, unit: Unit) -> None:
        rows, kept, per = _stacked(batches), inputs.asked.kept, inputs.asked.per
        times = [rows.conditions[kept[name]] for name in TIMES if unit.hop and name in kept]
        self._units, order = grouped(rows.conditions.select(per), times, unit.hop)
        self._unit, self._rows = unit, rows if order is None else _selected(rows, order)
        self._outputs = [name for table in inputs.scores for name in table.outputs]
        conditions = self._rows.conditions
        groups = (conditions[kept[column]] for column in inputs.request.keep)
        self._units.check_uniform(groups, conditions[per[0]])

    def pooled(self, directions: Sequence[Direction]) -> ScoredBatch:
        units, pairs = self._units, zip(self._rows.systems, cycle(directions))
        systems = [units.pooled(replace(x, higher_means=own), self._unit.top) for x, own in pairs]
        return self._batch(units.starts, systems, pl.Series("rows", units.sizes))

    def in_windows(
        self, arrays: Arrays, direction: Direction, thresholds: Sequence[Cutoff]
    ) -> ScoredBatch:
        system, refractory = self._rows.systems[0], self._unit.refractory
        own = arrays.frames(self._units, system)
        dtype = np.result_type(np.float32, *{x.dtype for x in own})
        self.frames = frames = Frames.of(own, refractory, direction, dtype)
        scores = orient(frames.window_scores(thresholds)[0], direction)
        self._recordings = recordings = np.arange(len(own)).repeat(frames.windows)
        starts = (np.arange(len(scores)) - recordings.searchsorted(recordings)) * refractory
        systems = [replace(system, values=scores, scored=None)]
        return self._batch(self._units.starts[recordings], systems, self._seconds(starts))

    def with_events(self, judged: JudgedBatch, threshold: Cutoff) -> JudgedBatch:
        """Each flagged window gets the time at which its event begins, and that event's peak."""
        frames, flagged, table = self.frames, judged.flagged, judged.table
        if not (table.width and flagged.any()):
            return judged
        own, recordings = np.full(len(frames.windows), threshold), self._recordings[flagged]
        if judged.thresholds is not None:
            own[self._recordings] = judged.thresholds
        found = []
        for value in set(own[recordings].tolist()):
            events = frames.events(lowest_flagged(value, frames.scores, frames.direction))
            found.append(events[own[frames.recording_of(events)] == value])
        starts, scores = np.sort(np.concatenate(found)), judged.scores.copy()
        ends = np.minimum(starts + frames.refractory, frames.bounds[recordings + 1])
        peaks = [frames.scores[start:end].max() for start, end in zip(starts, ends, strict=True)]
        scores[flagged] = orient(np.array(peaks), frames.direction)
        seconds = self._seconds(starts - frames.bounds[recordings])
        times = table[:, -1].scatter(flagged.nonzero()[0], seconds)
        table = table.with_columns(times, pl.Series(self._outputs[0], scores))
        return replace(judged, scores=scores, table=table)

    def _seconds(self, frames: Array) -> pl.Series:
        return pl.Series("seconds", frames * self._unit.hop).round(6)

    def _batch(self, rows: Array, systems: Sequence[System], further: pl.Series) -> ScoredBatch:
        """Some rows, with new scores and the columns that are the same throughout a unit."""
        varying = [x.name for x in self._rows.table if self._units.first_change(x) is not None]
        batch = replace(_selected(self._rows, rows), systems=tuple(systems))
        if not batch.table.width:
            return batch
        scores = (pl.Series(system.column or system.name, system.values) for system in systems)
        table = batch.table.drop(*varying, *self._outputs, strict=False).with_columns(scores)
        return replace(batch, table=with_further_column(table, further.name, further))


def _selected(batch: ScoredBatch, rows: Array) -> ScoredBatch:
    return replace(
        batch,
        systems=tuple(system.subset(rows) for system in batch.systems),
        conditions=batch.conditions[rows],
        table=batch.table[rows] if batch.table.width else batch.table,
    )


def _stacked(batches: Sequence[ScoredBatch]) -> ScoredBatch:
    def whole(parts: Sequence[System]) -> System:
        masks = [np.ones(len(x.values), bool) if x.scored is None else x.scored for x in parts]
        scored = None if all(x.scored is None for x in parts) else np.concatenate(masks)
        return replace(parts[0], values=np.concatenate([x.values for x in parts]), scored=scored)

    return ScoredBatch(
        systems=tuple(map(whole, zip(*(batch.systems for batch in batches), strict=True))),
        conditions=pl.concat((batch.conditions for batch in batches), how="vertical_relaxed"),
        table=pl.concat((batch.table for batch in batches), how="vertical_relaxed"),
        left_out=sum((batch.left_out for batch in batches), Counter()),
    )
