"""The unmated pairs of some kinds as a class: counted in full, and sampled with weights."""

from collections.abc import Sequence

import numpy as np

from lowfar.core.arrays import Array
from lowfar.core.ranked import RankedScores
from lowfar.scale.counted import CountedScores
from lowfar.scale.pairs.counting import THINNING, Drawn
from lowfar.scale.pairs.kinds import Subset
from lowfar.scale.pairs.scoring import Pairs

_ENOUGH_FOR_A_GUESS = 100_000


class Unmated:
    """What is known of the pairs, apart from the counts of their scores."""

    def __init__(self, subset: Subset, size: int, layer_size: int, sample: RankedScores) -> None:
        """About ``layer_size`` of the highest are held, and as many drawn from each layer below.

        The ``sample`` is drawn before any pass, without regard to the scores.
        """
        self.subset, self.size, self.layer_size, self.sample = subset, size, layer_size, sample
        #: The pairs that the first pass drew from the layers.
        self.drawn: Pairs | None = None
        rows = slice(None, None, len(sample) // _ENOUGH_FOR_A_GUESS + 1)
        scores, sources = sample.values[rows], tuple(side[rows] for side in sample.sources)
        #: The same as a weighted class. Until then it is a guess, as the counts are.
        self.weighted = RankedScores(scores, np.full(len(scores), size / len(scores)), sources)

    def layers(self) -> Array:
        """Where the sample puts the bounds of the layers that have yet to be drawn from."""
        if self.drawn is not None:
            return np.empty(0, np.float32)
        floors, above = [], self.layer_size
        while above < self.size:
            floors.append(self.sample.nth_highest(above * len(self.sample) // self.size))
            above *= THINNING
        return np.array([np.inf, *floors, -np.inf], np.float32)

    def keep(self, draws: Sequence[Drawn], sources: Array | None) -> None:
        self.drawn = Pairs.joined([pairs for pairs, _ in draws])
        strides = np.concatenate([np.full(len(pairs), stride) for pairs, stride in draws])
        weights, is_thinned = None, strides > 1
        if is_thinned.any():
            weights = strides.astype(np.float64)
            rest = self.size - np.count_nonzero(~is_thinned)
            weights[is_thinned] *= rest / weights[is_thinned].sum()
        self.weighted = self.drawn.ranked(sources, weights)


class UnmatedClass(RankedScores):
    def __init__(self, values: CountedScores, known: Unmated) -> None:
        super().__init__(values)
        self._known = known

    @property
    def sides(self) -> int:
        return self._known.sample.sides

    @property
    def blind_sample(self) -> RankedScores:
        known = self._known
        return known.weighted if len(known.weighted) == len(self) else known.sample

    @property
    def weighted_sample(self) -> RankedScores:
        return self._known.weighted
