"""One table of labelled rows from score files, a key, or one file per class."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import PurePath

import polars as pl

from lowfar.core.errors import InputError
from lowfar.core.notes import Note
from lowfar.reading.schema import pattern
from lowfar.reading.schema.columns import Input, find_column, no_label
from lowfar.reading.schema.derived import with_identity_label, with_pattern
from lowfar.reading.schema.plan import Plan, make_plan
from lowfar.reading.schema.request import Request
from lowfar.reading.sources.content import PACKED_ENDING
from lowfar.reading.sources.source import Sheet
from lowfar.reading.trials.join import choose_join_ids, join
from lowfar.reading.trials.rows import Rows, renamed, stack


@dataclass(frozen=True)
class Gathered:
    rows: Rows
    plan: Plan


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
    plan = make_plan(everything, tables[0], request, joins=len(everything) > 1)

    def load(table: Input) -> Rows:
        before = takewhile(lambda other: other is not table, tables)
        return plan.load(table, first_system=sum(len(other.outputs) for other in before))

    rows = load(base)
    for table in everything[1:]:
        union = key is None and (table.has_truth or not base.has_truth)
        rows = join(rows, load(table), plan.where, options, notes, union=union)
    rows = with_pattern(replace(rows, systems=_system_names(tables)), request)
    return Gathered(with_identity_label(rows), plan)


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
    plan = make_plan(tables, first, request, joins=False)
    parts = []
    for label, table in zip(sheets, tables, strict=True):
        part = with_pattern(plan.load(table), request, one_class=True)
        labels = pl.repeat(label, len(part.frame), eager=True).alias("label")
        parts.append(
            replace(part.with_columns(labels, like=next(iter(part.origins))), label="label")
        )
    if len(parts) == 1:
        return Gathered(parts[0], plan)
    return Gathered(stack(parts[0], aligned(parts[1], parts[0])), plan)


def aligned(rows: Rows, model: Rows) -> Rows:
    """Call the label, the ids and like-named columns what ``model`` calls them."""
    names = {
        x: same
        for x in rows.names
        if (same := find_column(model.names, x)) and same not in rows.origins
    }
    if len(rows.ids) == len(model.ids):
        names |= dict(zip(rows.ids, model.ids, strict=True))
    if rows.label and model.label:
        names[rows.label] = model.label
    sources = {new: old for old, new in names.items()}  # The last claim to a name wins.
    return renamed(rows, {old: new for new, old in sources.items()})


def _system_names(tables: list[Input]) -> dict[str, bool]:
    """A column's name; with several files, as much of each file's path as tells them apart."""
    if len(tables) == 1:
        return dict(tables[0].outputs)
    paths = [PurePath(re.sub(PACKED_ENDING, "", table.sheet.name)) for table in tables]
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
