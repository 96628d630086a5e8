"""A chunk as strata: rows that are alike in every loaded column but their scores.

One row of each stratum, with its number of repeats, goes through the same checks and options as a
whole table would. So a streamed table means just what a loaded one does.
"""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import accumulate
from typing import NoReturn, TypeAlias

import numpy as np
import polars as pl

from lowfar.core.arrays import Array
from lowfar.core.errors import InputError
from lowfar.reading.sources import parts
from lowfar.reading.sources.cells import is_gap
from lowfar.reading.sources.chunks import Chunk, ChunkedTable
from lowfar.reading.sources.source import LINE, REPEATS, STRATUM, Sheet, Wanted, no_trials
from lowfar.reading.trials.numbers import to_numbers

NOT_A_NUMBER = "is not a number."


class CannotStreamError(InputError):
    """The job needs every row at hand."""


MAX_STRATA = 50_000
#: Up to this many values, comparing with each is quicker than hashing or sorting.
_FEW = 6
#: Each chunk's strata and lines, and the number to give the first stratum.
Tally: TypeAlias = tuple[Sequence[tuple[pl.DataFrame, int]], int]


@dataclass(frozen=True)
class Strata:
    #: The first row of each, with ``REPEATS``.
    table: pl.DataFrame
    #: Of each, as a mask or as row numbers.
    rows: list[Array]
    #: For each system, its scores in the blocks that polars read them in. Gaps mean nothing.
    blocks: list[list[Array]]
    #: For each system, whether each stratum has no score.
    gaps: list[list[bool]]
    #: For each stratum, the share of the chunk that has its label.
    label_shares: list[float]
    lines: int
    #: Tells a second reading that the chunk is unchanged.
    checksum: int

    def scores(self, system: int, stratum: int, stride: int = 1) -> Array:
        """A new array of a stratum's scores, or of about one in ``stride``. NaN if it has none."""
        rows, blocks = self.rows[stratum], self.blocks[system]
        size = self.table[REPEATS][stratum]
        if self.gaps[system][stratum]:
            return np.full(-(-size // stride), np.nan)
        if rows.dtype != bool:
            if len(blocks) > 1:
                blocks[:] = [np.concatenate(blocks)]
            return blocks[0].take(rows[::stride])
        # Indexing copies whole runs, which is quickest for a mask that is nearly all true.
        is_most = size > 0.98 * len(rows)
        # Thinning first is quicker, unless the stratum keeps step with the stride and is missed.
        if stride > 1 and rows[::stride].any():
            blocks, rows, stride = _every(stride, blocks), rows[::stride].copy(), 1
            size = int(np.count_nonzero(rows))
        found, start, filled = np.empty(size, blocks[0].dtype), 0, 0
        for block in blocks:
            mask = rows[start : start + len(block)]
            picked = block[mask] if is_most else block.compress(mask)
            found[filled : filled + len(picked)] = picked
            start, filled = start + len(block), filled + len(picked)
        return found if stride == 1 else found[::stride].copy()


def _every(stride: int, blocks: Sequence[Array]) -> list[Array]:
    starts = accumulate(map(len, blocks), initial=0)
    return [block[-start % stride :: stride] for block, start in zip(blocks, starts, strict=False)]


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
            return Strata(pl.DataFrame(), [], [], [], [], lines, 0)
        cells, unread = frame, dict[str, pl.Series]()
        frame = frame.with_columns(self._numbers(frame, at, chunk, unread) for at in self.outputs)
        outputs = [frame[str(at)] for at in self.outputs]
        keys = [frame[str(at)] for at in self.wanted if at not in self.outputs]
        keys += unread.values()
        blocks = [
            [x.to_numpy() for x in column.fill_null(0).get_chunks() if len(x)] for column in outputs
        ]
        for output, found in zip(outputs, blocks, strict=True):
            if output.has_nulls() or any(np.isnan(block.min()) for block in found):
                keys.append(is_gap(output))
        rows = _partition(keys, len(frame), chunk.name)
        firsts = [int(found.argmax() if found.dtype == bool else found[0]) for found in rows]
        # In the order of their values, since a shuffled Dask partition has no order of its own.
        values = pl.DataFrame({str(at): key.gather(firsts) for at, key in enumerate(keys)})
        if keys:
            order = values.with_row_index().sort(values.columns)["index"]
            rows, firsts, values = (
                [rows[i] for i in order],
                [firsts[i] for i in order],
                values[order],
            )
        sizes = [np.count_nonzero(found) if found.dtype == bool else len(found) for found in rows]
        table = frame[firsts].with_columns(pl.Series(REPEATS, sizes, pl.Int64))
        gaps = [is_gap(table[output.name]).to_list() for output in outputs]
        for name, mask in unread.items():
            numbers = table[name].cast(pl.String)
            table = table.with_columns(cells[name][firsts].zip_with(mask[firsts], numbers))
        label = pl.lit(0) if self.label is None else pl.col(str(self.label))
        shares = table.select(pl.col(REPEATS).sum().over(label) / len(frame)).to_series().to_list()
        bits = (block.view(f"u{block.itemsize}") for found in blocks for block in found)
        total = sum(int(block.sum(dtype=np.uint64)) for block in bits) % 2**64
        checksum = zlib.crc32(repr((values.rows(), sizes, total)).encode())
        return Strata(table, rows, blocks, gaps, shares, lines, checksum)

    def _numbers(
        self, frame: pl.DataFrame, at: int, chunk: Chunk, unread: dict[str, pl.Series]
    ) -> pl.Series:
        """Cells that are no numbers are marked in ``unread``, and their strata keep one as text.

        So they are refused where a loaded table's are: only in rows that the job uses.
        """

        def refuse(mask: pl.Series, problem: str) -> NoReturn:
            if problem == NOT_A_NUMBER:
                raise _UnreadError(mask)
            line, cell = frame.filter(mask).select(LINE, str(at)).row(0)
            raise CannotStreamError(
                f"{str(cell)[:120]!r} in {chunk.place(line, self.unit)}, which {problem[:-1]}"
            )

        column = frame[str(at)]
        try:
            numbers = to_numbers(column, refuse, semicolons=self.semicolons)
        except _UnreadError as error:
            unread[str(at)] = mask = error.args[0]
            numbers = to_numbers(column.set(mask, None), refuse, semicolons=self.semicolons)
        return numbers.alias(str(at))


class _UnreadError(Exception):
    pass


def _partition(keys: Sequence[pl.Series], size: int, name: str) -> list[Array]:
    """The rows of each combination of values, in order of appearance: masks, or row numbers."""
    # NumPy compares integers quicker than polars turns its bits into a mask.
    integers = [x.to_numpy() if x.dtype.is_integer() and not x.has_nulls() else None for x in keys]
    masks: list[Array] = []
    if not keys:
        return [np.ones(size, dtype=bool)]
    left = size
    while len(masks) < _FEW:
        row = int(reduce(np.logical_or, masks).argmin()) if masks else 0
        equal = [
            key.eq_missing(key.slice(row, 1)).to_numpy() if codes is None else codes == codes[row]
            for key, codes in zip(keys, integers, strict=True)
        ]
        masks.append(reduce(np.logical_and, equal))
        if not (left := left - int(np.count_nonzero(masks[-1]))):
            return masks
    table = pl.DataFrame({str(at): key for at, key in enumerate(keys)})
    groups = table.with_row_index("rows").group_by(table.columns, maintain_order=True).agg("rows")
    if len(groups) > MAX_STRATA:
        raise CannotStreamError(
            f"{name}, whose labels and conditions have more than {MAX_STRATA:,} combinations"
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
