"""Trials without ids that are listed again, which only their order shows."""

from collections.abc import Sequence

import polars as pl

from lowfar.core.errors import InputError
from lowfar.reading.trials.checks.evidence import ENOUGH_ROWS
from lowfar.reading.trials.rows import IS_POSITIVE, IS_VALIDATION, Rows

#: Unrelated steps correlate by this over the root of their number once in a million tables.
_RELATED = 6


def refuse_same_trials(rows: Rows, names: Sequence[str]) -> None:
    """``names`` are the columns that nothing else explains."""
    for name in rows.having(None, "class", "shard", "path", "id"):
        if name in names and _lists_same_trials(rows, name):
            raise InputError(
                "same_trials",
                "{files} has the same labels in the same order under each value of {column!r}, so "
                "these seem to be several systems' scores of the same trials. Give {--by:{column}} "
                "to keep them apart, or {--over:none} to pool them.",
                files=rows.files(name),
                column=name,
            )
    filled = [x for x in rows.free() if 2 * rows.frame[x].null_count() < len(rows.frame)]
    is_unexplained = filled == rows.having("index") and IS_VALIDATION not in rows.frame
    if is_unexplained and (times := _times_listed(rows)) > 1:
        raise InputError(
            "appended_trials",
            "{files} lists the same labels in the same order {times:,} times, with other scores, "
            "so it seems to hold several systems or runs. Add a column that says which, or give "
            "{--over:none} to pool them.",
            files=rows.files(rows.outputs[0]),
            times=times,
        )


def _lists_same_trials(rows: Rows, name: str) -> bool:
    values, column, labels = rows.values(name), rows.frame[name], rows.frame[IS_POSITIVE]
    if values is None or len(values) < 2 or len(labels) % len(values):
        return False
    first = labels.filter(column == values[0])
    if not all(first.equals(labels.filter(column == value)) for value in values[1:]):
        return False
    scores = rows.frame[rows.outputs[0]]
    ours, theirs = (scores.filter(column == value) for value in values[:2])
    if (~first).any() and ours.filter(~first).equals(theirs.filter(~first)):
        return False  # Covers may be listed once for each algorithm.
    return _is_haphazard(first) or _go_together(first, ours, theirs)


def _times_listed(rows: Rows) -> int:
    """How many times one haphazard run of labels fills the table, with new scores."""
    labels, scores = rows.frame[IS_POSITIVE], rows.frame[rows.outputs[0]]
    text = labels.to_numpy().tobytes()
    period = text.find(text[:1000], 1) if len(text) > 2000 else (text + text).find(text, 1)
    if (
        not ENOUGH_ROWS <= period < len(text)
        or len(text) % period
        or text[period:] != text[:-period]
    ):
        return 1
    ours, theirs = (scores.slice(at, period).filter(~labels[:period]) for at in (0, period))
    has_new_scores = not ours.equals(theirs)
    return len(text) // period if has_new_scores and _is_haphazard(labels[:period]) else 1


def _is_haphazard(labels: pl.Series) -> bool:
    """Sorted or alternating labels come alike by design."""
    return labels.rle().struct["len"].n_unique() >= 4


def _go_together(labels: pl.Series, ours: pl.Series, theirs: pl.Series) -> bool:
    """Two systems find the same trials hard. Scores that are sorted go together anyway."""
    table = pl.DataFrame({"label": labels, "a": ours, "b": theirs}).head(100_000).drop_nulls()
    # Steps from row to row leave out any trend, and the mean of each class.
    steps = table.select(pl.col("a", "b").cast(pl.Float64).diff().over("label")).drop_nulls()
    correlation = steps.select(pl.corr("a", "b", method="spearman").fill_nan(0)).item() or 0
    is_sorted = (steps["a"] >= 0).all() or (steps["a"] <= 0).all()
    return not is_sorted and abs(correlation) * len(steps) ** 0.5 > _RELATED
