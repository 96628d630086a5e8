"""Paired differences between systems that scored the same trials."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from lowfar.core.arrays import Array, Floats, Mask
from lowfar.core.direction import Cutoff, Direction, orient
from lowfar.core.errors import UndefinedError
from lowfar.core.notes import Note
from lowfar.core.ranked import RankedScores
from lowfar.core.rates import is_resolved
from lowfar.core.scores import Scores
from lowfar.core.sorting import sort_with_order
from lowfar.inference import influence
from lowfar.inference.binomial import normal_deviate, parse_confidence
from lowfar.inference.design import Design, covariance, student_deviate
from lowfar.inference.estimate import ABSENT, Absent, measure_at, method_for, not_finite
from lowfar.inference.influence import Influence
from lowfar.metrics.definition import Metric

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
    is_positive: Mask,
    systems: Mapping[str, Array],
    metrics: Sequence[Metric],
    *,
    weights: Floats | None = None,
    sources: tuple[Array, ...] = (),
    higher_means: Direction = "positive",
    threshold: Cutoff | Absent | Mapping[str, Cutoff] = ABSENT,
    confidence: float | str = 0.95,
) -> list[Difference]:
    """Every pair of systems on every metric, from checked arrays with the same rows.

    ``threshold`` serves metrics of decisions; it is one for all systems, or one for each.
    """
    z = normal_deviate(parse_confidence(confidence))
    kept = True if weights is None else weights > 0
    classes = [np.flatnonzero(mask & kept) for mask in (is_positive, ~is_positive)]
    traits = [
        (None if weights is None else weights.take(rows), tuple(s.take(rows) for s in sources))
        for rows in classes
    ]
    designs = [Design(len(rows), *each) for rows, each in zip(classes, traits, strict=True)]
    ranked = {
        name: _System(
            [values.take(rows) for rows in classes],
            traits,
            higher_means,
            threshold[name] if isinstance(threshold, Mapping) else threshold,
        )
        for name, values in systems.items()
    }
    return [difference for metric in metrics for difference in _compare(ranked, metric, designs, z)]


class _System:
    """One system's ranked scores, and the way back from ranks to rows."""

    def __init__(
        self,
        classes: list[Array],
        traits: list[tuple[Floats | None, tuple[Array, ...]]],
        higher_means: Direction,
        threshold: Cutoff | Absent,
    ) -> None:
        self.threshold, self.orders, ranked = threshold, [], []
        for values, (weights, sources) in zip(classes, traits, strict=True):
            ordered, order = sort_with_order(orient(values, higher_means))
            self.orders.append(order)
            ranked.append(
                RankedScores(
                    ordered,
                    None if weights is None else weights.take(order),
                    tuple(codes.take(order) for codes in sources),
                )
            )
        self.scores = Scores.from_ranked(ranked[0], ranked[1], higher_means)

    def value(self, metric: Metric) -> float:
        try:
            return measure_at(self.scores, metric, self.threshold).value
        except UndefinedError:
            return math.nan

    def influence(self, metric: Metric) -> Influence:
        """In the order of the rows, which all systems share."""
        found = _influence(self.scores, metric, self.threshold)
        rows = np.empty_like(found.rows[0]), np.empty_like(found.rows[1])
        for out, order, values in zip(rows, self.orders, found.rows, strict=True):
            out[order] = values
        return replace(found, rows=rows)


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
        if design.codes is not None or design.weights is not None:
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
    least, most = found.metric.definition.bounds
    return replace(
        found,
        low=max(found.difference - reach, least - most),
        high=min(found.difference + reach, most - least),
        p=p,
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
