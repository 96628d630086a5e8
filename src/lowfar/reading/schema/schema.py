"""What a table's columns mean, settled once for all its batches."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from lowfar.core.errors import InputError, Place
from lowfar.core.questions import Choice, Question
from lowfar.options.declaration import Column
from lowfar.reading.formats.cells import Kind, name_key
from lowfar.reading.formats.lazy_table import LazyTable, Wanted
from lowfar.reading.schema.vocabulary import role_of
from lowfar.wording.language import Flag, Phrase

#: Results are searched for weak spots by columns with at most this many values.
FEW_VALUES = 40


@dataclass(frozen=True, eq=False)
class Schema:
    source: LazyTable
    #: The file's own columns, and then those that the paths of its parts give.
    names: tuple[str, ...]
    sample: Mapping[str, Sequence[str]]
    kinds: Mapping[str, Kind]
    #: The role that its name, the layout or the format gives each column.
    roles: Mapping[str, str | None]
    layout: str = ""
    label: str = ""
    #: The label of every row, in a file or a column that holds one class.
    class_label: str = ""
    #: Whether another column holds the other class, so that this one may end in empty cells.
    is_class_column: bool = False
    #: The columns that hold a system's output, and whether those are decisions.
    outputs: Mapping[str, bool] = field(default_factory=dict)
    #: How many systems the files hold that are joined before this one.
    systems_before: int = 0
    ids: tuple[str, ...] = ()
    #: The columns that an option names, and the outputs that are also filtered or grouped by.
    asked: frozenset[str] = frozenset()
    kept_outputs: tuple[str, ...] = ()
    #: The columns to load, each with the type to try first.
    loaded: Mapping[str, type[pl.DataType]] = field(default_factory=dict)

    @property
    def place(self) -> Place:
        return Place(self.source.name)

    @property
    def has_truth(self) -> bool:
        by_identity = self.having("claimed") and self.having("real")
        return bool(self.label or self.class_label or by_identity)

    @property
    def wanted(self) -> Wanted:
        return {self.names.index(name): dtype for name, dtype in self.loaded.items()}

    def find(self, column: Column) -> str:
        """The column with this name, role or number, if there is one."""
        at = position_of(column, len(self.names))
        return find_column(self.names, column) or ("" if at is None else self.names[at])

    def require(self, column: Column, flag: str) -> str:
        if name := self.find(column):
            return name
        raise no_such_column(column, flag, [self], self.names)

    def having(self, *roles: str | None, of: Collection[str] = ()) -> list[str]:
        """The columns with these roles, and of these kinds, but for the label and the outputs."""
        free = [name for name in self.names if name != self.label and name not in self.outputs]
        free = [name for name in free if not of or self.kinds[name] in of]
        return [name for role in roles for name in free if self.roles[name] == role]

    def values(self, name: str) -> set[str]:
        """Those of the sample."""
        return set(self.sample[name])

    def choice(self, flag: str, name: str, meaning: Phrase | None = None) -> Choice:
        """A column as the answer to a question."""
        as_typed = name if self.source.header else str(self.names.index(name) + 1)
        return Choice(flag, as_typed, examples(self.sample[name]), meaning)

    def question(
        self, code: str, template: str, about: Iterable[str], *choices: Choice, **values: object
    ) -> Question:
        """Its sentence may name the table's ``place`` and all its ``columns``."""
        values = {"place": self.place, "columns": quoted(self.names)} | values
        return Question(code, template, values, tuple(about), choices)


def examples(cells: Sequence[str] | pl.Series) -> tuple[str, ...]:
    """A few values, by which a user can recognise a column, in any order of the rows."""
    values = pl.Series(cells).drop_nulls().unique().bottom_k(4).sort()
    return tuple(x if len(x) <= 30 else f"{x[:30]}..." for x in map(str, values) if x)[:3]


def position_of(column: Column, width: int) -> int | None:
    """Where a column stands, counted from 0, if it is given by a number that the table has."""
    number = int(column) if re.fullmatch("[0-9]{1,9}", str(column)) else 0
    return number - 1 if 0 < number <= width else None


def find_column(names: Sequence[str], column: Column) -> str:
    """The column with this name, in any letter case, or the only one with this role, if any."""
    if not isinstance(column, str):
        return ""
    exact = [name for name in names if name == column]
    any_case = [name for name in names if name.casefold() == column.strip().casefold()]
    by_role = [name for name in names if name_key(role_of(name) or "") == name_key(column) != ""]
    return next((found[0] for found in (exact, any_case, by_role) if len(found) == 1), "")


def no_such_column(
    column: Column, flag: str, tables: Sequence[Schema], names: Sequence[str]
) -> InputError:
    return InputError(
        "no_such_column",
        "There is no column {column!r} for {option} in {files}. Give one of these, or its number "
        "from 1: {names}.",
        column=column,
        option=Flag(flag),
        files=list(dict.fromkeys(table.source.name for table in tables)),
        names=quoted(names, 30),
    )


def quoted(names: Sequence[str], limit: int = 12) -> list[str]:
    """Names for a message that has to show more than the first few."""
    shown = [repr(name[:80]) for name in names[:limit]]
    return [*shown, "..."] if len(names) > limit else shown
