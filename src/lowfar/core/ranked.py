"""One class's scores in rising order, and how much of the class lies above any score."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from lowfar.core.arrays import EXACT_INTEGERS, Array, Floats
from lowfar.core.errors import must_be
from lowfar.core.sorted_values import SortedValues
from lowfar.core.sorting import gathered, sort_with_order, sorted_copy
from lowfar.core.threads import blocks
from lowfar.wording.language import Phrase

#: A number of trials: an exact ``int``, or a ``float`` sum of weights.
Count: TypeAlias = int | float


class RankedScores:
    """Sorted scores, higher meaning more positive, with their weights and sources.

    ``sources`` holds no array for independent trials, one array of integer codes for one-way
    clusters, and two for the two sides of a trial. ``rows``, if kept, tells where each score
    stood in its table, which pairs it with other systems'. All are in the order of ``values``.
    """

    #: How long they last together, where the trials are windows of recordings.
    hours: float | None = None
    #: If those are not counted at every score: the only low ones where they are, rising to the
    #: one from which they always are.
    exact_at: Array | None = None

    def __init__(
        self,
        values: SortedValues,
        weights: Floats | None = None,
        sources: tuple[Array, ...] = (),
        rows: Array | None = None,
    ) -> None:
        """Wrap values that are already sorted. Trials of weight 0 are left out."""
        if weights is not None and weights.min(initial=1) == 0:
            kept = weights > 0
            values, weights = values[:][kept], weights[kept]
            sources = tuple(codes[kept] for codes in sources)
            rows = None if rows is None else rows[kept]
        self.values, self.weights, self.sources, self.rows = values, weights, sources, rows
        self.total: Count = len(values)
        self._from_top: Floats | None = None
        if weights is not None:
            # Summed from the top, so that the weight of a few false alarms keeps all its digits.
            self._from_top = np.empty(len(values) + 1)
            self._from_top[0] = 0
            with np.errstate(over="ignore"):
                np.cumsum(weights[::-1], out=self._from_top[1:])
            self.total = float(self._from_top[-1])
            if len(values) and not 1e-100 < self.total < 1e100:
                name = Phrase("The sum of a class's weights")
                raise must_be("weights_out_of_range", name, "from 1e-100 to 1e100", self.total)

    @classmethod
    def sort(
        cls,
        values: Array,
        weights: Floats | None = None,
        sources: Sequence[Array] = (),
        *,
        rows: Array | None = None,
        keeps_rows: bool = False,
    ) -> "RankedScores":
        """Rank checked scores that are in any order: all of them, or some ``rows``."""
        if weights is None and not sources and not keeps_rows:
            return cls(sorted_copy(values if rows is None else gathered(values, rows)))
        ordered, rows = sort_with_order(values, rows)
        weights = None if weights is None else gathered(weights, rows)
        codes = tuple(gathered(side, rows) for side in sources)
        rows = rows if keeps_rows else None  # Frees the memory for the weights' sums.
        return cls(ordered, weights, codes, rows)

    def __len__(self) -> int:
        return len(self.values)

    @property
    def is_held(self) -> bool:
        """Whether the scores are in memory, rather than streamed."""
        return isinstance(self.values, np.ndarray)

    @property
    def sides(self) -> int:
        """How many sources each trial has."""
        return len(self.sources)

    def pieces(self) -> Iterator["RankedScores"]:
        """The class in pieces that fit in memory."""
        yield self

    @property
    def weighted_sample(self) -> "RankedScores":
        """The trials on which clustering is measured: all, unless they are too many to hold."""
        return self

    @property
    def blind_sample(self) -> "RankedScores":
        """Trials that were picked without regard to their scores."""
        return self

    def is_scarcer(self, other: "RankedScores") -> bool:
        """Whether this is the class to walk through: the smaller one, or the one in memory."""
        return (not self.is_held, len(self)) < (not other.is_held, len(other))

    def count_from(self, position: Any) -> Any:
        """The count of ``values[position:]``, for one position or an array of them."""
        rows = len(self.values) - position
        return rows if self._from_top is None else self._from_top[rows]

    def at_or_above(self, score: Any) -> Count:
        """Of the trials that score at least a scalar of the scores' type. ``None`` counts none."""
        count = 0 if score is None else self.count_from(int(self.values.searchsorted(score)))
        return int(count) if self.weights is None else float(count)

    def nth_highest(self, count: Count) -> Any:
        """The score met after passing ``count`` trials from the top; 0 gives the highest."""
        if self._from_top is not None:
            count = int(self._from_top.searchsorted(count, side="right")) - 1
        return self.values[len(self.values) - 1 - int(count)]

    def rows_within(self, share: float) -> int:
        """The most rows, from the top, that make up at most ``share`` of the class."""
        if share >= 1:
            return len(self)
        limit = share * (1 + self.rounding)
        beyond = bisect_right(range(len(self)), limit, *self._rows_near(share), key=self._top_share)
        return beyond - 1

    def rows_reaching(self, share: float) -> int:
        """The fewest rows, from the top, that make up at least ``share`` of the class."""
        if share >= 1:
            return len(self)
        limit = share * (1 - self.rounding)
        return bisect_left(range(len(self)), limit, *self._rows_near(share), key=self._top_share)

    def _rows_near(self, share: float) -> tuple[int, int]:
        """Bounds for a search. Without weights, only rounding is in doubt."""
        size = len(self)
        if self.weights is not None:
            return 0, size
        return max(int(share * size) - 1, 0), min(int(share * size) + 2, size)

    def rows_leaving(self, share: float) -> int:
        """The fewest rows, from the top, that leave at most ``share`` of the class below them."""
        if share <= 0:
            return len(self)

        def leaves_few(rows: int) -> bool:
            left = self.total - self.count_from(len(self) - rows)
            return bool(left / self.total <= share + self.rounding)

        return bisect_left(range(len(self)), True, key=leaves_few)

    def _top_share(self, rows: int) -> float:
        # A correctly rounded 7 / 100 is the float 0.07, whereas 0.07 * 100 is not 7.
        return float(self.count_from(len(self.values) - rows) / self.total)

    @property
    def is_evenly_weighted(self) -> bool:
        return self.weights is None or bool((self.weights == self.weights[:1]).all())

    @cached_property
    def rounding(self) -> float:
        """A bound on the relative error of a share: 0 unless weights round when summed."""
        if self.weights is None:
            return 0.0
        parts = (self.weights[rows] for rows in blocks(0, len(self)))
        is_exact = self.total <= EXACT_INTEGERS and all((x == x.round()).all() for x in parts)
        return 0.0 if is_exact else (len(self) + 2) * 2.0**-52
