"""The first screen: what was found, in sentences that a manager can act on."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from lowfar.core.rates import percent
from lowfar.decisions.workload import Bounded
from lowfar.evaluation.curve import Curve
from lowfar.evaluation.findings import Findings, OperatingPoint, SystemFindings
from lowfar.evaluation.leaders import leaders
from lowfar.inference.estimate import Estimate
from lowfar.output import numbers, words
from lowfar.output.figures.registry import is_ranked
from lowfar.output.language import _, listed, sentences

_TILES = 4


@dataclass(frozen=True)
class Verdict:
    #: ``pass``, ``fail``, ``insufficient`` or ``plain``.
    tone: str
    badge: str
    headline: str
    reason: str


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
        (_("Weak spots"), sentences(_weakest_group(system), _worst_source(system, point))),
    ]
    tiles = list(_tiles(findings, system, point))[:_TILES]
    return Finding(_verdict(findings, point), tiles, [one for one in points if one[1]])


def _verdict(findings: Findings, point: OperatingPoint) -> Verdict:
    cap, on_own_data = point.choice.cap, point.choice.chosen_on == "evaluated"
    own_data = _(
        "The threshold was chosen on the same data that judges it, so these figures look better "
        "than they will be. Judge it on held-out data: give --validation or a split column."
    )
    if cap is None:
        return Verdict("plain", _("No cap set"), _both_rates(point), own_data * on_own_data)
    measured = point.fpr if cap.error == "fpr" else point.fnr
    template = "{rate} cap on false alarms" if cap.error == "fpr" else "{rate} cap on misses"
    values = {
        "cap": _(template, rate=percent(cap.rate)),
        "rate": numbers.rate(measured.value),
        "interval": words.interval_name(findings),
        "bounds": numbers.interval(measured.low, measured.high, "rate"),
    }
    if math.isnan(measured.low):
        headline = _("The {cap} cannot be judged.", **values)
        reason = _("This data has no trials of the class that the cap is about.")
        return Verdict("insufficient", _("Not proven"), headline, reason)
    if point.verdict == "pass":
        headline = _("The {cap} holds: the measured rate is {rate}.", **values)
        reason = _("The whole {interval}, {bounds}, is within the cap.", **values)
        return Verdict("pass", _("Pass"), headline, reason)
    if point.verdict == "fail":
        headline = _("The {cap} is broken: the measured rate is {rate}.", **values)
        reason = _("The whole {interval}, {bounds}, is above the cap.", **values)
        return Verdict("fail", _("Fail"), headline, reason)
    if on_own_data:
        headline = _("The {cap} has not been tested on new data.", **values)
        return Verdict("insufficient", _("Not proven"), headline, own_data)
    if measured.value > cap.rate:
        headline = _("Do not rely on the {cap}: the measured rate is {rate}.", **values)
    else:
        headline = _("The {cap} is not proven, although the measured rate is {rate}.", **values)
    reason = _(
        "The {interval}, {bounds}, lies on both sides of the cap. Only more independent test data "
        "can settle it.",
        **values,
    )
    return Verdict("insufficient", _("Not proven"), headline, reason)


def _both_rates(point: OperatingPoint) -> str:
    rates = {"tpr": numbers.rate(point.tpr.value), "fpr": numbers.rate(point.fpr.value)}
    if not point.counts.positives:
        return _("Its FPR is {fpr}. There are no positives to measure a TPR on.", **rates)
    if not point.counts.negatives:
        return _("Its TPR is {tpr}, at an unknown FPR: there are no negatives.", **rates)
    return _("It detects {tpr} of the positives, at an FPR of {fpr}.", **rates)


def _tiles(findings: Findings, system: SystemFindings, point: OperatingPoint) -> Iterator[Tile]:
    def tile(label: str, figure: Estimate | Bounded, unit: str, value: str = "") -> Tile:
        bounds = numbers.interval(figure.low, figure.high, unit)
        return Tile(label, value or numbers.figure(figure.value, unit), bounds)

    yield tile(_("Detection rate (TPR)"), point.tpr, "rate")
    yield tile(_("False-alarm rate (FPR)"), point.fpr, "rate")
    load = point.workload
    if load and load.false_alarms_per_day and point.counts.negatives:
        yield tile(_("False alarms a day"), load.false_alarms_per_day, "count")
    if load and not math.isnan((real := load.deployed_precision).value):
        odds = _("1 in {count}", count=_one_in(real.value)) if 0 < real.value < 0.1 else ""
        yield tile(_("Alarms that are real"), real, "rate", odds)
    for result in system.pooled.results:
        if result.metric.definition.name in ("eer", "auc"):
            yield tile(words.title(result.metric), result.estimate, result.metric.definition.unit)


def _one_in(share: float) -> str:
    return numbers.count(round(1 / share))


def _as_deployed(findings: Findings, system: SystemFindings, point: OperatingPoint) -> str:
    counts = point.counts
    cut = _("The threshold is {threshold}.", threshold=numbers.threshold(point.choice.threshold))
    detected = _(
        "It detects {count} of {total} positives (label {label}).",
        count=numbers.count(counts.tp),
        total=numbers.count(counts.positives),
        label=findings.positive,
    )
    alarms = _(
        "It wrongly flags {count} of {total} negatives (label {label}).",
        count=numbers.count(counts.fp),
        total=numbers.count(counts.negatives),
        label=findings.negative,
    )
    return sentences(
        cut * (not system.is_decision),
        detected * bool(counts.positives),
        alarms * bool(counts.negatives),
        _("These counts are sums of weights.") * findings.weighted,
        _("It did not score {count:,} other trials.", count=system.unscored)
        * bool(system.unscored),
    )


def _in_real_use(findings: Findings, point: OperatingPoint) -> str:
    load, deployment = point.workload, findings.settings.deployment
    if not (load and deployment and point.counts.positives and point.counts.negatives):
        return ""
    share, real = percent(deployment.prevalence), load.deployed_precision
    if 0 < real.value < 0.1:
        odds = _("One in {count} alarms is real.", count=_one_in(real.value))
    else:
        odds = _("{rate} of alarms are real.", rate=numbers.rate(real.value))
    odds *= not math.isnan(real.value)
    alarms, found, missed = load.false_alarms_per_day, load.detections_per_day, load.misses_per_day
    if not (deployment.volume and alarms and found and missed):
        return sentences(_("Suppose that {share} of trials are positive.", share=share), odds)
    day = _(
        "In {volume} trials a day, {share} of them positive, expect {alarms} false alarms, "
        "{found} detections and {missed} misses.",
        volume=numbers.count(deployment.volume),
        share=share,
        alarms=numbers.count(alarms.value),
        found=numbers.count(found.value),
        missed=numbers.count(missed.value),
    )
    unseen = _(
        "No false alarm was seen, but the data allows up to {count} a day.",
        count=numbers.count(alarms.high),
    )
    return sentences(day, odds if point.counts.fp else unseen)


def _at_best(curve: Curve, point: OperatingPoint) -> str:
    cap = point.choice.cap
    if not (cap and cap.error == "fpr" and is_ranked(curve)):
        return ""
    best = curve.result(f"tpr@{cap.rate!r}")
    values = {"cap": words.cap_name(cap), "tpr": numbers.rate(best.estimate.value)}
    higher = _("The deployed threshold detects more only because it exceeds the cap.")
    return sentences(
        _("Held to {cap} on this data, the best threshold detects {tpr}.", **values),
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
        "In {count:,} of {total:,} groups it cannot be told from chance.",
        count=at_chance,
        total=len(rows),
    )
    return sentences(weakest, chance * bool(at_chance))


def _worst_source(system: SystemFindings, point: OperatingPoint) -> str:
    sources = system.clustering.false_alarm_sources if system.clustering else ()
    if not sources or sources[0][1] < point.counts.fp / 4 or sources[0][1] <= 1:
        return ""
    return _(
        "One source, {name}, causes {count} of the {total} false alarms.",
        name=words.value_name(sources[0][0]),
        count=numbers.count(sources[0][1]),
        total=numbers.count(point.counts.fp),
    )


def overview(findings: Findings) -> Verdict:
    """Which of several systems leads, and whether the data bears that out."""
    metric = findings.systems[0].headline
    lead, title = leaders(findings, metric), words.title(metric)
    if lead is None or metric.definition.of_decisions:
        headline = _("{count} systems, side by side.", count=len(findings.systems))
        return Verdict("plain", _("Not ranked"), headline, "")
    best = [findings.systems[at] for at in lead.systems]
    values = {
        "names": listed(system.name for system in best),
        "metric": title,
        "value": words.result_cell(best[0].pooled.result(metric), best[0].pooled),
    }
    value = _("Its {metric} on this data is {value}.", **values)
    if lead.significant:
        headline = _("{names} is significantly the best on {metric}.", **values)
        return Verdict("pass", _("Significant"), headline, value)
    if findings.comparisons:
        headline = _("{names} leads on {metric}, but not significantly.", **values)
        reason = _("Its lead over at least one other system could be chance.")
        return Verdict("insufficient", _("Not significant"), headline, sentences(value, reason))
    headline = _("{names} leads on {metric}.", **values)
    reason = _("The lead has not been tested; lowfar compare does that.")
    return Verdict("plain", _("Not tested"), headline, sentences(value, reason))
