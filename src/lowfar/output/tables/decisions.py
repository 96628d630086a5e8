"""Tables of chosen thresholds: how they do on the test data, and what they cost a day."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from lowfar.core.rates import percent
from lowfar.decisions.workload import Workload
from lowfar.evaluation.results import OperatingPoint, SystemResults
from lowfar.output.blocks import Entry, Table
from lowfar.output.tables.entries import Cells, table_of
from lowfar.output.text import deployment, numbers, words
from lowfar.output.text.fitted import rules_tables
from lowfar.output.text.verdict import verdict_name
from lowfar.output.view import MOST_NAMED, View
from lowfar.wording.language import _, listed, sentences

#: Each has the name of its cap, group, test set or system.
Points: TypeAlias = Sequence[tuple[str, OperatingPoint]]


def point_tables(view: View, corner: str, points: Points, caption: str) -> Iterator[Table]:
    """What each threshold does on the test data, and then at each prevalence."""
    are_few = len(points) <= MOST_NAMED  # Many must fit on a line each.
    lines = [([name], {**_outcome(x), **(_errors(x) if are_few else {})}) for name, x in points]
    yield table_of([corner], lines, caption=caption, footnotes=list(_rules(view, points)))
    loads = [(name, load) for name, point in points for load in point.workloads]
    if loads and (given := view.plan.deployment):
        daily = _("A day of {count:# trial|# trials}", count=numbers.count(given.volume or 0))
        in_use = [([name, percent(load.prevalence)], _in_use(load)) for name, load in loads]
        title = daily if given.volume else _("In real use")
        yield table_of([corner, _("Prevalence")], in_use, title=title)


def cap_tables(view: View, system: SystemResults) -> Iterator[Table]:
    points = [(deployment.cap_title(x.choice), x) for x in system.pooled.operating_points]
    return point_tables(view, _("Cap"), points, _("Thresholds, and what they do on the test data"))


def choice_tables(view: View, system: SystemResults, *, with_rules: bool = True) -> Iterator[Table]:
    """Each group's own threshold, or else what the other rules would have given."""
    choice = system.choice
    for found in system.breakdowns:
        if choice.by_group and choice.by_group[0][0].keys() <= set(found.columns):
            points = [(words.values_name(x.group), x.deployed) for x in found.rows if x.deployed]
            corner = listed(found.rows[0].group)
            yield next(point_tables(view, corner, points, _("A threshold for each group")))
            return
    if with_rules and choice.chosen and len(choice.parts) == 1:
        yield from rules_tables(choice.chosen, view.source_names)


def _outcome(point: OperatingPoint) -> Cells:
    """The verdict comes first, where a narrow screen shows it."""
    threshold = "" if point.choice.rule == "decisions" else deployment.threshold_name(point.choice)
    return {
        _("Verdict"): verdict_name(point),
        _("Threshold"): Entry(threshold),
        _("Rule"): words.rule_name(point.choice.rule),
        _("{@TPR}"): numbers.entry(point.tpr),
        _("{@FPR}"): numbers.entry(point.fpr),
    }


def _errors(point: OperatingPoint) -> Cells:
    return {
        _("{@False alarms}"): Entry(words.out_of(point.counts.fp, point.counts.negatives)),
        _("{@Misses}"): Entry(words.out_of(point.counts.fn, point.counts.positives)),
    }


def _in_use(load: Workload) -> Cells:
    counts = {
        _("{@False alarms}/day"): load.false_alarms_per_day,
        _("{@Misses}/day"): load.misses_per_day,
        _("{@Reviews}/day"): load.reviews_per_day,
    }
    daily = {title: numbers.entry(count, "count") for title, count in counts.items() if count}
    return daily | {_("{@Alarms that are real}"): numbers.entry(load.deployed_precision)}


def _rules(view: View, points: Points) -> Iterator[str]:
    """Thresholds that came about in the same way share a line. Of many, the least supported."""
    shown, named = points, defaultdict(list)
    if len(points) > MOST_NAMED:
        shown = [min(points, key=lambda found: found[1].choice.sources_available or math.inf)]
    for name, point in shown:
        named[deployment.rule_sentence(view, point)].append(name)
    for text in filter(None, named):
        is_of_all = len(named[text]) == len(points)
        yield sentences("" if is_of_all else _("For {caps}:", caps=named[text]), text)
    if not all(point.choice.is_held_out for _name, point in points):
        yield _("A threshold that was chosen on these same trials gets no pass.")
