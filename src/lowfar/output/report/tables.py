"""The report's tables: the shared ones, cut to what a page can hold."""

from collections.abc import Iterator
from dataclasses import replace

from lowfar.evaluation.findings import Breakdown, Findings, SystemFindings
from lowfar.output.blocks import Block, Heading, Paragraph, Table
from lowfar.output.tables import metrics as metric_tables
from lowfar.output.tables import systems as system_tables
from lowfar.output.tables.decisions import verdict_name
from lowfar.output.tables.groups import breakdown_lines, detail_tables
from lowfar.output.text import numbers, words
from lowfar.wording.language import _, listed

#: For each system and breakdown; several systems share it out.
_MOST_GROUPS = 120
_FEWEST_GROUPS = 25
_MOST_MATRIX_COLUMNS = 12
_MOST_COMPARISONS = 200
_COMPARISONS_AT_A_GLANCE = 12


def deployed_table(findings: Findings) -> Table:
    """Each system at its own deployed threshold."""

    def row(system: SystemFindings) -> list[str]:
        point = system.pooled.operating_points[0]
        rates = (numbers.with_interval(rate, "rate") for rate in (point.tpr, point.fpr))
        return [system.name, *rates, verdict_name(point)]

    header = [
        _("System"),
        _("{@TPR} as deployed"),
        _("{@FPR} as deployed"),
        _("Verdict on the cap"),
    ]
    choices = [system.pooled.operating_points[0].choice for system in findings.systems]
    shown = 3 + any(choice.cap for choice in choices)
    own_data = _("Thresholds chosen on the evaluated data get no pass.")
    return Table(
        title=_("As deployed"),
        header=header[:shown],
        rows=[row(system)[:shown] for system in findings.systems],
        footnotes=[own_data] * any(choice.chosen_on == "evaluated" for choice in choices),
    )


def unresolved(findings: Findings) -> list[str]:
    return [
        f"{words.UNRESOLVED_MARK} {note!s}"
        for note in findings.notes
        if note.code == "too_few_negatives"
    ]


def ranking_blocks(findings: Findings, system: SystemFindings) -> list[Block]:
    table = metric_tables.ranking_table(findings, system)
    return [replace(table, footnotes=unresolved(findings))] if table else []


def _most_groups(findings: Findings) -> int:
    return max(_MOST_GROUPS // len(findings.systems), _FEWEST_GROUPS)


def group_blocks(findings: Findings, system: SystemFindings) -> Iterator[Block]:
    most = _most_groups(findings)
    for found in system.breakdowns:
        yield Heading(_("By {columns}", columns=listed(found.columns)))
        as_matrix = len(found.rows) <= most and _is_compact(found)
        if len(found.rows) > most:
            yield Paragraph(_cut_short(most, len(found.rows)))
            found = replace(found, rows=(*words.worst_first(found.rows, system.headline)[:most],))
        yield from detail_tables(findings, system, found, as_matrix=as_matrix)
    yield from map(Paragraph, breakdown_lines(findings, system))


def _is_compact(found: Breakdown) -> bool:
    across = {row.group[found.columns[-1]] for row in found.rows}
    return len(found.columns) == 2 and len(across) <= _MOST_MATRIX_COLUMNS


def _cut_short(shown: int, count: int) -> str:
    return _(
        "The worst {shown} of {count:# group|# groups}. An .xlsx or .json output has them all.",
        shown=shown,
        count=count,
    )


def comparison_blocks(findings: Findings) -> tuple[list[Block], list[Block]]:
    """The main differences and the systems by group; then the differences to fold away."""
    every = findings.comparisons
    shown = [one for one in every if not one.group]
    if len(shown) > _COMPARISONS_AT_A_GLANCE:
        headline = findings.systems[0].headline.identity
        shown = [one for one in shown if one.difference.metric.identity == headline]
    shown = shown[:_MOST_COMPARISONS]
    folded: list[Block] = []
    if len(every) > _MOST_COMPARISONS:
        clearest = sorted(every, key=lambda one: (not one.significant, bool(one.group)))
        template = "{shown} of {count:# difference|# differences}, the significant ones first."
        folded.append(Paragraph(_(template, shown=_MOST_COMPARISONS, count=len(every))))
        every = tuple(clearest[:_MOST_COMPARISONS])
    if len(every) > len(shown):
        folded.append(system_tables.comparison_table(findings, every))
    differences = [system_tables.comparison_table(findings, shown)] if shown else []
    by_group = system_tables.systems_by_group(findings, _most_groups(findings))
    return [*differences, *(by_group if len(findings.systems) > 1 else ())], folded
