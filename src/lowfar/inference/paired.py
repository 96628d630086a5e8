"""Paired differences between systems that scored the same trials."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from lowfar.core.arrays import Array, Floats
from lowfar.core.direction import Cutoff
from lowfar.core.errors import UndefinedError
from lowfar.core.notes import Note
from lowfar.core.ranked import RankedScores
from lowfar.core.rates import is_resolved
from lowfar.core.scores import Scores
from lowfar.core.sorting import gathered
from lowfar.core.threads import in_halves
from lowfar.inference import influence
from lowfar.inference.binomial import normal_deviate, parse_confidence
from lowfar.inference.design import Design, covariance, design_of, student_deviate
from lowfar.inference.estimate import ABSENT, Absent, measure_at, method_for, not_finite
from lowfar.inference.influence import Influence
from lowfar.metrics.definition import Metric

_SPARSE = 64
_INFLUENCES = {
    "cap": influence.cap_influence,
    "crossing": influence.equal_error_influence,
    "least_cost": influence.cost_influence,
    "bootstrap": influence.any_influence,
}


@dataclass(frozen=True)
class Difference:
    """System ``a`` minus system ``b``. Without a test, ``note`` says why the rest is NaN."""

    a: str
    b: str
    metric: Metric
    difference: float
    low: float = math.nan
    high: float = math.nan
    p: float = math.nan
    note: Note | None = None
    #: Why a test that is given says little.
    caution: Note | None = None


def holm(p_values: ArrayLike) -> Floats:
    """Holm's adjustment for a family of tests. NaN stays NaN, and is no member of the family.

    >>> holm([0.01, 0.04, 0.03]).tolist()
    [0.03, 0.06, 0.06]
    """
    adjusted = np.array(p_values, dtype=np.float64)
    order = adjusted.argsort()[: np.count_nonzero(~np.isnan(adjusted))]
    scaled = adjusted[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return adjusted


def compare_systems(
    systems: Mapping[str, Scores],
    metrics: Sequence[Metric],
    *,
    threshold: Cutoff | Absent = ABSENT,
    confidence: float | str = 0.95,
) -> list[Difference]:
    """Every pair of systems on every metric. Their scores are of the same rows, and keep them.

    ``threshold`` serves metrics of decisions.
    """
    z = normal_deviate(parse_confidence(confidence))
    first = next(iter(systems.values()))
    designs = [design_of(first.positives), design_of(first.negatives)]
    aligned = {name: _System(scores, first, threshold) for name, scores in systems.items()}
    return [found for metric in metrics for found in _compare(aligned, metric, designs, z)]


@dataclass(frozen=True)
class _System:
    scores: Scores
    #: The system in whose order the trials of all systems are lined up.
    first: Scores
    threshold: Cutoff | Absent

    def value(self, metric: Metric) -> float:
        try:
            return measure_at(self.scores, metric, self.threshold).value
        except UndefinedError:
            return math.nan

    def influence(self, metric: Metric) -> Influence:
        found = _influence(self.scores, metric, self.threshold)
        if self.scores is self.first:
            return found
        positives, negatives = map(gathered, found.rows, self._ranks)
        return replace(found, rows=(positives, negatives))

    @cached_property
    def _ranks(self) -> tuple[Array, Array]:
        """For each class: where each of the first system's trials ranks in this one."""
        return (
            _ranks_in(self.scores.positives, self.first.positives),
            _ranks_in(self.scores.negatives, self.first.negatives),
        )


def _ranks_in(ranked: RankedScores, other: RankedScores) -> Array:
    assert ranked.rows is not None
    assert other.rows is not None
    rows, span = ranked.rows, int(ranked.rows.max(initial=0)) + 1
    if span > _SPARSE * len(rows):
        # A small group of a large table, for which an array of every row would cost the most.
        ranks = np.empty(len(rows), dtype=np.intp)
        ranks[other.rows.argsort()] = rows.argsort()
        return ranks
    by_row = np.empty(span, dtype=np.int32 if len(rows) < 2**31 else np.intp)
    in_halves(lambda a, b: by_row.put(rows[a:b], np.arange(a, b, dtype=by_row.dtype)), len(rows))
    return gathered(by_row, other.rows).astype(np.intp)


def _influence(scores: Scores, metric: Metric, threshold: Cutoff | Absent) -> Influence:
    if reduction := metric.reduction:
        fixed = reduction.threshold(scores)
        found = _influence(scores, reduction.base, threshold if fixed is None else fixed)
        return found.scaled(reduction.scale)
    method = method_for(metric)
    if method == "binomial" and threshold is not ABSENT:
        return influence.decision_influence(scores, metric, scores.lowest_flagged(threshold))
    if method == "delong_beta":
        return influence.auc_influence(scores)
    return _INFLUENCES[method](scores, metric)


def _compare(
    systems: dict[str, _System], metric: Metric, designs: list[Design], z: float
) -> list[Difference]:
    values = {name: system.value(metric) for name, system in systems.items()}
    unresolved = _unresolved(metric, designs)
    influences = {
        name: system.influence(metric)
        for name, system in systems.items()
        if math.isfinite(values[name]) and not unresolved
    }
    found = []
    for a, b in combinations(systems, 2):
        untested = Difference(a, b, metric, values[a] - values[b])
        if not math.isfinite(untested.difference):
            found.append(replace(untested, note=not_finite(metric)))
        elif unresolved:
            found.append(replace(untested, note=unresolved))
        else:
            found.append(_test(untested, influences[a], influences[b], designs, z))
    return found


def _unresolved(metric: Metric, designs: list[Design]) -> Note | None:
    if metric.definition.key != "fpr@" and not metric.definition.caps_fpr:
        return None
    cap, trials = metric.parameters[0], designs[1].most
    if metric.definition.name == "fpr":
        cap, trials = 1 - cap, designs[0].most
    if is_resolved(cap, trials):
        return None
    return Note(
        "unresolved_difference",
        "The difference in {metric} is not tested, because there are too few trials to place the "
        "threshold.",
        {"metric": metric.name},
    )


def _test(
    found: Difference, a: Influence, b: Influence, designs: list[Design], z: float
) -> Difference:
    from scipy.special import ndtr, stdtr

    variance, freedom, spreads = a.remainder + b.remainder, math.inf, []
    for index, design in enumerate(designs):
        jump = max(abs(a.jumps[index]), abs(b.jumps[index]))
        if not design.rows or (not jump and method_for(found.metric) == "binomial"):
            continue
        if not design.is_replicated:
            return replace(found, note=_TOO_FEW_SOURCES)
        spread = design.spread(a.rows[index] - b.rows[index])
        spreads.append(spread)
        variance += spread.variance * (design.most / design.freedom if design.codes is None else 1)
        if not design.is_plain:
            freedom = min(freedom, design.freedom)
        # One more disagreement each way, as a few disagreements understate their own variance.
        variance += 2 * (jump / spread.trials(z)) ** 2
    if len(spreads) == 2:
        variance += 2 * covariance(*spreads)
    if math.isnan(variance):
        return replace(found, note=not_finite(found.metric))
    if variance <= 1e-30:
        return replace(found, note=_NO_VARIANCE) if found.difference else _identical(found)

    error = math.sqrt(variance)
    statistic = -abs(found.difference) / error
    if math.isinf(freedom):
        p, reach = 2 * float(ndtr(statistic)), z * error
    else:
        p, reach = 2 * float(stdtr(freedom, statistic)), student_deviate(z, freedom) * error
    is_clustered = any(design.codes is not None for design in designs)
    least, most = found.metric.definition.bounds
    return replace(
        found,
        low=max(found.difference - reach, least - most),
        high=min(found.difference + reach, most - least),
        p=p,
        caution=_WIDE if is_clustered and reach > (most - least) / 2 else None,
    )


def _identical(found: Difference) -> Difference:
    return replace(found, low=0.0, high=0.0, p=1.0)


_TOO_FEW_SOURCES = Note(
    "too_few_sources",
    "A difference is not tested, because nearly all trials of a class come from one source.",
)
_NO_VARIANCE = Note(
    "no_variance",
    "A difference is not tested, because it is the same on every trial and so shows no variance.",
)
_WIDE = Note(
    "wide_difference",
    "A difference has a very wide interval where it turns on a few errors, of which one more "
    "source could bring many. That does not show the systems to be equal.",
)
