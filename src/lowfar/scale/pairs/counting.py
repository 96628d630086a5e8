"""The work on a block of unmated pairs, in a thread or on a Dask worker. Its results add up."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from threadpoolctl import threadpool_limits

from lowfar.core.arrays import Array
from lowfar.scale.pairs.gallery import Block
from lowfar.scale.pairs.kinds import Subset
from lowfar.scale.pairs.scoring import Pairs, PairScorer
from lowfar.scale.queries import Answer, Answers, Query, add_answers

#: Each layer of scores holds about so many times the pairs of the one above, and is drawn from so
#: many times more thinly.
THINNING = 7


@dataclass(frozen=True)
class PairQuery:
    """What a pass is to find out about the unmated pairs of some kinds."""

    subset: Subset
    query: Query
    #: The falling scores that bound the layers, from inf to -inf. Empty if none is to be drawn.
    layers: Array


#: Pairs, and how many pairs of their layer each stands for.
Drawn: TypeAlias = tuple[Pairs, int]


@dataclass
class Counts:
    answers: Answers = field(default_factory=dict)
    drawn: dict[int, list[Drawn]] = field(default_factory=dict)
    #: Of each block's scores, to tell whether another pass saw the same.
    checksums: list[int] = field(default_factory=list)


def count(shared: tuple[PairScorer, Mapping[int, PairQuery]], blocks: Sequence[Block]) -> Counts:
    scorer, requests = shared
    counts = Counts()
    threadpool_limits(1, "blas")  # The caller's limit does not reach a Dask worker.
    for block in blocks:
        scores = scorer.unmated(block)
        counts.checksums.append(int(np.bitwise_xor.reduce(scores.view(np.uint32), axis=None)))
        # The request for every kind comes last, since it sorts the block where it lies.
        for key, request in sorted(requests.items(), key=lambda item: item[1].subset.is_all):
            rectangles = list(request.subset.within(block, scores))
            random = np.random.default_rng([side.start for side in block])
            for rectangle in rectangles:
                counts.drawn.setdefault(key, []).extend(_draw(rectangle, request.layers, random))
            add_answers(counts.answers, {key: Answer.of(request.query, _sorted(rectangles))})
    return counts


def _draw(rectangle: Pairs, layers: Array, random: np.random.Generator) -> Iterator[Drawn]:
    """All of the top layer, and ever fewer pairs of each one below."""
    flat, width = rectangle.scores.ravel(), len(rectangle.second)
    for depth, (ceiling, floor) in enumerate(pairwise(layers)):
        stride = THINNING**depth
        while math.gcd(stride, width) > 1:  # Or it would meet only some of the columns.
            stride += 1
        phase = int(random.integers(stride))
        at = phase + stride * np.flatnonzero(flat[phase::stride] > floor)
        at = at[flat[at] <= ceiling]
        rows, columns = np.divmod(at, width)
        yield Pairs(rectangle.first[rows], rectangle.second[columns], flat[at]), stride


def _sorted(rectangles: Sequence[Pairs]) -> Array:
    flat = [rectangle.scores.ravel() for rectangle in rectangles]
    scores = flat[0] if len(flat) == 1 else np.concatenate([np.empty(0, np.float32), *flat])
    scores.sort()
    return scores[scores.searchsorted(np.float32(-np.inf), "right") :]
