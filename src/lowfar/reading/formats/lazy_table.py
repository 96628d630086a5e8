"""One input, opened but not yet loaded: its column names, a sample, and batches of its rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import polars as pl

from lowfar.core.errors import InputError, Place
from lowfar.reading.formats.cells import LINE as LINE
from lowfar.reading.formats.cells import DecimalMark, Kind, column_kind, stacked
from lowfar.wording.language import Phrase

MAX_COLUMNS = 50_000
#: ``LINE`` is a batch's number times this, plus the line or row within that batch.
PART = 1 << 40
#: Column positions, each with the type to try first where the cells are text.
Wanted: TypeAlias = Mapping[int, type[pl.DataType]]
#: As a wanted type, for Parquet: text that is only passed on, and so need not be stripped.
AS_STORED = pl.Object


@dataclass(frozen=True, kw_only=True)
class Hints:
    """What the caller knows of an input before it is opened."""

    encoding: str | None = None
    sheet: str | None = None
    #: Column names to expect, by their ``name_key``. They help to tell a header from a title.
    names: frozenset[str] = frozenset()
    #: Cells that only a trial holds, so that a row with one is neither.
    ids: frozenset[str] = frozenset()
    #: Whether a review list is expected. Anywhere else it is refused.
    review_list: bool = False


@dataclass(frozen=True, kw_only=True)
class Batch:
    """Some rows of a table, which can be read any number of times."""

    #: The file that they are in.
    name: str
    number: int = 0
    #: What the batch's rows are called in messages: line or row.
    unit: str = "row"
    #: Columns, by position, that have one value in the whole batch.
    constants: Mapping[int, str | None] = field(default_factory=dict)

    def read(self, wanted: Wanted) -> pl.DataFrame:
        """``LINE`` and the wanted columns, named by position. Text is stripped; empty is null."""
        frame = self._read({at: kind for at, kind in wanted.items() if at not in self.constants})
        constants = {
            str(at): pl.lit(value, pl.String)
            for at, value in self.constants.items()
            if at in wanted
        }
        lines = frame[LINE].cast(pl.Int64) + self.number * PART if self.number else frame[LINE]
        return frame.with_columns(lines, **constants)

    def _read(self, wanted: Wanted) -> pl.DataFrame:
        """With ``LINE`` counted from 1, within the batch."""
        raise NotImplementedError

    def place(self, location: int) -> Place:
        return Place(self.name, self._lines_before() + location % PART, self.unit)

    def _lines_before(self) -> int:
        return 0


@dataclass(frozen=True, kw_only=True)
class LazyTable:
    name: str
    path: Path | None = None
    #: The format, and whatever else the reader should know of how it was taken.
    read_as: tuple[str | Phrase, ...]
    header: Sequence[str] | None
    #: For each column, cells from the start, the middle and the end, as text.
    sample: Sequence[Sequence[str]]
    batches: Sequence[Batch]
    #: About how many, if that is known.
    rows: int | None
    decimal_mark: DecimalMark = "."
    #: The role of each column, by position, whose meaning the format itself knows.
    roles: Mapping[int, str] = field(default_factory=dict)
    #: What the paths of a table's parts say, with a value for each batch. These columns have the
    #: positions after the sample's.
    path_columns: Mapping[str, Sequence[str | None]] = field(default_factory=dict)

    def load(self, wanted: Wanted) -> pl.DataFrame:
        """All batches, one above the other."""
        return stacked([batch.read(wanted) for batch in self.batches])

    def place(self, location: int) -> Place:
        """Where the row with this value of ``LINE`` stands."""
        return self.batches[location // PART].place(location)

    @property
    def columns(self) -> Sequence[str]:
        """Their names, or else their positions."""
        return self.header or list(map(str, range(len(self.sample))))

    @cached_property
    def kinds(self) -> list[Kind]:
        return [column_kind(cells) for cells in self.sample]


class WholeOnlyError(InputError):
    """A file was to be read in batches, and is too large for one."""


def check_width(columns: int, name: str) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            "too_many_columns",
            "{place} has {columns:,} columns, and the limit is {limit:,}. Give each trial a row of "
            "its own, and keep only the columns that you need.",
            place=Place(name),
            columns=columns,
            limit=MAX_COLUMNS,
        )


def no_trials(name: str) -> InputError:
    return InputError(
        "no_trials",
        "{place} holds no trials. Check that it was written to the end.",
        place=Place(name),
    )


def file_changed(name: str) -> InputError:
    return InputError(
        "file_changed",
        "{place} changed while it was being read. Wait until it is written, and run again.",
        place=Place(name),
    )
