"""A metric's value with its confidence interval, for one set of scores or for many at once."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from typing import Any, TypeAlias

from lowfar.core.confusion import Confusion
from lowfar.core.errors import UndefinedError
from lowfar.core.notes import Note
from lowfar.core.rates import parse_whole_number
from lowfar.core.scores import Point, Scores
from lowfar.core.threads import blocks
from lowfar.core.two_arrays import takes_scores
from lowfar.inference.binomial import normal_quantile, parse_confidence
from lowfar.inference.clustered.design import is_either_clustered
from lowfar.inference.clustered.effective_size import (
    DominantSource,
    count_sources,
    dominant_source,
    rounded_count,
    sources_to_resolve,
)
from lowfar.inference.limits.bootstrap import bootstrap_limits
from lowfar.inference.limits.of_areas import auc_limits, influence_limits
from lowfar.inference.limits.of_costs import cost_limits
from lowfar.inference.limits.of_decisions import decision_limits
from lowfar.inference.limits.of_roc_points import Trace, cap_limits, equal_error_limits
from lowfar.inference.limits.terms import ABSENT as ABSENT
from lowfar.inference.limits.terms import GivenThreshold as GivenThreshold
from lowfar.inference.limits.terms import Term, terms_of
from lowfar.inference.limits.terms import measure_at as measure_at
from lowfar.metrics.costs import costs_of
from lowfar.metrics.definition import Metric
from lowfar.metrics.names import parse_metric
from lowfar.wording.language import Flag

#: By the shape of a metric of scores, with their names in JSON. Any other shape is bootstrapped.
_METHODS = {
    "cap": ("cap", cap_limits),
    "crossing": ("crossing", equal_error_limits),
    "least_cost": ("least_cost", cost_limits),
    "area": ("delong_beta", auc_limits),
    "partial_area": ("influence", influence_limits),
    "weighted_area": ("influence", influence_limits),
    "precision_area": ("influence", influence_limits),
}
#: The terms whose arrays are worked on together.
_BATCH = 256
#: An interval that spans this much of its metric's range is unresolved.
_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class Estimate:
    """A metric's value and its two-sided confidence interval.

    Attributes
    ----------
    value, low, high : float
        The limits are NaN when there is no interval.
    point : Point or None
        The threshold at which the value is reached, and its counts.
    method : str
        How the interval was found, such as ``"binomial"``, or ``"none"``.
    note : Note or None
        Why there is no interval.
    caution : Note or None
        Why an interval that is given says little.
    sources_needed : int or None
        If the sources are too few to resolve the metric's cap, or leave nearly all of its range
        open: about how many would do.
    dominant : DominantSource or None
        The source that holds most of the errors behind the value, if one does.

    Examples
    --------
    >>> found = estimate(Scores(positives=[3, 5, 6], negatives=[1, 2, 4]), "auc")
    >>> found.low < found.value < found.high
    True
    """

    value: float
    low: float
    high: float
    point: Point | None = None
    method: str = "none"
    note: Note | None = None
    caution: Note | None = None
    sources_needed: int | None = None
    dominant: DominantSource | None = None

    def __float__(self) -> float:
        return float(self.value)

    def __format__(self, spec: str) -> str:
        return format(float(self), spec) if spec else str(self)


@partial(takes_scores, undefined=Estimate(math.nan, math.nan, math.nan))
def estimate(
    scores: Scores | Confusion,
    metric: str | Metric,
    *,
    threshold: GivenThreshold = ABSENT,
    confidence: float | str = 0.95,
    seed: int = 0,
) -> Estimate:
    """A metric with a two-sided confidence interval that allows for sources and weights.

    Parameters
    ----------
    scores : Scores
        Give ``clusters=`` if trials share a speaker or a photograph. A ``Confusion`` does too.
    metric : str
        A name, such as ``"eer"`` or ``"tpr@0.1%"``.
    threshold : float, str, Threshold or None, optional
        For a metric of decisions, such as ``fpr`` or ``f1``. It must have been fixed without
        looking at these scores.
    confidence : float or str
        From 50% to 99.9999%.
    seed : int
        It matters only to the few metrics that are bootstrapped.

    Returns
    -------
    Estimate

    Examples
    --------
    >>> found = estimate(Scores(negatives=range(1000)), "fpr", threshold=990)
    >>> found.value, round(found.low, 4), round(found.high, 4)
    (0.01, 0.0048, 0.0183)
    """
    metric = metric if isinstance(metric, Metric) else parse_metric(metric)
    return _with_intervals([_measured(scores, metric, threshold)], confidence, seed)[0]


def estimate_all(
    asked: Iterable[tuple[Scores | Confusion, Metric, GivenThreshold]],
    *,
    confidence: float | str = 0.95,
    seed: int = 0,
) -> list[Estimate]:
    """``estimate`` for each, many times faster. One that is undefined is NaN, with a note."""
    entries = []
    for data, metric, threshold in asked:
        try:
            entries.append(_measured(data, metric, threshold))
        except UndefinedError as error:
            note = Note("undefined", error.template, error.values)
            entries.append((Estimate(math.nan, math.nan, math.nan, note=note), metric, []))
    return _with_intervals(entries, confidence, seed)


#: A value, with its metric and the terms whose limits it awaits. Without terms it gets no interval.
_Entry: TypeAlias = tuple[Estimate, Metric, list[Term]]


def _measured(data: Scores | Confusion, metric: Metric, threshold: GivenThreshold) -> _Entry:
    measured = measure_at(data, metric, threshold)
    found = Estimate(measured.value, math.nan, math.nan, measured.point)
    if not math.isfinite(measured.value):
        return replace(found, note=not_finite(metric)), metric, []
    if isinstance(data, Confusion) and not isinstance(data.positives + data.negatives, Integral):
        return replace(found, note=_SUMMED_WEIGHTS), metric, []
    return found, metric, terms_of(data, metric, threshold, measured)


def _with_intervals(entries: list[_Entry], confidence: float | str, seed: int) -> list[Estimate]:
    """The limits of one metric's terms are found together."""
    z = normal_quantile(parse_confidence(confidence))
    seed = parse_whole_number(seed, Flag("--seed"))
    by_metric = defaultdict(list)
    for term in (term for _, _, terms in entries for term in terms):
        by_metric[term.metric.definition.key].append(term)
    limits: dict[Term, tuple[str, float, float]] = {}
    for alike in by_metric.values():
        definition = alike[0].metric.definition
        other = "bootstrap", partial(bootstrap_limits, seed=seed)
        method, find = _METHODS.get(definition.shape, other)
        if definition.of_decisions:
            method, find = "binomial", decision_limits
        for rows in blocks(0, len(alike), _BATCH):
            for term, (low, high) in zip(alike[rows], find(alike[rows], z).tolist(), strict=True):
                limits[term] = method, low, high
    return [_summed(*entry, limits, z) if entry[2] else entry[0] for entry in entries]


def _summed(
    found: Estimate, metric: Metric, terms: list[Term], limits: dict[Term, Any], z: float
) -> Estimate:
    value = found.value
    low = high = value - sum(term.scale * term.value for term in terms)
    for term in terms:
        method, *ends = limits[term]
        if math.isnan(sum(ends)):
            return replace(found, note=not_finite(metric))
        lower, upper = sorted(term.scale * end for end in ends)
        low, high = low + lower, high + upper
    least, most = metric.definition.bounds
    low, high = min(max(low, least), value), max(min(high, most), value)
    found, data = Estimate(value, low, high, found.point, method), terms[0].data
    if isinstance(data, Scores) and (data.positives.sides or data.negatives.sides):
        return _with_sources(found, metric, terms, z)
    return found


def _with_sources(found: Estimate, metric: Metric, terms: list[Term], z: float) -> Estimate:
    """With what the sources leave unknown."""
    term = terms[0]
    if found.point or term.metric.definition.of_decisions:
        dominant = dominant_source(term.scores, term.score, term.metric.definition.reads)
        found = replace(found, dominant=dominant)
    needed = None
    if term.metric.definition.caps_fpr or term.metric.definition.floors_tpr:
        trace, (cap,) = Trace.of(term.scores, term.metric), term.metric.parameters
        needed = sources_to_resolve(trace.capped, cap, z, upper=not trace.is_floor)
    least, most = metric.definition.bounds
    if needed is None and found.high - found.low >= _NEARLY_ALL * (most - least):
        needed = max(_sources_to_narrow(each, z) for each in terms) or None
    if needed is None:
        return found
    caution = Note(
        "unplaced_threshold",
        "{metric} is unresolved: these sources are too few to show where it would lie for new "
        "ones. It would take about {sources:,} sources.",
        {"metric": metric.name, "sources": needed},
    )
    return replace(found, sources_needed=needed, caution=caution)


def _sources_to_narrow(term: Term, z: float) -> int:
    """To about half of the metric's range. It is 0 for a rate, whose counts speak for it."""
    scores = term.scores
    if term.metric.definition.of_decisions or not is_either_clustered(scores):
        return 0
    # An interval halves with four times the sources, unless the range has cut it short.
    needed = [rounded_count(4 * min(map(count_sources, scores.both_classes())))]
    if term.metric.definition.shape == "least_cost":
        costs = costs_of(term.metric)[0]
        fpr, fnr = costs.blind / 2 / costs.per_fpr, costs.blind / 2 / costs.per_fnr
        needed.append(sources_to_resolve(scores.negatives, fpr, z, upper=True) or 0)
        needed.append(sources_to_resolve(scores.positives, 1 - fnr, z, upper=False) or 0)
    return max(needed)


def not_finite(metric: Metric) -> Note:
    return Note(
        "not_finite",
        "{metric} has no interval, because it is undefined or infinite on these trials or on "
        "trials like them.",
        {"metric": metric.name},
    )


_SUMMED_WEIGHTS = Note(
    "summed_weights",
    "There is no interval, because sums of weights do not tell how many trials lie behind them. "
    "Pass the decisions as Scores with their weights, and a threshold.",
)
