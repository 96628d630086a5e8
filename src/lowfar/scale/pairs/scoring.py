"""The scores of a gallery's pairs: those of one identity in full, and the others by the block."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits

from lowfar.core.arrays import Array, Floats, Mask
from lowfar.core.ranked import RankedScores
from lowfar.core.threads import blocks
from lowfar.scale.pairs.cosines import Cosines
from lowfar.scale.pairs.distances import Distances
from lowfar.scale.pairs.gallery import Block, Gallery

_FEWEST_IN_A_RUN = 16


@dataclass(frozen=True)
class Pairs:
    """Some pairs: the positions of their vectors, the earlier one first, and their scores.

    A rectangle has a matrix of scores, for each of the first with each of the second.
    """

    first: Array
    second: Array
    scores: Array

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        none = np.empty(0, np.uint32)
        return cls(
            np.concatenate([none, *(part.first for part in parts)]),
            np.concatenate([none, *(part.second for part in parts)]),
            np.concatenate([np.empty(0, np.float32), *(part.scores for part in parts)]),
        )

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: Mask | Array | slice) -> Self:
        return type(self)(self.first[rows], self.second[rows], self.scores[rows])

    def ranked(self, sources: Array | None, weights: Floats | None = None) -> RankedScores:
        """As a class, given each vector's source."""
        sides = () if sources is None else (sources.take(self.first), sources.take(self.second))
        return RankedScores.sort(self.scores, weights, sides)


class PairScorer:
    """What a worker needs of a gallery."""

    def __init__(self, gallery: Gallery) -> None:
        compared = Cosines if gallery.higher_means == "positive" else Distances
        self.vectors = compared(gallery.matrix)
        self.identities, self.cohort = gallery.identities, gallery.cohort

    def between(self, rows: slice | Array, columns: slice | Array) -> Array:
        scores = self.vectors.between(rows, columns)
        if self.cohort is not None:
            means, deviations = self.cohort[columns].T
            for row, (mean, deviation) in zip(scores, self.cohort[rows], strict=True):
                row[:] = ((row - mean) / deviation + (row - means) / deviations) / 2
        return scores

    def pairs(self, blocks: Iterable[Block | tuple[Array, Array]], *, mated: bool) -> Pairs:
        """Those of one identity or of two, above the blocks' diagonals."""
        found = []
        with threadpool_limits(1, "blas"):
            for block in blocks:
                rows, columns = (np.r_[side].astype(np.uint32) for side in block)
                is_mated = self.identities[rows, None] == self.identities[columns]
                at = ((is_mated == mated) & (rows[:, None] < columns)).nonzero()
                found.append(Pairs(rows[at[0]], columns[at[1]], self.between(*block)[at]))
        return Pairs.joined(found)

    def unmated(self, block: Block) -> Array:
        """A block's scores, with -inf wherever the column is not of a later identity."""
        scores, (ours, theirs) = self.between(*block), (self.identities[side] for side in block)
        overlap = theirs.searchsorted(ours[-1], "right")
        scores[:, :overlap][ours[:, None] >= theirs[:overlap]] = -np.inf
        return scores

    def unmated_sample(self, vectors: Array, about: int) -> Pairs:
        """All pairs within short runs of the shuffled vectors.

        Every vector is in as many of them as any other, so a few unusual ones cannot skew it.
        """
        shuffled = np.random.default_rng(0).permutation(vectors)
        length = max(2 * about // len(vectors) + 1, _FEWEST_IN_A_RUN)
        runs = (np.sort(shuffled[run]) for run in blocks(0, len(vectors), length))
        return self.pairs(((run, run) for run in runs), mated=False)
