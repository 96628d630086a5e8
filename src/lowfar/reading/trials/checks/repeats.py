"""Ids that repeat with other scores, where nothing that is declared explains it."""

import polars as pl

from lowfar.core.questions import Choice, Question, ask
from lowfar.options.declaration import several
from lowfar.reading.schema.placeholders import BLANKS
from lowfar.reading.schema.vocabulary import OPEN
from lowfar.reading.trials.axes import lists_again, trial_key
from lowfar.reading.trials.job import Job
from lowfar.reading.trials.rows import IS_POSITIVE, IS_VALIDATION, Rows
from lowfar.wording.language import Phrase

_MEANINGS = {
    "--system-by": Phrase("each value is a system"),
    "--over": Phrase("each value is a run, a seed or a fold"),
    "--by": Phrase("each value is a condition"),
}


def repeating(rows: Rows, axes: list[str]) -> Rows | None:
    """The rows that have an id, if one of those stands twice in one class of one run."""
    key = [*rows.ids, IS_POSITIVE, IS_VALIDATION, *axes]
    if not (rows.ids and rows.repeats(*key)):
        return None
    named = rows.keep(~rows[rows.ids[0]].str.to_lowercase().is_in(BLANKS).fill_null(True))
    return named if named.repeats(*key) else None


def check_repeats(rows: Rows, axes: list[str], job: Job) -> Question | None:
    """Stop if another column lists the same trials again. Other repeats only bar a promise."""
    is_pooled = job.options.over == "none" or several(job.options.cluster) == ["none"]
    if is_pooled or not set(job.asked.cluster).isdisjoint(rows.ids):
        return None
    key, free = [*trial_key(rows, job), *axes], rows.free([*job.asked.names, *axes])
    negatives = rows if rows[IS_POSITIVE].all() else rows.keep(~rows[IS_POSITIVE])
    found = [
        name
        # An algorithm may hide a message or detect one, and a source may be that of the scores.
        for name in sorted(rows.having(*OPEN, "algorithm", "source", "fold"))
        if name in free and (rows[name].dtype != pl.Float64 or rows.values(name) is not None)
        if lists_again(rows, name, key)
        if _is_scored_again(negatives, [other for other in key if other != name])
    ]
    if found and not _is_scored_again(rows, [*key, *found]):
        template = (
            "In {files}, the same ids stand under each value of {columns}, with other scores. What "
            "do those values stand for?"
        )
        choices = *axis_choices(rows, found), *_pooling(rows)
        ask(rows.question("same_trials", template, found, *choices))
    # bob's files need not name the probe.
    if job.options.cluster or rows.having("claimed") or not _is_scored_again(rows, key):
        return None
    template = (
        "In {files}, {count:# row repeats|# rows repeat} an id with another score: {ids!r}. What "
        "are such rows? If they come from several systems or runs, name the column that says which "
        "with {--system-by} or {--over}."
    )
    is_repeat = rows.is_repeat(*key)
    values = {"count": rows.count(is_repeat), "ids": sorted(rows.trial_names(is_repeat))}
    return rows.question("repeated_trials", template, rows.ids, *_pooling(rows), **values)


def _is_scored_again(rows: Rows, key: list[str]) -> bool:
    """A row that is only copied, as a cover is for each algorithm, raises no question."""
    return rows.repeats(*key, *rows.outputs) < rows.repeats(*key)


def axis_choices(rows: Rows, names: list[str]) -> list[Choice]:
    return [rows.choice(flag, name, _MEANINGS[flag]) for name in names for flag in _MEANINGS]


def _pooling(rows: Rows) -> tuple[Choice, ...]:
    shared = Phrase("the rows of one id are trials that share a source")
    if len(rows.ids) > 1:
        return (Choice("--over", "none", meaning=shared),)
    return (
        rows.choice("--per", rows.ids[0], Phrase("the rows of one id are parts of one trial")),
        rows.choice("--cluster", rows.ids[0], shared),
        Choice("--cluster", "none", meaning=Phrase("they are unrelated trials")),
    )
