"""Tables that give each class a column of scores, as ``file,cover,stego`` does."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from lowfar.core.classes import known_pair, label_key
from lowfar.core.errors import InputError
from lowfar.options.inputs import InputOptions
from lowfar.reading.formats.cells import LABEL_WORDS, NUMERIC, unwrapped
from lowfar.reading.formats.lazy_table import LazyTable
from lowfar.reading.schema.pattern import suggest_pattern
from lowfar.reading.schema.resolve import named, resolve
from lowfar.reading.schema.schema import Schema
from lowfar.reading.schema.vocabulary import names_an_id

#: Column names that mean the classes themselves.
CLASS_NAMES = ("positive", "negative", "positives", "negatives")
#: Unrelated columns have a rank correlation below minus this over √n once in 10,000 tables.
_OPPOSED = 3.7


def class_columns(source: LazyTable, options: InputOptions) -> list[Schema]:
    """A schema for each class, or none if the table has a row for each trial."""
    names = source.header or [f"column {at + 1}" for at in range(len(source.sample))]
    if options.label or options.score or options.prediction or len(set(names)) < len(names):
        return []
    source = replace(source, header=names)
    schema, tables = named(replace(source, path_columns={}), names), []
    for column, label in (_asked_columns(schema, options) or _named_columns(schema)).items():
        table = resolve(source, replace(options, score=column), "scores")
        tables.append(replace(table, label="", class_label=label, is_class_column=True))
    return tables


def _asked_columns(schema: Schema, options: InputOptions) -> dict[str, str]:
    """The columns that ``--positive`` and ``--negative`` name, if they are not labels."""
    labels = [str(x) for x in (options.positive, options.negative) if x is not None]
    found = {schema.find(label): label for label in labels}
    # Numbers are likelier to be labels, unless both columns are plainly scores.
    kinds = ("decimal",) if all(label.isdigit() for label in labels) else NUMERIC
    are_scores = len(found) == 2 and all(schema.kinds.get(name) in kinds for name in found)
    return found if are_scores and not schema.having("label") else {}


def _named_columns(schema: Schema) -> dict[str, str]:
    found = {x: label_key(x) for x in schema.names if label_key(x) in (*LABEL_WORDS, *CLASS_NAMES)}
    are_scores = all(schema.kinds[name] in (*NUMERIC, "empty") for name in found)
    if len(found) != 2 or not are_scores or schema.having("label", "score"):
        return {}
    if set(found.values()) == {"positives", "negatives"}:
        return {name: key.removesuffix("s") for name, key in found.items()}
    pair = known_pair(found.values())
    # With labels in its ids, each row is one trial. A pair may be named after its cover alone.
    ids = [schema.sample[name] for name in schema.names if schema.kinds[name] == "text"]
    are_labelled = any(suggest_pattern(x) and any("cover" not in y.lower() for y in x) for x in ids)
    if are_labelled or not (pair or set(found.values()) == {"positive", "negative"}):
        return {}
    is_positive = ("positive", pair and pair.positive)
    _check_scores(schema, *sorted(found, key=lambda name: found[name] not in is_positive))
    return found


def _check_scores(schema: Schema, positive: str, negative: str) -> None:
    """Refuse a histogram's counts, and one trial's two outputs."""
    values = {"place": schema.place, "positive": positive, "negative": negative}
    numbers = schema.having(None, "measure", of=NUMERIC)
    bins = [name for name in numbers if name not in (positive, negative) and not names_an_id(name)]
    if bins and "decimal" not in (schema.kinds[positive], schema.kinds[negative]):
        template = (
            "{place} seems to count each class's trials for each value of {column!r}. If so, save "
            "a row for each label and score, with its count, and name the counts with {--count}. "
            "If each column holds one class's scores, give {--positive:{positive}} "
            "{--negative:{negative}}."
        )
        raise InputError("counts_by_class", template, column=bins[0], **values)
    if _are_opposed(schema.sample[positive], schema.sample[negative]):
        template = (
            "In {place}, {positive!r} rises where {negative!r} falls, as one trial's two "
            "probabilities or logits do. If they are that, name the positive class's probability "
            "with {--score} (of logits, save the difference), and bring the labels with {--key} or "
            "{--pattern}. If each column holds one class's scores, give {--positive:{positive}} "
            "{--negative:{negative}}."
        )
        raise InputError("two_outputs", template, **values)


def _are_opposed(*columns: Sequence[str]) -> bool:
    """A cover's score and a stego's rise together, or have nothing to do with each other."""
    texts = ([unwrapped(cell).replace(",", ".").rstrip("% ") for cell in x] for x in columns)
    a, b = (pl.Series(x).cast(pl.Float64, strict=False).drop_nans().drop_nulls() for x in texts)
    if len(a) != len(b) or len(a) <= 2:
        return False
    correlation = pl.DataFrame({"a": a, "b": b}).select(pl.corr("a", "b", method="spearman")).item()
    return bool(correlation * len(a) ** 0.5 < -_OPPOSED or (a + b).round(2).is_in([0.0, 1.0]).all())
