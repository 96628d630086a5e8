"""The rows that a job uses, with their classes, and their outputs as numbers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import polars as pl

from lowfar.core.errors import InputError
from lowfar.core.questions import Question, UnansweredError, ask
from lowfar.reading.schema.vocabulary import side_of
from lowfar.reading.trials.filter import apply_where
from lowfar.reading.trials.gather import stack
from lowfar.reading.trials.job import Job
from lowfar.reading.trials.labels import classify, to_decisions
from lowfar.reading.trials.rows import IS_VALIDATION, WEIGHT, Rows, lines_of
from lowfar.reading.trials.splits import apply_splits


@contextmanager
def asked_with(questions: Sequence[Question]) -> Iterator[None]:
    """Ask these questions after the next step, together with any that it has."""
    try:
        yield
    except InputError as error:
        if questions:
            ask(*questions, *error.questions)
        raise
    ask(*questions)


def choose_rows(rows: Rows, job: Job, only: str = "") -> Rows:
    """``only`` is the side of a split to keep, when the other side has a file of its own."""
    rows = apply_where(rows, job)
    try:
        rows = apply_splits(rows, job, only)
    except UnansweredError as error:
        with asked_with(error.questions):
            classify(rows, job)
    rows, classes = classify(rows, job)
    for name, decides in zip(rows.outputs, job.inputs.systems.values(), strict=True):
        output = to_decisions(rows, name, classes) if decides else rows.numbers(name)
        rows = rows.with_columns(output)
    if name := job.asked.weight:
        weights, job.uses[name] = rows.numbers(name).cast(pl.Float64), "weight"
        template = "{cell} is not a weight. Weights are finite numbers, zero or more."
        is_bad = ~(weights.is_finite() & (weights >= 0)).fill_null(False)
        rows.refuse(name, is_bad, "bad_weight", template)
        rows = rows.with_columns(weights.alias(WEIGHT))
    return rows


def choose_with_validation(rows: Rows, job: Job, held_out: Rows, other: Job) -> Rows:
    """The chosen test rows above those of the validation file, which ``other`` reads."""
    output = rows.outputs[0]
    for lines in (lines_of(key.source) for key in other.inputs.keys):
        # One key serves both files: each of its trials needs a score in one of them.
        held_out = held_out.keep(~held_out.is_absent(output))
        elsewhere = rows[lines].is_in(held_out[lines].implode()).fill_null(False)
        rows = rows.keep(~(elsewhere & rows.is_absent(output)))
    # --where split=test is meant for the test file.
    where = {x: values for x, values in other.asked.where.items() if not all(map(side_of, values))}
    other.asked = replace(other.asked, where=where)
    rows = choose_rows(rows, job, "test").with_columns(pl.lit(False).alias(IS_VALIDATION))
    held_out = choose_rows(held_out, other, "validation")
    rows = stack([rows, held_out.with_columns(pl.lit(True).alias(IS_VALIDATION))])
    # Scores of unlike types were stacked as text.
    return rows.with_columns(*(rows.numbers(x) for x in rows.outputs if rows.roles[x] == "score"))
