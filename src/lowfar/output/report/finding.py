"""One system's first screen: what was found, in sentences that a manager can act on."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from lowfar.decisions.workload import Bounded
from lowfar.evaluation.curves.curve import Curve
from lowfar.evaluation.findings import Findings, OperatingPoint, Result, SystemFindings
from lowfar.inference.estimate import Estimate
from lowfar.output.blocks import Entry
from lowfar.output.tables import entries
from lowfar.output.tables.decisions import deploys
from lowfar.output.text import deployment, numbers, words
from lowfar.output.text.verdict import Verdict, verdict
from lowfar.output.text.weak_spots import weak_spot_lines
from lowfar.wording.language import _, sentences

_TILES = 4
#: A smaller share of real alarms is easier to grasp as "1 in 168".
_RARE = 0.1


@dataclass(frozen=True)
class Tile:
    label: str
    value: str
    #: How far the value can be trusted, in words, since a tile has no key to marks.
    details: list[str]


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    tiles: list[Tile]
    weak_spots: list[str]
    #: A label and its sentences.
    points: list[tuple[str, str]]


def finding(findings: Findings, system: SystemFindings, curve: Curve) -> Finding:
    """The threshold leads if the reader has one in mind, and else the metrics do."""
    weak_spots = list(weak_spot_lines(system, most=1))
    metrics = [_metric_tile(findings, system, system.pooled.result(x)) for x in system.leading]
    if not deploys(findings):
        if system.weak_spots:
            weak_spots.insert(0, _("At the threshold for the default cap, an {@FPR} of 1%:"))
        return Finding(_without_threshold(findings, metrics[0]), metrics[:_TILES], weak_spots, [])
    point = system.deployed
    rule = deployment.rule_sentence(findings, point.choice)
    points = [
        (_("In real use"), deployment.cost_sentence(findings, point)),
        (_("As deployed"), sentences(deployment.rates_sentence(system, point), rule)),
        (_("At best"), _at_best(curve, point)),
    ]
    # A rate at a hindsight threshold would be a second, different detection rate.
    summaries = [
        _metric_tile(findings, system, result)
        for result in system.pooled.results
        if result.metric.definition.is_summary
    ]
    return Finding(
        verdict(findings, point),
        [*_deployed_tiles(findings, point), *summaries][:_TILES],
        weak_spots,
        [(label, text) for label, text in points if text],
    )


def _without_threshold(findings: Findings, leading: Tile) -> Verdict:
    headline = _("{metric}: {value}", metric=leading.label, value=leading.value)
    if findings.runs:
        reason = _("Mean ± sd over {count:# run|# runs}.", count=len(findings.runs))
    else:
        reason = _("These figures hold at the best threshold for this data, found in hindsight.")
    return Verdict("plain", _("No threshold judged"), headline, reason)


def _tile(findings: Findings, label: str, entry: Entry) -> Tile:
    bounds = _("{interval} {bounds}", interval=words.interval_name(findings), bounds=entry.interval)
    details = [bounds] if entry.interval else []
    return Tile(label, entry.figure, [*details, entry.remark] if entry.remark else details)


def _metric_tile(findings: Findings, system: SystemFindings, result: Result) -> Tile:
    tile = _tile(findings, result.metric.title, entries.result_entry(result, system.pooled))
    if result.unresolved:
        return Tile(tile.label, tile.value, [_("Too few negatives to measure so low a rate")])
    return tile


def _deployed_tiles(findings: Findings, point: OperatingPoint) -> Iterator[Tile]:
    def tile(label: str, figure: Estimate | Bounded, unit: str) -> Tile:
        return _tile(findings, label, numbers.entry(figure, unit))

    yield tile(_("{@Detection rate} ({@TPR})"), point.tpr, "rate")
    yield tile(_("{@False-alarm rate} ({@FPR})"), point.fpr, "rate")
    load = point.workload
    if load and load.reviews_per_day and not math.isnan(load.reviews_per_day.value):
        yield tile(_("{@Reviews} a day"), load.reviews_per_day, "count")
    if load and not math.isnan(load.deployed_precision.value):
        yield _tile(findings, _("{@Alarms that are real}"), _share_real(load.deployed_precision))


def _share_real(real: Bounded) -> Entry:
    """The interval is written as the value is, and rounded outwards."""
    if not (real.value < _RARE and real.low > 0):
        return numbers.entry(real, "rate")

    def one_in(count: int) -> str:
        return _("1 in {count}", count=numbers.count(count))

    low, high = one_in(math.ceil(1 / real.low)), one_in(math.floor(1 / real.high))
    return Entry(one_in(round(1 / real.value)), interval=_("{low} to {high}", low=low, high=high))


def _at_best(curve: Curve, point: OperatingPoint) -> str:
    """With runs or several thresholds, no single curve says what could have been."""
    cap, best = point.choice.cap, curve.tradeoff and curve.tradeoff.at_cap
    if not (cap and best) or len(point.choice.parts) > 1:
        return ""
    values = {"cap": words.cap_name(cap), "tpr": numbers.rate(best.estimate.value)}
    said = [_("Held to {cap} on this data, the best threshold {@detects} {tpr}.", **values)]
    if point.tpr.value > best.estimate.value:
        said.append(_("The deployed threshold {@detects} more only because it exceeds the cap."))
    if best.unresolved:
        said.append(_("There are too few negatives to measure so low a rate."))
    return sentences(*said)
