"""The report's tables: the shared ones, cut to what a page can hold."""

from collections.abc import Iterator

from lowfar.evaluation.results import SystemResults
from lowfar.output.blocks import Block, Heading, Paragraph
from lowfar.output.tables import breakdowns, decisions, systems
from lowfar.output.tables.paper_table import layout_table
from lowfar.output.view import View, adds_to_rates
from lowfar.wording.language import _

#: For each system and breakdown; several systems share it out.
_MAX_GROUPS, _MIN_GROUPS = 120, 25
_MAX_COMPARISONS, _COMPARISONS_AT_A_GLANCE = 200, 12
#: More systems than this are listed downwards, where there is no edge of the screen.
_MAX_ACROSS = 4


def _group_limit(view: View) -> int:
    return max(_MAX_GROUPS // len(view.systems), _MIN_GROUPS)


def first_tables(view: View, corner: str) -> Iterator[Block]:
    """Those of the first screen: a paper's table, or the systems and test sets side by side."""
    if view.plan.layout:
        yield layout_table(view)
    elif len(view.wholes) > 1:
        metrics = view.metrics
        if view.plan.decides:
            points = [(system.name, system.deployed) for system in view.wholes]
            yield from decisions.point_tables(view, corner, points, _("As deployed"))
            metrics = [metric for metric in metrics if view.comparisons or adds_to_rates(metric)]
        table = systems.systems_table(view, metrics)
        if table.rows:
            yield table.transposed() if len(view.wholes) > _MAX_ACROSS else table


def group_blocks(view: View, system: SystemResults) -> Iterator[Block]:
    for found in system.breakdowns:
        yield Heading(_("By {columns}", columns=found.columns))
        yield from breakdowns.detail_tables(view, system, found, _group_limit(view))
    yield from map(Paragraph, breakdowns.breakdown_lines(view, system))


def comparison_blocks(view: View) -> tuple[list[Block], list[Block]]:
    """What is shown, and what is folded away: the other metrics, pairs and groups."""
    main = [one for one in view.comparisons if not one.group]
    if len(main) > _COMPARISONS_AT_A_GLANCE:
        leader, metric = view.systems[0].name, view.headline.identity
        main = [x for x in main if x.difference.metric.identity == metric]
        main = [x for x in main if leader in (x.difference.a, x.difference.b)]
    limit, compared = _group_limit(view), view.compared_metrics
    shown: list[Block] = [*systems.difference_tables(view, main)]
    shown += systems.systems_by_group(view, compared, limit)
    others = [x for x in view.metrics if x.identity not in [one.identity for one in compared]]
    folded: list[Block] = [*systems.systems_by_group(view, others, limit)]
    rest = [one for one in view.comparisons if not any(one is x for x in main)]
    if len(rest) > _MAX_COMPARISONS:
        template = "{shown} of {count:# difference|# differences}, the significant ones first."
        folded.append(Paragraph(_(template, shown=_MAX_COMPARISONS, count=len(rest))))
        rest = sorted(rest, key=lambda x: (not x.significant, bool(x.group)))[:_MAX_COMPARISONS]
    return shown, [*folded, *systems.difference_tables(view, rest)]
