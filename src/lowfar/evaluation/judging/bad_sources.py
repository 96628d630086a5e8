"""What shared sources do at the deployed threshold, and in which of them errors pile up."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, TypeAlias

from lowfar.core.ranked import Count, RankedScores
from lowfar.evaluation.groups.grouping import Cell
from lowfar.evaluation.judging.weak_spots import fisher_p_value
from lowfar.evaluation.measuring.measurer import Measurer
from lowfar.evaluation.results import Clustering
from lowfar.inference.clustered.design import design_of
from lowfar.inference.clustered.effective_size import count_sources, effective_size, worst_sources
from lowfar.reading.trials.table import Trials

#: Sources' codes, each with a count of its trials.
_BySource: TypeAlias = Sequence[tuple[int, Count]]

#: The chance, for each kind of error, that a source is named when all are alike.
_LEVEL = 0.005
_LEAST_SHARE = 0.1
_FEWEST_ROWS = 3


def source_names(trials: Trials) -> tuple[str, ...]:
    """What the user calls the sources on each side of a trial."""
    if trials.sources is None:
        return ()
    return tuple("speaker" if trials.sources.speaker_pattern else x for x in trials.sources.columns)


def clustering(measurer: Measurer, cell: Cell) -> Clustering | None:
    sources = measurer.trials.sources
    if sources is None or not measurer.plan.is_detailed:
        return None
    scores, threshold = measurer.cut(cell)
    positives, negatives = scores.positives, scores.negatives
    counts, score = scores.at(threshold), scores.lowest_flagged(threshold)
    alarms = worst_sources(negatives, score, flagged=True)
    misses = worst_sources(positives, score, flagged=False)
    of_alarms = _piled_up(alarms, counts.fp, negatives, score, flagged=True)
    of_misses = _piled_up(misses, counts.fn, positives, score, flagged=False)

    def named(found: _BySource) -> tuple[tuple[Any, Count], ...]:
        return tuple((sources.names[code], count) for code, count in found)

    return Clustering(
        positive_sources=count_sources(positives) if positives.sides else None,
        negative_sources=count_sources(negatives) if negatives.sides else None,
        effective_positives=effective_size(positives, score),
        effective_negatives=effective_size(negatives, score),
        false_alarm_sources=named(alarms),
        miss_sources=named(misses),
        piled_up={"fpr": named(of_alarms), "fnr": named(of_misses)},
    )


def _piled_up(
    worst: _BySource, total: Count, ranked: RankedScores, score: Any, *, flagged: bool
) -> _BySource:
    """Those with a tenth of the errors, and surely more than their share, by Fisher's test.

    The test counts rows, because one heavy row is no pile.
    """
    large = [(code, errors) for code, errors in worst if errors >= _LEAST_SHARE * total]
    if not large:
        return []
    design, rows = design_of(ranked), len(ranked)
    below, above = design.tallies.rows_by_source(score)
    spared = rows if score is None else int(ranked.values.searchsorted(score))
    wrong, all_wrong = (above, rows - spared) if flagged else (below, spared)

    def is_sure(code: int) -> bool:
        at = design.tallies.codes.searchsorted(code)
        own, size = int(wrong[at]), int(below[at] + above[at])
        if own < _FEWEST_ROWS or own / size <= all_wrong / rows:
            return False
        p = fisher_p_value(own / size, size, (all_wrong - own) / (rows - size), rows - size)
        return p <= _LEVEL / design.sources

    sure = [(code, errors) for code, errors in large if is_sure(code)]
    # A trial between two sources counts for both, so their errors may add up to more than all.
    sums = accumulate(errors for _code, errors in sure)
    return sure[: sum(so_far <= total * (1 + 1e-9) for so_far in sums)]
