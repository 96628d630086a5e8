"""The report's first screen and its frame. ``sections`` has what follows."""

from dataclasses import replace
from pathlib import PurePath

from lowfar.evaluation.curves.curve import Trace
from lowfar.output.blocks import Block, Paragraph
from lowfar.output.figures.subject import Subject
from lowfar.output.follow_ups import calls_by_system
from lowfar.output.report import sections
from lowfar.output.report.finding import finding
from lowfar.output.report.method import method
from lowfar.output.report.tables import first_tables
from lowfar.output.text.next_step import next_step
from lowfar.output.text.note_lines import first_warnings, gate_paragraphs, question_paragraphs
from lowfar.output.text.standings import standings
from lowfar.output.text.what_was_read import input_name
from lowfar.output.text.words import interval_name
from lowfar.output.view import MOST_CURVES, View
from lowfar.output.writers import html
from lowfar.wording.language import _, listed


def page(view: View, name: str) -> str:
    calls = calls_by_system(view)  # While they are in the order of the call.
    view = replace(view, systems=tuple(view.best_first(view.systems)))
    every = view.wholes
    drawn, is_several = every[:MOST_CURVES], len(every) > 1
    traces: list[Trace] = ["tradeoff", "band", "sweep", "stops"]
    if any(metric.reads_ratios for system in drawn for metric in system.metrics):
        traces.append("bayes_errors")
    subject = Subject(view.curves(drawn, traces), view)
    whole = _("Test set") if every[0].pooled.group else _("System")
    tables: list[Block] = [*first_tables(view, whole)]
    if len(every) > len(drawn):
        tables.append(Paragraph(_("The figures show the first {count}.", count=len(drawn))))
    return html.page(
        "report.html",
        title=str(view.asked("title") or _("Evaluation report")),
        is_titled=bool(view.asked("title")),
        files=listed(dict.fromkeys(PurePath(input_name(file)).name for file in view.inputs)),
        systems=[system.name for system in drawn],
        whole=whole,
        interval=interval_name(view),
        overview=standings(view) if is_several else None,
        tables=tables,
        comparison=sections.comparison(view, subject) if len(view.systems) > 1 else None,
        # The overview has all that a first screen would say of systems without a threshold.
        findings=[finding(view, x) for x in drawn if view.plan.decides or not is_several],
        warnings=_warnings(view),
        next_step=next_step(view),
        sections=sections.sections(view, subject, calls),
        method=method(view, name),
    )


def _warnings(view: View) -> list[Paragraph]:
    """Open questions, gates and the first notes, which may undo everything above them."""
    means = [Paragraph(str(note)) for note in view.notes if note.code == "runs"]
    warnings, more = first_warnings(view.notes)
    if more:
        warnings.append(Paragraph(_("There are more notes under Data and method."), is_note=True))
    return [*question_paragraphs(view), *means, *gate_paragraphs(view), *warnings]
