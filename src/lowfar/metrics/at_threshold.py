"""Metrics of decisions: hard ones, or scores cut at a threshold."""

from operator import attrgetter

from lowfar.core.confusion import Confusion
from lowfar.metrics.costs import COSTS, Costs
from lowfar.metrics.definition import UNBOUNDED, define

_COUNT = {"unit": "count", "bounds": UNBOUNDED, "of_decisions": True, "of_one_class": True}
_CLASS_RATE = {"unit": "rate", "of_decisions": True, "of_one_class": True}
_RATE = {"unit": "rate", "of_decisions": True}
_NUMBER = {"unit": "number", "of_decisions": True}

define("tp", "{@Detections}", better="higher", **_COUNT)(attrgetter("tp"))
define("fp", "{@False alarms}", better="lower", **_COUNT)(attrgetter("fp"))
define("fn", "{@Misses}", better="lower", **_COUNT)(attrgetter("fn"))
define("tn", "Correct rejections", better="higher", **_COUNT)(attrgetter("tn"))
define("tpr", "{@TPR}", better="higher", **_CLASS_RATE)(attrgetter("tpr"))
define("fpr", "{@FPR}", better="lower", **_CLASS_RATE)(attrgetter("fpr"))
define("fnr", "{@FNR}", better="lower", **_CLASS_RATE)(attrgetter("fnr"))
define("tnr", "TNR", better="higher", **_CLASS_RATE)(attrgetter("tnr"))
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
