"""Vectors in the order of their identities, and the blocks that their pairs are scored in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np
import polars as pl

from lowfar.core.arrays import Array, Floats
from lowfar.core.direction import Direction
from lowfar.core.threads import blocks
from lowfar.reading.formats.embeddings.holders import Vectors
from lowfar.wording.language import Phrase

#: A block of 64 MB is large enough that counting it costs little beside sorting it.
BLOCK_ROWS, BLOCK_COLUMNS = 1024, 16_384
_MATED_ROWS = 128


#: The positions of the vectors in its rows, and of those in its columns.
Block: TypeAlias = tuple[slice, slice]


@dataclass(frozen=True, kw_only=True)
class Gallery(Vectors):
    """Sorted by identity and then id, so that no result depends on the order of the files.

    Its ``columns`` are the conditions that were asked for, as text.
    """

    identity: pl.Series
    #: For AS-norm, a row for each vector: the mean and deviation of its highest cohort scores.
    cohort: Floats | None
    #: Negative for Euclidean distances.
    higher_means: Direction
    #: How its pairs are scored.
    steps: Sequence[Phrase]

    def followed_by(self, other: Self) -> Self:
        """The vectors of both, no longer in the order of their identities."""
        cohorts = [x.cohort for x in (self, other) if x.cohort is not None]
        return replace(
            self,
            matrix=np.concatenate([self.matrix, other.matrix]),
            identity=pl.concat([self.identity, other.identity]),
            cohort=np.concatenate(cohorts) if cohorts else None,
        )

    @cached_property
    def identities(self) -> Array:
        """Each vector's, numbered in the order of their names."""
        return (self.identity.rank("dense") - 1).to_numpy()

    @property
    def pairs(self) -> int:
        return len(self) * (len(self) - 1) // 2

    @property
    def mated_pairs(self) -> int:
        sizes = np.bincount(self.identities)
        return int(sizes @ (sizes - 1)) // 2


def mated_blocks(identities: Array) -> Iterator[Block]:
    """They hold each pair of two vectors of one identity once, above their diagonals."""
    ends = identities.searchsorted(identities, "right")
    for rows in blocks(0, len(identities), _MATED_ROWS):
        yield rows, slice(rows.start, int(ends[rows.stop - 1]))


def unmated_blocks(identities: Array) -> Iterator[Block]:
    """They hold each pair of a vector and one of a later identity once."""
    ends = identities.searchsorted(identities, "right")
    for rows in blocks(0, len(identities), BLOCK_ROWS):
        for columns in blocks(int(ends[rows.start]), len(identities), BLOCK_COLUMNS):
            yield rows, columns
