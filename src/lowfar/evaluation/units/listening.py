"""Recordings to trials: one for each positive, and one for each window of a negative one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import polars as pl

from lowfar.core.arrays import Array, Mask
from lowfar.core.direction import Cutoff, orient
from lowfar.core.errors import InputError
from lowfar.core.notes import Note
from lowfar.core.units import Unit
from lowfar.evaluation.units.arrays import Arrays
from lowfar.evaluation.units.events import Frames
from lowfar.evaluation.units.pooling import Units
from lowfar.inference.clustered.design_effect import FEWEST_RECORDINGS
from lowfar.reading.trials.table import Sources, System, Trials

#: Too few recordings are cut into about this many blocks, which are then the sources.
_BLOCKS = 40


@dataclass(frozen=True)
class Listener:
    unit: Unit
    arrays: Arrays
    #: As for ``Frames.window_scores``.
    thresholds: Sequence[Cutoff]
    is_whole: bool

    def in_windows(self, recordings: Trials, units: Units, systems: Sequence[System]) -> Trials:
        """``systems`` score the rows that the ``units`` are made of."""
        names, is_positive = recordings.columns[recordings.id_columns[0]], recordings.is_positive
        frames = [self.arrays.frames(units, system) for system in systems]
        of_systems = np.array([list(map(len, own)) for own in frames])
        lengths = of_systems.max(axis=0)
        if (differs := (of_systems % lengths).any(axis=0) & ~is_positive).any():
            raise InputError(
                "frames_differ",
                "The systems have different numbers of frames for {names!r}. Evaluate each alone.",
                names=names.filter(differs).to_list(),
            )
        windows = np.where(is_positive, 1, -(-lengths // self.unit.refractory))
        stated = self.arrays.seconds
        seconds = np.array([stated[name] for name in names]) if stated else lengths * self.unit.hop
        hours = np.where(is_positive, 0, seconds) / 3600
        trials = recordings.subset(np.arange(len(windows)).repeat(windows))
        scored = (self._scored(*x, is_positive, windows) for x in zip(systems, frames, strict=True))
        return replace(
            self._with_sources(trials, windows, int((~is_positive).sum())),
            systems=tuple(scored),
            hours=(hours / windows).repeat(windows),
            account=replace(trials.account, hours=float(hours.sum())),
            field="verification",
        )

    def _scored(
        self, system: System, frames: Sequence[Array], is_positive: Mask, windows: Array
    ) -> System:
        is_scored, direction = np.array([len(own) > 0 for own in frames]), system.direction
        peaks = np.zeros(len(frames), np.result_type(np.float32, *{own.dtype for own in frames}))
        best, is_word = np.max if direction == "positive" else np.min, is_scored & is_positive
        peaks[is_word] = list(map(best, compress(frames, is_word)))
        values, exact_at = orient(peaks, direction).repeat(windows), None
        if negatives := list(compress(frames, is_scored & ~is_positive)):
            listened = Frames.of(negatives, self.unit.refractory, direction, values.dtype)
            found, exact_at = listened.window_scores(self.thresholds, is_whole=self.is_whole)
            values[(is_scored & ~is_positive).repeat(windows)] = found
        if exact_at is not None:  # Every threshold among the scores must be a true one.
            levels, is_low = np.append(-np.inf, exact_at), values < exact_at[-1]
            values[is_low] = levels[exact_at.searchsorted(values[is_low], side="right")]
        values = orient(values, direction).astype(bool if system.is_decision else values.dtype)
        scored = None if is_scored.all() else is_scored.repeat(windows)
        return replace(system, values=values, scored=scored, exact_at=exact_at)

    def _with_sources(self, trials: Trials, windows: Array, negatives: int) -> Trials:
        """Each recording is one, or each block of it, unless coarser ones are known."""
        block = self.arrays.request.options.block
        if trials.sources and not block:
            return trials
        names = trials.columns[trials.id_columns[0]]
        if block:
            size = -(-block // self.unit.refractory)
        elif 0 < negatives < FEWEST_RECORDINGS:
            size = -(-trials.count(~trials.is_positive) // _BLOCKS)
            template = (
                "With only {count:# negative recording|# negative recordings}, the sources are "
                "blocks of {seconds:,.0f} s. The intervals say nothing of other places or speakers."
            )
            seconds = size * self.unit.refractory * (self.unit.hop or 0)
            note = Note("few_recordings", template, {"count": negatives, "seconds": seconds})
            trials = replace(trials, notes=(*trials.notes, note))
        else:
            return replace(trials, sources=Sources.named(names))
        within = np.arange(len(names)) - (windows.cumsum() - windows).repeat(windows)
        blocks = names + "#" + pl.Series(within // size + 1).cast(pl.String)
        return replace(trials, sources=Sources.named(blocks.alias("block")))
