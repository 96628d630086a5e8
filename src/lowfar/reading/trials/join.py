"""Align files by their ids, never by position."""

from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lowfar.core.errors import InputError, counted, listing
from lowfar.core.notes import Note
from lowfar.reading.options import InputOptions
from lowfar.reading.schema.columns import Input
from lowfar.reading.sources.cells import as_text, label_keys, stacked_frames
from lowfar.reading.trials.filter import Filter, passes
from lowfar.reading.trials.labels import class_of, settle_classes
from lowfar.reading.trials.matching import first_equal
from lowfar.reading.trials.rows import Rows, merged_origins, renamed

THEIR_LABEL = "\0their label"


def choose_join_ids(tables: list[Input], options: InputOptions) -> None:
    """Give every input as many id columns as the others, in matching order."""
    if not options.id:
        _prefer_shared_ids(tables)
    model = min(tables, key=lambda table: len(table.ids) or 99)
    for table in tables:
        if table.having("side") and len(table.ids) == 3 > len(model.ids):
            table.ids = table.ids[:2]
        is_guess = not options.id and not any(table.roles[name] for name in table.ids)
        if len(table.ids) != len(model.ids) or is_guess:
            found = [same for name in model.ids if (same := _same_column(table, model, name))]
            table.ids = found or table.ids
        if not model.ids or len(table.ids) != len(model.ids):
            raise InputError(
                f"Cannot tell which columns of {table.sheet.name} name a trial; it has "
                f"{listing(table.names, 12)}. Files are joined by id, never by position: "
                "give each the same id columns, and name them with --id."
            )


def _prefer_shared_ids(tables: list[Input]) -> None:
    def shared(*roles: str | None) -> list[str]:
        return [x for x in tables[0].having(*roles) if all(x in table.names for table in tables)]

    ids = shared("id", "path")[:1] if all(len(table.ids) == 1 for table in tables) else []
    if all(table.sheet.header and not any(table.roles[x] for x in table.ids) for table in tables):
        ids = [name for name in shared(None) if tables[0].kinds[name] in ("text", "integer")]
    for table in tables if ids else ():
        table.ids = ids
    # The claimed speaker is part of a trial's name wherever every file gives it.
    if all(len(table.ids) == 2 or (table.ids and table.having("speaker")) for table in tables):
        for table in tables:
            if len(table.ids) == 1:
                table.ids = [table.having("speaker")[0], *table.ids]


def _same_column(table: Input, model: Input, name: str) -> str | None:
    """The column of ``table`` that has this name, or else alone shares values with it."""
    free = [x for x in table.names if x != table.label and x not in table.outputs]
    if name in free:
        return name
    sharing = [x for x in free if not set(table.sample[x]).isdisjoint(model.sample[name])]
    return sharing[0] if len(sharing) == 1 else None


def _one_row_each(rows: Rows, where: Filter) -> Rows:
    """Refuse repeated ids. Repeats that ``--where`` takes away do not count."""
    ids = pl.struct(rows.ids)
    for name, values in where.items():
        # Such a column tells systems apart, as in a table with a row for each trial and model.
        if (
            name in rows.frame
            and rows.frame.select((pl.col(name).n_unique().over(ids) > 1).any()).item()
        ):
            rows = rows.keep(passes(rows.frame[name], values))
    repeated = rows.frame.select(~ids.is_first_distinct()).to_series()
    if repeated.any():
        count = rows.frame.select(rows.ids).filter(repeated).n_unique()
        raise InputError(
            f"{rows.files(rows.ids[0])} repeats {counted(count, 'id')}: "
            f"{listing(rows.trial_names(repeated))} (first at "
            f"{rows.place(rows.ids[0], repeated.arg_true()[0])}). A join needs one row for each "
            "trial: remove the repeats, or name the columns that tell them apart with --id. If the "
            "files are parts of one table, give them as one quoted pattern."
        )
    return rows


def _partners(left: Rows, right: Rows) -> NDArray[np.int64] | None:
    """For each left row, the right row with its id, or -1. ``None`` if a file repeats an id."""
    for rows in left, right:
        for name in rows.ids:
            if rows.frame[name].has_nulls():
                rows.refuse(name, rows.frame[name].is_null(), "names no trial. Fill in the id.")
    count = len(left.frame)
    first = first_equal(pl.concat([left.frame[list(left.ids)], right.frame[list(left.ids)]]))
    partner = np.full(len(first), -1)
    partner[first[count:]] = np.arange(len(right.frame))
    is_unique = (first[:count] == np.arange(count)).all()
    return partner[:count] if is_unique and (partner >= 0).sum() == len(right.frame) else None


def join(
    left: Rows, right: Rows, where: Filter, options: InputOptions, notes: list[Note], *, union: bool
) -> Rows:
    """Add the columns of ``right`` to the trials of ``left``.

    Trials that only ``right`` holds are added if ``union``, and else left out and counted.
    """
    names = dict(zip(right.ids, left.ids, strict=True))
    if right.label in names:  # The label is part of the id, and so is needed twice.
        copy = right.frame[right.label].alias(THEIR_LABEL)
        right = replace(right.with_columns(copy, like=right.label), label=THEIR_LABEL)
    right = renamed(right, names | ({right.label: THEIR_LABEL} if right.label else {}))
    while (partner := _partners(left, right)) is None:
        left, right = _one_row_each(left, where), _one_row_each(right, where)
    common = [name for name in right.frame.columns if name in left.frame]
    positions = pl.Series(partner).cast(pl.UInt32, strict=False)  # -1 becomes null
    frame = left.frame.hstack(
        [
            right.frame[name].rechunk().gather(positions)
            for name in right.frame.columns
            if name not in common
        ]
    )
    matched = positions.count()
    if union and matched < len(right.frame):
        alone = np.ones(len(right.frame), bool)
        alone[partner[partner >= 0]] = False
        frame = stacked_frames(frame, right.frame.filter(alone))
    rows = replace(
        left,
        frame=frame,
        origins=merged_origins(left, right) | {x: left.origins[x] for x in common if not union},
        inputs=left.inputs + right.inputs,
        systems=left.systems | right.systems,
    )
    theirs, ours = right.origins[left.ids[0]][0], left.files(left.ids[0])
    if matched == 0:
        first = [x.trial_names(x.frame[x.ids[0]].is_not_null())[:2] for x in (left, right)]
        raise InputError(
            f"{ours} and {theirs.sheet.name} have no id in common: the first has "
            f"{listing(first[0])}, the second {listing(first[1])}. Write the ids alike in both, "
            "or name the id columns with --id."
        )
    if not union and matched < len(right.frame):
        notes.append(
            Note(
                "scores_not_in_key",
                "{count:,} of the scores in {file} {count:is|are} not in {key}, and "
                "{count:was|were} left out.",
                {"count": len(right.frame) - matched, "file": theirs.sheet.name, "key": ours},
            )
        )
    return merge_labels(rows, options) if right.label else rows


def merge_labels(rows: Rows, options: InputOptions) -> Rows:
    """Check that two files agree on the truth, which they may spell differently."""
    if rows.label is None:
        return renamed(replace(rows, label=THEIR_LABEL), {THEIR_LABEL: "label"})
    ours, theirs = (as_text(rows.frame[name]) for name in (rows.label, THEIR_LABEL))
    pairs = pl.DataFrame({"ours": ours, "theirs": theirs})
    distinct = pairs.unique().drop_nulls()
    keys = [label_keys(column) for column in distinct]
    differ = [a != b for a, b in zip(*keys, strict=True)]
    if any(differ) and (set(keys[0]).isdisjoint(keys[1]) or {"0", "-1"} <= {*keys[0], *keys[1]}):
        sides = [
            class_of(column, settle_classes(column, given, rows.files(name)))
            for column, name, given in zip(
                distinct, (rows.label, THEIR_LABEL), (options, InputOptions()), strict=True
            )
        ]
        differ = sides[0].ne_missing(sides[1]).to_list()
    if any(differ):
        wrong = pairs.to_struct().is_in(distinct.filter(differ).to_struct().implode())
        row = wrong.arg_true()[0]
        raise InputError(
            f"The files disagree on the label of {counted(int(wrong.sum()), 'trial')}: "
            f"{listing(rows.trial_names(wrong))}. The first is {ours[row]!r} at "
            f"{rows.place(rows.label, row)} and {theirs[row]!r} at "
            f"{rows.place(THEIR_LABEL, row)}. Correct the file that is wrong."
        )
    origins = dict(rows.origins)
    origins[rows.label] = origins[rows.label] + origins.pop(THEIR_LABEL)
    if ours.has_nulls():
        spelling = theirs.replace(dict(distinct.select("theirs", "ours").rows()))
        rows = rows.with_columns(ours.fill_null(spelling))
    return replace(rows, frame=rows.frame.drop(THEIR_LABEL), origins=origins)
