"""The order of the report. A section with nothing to say is left out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from lowfar.core.version import __version__
from lowfar.evaluation.curves.curve import Curve
from lowfar.evaluation.findings import Findings
from lowfar.output.blocks import Block, Paragraph
from lowfar.output.figures.inline import Inline, inline
from lowfar.output.figures.registry import SectionName, Subject, all_kinds
from lowfar.output.origin import Origin
from lowfar.output.report import tables
from lowfar.output.report.explorer import Explorer, explorer, explorer_words
from lowfar.output.report.finding import finding
from lowfar.output.report.method import method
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
    parts: list[Part]


def page(findings: Findings, origin: Origin, name: str) -> str:
    subject = Subject.of(findings)
    subject = replace(subject, curves=subject.curves[:_MOST_SYSTEMS])
    several, script = len(findings.systems) > 1, html.asset("report.js")
    return html.render(
        "report.html",
        lang={"zh": "zh-Hans"}.get(current_language(), current_language()),
        words=_words(findings),
        systems=[curve.name for curve in subject.curves],
        tabs=subject.labels(),
        overview=several and overview(findings),
        overview_blocks=_overview_blocks(findings) if several else [],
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
        "method": _("Data and method"),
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
            Paragraph(_("Figures show the first {count:# system|# systems}.", count=_MOST_SYSTEMS))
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
    if system is not None:
        subject = replace(subject, curves=[subject.curves[system]])
    return [
        inline(kind, drawn, f"{kind.name}{system}")
        for kind in all_kinds()
        if kind.section == section
        and kind.per_system == (system is not None)
        and (subject.deploys or not kind.at_threshold)
        and (drawn := kind.narrowed(subject)).curves
    ]


def _sections(findings: Findings, subject: Subject) -> list[Section]:
    own = [_system_parts(findings, subject, at, curve) for at, curve in enumerate(subject.curves)]
    decisions, curves, conditions = zip(*own, strict=True)
    shown, folded = tables.comparison_blocks(findings)
    side_by_side = _pictures("comparison", subject, None) if len(own) > 1 else []
    shared_curves = Part(pictures=_pictures("curves", subject, None))
    sections: list[tuple[str, str, Sequence[Part]]] = [
        ("decision", _("The decision"), decisions),
        ("curves", _("Across all thresholds"), [shared_curves, *curves]),
        ("conditions", _("By condition"), conditions),
        ("comparison", _("Comparison"), [Part(pictures=side_by_side, blocks=shown, folded=folded)]),
    ]
    return [Section(name, title, [*filter(None, of)]) for name, title, of in sections if any(of)]


def _system_parts(
    findings: Findings, subject: Subject, at: int, curve: Curve
) -> tuple[Part, Part, Part]:
    system = curve.system
    assert system
    decision = Part()
    if deploys(findings):
        charts = _pictures("decision", subject, at)
        at_threshold = metric_tables.decision_metrics_table(findings, system)
        decision = Part(
            system=at,
            pictures=charts,
            explorer=explorer(findings, system, next(iter(charts), None)),
            blocks=[*decision_tables(findings, system), *filter(None, [at_threshold])],
        )
    return (
        decision,
        Part(
            system=at,
            pictures=_pictures("curves", subject, at),
            blocks=tables.ranking_blocks(findings, system),
        ),
        Part(
            system=at,
            pictures=_pictures("conditions", subject, at),
            folded=list(tables.group_blocks(findings, system)),
        ),
    )
