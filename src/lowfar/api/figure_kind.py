"""The kind of figure that is asked for. Options that it would ignore are refused."""

from typing import Any

from lowfar.core.errors import InputError
from lowfar.metrics.names import parse_metric
from lowfar.options.declaration import check_choice, several
from lowfar.options.figures import FigureOptions
from lowfar.output.figures.registry import Kind, all_kinds

_THRESHOLD = ("threshold", "max_fpr", "max_fnr", "rule", "max_reviews", "cross_validate")
#: The options that only some figures heed, under each feature that makes a figure heed them.
_HEEDED = {
    "groups": ("by",),
    "metric": ("asv", "asv_key"),
    "threshold": (*_THRESHOLD, "confidence"),
    "intervals": ("confidence", "no_intervals"),
    "bands": ("bands", "confidence", "no_intervals"),
    "numbers": ("digits",),
    "prevalence": ("prevalence",),
}
_PARTICULAR = {"metrics", "name", "seed", "volume"}.union(*_HEEDED.values())


def asked_kind(options: FigureOptions) -> Kind:
    check_choice("--kind", asked := str(options.kind).casefold(), all_kinds())
    kind, given = all_kinds()[asked], options.given()
    for name in given:
        if name in _PARTICULAR and name not in _heeded(kind, given):
            raise InputError(
                "idle_option",
                "{option} would change nothing in this {kind} figure. Leave it out, or draw "
                "another {--kind}.",
                option=options.flag(name),
                kind=kind.name,
            )
    caps = [*several(given.get("max_fpr")), *several(given.get("max_fnr"))]
    if len(caps) > 1 and "caps" not in kind.shows:
        raise InputError("one_cap", "The {kind} figure takes one cap. Keep one.", kind=kind.name)
    return kind


def _heeded(kind: Kind, given: dict[str, Any]) -> set[str]:
    shows, metrics = set(kind.shows), list(map(parse_metric, several(given.get("metrics"))))
    heeded = set() if kind.per_system else {"name"}
    if "metric" in shows and len(metrics) <= 1:
        heeded |= {"metrics", "seed"} if "intervals" in shows else {"metrics"}
        # Unless a metric is named, one system's groups are drawn at its threshold, and several
        # systems by their best TPR within the cap.
        if metrics[0].definition.of_decisions if metrics else kind.per_system:
            shows.add("threshold")
        elif not metrics:
            heeded.add("max_fpr")
    costs = [x for x in metrics if "cost" in shows and x.definition.shape == "least_cost"]
    if len(costs) <= 1 and all(x in costs or x.name in kind.metrics for x in metrics):
        heeded.add("metrics")
    if "threshold" in shows and "max_reviews" in given:
        heeded |= {"prevalence", "volume"}
    return heeded.union(*(_HEEDED.get(feature, ()) for feature in shows))
