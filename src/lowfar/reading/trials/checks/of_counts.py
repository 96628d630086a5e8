"""Whether each row is one trial, or stands for many."""

import polars as pl

from lowfar.core.errors import InputError, Place
from lowfar.reading.schema.inputs import Inputs
from lowfar.reading.schema.schema import Input
from lowfar.reading.trials.matching import count_distinct
from lowfar.reading.trials.numbers import rough_numbers
from lowfar.reading.trials.rows import Rows

_FIRST_ROWS = 50_000


def check_counts(rows: Rows, table: Input, inputs: Inputs) -> None:
    """Refuse a table that has one row for each label and score, with the number of such trials."""
    free = [x for x in rows.free(inputs.asked.names) if x in table.schema.loaded]
    names = [x for x in rows.having("count", None) if x in free]
    names = [name for name in names if table.schema.kinds[name] in ("integer", "decimal")]
    if not names or rows.label is None:
        return
    scores = rows.frame.select(rows.outputs)
    for name in names:
        others = [x for x in rows.names if x != name and table.schema.kinds.get(x) != "integer"]
        cells = rows.frame.select(*others, *rows.outputs)
        is_named = rows.roles[name] == "count"
        # The first rows can rule counts out, and only all rows can show them.
        if not _could_count(rows.frame[name].head(_FIRST_ROWS), cells.head(_FIRST_ROWS), is_named):
            continue
        # Measured scores seldom stand in both classes, as those of a histogram do.
        is_likely = is_named or 4 * count_distinct(scores) <= 3 * len(scores)
        if is_likely and _could_count(rows.frame[name], cells, is_named):
            raise InputError(
                "counts_or_trials",
                "Column {column!r} of {place} seems to count the trials that each row stands for. "
                "If so, give {--weight:{column}}. If each row is one trial, give {--weight:none}.",
                column=table.schema.as_typed(name),
                place=Place(table.schema.file),
            )


def _could_count(column: pl.Series, cells: pl.DataFrame, is_named: bool) -> bool:
    """Whether a column holds counts or shares, and the rest of each row stands only once."""
    numbers = rough_numbers(column)
    are_counts = (numbers % 1 == 0).all() or (is_named and numbers.sum() <= 1.001)
    return are_counts and (numbers >= 0).all() and count_distinct(cells) == len(cells)
