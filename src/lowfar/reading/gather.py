"""One table of labelled rows from score files, a key, or one file per class."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

import polars as pl

from lowfar.core.errors import InputError
from lowfar.core.notes import Note
from lowfar.reading import pattern
from lowfar.reading.cells import as_text, is_missing
from lowfar.reading.columns import (
    Input,
    Purpose,
    describe,
    find_column,
    no_label,
    no_such_column,
    numbered_column,
)
from lowfar.reading.formats import open_sheet
from lowfar.reading.join import THEIR_LABEL, choose_join_ids, join, merge_labels, one_row_each
from lowfar.reading.options import Column, InputOptions, Table, several
from lowfar.reading.rows import Rows, load_rows, renamed, stack
from lowfar.reading.sheet import Sheet
from lowfar.reading.vocabulary import CONDITIONS, SOURCES, SPEAKER_PAIRS, name_key, role_of
from lowfar.reading.where import parse_where

_SPEAKER_COLUMNS = SPEAKER_PAIRS[0]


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

    def open(self, table: Table, name: str) -> Sheet:
        options = self.options
        named = [options.label, options.prediction, *several(options.score), *self.used]
        asked = {name_key(x) for x in named if isinstance(x, str) and not x.isdigit()}
        return open_sheet(table, name, options.encoding, asked)

    def describe(self, sheet: Sheet, purpose: Purpose) -> Input:
        return describe(sheet, self.options, purpose, self.used)

    @property
    def used(self) -> list[Column]:
        return [column for columns in self.columns().values() for column in columns]


def _unless_none(columns: Sequence[Column]) -> list[Column]:
    return [] if [str(column).lower() for column in columns] == ["none"] else list(columns)


@dataclass(frozen=True)
class Gathered:
    rows: Rows
    #: The names of the columns that each option of ``Request.columns`` asked for.
    named: dict[str, list[str]]
    where: dict[str, list[str]]


def gather(
    sheets: Sequence[Sheet], key: Input | None, request: Request, notes: list[Note]
) -> Gathered:
    """Load score files, aligned with each other and with their key."""
    options = request.options
    has_truth = key is not None or pattern.label_field(request.patterns) is not None
    tables = [
        request.describe(x, "scores" if has_truth or len(sheets) > 1 else "labelled")
        for x in sheets
    ]
    base = key or next((table for table in tables if table.has_truth), tables[0])
    if not base.has_truth and pattern.label_field(request.patterns) is None:
        raise no_label(base)
    everything = [base, *(table for table in tables if table is not base)]
    if len(everything) > 1:
        choose_join_ids(everything, options)
    named, where, extra = _plan(everything, tables[0], request, joins=len(everything) > 1)
    systems = _system_names(tables)
    offsets = [sum(len(x.outputs) for x in tables[:i]) for i in range(len(tables))]
    first_system = dict(zip(map(id, tables), offsets, strict=True))
    parts = [load_rows(x, extra[id(x)], first_system.get(id(x), 0)) for x in everything]
    if len(parts) > 1:
        parts = [one_row_each(part, where) for part in parts]
    rows = parts[0]
    for table, part in zip(everything[1:], parts[1:], strict=True):
        union = key is None and (table.has_truth or not base.has_truth)
        rows = join(rows, part, options, notes, union=union)
    rows = _with_pattern(replace(rows, systems=systems), request)
    return Gathered(_with_identity_label(rows), named, where)


def gather_classes(sheets: dict[str, Sheet], request: Request) -> Gathered:
    """Load one file for each class. The keys of ``sheets`` become the labels."""
    tables = [request.describe(sheet, "scores") for sheet in sheets.values()]
    first = tables[0]
    if any(len(table.outputs) != len(first.outputs) for table in tables):
        raise InputError("The two classes' files hold different scores. Name them with --score.")
    for table in tables:
        if table.label and len(set(table.sample[table.label])) > 1:
            raise InputError(
                f"{table.sheet.name} is given as one class, but its column {table.label!r} holds "
                "several labels. Give it as FILE, without --positives or --negatives."
            )
        table.label = None
    named, where, extra = _plan(tables, first, request, joins=False, made=["label"])
    parts = []
    for label, table in zip(sheets, tables, strict=True):
        part = _with_pattern(load_rows(table, extra[id(table)]), request)
        labels = pl.repeat(label, len(part.frame), eager=True).alias("label")
        parts.append(
            replace(part.with_columns(labels, like=next(iter(part.origins))), label="label")
        )
    if len(parts) == 1:
        return Gathered(parts[0], named, where)
    return Gathered(stack(parts[0], aligned(parts[1], parts[0])), named, where)


def aligned(rows: Rows, model: Rows) -> Rows:
    """Call the label, the ids and like-named columns what ``model`` calls them."""
    theirs = [name for name in model.origins if not name.startswith("\0")]
    names = {
        x: same
        for x in rows.origins
        if (same := find_column(theirs, x)) and same not in rows.origins
    }
    if len(rows.ids) == len(model.ids):
        names |= dict(zip(rows.ids, model.ids, strict=True))
    if rows.label and model.label:
        names[rows.label] = model.label
    return renamed(rows, {old: new for new, old in {n: o for o, n in names.items()}.items()})


def _plan(
    tables: list[Input], first: Input, request: Request, *, joins: bool, made: Sequence[str] = ()
) -> tuple[dict[str, list[str]], dict[str, list[str]], dict[int, set[str]]]:
    """Resolve the columns that options name, and list those to load from each input."""
    options = request.options
    made = [*made, *pattern.fields_of(request.patterns)]
    if any(role_of(name) == "speaker" for name in made) and len(tables[0].ids) > 1:
        made = [name for name in made if role_of(name) != "speaker"] + list(_SPEAKER_COLUMNS)
    # After a join, ids and labels go by the first input's names.
    alias = {
        old: new
        for table in tables[1:] * joins
        for old, new in [
            *zip(table.ids, tables[0].ids, strict=True),
            (table.label, tables[0].label),
        ]
        if old and new and old not in tables[0].names
    }
    names = list(dict.fromkeys([name for table in tables for name in table.names] + made))

    def resolve(column: Column, option: str) -> str:
        name = find_column(names, column) or numbered_column(first.names, column)
        if name is None:
            place = " or ".join(table.sheet.name for table in tables)
            raise no_such_column(column, option, place, names)
        return alias.get(name, name)

    named = {
        x: [resolve(column, x) for column in columns] for x, columns in request.columns().items()
    }
    where: dict[str, list[str]] = {}
    for name, (_, value) in zip(named["where"], parse_where(options), strict=True):
        where.setdefault(name, []).append(value)
    roles = {*CONDITIONS, "claimed", "real"}
    if not several(options.cluster):
        roles |= {*SOURCES, *_SPEAKER_COLUMNS, "enrol", "test"}
    if options.split is None:
        roles.add("split")
    if request.patterns:
        roles |= {"id", "path"}
    wanted = {name for columns in named.values() for name in columns}
    wanted |= {name for table in tables for name in table.having(*roles)}
    splits = named["split"] or options.validation is not None
    needs_ids = joins or request.keep_ids or request.patterns or splits
    needs_ids = needs_ids or any(role_of(name) in ("split", "cover_id") for name in wanted)
    return named, where, {id(x): wanted | set(x.ids if needs_ids else ()) for x in tables}


def _system_names(tables: list[Input]) -> dict[str, bool]:
    """A column's name; with several files, as much of each file's path as tells them apart."""
    if len(tables) == 1:
        return dict(tables[0].outputs)
    paths = [PurePath(table.sheet.name.removesuffix(".gz")) for table in tables]
    choices = (
        [path.stem for path in paths],
        [f"{path.parent.name}/{path.stem}".lstrip("/") for path in paths],
        [table.sheet.name for table in tables],
        [f"{path.stem} ({i})" for i, path in enumerate(paths, 1)],
    )
    stems = next(names for names in choices if len(set(names)) == len(names))
    return {
        stem if len(table.outputs) == 1 else f"{stem}:{name}": is_decision
        for stem, table in zip(stems, tables, strict=True)
        for name, is_decision in table.outputs.items()
    }


def _with_pattern(rows: Rows, request: Request) -> Rows:
    patterns, options = request.patterns, request.options
    if not patterns:
        return rows
    if not rows.ids:
        raise InputError(f"--pattern needs ids, and {rows.inputs[0].name} has none. Use --id.")
    classes = [str(x) for x in (options.positive, options.negative) if x is not None]

    def extract(name: str) -> pl.DataFrame:
        return pattern.extract(as_text(rows.frame[name]), patterns, classes, rows.refuser(name))

    paths = [name for name in rows.origins if role_of(name) == "path" and not options.id]
    sides = rows.ids[:2]
    source = sides[1] if len(sides) == 2 else (paths or sides)[0]
    fields = extract(source)
    for column in fields:
        if column.null_count() == len(column):
            rows.refuse(source, column.is_null(), f"has no {{{column.name}}} where --pattern says.")
    speaker = next((name for name in fields.columns if role_of(name) == "speaker"), None)
    if speaker and len(sides) == 2:
        # An enrolment is often named by its speaker alone.
        for side, name, found in zip(
            sides, _SPEAKER_COLUMNS, (extract(sides[0]), fields), strict=True
        ):
            rows = rows.with_columns(
                found[speaker].fill_null(rows.frame[side]).alias(name), like=side
            )
        fields = fields.drop(speaker)
    label = pattern.label_field(patterns)
    if label and rows.label:
        rows = rows.with_columns(fields[label].alias(THEIR_LABEL), like=source)
        return merge_labels(rows, options).with_columns(*fields.drop(label), like=source)
    rows = rows.with_columns(*fields, like=source)
    return replace(rows, label=label) if label else rows


def _with_identity_label(rows: Rows) -> Rows:
    """bob's files have no label: a trial is genuine when the claimed identity is the real one."""
    if rows.label is not None:
        return rows
    named = {role_of(name): name for name in rows.origins}
    for name in named["claimed"], named["real"]:
        if rows.frame[name].has_nulls():
            rows.refuse(name, rows.frame[name].is_null(), "names nobody. Fill in the subject.")
    same = pl.col(named["claimed"]) == pl.col(named["real"])
    label = pl.when(same).then(pl.lit("genuine")).otherwise(pl.lit("impostor"))
    if "attack" in named:
        is_attack = ~is_missing(as_text(rows.frame[named["attack"]]))
        label = pl.when(is_attack).then(pl.lit("spoof")).otherwise(label)
    labels = rows.frame.select(label.alias("label")).to_series()
    return replace(rows.with_columns(labels, like=named["real"]), label="label")
