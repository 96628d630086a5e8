"""Align files by their ids, never by position."""

from dataclasses import replace

import numpy as np
import polars as pl

from lowfar.core.classes import label_key
from lowfar.core.errors import InputError, counted, listing
from lowfar.core.notes import Note
from lowfar.reading.cells import as_text, unwrapped
from lowfar.reading.columns import Input
from lowfar.reading.labels import class_of, settle_classes
from lowfar.reading.options import InputOptions
from lowfar.reading.rows import Rows, merged_origins, renamed
from lowfar.reading.where import Filter, passes

THEIR_LABEL = "\0their label"


def choose_join_ids(tables: list[Input], options: InputOptions) -> None:
    """Give every input as many id columns as the others, in matching order."""
    if not options.id:
        # The claimed speaker is part of a trial's name wherever every file gives it.
        if all(len(table.ids) == 2 or (table.ids and table.having("speaker")) for table in tables):
            for table in tables:
                table.ids = (
                    table.ids if len(table.ids) == 2 else [table.having("speaker")[0], *table.ids]
                )
        shared = [x for x in tables[0].having("id", "path") if all(x in t.names for t in tables)]
        if shared and all(len(table.ids) == 1 for table in tables):
            for table in tables:
                table.ids = shared[:1]
    fewest = min((table.ids for table in tables if table.ids), key=len, default=[])
    model = next(table for table in tables if table.ids == fewest)
    for table in tables:
        if len(table.ids) == 3 and len(fewest) == 2 and table.having("side"):
            table.ids = table.ids[:2]
        if len(table.ids) != len(fewest) or (
            table.sheet.header is None
            and table.ids[:1] != ["id"]
            and "column" in "".join(table.ids)
        ):
            table.ids = [
                x for name in fewest if (x := _same_column(table, model, name))
            ] or table.ids
        if not fewest or len(table.ids) != len(fewest):
            raise InputError(
                f"Cannot tell which columns of {table.sheet.name} name a trial; it has "
                f"{listing(table.names, 12)}. Files are joined by id, never by position: "
                "give each the same id columns, and name them with --id."
            )


def _same_column(table: Input, model: Input, name: str) -> str | None:
    """The column of ``table`` that has this name, or else alone shares values with it."""
    free = [x for x in table.names if x != table.label and x not in table.outputs]
    if name in free:
        return name
    sharing = [x for x in free if not set(table.sample[x]).isdisjoint(model.sample[name])]
    return sharing[0] if len(sharing) == 1 else None


def one_row_each(rows: Rows, where: Filter) -> Rows:
    """Refuse empty and repeated ids. Repeats that ``--where`` takes away do not count."""
    for name in rows.ids:
        if rows.frame[name].has_nulls():
            rows.refuse(name, rows.frame[name].is_null(), "cannot name a trial. Fill in the id.")
    hashes = np.sort(rows.frame.select(rows.ids).hash_rows().to_numpy())
    if (hashes[1:] != hashes[:-1]).all():
        return rows
    ids = pl.struct(rows.ids)
    if masks := [passes(rows.frame[x], values) for x, values in where.items() if x in rows.frame]:
        kept = pl.all_horizontal(map(pl.lit, masks))
        # One row of a trial that does not pass stays, so that it is not taken for unscored.
        spare = ids.is_first_distinct() & ~ids.is_in(ids.filter(kept).implode())
        rows = rows.keep(rows.frame.select(kept | spare).to_series())
    repeated = rows.frame.select(~ids.is_first_distinct()).to_series()
    if repeated.any():
        count = rows.frame.select(rows.ids).filter(repeated).n_unique()
        raise InputError(
            f"{rows.files(rows.ids[0])} repeats {counted(count, 'id')}: "
            f"{listing(rows.trial_names(repeated))} (first at "
            f"{rows.place(rows.ids[0], repeated.arg_true()[0])}). A join needs one row for each "
            "trial: remove the repeats, or name the columns that tell them apart with --id."
        )
    return rows


def join(left: Rows, right: Rows, options: InputOptions, notes: list[Note], *, union: bool) -> Rows:
    """Add the columns of ``right`` to the trials of ``left``.

    Trials that only ``right`` holds are added if ``union``, and else left out and counted.
    """
    names = dict(zip(right.ids, left.ids, strict=True))
    right = renamed(right, names | ({right.label: THEIR_LABEL} if right.label else {}))
    common = [x for x in right.frame.columns if x in left.frame and x not in left.ids]
    frame = left.frame.join(
        right.frame,
        on=left.ids,
        how="full" if union else "left",
        coalesce=True,
        suffix="\0",
        maintain_order="left_right" if union else "left",
    )
    fills = [pl.col(x).fill_null(pl.col(f"{x}\0")) for x in common if union]
    frame = frame.with_columns(fills).drop(f"{x}\0" for x in common)
    rows = replace(
        left,
        frame=frame,
        origins=merged_origins(left, right) | {x: left.origins[x] for x in common if not union},
        inputs=left.inputs + right.inputs,
        systems=left.systems | right.systems,
    )
    theirs, ours = right.origins[left.ids[0]][0], left.files(left.ids[0])
    matched = frame.head(len(left.frame))[theirs.lines].count()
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
                "{count:,} of the scores in {file} are not in {key}, and were left out.",
                {"count": len(right.frame) - matched, "file": theirs.sheet.name, "key": ours},
            )
        )
    return merge_labels(rows, options) if right.label else rows


def merge_labels(rows: Rows, options: InputOptions) -> Rows:
    """Check that two files agree on the truth, which they may spell differently."""
    if rows.label is None:
        return rows
    ours, theirs = (as_text(rows.frame[name]) for name in (rows.label, THEIR_LABEL))
    pairs = pl.DataFrame({"ours": ours, "theirs": theirs})
    distinct = pairs.unique().drop_nulls()
    keys = [[label_key(x) for x in unwrapped(column)] for column in distinct]
    differ = [a != b for a, b in zip(*keys, strict=True)]
    if (any(differ) and set(keys[0]).isdisjoint(keys[1])) or {"0", "-1"} <= {*keys[0], *keys[1]}:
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
