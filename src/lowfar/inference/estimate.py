"""A metric's value with its confidence interval."""

import enum
import math
from dataclasses import dataclass
from numbers import Integral
from typing import Final, TypeAlias

from lowfar.core.confusion import Confusion
from lowfar.core.direction import Cutoff
from lowfar.core.errors import InputError
from lowfar.core.notes import Note
from lowfar.core.rates import is_resolved
from lowfar.core.scores import Point, Scores
from lowfar.inference.auc_limits import auc_limits
from lowfar.inference.binomial import normal_deviate, parse_confidence
from lowfar.inference.bootstrap import bootstrap_limits
from lowfar.inference.cost_limits import cost_limits
from lowfar.inference.decision_limits import decision_limits
from lowfar.inference.roc_limits import cap_limits, cap_worth, equal_error_limits
from lowfar.inference.samples import Worth, worth_at
from lowfar.metrics.definition import Measured, Metric
from lowfar.metrics.names import parse_metric


class Absent(enum.Enum):
    """No threshold was given. ``None`` is a threshold: it flags nothing."""

    ABSENT = enum.auto()


ABSENT: Final = Absent.ABSENT
GivenThreshold: TypeAlias = Cutoff | str | Absent

_METHODS = {
    **dict.fromkeys(("tpr@", "fnr@", "fpr@"), "cap"),
    **dict.fromkeys(("eer", "eer_nearest", "eer_hull", "eer_kaldi"), "crossing"),
    **dict.fromkeys(("min_dcf@", "min_dcf_raw@", "pe", "youden"), "least_cost"),
    "auc": "delong_beta",
}
_LIMITS = {"cap": cap_limits, "crossing": equal_error_limits, "least_cost": cost_limits}


@dataclass(frozen=True)
class Estimate:
    """``low`` and ``high`` are NaN when there is no interval, and ``note`` then says why."""

    value: float
    low: float
    high: float
    point: Point | None = None
    method: str = "none"
    note: Note | None = None
    #: Why an interval that is given says little.
    caution: Note | None = None


def method_for(metric: Metric) -> str:
    if reduction := metric.reduction:
        return method_for(reduction.base)
    if metric.definition.of_decisions:
        return "binomial"
    return _METHODS.get(metric.definition.key, "bootstrap")


def check_seed(seed: object) -> int:
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise InputError(f"The seed must be a whole number from 0 up, not {seed!r}.")
    return int(seed)


def measure_at(data: Scores | Confusion, metric: Metric, threshold: GivenThreshold) -> Measured:
    """A metric of decisions is taken at the threshold; any other ignores it."""
    if threshold is ABSENT or isinstance(data, Confusion) or not metric.definition.of_decisions:
        return metric.measure(data)
    return metric.measure(data.at(threshold))


def estimate(
    scores: Scores | Confusion,
    metric: str | Metric,
    *,
    threshold: GivenThreshold = ABSENT,
    confidence: float | str = 0.95,
    seed: int = 0,
) -> Estimate:
    """A metric with a two-sided confidence interval that honours clusters and weights.

    A metric of decisions, such as ``fpr`` or ``f1``, needs a ``threshold`` that was fixed without
    looking at these scores. ``seed`` matters only to metrics that are bootstrapped.

    >>> found = estimate(Scores(negatives=range(1000)), "fpr", threshold=990)
    >>> found.value, round(found.low, 4), round(found.high, 4)
    (0.01, 0.0048, 0.0183)
    """
    if not isinstance(scores, Scores | Confusion):
        raise InputError(
            f"estimate needs Scores or a Confusion, not {type(scores).__name__}. "
            "Build one with Scores.from_labels(y_true, y_score)."
        )
    seed = check_seed(seed)
    metric = metric if isinstance(metric, Metric) else parse_metric(metric)
    z = normal_deviate(parse_confidence(confidence))
    measured = measure_at(scores, metric, threshold)
    value, method = measured.value, method_for(metric)

    def without_interval(note: Note) -> Estimate:
        return Estimate(value, math.nan, math.nan, measured.point, note=note)

    if not math.isfinite(value):
        return without_interval(not_finite(metric))
    if isinstance(scores, Confusion):
        if not all(isinstance(total, Integral) for total in (scores.positives, scores.negatives)):
            return without_interval(_SUMMED_WEIGHTS)
        low, high = decision_limits(scores, Worth(scores.positives, scores.negatives), metric, z)
    else:
        low, high = _limits(scores, metric, value, threshold, z, seed)
    if math.isnan(low) or math.isnan(high):
        return without_interval(not_finite(metric))
    least, most = metric.definition.bounds
    low, high = min(max(low, least), value), max(min(high, most), value)
    is_open = low <= 0 if metric.definition.better == "higher" else high >= 1
    lacking = is_open and isinstance(scores, Scores) and _lacks_sources(scores, metric, z)
    caution = _UNPLACED if lacking else None
    return Estimate(value, float(low), float(high), measured.point, method, caution=caution)


def _limits(
    scores: Scores, metric: Metric, value: float, threshold: GivenThreshold, z: float, seed: int
) -> tuple[float, float]:
    if reduction := metric.reduction:
        fixed = reduction.threshold(scores)
        threshold = threshold if fixed is None else fixed
        base_value = (value - reduction.offset) / (reduction.scale or 1)
        limits = _limits(scores, reduction.base, base_value, threshold, z, seed)
        low, high = sorted(map(reduction.apply, limits))
        return low, high
    method = method_for(metric)
    if method == "binomial" and threshold is not ABSENT:
        lowest = scores.lowest_flagged(threshold)
        worth = worth_at(scores, lowest, z, worst_twice=True)
        return decision_limits(scores.counts_from(lowest), worth, metric, z)
    if method == "delong_beta":
        return auc_limits(scores, value, z)
    if method == "bootstrap":
        return bootstrap_limits(scores, metric, value, z, seed)
    return _LIMITS[method](scores, metric, z)


def _lacks_sources(scores: Scores, metric: Metric, z: float) -> bool:
    """Whether there are the rows to resolve a cap on the FPR, but too few independent ones."""
    base = metric.reduction.base if metric.reduction else metric
    if method_for(base) != "cap" or not base.definition.caps_fpr:
        return False
    if base.is_unresolved(len(scores.negatives)):
        return False
    return not is_resolved(base.parameters[0], cap_worth(scores, base, z).negatives)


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
_UNPLACED = Note(
    "unplaced_threshold",
    "An interval at a cap is open at one end where the negatives, counted as independent trials, "
    "are too few to place the threshold.",
)
