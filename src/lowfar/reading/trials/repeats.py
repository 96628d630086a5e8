"""Ids that repeat within a class, as when the same covers are listed for each algorithm."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lowfar.reading.schema.columns import Input
from lowfar.reading.schema.vocabulary import ONE_SIDED
from lowfar.reading.sources.cells import MISSING

#: Up to about this many rows, reading every id costs too little to notice.
_FEW_ROWS = 50_000
_PLACEHOLDERS = (*MISSING, "?", "unknown", "无", "未知")


def _sample_repeats(table: Input, at_least: int) -> bool:
    """Whether the sample has ``at_least`` different ids, one of them twice in a class."""
    pairs = zip(table.sample[table.ids[0]], _labels(table), strict=True)
    counts = Counter(pair for pair in pairs if pair[0].lower() not in _PLACEHOLDERS)
    return len({name for name, _ in counts}) >= at_least and max(counts.values()) > 1


def may_repeat(table: Input, at_least: int) -> bool:
    """Whether the ids are worth reading in full, judged without them."""
    is_small = table.sheet.rows * (len(table.sheet.parts) or 1) <= _FEW_ROWS
    return (len(table.ids) == 1 and is_small) or looks_repeated(table, at_least)


def looks_repeated(table: Input, at_least: int) -> bool:
    """Whether the sample hints at ids that repeat within a class."""
    if len(table.ids) != 1:
        return False
    # Covers have no algorithm or rate, unless they are listed once for each.
    for name in table.having(*ONE_SIDED):
        pairs = set(zip(_labels(table), table.sample[name], strict=True))
        values = Counter(label for label, _ in pairs)
        blank = [
            x for x, value in pairs if value.lower() in (*_PLACEHOLDERS, "0", "0.0", x.lower())
        ]
        if max(values.values()) > 1 and not any(values[label] == 1 for label in blank):
            return True
    return _sample_repeats(table, at_least)


def _labels(table: Input) -> Sequence[str]:
    return table.sample[table.label] if table.label else [""] * len(table.sheet.sample[0])


def repeated_ids(ids: pl.Series, groups: Sequence[NDArray[np.bool_]]) -> pl.Series | None:
    """The ids, if one repeats among rows alike in ``groups``. Each placeholder is made distinct."""
    hashes = ids.hash().to_numpy() ^ sum(x.view(np.uint8) << i for i, x in enumerate(groups))
    hashes.sort()
    if (hashes[1:] != hashes[:-1]).all():  # The usual case, found several times more quickly.
        return None
    is_blank = ids.str.to_lowercase().is_in(_PLACEHOLDERS).fill_null(True)
    table = pl.DataFrame({"id": ids} | {str(i): group for i, group in enumerate(groups)})
    if (named := table.filter(~is_blank)).n_unique() == len(named):
        return None
    numbers = "(no id) " + is_blank.cum_sum().cast(pl.String)
    return ids.zip_with(~is_blank, numbers)
