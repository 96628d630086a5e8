"""Validation rows, on which thresholds are chosen, and test rows, on which they are judged."""

import re
from dataclasses import replace
from typing import TypeAlias

import polars as pl

from lowfar.core.classes import label_key
from lowfar.core.errors import InputError
from lowfar.core.questions import Choice, ask
from lowfar.reading.formats.cells import on_all_cores
from lowfar.reading.schema.schema import FEW_VALUES
from lowfar.reading.schema.vocabulary import flagged_side, folder_of, side_of
from lowfar.reading.trials.job import Job
from lowfar.reading.trials.matching import distinct, is_any
from lowfar.reading.trials.rows import IS_VALIDATION, Rows
from lowfar.wording.language import Phrase

#: A column that is there only if every row is marked as test data.
ALL_TEST = "\0all test"
#: For each value of a column: train, validation, test or unreported, if it is understood.
_Sides: TypeAlias = dict[str, str | None]
_FLAGS = dict.fromkeys(("1", "yes", "y", "t", "是"), True)
_FLAGS |= dict.fromkeys(("0", "no", "n", "f", "否", ""), False)


def apply_splits(rows: Rows, job: Job, only: str) -> Rows:
    """Leave out training rows, and add ``IS_VALIDATION`` if there are both other kinds."""
    asked, named, others = job.asked, list(filter(None, [job.asked.split])), []
    says_sides = (x for x in rows.having("source", "run") if _lists_sides(rows.values(x, 3)))
    misnamed = dict.fromkeys((x for x in says_sides if x not in asked.names), "subset")
    rows = replace(rows, roles={**rows.roles, **misnamed}) if misnamed else rows
    if job.options.split is None:
        taken = [*asked.cluster, *asked.system_by, asked.over]
        named = sorted(name for name in rows.having("split") if name not in taken)
        others = [x for x in rows.having("subset", "fold") if x not in (*taken, *asked.shown)]
    for name in named + sorted(x for x in others if rows.values(x) is not None):
        # A flag may be left empty where it does not hold.
        column = rows.text(name).fill_null("") if flagged_side(name) else rows.text(name)
        sides = _sides_of(name, distinct(column).head(25 * FEW_VALUES).to_list())
        known = set(sides.values()) - {None}
        if IS_VALIDATION in rows.frame or not (name in named or known & {"train", "test"}):
            continue
        job.uses[name] = "split"
        if asked.per and len(known) > 1:
            _check_whole_units(rows, column.replace_strict(sides, default=None), job)
        # The user may have chosen the rows, and one value divides nothing.
        if not (name in asked.where and None in sides.values()) and (known or len(sides) > 1):
            rows = _divided(rows, column, sides, job, only)
    if job.options.split is None and rows.outputs and "split" not in job.uses.values():
        _check_folders(rows)
    return rows


def _check_folders(rows: Rows) -> None:
    """Stop if some ids lie in a folder of training data, and others in one of test data."""
    # The enrolments of two-sided trials may well come from the training data.
    for name in rows.having("id", "path") if len(rows.ids) < 2 else ():
        if not rows.text(name).head(FEW_VALUES).str.contains(r"[/\\]").any():
            continue
        ids, is_training = rows.text(name), pl.first().str.contains(folder_of("train"))
        first = on_all_cores(ids, pl.first().filter(is_training).min()).item()
        if first and ids.str.contains(folder_of("validation", "test")).any():
            first = first.replace("\\", "/")
            above = re.split(folder_of("train"), first)[0]
            folders = f"{above}/{{split}}/*".lstrip("/")
            pattern = Choice("--pattern", folders, meaning=Phrase("no"))
            every = Choice("--split", "none", meaning=Phrase("yes, all rows"))
            template = (
                "In {files}, ids such as {id!r} lie in a folder of training data, and others do "
                "not. Are the training rows to be evaluated?"
            )
            ask(rows.question("training_ids", template, [name], pattern, every, id=first))


def _lists_sides(values: pl.Series | None) -> bool:
    """Whether they are such as train and test, and not such as train_1 and train_2."""
    sides = [] if values is None else [side_of(str(value)) for value in values]
    return 1 < len(sides) == len({*sides} & {"train", "validation", "test"})


def _sides_of(name: str, values: list[str]) -> _Sides:
    flags = {value: _FLAGS.get(label_key(value)) for value in values}
    if (side := flagged_side(name)) and None not in flags.values():
        other = {"train": "test", "test": "train"}.get(side)
        return {value: side if flag else other for value, flag in flags.items()}
    sides = {value: side_of(value) for value in values}
    if set(sides.values()) <= {"test", "unreported"}:
        return sides
    # Outside ASVspoof's keys, a hidden set may well be the test set.
    return {value: None if side == "unreported" else side for value, side in sides.items()}


def _check_whole_units(rows: Rows, sides: pl.Series, job: Job) -> None:
    """Each run may divide the trials its own way."""
    units = rows.select(*job.asked.per, *rows.having("run", "fold"), job.asked.over)
    units = units.with_columns(sides.alias("\0side")).drop_nulls().unique().drop("\0side")
    if divided := units.filter(units.is_duplicated()).to_series().unique().sort().to_list():
        template = (
            "The rows of {units!r} make one trial each, but lie in more than one {column}. Put "
            "all rows of a trial in one split."
        )
        raise InputError("unit_in_two_splits", template, units=divided, column=sides.name)


def _divided(rows: Rows, column: pl.Series, sides: _Sides, job: Job, only: str) -> Rows:
    def on(*wanted: str) -> pl.Series:
        return is_any(column, pl.Series([x for x in sides if sides[x] in wanted], dtype=pl.String))

    name, validation, test = column.name, on("validation"), on("test")
    unused = on("train", "unreported")
    if (unknown := ~(validation | test | unused | rows.is_absent(name))).any():
        template = (
            "{place}, column {column!r}: {cell} is not train, validation or test, so training rows "
            "cannot be told from the others. Which rows are to be evaluated?"
        )
        choices = [Choice("--where", f"{name}={x}") for x in sides if sides[x] != "train"]
        runs = [Choice("--over", name, meaning=Phrase("each value is a run, a seed or a fold"))]
        every = Choice("--split", "none", meaning=Phrase("all of them"))
        choices[FEW_VALUES:] = [*runs, every] if rows.outputs else [every]
        first = rows.locate(name, unknown)
        ask(rows.question("unknown_split", template, [name], *choices, **first))
    if name in job.asked.where:
        if not (validation | test).any():
            return rows
        test, unused = test | on("unreported"), on("train")
    if unused.all() and "train" in sides.values():
        template = (
            "By its column {column!r}, {files} holds only training rows. Are they to be evaluated?"
        )
        ask(rows.question("only_training_rows", template, [name], Choice("--split", "none")))
    if validation.any() and test.any():
        if only:
            unused |= validation if only == "test" else test
        else:
            rows = rows.with_columns(validation.alias(IS_VALIDATION))
    elif test.any():
        rows = rows.with_columns(test.alias(ALL_TEST))
    if unused.all() or not unused.any():
        return rows
    template = "{count:# row|# rows} whose {column} is {values!r} {count:was|were} not used."
    values = distinct(column.filter(unused)).to_list()
    job.note("split_unused", template, count=rows.count(unused), column=name, values=values)
    return job.keep(rows, ~unused, "split")
