"""Loaded rows that remember the file and line of every cell."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

import polars as pl

from lowfar.core.errors import InputError, Place
from lowfar.core.questions import Choice, Question
from lowfar.reading.formats.cells import LINE, as_text
from lowfar.reading.formats.lazy_table import LazyTable
from lowfar.reading.schema.schema import FEW_VALUES, examples
from lowfar.reading.trials.matching import count_distinct, distinct
from lowfar.reading.trials.numbers import to_numbers
from lowfar.wording.language import Phrase

# Working columns start with a zero, so that no header can clash with them.
IS_POSITIVE, IS_VALIDATION, WEIGHT = "\0is positive", "\0is validation", "\0weight"
#: Followed by the system's number.
OUTPUT = "\0output"
#: Where one row stands for many trials: its number, and how many.
STRATUM, REPEATS = "\0stratum", "\0repeats"


def lines_of(source: LazyTable) -> str:
    """The column of a source's line numbers, which is null where a row is not in that source."""
    return f"{LINE}{id(source)}"


class ColumnOrigin(NamedTuple):
    """A column of a file, or one that was made for its rows."""

    source: LazyTable
    column: str


@dataclass(frozen=True)
class Rows:
    frame: pl.DataFrame
    origins: Mapping[str, list[ColumnOrigin]]
    #: The role of each column in its table's schema.
    roles: Mapping[str, str | None]
    label: str
    ids: Sequence[str]

    def __getitem__(self, name: str) -> pl.Series:
        return self.frame[name]

    @property
    def names(self) -> list[str]:
        """The columns that users can name."""
        return [name for name in self.origins if not name.startswith("\0")]

    @property
    def outputs(self) -> list[str]:
        """The column of each system."""
        return sorted(name for name in self.origins if name.startswith(OUTPUT))

    def having(self, *roles: str | None) -> list[str]:
        """The columns with these roles, other than the label."""
        names = [name for name in self.names if name != self.label]
        return [name for role in roles for name in names if self.roles[name] == role]

    def with_role(self, role: str) -> str:
        return next(iter(self.having(role)), "")

    def free(self, taken: Collection[str] = ()) -> list[str]:
        """The columns that are not the label, an id or ``taken``."""
        return [name for name in self.names if name not in (self.label, *self.ids, *taken)]

    def text(self, name: str) -> pl.Series:
        return as_text(self[name])

    def numbers(self, name: str) -> pl.Series:
        marks = {origin.source.decimal_mark for origin in self.origins[name]}
        mark = marks.pop() if len(marks) == 1 else None
        return to_numbers(self[name], mark, partial(self.refuse, name))

    def values(self, name: str, most: int = FEW_VALUES) -> pl.Series | None:
        """A column's distinct values in order, or ``None`` if there are more than ``most``."""
        if name not in self._distinct:
            column = self[name]
            # Some rows can show that there are too many, and never that there are few.
            if column.gather_every(len(column) // (20 * most) + 1).drop_nulls().n_unique() > most:
                return None
            self._distinct[name] = distinct(column)
        return self._distinct[name] if len(self._distinct[name]) <= most else None

    @cached_property
    def _distinct(self) -> dict[str, pl.Series]:
        return {}

    def count(self, mask: pl.Series | None = None) -> int:
        """The trials in all rows, or in the marked ones."""
        if REPEATS not in self.frame:
            return len(self.frame) if mask is None else int(mask.sum())
        return int((self[REPEATS] if mask is None else self[REPEATS].filter(mask)).sum())

    def select(self, *names: str) -> pl.DataFrame:
        """Those of these columns that there are, each once."""
        return self.frame[[name for name in dict.fromkeys(names) if name in self.frame]]

    def repeats(self, *key: str) -> int:
        """How many rows equal an earlier one in these columns."""
        return len(self.frame) - count_distinct(self.select(*key))

    def is_repeat(self, *key: str) -> pl.Series:
        return ~self.select(*key).to_struct().is_first_distinct()

    def is_absent(self, name: str) -> pl.Series:
        """The rows that the file of this column does not hold."""
        return self.lines(name).is_null()

    def lines(self, name: str) -> pl.Series:
        lines = (lines_of(origin.source) for origin in self.origins[name])
        return self.frame.select(pl.coalesce(lines)).to_series()

    def keep(self, mask: pl.Series) -> Self:
        return self if mask.all() else replace(self, frame=self.frame.filter(mask))

    def with_columns(self, *columns: pl.Series | pl.Expr) -> Self:
        return replace(self, frame=self.frame.with_columns(columns))

    def with_new(self, name: str, cells: pl.Series | pl.Expr, like: str, role: str | None) -> Self:
        """Add a column whose cells are reported at the lines of the column ``like``."""
        origins = {**self.origins, name: [ColumnOrigin(x.source, name) for x in self.origins[like]]}
        frame = self.frame.with_columns(cells.alias(name))
        return replace(self, frame=frame, origins=origins, roles={**self.roles, name: role})

    def without(self, names: Collection[str]) -> Self:
        origins = {name: found for name, found in self.origins.items() if name not in names}
        return replace(self, origins=origins)

    def renamed(self, names: Mapping[str, str]) -> Self:
        """A column whose name is taken over is dropped."""
        lost = set(names.values()) - set(names)
        kept = {name: names.get(name, name) for name in self.frame.columns if name not in lost}
        return replace(
            self,
            frame=pl.DataFrame([self[old].alias(new) for old, new in kept.items()]),
            origins={kept[name]: found for name, found in self.origins.items() if name in kept},
            roles={kept[name]: role for name, role in self.roles.items() if name in kept},
            label=names.get(self.label, self.label),
            ids=[names.get(name, name) for name in self.ids],
        )

    def merged(self, other: Self, frame: pl.DataFrame) -> Self:
        """With a frame that holds cells of both."""
        names = {**self.origins, **other.origins}
        origins = {x: self.origins.get(x, []) + other.origins.get(x, []) for x in names}
        return replace(self, frame=frame, origins=origins, roles={**other.roles, **self.roles})

    def files(self, name: str = "") -> list[str]:
        """Those of a column, or else of the first."""
        origins = self.origins[name or next(iter(self.origins))]
        return list(dict.fromkeys(origin.source.name for origin in origins))

    def locate(self, name: str, mask: pl.Series) -> dict[str, Any]:
        """For a message about the first marked cell: its place, column, cell and others."""
        row, others = mask.arg_true()[0], self.count(mask) - 1
        held = (x for x in self.origins[name] if self[lines_of(x.source)][row] is not None)
        source, column = next(held, self.origins[name][0])
        line, cell = self[lines_of(source)][row], self[name][row]
        more = Phrase(" The same goes for {count:# other row|# other rows}.", count=others)
        return {
            "place": Place(source.name) if line is None else source.place(line),
            "column": column,
            "cell": Phrase("an empty cell") if cell is None else repr(str(cell)[:120]),
            "others": more if others else "",
        }

    def refuse(self, name: str, mask: pl.Series, code: str, problem: str, /, **more: Any) -> None:
        """Stop if any cell of a column is marked. ``problem`` speaks of the first ``cell``."""
        if mask.any():
            values = self.locate(name, mask) | more
            template = "{place}, column {column!r}: {problem}{others}"
            raise InputError(code, template, problem=Phrase(problem, **values), **values)

    def trial_names(self, mask: pl.Series) -> list[str]:
        """The ids of the first few marked rows."""
        ids = self.keep(mask).select(*self.ids).unique(maintain_order=True)
        return [" ".join(map(str, row)) for row in ids.head(6).rows()]

    def choice(self, flag: str, name: str, meaning: Phrase | None = None) -> Choice:
        """A column as the answer to a question."""
        return Choice(flag, name, examples(self[name]), meaning)

    def question(
        self, code: str, template: str, about: Sequence[str], *choices: Choice, **values: Any
    ) -> Question:
        """Its sentence may name the ``columns``, or the first ``column`` and its ``files``."""
        first = next(iter(about), "")
        values = {"files": self.files(first), "column": first, "columns": about} | values
        return Question(code, template, values, tuple(about), choices)
