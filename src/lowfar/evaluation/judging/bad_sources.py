"""What shared sources do at the deployed threshold, and in which of them errors pile up."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

from lowfar.core.ranked import Count, RankedScores
from lowfar.evaluation.findings import Clustering
from lowfar.evaluation.groups.grouping import POOLED
from lowfar.evaluation.judging.weak_spots import fisher_p_value
from lowfar.evaluation.measuring.measurer import Measurer
from lowfar.inference.clustered.effective_size import effective_size, error_sources

#: Sources' codes, each with a count of its trials.
_BySource: TypeAlias = Sequence[tuple[int, Count]]

#: The chance, for each kind of error, that a source is named when all are alike.
_LEVEL = 0.005
_LEAST_SHARE = 0.1


def clustering(measurer: Measurer) -> Clustering | None:
    sources = measurer.ranking.trials.sources
    if sources is None:
        return None
    scores, threshold = measurer.cut(POOLED, measurer.deployed)
    size, errors = effective_size(scores, threshold), error_sources(scores, threshold)
    counts = scores.at(threshold)
    # Where every trial of a class is an error, a source's errors are its size.
    everything = -math.inf if scores.higher_means == "positive" else math.inf
    negatives = error_sources(scores, everything, len(sources.names)).false_alarms
    positives = error_sources(scores, None, len(sources.names)).misses

    def named(found: _BySource) -> tuple[tuple[Any, Count], ...]:
        return tuple((sources.names[code], count) for code, count in found)

    return Clustering(
        positive_sources=size.positive_sources,
        negative_sources=size.negative_sources,
        effective_positives=size.positives,
        effective_negatives=size.negatives,
        false_alarm_sources=named(errors.false_alarms),
        miss_sources=named(errors.misses),
        piled_up={
            "fpr": named(_piled_up(errors.false_alarms, counts.fp, negatives, scores.negatives)),
            "fnr": named(_piled_up(errors.misses, counts.fn, positives, scores.positives)),
        },
    )


def _piled_up(worst: _BySource, total: Count, sizes: _BySource, ranked: RankedScores) -> _BySource:
    """Those with a tenth of the errors, and surely more than their share, by Fisher's test."""

    def is_sure(code: int, errors: Count) -> bool:
        size = next(found for own, found in sizes if own == code)
        rest = ranked.total - size
        if rest <= 0 or errors / size <= (total - errors) / rest:
            return False
        rows = len(ranked) / ranked.total
        rest_rate = max(total - errors, 0) / rest
        p = fisher_p_value(min(errors / size, 1), size * rows, rest_rate, rest * rows)
        return p <= _LEVEL / len(sizes)

    return [(code, x) for code, x in worst if x >= _LEAST_SHARE * total and is_sure(code, x)]
