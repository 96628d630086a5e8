"""Which columns of the inputs must be loaded, and what keeps a table from being streamed."""

from collections.abc import Sequence
from dataclasses import dataclass

from lowfar.core.errors import listing
from lowfar.reading.options import Column, InputOptions, several
from lowfar.reading.schema import pattern
from lowfar.reading.schema.columns import Input, find_column, no_such_column, numbered_column
from lowfar.reading.schema.request import CannotStreamError, Request
from lowfar.reading.schema.truth import check_truth, witnesses
from lowfar.reading.schema.vocabulary import CONDITIONS, SIDE_SPEAKERS, SOURCES, role_of
from lowfar.reading.trials.clusters import MIN_SOURCES
from lowfar.reading.trials.filter import parse_where
from lowfar.reading.trials.repeats import looks_repeated, may_repeat
from lowfar.reading.trials.rows import Rows, load_rows
from lowfar.reading.trials.splits import split_columns


@dataclass(frozen=True)
class Plan:
    #: The names of the columns that each option of ``Request.columns`` asked for.
    named: dict[str, list[str]]
    where: dict[str, list[str]]
    #: The columns to load, besides labels and scores.
    wanted: set[str]
    needs_ids: bool
    options: InputOptions
    #: The columns that may hold the split, the likeliest first.
    splits: Sequence[str]
    #: Whether to look for ids that repeat within a class.
    checks_repeats: bool = False
    #: Ids and sources that a loaded table would have been checked by.
    unread: Sequence[str] = ()
    few: Sequence[str] = ()

    def load(self, table: Input, first_system: int = 0) -> Rows:
        columns = {find_column(table.names, name) for name in self.wanted}
        columns |= {*table.ids * self.needs_ids, *witnesses(table, self.options)}
        asked = [name for names in self.named.values() for name in names]
        weights = (x for x in self.named["weight"] if asked.count(x) == 1 and not role_of(x))
        rows = load_rows(table, columns, first_system, next(weights, None))
        check_truth(table, rows, first_system, self.options)
        return rows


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
    splits = named["split"]
    if options.split is None:
        splits = [name for name in made if role_of(name) == "split"]
        splits += [name for table in tables for name in split_columns(table, named["by"])]
        splits.sort(key=lambda name: role_of(name) != "split")
    checks_leaks = bool(splits) or options.validation is not None
    is_streamed = first.sheet.load_strata is not None
    roles = [*CONDITIONS, "claimed", "real", *["path"] * bool(request.patterns)]
    if is_streamed:
        _check_streamable(tables, request, named, joins=joins)
        roles.remove("cover_id")  # Ids would make every trial a stratum of its own.
    elif checks_leaks or not several(options.cluster):
        roles += [*SOURCES, *SIDE_SPEAKERS, "enrol", "test"]
    wanted = {*splits, *(name for columns in named.values() for name in columns)}
    wanted |= {name for table in tables for name in table.having(*roles)}
    if is_streamed:
        unread = first.having("cover_id") + first.ids * (
            len(first.ids) == 1 and not several(options.cluster)
        )
        unread += [*first.ids, *first.having(*SOURCES, *SIDE_SPEAKERS)] * checks_leaks
        unread = [name for name in dict.fromkeys(unread) if name not in wanted]
        return Plan(named, where, wanted, False, options, splits, unread=unread)
    # A join refuses repeated ids.
    checks_repeats = not (joins or several(options.cluster)) and any(
        may_repeat(table, MIN_SOURCES) for table in tables
    )
    needs_ids = joins or request.keep_ids or request.patterns or checks_leaks or checks_repeats
    needs_ids = needs_ids or any(table.having("cover_id") for table in tables)
    few = [
        x
        for t in tables
        for x in t.having(None, "algorithm", "rate", "carrier", "attack")
        if len(set(t.sample[x])) <= 40 and x not in splits
    ]
    wanted |= set(few)
    return Plan(named, where, wanted, bool(needs_ids), options, splits, checks_repeats, few=few)


def _check_streamable(
    tables: list[Input], request: Request, named: dict[str, list[str]], *, joins: bool
) -> None:
    options, first = request.options, tables[0]
    sides = first.having("enrol", "test") if first.having("enrol") and first.having("test") else []
    sources = first.having(*SOURCES, *SIDE_SPEAKERS) + sides
    sources = sources or first.ids * looks_repeated(first, MIN_SOURCES)
    obstacles = {
        "files that are joined by id. Put the labels and the scores in one table": joins,
        "labels that follow from two ids. Add a label column": not first.label and first.has_truth,
        "--pattern. Save its columns in the table": request.patterns,
        "--weight": options.weight is not None,
        "--outcomes": request.keep_ids,
        "hard decisions. Give their column as --score, with --threshold 1": any(
            first.outputs.values()
        ),
        "--cluster": named["cluster"],
        "--where or --by on a column of scores": {*named["where"], *named["by"]} & {*first.outputs},
        # Which mark is the decimal one is decided from a whole column.
        "decimal commas. Save the scores with a decimal point": any(
            "," in cell for name in first.outputs for cell in first.sample[name]
        ),
        f"trials clustered by {listing(sources)}. With --cluster none it is, but intervals then "
        "assume independent trials": sources and not several(options.cluster),
    }
    for obstacle, applies in obstacles.items():
        if applies:
            raise CannotStreamError(obstacle)
