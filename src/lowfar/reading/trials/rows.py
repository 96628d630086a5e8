"""Loaded rows that remember the file and line of every cell."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NoReturn

import polars as pl

from lowfar.core.errors import InputError, counted
from lowfar.reading.schema.columns import Input
from lowfar.reading.schema.vocabulary import role_of
from lowfar.reading.sources.cells import Refuse, as_text, stacked_frames
from lowfar.reading.sources.source import LINE, PART, REPEATS, STRATUM, Sheet, no_trials
from lowfar.reading.trials.numbers import to_numbers
from lowfar.reading.trials.table import InputFile


@dataclass(frozen=True)
class Origin:
    """A column of a file."""

    sheet: Sheet
    column: str

    @property
    def lines(self) -> str:
        """The loaded column of line numbers, which is null where a row is not in this file."""
        return lines_of(self.sheet)


def lines_of(sheet: Sheet) -> str:
    return f"{LINE}{id(sheet)}"


def is_internal(name: str) -> bool:
    """Working columns are named so that no header can clash with them."""
    return name.startswith("\0")


def output_column(system: int) -> str:
    return f"\0output{system}"


@dataclass(frozen=True)
class Rows:
    frame: pl.DataFrame
    origins: dict[str, list[Origin]]
    inputs: tuple[InputFile, ...]
    label: str | None
    ids: Sequence[str]
    #: The name of each system, and whether it gives decisions. See ``output_column``.
    systems: dict[str, bool] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        """The columns that users can name."""
        return [name for name in self.origins if not is_internal(name)]

    @property
    def roles(self) -> dict[str, str]:
        """The first column with each role, other than the label."""
        names = [name for name in reversed(self.names) if name != self.label]
        return {role: name for name in names if (role := role_of(name))}

    def count(self, mask: pl.Series) -> int:
        """The trials in the marked rows."""
        return int(self.frame[REPEATS].filter(mask).sum() if REPEATS in self.frame else mask.sum())

    def keep(self, mask: pl.Series) -> "Rows":
        return self if mask.all() else replace(self, frame=self.frame.filter(mask))

    def with_columns(self, *columns: pl.Series, like: str | None = None) -> "Rows":
        """Add or replace columns. New ones are reported as coming from the column ``like``."""
        origins = {column.name: self.origins[like] for column in columns if like}
        return replace(self, frame=self.frame.with_columns(columns), origins=self.origins | origins)

    def with_line_ids(self) -> "Rows":
        """Name trials by their line, for want of ids."""
        name = "line" if "line" not in self.frame else "line in file"
        origins = self.origins[output_column(0)]
        lines = self.frame.select(pl.coalesce(origin.lines for origin in origins)).to_series()
        if parts := origins[0].sheet.parts:
            files = pl.Series(parts).gather((lines // PART).clip(0, len(parts) - 1))
            lines = files + ":" + (lines % PART).cast(pl.String)
        return replace(self, frame=self.frame.with_columns(lines.alias(name)), ids=[name])

    def is_absent(self, column: str) -> pl.Series:
        """The rows that the file of this column does not hold."""
        lines = [pl.col(origin.lines).is_null() for origin in self.origins[column]]
        return self.frame.select(pl.all_horizontal(lines)).to_series()

    def files(self, column: str) -> str:
        return " and ".join(dict.fromkeys(origin.sheet.name for origin in self.origins[column]))

    def place(self, column: str, row: int) -> str:
        for origin in self.origins[column]:
            if (line := self.frame[origin.lines][row]) is not None:
                return f"{origin.sheet.place(line)}, column {origin.column!r}"
        return self.files(column)

    def trial_names(self, mask: pl.Series) -> list[str]:
        """The ids of the first few marked rows."""
        ids = self.frame.select(self.ids).filter(mask).unique(maintain_order=True).head(6)
        return [" ".join(map(str, row)) for row in ids.rows()]

    def refuse(self, column: str, mask: pl.Series, problem: str) -> NoReturn:
        """Raise an error about the first marked cell of a column."""
        row, others = mask.arg_true()[0], self.count(mask) - 1
        value = self.frame[column][row]
        cell = "an empty cell" if value is None else repr(str(value)[:120])
        more = f" The same goes for {counted(others, 'other row')}." if others else ""
        raise InputError(f"{self.place(column, row)}: {cell} {problem}{more}")

    def refuser(self, column: str) -> Refuse:
        return partial(self.refuse, column)

    def numbers(self, column: str) -> pl.Series:
        semicolons = any(origin.sheet.semicolons for origin in self.origins[column])
        return to_numbers(self.frame[column], self.refuser(column), semicolons=semicolons)


def load_rows(
    table: Input, extra: Collection[str | None], first_system: int = 0, weight: str | None = None
) -> Rows:
    """Load an input's label, its outputs and the ``extra`` columns that it has.

    ``weight`` is one of those, whose spelling is of no use.
    """
    sheet, outputs = table.sheet, list(table.outputs)
    plain = [name for name in table.names if name in extra or name == table.label]
    sources = {name: name for name in plain}
    sources |= {output_column(first_system + i): name for i, name in enumerate(outputs)}
    position = {name: i for i, name in enumerate(table.names)}
    wanted = {position[name]: _type_to_try(table, name, weight) for name in sources.values()}
    if sheet.load_strata:
        label = None if table.label is None else position[table.label]
        loaded = sheet.load_strata(wanted, [position[name] for name in outputs], label)
    else:
        loaded = sheet.load(wanted)
    if loaded.is_empty():
        raise no_trials(sheet.name)
    columns = [loaded[str(position[name])].alias(alias) for alias, name in sources.items()]
    columns = [as_text(column) if column.name in table.ids else column for column in columns]
    columns += [loaded[name] for name in (STRATUM, REPEATS) if name in loaded]
    size = int(loaded[REPEATS].sum()) if REPEATS in loaded else len(loaded)
    read_as = sheet.read_as + ((table.layout,) if table.layout else ())
    return Rows(
        frame=pl.DataFrame([*columns, loaded[LINE].alias(lines_of(sheet))]),
        origins={alias: [Origin(sheet, name)] for alias, name in sources.items()},
        inputs=(InputFile(sheet.name, sheet.path, size, read_as),),
        label=table.label,
        ids=[name for name in table.ids if name in plain],
        systems=dict(table.outputs),
    )


def _type_to_try(table: Input, name: str, weight: str | None) -> type[pl.DataType]:
    """Parsing numbers as the file is read is quickest, where the sample shows plain ones."""
    cells = table.sample[name]
    if name == table.label and set(cells) <= {"0", "1", "-1"}:
        return pl.Int8
    is_decimal = table.outputs.get(name) is False and table.kinds[name] == "decimal"
    is_weight = name == weight and table.kinds[name] in ("decimal", "integer")
    if (is_decimal or is_weight) and not table.sheet.semicolons:
        with suppress(ValueError):
            if min(abs(float(cell)) for cell in cells if cell) < 2**53:
                return pl.Float64
    return pl.String


def stack(first: Rows, second: Rows) -> Rows:
    """The rows of one above those of the other. A column that one lacks is empty there."""
    return replace(
        first,
        frame=stacked_frames(first.frame, second.frame),
        origins=merged_origins(first, second),
        inputs=tuple(dict.fromkeys(first.inputs + second.inputs)),
    )


def merged_origins(first: Rows, second: Rows) -> dict[str, list[Origin]]:
    names = first.origins | second.origins
    return {name: first.origins.get(name, []) + second.origins.get(name, []) for name in names}


def renamed(rows: Rows, names: dict[str, str]) -> Rows:
    """Rename columns. One whose name is taken over is dropped."""
    lost = (set(names.values()) - set(names)) & set(rows.frame.columns)
    return replace(
        rows,
        frame=rows.frame.drop(lost).rename(names),
        origins={names.get(x, x): origin for x, origin in rows.origins.items() if x not in lost},
        label=rows.label and names.get(rows.label, rows.label),
        ids=[names.get(name, name) for name in rows.ids],
    )
