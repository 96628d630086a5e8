"""One system's first screen: what was found, in sentences that a manager can act on."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias

from lowfar.decisions.workload import Bounded
from lowfar.evaluation.results import OperatingPoint, Row, SystemResults
from lowfar.metrics.definition import Metric
from lowfar.output.blocks import Entry
from lowfar.output.tables import entries
from lowfar.output.tables.validity import claim_verdict
from lowfar.output.text import deployment, numbers
from lowfar.output.text.verdict import Verdict, verdict
from lowfar.output.text.weak_spot_lines import weak_spot_lines
from lowfar.output.view import View, adds_to_rates, best_at_cap
from lowfar.wording.language import _, sentences

_TILES = 4
#: A label, and a figure. A tile has no key, so the figure has a remark in place of any mark.
Tile: TypeAlias = tuple[str, Entry]


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    tiles: list[Tile]
    weak_spots: list[str]
    #: A label and its sentences.
    points: list[tuple[str, str]]


def finding(view: View, system: SystemResults) -> Finding:
    """The threshold leads if the reader has one in mind, and else the metrics do."""
    weak_spots = list(weak_spot_lines(view, system, limit=1))
    pooled, point, claim = system.pooled, system.deployed, claim_verdict(system.pooled)
    if not view.plan.decides:
        tiles, first = [_metric_tile(x, pooled) for x in system.leading], system.leading[0]
        explanation = _(first.definition.explanation or "")
        found = Verdict("plain", _("No threshold judged"), _value(first, pooled), explanation)
        return Finding(claim or found, tiles[:_TILES], weak_spots, [])
    rule = deployment.rule_sentence(view, point)
    points = [
        (_("In real use"), deployment.cost_sentence(view, point)),
        (_("As deployed"), sentences(deployment.rates_sentence(system, point), rule)),
        (_("At best"), _at_best(system)),
    ]
    # A rate at a cap of its own would seem to contradict the two that have their tiles.
    named = system.leading if view.names_metrics else ()
    own = [x for x in named if adds_to_rates(x) and x.definition.shape != "cap"]
    further = [*own, *(x.metric for x in pooled.results if x.metric.definition.is_summary)]
    tiles = [*_deployed_tiles(point), *(_metric_tile(x, pooled) for x in dict.fromkeys(further))]
    found = verdict(view, system.decisive)
    if found.tone == "plain" and not pooled.lacks:  # With nothing to judge, the result leads.
        template = "It {@detects} {tpr} of the positives, at an {@FPR} of {fpr}."
        rates = _(template, **numbers.rates(point.tpr, point.fpr))
        found = replace(found, headline=_value(own[0], pooled) if own else rates)
    found = claim if claim and found.tone == "plain" else found
    return Finding(found, tiles[:_TILES], weak_spots, [line for line in points if line[1]])


def _value(metric: Metric, row: Row) -> str:
    entry = replace(entries.result_entry(row.result(metric), row), interval="", mark="")
    return _("{metric} is {value}.", metric=metric.title, value=str(entry))


def _metric_tile(metric: Metric, row: Row) -> Tile:
    result = row.result(metric)
    entry = entries.result_entry(result, row)
    if not result.is_resolved:
        entry = replace(entry, interval="", remark=_("Too little data to measure so low a rate"))
    return metric.title, entry


def _deployed_tiles(point: OperatingPoint) -> Iterator[Tile]:
    yield _("{@Detection rate} ({@TPR})"), numbers.entry(point.tpr)
    yield _("{@False-alarm rate} ({@FPR})"), numbers.entry(point.fpr)
    load = point.workload
    if load and load.reviews_per_day and not math.isnan(load.reviews_per_day.value):
        yield _("{@Reviews} a day"), numbers.entry(load.reviews_per_day, "count")
    if load and not math.isnan(load.deployed_precision.value):
        yield _("{@Alarms that are real}"), _share_real(load.deployed_precision)


def _share_real(real: Bounded) -> Entry:
    """The interval is written as the value is, and rounded outwards."""
    if not (real.value < deployment.RARE and real.low > 0):
        return numbers.entry(real)
    counts = round(1 / real.value), math.ceil(1 / real.low), math.floor(1 / real.high)
    value, low, high = (_("1 in {count}", count=numbers.count(count)) for count in counts)
    return Entry(value, interval=_("{low} to {high}", low=low, high=high))


def _at_best(system: SystemResults) -> str:
    point, best = system.deployed, best_at_cap(system)
    if not best:
        return ""
    values = {"cap": str(point.choice.cap), "tpr": numbers.rate(best.estimate.value)}
    said = [_("Held to {cap} on this data, the best threshold {@detects} {tpr}.", **values)]
    if point.tpr.value > best.estimate.value:
        said.append(_("The deployed threshold {@detects} more only because it exceeds the cap."))
    if not best.is_resolved:
        said.append(_("There is too little data to measure so low a rate."))
    return sentences(*said)
