"""A batch as strata: rows that are alike in their label and in every condition."""

import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import and_, or_

import numpy as np
import polars as pl

from lowfar.core.arrays import Array
from lowfar.reading.formats.cells import DecimalMark, as_text, is_gap
from lowfar.reading.formats.lazy_table import LINE, PART, Batch, Wanted
from lowfar.reading.trials.matching import row_hashes
from lowfar.reading.trials.numbers import to_numbers
from lowfar.reading.trials.rows import STRATUM
from lowfar.scale.tables.obstacles import cannot_stream
from lowfar.scale.tables.packing import compacted
from lowfar.wording.language import Phrase

MAX_STRATA = 50_000
#: Up to this many strata, a filter for each is quicker than hashing every row.
_FEW = 4
_FAULT = "fault"


class _UnreadError(Exception):
    """Carries the mask of the cells that are no numbers."""


@dataclass(frozen=True)
class Numbers:
    """A column of scores or weights."""

    position: int
    mark: DecimalMark

    @property
    def name(self) -> str:
        return f"number {self.position}"

    def parsed(self, frame: pl.DataFrame) -> tuple[pl.Series, list[pl.Series]]:
        """The numbers, and a mask for each kind of cell that is none.

        Such cells get strata of their own, so they are refused only in rows that the job uses.
        """

        def interrupt(mask: pl.Series, *_message: str) -> None:
            if mask.any():
                raise _UnreadError(mask.fill_null(False))

        column = frame[str(self.position)]
        faults: list[pl.Series] = []
        while True:
            try:
                return to_numbers(column, self.mark, interrupt).alias(self.name), faults
            except _UnreadError as error:
                faults.append(error.args[0])
                column = column.set(faults[-1], None)


class Stratum:
    """The rows of a frame that a mask marks. A column is filtered only when it is needed."""

    def __init__(self, frame: pl.DataFrame, mask: pl.Series, keys: Sequence[str]) -> None:
        self._frame, self._mask, self.size = frame, mask, int(mask.sum())
        first = frame.row(mask.arg_max() or 0, named=True)
        #: What its rows have in common, the label first. It is the same in every pass.
        self.key = tuple(repr(first[name]) for name in keys)
        self.is_faulty = any(first[name] for name in keys if name.startswith(_FAULT))

    @property
    def rows(self) -> pl.DataFrame:
        return self._frame.filter(self._mask)

    def column(self, name: str) -> pl.Series:
        return self._frame[name].filter(self._mask)

    def numbers(self, name: str) -> Array:
        """A new array, of NaN if the stratum has no scores."""
        return self.column(name).to_numpy(writable=True)

    def at(self, places: list[int]) -> pl.DataFrame:
        """A few of its rows. Gathering them would first copy every column."""
        return pl.concat(self._frame.slice(row, 1) for row in self._mask.arg_true().gather(places))


@dataclass(frozen=True, kw_only=True)
class Stratifier:
    """Columns are given by their positions."""

    wanted: Wanted
    #: Each column's position, also under the name that it has in the job's first table.
    named: Mapping[str, int]
    outputs: Sequence[Numbers]
    weight: Numbers | None
    #: The columns in which the rows of a stratum are alike, the label first.
    keys: Sequence[int]
    #: The other columns with a role, such as ids and sources.
    others: Sequence[int]
    #: The ids, if they are to be searched for repeats.
    ids: Sequence[int]
    #: In a joined table, each file's line numbers, which are null where it lacks the trial.
    lines: Sequence[int]

    def read(self, batch: Batch, also: Collection[int]) -> tuple[list[Stratum], int]:
        """The strata, with the columns that they need and ``also`` those; and a checksum."""
        numeric = [*self.outputs, *filter(None, [self.weight])]
        needed = {*self.keys, *self.lines, *also, *(column.position for column in numeric)}
        wanted = {at: kind for at, kind in self.wanted.items() if at in needed}
        # Only the few rows that are kept need the batch's number in their lines.
        frame = replace(batch, number=0).read(wanted)
        if frame.is_empty():
            return [], 0
        marks = {f"absent {at}": frame[str(at)].is_null() for at in self.lines}
        for column in numeric:
            numbers, faults = column.parsed(frame)
            if column is self.weight:
                numbers = numbers.cast(pl.Float64)
                faults.append(~(numbers.is_finite() & (numbers >= 0)).fill_null(False))
            marks[f"gap {column.name}"] = is_gap(numbers)
            marks |= {f"{_FAULT} {at} {column.name}": mask for at, mask in enumerate(faults)}
            frame = frame.with_columns(numbers)
        marks = {name: mask for name, mask in marks.items() if mask.any()}
        keys = [*(str(at) for at in self.keys if at not in batch.constants), *marks]
        strata = _partition(frame.with_columns(**marks), keys, batch.name)
        # The same for any order of the rows, which a shuffled Dask partition does not keep.
        sums = [_sum_of_bits(frame[column.name]) for column in numeric]
        return strata, zlib.crc32(repr((sorted((x.key, x.size) for x in strata), sums)).encode())

    @property
    def order(self) -> str:
        """The column that says where each row stands in the table, or in its key."""
        return str(self.lines[0]) if self.lines else LINE

    def positions(self, names: Collection[str]) -> list[int]:
        return [self.named[name] for name in names if name in self.named]

    def text(self, rows: pl.DataFrame, name: str) -> pl.Series:
        """A column that this table lacks is empty."""
        if name in self.named:
            return as_text(rows[str(self.named[name])]).alias(name)
        return pl.repeat(None, len(rows), dtype=pl.String, eager=True).alias(name)

    def id_hashes(self, rows: pl.DataFrame) -> Array:
        return row_hashes(pl.DataFrame([as_text(rows[str(at)]) for at in self.ids]))

    def as_read(self, rows: pl.DataFrame, batch: Batch) -> pl.DataFrame:
        """Some rows for the reader: with only the columns that it is to see, and their own text."""
        lines = pl.col(LINE).cast(pl.Int64) + batch.number * PART
        columns = map(str, (*self.keys, *self.others, *self.lines))
        return compacted(rows.select(lines, *columns, STRATUM))


def _sum_of_bits(numbers: pl.Series) -> int:
    chunks = (chunk.to_numpy() for chunk in numbers.drop_nulls().get_chunks())
    return sum(int(x.view(f"u{x.itemsize}").sum(dtype=np.uint64)) for x in chunks) % 2**64


def _partition(frame: pl.DataFrame, keys: list[str], name: str) -> list[Stratum]:
    if not keys:
        return [_whole(frame, keys)]
    strata = []
    common = frame.select(keys).gather_every(len(frame) // 1000 + 1).unique()
    if len(common) <= _FEW:
        masks = pl.DataFrame(
            {
                str(at): pl.DataFrame(frame[x.name].eq_missing(x) for x in values).fold(and_)
                for at, values in enumerate(common.iter_slices(1))
            }
        )
        strata = [Stratum(frame, mask, keys) for mask in masks]
        frame = frame.filter(~masks.fold(or_))
    if len(frame) > MAX_STRATA and frame.n_unique(keys) > MAX_STRATA:
        raise cannot_stream(
            Phrase(
                "over {limit:,} combinations of conditions in {name}", limit=MAX_STRATA, name=name
            )
        )
    return [*strata, *(_whole(part, keys) for part in frame.partition_by(keys))]


def _whole(frame: pl.DataFrame, keys: list[str]) -> Stratum:
    return Stratum(frame, pl.Series(np.ones(len(frame), dtype=bool)), keys)
