"""The verdict on a threshold in one sentence, and on each release gate."""

from dataclasses import dataclass
from typing import Self

from lowfar.core.rates import percent
from lowfar.decisions.estimated import untested_percent
from lowfar.evaluation.judging.caps import capped_figure
from lowfar.evaluation.results import Gate, OperatingPoint, Results
from lowfar.inference.estimate import Estimate
from lowfar.inference.untested import Untested
from lowfar.output.blocks import Paragraph
from lowfar.output.text import numbers, words
from lowfar.wording.language import _, later, sentences
from lowfar.wording.source_noun import source_noun

_BADGES = {
    None: later("No cap"),
    "pass": later("Pass"),
    "provisional": later("Provisional"),
    "insufficient": later("Not proven"),
    "fail": later("Fail"),
}
_CAUSES = {
    "not_held_out": later(
        "The threshold was chosen on the same trials that judge it, so it looks better than it is."
    ),
    "calibrated_here": later(
        "The calibration was fitted on the same trials that judge it, which flatters it."
    ),
    "leak": later("The validation and the test data overlap, so the test is not a fair one."),
    "unscored": later(
        "The trials without a score could overturn it. Score them, or count them as never "
        "{@flagged} with {--missing:reject}."
    ),
    "unresolved": later("There are too few negatives to measure so low a rate."),
    "undefined": later("The value or its interval is undefined on this data."),
    "class_ratio": later(
        "It depends on the share of positives, and was measured at the test data's share. Require "
        "precision at a threshold instead."
    ),
    "interval": later("It must hold over the whole interval."),
}
#: With a larger share of the other class wrong, a pass says so first.
_MOST_WRONG = 0.5
_IF_NOT_PICKED = later("That is so only if the threshold was not picked on these rows.")


@dataclass(frozen=True)
class Verdict:
    #: ``pass``, ``fail``, ``insufficient`` or ``plain``. A provisional one is ``insufficient``.
    tone: str
    badge: str
    headline: str
    #: Why, where the headline does not say.
    reason: str = ""

    @classmethod
    def on_cap(cls, verdict: str | None, headline: str, reason: str) -> Self:
        tone = "insufficient" if verdict == "provisional" else verdict or "plain"
        return cls(tone, _(_BADGES[verdict]), headline, reason)

    def paragraph(self, whose: str = "") -> Paragraph:
        badge = self.badge.upper()
        badge = _("{badge} for {names}", badge=badge, names=whose) if whose else badge
        text = _("{badge}: {headline}", badge=badge, headline=self.headline)
        return Paragraph(text, tone=self.tone)


def verdict_name(point: OperatingPoint) -> str:
    """For a table."""
    if point.usefulness == "nothing" and point.verdict != "fail":
        return _("No use").upper()
    return _(_BADGES[point.verdict]).upper() if point.verdict else ""


def verdict(results: Results, point: OperatingPoint) -> Verdict:
    """That nothing useful is detected is said first, whatever becomes of the cap."""
    on_cap = Verdict.on_cap(point.verdict, *_on_cap(results, point))
    if point.usefulness != "nothing":
        return on_cap
    headline = _(
        "Nothing useful is detected: positives are {@flagged} about as often as negatives, or less."
        if point.counts.tp or point.counts.fp
        else "Nothing useful is detected: no trial is {@flagged}."
    )
    return Verdict("fail", _("No use"), headline, on_cap.headline if point.choice.cap else "")


def _on_cap(results: Results, point: OperatingPoint) -> tuple[str, str]:
    """The headline and the reason."""
    if point.choice.cap is None:
        reason = "" if point.choice.is_held_out else _(_CAUSES["not_held_out"])
        return _("No cap was set, so there is nothing to pass or fail."), reason
    figure, limit = capped_figure(point)
    unit = "rate" if isinstance(figure, Estimate) else "count"
    values = {
        "cap": _cap_phrase(point),
        "measured": numbers.figure(figure.value, unit),
        "interval": words.interval_name(results),
        "bounds": numbers.interval(figure.low, figure.high, unit),
    }
    first, last = _drawback(point), _(_IF_NOT_PICKED) if point.choice.is_typed else ""
    if point.verdict == "pass":
        headline = _("The {cap} holds: the test gave {measured}.", **values)
        reason = _("The whole {interval}, {bounds}, is within it.", **values)
        return sentences(first, headline, last), reason
    if point.verdict == "provisional":
        headline, reason = _assumption(results, _("The {cap}", **values), point.untested)
        return sentences(first, headline, last), reason
    if point.cause == "group":
        return _broken_in_group(point, values)
    if point.verdict == "fail":
        headline = _("The {cap} is broken: the test gave {measured}.", **values)
        return headline, _("The whole {interval}, {bounds}, is above it.", **values)
    return _unproven(point, figure.value > limit, values)


def _assumption(results: Results, claim: str, untested: Untested | None) -> tuple[str, str]:
    """What a provisional claim rests on, and what a pass lacks."""
    if untested is None:
        template = "{claim} holds if new data resembles both the validation and the test data."
        return _(template, claim=claim), _("The test is too small to show that by itself.")
    names = results.source_names
    sources = source_noun(names if untested.side is None else [names[untested.side]])
    template = (
        "{claim} holds for {sources} like these {count:,}. The worst {share} of {sources} are "
        "untested."
    )
    share = untested_percent(untested.share)
    holds = _(template, claim=claim, sources=sources, count=untested.sources, share=share)
    return holds, _("A pass would take about {n:,} {sources}.", n=untested.needed, sources=sources)


def _drawback(point: OperatingPoint) -> str:
    """What keeping a cap costs, where that is most of the other class."""
    assert point.choice.cap
    if point.choice.cap.error == "fpr" and point.fnr.value > _MOST_WRONG:
        return _("It {@detects} only {rate} of positives.", rate=numbers.rate(point.tpr.value))
    if point.choice.cap.error == "fnr" and point.fpr.value > _MOST_WRONG:
        return _("It {@flags} as many as {rate} of negatives.", rate=numbers.rate(point.fpr.value))
    return ""


def _unproven(point: OperatingPoint, is_over: bool, values: dict[str, str]) -> tuple[str, str]:
    if point.cause == "undefined":
        reason = _("This data has no trials of the class that the cap is about.")
        return _("The {cap} cannot be judged.", **values), reason
    if point.cause == "not_useful":
        headline = _("The test is within the {cap}, but does not show any use.", **values)
        return headline, _("Positives are not surely {@flagged} more often than negatives.")
    if point.cause != "interval":
        return _("The {cap} has not had a fair test.", **values), _(_CAUSES[point.cause or ""])
    template = "The {interval}, {bounds}, lies on both sides of it. More test data can settle that."
    reason = _(template, **values)
    if is_over:
        return _("Do not rely on the {cap}: the test gave {measured}.", **values), reason
    return _("The {cap} may not hold, although the test gave {measured}.", **values), reason


def _broken_in_group(point: OperatingPoint, values: dict[str, str]) -> tuple[str, str]:
    worst, *others = point.breaches
    own = {"group": words.group_name(worst.group), "rate": numbers.rate(worst.rate.value)}
    headline = _(
        "The {cap} is broken for {group}: the test gave {rate} there, and {measured} overall.",
        **values | own,
    )
    more = _("It is broken for {count:# more group|# more groups} too.", count=len(others))
    return headline, more if others else ""


def _cap_phrase(point: OperatingPoint) -> str:
    cap, reviews = point.choice.cap, point.choice.max_reviews
    assert cap
    if reviews:
        return _("cap of {count:# review|# reviews} a day", count=numbers.count(reviews))
    if cap.error == "fpr":
        return _("{rate} cap on {@false alarms}", rate=percent(cap.rate))
    return _("{rate} cap on {@misses}", rate=percent(cap.rate))


def gate_line(results: Results, gate: Gate) -> str:
    subject, unit = gate.system, gate.result.metric.definition.unit
    if gate.group:
        subject = _("{system} on {group}", system=gate.system, group=words.group_name(gate.group))
    value = str(numbers.entry(gate.judged, unit))
    if gate.prevalence is not None:
        value = _("{value} where {share} are positive", value=value, share=percent(gate.prevalence))
    if gate.baseline:
        value = _("a difference from {name} of {value}", name=gate.baseline, value=value)
    values = {"requirement": gate.requirement.text, "system": subject, "value": value}
    caveat = _(_IF_NOT_PICKED) if gate.is_typed else ""
    own = next(system for system in results.systems if system.name == gate.system)
    total = next(row for row in own.totals if row.group == gate.group)
    if any(point.cause == "group" for point in total.operating_points):
        caveat = sentences(_("That is for all trials together, and not for each group."), caveat)
    if gate.cause is None:
        met = _("Requirement met: {requirement}. {system} has {value}.", **values)
        return sentences(met, caveat)
    if gate.verdict != "provisional":
        failure = _("Requirement NOT met: {requirement}. {system} has {value}.", **values)
        return sentences(failure, _(_CAUSES[gate.cause]))
    opening = _("Requirement PROVISIONAL: {requirement}. {system} has {value}.", **values)
    assumed = _assumption(results, _("The requirement"), gate.untested)
    if gate.met:
        return sentences(opening, *assumed, caveat, _("The gate accepts this, as you asked."))
    remedy = _("The gate is not met, unless you give {--accept-provisional:True}.")
    return sentences(opening, *assumed, caveat, remedy)
