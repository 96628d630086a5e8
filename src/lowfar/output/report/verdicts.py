"""The report's headline: whether the cap holds, or which of several systems leads."""

import math
from dataclasses import dataclass

from lowfar.core.rates import percent
from lowfar.evaluation.findings import Findings, OperatingPoint
from lowfar.evaluation.leaders import leaders
from lowfar.output.text import numbers, words
from lowfar.wording.language import _, listed, sentences


@dataclass(frozen=True)
class Verdict:
    #: ``pass``, ``fail``, ``insufficient`` or ``plain``.
    tone: str
    badge: str
    headline: str
    reason: str


def verdict(findings: Findings, point: OperatingPoint) -> Verdict:
    cap, on_own_data = point.choice.cap, point.choice.chosen_on == "evaluated"
    own_data = _(
        "The threshold was chosen on the same data that judges it, so these figures look better "
        "than they will be. Judge it on held-out data: give --validation or a split column."
    )
    if cap is None:
        return Verdict("plain", _("No cap set"), _both_rates(point), own_data * on_own_data)
    measured = point.fpr if cap.error == "fpr" else point.fnr
    template = "{rate} cap on {@false alarms}" if cap.error == "fpr" else "{rate} cap on {@misses}"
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
        return _("Its {@FPR} is {fpr}. There are no positives to measure a {@TPR} on.", **rates)
    if not point.counts.negatives:
        return _("Its {@TPR} is {tpr}, at an unknown {@FPR}: there are no negatives.", **rates)
    return _("It {@detects} {tpr} of the positives, at an {@FPR} of {fpr}.", **rates)


def overview(findings: Findings) -> Verdict:
    """Which of several systems leads, and whether the data bears that out."""
    metric = findings.systems[0].headline
    lead, title = leaders(findings, metric), words.title(metric)
    if lead is None or metric.definition.of_decisions:
        headline = _("{count:# system|# systems}, side by side.", count=len(findings.systems))
        return Verdict("plain", _("Not ranked"), headline, "")
    best = [findings.systems[at] for at in lead.systems]
    values = {
        "names": listed(system.name for system in best),
        "metric": title,
        "value": words.result_cell(best[0].pooled.result(metric), best[0].pooled),
    }
    if len(best) > 1:
        headline = _("{names} tie for the lead on {metric}.", **values)
        return Verdict("plain", _("Tied"), headline, "")
    value = _("Its {metric} on this data is {value}.", **values)
    if lead.significant:
        headline = _("{names} is significantly the best on {metric}.", **values)
        return Verdict("pass", _("Significant"), headline, value)
    if findings.comparisons:
        headline = _("{names} leads on {metric}, but not significantly.", **values)
        reason = (
            _("Its lead over at least one other system could be chance.")
            if len(findings.systems) > 2
            else _("Its lead could be chance.")
        )
        return Verdict("insufficient", _("Not significant"), headline, sentences(value, reason))
    headline = _("{names} leads on {metric}.", **values)
    reason = _("The lead has not been tested; lowfar compare does that.")
    return Verdict("plain", _("Not tested"), headline, sentences(value, reason))
