"""A chunk as strata: rows that are alike in every loaded column but their scores.

One row of each stratum, with its number of repeats, goes through the same checks and options as a
whole table would. So a streamed table means just what a loaded one does.
"""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import NoReturn, TypeAlias

import numpy as np
import polars as pl

from lowfar.core.arrays import Array
from lowfar.core.errors import InputError
from lowfar.reading import parts
from lowfar.reading.cells import to_numbers
from lowfar.reading.chunks import Chunk, ChunkedTable
from lowfar.reading.sheet import LINE, REPEATS, STRATUM, Sheet, Wanted, no_trials

MAX_STRATA = 50_000
#: Up to this many values, comparing with each is quicker than hashing or sorting.
_FEW = 6
#: Each chunk's strata and lines, and the number to give the first stratum.
Tally: TypeAlias = tuple[Sequence[tuple[pl.DataFrame, int]], int]


@dataclass(frozen=True)
class Strata:
    #: The first row of each, with ``REPEATS``.
    table: pl.DataFrame
    #: For each system, each stratum's scores. An unscored stratum has NaN.
    scores: list[list[Array]]
    #: For each stratum, the share of the chunk that has its label.
    label_shares: Array
    lines: int
    #: Tells a second reading that the chunk is unchanged.
    checksum: int


def is_unscored(scores: Array) -> bool:
    return bool(len(scores) and scores[0] != scores[0])


@dataclass(frozen=True)
class StrataReader:
    wanted: Wanted
    #: Positions of columns.
    outputs: Sequence[int]
    label: int | None
    semicolons: bool
    unit: str

    def read(self, chunk: Chunk) -> Strata:
        frame, lines = chunk.load(self.wanted)
        if frame.is_empty():
            return Strata(pl.DataFrame(), [[] for _ in self.outputs], np.empty(0), lines, 0)
        frame = frame.with_columns(self._numbers(frame, at, chunk) for at in self.outputs)
        outputs = [frame[str(at)] for at in self.outputs]
        keys = [frame[str(at)] for at in self.wanted if at not in self.outputs]
        arrays = [(x.fill_null(0) if x.has_nulls() else x).to_numpy() for x in outputs]
        for output, array in zip(outputs, arrays, strict=True):
            if output.has_nulls() or np.isnan(array.min()):
                keys.append(_is_gap(output))
        rows = _partition(keys, len(frame), chunk.name)
        firsts = [int(found.argmax() if found.dtype == bool else found[0]) for found in rows]
        scores = [[_pick(array, found) for found in rows] for array in arrays]
        table = frame[firsts].with_columns(pl.Series(REPEATS, map(len, scores[0]), pl.Int64))
        for output, pieces in zip(outputs, scores, strict=True):
            for at in _is_gap(table[output.name]).arg_true():
                pieces[at] = np.full(len(pieces[at]), np.nan)
        label = pl.lit(0) if self.label is None else pl.col(str(self.label))
        shares = table.select(pl.col(REPEATS).sum().over(label) / len(frame)).to_series()
        sums = [int(x.view(f"u{x.itemsize}").sum(dtype=np.uint64)) for of in scores for x in of]
        checksum = zlib.crc32(repr((table.rows(), sums)).encode())
        return Strata(table, scores, shares.to_numpy(), lines, checksum)

    def _numbers(self, frame: pl.DataFrame, at: int, chunk: Chunk) -> pl.Series:
        def refuse(mask: pl.Series, problem: str) -> NoReturn:
            line, cell = frame.filter(mask).select(LINE, str(at)).row(0)
            name = f"column {at + 1}" if isinstance(chunk.columns, int) else repr(chunk.columns[at])
            raise InputError(
                f"{chunk.place(line, self.unit)}, {name}: {str(cell)[:120]!r} {problem}"
            )

        return to_numbers(frame[str(at)], refuse, semicolons=self.semicolons).alias(str(at))


def _is_gap(output: pl.Series) -> pl.Series:
    return (output.fill_nan(None) if output.dtype.is_float() else output).is_null()


def _pick(array: Array, rows: Array) -> Array:
    if rows.dtype != bool:
        return array.take(rows)
    # Indexing copies whole runs, which is quickest for a mask that is nearly all true.
    return array[rows] if np.count_nonzero(rows) > 0.98 * len(rows) else array.compress(rows)


def _partition(keys: Sequence[pl.Series], size: int, name: str) -> list[Array]:
    """The rows of each combination of values, in order of appearance: masks, or row numbers."""
    masks: list[Array] = []
    left = np.ones(size, dtype=bool)
    while len(masks) < _FEW:
        row = int(left.argmax())
        equal = [key.eq_missing(key.slice(row, 1)).to_numpy() for key in keys]
        same = reduce(np.logical_and, equal or [left.copy()])
        masks.append(same)
        left &= ~same
        if not left.any():
            return masks
    table = pl.DataFrame({str(at): key for at, key in enumerate(keys)})
    groups = table.with_row_index("rows").group_by(table.columns, maintain_order=True).agg("rows")
    if len(groups) > MAX_STRATA:
        raise InputError(
            f"{name} has more than {MAX_STRATA:,} combinations of label and conditions, which is "
            "too many to stream. Check --label, --by and --where, or give --no-stream."
        )
    return [rows.to_numpy() for rows in groups["rows"]]


def strata_sheet(table: ChunkedTable, census: Callable[[StrataReader], Tally]) -> Sheet:
    """A sheet whose rows are the table's strata. ``census`` reads every chunk once."""
    sheet = table.sheet

    def load_strata(wanted: Wanted, outputs: Sequence[int], label: int | None) -> pl.DataFrame:
        found, first = census(StrataReader(wanted, outputs, label, sheet.semicolons, sheet.unit))
        frames, lines_before, part = [], 0, None
        for at, (chunk, (strata, lines)) in enumerate(zip(table.chunks, found, strict=True)):
            lines_before, part = lines_before if chunk.name == part else 0, chunk.name
            frames += [parts.located(strata, at, lines_before)] if len(strata) else []
            lines_before += lines
        if not frames:
            raise no_trials(sheet.name)
        sizes = np.cumsum([first, *map(len, frames)]).tolist()
        return parts.stacked(
            [frame.with_row_index(STRATUM, at) for frame, at in zip(frames, sizes, strict=False)]
        )

    return replace(sheet, load_strata=load_strata)
