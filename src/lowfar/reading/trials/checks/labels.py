"""Whether a label that no option names is the truth, and not the detector's own verdict."""

import re

import numpy as np
import polars as pl

from lowfar.core.classes import KNOWN_PAIRS, known_pair
from lowfar.core.questions import Choice, Question
from lowfar.reading.formats.cells import as_text, is_missing, label_keys
from lowfar.reading.schema.pattern import label_field, suggest_pattern
from lowfar.reading.schema.schema import Schema
from lowfar.reading.schema.vocabulary import ONE_SIDED, OPEN, SOURCES, names_the_truth
from lowfar.reading.trials.job import Job
from lowfar.reading.trials.numbers import rough_numbers
from lowfar.reading.trials.rows import STRATUM, Rows
from lowfar.wording.language import Phrase

#: Fewer rows than this are often split by one threshold, whatever their labels mean.
ENOUGH_ROWS = 20
#: Classes that are truly apart seldom come closer than this share of their medians' distance.
NO_GAP = 0.1
#: An unrelated column passes this chi-squared for each further value about once in 100 tables.
_RELATED = 6.63


def check_label(rows: Rows, job: Job) -> Question | None:
    table = next((x for x in (*job.inputs.keys, *job.inputs.scores) if x.label), None)
    if not table or job.options.label is not None or label_field(job.request.patterns):
        return None
    own = [name for name in table.loaded if name in rows.free()]
    named = [name for name in own if rows.roles[name] == "label"]
    if any(_disagree(rows, rows[name], job) for name in named):
        return _which_label(table, named)
    if names_the_truth(table.label):
        return None
    for name in dict.fromkeys([*rows.ids, *rows.having("id", "path")]):
        if (said := _said_by_paths(rows, table, name)) is not None:
            return _label_or_paths(table, name) if _disagree(rows, said, job) else None
    if job.inputs.keys or STRATUM in rows.frame or (gap := _gap_between_classes(rows)) is None:
        return None
    # A threshold on the score gives the label exactly, as it would give a verdict.
    others = [x for x in own if rows.roles[x] in (*OPEN, *SOURCES, *ONE_SIDED, "condition")]
    if others := [x for x in others if x not in job.asked.names and goes_with_label(rows, x)]:
        return _which_label(table, others)
    is_close = gap <= NO_GAP
    if not is_close or (table.layout and table.kinds[table.label] == "word"):
        return None
    if table.roles[table.label] == "label" and table.source.header:
        template = (
            "A threshold on the score gives {label} exactly, with no gap between the classes. "
            "Check that it is the truth, and not the detector's own verdict."
        )
        job.note("label_may_be_verdict", template, label=table.label)
        return None
    template = (
        "A threshold on the score gives column {label!r} of {place} exactly, so it may be the "
        "detector's own verdict. If it is, give {--label:none}, and bring the truth with {--key} "
        "or {--pattern}. Is it the truth?"
    )
    choice = table.choice("--label", table.label)
    return table.question("label_follows_score", template, [table.label], choice, label=table.label)


def goes_with_label(rows: Rows, name: str) -> bool:
    """Whether a column of few values agrees with the label more than by chance, but not always."""
    if rows.values(name) is None:
        return False
    cells = pl.DataFrame({"a": rows[name], "b": rows[rows.label]}).group_by("a", "b").len()
    count, values = pl.col("len").cast(pl.Float64), cells["a"].n_unique()
    shared = (count**2 / (count.sum().over("a") * count.sum().over("b"))).sum() - 1
    chi_squared = len(rows.frame) * float(cells.select(shared).item())
    return len(cells) > values > 1 and chi_squared > _RELATED * (values - 1)


def _gap_between_classes(rows: Rows) -> float | None:
    """As a share of their medians' distance, if one threshold gives the label of every row."""
    output, labels = rows.outputs[0], rows.values(rows.label, 2)
    if labels is None or len(rows.frame) < ENOUGH_ROWS or rows.roles[output] == "prediction":
        return None
    classes = [rows.frame.lazy().filter(pl.col(rows.label) == x).select(output) for x in labels]
    for most in 1000, len(rows.frame):  # A few rows of each class mostly settle it.
        scores = (rough_numbers(x.head(most).collect()[output]).drop_nulls() for x in classes)
        found = sorted((x.to_numpy() for x in scores if len(x)), key=lambda x: x.min())
        if len(found) == 2 and found[1].min() <= found[0].max():
            return None
    if len(found) < 2:
        return None
    low, high = found
    return float(high.min() - low.max()) / float(np.median(high) - np.median(low))


def _disagree(rows: Rows, other: pl.Series, job: Job) -> bool:
    """Whether one of the other column's values has two labels, or means the other class."""
    texts = list(map(as_text, pl.DataFrame({"ours": rows[rows.label], "theirs": other}).unique()))
    filled = ~(is_missing(texts[0]) | is_missing(texts[1]))
    pairs = set(zip(*(label_keys(text.filter(filled)) for text in texts), strict=True))
    ours, theirs = {a for a, _ in pairs}, {b for _, b in pairs}
    if len(pairs) > len(theirs) or ours == theirs:
        return any(a != b for a, b in pairs)
    first, second = known_pair(ours), known_pair(theirs)
    # Whoever names a class may well write the stegos as 0.
    if not (first and second) or job.options.named_classes:
        return False
    return any((a == first.positive) != (b == second.positive) for a, b in pairs)


def _said_by_paths(rows: Rows, table: Schema, name: str) -> pl.Series | None:
    """The class that each path names, if the paths hold both words of a known pair."""
    words = set(re.findall(r"[^\W\d_]+", "\n".join(table.sample.get(name, ())).lower()))
    pair = next((x for x in KNOWN_PAIRS if {x.positive, x.negative} <= words), None)
    if pair is None or name == rows.label:
        return None
    patterns = (f"(?i)(^|[^a-z]){label}([^a-z]|$)" for label in (pair.positive, pair.negative))
    positive, negative = map(pl.col(name).str.contains, patterns)
    word = pl.when(positive).then(pl.lit(pair.positive)).otherwise(pl.lit(pair.negative))
    # A path with both words, such as stego/cover_1.png, says nothing for sure.
    return rows.frame.lazy().select(pl.when(positive != negative).then(word)).collect().to_series()


def _which_label(table: Schema, others: list[str]) -> Question:
    names = [name for name in table.names if name in (table.label, *others)]
    template = (
        "Columns {columns!r} of {place} disagree. Which holds the truth, and not the detector's "
        "own verdict?"
    )
    choices = (table.choice("--label", name) for name in names)
    return table.question("several_labels", template, names, *choices, columns=names)


def _label_or_paths(table: Schema, paths: str) -> Question:
    template = (
        "The names in column {column!r} of {place} say which class each trial is of, and column "
        "{label!r} does not always agree. Which is the truth?"
    )
    label, found = table.label, suggest_pattern(table.sample[paths]) or "{label}/*"
    by_paths = Choice("--pattern", found, meaning=Phrase("the names; give {--label:none} as well"))
    choices, values = (table.choice("--label", label), by_paths), {"column": paths, "label": label}
    return table.question("paths_contradict_label", template, (label, paths), *choices, **values)
