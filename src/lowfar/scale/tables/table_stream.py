"""Tables that stay where they are: their strata, their classes, and the passes that these need."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from lowfar.core.arrays import Array
from lowfar.core.ranked import RankedScores
from lowfar.core.sorting import sorted_copy
from lowfar.reading.trials.rows import STRATUM
from lowfar.scale.queries import Answers, Query, add_answers
from lowfar.scale.ranker import Ranker
from lowfar.scale.replay import Replay
from lowfar.scale.runners import Runner, each_item, each_result
from lowfar.scale.sorted_runs import ClassFiles, Run, RunFiles
from lowfar.scale.spill import Spill
from lowfar.scale.tables import passes
from lowfar.scale.tables.passes import Summary, Task
from lowfar.scale.tables.sources import SourceCodes
from lowfar.scale.tables.streamed_table import StreamedTable
from lowfar.wording.language import _

#: A system, and the strata of a class.
_Subject: TypeAlias = tuple[Ranker, Array]

#: The most scores of one class that are held in memory.
MOST_HELD = 10_000_000
SAMPLE = 4_000_000
#: For the test of consecutive rows.
_FIRST_ROWS = 1_000_000


class TableStream(Replay[_Subject]):
    """A stratum is the rows of one batch that are alike in their label and conditions."""

    def __init__(self, runner: Runner) -> None:
        super().__init__()
        self._runner = runner
        self._tasks: list[tuple[StreamedTable, Task]] = []
        self.strata: list[Summary] = []
        self._task_of: list[int] = []
        #: Set once it is known which columns hold the sources.
        self.sources: SourceCodes | None = None
        #: By system and stratum.
        self.runs: dict[tuple[int, int], Run] = {}
        self._made: dict[tuple[int, bytes], RankedScores] = {}
        self._files: dict[int, ClassFiles] = defaultdict(ClassFiles)
        self._room = 2 * MOST_HELD

    def first_pass(
        self, tables: Sequence[StreamedTable], about: int
    ) -> Iterator[tuple[StreamedTable, pl.DataFrame]]:
        """Finds the strata among ``about`` so many rows, and gives a few rows of each."""
        self._tasks = [(x, Task(batch, x.stratifier)) for x in tables for batch in x.batches]
        tasks, held = [task for _table, task in self._tasks], 0
        sampling = passes.Sampling(about // SAMPLE + 1, min(_FIRST_ROWS / about, 1))
        found, hashes = {}, Spill(np.dtype(np.uint64))
        for at, result in each_item(self._runner, passes.summarise, sampling, tasks, _("Reading")):
            found[at] = result
            for stratum in result[0]:
                stratum.ids = hashes.append(stratum.ids[:])
                if (held := held + len(stratum.scores[0])) > MOST_HELD + SAMPLE:
                    stratum.thin(sampling)
        for at, (table, task) in enumerate(self._tasks):
            strata, rows, checksum = found[at]
            if strata:
                yield table, rows.with_columns(pl.col(STRATUM) + len(self.strata))
            self._tasks[at] = table, replace(task, checksum=checksum)
            self.strata += strata
            self._task_of += [at] * len(strata)

    def each_batch(
        self, work: Callable[[Any, Task], Any], shared: Any, wanted: Mapping[int, Any], title: str
    ) -> Iterator[tuple[StreamedTable, Any]]:
        """A pass over the batches that hold the ``wanted`` strata: each one's table and result."""
        tables, tasks = self._tasks_for(wanted)
        for at, result in each_item(self._runner, work, shared, tasks, title):
            yield tables[at], result

    def _tasks_for(self, wanted: Mapping[int, Any]) -> tuple[list[StreamedTable], list[Task]]:
        keys: dict[int, dict[tuple[str, ...], Any]] = defaultdict(dict)
        for at in sorted(wanted):
            keys[self._task_of[at]][self.strata[at].key] = wanted[at]
        tasks = [replace(self._tasks[at][1], wanted=keys[at]) for at in keys]
        return [self._tasks[at][0] for at in keys], tasks

    def size(self, strata: Array) -> int:
        return sum(self.strata[at].size for at in strata)

    @property
    def _has_details(self) -> bool:
        """Sources and weights are summed trial by trial, so no class can be merely counted."""
        return bool(self.sources or self._tasks[0][0].stratifier.weight)

    def prepare(self, ranker: Ranker, classes: Sequence[Array], walked: Sequence[bool]) -> None:
        """Hold each class that is small or ``walked``, and both if both are large."""
        sizes = list(map(self.size, classes))
        holds_both = self._has_details or min(sizes) > MOST_HELD
        places: dict[int, RunFiles | None] = {}
        for strata, size, is_walked in zip(classes, sizes, walked, strict=True):
            new = [at for at in strata.tolist() if (ranker.system, at) not in self.runs]
            if new and (holds_both or is_walked or size <= MOST_HELD):
                places |= dict.fromkeys(new, RunFiles() if size > MOST_HELD else None)
        self._hold(ranker, places)

    def _hold(self, ranker: Ranker, places: dict[int, RunFiles | None]) -> None:
        """Keep all trials of these strata, each in memory or in its files."""

        def keep(at: int, run: Run) -> None:
            files = places[at]
            self.runs[ranker.system, at] = run if files is None else files.append(run)

        missing = {}
        for at in places:
            if self.strata[at].is_whole and not self._has_details:
                seen = self.strata[at].scores[ranker.system]
                keep(at, Run.sort([ranker.ranked([seen])], is_weighted=False))
            else:
                missing[at] = at
        shared = ranker, self.sources
        for _table, runs in self.each_batch(passes.gather, shared, missing, _("Collecting")):
            for at, run in runs.items():
                keep(at, run)

    def ranked(self, ranker: Ranker, strata: Array) -> RankedScores:
        strata = np.sort(strata)
        key = ranker.system, strata.tobytes()
        if key not in self._made:
            self._made[key] = self._make(ranker, strata)
        return self._made[key]

    def _make(self, ranker: Ranker, strata: Array) -> RankedScores:
        keys, size = [(ranker.system, at) for at in strata.tolist()], self.size(strata)
        if not keys:
            return RankedScores(np.empty(0, ranker.dtype))
        if not all(key in self.runs for key in keys):
            sample = self.sample(ranker, strata)
            return RankedScores(self._counted_class((ranker, strata), size, sample))
        runs = [self.runs[key] for key in keys]
        # The groups of a class on disk may each be small, and yet not all fit in memory.
        is_spilled = any(run.is_on_disk for run in runs)
        if size > MOST_HELD or (is_spilled and size > self._room):
            return self._files[ranker.system].merged(runs)
        self._room -= size if is_spilled else 0
        return Run.merged(runs).held()

    def sample(self, ranker: Ranker, strata: Array) -> Array:
        """Sorted scores: all of a small table's, and else an even sample."""
        kept = [(self.strata[at].scores[ranker.system], self.strata[at].size) for at in strata]
        # They are thinned to one rate, since a stratum that was rare was kept whole.
        least = min(len(scores) / size for scores, size in kept)
        pieces = [scores[:: int(len(scores) / size / least)] for scores, size in kept]
        return sorted_copy(ranker.ranked(pieces))

    def _count(self, asked: Mapping[int, tuple[_Subject, Query]]) -> Answers:
        wanted = defaultdict(list)
        for key, ((_ranker, strata), _query) in asked.items():
            for at in strata.tolist():
                wanted[at].append(key)
        _tables, tasks = self._tasks_for(wanted)
        shared = {key: (subject[0], query) for key, (subject, query) in asked.items()}
        answers: Answers = {}
        for _first, more in each_result(self._runner, passes.count, shared, tasks, _("Counting")):
            add_answers(answers, more)
        return answers
