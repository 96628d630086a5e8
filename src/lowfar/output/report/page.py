"""The order of the report. A section with nothing to say is left out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from lowfar.core.version import __version__
from lowfar.evaluation.curves.tradeoff import Extras
from lowfar.evaluation.findings import Findings
from lowfar.output.blocks import Block, Paragraph
from lowfar.output.figures.grouped import metrics_by_group
from lowfar.output.figures.inline import Inline, inline
from lowfar.output.figures.registry import SectionName, all_kinds
from lowfar.output.figures.subject import Subject
from lowfar.output.origin import Origin
from lowfar.output.report import tables
from lowfar.output.report.explorer import Explorer, explorer, explorer_words
from lowfar.output.report.finding import finding
from lowfar.output.report.method import method
from lowfar.output.report.names import as_listed
from lowfar.output.report.verdicts import overview
from lowfar.output.tables import metrics as metric_tables
from lowfar.output.tables.decisions import decision_tables, deploys
from lowfar.output.tables.systems import systems_table
from lowfar.output.text.inputs import input_name
from lowfar.output.text.summary import warnings, with_marks_explained
from lowfar.output.text.words import interval_name
from lowfar.output.writers import html
from lowfar.wording.language import _, current_language, listed

#: More systems than this share the tables only, or the page would grow without bound.
_MOST_SYSTEMS = 8
_MOST_WARNINGS = 3


@dataclass(frozen=True, kw_only=True)
class Part:
    """What a section says of one system, or of all."""

    system: int | None = None
    pictures: Sequence[Inline] = ()
    explorer: Explorer | None = None
    blocks: Sequence[Block] = ()
    folded: Sequence[Block] = ()

    def __bool__(self) -> bool:
        return bool(self.pictures or self.explorer or self.blocks or self.folded)


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    #: Short enough for a phone's navigation.
    link: str
    parts: list[Part]


def page(findings: Findings, origin: Origin, name: str) -> str:
    findings, short_names = as_listed(findings)
    drawn = findings.systems[:_MOST_SYSTEMS]
    has_ratios = any(one.metric.reads_ratios for system in drawn for one in system.pooled.results)
    extras = Extras(band=True, bayes_errors=has_ratios)
    subject = Subject.of_systems(findings, drawn, bands="best", extras=extras)
    several, script = len(findings.systems) > 1, html.asset("entry.js", "report.js")
    return html.render(
        "report.html",
        lang={"zh": "zh-Hans"}.get(current_language(), current_language()),
        words=_words(findings),
        systems=[system.name for system in drawn],
        short_names=short_names,
        overview=several and overview(findings),
        overview_blocks=_overview_blocks(findings) if several else [],
        comparison=_comparison(findings, subject) if several else None,
        findings=[finding(findings, curve) for curve in subject.curves if deploys(findings)],
        warnings=_warnings(findings),
        sections=_sections(findings, subject),
        method=method(findings, origin, origin.command(name, current_language())),
        style=html.asset("report.css"),
        script=script,
        script_hash=html.policy_hash(script),
    )


def _words(findings: Findings) -> dict[str, str]:
    files = dict.fromkeys(PurePath(input_name(file)).name for file in findings.inputs)
    return explorer_words(findings) | {
        "title": _("Evaluation report"),
        "files": listed(files),
        "comparison": _("Comparison"),
        "summary": _("Summary"),
        "method": _("Data and method"),
        "method_link": _("Method"),
        "details": _("All values, with their intervals"),
        "system": _("System"),
        "interval": interval_name(findings),
        "made_by": _("Made by lowfar {version}.", version=__version__),
    }


def _overview_blocks(findings: Findings) -> list[Block]:
    table = systems_table(findings)
    table = replace(table, footnotes=[*table.footnotes, *tables.unresolved(findings)])
    side_by_side = with_marks_explained(table)
    ranks = all(
        not one.metric.definition.of_decisions for one in findings.systems[0].pooled.results
    )
    blocks: list[Block] = [replace(side_by_side, title=_("Best on this data") * ranks)]
    if deploys(findings):
        blocks.append(tables.deployed_table(findings))
    if len(findings.systems) > _MOST_SYSTEMS:
        blocks.append(
            Paragraph(_("Figures show the best {count:# system|# systems}.", count=_MOST_SYSTEMS))
        )
    return blocks


def _warnings(findings: Findings) -> list[Paragraph]:
    """Gates, and the first remarks on the data, which may undo everything above them."""
    gates = [Paragraph(metric_tables.gate_line(gate), not gate.met) for gate in findings.gates]
    notes = warnings(findings)
    texts = [str(note) for note in notes[:_MOST_WARNINGS]]
    if len(notes) > len(texts):
        texts.append(_("There are more notes under Data and method."))
    return gates + [Paragraph(text, is_note=True) for text in texts]


def _pictures(section: SectionName, subject: Subject, system: int | None) -> list[Inline]:
    """The section's figures of the system at this position, or else those that all share."""
    if system is not None:
        subject = replace(subject, curves=[subject.curves[system]])
    pictures: list[Inline] = []
    for kind in all_kinds():
        if kind.section != section or kind.per_system == (system is None):
            continue
        if kind.at_threshold and not subject.deploys:
            continue
        for view in _by_metric(subject) if kind.of_groups else [subject]:
            if (drawn := kind.narrowed(view)).curves:
                pictures.append(inline(kind, drawn))
    return pictures


def _by_metric(subject: Subject) -> list[Subject]:
    assert subject.findings
    metrics = metrics_by_group(subject.findings, subject.system)
    return [replace(subject, metric=metric) for metric in metrics]


def _sections(findings: Findings, subject: Subject) -> list[Section]:
    systems = range(len(subject.curves))
    decisions = [_decision(findings, subject, at) for at in systems if deploys(findings)]
    scored = [curve for curve in subject.curves if curve.sweep or curve.tradeoff]
    curves = [Part(pictures=_pictures("curves", replace(subject, curves=scored), None))]
    curves += [_curves(findings, subject, at) for at in systems]
    conditions = [_conditions(findings, subject, at) for at in systems]
    sections = [
        Section("decision", _("The decision"), _("Decision"), decisions),
        Section("conditions", _("By condition"), _("Conditions"), conditions),
        Section("curves", _("Across all thresholds"), _("Curves"), curves),
    ]
    return [replace(one, parts=list(filter(None, one.parts))) for one in sections if any(one.parts)]


def _comparison(findings: Findings, subject: Subject) -> Part:
    shown, folded = tables.comparison_blocks(findings)
    return Part(pictures=_pictures("comparison", subject, None), blocks=shown, folded=folded)


def _decision(findings: Findings, subject: Subject, at: int) -> Part:
    system, curve = findings.systems[at], subject.curves[at]
    pictures = _pictures("decision", subject, at)
    chart = next(iter(pictures), None)
    if system.is_decision:  # It has no curves, but its precision still depends on the prevalence.
        pictures = _pictures("curves", replace(subject, curves=[curve]), None)
    at_threshold = metric_tables.decision_metrics_table(findings, system)
    return Part(
        system=at,
        pictures=pictures,
        explorer=explorer(findings, curve, chart),
        blocks=[*decision_tables(findings, system), *filter(None, [at_threshold])],
    )


def _curves(findings: Findings, subject: Subject, at: int) -> Part:
    blocks = tables.ranking_blocks(findings, findings.systems[at])
    return Part(system=at, pictures=_pictures("curves", subject, at), blocks=blocks)


def _conditions(findings: Findings, subject: Subject, at: int) -> Part:
    folded = list(tables.group_blocks(findings, findings.systems[at]))
    return Part(system=at, pictures=_pictures("conditions", subject, at), folded=folded)
