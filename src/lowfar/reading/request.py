"""What the options ask of the inputs: which columns they mean, and which must be loaded."""

from collections.abc import Sequence
from dataclasses import dataclass

from lowfar.core.errors import InputError, listing
from lowfar.reading import pattern
from lowfar.reading.columns import (
    Input,
    Purpose,
    describe,
    find_column,
    no_such_column,
    numbered_column,
)
from lowfar.reading.formats import open_sheet
from lowfar.reading.options import Column, InputOptions, Table, several
from lowfar.reading.rows import Rows, load_rows
from lowfar.reading.sheet import Sheet
from lowfar.reading.vocabulary import (
    CONDITIONS,
    SIDE_SPEAKERS,
    SOURCES,
    name_key,
    role_of,
)
from lowfar.reading.where import parse_where


class CannotStreamError(InputError):
    """The job needs every row at hand. It is raised before any pass over the table."""

    def __init__(self, obstacle: str) -> None:
        super().__init__(f"Streaming is not possible with {obstacle}.")


@dataclass(frozen=True)
class Request:
    """The options, with the columns that they name."""

    options: InputOptions
    by: Sequence[Column]
    keep_ids: bool

    @property
    def patterns(self) -> list[str]:
        return several(self.options.pattern)

    def columns(self) -> dict[str, list[Column]]:
        """The columns that each option names, other than labels, scores and ids."""
        options = self.options
        return {
            "where": [column for column, _ in parse_where(options)],
            "by": _unless_none(self.by),
            "cluster": _unless_none(several(options.cluster)),
            "split": _unless_none(several(options.split)),
            "weight": several(options.weight),
        }

    @property
    def asked_names(self) -> set[str]:
        """Names that a header may be recognised by."""
        options = self.options
        named = [options.label, options.prediction, *several(options.score), *self.used]
        return {name_key(x) for x in named if isinstance(x, str) and not x.isdigit()}

    def open(self, table: Table, name: str) -> Sheet:
        return open_sheet(table, name, self.options.encoding, self.asked_names)

    def describe(self, sheet: Sheet, purpose: Purpose) -> Input:
        return describe(sheet, self.options, purpose, self.used)

    @property
    def used(self) -> list[Column]:
        return [column for columns in self.columns().values() for column in columns]


def _unless_none(columns: Sequence[Column]) -> list[Column]:
    return [] if [str(column).lower() for column in columns] == ["none"] else list(columns)


@dataclass(frozen=True)
class Plan:
    #: The names of the columns that each option of ``Request.columns`` asked for.
    named: dict[str, list[str]]
    where: dict[str, list[str]]
    #: The columns to load, besides labels and scores.
    wanted: set[str]
    needs_ids: bool
    #: Ids and sources that a loaded table would have been checked by.
    unread: Sequence[str] = ()

    def load(self, table: Input, first_system: int = 0) -> Rows:
        columns = {find_column(table.names, name) for name in self.wanted}
        return load_rows(table, {*columns, *table.ids * self.needs_ids}, first_system)


def make_plan(tables: list[Input], first: Input, request: Request, *, joins: bool) -> Plan:
    """Resolve the columns that options name. Numbers count in the score file ``first``."""
    options = request.options
    made = pattern.fields_of(request.patterns) + ["label"] * (not tables[0].label)
    if any(role_of(name) == "speaker" for name in made) and len(tables[0].ids) > 1:
        made = [name for name in made if role_of(name) != "speaker"] + list(SIDE_SPEAKERS)
    names = list(dict.fromkeys([name for table in tables for name in table.names] + made))
    # Once files are put together, ids and labels go by the first one's names.
    alias = {
        old: new
        for table in tables[1:]
        for old, new in [
            (table.label, tables[0].label),
            *zip(table.ids, tables[0].ids, strict=False),
        ]
        if joins and new and old not in tables[0].names
    }

    def resolve(column: Column, option: str) -> str:
        name = find_column(tables[0].names, column) or find_column(names, column)
        if (name := name or numbered_column(first.names, column)) is None:
            place = " or ".join(table.sheet.name for table in tables)
            raise no_such_column(column, option, place, names)
        return alias.get(name, name)

    named = {
        x: [resolve(column, x) for column in columns] for x, columns in request.columns().items()
    }
    where: dict[str, list[str]] = {}
    for name, (_, value) in zip(named["where"], parse_where(options), strict=True):
        where.setdefault(name, []).append(value)
    has_split = options.split is None and any(table.having("split") for table in tables)
    checks_leaks = bool(has_split or named["split"]) or options.validation is not None
    roles = [
        *CONDITIONS,
        "claimed",
        "real",
        *["split"] * has_split,
        *["path"] * bool(request.patterns),
    ]
    if first.sheet.load_strata:
        _check_streamable(tables, request, joins=joins)
        # Ids would make every trial a stratum of its own.
        roles, unread = [role for role in roles if role != "cover_id"], first.having("cover_id")
        unread += [*first.ids, *first.having(*SOURCES, *SIDE_SPEAKERS)] * checks_leaks
        wanted = {name for columns in named.values() for name in columns}
        wanted |= {name for table in tables for name in table.having(*roles)}
        return Plan(
            named, where, wanted, False, [x for x in dict.fromkeys(unread) if x not in wanted]
        )
    if checks_leaks or not several(options.cluster):
        roles += [*SOURCES, *SIDE_SPEAKERS, "enrol", "test"]
    wanted = {name for columns in named.values() for name in columns}
    wanted |= {name for table in tables for name in table.having(*roles)}
    needs_ids = joins or request.keep_ids or request.patterns or checks_leaks
    needs_ids = needs_ids or any(table.having("cover_id") for table in tables)
    return Plan(named, where, wanted, bool(needs_ids))


def _check_streamable(tables: list[Input], request: Request, *, joins: bool) -> None:
    options, first = request.options, tables[0]
    sides = first.having("enrol", "test") if first.having("enrol") and first.having("test") else []
    sources = [] if several(options.cluster) else first.having(*SOURCES, *SIDE_SPEAKERS) + sides
    obstacles = {
        "files that are joined by id. Put the labels and the scores in one table": joins,
        "labels that follow from two ids. Add a label column": not first.label and first.has_truth,
        "--pattern. Save its columns in the table": request.patterns,
        "--weight": options.weight is not None,
        "--outcomes": request.keep_ids,
        "hard decisions. Give their column as --score, with --threshold 1": any(
            first.outputs.values()
        ),
        "--cluster": request.columns()["cluster"],
        f"trials clustered by {listing(sources)}. With --cluster none it is, but intervals then "
        "assume independent trials": sources,
    }
    for obstacle, applies in obstacles.items():
        if applies:
            raise CannotStreamError(obstacle)
