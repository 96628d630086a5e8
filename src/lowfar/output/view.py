"""What is shown of the results. The terminal, the report, figures and tables all ask here."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from lowfar.evaluation.groups.grouping import Group
from lowfar.evaluation.leaders import Leaders, merit, result_in
from lowfar.evaluation.results import Result, Results, Row, SystemResults
from lowfar.inference.estimate import Estimate
from lowfar.metrics.definition import Metric
from lowfar.metrics.names import parse_metric
from lowfar.output.origin import Origin
from lowfar.output.text import words
from lowfar.wording.language import _, listed

if TYPE_CHECKING:
    from lowfar.evaluation.curves.curve import Curve, Trace, Tracer

TPR, FPR = parse_metric("tpr"), parse_metric("fpr")
#: A sentence names no more groups than this.
MOST_NAMED = 4
#: A figure has colours and dashes to tell this many curves apart.
MOST_CURVES = 8
#: One group's row of each system.
Line: TypeAlias = Sequence[Row]


@dataclass(frozen=True, kw_only=True, repr=False)
class View(Results):
    origin: Origin
    trace: "Tracer"

    def asked(self, option: str) -> Any:
        """One that only shapes the output, such as ``title``; ``None`` if it was not given."""
        return self.origin.call.options.get(option)

    def for_others(self) -> Self:
        """For a file that will be passed on, which must not tell where the author keeps things."""
        short, call = self.origin.without_folders, self.origin.call
        options = {
            name: short(value) if set(map(str, call.listed(name))) & {*self.origin.paths} else value
            for name, value in call.options.items()
        }
        call = replace(call, tables=tuple(map(short, call.tables)), options=options)
        inputs = tuple(replace(file, name=short(file.name)) for file in self.inputs)
        notes = (replace(x, template="{text}", values={"text": short(str(x))}) for x in self.notes)
        return replace(self, origin=replace(self.origin, call=call), inputs=inputs, notes=(*notes,))

    def columns_of(self, role: str) -> list[str]:
        return list(dict.fromkeys(use.name for use in self.account.columns if use.role == role))

    @property
    def has_threshold(self) -> bool:
        """An evaluation has the default cap's, but a comparison or a study of runs does not."""
        return self.plan.decides or not (self.plan.compares or self.runs)

    @property
    def names_metrics(self) -> bool:
        return bool(self.plan.metrics or self.plan.preset)

    @property
    def means(self) -> str:
        """The label of whatever is a mean over runs."""
        count = self.runs.most if self.runs else 1
        return _("Mean of {count} runs", count=count) if count > 1 else ""

    @cached_property
    def leaders(self) -> Leaders:
        return Leaders(self)

    @property
    def metrics(self) -> list[Metric]:
        """Those that any system has."""
        found = {x.metric.identity: x.metric for row in self.totals[0] for x in row.results}
        return list(found.values())

    @cached_property
    def headline(self) -> Metric:
        """The metric that ranks the systems: the first that was named, or else that is resolved."""
        first = next((x for x in self.systems if not x.is_decision), self.systems[0])
        summaries = [metric for metric in first.metrics if metric.definition.is_summary]
        rows = [row for line in self.totals for row in line]
        for metric in () if self.names_metrics else (first.headline, *summaries):
            if all(result_of(row, metric).is_resolved for row in rows):
                return metric
        return first.headline

    @property
    def compared_metrics(self) -> list[Metric]:
        """What sets the systems side by side, in a figure as in the table under it."""
        rates = {TPR.identity: [TPR, FPR], FPR.identity: [FPR, TPR]}
        return rates.get(self.headline.identity, [self.headline])

    def group_metrics(self, system: SystemResults) -> list[Metric]:
        """What shows where one system fails: a named metric, and its two rates as deployed.

        A default metric gives each group its own threshold, and so hides one whose scores are all
        shifted.
        """
        rates = [FPR, TPR] if any(x.error == "fpr" for x in system.weak_spots) else [TPR, FPR]
        is_wanted = self.plan.decides or system.weak_spots or not self.names_metrics
        if not (self.has_threshold and is_wanted and all(row.deployed for row in system.rows)):
            rates = []
        named = [system.headline] if self.names_metrics or not rates else []
        return list({metric.identity: metric for metric in [*named, *rates]}.values())

    def best_first(self, systems: Iterable[SystemResults]) -> list[SystemResults]:
        """One rate of decisions ranks nothing, so there both errors count."""

        def loss(system: SystemResults) -> float:
            if self.headline.definition.of_decisions:
                points = (row.operating_points[0] for row in system.totals)
                return _nan_last(sum(point.fpr.value + point.fnr.value for point in points))
            return _nan_last(-sum(merit(result_of(row, self.headline)) for row in system.totals))

        return sorted(systems, key=loss)

    def name_of(self, row: Row) -> str:
        """A group's row is named by its values, and by its system if there are several."""
        names = [row.system] if len(self.systems) > 1 or not row.group else []
        return listed([*names, *map(words.value_name, row.group.values())])

    def as_systems(self, lines: Sequence[Line]) -> list[SystemResults]:
        """Each system on each of these groups, as a system of its own."""
        return [
            _within(system, line[at], self.name_of(line[at]))
            for at, system in enumerate(self.systems)
            for line in lines
        ]

    @property
    def totals(self) -> list[Line]:
        """The pooled rows, or those of each test set."""
        return list(zip(*(system.totals for system in self.systems), strict=True))

    @cached_property
    def wholes(self) -> list[SystemResults]:
        """Test sets are never pooled, so each is shown as a system of its own."""
        return self.as_systems(self.totals)

    def asked_groups(self) -> tuple[list[SystemResults], str]:
        """The groups of ``by`` as systems of their own, as many as fit a figure, and a remark."""
        common, first = common_groups(self.systems).values(), self.systems[0]
        asked = [lines for lines in common if first.is_asked_for(lines[0][0].group)]
        if self.questions or not (self.plan.by and asked):
            return self.wholes, ""
        lines = [x for x in max(asked, key=len) if not any(row.lacks for row in x)]
        shown, cut = self.cut(lines, self.headline, MOST_CURVES // len(self.systems) or 1)
        if not shown:
            return self.wholes, ""
        return self.as_systems(shown), cut or _("By {columns}", columns=list(shown[0][0].group))

    def cut(self, lines: Sequence[Line], metric: Metric, most: int) -> tuple[Sequence[Line], str]:
        """About ``most`` groups, the worst first, and the sentence that says so if there are more.

        Each system's worst group, and any that its verdict names, are kept however many they are.
        With a ``most`` of 0 there is no limit.
        """
        if not most or len(lines) <= most:
            return lines, ""
        by_key = {_key(line[0].group): line for line in lines}
        columns = [
            sorted(rows, key=lambda row: _nan_last(merit(result_of(row, metric))))
            for rows in zip(*lines, strict=True)
        ]
        ranked = list(dict.fromkeys(_key(x.group) for xs in zip(*columns, strict=True) for x in xs))
        systems = [x for x in self.wholes if x.pooled.system in {row.system for row in lines[0]}]
        needed = {_key(rows[0].group) for rows in columns}
        needed |= by_key.keys() & {_key(group) for x in systems for group in _named(x)}
        failing = (_key(x) for xs in zip_longest(*map(_failing, systems)) for x in xs if x)
        wanted = dict.fromkeys([*needed, *(key for key in failing if key in by_key), *ranked])
        kept = set(list(wanted)[: max(most, len(needed))])
        template = "Only {shown} of {count:,} groups: the worst, and those that fail."
        said = _(template, shown=len(kept), count=len(lines))
        return [by_key[key] for key in ranked if key in kept], said

    def curves(
        self, systems: Sequence[SystemResults], traces: Collection["Trace"], bands: str = "best"
    ) -> list["Curve"]:
        """``bands`` says whose interval is drawn: best, all or none."""
        count = {"all": None, "best": 1, "none": 0}[bands if self.plan.intervals else "none"]
        return self.trace(systems, traces, [x.name for x in self.best_first(systems)[:count]])


def _within(system: SystemResults, row: Row, name: str) -> SystemResults:
    """It keeps the breakdowns that divide the row's group further."""
    if not row.group:
        return system
    breakdowns = []
    for found in system.breakdowns:
        columns = tuple(column for column in found.columns if column not in row.group)
        rows = tuple(x for x in found.rows if x.group.items() > row.group.items())
        breakdowns += [replace(found, columns=columns, rows=rows)] if rows else []
    own = replace(system, name=name, totals=(row,), breakdowns=tuple(breakdowns), unscored=0)
    return replace(own, choice=system.choice.within(row.group))


def measured(row: Row, metric: Metric) -> Result | None:
    """A row has its two rates as deployed, whether or not they were asked for as metrics."""
    rates = {TPR.identity: row.deployed.tpr, FPR.identity: row.deployed.fpr} if row.deployed else {}
    rate = rates.get(metric.identity)
    return result_in(row, metric) or (Result(metric, rate) if rate else None)


def result_of(row: Row, metric: Metric) -> Result:
    """Undefined, if it was not measured."""
    return measured(row, metric) or Result(metric, Estimate(math.nan, math.nan, math.nan))


def adds_to_rates(metric: Metric) -> bool:
    """Whether it says more than the two rates as deployed, and their counts."""
    return metric.identity not in (TPR.identity, FPR.identity) and metric.definition.unit != "count"


def best_at_cap(system: SystemResults) -> Result | None:
    """The best TPR within the deployed threshold's cap. Several thresholds have no single curve."""
    choice = system.deployed.choice
    if not (choice.cap and choice.cap.error == "fpr") or len(choice.parts) > 1:
        return None
    return result_in(system.pooled, Metric.of("tpr@", choice.cap.rate))


def common_groups(systems: Sequence[SystemResults]) -> dict[tuple[str, ...], list[Line]]:
    """The breakdowns that every system has. Of those that nobody asked for, only the simple."""
    rows = [{found.columns: found.rows for found in system.breakdowns} for system in systems]
    return {
        found.columns: list(zip(*(own[found.columns] for own in rows), strict=True))
        for found in systems[0].breakdowns
        if all(found.columns in own for own in rows)
        and (len(found.columns) == 1 or not found.automatic)
    }


def _key(group: Group) -> tuple[object, ...]:
    return tuple(group.items())


def _named(system: SystemResults) -> Iterator[Group]:
    """The groups that the verdict, the worst-group lines and the weak spots name first."""
    yield from (x.group for point in system.pooled.operating_points for x in point.breaches[:1])
    yield from (found.worst.group for found in system.breakdowns if found.worst)
    yield from (spot.groups[0] for spot in system.weak_spots)


def _failing(system: SystemResults) -> Iterator[Group]:
    """The surest first."""
    yield from (x.group for point in system.pooled.operating_points for x in point.breaches)
    yield from (group for spot in system.weak_spots for group in spot.groups[:MOST_NAMED])
    if system.decides:
        yield from (x.group for x in system.rows if x.deployed and x.deployed.verdict == "fail")


def _nan_last(value: float) -> float:
    return math.inf if math.isnan(value) else value
