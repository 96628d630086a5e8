"""The calls that follow an evaluation, on its very trials and at its very thresholds."""

from dataclasses import replace
from typing import Any

from lowfar.core.rates import percent
from lowfar.evaluation.results import OperatingPoint
from lowfar.output.call import Call
from lowfar.output.text import numbers
from lowfar.output.view import View

#: The options that choose a threshold, and those that set what it is held to.
CHOOSING = ("threshold", "threshold_by", "rule", "cross_validate", "max_reviews")
_CAPS = ("max_fpr", "max_fnr", "max_fpir")
GATES = ("require", "accept_provisional")
JUDGING = (*_CAPS, *GATES, "prevalence", "volume")
#: A command that needs every trial at hand cannot keep these.
STREAMING = ("stream", "scheduler")


def whole_call(view: View) -> Call | None:
    """The call, with what a saved threshold told it about reading. Not all of that can be typed."""
    call, saved = view.origin.call, view.systems[0].choice.parts[0].chosen
    if not (saved and view.plan.threshold_given):
        return call
    implied = {"calibration": saved.calibration, "where": saved.where, "gallery": saved.gallery}
    if saved.unit or any(implied[name] and name not in call.options for name in implied):
        return None
    has_sources = view.cluster_columns and "identity" not in call.options
    told: dict[str, Any] = {"cluster": [*saved.clusters]} if has_sources else {}
    if "euclidean" in (saved.scoring or "") and call.options.keys() & {"embeddings", "probes"}:
        told["distance"] = "euclidean"
    if saved.higher_means == "negative":
        told["higher_means"] = saved.higher_means
    if view.columns_of("score") == [saved.column] and view.columns_of("unused"):
        told["score"] = saved.column
    return replace(call, options={**told, **call.options})


def calls_by_system(view: View) -> dict[str, Call]:
    """The call for each system alone, where options can pick it out."""
    call, count = whole_call(view), len(view.systems)
    if call is None or count == 1:
        return {view.systems[0].name: call} if call else {}
    own = [x for x in ("name", "higher_means", "threshold") if len(call.listed(x)) == count]
    scores, stacked = call.listed("score") or view.columns_of("score"), view.columns_of("system")
    labels, calls = sum(use.role == "label" for use in view.account.columns), {}
    for at, system in enumerate(view.systems):
        alone = call.then(call.command, **{name: call.listed(name)[at] for name in own})
        if len(call.tables) == count and "key" in call.options:
            calls[system.name] = replace(alone, tables=(call.tables[at],))
        elif len(call.tables) == count == labels:
            alone = alone.then(call.command, "by_position")
            calls[system.name] = replace(alone, tables=(call.tables[at],))
        elif len(call.tables) == 1 and len(scores) == count:
            calls[system.name] = alone.then(call.command, score=scores[at])
        elif stacked and "name" not in own:
            calls[system.name] = alone.where(stacked[0], system.name)
    return calls


def saving(view: View, call: Call, point: OperatingPoint) -> Call | None:
    """Saves that very threshold. Only one that ``threshold`` can choose again keeps its promise."""
    choice, plan = point.choice, view.plan
    if any(x.reduction and x.reduction.needs_three_classes for x in view.systems[0].metrics):
        return None
    is_foreign = plan.threshold_given or call.options.keys() & {"preset", "equalise", "paired"}
    if is_foreign and not choice.varies:
        return saving_value(view, call, point, numbers.threshold(choice.parts[0].threshold))
    # Unlike an evaluation, that command does not fall back on the empirical rule by itself.
    fallbacks = {part.uncertified for part in choice.parts}
    if plan.threshold_given or len(fallbacks) > 1:
        return None
    rule = "empirical" if any(fallbacks) else call.options.get("rule")
    idle = [*_CAPS] if choice.max_reviews else [*JUDGING]
    if rule and choice.rule not in ("certified", "estimated"):
        idle.append("confidence")
    by = call.listed("threshold_by") or list(plan.threshold_by)
    return _threshold_call(view, call, *idle, **stated_cap(point), rule=rule, by=by)


def saving_value(view: View, call: Call, point: OperatingPoint, value: str) -> Call:
    idle = (*CHOOSING, *JUDGING, "by", "confidence", "seed")
    return _threshold_call(view, call, *idle, **stated_cap(point), value=value)


def _threshold_call(view: View, call: Call, *idle: str, **changed: Any) -> Call:
    # There, --by gives each group its own threshold, so it can no longer say what a column is.
    loses_column = any(column not in changed.get("by", []) for column in call.listed("by"))
    has_sources = view.cluster_columns
    if loses_column and view.plan.decides and not (has_sources or view.questions):
        changed["cluster"] = "none"
    # The file of the threshold that is in use is never written over.
    is_taken = any(str(saved).endswith("threshold.json") for saved in call.listed("threshold"))
    output = "threshold_2.json" if is_taken else "threshold.json"
    return call.then("threshold", *idle, **changed).into(output)


def stated_cap(point: OperatingPoint) -> dict[str, Any]:
    cap = None if point.choice.max_reviews else point.choice.cap
    return {cap.keyword: percent(cap.rate)} if cap else {}


def listing(view: View, call: Call, *, slides: bool) -> list[Call]:
    """Lists each trial's outcome: with no day, with a prevalence, and with a volume too."""
    call = call.then("evaluate", *STREAMING, *GATES, "rows", "columns", "margins")
    if slides:
        call = call.then("evaluate", *CHOOSING, threshold="@threshold@")
    # A threshold that was chosen for a day's reviews depends on that day.
    if "max_reviews" in call.options or view.account.hours:
        return [call.then("evaluate", outcomes="outcomes.csv")]
    days = (None, None), ("@prevalence@", None), ("@prevalence@", "@volume@")
    return [call.then("evaluate", prevalence=p, volume=v, outcomes="outcomes.csv") for p, v in days]
