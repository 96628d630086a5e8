"""How a column of two values lies along the scores: the sign that a detector decided it."""

from dataclasses import dataclass

import polars as pl

from lowfar.core.errors import InputError
from lowfar.reading.options import InputOptions
from lowfar.reading.schema.columns import Input
from lowfar.reading.schema.vocabulary import names_a_decision
from lowfar.reading.trials.numbers import rough_numbers

#: With this many trials of each decision, a sample speaks for the file.
_ENOUGH_OF_EACH = 20


@dataclass(frozen=True)
class Span:
    """The scores of the rows that share a value."""

    rows: int
    low: float
    middle: float
    high: float


def spans_of(values: pl.Series, scores: pl.Series) -> list[Span]:
    """A span for each value, the lowest scores first."""
    table = pl.DataFrame({"value": values, "score": rough_numbers(scores)}).drop_nulls()
    score = pl.col("score")
    spans = table.group_by("value").agg(
        rows=pl.len(), low=score.min(), middle=score.median(), high=score.max()
    )
    return [Span(*row) for row in spans.drop("value").sort("middle", "low", "high").rows()]


def is_cut(spans: list[Span]) -> bool:
    """Whether one threshold tells two values apart. Rounding may leave both on the threshold."""
    if len(spans) != 2:
        return False
    lower, upper = spans
    return lower.high < upper.low or lower.middle < lower.high == upper.low < upper.middle


def doubtful_decisions(table: Input, options: InputOptions) -> list[str]:
    """Columns of decisions that the sample does not show to come from a guessed score."""
    scores = next(iter(table.outputs), None)
    if scores is None or table.outputs[scores] or options.score:
        return []
    # Where --label names the truth, a column called label is often the detector's.
    named = [x for x in table.having("prediction", None) if names_a_decision(x)]
    named += [x for x in table.having("label") if table.label and _differs(table, x, table.label)]
    found = []
    for name in named:
        if len(set(table.sample[name]) - {""}) <= 2:
            spans = spans_of(table.sampled(name), table.sampled(scores))
            if not is_cut(spans) or min(span.rows for span in spans) < _ENOUGH_OF_EACH:
                found.append(name)
    return found


def _differs(table: Input, first: str, second: str) -> bool:
    """Whether two columns are more than two spellings of the same two values."""
    return len(set(zip(table.sample[first], table.sample[second], strict=True))) > 2


def check_confidence(table: Input, name: str, spans: list[Span]) -> None:
    """Refuse a score that seems to say how sure the decision is, whichever way it went."""
    if len(spans) != 2 or is_cut(spans):
        return
    lower, upper = spans
    low, high = min(lower.low, upper.low), max(lower.high, upper.high)
    is_winning_share = 0.5 <= low < high <= 1 or 50 <= low < high <= 100
    if is_winning_share or (upper.low < lower.middle and not low < 0 < high):
        scores = next(iter(table.outputs))
        raise InputError(
            f"No threshold on column {scores!r} of {table.sheet.name} gives the decisions in "
            f"{name!r}, so it may say how sure each decision is, and not how likely the positive "
            f"class is. If it is the positive class's score, give --score {scores!r}. If not, "
            f"save that score, or give --prediction {name!r}."
        )
