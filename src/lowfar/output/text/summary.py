"""The order in which an evaluation is told: the answer first, and the rest on request."""

from collections.abc import Iterator

from lowfar.evaluation.results import Breakdown, Row, SystemResults
from lowfar.output.blocks import Block, Heading, Paragraph, Table, paragraphs
from lowfar.output.tables import breakdowns, decisions, metrics, systems, validity
from lowfar.output.tables.false_matches import false_match_tables
from lowfar.output.tables.paper_table import layout_table
from lowfar.output.text import deployment, note_lines, what_was_read, words
from lowfar.output.text.next_step import next_step
from lowfar.output.text.standings import standings
from lowfar.output.text.verdict import verdict
from lowfar.output.text.weak_spot_lines import weak_spot_lines
from lowfar.output.view import View
from lowfar.wording.language import _, listed, sentences

_MAX_MATCHES, _MAX_OPEN_GROUPS = 3, 12


def summary(view: View, *, in_full: bool | None = None) -> Iterator[Block]:
    """``in_full`` follows ``--verbose`` unless it is given."""
    full = bool(view.asked("verbose")) if in_full is None else in_full
    if title := view.asked("title"):
        yield Paragraph(str(title), tone="plain")
    yield from paragraphs(*what_was_read.data_lines(view))
    if full:
        yield from paragraphs(*what_was_read.details(view), *what_was_read.make_up(view))
    yield from _results(view, full=full)
    if full:
        yield Paragraph(what_was_read.independence(view))
        yield from note_lines.note_paragraphs(view.notes)
    else:
        warnings, more = note_lines.first_warnings(view.notes)
        hint = _("For {count:# more note|# more notes}, add {--verbose:True}.", count=more)
        yield from [*warnings, Paragraph(hint)] if more else warnings
    yield from note_lines.gate_paragraphs(view)
    if step := next_step(view):
        yield from step.paragraphs("" if full else _("For all details, add {--verbose:True}."))
    if full:
        yield Paragraph(view.signature, is_whole=True)
    yield from note_lines.question_paragraphs(view)


def document(view: View) -> Iterator[Block]:
    """For a file or a notebook: all of it, with several systems side by side first."""
    if len(view.wholes) > 1 and not (view.plan.compares or view.plan.layout):
        yield from _side_by_side(view)
    yield from summary(view, in_full=True)


def _results(view: View, *, full: bool) -> Iterator[Block]:
    yield from validity.validity_findings(view)
    if view.plan.layout:
        for whole in view.wholes if view.plan.caps or view.plan.budget else ():
            yield verdict(view, whole.decisive).paragraph(whole.name * (len(view.wholes) > 1))
        yield layout_table(view)
    elif view.plan.compares:
        found = standings(view)
        yield Paragraph(sentences(found.headline, found.reason), tone="plain")
        yield from _side_by_side(view)
        asked = (x for x in view.comparisons if view.systems[0].is_asked_for(x.group))
        yield from systems.difference_tables(view, asked)
    elif view.plan.apart and not full and all(map(_has_only_metrics, view.wholes)):
        yield systems.table_of_test_sets(view)
    else:
        for system in view.wholes:
            yield from _system(view, system, full=full)
        yield from false_match_tables(view, None if full else _MAX_MATCHES)


def _has_only_metrics(system: SystemResults) -> bool:
    return not (system.decides or system.breakdowns or system.pooled.validity)


def _side_by_side(view: View) -> Iterator[Block]:
    table = systems.systems_table(view, view.metrics)
    yield table.transposed() if view.plan.apart and view.plan.compares else table
    yield from systems.systems_by_group(view, view.metrics) if view.systems[1:] else ()


def _system(view: View, system: SystemResults, *, full: bool) -> Iterator[Block]:
    if len(view.wholes) > 1:
        yield Heading(_title(view, system.pooled), system.name)
    yield from validity.validity_tables(system, full=full)
    yield from _decisions(view, system, full=full) if system.decides else ()
    yield from _metrics(view, system, full=full)
    for breakdown in system.breakdowns:
        yield from _groups(view, system, breakdown, full=full)
    if full or view.plan.by or view.asked("where"):
        yield from paragraphs(*breakdowns.breakdown_lines(view, system))
    yield from paragraphs(*weak_spot_lines(view, system, None if full else 1))


def _title(view: View, row: Row) -> str:
    system = _("System: {name}", name=row.system) if len(view.systems) > 1 else ""
    sizes = words.class_sizes(row.positives, row.negatives)
    test_set = words.remarked(_("Test set: {name}", name=words.values_name(row.group)), *sizes)
    return listed(filter(None, [system, test_set if row.group else ""]))


def _groups(view: View, system: SystemResults, found: Breakdown, *, full: bool) -> list[Table]:
    """Weak spots say more than a list of groups that nobody asked for, and no rate is repeated."""
    is_brief = system.decides and not full
    if found.automatic and (is_brief or len(found.columns) > 1):
        return []
    if found.automatic:
        table = breakdowns.short_list(found)
        return [table if full else table.transposed()]
    # The column of an open question may have a thousand values.
    most = _MAX_OPEN_GROUPS if view.questions and not view.asked("verbose") else 0
    tables = breakdowns.detail_tables(view, system, found, most)
    if is_brief and found.columns == view.plan.threshold_by:
        return tables[:1] if view.plan.metrics else []
    return tables


def _decisions(view: View, system: SystemResults, *, full: bool) -> Iterator[Block]:
    point = system.decisive
    if point.choice.cap or point.usefulness == "nothing":
        found = verdict(view, point)
        yield found.paragraph()
        # An interval is shown with its rate anyway.
        is_plain = point.cause in (None, "interval") and point.verdict != "provisional"
        if full or not is_plain or point.usefulness == "nothing":
            yield from paragraphs(found.reason)
    if full or system.pooled.alternatives or len(point.workloads) > 1:
        yield from decisions.cap_tables(view, system)
    else:
        said = deployment.rates_sentence(system, point), deployment.rule_sentence(view, point)
        yield from paragraphs(sentences(*said), deployment.cost_sentence(view, point))
    yield from decisions.choice_tables(view, system, with_rules=full)


def _metrics(view: View, system: SystemResults, *, full: bool) -> list[Table]:
    across = list(metrics.across_thresholds(view, system, full=full))
    is_wanted = full or any(metric.definition.of_decisions for metric in system.leading)
    deployed = list(metrics.as_deployed(view, system)) if is_wanted else []
    is_fixed = view.plan.threshold_given or system.is_decision
    if (is_fixed and not view.plan.metrics) or (full and deployed):
        deployed.insert(0, metrics.confusion_table(view, system))
    return deployed + across if system.headline.definition.of_decisions else across + deployed
