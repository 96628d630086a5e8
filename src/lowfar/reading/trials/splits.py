"""Validation rows, on which thresholds are chosen, and test rows, on which they are judged."""

from collections.abc import Collection

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lowfar.core.errors import InputError, listing
from lowfar.core.notes import Note
from lowfar.reading.schema.columns import Input
from lowfar.reading.schema.vocabulary import SOURCES, name_key, role_of
from lowfar.reading.sources.cells import as_text
from lowfar.reading.trials.clusters import named_sources
from lowfar.reading.trials.rows import Rows
from lowfar.reading.trials.table import Sources

IS_VALIDATION = "\0is validation"
#: A column that is there only if every row is marked as test data.
ALL_TEST = "\0all test"
#: These name a split only when the column looks like one.
_VAGUE_NAMES = ("subset", "set", "partition", "part", "dataset", "phase", "fold", "数据集", "子集")
_NAMES = {
    "validation": "validation val valid dev devel development calibration 验证 验证集 开发集",
    "test": "test testing eval evaluation 测试 测试集",
    "train": "train training 训练 训练集",
}
_SIDES = {name: side for side, names in _NAMES.items() for name in names.split()}


def side_of(value: str) -> str | None:
    return _SIDES.get(name_key(value).removesuffix("set"))


def split_columns(table: Input, by: Collection[str]) -> list[str]:
    """The columns that their name or their sample shows to be a split."""
    found = table.having("split")
    for name in table.having(None):
        if table.kinds[name] != "text" or name in by or len(set(table.sample[name])) > 10:
            continue
        sides = set(map(side_of, set(table.sample[name])))
        if name_key(name) in _VAGUE_NAMES or "split" in name.casefold():
            # ASVspoof 2021's subsets, eval, progress and hidden, are all test data.
            found += [name] * bool(sides & {"train", "validation"} or sides == {"test"})
        elif "train" in sides and len(sides) > 1 and None not in sides:
            found.append(name)
    return found


def mark_sides(
    rows: Rows, name: str, notes: list[Note], *, asked: bool, filtered: bool, only: str | None
) -> Rows:
    """Leave out training rows, and add ``IS_VALIDATION`` if there are both other kinds.

    ``asked`` says that the user named the column, and ``filtered`` that ``--where`` does.
    ``only`` is the side to keep when the other side has a file of its own.
    """
    column = as_text(rows.frame[name])
    distinct = column.unique().drop_nulls().head(1000)
    meaning = {x: side for x in distinct if (side := side_of(x))}
    is_other_subset = set(meaning.values()) == {"test"} and len(meaning) < len(distinct)
    if not asked and (not meaning or (is_other_subset and role_of(name) != "split")):
        return rows

    def on(side: str) -> pl.Series:
        return column.is_in([x for x in meaning if meaning[x] == side]).fill_null(False)

    train, validation, test = on("train"), on("validation"), on("test")
    if (unknown := ~(train | validation | test | rows.is_absent(name))).any():
        rows.refuse(
            name,
            unknown,
            "is not train, validation or test. Rename it, choose the rows with --where, or give "
            "--split none to evaluate them all together.",
        )
    if train.all():
        if filtered:
            return rows
        raise InputError(
            f"{rows.files(name)} holds only training rows. Give --split none to evaluate them."
        )
    unused = train
    if validation.any() and test.any():
        if only is None:
            rows = rows.with_columns(validation.alias(IS_VALIDATION))
        else:
            unused = train | (validation if only == "test" else test)
    elif test.any():
        rows = rows.with_columns(test.alias(ALL_TEST))
    if unused.any():
        notes.append(
            Note(
                "split_unused",
                "{count:# row|# rows} whose {column} is {values} {count:was|were} not used.",
                {
                    "count": rows.count(unused),
                    "column": name,
                    "values": listing(column.filter(unused).unique().sort()),
                },
            )
        )
    return rows.keep(~unused)


def find_leaks(rows: Rows, sources: Sources | None, is_validation: NDArray[np.bool_]) -> list[Note]:
    """Notes on trials and sources that are on both sides."""
    notes = []
    ids = rows.frame.select(rows.ids)
    if rows.ids and rows.ids[0] in rows.origins:  # Line numbers are no ids.
        both = ids.filter(is_validation).join(ids.filter(~is_validation), on=rows.ids, how="semi")
        if len(both := both.unique().sort(rows.ids)):
            notes.append(
                Note(
                    "leak",
                    "{count:# id is|# ids are} in both the validation and the test data "
                    "({examples}), so the test results may look better than they are.",
                    {"count": len(both), "examples": listing(" ".join(x) for x in both[:6].rows())},
                )
            )
    if not sources and (named := [rows.roles[role] for role in SOURCES if role in rows.roles]):
        sources = named_sources(rows, named[:1])
    if sources:
        seen = np.zeros((2, len(sources.names)), bool)
        for codes in sources.codes:
            seen[is_validation.view(np.uint8), codes] = True
        if len(
            shared := sources.names.filter(seen[0] & seen[1] & (sources.names != "").to_numpy())
        ):
            notes.append(
                Note(
                    "leak",
                    "{count:# source is|# sources are} in both the validation and the test data "
                    "({examples}), so the test results may look better than they are.",
                    {"count": len(shared), "examples": listing(shared)},
                )
            )
    return notes
