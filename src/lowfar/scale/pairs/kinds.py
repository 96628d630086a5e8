"""The conditions of a pair, which follow from those of its two vectors."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from lowfar.core.arrays import Array, Mask
from lowfar.core.errors import InputError
from lowfar.core.sources import MIXED
from lowfar.scale.pairs.gallery import Block
from lowfar.scale.pairs.scoring import Pairs

MOST_GROUPS = 1000


class Kinds:
    """Vectors alike in all conditions are a group. Pairs alike in all conditions are a kind."""

    def __init__(self, conditions: pl.DataFrame, vectors: int) -> None:
        columns = conditions if conditions.width else pl.select(pl.repeat("", vectors))
        self.group_of, groups = _numbered(columns)
        if len(groups) > MOST_GROUPS:
            raise InputError(
                "too_many_gallery_groups",
                "{columns} put the vectors in {groups:,} groups, and the limit for all pairs is "
                "{limit:,}. Give {--by} a condition, not an id or a measurement.",
                columns=conditions.columns,
                groups=len(groups),
                limit=MOST_GROUPS,
            )
        first, second = (groups[at.ravel()] for at in np.indices((len(groups), len(groups))))
        shared = (x.set(x.ne_missing(y), MIXED) for x, y in zip(first, second, strict=True))
        between, kinds = _numbered(pl.DataFrame(shared))
        #: For each two groups, the kind of their pairs.
        self.between = between.reshape(len(groups), -1)
        #: Each kind's conditions.
        self.conditions = kinds.select(conditions.columns)

    def __len__(self) -> int:
        return int(self.between.max()) + 1

    def of_pairs(self, first: Array, second: Array) -> Array:
        return np.asarray(self.between[self.group_of[first], self.group_of[second]])

    def sizes(self) -> Array:
        """How many pairs there are of each kind."""
        members = np.bincount(self.group_of)
        twice = np.zeros(len(self), np.int64)
        np.add.at(twice, self.between, np.outer(members, members) - np.diag(members))
        return twice // 2


def _numbered(table: pl.DataFrame) -> tuple[Array, pl.DataFrame]:
    """Each row's position among the distinct rows, and those."""
    numbers = table.select(pl.struct(pl.all()).rank("dense")).to_series().to_numpy() - 1
    return numbers.astype(np.intp), table[np.unique(numbers, return_index=True)[1]]


@dataclass(frozen=True)
class Subset:
    """The pairs of some kinds."""

    kinds: Kinds
    is_wanted: Mask

    @property
    def is_all(self) -> bool:
        return bool(self.is_wanted.all())

    @cached_property
    def _groups(self) -> Array:
        return np.flatnonzero(self.is_wanted[self.kinds.between].any(axis=1))

    def vectors(self) -> Array:
        """Those that the pairs are made of."""
        return np.flatnonzero(np.isin(self.kinds.group_of, self._groups))

    def holds(self, first: Array, second: Array) -> Mask:
        return self.is_wanted.take(self.kinds.of_pairs(first, second))

    def within(self, block: Block, scores: Array) -> Iterator[Pairs]:
        """The wanted rectangles of a block's scores: copies, unless every kind is wanted."""
        first, second = (np.r_[side].astype(np.uint32) for side in block)
        if self.is_all:
            yield Pairs(first, second, scores)
            return
        row_groups, column_groups = (self.kinds.group_of[side] for side in block)
        for group in np.intersect1d(row_groups, self._groups):
            rows = np.flatnonzero(row_groups == group)
            columns = np.flatnonzero(self.is_wanted[self.kinds.between[group]][column_groups])
            if len(columns):
                yield Pairs(first[rows], second[columns], scores[rows].take(columns, axis=1))
