"""Data and method: what a reviewer needs to check or repeat every number."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from lowfar.core.rates import percent
from lowfar.output.blocks import Paragraph, paragraphs
from lowfar.output.origin import Origin
from lowfar.output.text.deployment import rule_sentence
from lowfar.output.text.note_lines import note_paragraphs
from lowfar.output.text.what_was_read import data_lines, details, independence, make_up
from lowfar.output.view import View
from lowfar.wording.language import _, later, listed, sentences

_MAX_CHECKSUMS, _MAX_NOTES, _MAX_VALUES = 20, 30, 100
_INTERVALS = {
    "cap": later("binomial limits that include the uncertainty of the threshold"),
    "crossing": later("where the limits of the ROC cross {@FNR} = {@FPR}"),
    "least_cost": later("the least cost over the limits of both rates"),
    "delong_beta": later("beta limits with DeLong's variance"),
    "binomial": later("binomial limits on the effective number of trials"),
    "influence": later("beta limits with the variance of the influence function"),
    "bootstrap": later("a seeded bootstrap"),
}
#: By a threshold's rule, or else by where it was chosen.
_ORIGINS = {
    "decisions": later("The input holds hard decisions, so there is no threshold."),
    "given": later("The threshold was given. Its intervals assume it was not tuned on this data."),
    "validation": later("The threshold was chosen on other rows than those that judge it."),
    "evaluated": later("The threshold was chosen on the evaluated data, and so gets no pass."),
    "elsewhere": later("The threshold was chosen earlier, and saved."),
}


def method(view: View, output: str) -> list[tuple[str, list[Paragraph]]]:
    """Each topic that has something to say, under its label."""
    coverage = list(make_up(view, _MAX_VALUES))
    limit = _("The results say nothing of conditions that are not listed here.")
    lines: dict[str, Iterable[str]] = {
        _("Data"): [*data_lines(view), *details(view)],
        _("Coverage"): [*coverage, limit if coverage else ""],
        _("Threshold"): _thresholds(view) if view.has_threshold else [],
        _("Intervals"): _intervals(view),
        _("Conventions"): _conventions(view),
        _("Notes"): [note.text for note in note_paragraphs(view.notes[:_MAX_NOTES])],
    }
    topics = {label: paragraphs(*dict.fromkeys(texts)) for label, texts in lines.items()}
    call = view.origin.call.into(output)
    topics[_("Input SHA-256")] = list(_checksums(view.origin))
    topics[_("To reproduce")] = [Paragraph(str(call), is_whole=True)]
    topics[_("Signature")] = [Paragraph(view.signature, is_whole=True)]
    return [(label, blocks) for label, blocks in topics.items() if blocks]


def _checksums(origin: Origin) -> Iterator[Paragraph]:
    changed, paths = _("The file has changed since it was evaluated."), list(origin.stamps)
    for path in paths[:_MAX_CHECKSUMS]:
        yield Paragraph(path.name)
        yield Paragraph(origin.checksum(path) or changed, is_whole=True)
    if rest := len(paths[_MAX_CHECKSUMS:]):
        yield Paragraph(_("{count:# more file is|# more files are} not listed.", count=rest))


def _thresholds(view: View) -> Iterator[str]:
    plan = view.plan
    for point in (system.deployed for system in view.wholes):
        origin = _ORIGINS.get(point.choice.rule) or _ORIGINS[point.choice.chosen_on]
        yield sentences(_(origin), rule_sentence(view, point))
        if point.choice.cap and not (plan.caps or plan.threshold_given or plan.budget):
            template = "No cap was given, so {cap} is used. Set yours with {--max-fpr}."
            yield _(template, cap=point.choice.cap)


def _intervals(view: View) -> Iterator[str]:
    if not view.plan.intervals and not view.plan.decides:
        return
    yield _("Intervals are two-sided, at {level}.", level=percent(view.plan.confidence))
    yield independence(view)
    if view.means:
        yield _("The interval of a mean allows for the spread between runs, and for shared trials.")
    users: dict[str, dict[str, None]] = defaultdict(dict)
    for system in view.wholes:
        for result in system.pooled.results:
            users[result.estimate.method][result.metric.title] = None
        if view.plan.decides:
            users[system.deployed.fpr.method][_("Rates as deployed")] = None
    for name, titles in users.items():
        if name != "none":
            yield _("{metrics}: {method}.", metrics=listed(titles), method=_(_INTERVALS[name]))
    if view.comparisons:
        yield _("Differences are paired by trial, and Holm's method corrects for their number.")


def _conventions(view: View) -> Iterator[str]:
    yield _(
        "{@TPR} is the share of positives that are {@flagged}, {@FNR} the share that are not, and "
        "{@FPR} the share of negatives that are {@flagged}."
    )
    if not all(system.is_decision for system in view.systems):
        yield _("Tied scores move together. A cap is unresolved when negatives × cap < 3.7.")
    if all(x.higher_means == "positive" and not x.is_decision for x in view.systems):
        yield _("A trial is {@flagged} when its score is at or above the threshold.")
    for system in view.wholes:
        explanations = (result.metric.definition.explanation for result in system.pooled.results)
        yield from map(_, filter(None, explanations))
