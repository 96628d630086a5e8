"""The sections under the first screen. One with nothing to say is left out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from lowfar.output.blocks import Block
from lowfar.output.call import Call
from lowfar.output.figures.inline import Inline, inline
from lowfar.output.figures.registry import SectionName, all_kinds
from lowfar.output.figures.subject import Subject
from lowfar.output.report import tables
from lowfar.output.report.explorer import explorer
from lowfar.output.tables import decisions, metrics
from lowfar.output.tables.false_matches import false_match_tables
from lowfar.output.tables.validity import validity_findings, validity_tables
from lowfar.output.text import numbers
from lowfar.output.text.weak_spot_lines import weak_spot_lines
from lowfar.output.view import MOST_CURVES, View
from lowfar.wording.language import _


@dataclass(frozen=True, kw_only=True)
class Panel:
    """What a section says of the system at one position, or of all."""

    system: int | None = None
    #: Sentences above the rest.
    lead: Sequence[str] = ()
    pictures: Sequence[Inline] = ()
    explorer: Mapping[str, Any] | None = None
    blocks: Sequence[Block] = ()
    folded: Sequence[Block] = ()

    def __bool__(self) -> bool:
        return bool(self.pictures or self.explorer or self.blocks or self.folded)


@dataclass(frozen=True)
class Section:
    title: str
    #: Short enough for a phone's navigation.
    link: str
    panels: list[Panel]


def comparison(view: View, subject: Subject) -> Panel:
    shown, folded = tables.comparison_blocks(view)
    return Panel(pictures=_pictures("comparison", subject), blocks=shown, folded=folded)


def sections(view: View, subject: Subject, calls: Mapping[str, Call]) -> dict[str, Section]:
    decision = _("The decision") if view.plan.decides else _("What a threshold would do")
    scored = replace(subject, curves=[x for x in subject.curves if x.sweep or x.tradeoff])
    lead = [paragraph.text for paragraph in validity_findings(view)]
    claims = Panel(lead=lead, pictures=_pictures("claims", subject))
    pairs = Panel(blocks=[replace(table, title="") for table in false_match_tables(view)])
    curves = Panel(pictures=_pictures("curves", scored))
    found = {
        "claims": Section(_("Is the claimed {@FPR} true?"), _("Claims"), [claims]),
        "decision": Section(decision, _("Decision"), []),
        "conditions": Section(_("By condition"), _("Conditions"), []),
        "matches": Section(_("Worst false matches"), _("Pairs"), [pairs]),
        "curves": Section(_("Across all thresholds"), _("Curves"), [curves]),
    }
    for at, curve in enumerate(subject.curves):
        for name, panel in _own_panels(view, replace(subject, curves=[curve]), calls):
            found[name].panels.append(replace(panel, system=at))
    return {name: section for name, section in found.items() if any(section.panels)}


def _own_panels(view: View, own: Subject, calls: Mapping[str, Call]) -> Iterator[tuple[str, Panel]]:
    """Those of one system, each under the name of its section."""
    (system,), pictures = own.systems, partial(_pictures, whole=own, per_system=True)
    yield "claims", Panel(blocks=list(validity_tables(system, full=True)))
    if view.has_threshold:
        yield "decision", _decision(view, own, calls.get(system.pooled.system))
    lead, groups = list(weak_spot_lines(view, system)), list(tables.group_blocks(view, system))
    drawn = [*pictures("conditions"), *_curves_of_groups(replace(view, systems=(system,)))]
    # An audit's tables are its result.
    shown, folded = (groups, []) if view.plan.audits else ([], groups)
    yield "conditions", Panel(lead=lead, pictures=drawn, blocks=shown, folded=folded)
    across = list(metrics.across_thresholds(view, system, full=True))
    yield "curves", Panel(pictures=pictures("curves"), blocks=across)


def _decision(view: View, own: Subject, call: Call | None) -> Panel:
    (system,), charts = own.systems, _pictures("decision", own, per_system=True)
    template = "No cap was given. As an example, this threshold {@flags} {fpr} of the negatives."
    thresholds = [*decisions.cap_tables(view, system), *decisions.choice_tables(view, system)]
    return Panel(
        lead=[] if system.decides else [_(template, fpr=numbers.rate(system.deployed.fpr.value))],
        # Hard decisions have no curves, but their precision still depends on the prevalence.
        pictures=_pictures("curves", own) if system.is_decision else charts,
        explorer=explorer(view, own.curves[0], next(iter(charts), None), call),
        blocks=[*thresholds, *metrics.as_deployed(view, system)],
    )


def _curves_of_groups(view: View) -> list[Inline]:
    (groups, remark), det = view.asked_groups(), all_kinds().get("det")
    if not (remark and det):
        return []
    apart = Subject(view.curves(groups, det.traces, "none"), view, remark=remark)
    name = ascii(["groups", view.systems[0].name])
    return [inline(partial(det.drawn, x), name) for x in det.subjects(apart)]


def _pictures(section: SectionName, whole: Subject, *, per_system: bool = False) -> list[Inline]:
    view, grouped = whole.view, whole
    assert view
    if section == "comparison" and view.plan.apart:  # Among groups, the test sets are rows.
        grouped = Subject(view.curves(view.systems[:MOST_CURVES], ()), view)
    wanted = [
        (kind, subject)
        for kind in all_kinds().values()
        if (kind.section, kind.per_system) == (section, per_system)
        and (view.has_threshold or "threshold" not in kind.shows or "sweep" in kind.traces)
        for subject in kind.subjects(grouped if "groups" in kind.shows else whole)
    ]
    # Beside the rates as deployed, a rate at each group's own threshold would only mislead.
    if any(x.metric.definition.of_decisions for kind, x in wanted if "metric" in kind.shows):
        wanted = [(kind, x) for kind, x in wanted if x.metric.definition.shape != "cap"]
    return [
        inline(partial(kind.drawn, x), ascii([kind.name, x.metric.name, x.curves[0].name]))
        for kind, x in wanted
    ]
