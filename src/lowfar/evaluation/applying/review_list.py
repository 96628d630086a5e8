"""The trials to list: the flagged ones, most suspicious first, or all of them as they came."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from lowfar.core.arrays import Array, Floats, Mask
from lowfar.core.direction import Direction, orient


@dataclass(frozen=True, kw_only=True)
class JudgedBatch:
    #: The input's own columns, if they were read.
    table: pl.DataFrame
    scores: Array
    higher_means: Direction
    are_ratios: bool
    #: ``None`` without a threshold.
    flagged: Mask | None
    #: Each trial's threshold, where groups have their own.
    thresholds: Floats | None
    #: The trials that were ``judged``, that are ``unscored``, and that ``where`` left out.
    counts: Counter[str]
    #: Its input's name, where there are several.
    input: str | None = None

    def sort_keys(self, rows: Mask) -> Array:
        """Lower is more suspicious. Groups' scores do not compare, so their margins are taken."""
        scores = self.scores[rows]
        if self.thresholds is not None:
            with np.errstate(invalid="ignore", over="ignore"):
                scores = scores - self.thresholds[rows]
        keys: Array = orient(orient(scores, self.higher_means), "negative")
        return keys

    def some_trials(self, rows: Mask) -> pl.DataFrame:
        # Selected text points into its whole batch, and would keep all of that in memory.
        copied = self.table.filter(pl.Series(rows)).with_columns(pl.col(pl.String) + "")
        return self._annotated(copied, rows)

    def every_trial(self) -> pl.DataFrame:
        table = self._annotated(self.table, slice(None))
        return (
            table if self.flagged is None else with_further_column(table, "flagged", self.flagged)
        )

    def _annotated(self, table: pl.DataFrame, rows: Mask | slice) -> pl.DataFrame:
        if self.input is not None:
            table = with_further_column(
                table, "input", pl.repeat(self.input, len(table), eager=True)
            )
        if self.are_ratios:
            table = with_further_column(table, "llr", self.scores[rows])
        if self.thresholds is not None:
            table = with_further_column(table, "threshold", self.thresholds[rows])
        return table


def with_further_column(table: pl.DataFrame, name: str, values: Any) -> pl.DataFrame:
    """It never replaces one of the input's own."""
    while name in table.columns:
        name += "_"
    return table.with_columns(pl.Series(name, values))


class ReviewList:
    """Equally suspicious trials stay in their file's order."""

    def __init__(self, top: int | None) -> None:
        self._top = top
        self._tables: list[pl.DataFrame] = []
        self._keys: list[Array] = []

    def add(self, batch: JudgedBatch) -> None:
        """Without a threshold, every trial contends."""
        rows = np.ones(len(batch.scores), bool) if batch.flagged is None else batch.flagged.copy()
        keys = batch.sort_keys(rows)
        if self._top and len(keys) > self._top:
            is_beaten = keys > np.partition(keys, self._top - 1)[self._top - 1]
            rows[rows.nonzero()[0][is_beaten]] = False
            keys = keys[~is_beaten]
        self._tables.append(batch.some_trials(rows))
        self._keys.append(keys)
        if self._top:
            self._sort()

    def parts(self) -> Iterator[pl.DataFrame]:
        if not self._tables:
            return iter([pl.DataFrame()])
        self._sort()
        return iter(self._tables)

    def _sort(self) -> None:
        keys = np.concatenate(self._keys)
        order = keys.argsort(kind="stable")[: self._top]
        self._tables = [pl.concat(self._tables, how="vertical_relaxed")[order]]
        self._keys = [keys[order]]
