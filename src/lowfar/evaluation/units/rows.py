"""Rows that share a source with their neighbours, and rows that stand for many trials."""

from dataclasses import replace

import numpy as np
import polars as pl

from lowfar.core.errors import InputError
from lowfar.reading.schema.schema import quoted
from lowfar.reading.trials.table import Sources, Trials

MOST_COUNTED = 100_000_000


def in_blocks(size: int, trials: Trials) -> Trials:
    """Every ``size`` consecutive rows as one source."""
    rows = len(trials.is_positive)
    codes = np.arange(rows, dtype=np.uint32) // min(size, rows)
    names = pl.int_range(1, codes[-1] + 2, eager=True).cast(pl.String)
    sources = Sources(("block",), (codes,), names)
    return replace(trials, sources=sources, open_columns=(), questions=())


def expanded(column: str, trials: Trials) -> Trials:
    """Each row as many times as the column says."""
    cells = trials.columns[column]
    counts = cells.cast(pl.Float64, strict=False)
    is_count = (counts.is_finite() & (counts >= 0) & (counts == counts.floor())).fill_null(False)
    if not (is_count.all() and 0 < counts.sum() <= MOST_COUNTED):
        odd = cells.filter(~is_count).cast(pl.String).fill_null("").unique().sort().to_list()
        raise InputError(
            "bad_count",
            "{--count:{column}} needs a whole number from 0 up in every row, and 1 to {most:,} in "
            "all, but found {found}. For shares or more trials, give {--weight:{column}} instead: "
            "the values are the same, and the intervals wider.",
            column=column,
            found=quoted(odd, 6) or f"{counts.sum():,.0f}",
            most=MOST_COUNTED,
        )
    uses = (replace(x, role="count") if x.name == column else x for x in trials.account.columns)
    account = replace(trials.account, columns=tuple(uses))
    # Copies of a row stand together, which is no sign of a source.
    without = replace(trials.without([column]), account=account, cluster_given=True)
    rows = np.arange(len(counts), dtype=np.uint32)
    return without.subset(rows.repeat(counts.to_numpy().astype(np.int64)))
