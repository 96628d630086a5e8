"""Sorted runs of trials, in memory or on disk, and the class that some of them make together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal, Self

import numpy as np

from lowfar.core.arrays import Array
from lowfar.core.ranked import RankedScores
from lowfar.core.sorting import gathered, sort_with_order, sorted_copy
from lowfar.core.threads import blocks
from lowfar.scale.spill import DiskArray, Spill

#: Trials in memory at a time.
PIECE = 2_000_000
_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")


@dataclass(frozen=True)
class Run:
    """Trials in the order of their ranked scores."""

    #: The scores, then the source codes of each side, then any weights.
    columns: Sequence[Array | DiskArray]
    is_weighted: bool

    @classmethod
    def sort(cls, columns: Sequence[Array], is_weighted: bool) -> Self:
        """Trials of weight 0 are left out, as they are from any class."""
        if is_weighted and not columns[-1].all():
            columns = [column[columns[-1] > 0] for column in columns]
        scores, *others = columns
        if not others:
            return cls([sorted_copy(scores)], is_weighted)
        ordered, order = sort_with_order(scores)
        return cls([ordered, *(gathered(column, order) for column in others)], is_weighted)

    @classmethod
    def merged(cls, runs: Sequence[Self]) -> Self:
        """In memory."""
        by_column = zip(*(run.columns for run in runs), strict=True)
        joined = [np.concatenate([part[:] for part in parts]) for parts in by_column]
        return cls.sort(joined, runs[0].is_weighted)

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: slice) -> Self:
        return type(self)([column[rows] for column in self.columns], self.is_weighted)

    @property
    def scores(self) -> Array | DiskArray:
        return self.columns[0]

    @property
    def is_on_disk(self) -> bool:
        return isinstance(self.scores, DiskArray)

    def held(self) -> RankedScores:
        scores, *others = (column[:] for column in self.columns)
        weights = others.pop() if self.is_weighted else None
        return RankedScores(scores, weights, tuple(others))


class RunFiles:
    """Runs with the same columns, end to end in a temporary file for each column."""

    def __init__(self) -> None:
        self._spills: list[Spill] = []

    def append(self, run: Run) -> Run:
        self._spills = self._spills or [Spill(column.dtype) for column in run.columns]
        pairs = zip(self._spills, run.columns, strict=True)
        return Run([spill.append(np.asarray(column)) for spill, column in pairs], run.is_weighted)

    def __len__(self) -> int:
        return self._spills[0].size if self._spills else 0

    def since(self, start: int) -> list[DiskArray]:
        return [spill.since(start) for spill in self._spills]


def merge_on_disk(runs: Sequence[Run], files: RunFiles) -> Run:
    """Sorted runs as one, made by cutting the score range and sorting piece by piece."""
    step = max(PIECE // 4 // len(runs), 1)
    # Between two of these bounds lie at most about PIECE scores, however they are spread.
    marks = np.sort(np.concatenate([run.scores[::step] for run in runs]))
    bounds = np.unique(marks[:: max(3 * PIECE // 4 // step, 1)])
    edges = [
        np.append(np.column_stack([run.scores.searchsorted(bounds, x) for x in _SIDES]), len(run))
        for run in runs
    ]
    first = len(files)
    files.append(runs[0][:0])
    for piece, cuts in enumerate(pairwise(np.transpose(edges))):
        parts = (run[start:stop] for run, start, stop in zip(runs, *cuts, strict=True))
        # Every other piece is a single tied score, of any size, which needs no sorting.
        for part in [Run.merged(list(parts))] if piece % 2 else parts:
            files.append(part)
    return Run(files.since(first), runs[0].is_weighted)


class DiskClass(RankedScores):
    """A class in temporary files. Its sources are read piece by piece."""

    def __init__(self, run: Run, sums: Spill) -> None:
        super().__init__(run.scores)
        self._run = run
        if run.is_weighted:
            weights: Any = run.columns[-1]
            from_top: Any = _sums_from_top(weights, sums)
            self.weights, self._from_top, self.total = weights, from_top, float(from_top[-1])

    @property
    def is_evenly_weighted(self) -> bool:
        weights = self.weights
        return weights is None or all((weights[rows] == weights[0]).all() for rows in self._rows())

    @property
    def sides(self) -> int:
        return len(self._run.columns) - (2 if self._run.is_weighted else 1)

    def pieces(self) -> Iterator[RankedScores]:
        return (self._run[rows].held() for rows in self._rows())

    def _rows(self) -> Iterator[slice]:
        return blocks(0, len(self), PIECE)


def _sums_from_top(weights: DiskArray, spill: Spill) -> DiskArray:
    """Added in the same order as those of a held class, so that they round alike."""
    first, sums = spill.size, np.zeros(1)
    spill.append(sums)
    for stop in range(len(weights), 0, -PIECE):
        sums = np.append(sums[-1], weights[max(stop - PIECE, 0) : stop][::-1]).cumsum()
        spill.append(sums[1:])
    return spill.since(first)


class ClassFiles:
    """The classes of one system share their files, since a process may open only so many."""

    def __init__(self) -> None:
        self._runs, self._sums = RunFiles(), Spill(np.dtype(np.float64))

    def merged(self, runs: Sequence[Run]) -> DiskClass:
        return DiskClass(merge_on_disk(runs, self._runs), self._sums)
