"""What ``lowfar threshold`` and ``lowfar calibrate`` print."""

import math
from collections.abc import Iterator, Sequence

from lowfar.core.hourly import as_counted
from lowfar.core.notes import Note
from lowfar.core.rates import percent
from lowfar.decisions.calibration import Calibration
from lowfar.decisions.deployed import DeployedThreshold, group_name
from lowfar.decisions.estimated import assumption
from lowfar.decisions.threshold import Threshold
from lowfar.output.blocks import Block, Heading, Paragraph, Table, paragraphs
from lowfar.output.text import numbers, words
from lowfar.output.text.note_lines import note_paragraphs
from lowfar.wording.language import _, sentences
from lowfar.wording.source_noun import source_noun

#: Notes that make the threshold pointless, and so come before it.
_SAID_FIRST = ("detects_nothing", "use_unproven", "scores_are_decisions")
_BOLDER = "estimated_is_bolder"
#: Notes on what one threshold's rule risks, assumes or costs.
_OF_RULE = ("empirical", "estimated", _BOLDER)


def threshold_summary(deployed: DeployedThreshold) -> Iterator[Block]:
    common = deployed.common
    yield from (Paragraph(str(x), is_note=True) for x in common.notes if x.code in _SAID_FIRST)
    # Groups may get different rules, as their sources allow.
    promises = dict.fromkeys(map(_promise, deployed.thresholds.values()))
    promise = sentences(*promises, "" if deployed.by else _risk(common), _assumption(common))
    unit = common.unit.sentence if common.unit else ""
    if deployed.by:
        yield Heading(_("Thresholds for {system}, by {by}", system=common.system, by=deployed.by))
        yield Paragraph(_direction(common))
        yield _group_table(deployed)
        yield from paragraphs(unit, promise)
    else:
        value = numbers.threshold(common.value)
        yield Heading(_("Threshold for {system}: {value}", system=common.system, value=value))
        yield from paragraphs(sentences(_direction(common), _counts(common)), unit, promise)
        yield from rules_tables(common, common.source_names)
    yield from note_paragraphs(_further_notes(deployed))


def _further_notes(deployed: DeployedThreshold) -> Iterator[Note]:
    yield from (x for x in deployed.common.notes if x.code not in (*_SAID_FIRST, *_OF_RULE))
    # Groups have no table of rules, and one of them is example enough.
    own = [(group, x) for group, found in deployed.groups for x in found.notes if x.code == _BOLDER]
    if deployed.by and own:
        group, note = own[0]
        yield Note(_BOLDER, "For {group}: {cause}", {"group": group_name(group), "cause": note})


def _risk(chosen: Threshold) -> str:
    if chosen.rule == "estimated" and chosen.independent_trials and chosen.confidence:
        noun = source_noun(chosen.source_names)
        return str(assumption(chosen.independent_trials, chosen.confidence, noun))
    return sentences(*(str(note) for note in chosen.notes if note.code == "empirical"))


def rules_tables(chosen: Threshold, source_names: Sequence[str]) -> list[Table]:
    """What each rule gives where the threshold was chosen, and what sets their margins."""
    rows = []
    for x in chosen.rules:
        name = words.rule_name(x.rule)
        name = _("{rule} (used)", rule=name) if x.rule == chosen.rule else name
        fpr, fnr = (math.nan if rate is None else rate for rate in (x.fpr, x.fnr))
        rates = map(numbers.rate, (as_counted(fpr, chosen.windows_an_hour), fnr))
        rows.append([name, numbers.threshold(x.threshold), *rates])
    trials = _("negatives") if chosen.cap and chosen.cap.error == "fpr" else _("positives")
    limit = _(
        "What limits a safety margin is the number of {sources}: more would narrow it. The "
        "empirical rule has no margin, and often breaks the cap on new data.",
        sources=source_noun(source_names) if source_names else trials,
    )
    title = _("What each rule gives where it was chosen")
    header = [_("Rule"), _("Threshold"), _("{@FPR}"), _("{@FNR}")]
    return [Table(title=title, header=header, rows=rows, footnotes=[limit])] if rows[1:] else []


def _direction(chosen: Threshold) -> str:
    if chosen.higher_means == "positive":
        return _("{@Flag} a trial as {label} at or above the threshold.", label=chosen.positive)
    return _("{@Flag} a trial as {label} at or below the threshold.", label=chosen.positive)


def _counts(chosen: Threshold) -> str:
    positives, negatives = _flagged(chosen)
    template = (
        "On the validation rows, it {@flags} {positives} positives and {negatives} negatives."
        if chosen.chosen_on == "validation"
        else "On these rows, it {@flags} {positives} positives and {negatives} negatives."
    )
    return _(template, positives=positives, negatives=negatives)


def _flagged(chosen: Threshold) -> Iterator[str]:
    """Of the positives, and of the negatives."""
    counts = chosen.counts
    rates = counts.tpr, as_counted(counts.fpr, chosen.windows_an_hour)
    sizes = (counts.tp, counts.positives), (counts.fp, counts.negatives)
    for (part, total), rate in zip(sizes, rates, strict=True):
        yield words.remarked(words.out_of(part, total), numbers.rate(rate) if total else "")


def _group_table(deployed: DeployedThreshold) -> Table:
    rows = []
    for group, chosen in deployed.groups:
        threshold, rule = numbers.threshold(chosen.value), words.rule_name(chosen.rule)
        rows.append([*words.group_cells(group, deployed.by), threshold, rule, *_flagged(chosen)])
    header = [*deployed.by, _("Threshold"), _("Rule"), _("{@Detections}"), _("{@False alarms}")]
    return Table(header=header, rows=rows, names=len(deployed.by))


def _promise(chosen: Threshold) -> str:
    template = "Estimated: {cap} should hold on new data of this kind, but that is no guarantee."
    if chosen.rule == "given":
        template = "This threshold is your own, and promises no error rate on new data."
    elif chosen.cap is None:
        template = "The rule {rule} promises no error rate on new data."
    elif chosen.confidence is None:
        template = "{cap} holds on these rows, but is not promised on new data."
    elif chosen.rule == "certified":
        template = "Certified: {cap} holds on new data of this kind, with {confidence} confidence."
    return _(template, rule=chosen.rule, cap=chosen.cap, confidence=percent(chosen.confidence or 0))


def _assumption(chosen: Threshold) -> str:
    if chosen.confidence is None:
        return ""
    if chosen.clusters:
        names = list(dict.fromkeys(chosen.source_names or chosen.clusters))
        return _("It allows for trials that share their {columns}.", columns=names)
    return _("It assumes independent trials. If they share a source, give {--cluster}.")


def calibration_summary(fitted: Calibration) -> Iterator[Block]:
    formula, evidence = f"{fitted.offset:.6g}", fitted.evidence
    for slope, name in zip(fitted.slopes, fitted.systems, strict=True):
        formula += f" {'−' if slope < 0 else '+'} {abs(slope):.6g} × {name}"
    yield Heading(_("Log-likelihood ratio = {formula}", formula=formula))
    template = (
        "Fitted on {positives:# positive|# positives} ({label}) and "
        "{negatives:# negative|# negatives}, where its Cllr is {cllr} (0 is perfect, and 1 is "
        "useless). Judge it on other trials, with lowfar evaluate {--calibration}."
    )
    sizes = {"positives": evidence.positives, "negatives": evidence.negatives}
    cllr = numbers.figure(evidence.cllr, "number")
    yield Paragraph(_(template, label=fitted.positive, cllr=cllr, **sizes))
    yield from note_paragraphs(fitted.notes)
