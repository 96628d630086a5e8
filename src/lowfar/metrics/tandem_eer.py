"""The concurrent t-EER of a countermeasure and a verifier (Kinnunen et al., 2023)."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from lowfar.core.arrays import Array, Floats
from lowfar.core.errors import UndefinedError
from lowfar.core.ranked import RankedScores
from lowfar.core.scores import Scores
from lowfar.core.threads import SMALL_BLOCK, blocks
from lowfar.metrics.definition import Metric, Reduction, derive


def tandem_eer(countermeasure: Scores, verifier: Sequence[RankedScores]) -> float:
    """Where the pair rejects as many targets as it accepts nontargets, and as it accepts spoofs.

    ``verifier`` holds its targets, nontargets and spoofs. The search is that of ASVspoof 5's
    scorer, by bisection: balance the misses against both false accepts at each of the verifier's
    thresholds, and take the threshold at which those two are then nearest to each other.
    """
    bona_fide, spoofs = _accepted(countermeasure.both_classes())
    targets, nontargets, fooled = _accepted(verifier)
    can_balance = (1 - targets < (nontargets + fooled) / 2) & (fooled > 0)
    targets, nontargets, fooled = (rates[can_balance] for rates in (targets, nontargets, fooled))
    of_people = targets + nontargets / 2

    def excess_misses(at: Array | int, own: slice | int) -> Floats:
        return 1 - bona_fide[at] * of_people[own] - spoofs[at] * fooled[own] / 2

    def balanced(own: slice) -> Array:
        """A stricter verifier needs a laxer countermeasure, so the ends of a block bracket it."""
        low, high = (
            bisect_left(range(len(spoofs)), 1, 1, key=lambda at: int(excess_misses(at, end) >= 0))
            for end in (own.stop - 1, own.start)
        )
        under = np.full(own.stop - own.start, low - 1)
        for step in 2 ** np.arange((high - low).bit_length())[::-1]:
            under += step * (excess_misses((under + step).clip(max=high), own) < 0)
        return under + (-excess_misses(under, own) > excess_misses(under + 1, own))

    nearest = np.concatenate([balanced(own) for own in blocks(0, len(targets), SMALL_BLOCK)])
    with np.errstate(divide="ignore", invalid="ignore"):
        gaps = np.abs(nontargets / fooled - spoofs[nearest] / bona_fide[nearest])
    best = np.nan_to_num(gaps, nan=np.inf).argmin()
    return float(fooled[best] * spoofs[nearest[best]])


def _accepted(classes: Sequence[RankedScores]) -> list[Floats]:
    """Each class's share, as rows are rejected one at a time. Of tied rows, the first class's."""
    if not all(map(len, classes)):
        raise UndefinedError("label_absent", "The t-EER needs target, nontarget and spoof trials.")
    order = np.concatenate([ranked.values[:] for ranked in classes]).argsort(kind="stable")
    kinds = np.repeat(range(len(classes)), list(map(len, classes))).take(order)
    return [
        ranked.count_from(np.append(0, (kinds == kind).cumsum())) / ranked.total
        for kind, ranked in enumerate(classes)
    ]


derive("t_eer", "t-EER", Reduction(Metric.of("eer"), of_tandem=tandem_eer))
