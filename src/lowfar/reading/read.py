"""Resolved inputs in, validated trials out."""

from collections.abc import Mapping
from dataclasses import replace

from lowfar.core.questions import Question
from lowfar.reading.schema.inputs import Inputs
from lowfar.reading.schema.schema import Schema
from lowfar.reading.trials.checks.counts import check_counts
from lowfar.reading.trials.checks.decisions import check_scores
from lowfar.reading.trials.checks.labels import check_label
from lowfar.reading.trials.choose import asked_with, choose_rows, choose_with_validation
from lowfar.reading.trials.collect import collect
from lowfar.reading.trials.filter import note_unchecked
from lowfar.reading.trials.gather import gather
from lowfar.reading.trials.job import Job
from lowfar.reading.trials.prepare import load
from lowfar.reading.trials.rows import Rows
from lowfar.reading.trials.table import Trials


def load_trials(inputs: Inputs) -> Trials:
    """Load every input whole, as one batch."""
    return trials_from(inputs, {table: load(table) for table in inputs.tables})


def trials_from(inputs: Inputs, loaded: Mapping[Schema, Rows]) -> Trials:
    """Put the prepared rows of each input together, check them, and choose those to use."""
    job = Job(inputs)
    rows = gather(loaded, job)
    questions = _check_roles(rows, job)
    note_unchecked(job)
    if inputs.validation:
        other = replace(job, inputs=inputs.validation)
        held_out = gather(loaded, other)
        with asked_with(questions or _check_roles(held_out, Job(inputs.validation))):
            rows = choose_with_validation(rows, job, held_out, other)
    else:
        with asked_with(questions):
            rows = choose_rows(rows, job)
    return collect(rows, loaded, job)


def _check_roles(rows: Rows, job: Job) -> list[Question]:
    """Where the rows contradict the label or the scores, or may be counts of trials."""
    questions = [check_label(rows, job)]
    for table in job.inputs.scores:
        questions += check_scores(rows, table, job), check_counts(rows, table, job)
    return list({question.code: question for question in questions if question}.values())
