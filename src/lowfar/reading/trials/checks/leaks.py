"""What the validation and the test trials have in common."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lowfar.core.notes import Note
from lowfar.reading.schema.placeholders import BLANKS
from lowfar.reading.schema.vocabulary import SOURCES
from lowfar.reading.trials.matching import count_distinct, row_hashes
from lowfar.reading.trials.rows import IS_POSITIVE, IS_VALIDATION, Rows
from lowfar.reading.trials.sources import sources_in
from lowfar.reading.trials.table import Sources
from lowfar.wording.language import later

_TEMPLATES = {
    "ids": later(
        "{count:# id is|# ids are} in both the validation and the test data ({examples!r}), so the "
        "test results may look better than they are."
    ),
    "sources": later(
        "{count:# source is|# sources are} in both the validation and the test data "
        "({examples!r}), so the test results may look better than they are."
    ),
    "rows": later(
        "About {count:# row has|# rows have} the same label and score in the validation and the "
        "test data, far more than chance gives, so the test results may look better than they are."
    ),
}


def find_leaks(rows: Rows, sources: Sources | None, within: Sequence[str]) -> list[Note]:
    """``within`` are the columns of runs, each of which may divide the trials its own way."""
    # A speaker on both sides is a leak, whether or not the intervals allow for speakers.
    sources = sources or next((sources_in(rows, [x]) for x in rows.having(*SOURCES)), None)
    trials = _shared_ids(rows, within) if _has_names(rows) else _copied_rows(rows)
    return trials + _shared_sources(rows, sources, within) if sources else trials


def leak(kind: str, count: int, examples: Iterable[str] = ()) -> list[Note]:
    """The note of so many ids, sources or rows, if there are any."""
    values = {"kind": kind, "count": count, "examples": tuple(examples)}
    return [Note("leak", _TEMPLATES[kind], values)] if count else []


def _has_names(rows: Rows) -> bool:
    """Ids that count the rows of each side anew name nothing."""
    if len(rows.ids) != 1:
        return bool(rows.ids)
    sides = rows.frame[rows.ids[0], IS_VALIDATION].partition_by(IS_VALIDATION)
    numbers = [side.to_series().cast(pl.Int64, strict=False) for side in sides]
    return not all(
        not x.has_nulls() and x.min() in (0, 1) and x.max() in (len(x) - 1, len(x)) for x in numbers
    )


def _on_both_sides(frame: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """The distinct ``names`` of rows that are alike on the two sides."""
    key = frame.drop(IS_VALIDATION)
    if count_distinct(frame) == count_distinct(key):
        return key.select(names).clear()
    sides = key.filter(frame[IS_VALIDATION]), key.filter(~frame[IS_VALIDATION])
    return sides[0].join(sides[1], key.columns, "semi", nulls_equal=True).select(names).unique()


def _shared_ids(rows: Rows, within: Sequence[str]) -> list[Note]:
    both = _on_both_sides(rows.select(*rows.ids, *within, IS_VALIDATION), rows.ids)
    both = both.drop_nulls().filter(~pl.first().str.to_lowercase().is_in(BLANKS)).sort(rows.ids)
    return leak("ids", len(both), map(" ".join, both[:6].rows()))


def _shared_sources(rows: Rows, sources: Sources, within: Sequence[str]) -> list[Note]:
    frame = rows.select(*within, IS_VALIDATION)
    sides = pl.concat(frame.with_columns(pl.Series("\0source", codes)) for codes in sources.codes)
    names = sources.names.gather(_on_both_sides(sides, ["\0source"]).to_series()).sort()
    names = names.filter(names != "")
    return leak("sources", len(names), names[:6])


def _copied_rows(rows: Rows) -> list[Note]:
    """Rounded scores coincide by chance, but no more across the sides than within each."""
    hashes = row_hashes(rows.frame.select(IS_POSITIVE, *rows.outputs))
    is_validation = rows.frame[IS_VALIDATION].to_numpy()
    sides = hashes[is_validation], hashes[~is_validation]
    sizes = [len(side) for side in sides]
    if min(sizes) < 2:
        return []
    within = [_equal_pairs(side) for side in sides]
    across = _equal_pairs(hashes) - sum(within)
    rates = [2 * pairs / (size * (size - 1)) for pairs, size in zip(within, sizes, strict=True)]
    expected = (rates[0] * rates[1]) ** 0.5 * sizes[0] * sizes[1]
    if across - expected < 5 * (expected + 1) ** 0.5:
        return []
    return leak("rows", min(round(across - expected), *sizes))


def _equal_pairs(hashes: NDArray[np.uint64]) -> int:
    counts = np.unique(hashes, return_counts=True)[1]
    return int((counts * (counts - 1)).sum()) // 2
