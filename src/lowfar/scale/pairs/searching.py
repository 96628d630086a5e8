"""Identification among vectors: each probe is compared with every enrolled vector but itself."""

import numpy as np
from threadpoolctl import threadpool_limits

from lowfar.core.arrays import Array
from lowfar.core.threads import blocks
from lowfar.metrics.identification import Searches
from lowfar.scale.pairs.gallery import BLOCK_COLUMNS, BLOCK_ROWS, Gallery
from lowfar.scale.pairs.kinds import Subset
from lowfar.scale.pairs.scoring import PairScorer
from lowfar.scale.runners import Runner, each_item
from lowfar.wording.language import _


def search(
    gallery: Gallery, probes: Array, enrolled: Array, runner: Runner, subset: Subset | None = None
) -> Searches:
    """Vectors by their rising positions, in all their pairs or in those of a ``subset``."""
    height = BLOCK_ROWS * BLOCK_COLUMNS // max(len(enrolled), BLOCK_COLUMNS) + 1
    work = [probes[rows] for rows in blocks(0, len(probes), height)]
    shared = PairScorer(gallery), enrolled, subset
    with threadpool_limits(1, "blas"):
        found = dict(each_item(runner, _search, shared, work, _("Searching")))
    mate, outranked_by, top = map(np.concatenate, zip(*map(found.get, sorted(found)), strict=True))
    met = np.maximum(mate, top) > -np.inf
    return Searches(
        probes=probes[met],
        has_mate=mate[met] > -np.inf,
        mate=mate[met],
        outranked_by=outranked_by[met],
        top=top[met],
        sources=(gallery.identities[probes[met]],),
        higher_means=gallery.higher_means,
    )


def _search(shared: tuple[PairScorer, Array, Subset | None], probes: Array) -> tuple[Array, ...]:
    """For each probe: its best mate, how many non-mates outrank that, and the best of those."""
    scorer, enrolled, subset = shared
    threadpool_limits(1, "blas")  # The caller's limit does not reach a Dask worker.
    scores = scorer.between(probes, enrolled)
    _both, rows, columns = np.intersect1d(probes, enrolled, return_indices=True)
    scores[rows, columns] = -np.inf
    if subset and not subset.is_all:
        scores[~subset.holds(probes[:, None], enrolled)] = -np.inf
    is_mate = scorer.identities[probes, None] == scorer.identities[enrolled]
    mate = scores.max(axis=1, where=is_mate, initial=-np.inf)
    scores[is_mate] = -np.inf
    return mate, np.count_nonzero(scores >= mate[:, None], axis=1), scores.max(axis=1)
