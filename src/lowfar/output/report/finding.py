"""The first screen: what was found, in sentences that a manager can act on."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from lowfar.core.rates import percent
from lowfar.decisions.workload import Bounded
from lowfar.evaluation.curves.curve import Curve
from lowfar.evaluation.findings import Findings, OperatingPoint, SystemFindings
from lowfar.inference.estimate import Estimate
from lowfar.output.report.verdicts import Verdict, verdict
from lowfar.output.text import numbers, words
from lowfar.output.text.sharing import piled_up_lines
from lowfar.wording.language import _, sentences

_TILES = 4


@dataclass(frozen=True)
class Tile:
    label: str
    value: str
    bounds: str


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    tiles: list[Tile]
    #: A label and its sentences.
    points: list[tuple[str, str]]


def finding(findings: Findings, curve: Curve) -> Finding:
    system = curve.system
    assert system
    point = system.pooled.operating_points[0]
    points = [
        (_("As deployed"), _as_deployed(findings, system, point)),
        (_("In real use"), _in_real_use(findings, point)),
        (_("At best"), _at_best(curve, point)),
        (_("Weak spots"), sentences(_weakest_group(system), *piled_up_lines(system))),
    ]
    tiles = list(_tiles(findings, system, point))[:_TILES]
    return Finding(verdict(findings, point), tiles, [one for one in points if one[1]])


def _tiles(findings: Findings, system: SystemFindings, point: OperatingPoint) -> Iterator[Tile]:
    def tile(label: str, figure: Estimate | Bounded, unit: str, value: str = "") -> Tile:
        bounds = numbers.interval(figure.low, figure.high, unit)
        return Tile(label, value or numbers.figure(figure.value, unit), bounds)

    yield tile(_("{@Detection rate} ({@TPR})"), point.tpr, "rate")
    yield tile(_("{@False-alarm rate} ({@FPR})"), point.fpr, "rate")
    load = point.workload
    if load and load.false_alarms_per_day and point.counts.negatives:
        yield tile(_("{@False alarms} a day"), load.false_alarms_per_day, "count")
    if load and not math.isnan((real := load.deployed_precision).value):
        odds = _("1 in {count}", count=_one_in(real.value)) if 0 < real.value < 0.1 else ""
        yield tile(_("{@Alarms that are real}"), real, "rate", odds)
    for result in system.pooled.results:
        if result.metric.definition.is_summary:
            yield tile(words.title(result.metric), result.estimate, result.metric.definition.unit)


def _one_in(share: float) -> str:
    return numbers.count(round(1 / share))


def _as_deployed(findings: Findings, system: SystemFindings, point: OperatingPoint) -> str:
    counts = point.counts
    cut = _("The threshold is {threshold}.", threshold=numbers.threshold(point.choice.threshold))
    detected = _(
        "It {@detects} {count} of {total:# positive|# positives} (label {label}).",
        count=numbers.count(counts.tp),
        total=numbers.count(counts.positives),
        label=findings.positive,
    )
    alarms = _(
        "It wrongly {@flags} {count} of {total:# negative|# negatives} (label {label}).",
        count=numbers.count(counts.fp),
        total=numbers.count(counts.negatives),
        label=findings.negative,
    )
    return sentences(
        cut * (not system.is_decision),
        detected * bool(counts.positives),
        alarms * bool(counts.negatives),
        _("These counts are sums of weights.") * findings.weighted,
        _("It did not score {count:# other trial|# other trials}.", count=system.unscored)
        * bool(system.unscored),
    )


def _in_real_use(findings: Findings, point: OperatingPoint) -> str:
    load, deployment = point.workload, findings.settings.deployment
    if not (load and deployment and point.counts.positives and point.counts.negatives):
        return ""
    share, real = percent(deployment.prevalence), load.deployed_precision
    if 0 < real.value < 0.1:
        odds = _("One in {count:# alarm|# alarms} is real.", count=_one_in(real.value))
    else:
        odds = _("{rate} of {@alarms are real}.", rate=numbers.rate(real.value))
    odds *= not math.isnan(real.value)
    alarms, found, missed = load.false_alarms_per_day, load.detections_per_day, load.misses_per_day
    if not (deployment.volume and alarms and found and missed):
        return sentences(_("Suppose that {share} of trials are positive.", share=share), odds)
    day = _(
        "In {volume:# trial|# trials} a day, {share} of them positive, expect "
        "{alarms:# {@false alarm}|# {@false alarms}}, {found:# {@detection}|# {@detections}} and "
        "{missed:# {@miss}|# {@misses}}.",
        volume=numbers.count(deployment.volume),
        share=share,
        alarms=numbers.count(alarms.value),
        found=numbers.count(found.value),
        missed=numbers.count(missed.value),
    )
    unseen = _(
        "No {@false alarm} was seen, but the data allows up to {count} a day.",
        count=numbers.count(alarms.high),
    )
    return sentences(day, odds if point.counts.fp else unseen)


def _at_best(curve: Curve, point: OperatingPoint) -> str:
    cap = point.choice.cap
    if not (cap and curve.tradeoff and (best := curve.tradeoff.at_cap)):
        return ""
    values = {"cap": words.cap_name(cap), "tpr": numbers.rate(best.estimate.value)}
    higher = _("The deployed threshold {@detects} more only because it exceeds the cap.")
    return sentences(
        _("Held to {cap} on this data, the best threshold {@detects} {tpr}.", **values),
        higher * (point.tpr.value > best.estimate.value),
        _("There are too few negatives to resolve the cap.") * best.unresolved,
    )


def _weakest_group(system: SystemFindings) -> str:
    ranked = [found for found in system.breakdowns if found.worst]
    if not ranked:
        return ""
    finest = max(len(found.columns) for found in ranked)
    rows = [row for found in ranked if len(found.columns) == finest for row in found.rows]
    metric, at_chance = system.headline, sum(row.at_chance for row in rows)
    worst = words.worst_first(rows, metric)[0]
    weakest = _(
        "It is weakest on {group}, where {metric} is {value}.",
        group=words.group_name(worst.group),
        metric=words.title(metric),
        value=words.result_cell(worst.result(metric), worst),
    )
    chance = _(
        "In {count:,} of {total:# group|# groups} it cannot be told from chance.",
        count=at_chance,
        total=len(rows),
    )
    return sentences(weakest, chance * bool(at_chance))
