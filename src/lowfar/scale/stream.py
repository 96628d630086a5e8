"""Tables that stay where they are: their strata, their classes, and the passes that these need."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from lowfar.core.arrays import Array
from lowfar.core.ranked import RankedScores
from lowfar.core.sorting import sorted_copy
from lowfar.reading.sources.chunks import ChunkedTable
from lowfar.reading.sources.source import Sheet
from lowfar.scale import passes
from lowfar.scale.passes import Census, Ranker, Visit
from lowfar.scale.questions import Answers, Question, add_answers
from lowfar.scale.replay import Replay
from lowfar.scale.runners import Runner, each_result
from lowfar.scale.runs import DiskClass, Run, RunFiles, merge_on_disk
from lowfar.scale.strata import StrataReader, Tally, strata_sheet

#: A system, and the strata of a class.
_Subject: TypeAlias = tuple[Ranker, Array]

#: The most scores of one class that are held in memory.
MOST_HELD = 10_000_000
_SAMPLE = 4_000_000
_ASSUMED_CHUNK_ROWS = 1_000_000


@dataclass
class _Stratum:
    """The rows of one chunk that are alike in all but their scores."""

    visit: int
    place: int
    size: int
    #: For each system: all its scores as read, or an even sample of them.
    seen: list[Array]


class Stream(Replay[_Subject]):
    def __init__(self, runner: Runner) -> None:
        super().__init__()
        self._runner = runner
        self._visits: list[Visit] = []
        self._strata: list[_Stratum] = []
        #: Sorted ranked scores, by system and stratum.
        self._runs: dict[tuple[int, int], Run] = {}
        self._made: dict[tuple[int, bytes], RankedScores] = {}

    def sheet(self, table: ChunkedTable) -> Sheet:
        """A sheet that loads one row for each stratum, by a first pass over the table."""
        return strata_sheet(table, lambda reader: self._census(table, reader))

    def _census(self, table: ChunkedTable, reader: StrataReader) -> Tally:
        visits = [Visit(chunk, reader) for chunk in table.chunks]
        stride = (table.rows or len(visits) * _ASSUMED_CHUNK_ROWS) // _SAMPLE + 1
        found: dict[int, Census] = {}
        held = 0
        for first, batch in each_result(
            self._runner, passes.take_census, stride, visits, "Reading"
        ):
            for at, census in enumerate(batch, first):
                held += sum(map(len, census.scores[0]))
                found[at] = census.thinned(stride) if held > MOST_HELD + _SAMPLE else census
        first_stratum = len(self._strata)
        for at, visit in enumerate(visits):
            census = found[at]
            for place, size in enumerate(census.sizes):
                seen = [pieces[place] for pieces in census.scores]
                self._strata.append(_Stratum(len(self._visits), place, size, seen))
            self._visits.append(replace(visit, checksum=census.checksum))
        return [(found[at].strata, found[at].lines) for at in range(len(visits))], first_stratum

    def size(self, strata: Array) -> int:
        return sum(self._strata[at].size for at in strata)

    def prepare(self, ranker: Ranker, classes: Sequence[Array], walked: Sequence[bool]) -> None:
        """Hold each class that is small or ``walked``, and both if both are large."""
        sizes = list(map(self.size, classes))
        places: dict[int, RunFiles | None] = {}
        for strata, size, is_walked in zip(classes, sizes, walked, strict=True):
            new = [at for at in strata.tolist() if (ranker.system, at) not in self._runs]
            if new and (is_walked or size <= MOST_HELD or min(sizes) > MOST_HELD):
                places |= dict.fromkeys(new, RunFiles() if size > MOST_HELD else None)
        self._hold(ranker, places)

    def _hold(self, ranker: Ranker, places: dict[int, RunFiles | None]) -> None:
        """Keep all scores of these strata, each in memory or in its spill."""

        def keep(at: int, scores: Array) -> None:
            files, run = places[at], Run([scores], is_weighted=False)
            self._runs[ranker.system, at] = files.append(run) if files else run

        missing = {}
        for at in places:
            seen = self._strata[at].seen[ranker.system]
            if len(seen) == self._strata[at].size:
                keep(at, np.sort(ranker.ranked([seen])))
            else:
                missing[at] = [at]
        visits = self._visits_for(missing)
        for _, batch in each_result(self._runner, passes.gather, ranker, visits, "Collecting"):
            for at, run in (item for runs in batch for item in runs.items()):
                keep(at, run)

    def _visits_for(self, requests: dict[int, Any]) -> list[Visit]:
        """The chunks that hold each request's strata, with the places of those strata in them."""
        wanted: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        for key, strata in requests.items():
            for stratum in map(self._strata.__getitem__, strata):
                wanted[stratum.visit][key].append(stratum.place)
        return [replace(self._visits[at], wanted=dict(wanted[at])) for at in sorted(wanted)]

    def ranked(self, ranker: Ranker, strata: Array) -> RankedScores:
        key = ranker.system, np.sort(strata).tobytes()
        if key not in self._made:
            self._made[key] = self._make(ranker, strata)
        return self._made[key]

    def _make(self, ranker: Ranker, strata: Array) -> RankedScores:
        keys, size = [(ranker.system, at) for at in strata.tolist()], self.size(strata)
        if not keys:
            return RankedScores(np.empty(0, ranker.dtype))
        if not all(key in self._runs for key in keys):
            sample = self._sample(ranker, strata)
            return RankedScores(self._counted_class((ranker, strata), size, sample))
        runs = [self._runs[key] for key in keys]
        return DiskClass(merge_on_disk(runs)) if size > MOST_HELD else Run.merged(runs).held()

    def _sample(self, ranker: Ranker, strata: Array) -> Array:
        """Thinned to one rate, since a stratum that was rare in its chunk was kept whole."""
        seen = [(self._strata[at].seen[ranker.system], self._strata[at].size) for at in strata]
        rate = min(len(values) / size for values, size in seen)
        return sorted_copy(
            ranker.ranked(
                [values[:: max(int(len(values) / size / rate), 1)] for values, size in seen]
            )
        )

    def _count(self, asked: Mapping[int, tuple[_Subject, Question]]) -> Answers:
        visits = self._visits_for({key: strata for key, ((_, strata), _) in asked.items()})
        shared = {key: (ranker, question) for key, ((ranker, _), question) in asked.items()}
        answers: Answers = {}
        for _, more in each_result(self._runner, passes.count, shared, visits, "Counting"):
            add_answers(answers, more)
        return answers
