"""Sorted scores in a temporary file, for when even the smaller class is too large to hold."""

import mmap
import tempfile
import weakref
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from lowfar.core.arrays import Array
from lowfar.core.errors import InputError
from lowfar.core.sorting import sorted_copy

#: Scores sorted at a time.
PIECE = 8_000_000
_LOOKUPS = 256
_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")


class Spill:
    """Arrays of one type, end to end in a file that has no name, so that none is ever left over."""

    def __init__(self, dtype: np.dtype[Any]) -> None:
        self.dtype, self.size = dtype, 0
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._mapped: mmap.mmap | None = None
        weakref.finalize(self, self._file.close)

    def append(self, values: Array) -> "DiskScores":
        try:
            values.tofile(self._file)
        except OSError as error:
            raise InputError(
                f"Cannot write a temporary file in {tempfile.gettempdir()} ({error}). It takes 16 "
                "bytes a trial: free some space, or set TMPDIR to another folder."
            ) from error
        self.size, self._mapped = self.size + len(values), None
        return DiskScores(self, self.size - len(values), self.size)

    def view(self) -> Array:
        if self._mapped is None:
            self._mapped = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
        return np.frombuffer(self._mapped, self.dtype)

    def release(self) -> None:
        """Give the pages that were read back to the system's cache."""
        if self._mapped is not None and hasattr(self._mapped, "madvise"):
            self._mapped.madvise(mmap.MADV_DONTNEED)


class DiskScores:
    """A sorted stretch of a spill. It answers like an array, touching few pages at a time."""

    def __init__(self, spill: Spill, start: int, stop: int) -> None:
        self.dtype, self._spill, self._rows = spill.dtype, spill, slice(start, stop)

    def __len__(self) -> int:
        return int(self._rows.stop - self._rows.start)

    def __getitem__(self, rows: int | slice) -> Any:
        if isinstance(rows, slice) and rows.step:
            return self.take(np.arange(*rows.indices(len(self))))
        found = self._spill.view()[self._rows][rows].copy()
        self._spill.release()
        return found

    def take(self, rows: Array, mode: Literal["raise", "clip"] = "raise") -> Array:
        found: Array = self._in_batches("take", rows, mode=mode)
        return found

    def searchsorted(self, needles: Any, side: Literal["left", "right"] = "left") -> Any:
        found = self._in_batches("searchsorted", np.atleast_1d(needles), side=side)
        return found if np.ndim(needles) else found[0]

    def _in_batches(self, method: str, keys: Array, **options: str) -> Any:
        look_up, found = getattr(self._spill.view()[self._rows], method), []
        for start in range(0, len(keys) or 1, _LOOKUPS):
            found.append(look_up(keys[start : start + _LOOKUPS], **options))
            self._spill.release()
        return np.concatenate(found)


def merge_on_disk(runs: Sequence[DiskScores]) -> DiskScores:
    """Sorted runs as one, made by cutting the score range and sorting piece by piece."""
    step = max(PIECE // 4 // len(runs), 1)
    # Between two of these bounds lie at most about PIECE scores, however they are spread.
    marks = np.sort(np.concatenate([run[::step] for run in runs]))
    bounds = np.unique(marks[:: max(3 * PIECE // 4 // step, 1)])
    edges = [
        np.append(np.column_stack([run.searchsorted(bounds, side) for side in _SIDES]), len(run))
        for run in runs
    ]
    merged = Spill(runs[0].dtype)
    for piece, cuts in enumerate(pairwise(np.transpose(edges))):
        parts = (run[start:stop] for run, start, stop in zip(runs, *cuts, strict=True))
        # Every other piece is a single tied score, of any size, which needs no sorting.
        for values in [sorted_copy(np.concatenate(list(parts)))] if piece % 2 else parts:
            merged.append(values)
    return DiskScores(merged, 0, merged.size)
