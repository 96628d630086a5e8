"""Data and method: what a reviewer needs to check or repeat every number."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from lowfar.core.interval_method import IntervalMethod
from lowfar.core.rates import percent
from lowfar.evaluation.findings import Choice, Findings
from lowfar.output.blocks import Block, Paragraph
from lowfar.output.origin import Origin
from lowfar.output.report.command import continued
from lowfar.output.tables.decisions import deploys
from lowfar.output.text import words
from lowfar.output.text.inputs import data_lines, make_up
from lowfar.output.text.sharing import independence
from lowfar.wording.language import _, later, listed, sentences

_MOST_CHECKSUMS = 20
_MOST_NOTES = 30
_INTERVALS: dict[str, str] = {
    IntervalMethod.CAP: later("binomial limits that include the uncertainty of the threshold"),
    IntervalMethod.CROSSING: later("where the limits of the ROC cross {@FNR} = {@FPR}"),
    IntervalMethod.LEAST_COST: later("the least cost over the limits of both rates"),
    IntervalMethod.DELONG_BETA: later("beta limits with DeLong's variance"),
    IntervalMethod.BINOMIAL: later("binomial limits on the effective number of trials"),
    IntervalMethod.INFLUENCE: later("beta limits with the variance of the influence function"),
    IntervalMethod.BOOTSTRAP: later("a seeded bootstrap"),
}


@dataclass(frozen=True)
class Topic:
    label: str
    blocks: list[Block] = field(default_factory=list)
    #: Text to be copied exactly, each with an optional label.
    verbatim: list[tuple[str, str]] = field(default_factory=list)
    #: Lines that stand for it in print.
    printed: list[str] = field(default_factory=list)


def method(findings: Findings, origin: Origin, command: str) -> list[Topic]:
    printed = continued(command, in_python=origin.in_python).splitlines()

    def topic(label: str, lines: Iterator[str] | list[str]) -> Topic:
        return Topic(label, [Paragraph(line) for line in dict.fromkeys(lines)])

    topics = [
        topic(_("Data"), data_lines(findings)),
        Topic(_("Coverage"), list(_coverage(findings))),
        topic(_("Threshold"), _thresholds(findings) if deploys(findings) else []),
        topic(_("Intervals"), _intervals(findings)),
        topic(_("Conventions"), _conventions(findings)),
        topic(_("Notes"), [str(note) for note in findings.notes[:_MOST_NOTES]]),
        Topic(_("Input SHA-256"), verbatim=_checksums(origin)),
        Topic(_("To reproduce"), verbatim=[("", command)], printed=printed),
        Topic(_("Signature"), verbatim=[("", findings.signature)]),
    ]
    return [one for one in topics if one.blocks or one.verbatim]


def _checksums(origin: Origin) -> list[tuple[str, str]]:
    changed, paths = _("The file has changed since it was evaluated."), list(origin.stamps)
    listed = [(path.name, origin.checksum(path) or changed) for path in paths[:_MOST_CHECKSUMS]]
    rest = _("{count:# more file is|# more files are} not listed.", count=len(paths) - len(listed))
    return listed + [("", rest)] * (len(paths) > len(listed))


def _coverage(findings: Findings) -> Iterator[Block]:
    yield from map(Paragraph, make_up(findings))
    if findings.make_up:
        yield Paragraph(_("The results say nothing of conditions that are not listed here."))
    for system in findings.systems:
        if system.unscored:
            values = {"system": system.name, "count": system.unscored}
            yield Paragraph(_("{system} did not score {count:,} of the trials.", **values))


def _thresholds(findings: Findings) -> Iterator[str]:
    for system in findings.systems:
        choice = system.pooled.operating_points[0].choice
        place = {
            "validation": _("It was chosen on the validation rows, and judged on the test rows."),
            "evaluated": _("It was chosen on the evaluated data, and so gets no pass."),
        }.get(choice.chosen_on, "")
        yield sentences(_rule(choice), place)
        if choice.cap and not (findings.settings.caps or findings.settings.given):
            yield _(
                "No cap was given, so the default of {cap} is used. Set yours with --max-fpr.",
                cap=words.cap_name(choice.cap),
            )


def _rule(choice: Choice) -> str:
    if choice.rule == "decisions":
        return _("The input holds hard decisions, so there is no threshold.")
    if choice.rule == "given":
        return _("The threshold was given. Its intervals assume it was not tuned on this data.")
    if choice.rule == "certified":
        return _("The threshold is certified: it leaves a margin for the cap to hold on new data.")
    if choice.rule != "empirical":
        return _("Rule: {rule}. It promises no error rate on new data.", rule=choice.rule)
    return sentences(
        _("The data could not certify the cap.") * choice.uncertified,
        _(
            "The threshold is the empirical one, which just meets the cap where it is chosen, and "
            "breaks it on new data about half the time."
        ),
    )


def _intervals(findings: Findings) -> Iterator[str]:
    yield _("Intervals are two-sided, at {level}.", level=percent(findings.settings.confidence))
    yield independence(findings, findings.systems[0])
    users: dict[str, dict[str, None]] = defaultdict(dict)
    for system in findings.systems:
        for result in system.pooled.results:
            users[result.estimate.method][words.title(result.metric)] = None
        if deploys(findings):
            users[system.pooled.operating_points[0].fpr.method][_("Rates as deployed")] = None
    for name, titles in users.items():
        if name != IntervalMethod.NONE:
            yield _("{metrics}: {method}.", metrics=listed(titles), method=_(_INTERVALS[name]))
    if findings.comparisons:
        yield _("Differences are paired by trial, and Holm's method corrects for their number.")


def _conventions(findings: Findings) -> Iterator[str]:
    yield _(
        "{@TPR} is the share of positives that are {@flagged}, {@FNR} the share that are not, and "
        "{@FPR} the share of negatives that are {@flagged}."
    )
    if not all(system.is_decision for system in findings.systems):
        yield sentences(
            _("A trial is {@flagged} when its score is at or above the threshold.")
            if findings.higher_means == "positive"
            else _("A trial is {@flagged} when its score is at or below the threshold."),
            _("Tied scores move together. A cap is unresolved when negatives × cap < 3.7."),
        )
    for system in findings.systems:
        explanations = (result.metric.definition.explanation for result in system.pooled.results)
        yield from map(_, filter(None, explanations))
