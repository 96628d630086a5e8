"""One input, opened but not yet loaded: its header, a sample of it, and a way to load columns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import polars as pl

from lowfar.core.errors import InputError
from lowfar.reading.sources.cells import Kind, column_kind

MAX_LINE_BYTES = 1 << 20
MAX_COLUMNS = 50_000
MAX_UNPACKED_BYTES = 4 << 30

#: The loaded column that says where each row stands in its file. No header can hold this name.
LINE = "\0line"
#: Loaded from a streamed table: each row's number among the strata, and the trials it stands for.
STRATUM, REPEATS = "\0stratum", "\0repeats"
#: In a table in parts, ``LINE`` is the part's number times this, plus the line in that part.
PART = 1 << 40
#: Column positions, each with the type to try first if the file is text.
Wanted: TypeAlias = Mapping[int, type[pl.DataType]]


@dataclass(frozen=True, kw_only=True)
class Sheet:
    name: str
    path: Path | None
    read_as: tuple[str, ...]
    header: Sequence[str] | None
    #: For each column, cells from the start, the middle and the end, as text.
    sample: Sequence[Sequence[str]]
    #: Gives ``LINE`` and the wanted columns, named by position. Text is stripped; empty is null.
    load: Callable[[Wanted], pl.DataFrame]
    #: About how many rows there are; in a table in parts, in the first.
    rows: int
    #: What ``LINE`` counts.
    unit: str = "line"
    semicolons: bool = False
    #: The names of the parts of a table in parts.
    parts: Sequence[str] = ()
    #: Takes the place of ``load`` for a streamed table. It is told the outputs and the label.
    load_strata: Callable[[Wanted, Sequence[int], int | None], pl.DataFrame] | None = None

    def place(self, line: int) -> str:
        name = self.parts[line // PART] if self.parts else self.name
        return f"{name}, {self.unit} {line % PART:,}"

    @cached_property
    def kinds(self) -> list[Kind]:
        return [column_kind(cells) for cells in self.sample]


def check_width(columns: int, name: str) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"{name} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Give each trial a row of its own, and keep only the columns that you need."
        )


def check_unpacked(size: int, name: str) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{name} unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 30} GiB. "
            "Unpack it first, or save it as Parquet."
        )


def no_trials(name: str) -> InputError:
    return InputError(f"{name} holds no trials. Check that it was written to the end.")
