"""Which column of an input is the label, which are the scores, and which name a trial."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from lowfar.core.classes import label_key
from lowfar.core.errors import InputError, listing
from lowfar.reading.options import Column, InputOptions, position_of, several
from lowfar.reading.schema.naming import looks_like_ids, name_columns
from lowfar.reading.schema.pattern import suggest_pattern
from lowfar.reading.schema.vocabulary import (
    name_key,
    names_a_measure,
    names_a_threshold,
    names_a_verdict,
    names_the_score,
    role_of,
)
from lowfar.reading.sources.cells import NUMERIC, Kind
from lowfar.reading.sources.source import Sheet

#: A file of scores that must hold its labels, one whose labels are elsewhere, or a key.
Purpose = Literal["labelled", "scores", "key"]


def find_column(names: Sequence[str], column: Column) -> str | None:
    """The column with this name, in any letter case, or the only one with this role."""
    if not isinstance(column, str):
        return None
    role = role_of(column)
    is_role = role is not None and name_key(role) == name_key(column)
    for matches in (
        [name for name in names if name == column],
        [name for name in names if name.casefold() == column.strip().casefold()],
        [name for name in names if is_role and role_of(name) == role],
    ):
        if len(matches) == 1:
            return matches[0]
    return None


def numbered_column(names: Sequence[str], column: Column) -> str | None:
    position = position_of(column, len(names))
    return None if position is None else names[position]


def no_such_column(column: Column, option: str, place: str, names: Sequence[str]) -> InputError:
    return InputError(
        f"There is no column {column!r} for --{option} in {place}. "
        f"Give one of {listing(names, 30)}, or its number from 1."
    )


@dataclass
class Input:
    """A sheet, and the part that its columns play."""

    sheet: Sheet
    names: list[str]
    layout: str
    label: str | None = None
    #: The columns that hold a system's output, and whether those are decisions.
    outputs: dict[str, bool] = field(default_factory=dict)
    ids: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.kinds: dict[str, Kind] = dict(zip(self.names, self.sheet.kinds, strict=True))
        self.sample = dict(zip(self.names, self.sheet.sample, strict=True))
        self.roles = {name: role_of(name) for name in self.names}

    def find(self, column: Column) -> str | None:
        return find_column(self.names, column) or numbered_column(self.names, column)

    def sampled(self, name: str) -> pl.Series:
        return pl.Series([cell or None for cell in self.sample[name]], dtype=pl.String)

    def require(self, column: Column, option: str) -> str:
        if name := self.find(column):
            return name
        raise no_such_column(column, option, self.sheet.name, self.names)

    def having(self, *roles: str | None) -> list[str]:
        """The columns with these roles that are neither the label nor an output."""
        free = [name for name in self.names if name != self.label and name not in self.outputs]
        return [name for role in roles for name in free if self.roles[name] == role]

    @property
    def has_truth(self) -> bool:
        return self.label is not None or bool(self.having("claimed") and self.having("real"))


def describe(
    sheet: Sheet, options: InputOptions, purpose: Purpose, used: Sequence[Column]
) -> Input:
    """Settle the columns of one input. ``used`` are those that options put to other uses."""
    needs_label, needs_score = purpose != "scores", purpose != "key"
    names, layout = name_columns(sheet, options, needs_label=needs_label, needs_score=needs_score)
    table = Input(sheet, names, layout)
    if needs_score:
        table.outputs = {table.require(column, "score"): False for column in several(options.score)}
        if options.prediction is not None:
            table.outputs[table.require(options.prediction, "prediction")] = True
    if options.label is None:
        table.label = _find_label(table, options, needs_label)
    elif needs_label:
        table.label = table.require(options.label, "label")
    else:
        named = find_column(names, "label" if sheet.header is None else options.label)
        table.label = named if named and _may_be_label(table, named) else None
    if needs_label and table.label in table.outputs:
        raise InputError(f"Column {table.label!r} of {sheet.name} cannot be both label and score.")
    if purpose == "labelled" and not table.has_truth:
        return table
    if needs_score and not table.outputs:
        if purpose == "scores" and table.label and table.having("id", "path") and len(names) == 2:
            table.outputs, table.label = {table.label: True}, None  # a submission of decisions
        else:
            table.outputs = _find_output(table, {table.find(column) for column in used})
    table.ids = _find_ids(table, options, purpose)
    return table


def _may_be_label(table: Input, name: str) -> bool:
    """Kaggle's ``Label`` is a score."""
    is_numeric = table.kinds[name] in ("decimal", "integer")
    few = len(set(table.sample[name])) <= min(10, len(table.sample[name]) // 2)
    return name not in table.outputs and (not is_numeric or few)


def _find_label(table: Input, options: InputOptions, needed: bool) -> str | None:
    named = options.named_classes
    unnamed = [name for name in table.having("class", None) if not names_a_verdict(name)]

    def holds_classes(name: str) -> bool:
        keys = set(map(label_key, table.sample[name]))
        if table.roles[name] == "class":
            return table.kinds[name] in ("word", "binary") or (needed and len(keys) <= 3)
        return table.kinds[name] == "word" or (table.kinds[name] == "text" and bool(named & keys))

    found = [name for name in table.having("label") if needed or _may_be_label(table, name)]
    if len(table.names) == 2 and table.having("id", "path"):
        found = [name for name in found if _may_be_label(table, name)]
    if not found and not table.has_truth and table.sheet.header is not None:
        found = list(filter(holds_classes, unnamed))
        if not found and needed and len(table.names) - len(table.having("index")) == 2:
            found = [name for name in unnamed if table.kinds[name] == "binary"]
    if len(found) > 1 and needed:
        raise InputError(
            f"Several columns of {table.sheet.name} could be the label: {listing(found, 12)}. "
            "Choose one with --label."
        )
    return found[0] if len(found) == 1 else None


def _find_output(table: Input, used: set[str | None]) -> dict[str, bool]:
    def of_kind(kinds: Sequence[Kind], *roles: str | None) -> list[str]:
        return [x for x in table.having(*roles) if table.kinds[x] in kinds and x not in used]

    graded: tuple[Kind, ...] = ("decimal", "integer")
    unnamed = [x for x in of_kind(graded, None, "class") if not looks_like_ids(table.sample[x])]
    unnamed = [x for x in unnamed if not names_a_threshold(x)]
    decisions = of_kind(("binary", "word", "text"), "prediction")
    if decisions:
        unnamed = [x for x in unnamed if not names_a_measure(x)]
    named = of_kind(NUMERIC, "score") + of_kind(graded, "prediction", "label")
    is_vague = len(named) == 1 and not names_the_score(named[0])
    if is_vague:  # quality_score is no likelier to be the score than output is.
        rivals = [x for x in unnamed if table.kinds[x] == "decimal" or names_a_verdict(x)]
        named += [x for x in rivals if names_a_measure(named[0]) or not names_a_measure(x)]
    scores = named or of_kind(("text", "word"), "score") or unnamed or of_kind(("empty",), "score")
    if decisions and scores and (scores == unnamed or (is_vague and names_a_measure(scores[0]))):
        raise InputError(
            f"{table.sheet.name} has decisions in {listing(decisions)}, and numbers that may or "
            f"may not be scores in {listing(scores, 12)}. Choose with --prediction or --score."
        )
    if len(scores) == 1 and (scores != unnamed or table.kinds[scores[0]] == "decimal"):
        return {scores[0]: False}
    if not scores and len(decisions) == 1:
        return {decisions[0]: True}
    if len(scores) > 1:
        raise InputError(
            f"Several columns of {table.sheet.name} could be the score: {listing(scores, 12)}. "
            "Choose with --score, once for each system."
        )
    as_key = (
        " If it holds only the truth, give it with --key." if table.label and not scores else ""
    )
    raise InputError(
        f"Cannot tell which column of {table.sheet.name} is the score. It has "
        f"{listing(table.names, 12)}. Name one with --score, or decisions with --prediction."
        f"{as_key}"
    )


def _find_ids(table: Input, options: InputOptions, purpose: Purpose) -> list[str]:
    if asked := several(options.id):
        if purpose != "key":
            return [table.require(column, "id") for column in asked]
        if all(found := [find_column(table.names, column) or "" for column in asked]):
            return found
    if table.having("enrol") and table.having("test"):
        return [table.having("enrol")[0], table.having("test")[0], *table.having("side")]
    if table.having("claimed") and table.having("real"):
        model = ["model"] if "model" in table.names else []
        return table.having("claimed") + model + table.having("real", "test", "path")
    if named := table.having("id", "path", "test"):
        return named[:1]
    text = [name for name in table.having(None, "index") if table.kinds[name] == "text"]
    return [name for name in text if len(set(table.sample[name])) == len(table.sample[name])][:1]


def no_label(table: Input) -> InputError:
    """The error for scores without truth, with the pattern to use if the ids seem to hold it."""
    message = f"Found no labels in {table.sheet.name}, which has {listing(table.names, 12)}. "
    decided = [name for name in table.names if table.kinds[name] in ("binary", "word")]
    if verdicts := table.having("prediction") or list(filter(names_a_verdict, decided)):
        message += f"{verdicts[0]!r} is taken for the detector's own verdict, not the truth. "
    patterns = (suggest_pattern(cells) for cells in table.sample.values())
    if pattern := next(filter(None, patterns), None):
        return InputError(f"{message}The names seem to hold the truth: use --pattern '{pattern}'.")
    return InputError(
        f"{message}Name the column with --label, join a file of labels with --key, take them from "
        "the paths with --pattern '{label}/*', or give --positives FILE --negatives FILE."
    )
