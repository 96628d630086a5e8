"""Metrics of decisions: hard ones, or scores cut at a threshold."""

from operator import attrgetter

from lowfar.core.confusion import Confusion
from lowfar.metrics.costs import COSTS, Costs
from lowfar.metrics.definition import UNBOUNDED, define

_POSITIVES, _NEGATIVES = ("positives",), ("negatives",)
_COUNT = {"unit": "count", "bounds": UNBOUNDED, "of_decisions": True}
_RATE = {"unit": "rate", "of_decisions": True}
_NUMBER = {"unit": "number", "of_decisions": True}

define("tp", "{@Detections}", better="higher", reads=_POSITIVES, **_COUNT)(attrgetter("tp"))
define("fp", "{@False alarms}", better="lower", reads=_NEGATIVES, **_COUNT)(attrgetter("fp"))
define("fn", "{@Misses}", better="lower", reads=_POSITIVES, **_COUNT)(attrgetter("fn"))
define("tn", "Correct rejections", better="higher", reads=_NEGATIVES, **_COUNT)(attrgetter("tn"))
define("tpr", "{@TPR}", better="higher", reads=_POSITIVES, **_RATE)(attrgetter("tpr"))
define("fpr", "{@FPR}", better="lower", reads=_NEGATIVES, **_RATE)(attrgetter("fpr"))
define("fnr", "{@FNR}", better="lower", reads=_POSITIVES, **_RATE)(attrgetter("fnr"))
define("tnr", "TNR", better="higher", reads=_NEGATIVES, **_RATE)(attrgetter("tnr"))
define("precision", "Precision", better="higher", caveat="class_ratio", **_RATE)(
    attrgetter("precision")
)
define("accuracy", "Accuracy", better="higher", caveat="baseline", **_RATE)(attrgetter("accuracy"))
define("f1", "F1", better="higher", **_NUMBER)(attrgetter("f1"))
define("mcc", "MCC", better="higher", bounds=(-1.0, 1.0), **_NUMBER)(attrgetter("mcc"))


@define("hter", "HTER", better="lower", **_RATE)
def _half_total_error(counts: Confusion) -> float:
    return (counts.fpr + counts.fnr) / 2


@define("balanced_accuracy", "Balanced accuracy", better="higher", **_RATE)
def _balanced_accuracy(counts: Confusion) -> float:
    return (counts.tpr + counts.tnr) / 2


@define("dcf", "DCF (prior {0})", better="lower", takes=COSTS, bounds=UNBOUNDED, **_NUMBER)
def _normalised_cost(counts: Confusion, *parameters: float) -> float:
    costs = Costs(*parameters)
    return costs.of(counts) / costs.blind
