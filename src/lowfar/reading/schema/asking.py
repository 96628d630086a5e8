"""The questions about a table's columns, each with every candidate and a few of its values."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import PureWindowsPath

import polars as pl

from lowfar.core.classes import REST, choose_classes, known_pair, label_key
from lowfar.core.errors import InputError
from lowfar.core.questions import Choice, Question
from lowfar.options.inputs import InputOptions
from lowfar.reading.formats.cells import name_key, unwrapped
from lowfar.reading.schema.pattern import suggest_pattern
from lowfar.reading.schema.schema import FEW_VALUES, Schema
from lowfar.reading.schema.vocabulary import names_a_prediction, names_the_label
from lowfar.wording.language import Phrase

KEY_OF_POSITIVES = Choice(
    "--negative", REST, (), Phrase("the key lists the positives, and all other trials are negative")
)
#: A review list that has lost its codes still has the reviewers' column.
_NO_REVIEW_LIST = Phrase(
    "unless this is a review list, which is no test set: give that to lowfar review"
)


def _possible_labels(schema: Schema) -> list[str]:
    """A result may be a biopsy's as well as the detector's, unless it follows the score."""
    names = schema.having(None, "class", "label", "source", "algorithm", "attack", "model")
    names = [name for name in names if schema.kinds[name] != "decimal"]
    names += schema.having("enrol", "test", of=("binary",))
    names += [name for name in schema.having("condition") if len(schema.values(name)) == 2]
    results = [name for name in schema.having("prediction") if not names_a_prediction(name)]
    names += [name for name in results if not _follows_a_score(schema, name)]
    return [name for name in names if 1 < len(schema.values(name)) <= FEW_VALUES]


def _follows_a_score(schema: Schema, name: str) -> bool:
    """Whether one threshold on a score gives the column, in the sample."""
    cells = pl.Series(schema.sample[name])
    scores = (pl.Series(schema.sample[x]) for x in (*schema.outputs, *schema.having("score")))
    orders = (x.cast(pl.Float64, strict=False).arg_sort() for x in scores)
    return any(len(cells.gather(order).rle()) <= 2 for order in orders)


def other_labels(schema: Schema, is_sure: Callable[[str], bool] = names_the_label) -> list[Choice]:
    """Whatever looks odd may do so because the wrong column was taken for the truth."""
    is_settled = schema.label in schema.asked or is_sure(schema.label)
    if is_settled or not (schema.label and schema.source.header):
        return []
    meaning = Phrase("this holds the truth, and {label} does not", label=schema.label)
    # Columns that are called labels are asked about as soon as they disagree.
    names = [x for x in _possible_labels(schema) if schema.roles[x] != "label"]
    return [schema.choice("--label", x, meaning) for x in names if len(schema.values(x)) == 2]


def which_label(schema: Schema, *, is_key: bool = False) -> Question:
    """For a table without labels. Its detector's own verdicts are no candidates."""
    names, code, choices = _possible_labels(schema), "no_label", []
    for name in names:
        meaning = _NO_REVIEW_LIST if name_key(name) == "verdict" else None
        if not known_pair(set(map(label_key, _labels(schema, name)))):
            meaning = Phrase("name the class to be detected or accepted too, with {--positive}")
        choices.append(schema.choice("--label", name, meaning))
    patterns = [*map(suggest_pattern, schema.sample.values())]
    for name in schema.having("id", "path"):  # Two folders may be the classes, in any words.
        folders = {PureWindowsPath(path).parent.name for path in schema.values(name)}
        patterns.append("{label}/*" if len(folders) == 2 and all(folders) else None)
    if pattern := next(filter(None, patterns), None):
        code = "labels_in_names"
        choices.append(Choice("--pattern", pattern, meaning=Phrase("the ids hold the labels")))
    key = Choice("--key", "FILE", (), Phrase("another file holds the labels"), is_placeholder=True)
    template = (
        "Which column of {place} holds the true labels? It has {columns}. Name it with {--label}. "
        "If each class has a column of scores, name the two with {--positive} and {--negative}. If "
        "all rows are negatives, give the file as {--negatives}."
    )
    return schema.question(code, template, names, *choices, KEY_OF_POSITIVES if is_key else key)


def which_score(schema: Schema, candidates: Mapping[str, bool]) -> Question:
    """``candidates`` are the possible outputs, each with whether it would hold decisions."""
    numbers = schema.having(*dict.fromkeys(schema.roles.values()), of=("decimal", "integer"))
    outputs = candidates or dict.fromkeys(numbers, False)
    choices = [schema.choice("--prediction" if outputs[x] else "--score", x) for x in outputs]
    if len(candidates) > 1:
        template = (
            "Which column of {place} holds the scores? Of a probability for each class, take the "
            "positive class's. For several systems, give {--score} once for each."
        )
        return schema.question("several_scores", template, outputs, *choices)
    template = (
        "Which column of {place} holds the scores? It has {columns}. Name scores with {--score}, "
        "or decisions with {--prediction}. If it holds only the truth, give it with {--key}."
    )
    return schema.question("no_score", template, outputs, *choices)


def about_classes(schema: Schema, options: InputOptions) -> Sequence[Question]:
    """What the sample already shows will be asked about the labels."""
    labels = _labels(schema, schema.label) if schema.label else []
    where = Phrase("column {column!r} of {files}", column=schema.label, files=[schema.source.name])
    try:
        choose_classes(labels, positive=options.positive, negative=options.negative, where=where)
    except InputError as error:
        return error.questions
    return ()


def _labels(schema: Schema, name: str) -> list[str]:
    return sorted(set(map(unwrapped, schema.values(name) - {""})))
