"""What a caller asks of the tables, and the columns that this comes to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from lowfar.core.errors import InputError
from lowfar.options.declaration import Column, several
from lowfar.options.inputs import InputOptions
from lowfar.reading.schema import pattern
from lowfar.reading.schema.schema import Schema, find_column, no_such_column
from lowfar.reading.schema.vocabulary import SIDE_SPEAKERS, side_of

#: The columns that tell stacked files apart: with ``--over files``, and with several keys.
RUN, TEST_SET = "run", "test_set"


@dataclass(frozen=True)
class Remembered:
    """What a saved threshold or calibration knows of the table that it was made from."""

    #: The header names of the score columns. They are used wherever a table has them.
    scores: tuple[str, ...] = ()
    #: Whether a table whose score column has another name is refused.
    scores_required: bool = False
    #: Conditions for ``--where``, on whichever of their columns a table has.
    where: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Request:
    options: InputOptions
    by: Sequence[Column] = ()
    keep_ids: bool = False
    #: Those of ``by`` that only ``--rows`` or ``--columns`` names, under each of these flags.
    layout: Mapping[str, Sequence[Column]] = field(default_factory=dict)
    #: Further columns to keep, and some to keep if the table has them.
    keep: Sequence[Column] = ()
    optional: Sequence[str] = ()
    #: Whether target, nontarget and spoof trials are read, with both others as negatives.
    three_classes: bool = False
    #: Whether a filter that leaves no negative is a mistake, as it is for choosing a threshold.
    needs_negatives: bool = True
    remembered: Remembered = Remembered()

    @property
    def patterns(self) -> list[str]:
        return [text.replace("\\", "/") for text in several(self.options.pattern)]

    @property
    def files_are(self) -> str:
        """``RUN`` or ``TEST_SET``, where several score files are that and not several systems."""
        if self.options.over == "files":
            return RUN
        return TEST_SET if self.options.embeddings and self.options.identity is None else ""

    @property
    def columns(self) -> dict[str, list[Column]]:
        """The columns that each option names, other than labels, scores and ids."""
        options = self.options
        asked = {
            "--where": [column for column, _ in parse_where(options.where)],
            **self.layout,
            "--by": [*self.by, *self.keep],
            "--cluster": several(options.cluster),
            "--per": several(options.per),
            "--split": several(options.split),
            "--weight": several(options.weight),
            "--system-by": several(options.system_by),
            "--over": [column for column in several(options.over) if column != "files"],
        }
        return {flag: [x for x in columns if x != "none"] for flag, columns in asked.items()}


@dataclass(frozen=True, kw_only=True)
class Asked:
    """The columns that a request names, as the joined table calls them."""

    #: For each column, the values that pass: as typed, and else as a saved file has them.
    where: Mapping[str, Sequence[str]]
    remembered: set[str]
    #: A saved file's conditions on columns that these tables lack.
    unchecked: list[tuple[str, str]]
    by: tuple[str, ...]
    #: Those of ``by`` that only lay out a table. A column of systems among them stays the systems.
    layout: tuple[str, ...]
    #: Each column of ``by``, ``keep`` and ``optional`` as it was typed, with its name.
    kept: Mapping[Column, str]
    cluster: tuple[str, ...]
    system_by: tuple[str, ...]
    per: tuple[str, ...]
    split: str
    weight: str
    over: str

    @property
    def shown(self) -> list[str]:
        """The columns that results are to be told apart by."""
        return list(dict.fromkeys(self.kept.values()))

    @property
    def names(self) -> set[str]:
        single = filter(None, (self.split, self.weight, self.over))
        return {*self.where, *self.shown, *self.cluster, *self.system_by, *self.per, *single}

    def lasting_filter(self, *left_out: str) -> tuple[tuple[str, str], ...]:
        """The conditions that would hold of new data too, unlike a side of a split."""
        names = (name for name in self.where if name not in left_out)
        return tuple((name, x) for name in names for x in self.where[name] if not side_of(x))


def parse_where(where: object) -> list[tuple[Column, str]]:
    """Each column of ``--where`` with one value that passes."""
    if isinstance(where, Mapping):
        given = {column: several("" if x is None else x) for column, x in where.items()}
        return [(column, "" if x is None else str(x)) for column in given for x in given[column]]
    pairs: list[tuple[Column, str]] = []
    for condition in (text for text in several(where) if text != "none"):
        column, equals, value = condition.replace("==", "=", 1).partition("=")
        if not equals or not column.strip() or column[-1] in "<>!":
            template = (
                "Cannot read {condition!r} for {--where}. Write COL=VALUE, as in carrier=image."
            )
            raise InputError("bad_where", template, condition=condition)
        pairs.append((column.strip(), value.strip()))
    return pairs


def find_asked(
    request: Request, scores: Sequence[Schema], keys: Sequence[Schema], *, joins: bool
) -> Asked:
    """Find the columns that the options name, in the score files, their keys and the patterns."""
    first, *others = tables = [*keys[:1], *scores]
    options, names = request.options, _all_names(request, tables, len(keys))
    # Once files are joined, ids and labels go by the first one's names.
    pairs = [(table.label, first.label) for table in others]
    pairs += [pair for table in others for pair in zip(table.ids, first.ids, strict=False)]
    alias = {old: new for old, new in pairs if joins and old and new and old not in first.names}

    def find(column: Column) -> str:
        name = find_column(first.names, column) or find_column(names, column)
        name = name or _numbered(column, [*scores[:1], *keys[:1]])
        return alias.get(name, name)

    found = {}
    for flag, columns in request.columns.items():
        found[flag] = tuple(map(find, columns))
        if "" in found[flag]:
            raise no_such_column(columns[found[flag].index("")], flag, tables, names)
    for name in set(found["--system-by"]) & set(found["--over"]):
        template = (
            "Column {column!r} cannot hold both the systems and the runs. Give it to {--system-by} "
            "or to {--over}."
        )
        raise InputError("systems_are_runs", template, column=name)
    saved = () if several(options.where) == ["none"] else request.remembered.where
    conditions = [(find(column), value) for column, value in parse_where(options.where)]
    remembered = [(find(x), value) for x, value in saved if find(x) not in ("", *found["--where"])]
    where: dict[str, list[str]] = {}
    for name, value in remembered + conditions:
        where.setdefault(name, []).append(value)
    return Asked(
        where=where,
        remembered={name for name, _ in remembered},
        unchecked=[pair for pair in saved if not find(pair[0])],
        by=tuple(find(column) for column in request.by if column != "none"),
        layout=tuple(name for flag in request.layout for name in found[flag]),
        kept={x: name for x in (*request.columns["--by"], *request.optional) if (name := find(x))},
        cluster=found["--cluster"],
        system_by=found["--system-by"],
        per=found["--per"],
        split="".join(found["--split"]),
        weight="".join(found["--weight"]),
        over="".join(found["--over"]),
    )


def _all_names(request: Request, tables: Sequence[Schema], keys: int) -> list[str]:
    """The tables' own columns, and those that reading adds."""
    fields = pattern.fields_of(request.patterns)
    if "speaker" in fields.values() and len(tables[0].ids) > 1:
        fields = {x: fields[x] for x in fields if fields[x] != "speaker"}
        fields |= dict.fromkeys(SIDE_SPEAKERS)
    added = {"label": not tables[0].label, TEST_SET: keys > 1}
    if request.files_are == RUN or (request.files_are and len(tables) > 1):
        added[request.files_are] = True
    own = [name for table in tables for name in table.names]
    return list(dict.fromkeys([*own, *fields, *filter(added.get, added)]))


def _numbered(column: Column, tables: Sequence[Schema]) -> str:
    """A number counts in the score file, unless it finds only an id or a score there."""
    found = [(table, name) for table in tables if (name := table.find(column))]
    free = [name for x, name in found if name not in (x.label, *x.ids, *x.outputs)]
    return next(iter(free or [name for _, name in found]), "")
