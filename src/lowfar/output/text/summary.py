"""The order in which an evaluation, or a chosen threshold, is told."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from lowfar.core.notes import Note
from lowfar.core.rates import percent
from lowfar.decisions.calibration import Calibration
from lowfar.decisions.threshold import Threshold
from lowfar.evaluation.findings import Findings, SystemFindings
from lowfar.output.blocks import Block, Heading, Paragraph, Table
from lowfar.output.tables import metrics as metric_tables
from lowfar.output.tables import systems as system_tables
from lowfar.output.tables.decisions import decision_tables
from lowfar.output.tables.groups import breakdown_lines, breakdown_tables
from lowfar.output.text import numbers, words
from lowfar.output.text.inputs import data_lines, make_up
from lowfar.output.text.sharing import independence, piled_up_lines
from lowfar.wording.language import _, sentences

_MOST_NAMES = 5
_NOT_WARNINGS = (
    "too_few_negatives",
    "not_finite",
    "costs",
    "verifier",
    "verifier_by_attack",
    "unplaced_threshold",
    "wide_difference",
)


def summary(findings: Findings) -> Iterator[Block]:
    conditions = sentences(*make_up(findings, _MOST_NAMES))
    yield from map(Paragraph, filter(None, [*data_lines(findings), conditions]))
    if findings.settings.compares:
        yield from _side_by_side(findings)
        yield from system_tables.difference_tables(findings)
        yield Paragraph(independence(findings, findings.systems[0]))
    else:
        for system in findings.systems:
            yield Heading(_("System: {name}", name=system.name) + left_out(system), system.name)
            yield from _system(findings, system)
    yield from note_paragraphs(findings.notes)
    for gate in findings.gates:
        yield Paragraph(metric_tables.gate_line(gate), is_note=not gate.met)
    yield Paragraph(findings.signature, is_whole=True)


def document(findings: Findings) -> Iterator[Block]:
    """The summary for formats that have bold type, with several systems side by side first."""
    if len(findings.systems) > 1 and not findings.settings.compares:
        yield from map(with_marks_explained, _side_by_side(findings))
    for block in summary(findings):
        yield with_marks_explained(block) if isinstance(block, Table) else block


def _side_by_side(findings: Findings) -> list[Table]:
    return [system_tables.systems_table(findings), *system_tables.systems_by_group(findings)]


def with_marks_explained(table: Table) -> Table:
    notes = [_("Bold: the best value.")] * bool(table.best)
    if any(table.best.values()):
        notes.append(_("†: significantly better than every other system (paired test, Holm)."))
    return replace(table, footnotes=[*table.footnotes, sentences(*notes)]) if notes else table


def left_out(system: SystemFindings) -> str:
    if not system.unscored:
        return ""
    return _(", without {count:,} of these trials, which it did not score", count=system.unscored)


def _system(findings: Findings, system: SystemFindings) -> Iterator[Block]:
    settings, deployed = findings.settings, system.pooled.operating_points[0]
    if table := metric_tables.ranking_table(findings, system):
        yield table
    at_threshold = metric_tables.decision_metrics_table(findings, system)
    is_fixed = bool(settings.given or system.is_decision)
    if (deployed.verdict or deployed.workload) if is_fixed else findings.shows_decisions:
        yield from decision_tables(findings, system)
    if is_fixed or at_threshold:
        cut = numbers.threshold(deployed.choice.threshold)
        title = "" if system.is_decision else _("At threshold {threshold}", threshold=cut)
        yield metric_tables.confusion_table(
            deployed.counts, title, (findings.positive, findings.negative)
        )
    if at_threshold:
        yield at_threshold
    for breakdown in system.breakdowns:
        yield from breakdown_tables(findings, system, breakdown)
    lines = [
        *breakdown_lines(findings, system),
        independence(findings, system),
        *piled_up_lines(system),
    ]
    yield from map(Paragraph, lines)


def warnings(findings: Findings) -> list[Note]:
    """The notes that may undo a result, without those that only explain one."""
    return [note for note in findings.notes if note.code not in _NOT_WARNINGS]


def note_paragraphs(notes: Iterable[Note]) -> Iterator[Paragraph]:
    for note in notes:
        text = str(note)
        if note.code == "too_few_negatives":
            yield Paragraph(f"{words.UNRESOLVED_MARK} {text}")
        else:
            yield Paragraph(_("Note: {text}", text=text), is_note=True)


def threshold_summary(chosen: Threshold) -> Iterator[Block]:
    value = numbers.threshold(chosen.value)
    yield Heading(_("Threshold for {system}: {value}", system=chosen.system, value=value))
    if chosen.higher_means == "positive":
        yield Paragraph(_("{@Flag} a trial as {label} at or above it.", label=chosen.positive))
    else:
        yield Paragraph(_("{@Flag} a trial as {label} at or below it.", label=chosen.positive))
    yield Paragraph(_guarantee(chosen))
    if chosen.clusters:
        yield Paragraph(_("Clustered by {columns}.", columns=" × ".join(chosen.clusters)))
    elif chosen.confidence:
        yield Paragraph(
            _("This assumes independent trials. If they share a source, give --cluster.")
        )
    title = (
        _("On the validation rows, where it was chosen")
        if chosen.chosen_on == "validation"
        else _("On the rows where it was chosen")
    )
    yield metric_tables.confusion_table(chosen.counts, title)
    yield from note_paragraphs(chosen.notes)


def _guarantee(chosen: Threshold) -> str:
    if chosen.cap is None:
        return _("Rule: {rule}. It promises no error rate on new data.", rule=chosen.rule)
    if chosen.confidence is None:
        return _(
            "Rule: empirical, for {cap}. On new data it breaks the cap about half the time.",
            cap=words.cap_name(chosen.cap),
        )
    return _(
        "Rule: certified. {cap} holds with {confidence} confidence, on the evidence of "
        "{count:# independent trial|# independent trials}.",
        cap=words.cap_name(chosen.cap),
        confidence=percent(chosen.confidence),
        count=chosen.independent_trials,
    )


def calibration_summary(fitted: Calibration) -> Iterator[Block]:
    terms = zip(fitted.slopes, fitted.systems, strict=True)
    line = "".join(
        f" {'−' if slope < 0 else '+'} {abs(slope):.6g} × {name}" for slope, name in terms
    )
    yield Heading(_("Log-likelihood ratio = {formula}", formula=f"{fitted.offset:.6g}{line}"))
    evidence = fitted.evidence
    yield Paragraph(
        _(
            "Fitted on {positives:# positive|# positives} ({label}) and "
            "{negatives:# negative|# negatives}, with the prior {prior:g}. On those trials, Cllr "
            "is {cllr} and minCllr {min_cllr}.",
            positives=evidence.positives,
            label=fitted.positive,
            negatives=evidence.negatives,
            prior=fitted.prior,
            cllr=numbers.figure(evidence.cllr, "number"),
            min_cllr=numbers.figure(evidence.min_cllr, "number"),
        )
    )
    yield Paragraph(_("Judge it on other trials, with lowfar evaluate --calibration."))
    yield from note_paragraphs(fitted.notes)
