"""Identification in a gallery: each vector in turn is the probe, and all others are searched."""

from collections.abc import Sequence

import numpy as np

from lowfar.core.arrays import Array
from lowfar.metrics.identification import Searches
from lowfar.scale.pairs.cosines import Cosines
from lowfar.scale.pairs.gallery import Block, Gallery
from lowfar.scale.pairs.kinds import Selection
from lowfar.scale.pairs.scoring import Scorer
from lowfar.scale.runners import Runner
from lowfar.wording.language import _


def search(gallery: Gallery, selection: Selection, runner: Runner) -> Searches:
    """The searches that the selected pairs make up, in one pass."""
    vectors = selection.vectors()
    selection = selection.among(vectors)
    # A rank turns on whether a rival ties with the mate, so these scores are always exact.
    cosines = Cosines.exact(gallery.matrix[vectors])
    cohort = None if gallery.cohort is None else gallery.cohort[vectors]
    scorer = Scorer(cosines, gallery.identities[vectors], cohort)
    mated = scorer.mated()
    mated = mated[selection.holds(mated.first, mated.second)]
    mate = np.full(len(vectors), -np.inf, np.float32)
    for side in (mated.first, mated.second):
        np.maximum.at(mate, side, mated.scores)
    has_mate = mate > -np.inf
    to_beat = np.where(has_mate, mate, np.float32(np.inf))

    rivals, top = _none_met(len(vectors))
    met = scorer.each_block(runner, _meet, (selection, to_beat), _("Searching"))
    for _block, (more, best) in met:
        rivals += more
        np.maximum(top, best, out=top)
    probes = has_mate | (top > -np.inf)
    return Searches(
        has_mate=has_mate[probes],
        mate=mate[probes],
        rivals=rivals[probes],
        top=top[probes],
        sources=(scorer.identities[probes],),
    )


def _none_met(vectors: int) -> tuple[Array, Array]:
    return np.zeros(vectors, np.int64), np.full(vectors, -np.inf, np.float32)


def _meet(
    shared: tuple[Scorer, tuple[Selection, Array]], blocks: Sequence[Block]
) -> tuple[Array, Array]:
    """For each vector, how many non-mates in these blocks rival its mate, and the best of them."""
    scorer, (selection, to_beat) = shared
    rivals, top = _none_met(len(to_beat))
    for block in blocks:
        for part in selection.within(block, scorer.unmated(block)):
            for probes, scores in ((part.rows, part.scores), (part.columns, part.scores.T)):
                rivals[probes] += np.count_nonzero(scores >= to_beat[probes, None], axis=1)
                top[probes] = np.maximum(top[probes], scores.max(axis=1))
    return rivals, top
