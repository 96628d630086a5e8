"""What an evaluation found, as plain data. Every output is made from this."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from lowfar.core.confusion import Confusion
from lowfar.core.direction import Cutoff, Direction
from lowfar.core.notes import Note
from lowfar.core.questions import Question
from lowfar.core.ranked import Count
from lowfar.decisions.threshold import Cap, Threshold
from lowfar.decisions.verdicts import VERDICTS, Requirement, Usefulness, Verdict, usefulness
from lowfar.decisions.workload import Bounded, Workload
from lowfar.evaluation.groups.conditions import Share
from lowfar.evaluation.groups.grouping import Group
from lowfar.evaluation.identification.probes import MatchCurve
from lowfar.evaluation.plan import Plan
from lowfar.inference.estimate import Estimate
from lowfar.inference.paired import Difference
from lowfar.inference.untested import Untested
from lowfar.metrics.definition import Metric
from lowfar.reading.trials.table import Account, InputFile

if TYPE_CHECKING:
    from lowfar.scale.pairs.all_pairs import FalseMatch


@dataclass(frozen=True)
class Result:
    metric: Metric
    estimate: Estimate
    #: Too few negatives for the metric's cap: the value is exact, but says little.
    unresolved: bool = False
    #: The name of the estimate's ``dominant`` source.
    dominant_source: Any = None

    @property
    def is_resolved(self) -> bool:
        """Whether there are enough negatives and sources for it to say something."""
        return not self.unresolved and self.estimate.sources_needed is None


@dataclass(frozen=True, kw_only=True)
class ThresholdChoice:
    """A threshold to be judged, and how it came about."""

    threshold: Cutoff
    #: A rule's name; ``given`` for a typed threshold, or ``decisions`` for hard decisions.
    rule: str = "given"
    cap: Cap | None = None
    #: ``validation``, ``evaluated`` (the very data that judges it) or ``elsewhere``.
    chosen_on: str = "elsewhere"
    #: True where certification was asked for, but only the empirical rule was possible.
    uncertified: bool = False
    sources_available: int | None = None
    sources_needed: int | None = None
    needed_to_estimate: int | None = None
    #: For an empirical threshold: how often such a one breaks its cap on new data.
    risk: float | None = None
    #: With ``--max-reviews``: the budget that ``cap`` was derived from.
    max_reviews: float | None = None
    #: The threshold with its evidence, unless it was typed.
    chosen: Threshold | None = None
    #: With a threshold for each group, or each run. ``threshold`` then means nothing.
    by_group: tuple[tuple[Group, "ThresholdChoice"], ...] = ()
    by_run: tuple["ThresholdChoice", ...] = ()

    @property
    def parts(self) -> tuple["ThresholdChoice", ...]:
        """The single thresholds that it is made of."""
        inner = self.by_run or tuple(choice for _group, choice in self.by_group)
        return tuple(part for choice in inner for part in choice.parts) or (self,)

    @property
    def varies(self) -> bool:
        return len({part.threshold for part in self.parts}) > 1

    @property
    def is_held_out(self) -> bool:
        return all(part.chosen_on != "evaluated" for part in self.parts)

    @property
    def is_typed(self) -> bool:
        """Whether it is a number of the user's own, which may have been picked on any trials."""
        return self.rule == "given" and (self.chosen is None or self.chosen.rule == "given")

    def within(self, group: Group) -> "ThresholdChoice":
        """The one threshold that serves all of a group's trials, if there is one; else itself."""
        if self.by_run and self.by_group:
            return self.of_runs([choice.within(group) for choice in self.by_run])
        return next((own for of, own in self.by_group if of.items() <= group.items()), self)

    @staticmethod
    def of_runs(choices: Sequence["ThresholdChoice"]) -> "ThresholdChoice":
        return replace(max(choices, key=_weakness), by_run=tuple(choices))

    @staticmethod
    def of_groups(choices: Sequence[tuple[Group, "ThresholdChoice"]]) -> "ThresholdChoice":
        weakest = max((own for _group, own in choices), key=_weakness)
        return replace(weakest, by_group=tuple(choices)) if choices[0][0] else weakest


def _weakness(choice: ThresholdChoice) -> tuple[bool, ...]:
    """The weakest of several describes them all, so that no more is claimed than each has."""
    return choice.chosen_on == "evaluated", choice.uncertified, choice.rule != "certified"


@dataclass(frozen=True, kw_only=True)
class Breach:
    """A group that surely breaks the cap, allowing for the number of groups looked at."""

    group: Group
    rate: Estimate


@dataclass(frozen=True, kw_only=True)
class Judgement:
    """Of a cap or a gate. A threshold without a cap has no verdict."""

    verdict: Verdict | None = None
    #: Why the verdict is no pass: see ``judging.evidence``.
    cause: str | None = None
    #: With the cause ``few_sources``.
    untested: Untested | None = None


@dataclass(frozen=True, kw_only=True)
class OperatingPoint(Judgement):
    """What a chosen threshold does on one row's trials."""

    choice: ThresholdChoice
    counts: Confusion
    tpr: Estimate
    fpr: Estimate
    fnr: Estimate
    #: Worst first. Only the pooled row has any.
    breaches: tuple[Breach, ...] = ()
    #: One for each prevalence.
    workloads: tuple[Workload, ...]
    #: The alarm rate of the covers that this row's positives were made from.
    matched_covers: Estimate | None = None
    #: A group's rates over those of all trials, where the groups divide that class.
    fpr_ratio: Bounded | None = None
    fnr_ratio: Bounded | None = None

    @property
    def workload(self) -> Workload | None:
        """At the first prevalence."""
        return self.workloads[0] if self.workloads else None

    @property
    def usefulness(self) -> Usefulness | None:
        return usefulness(self.tpr, self.fpr)


@dataclass(frozen=True, kw_only=True)
class ClaimedLevel:
    """The rates at the threshold for which p-values or z-scores claim an FPR of ``level``."""

    level: float
    threshold: float
    fpr: Estimate
    #: ``None`` without positives.
    tpr: Estimate | None
    #: ``fail``, ``consistent`` or ``untested``.
    verdict: str


@dataclass(frozen=True, kw_only=True)
class Row:
    """One system on all trials, or on one test set or group. Over runs, it holds their means."""

    system: str
    #: The test set, if there are several, is one of its columns.
    group: Group
    positives: Count
    negatives: Count
    results: tuple[Result, ...]
    #: At the threshold in use, and for totals then at the further caps. Groups go without if they
    #: are many, and no threshold is in play.
    operating_points: tuple[OperatingPoint, ...] = ()
    #: Whether a group cannot be told from chance. ``None`` if it has too few sources to judge.
    at_chance: bool | None = False
    #: Empty unless the scores claim an FPR.
    validity: tuple[ClaimedLevel, ...] = ()
    #: Only a total has these two.
    clustering: "Clustering | None" = None
    match_curve: MatchCurve | None = None

    @property
    def key(self) -> tuple[object, ...]:
        return self.system, *self.group.items()

    @property
    def deployed(self) -> OperatingPoint | None:
        return self.operating_points[0] if self.operating_points else None

    @property
    def alternatives(self) -> tuple[OperatingPoint, ...]:
        return self.operating_points[1:]

    def result(self, metric: Metric) -> Result:
        return next(found for found in self.results if found.metric.identity == metric.identity)

    @property
    def lacks(self) -> str | None:
        """``positives``, ``negatives`` or ``trials``, if the row has none of them."""
        if self.positives:
            return None if self.negatives else "negatives"
        return "positives" if self.negatives else "trials"


@dataclass(frozen=True, kw_only=True)
class Breakdown:
    columns: tuple[str, ...]
    #: Made for a column with a known role, rather than asked for with ``by``.
    automatic: bool
    #: For each column whose groups share a class: ``positives`` or ``negatives``.
    shared: dict[str, str]
    rows: tuple[Row, ...]
    #: The first metric that is resolved in most groups, and the worst of those groups by it.
    ranked_by: Metric
    worst: Row | None
    #: How far the groups differ at the deployed threshold.
    disparities: tuple[Result, ...] = ()


@dataclass(frozen=True, kw_only=True)
class WeakSpot:
    """Groups in which one kind of error piles up at the deployed threshold."""

    #: ``fpr`` for false alarms, ``fnr`` for misses.
    error: Literal["fpr", "fnr"]
    columns: tuple[str, ...]
    #: Worst first.
    groups: tuple[Group, ...]
    #: Whether those groups all have the same rate.
    tied: bool
    #: Other conditions, under every value of which these groups are bad.
    throughout: tuple[str, ...]
    #: The errors and the trials of that class: in these groups, and in all groups.
    errors: Count
    trials: Count
    all_errors: Count
    all_trials: Count
    #: Of the most significant group, times the number of groups searched.
    p_adjusted: float


@dataclass(frozen=True, kw_only=True)
class Clustering:
    """How much sharing sources costs, at the deployed threshold."""

    positive_sources: int | None
    negative_sources: int | None
    effective_positives: float
    effective_negatives: float
    false_alarm_sources: tuple[tuple[Any, Count], ...]
    miss_sources: tuple[tuple[Any, Count], ...]
    #: For ``fpr`` and ``fnr``: those of the sources above that surely have more than their share.
    piled_up: dict[str, tuple[tuple[Any, Count], ...]]


@dataclass(frozen=True)
class Selection:
    #: All that are measured.
    metrics: tuple[Metric, ...]
    #: The few metrics that a short output shows.
    leading: tuple[Metric, ...]
    #: The metric by which groups are shown and ranked.
    headline: Metric


@dataclass(frozen=True, kw_only=True)
class SystemResults(Selection):
    name: str
    is_decision: bool
    #: Whether a threshold is in play for it: the plan's, or that of its own hard decisions.
    decides: bool
    higher_means: Direction
    #: The threshold in use.
    choice: ThresholdChoice
    #: One row for all trials, or one for each test set. A gate must hold for all of them.
    totals: tuple[Row, ...]
    #: Test sets are the first, if there are any.
    breakdowns: tuple[Breakdown, ...]
    #: The last rows and columns of a laid-out table.
    margins: tuple[Row, ...] = ()
    #: Trials that this system did not score, and is not evaluated on.
    unscored: int
    #: The most significant first.
    weak_spots: tuple[WeakSpot, ...] = ()
    #: The columns that were searched for them.
    searched: tuple[str, ...] = ()

    @property
    def pooled(self) -> Row:
        """Of a system with one test set."""
        (row,) = self.totals
        return row

    @property
    def deployed(self) -> OperatingPoint:
        """What the threshold in use does on all trials."""
        assert self.pooled.deployed
        return self.pooled.deployed

    @property
    def decisive(self) -> OperatingPoint:
        """Of the caps that the deployed threshold is held to, the one with the worst verdict."""
        cuts = [part.threshold for part in self.deployed.choice.parts]
        points = self.pooled.operating_points
        same = [x for x in points if [part.threshold for part in x.choice.parts] == cuts]
        return max(same, key=lambda x: VERDICTS.index(x.verdict or "pass"))

    @property
    def rows(self) -> list[Row]:
        groups = (row for breakdown in self.breakdowns for row in breakdown.rows)
        return [*(row for row in self.totals if not row.group), *groups]

    def is_asked_for(self, group: Group) -> bool:
        """Whether it is all trials, or a group of a breakdown that is not automatic."""
        asked = (found.columns for found in self.breakdowns if not found.automatic)
        return not group or tuple(group) in asked


@dataclass(frozen=True, kw_only=True)
class Comparison:
    group: Group
    difference: Difference
    #: By Holm's method, over all comparisons of the evaluation.
    p_adjusted: float
    significant: bool


@dataclass(frozen=True, kw_only=True)
class Gate(Judgement):
    system: str
    group: Group
    requirement: Requirement
    result: Result
    #: The result's own figure, its like at ``prevalence``, or its difference from ``baseline``'s.
    judged: Estimate | Bounded
    prevalence: float | None
    baseline: str | None
    #: Whether it rests on a threshold that the user typed.
    is_typed: bool
    #: Whether it passed, or is provisional and that is accepted.
    met: bool


@dataclass(frozen=True)
class RunKeys:
    column: str
    names: tuple[Any, ...]
    #: The runs of the system that has the most. Systems need not have the same ones.
    most: int


@dataclass(frozen=True, kw_only=True, repr=False)
class Results:
    plan: Plan
    signature: str
    inputs: tuple[InputFile, ...]
    #: The threshold and calibration files that were read.
    stored_paths: tuple[Path, ...]
    account: Account
    #: The labels of the two classes, and their field: see ``core.classes``.
    positive: str
    negative: str
    field: str
    weighted: bool
    #: Rows of each class, positives first: those evaluated, and those kept for validation.
    trials: tuple[int, int]
    validation_trials: tuple[int, int] | None
    cluster_columns: tuple[str, ...]
    #: The same, or ``speaker`` where the sources were found within ids.
    source_names: tuple[str, ...]
    make_up: tuple[Share, ...]
    systems: tuple[SystemResults, ...]
    comparisons: tuple[Comparison, ...]
    #: Among all pairs of a gallery: the highest scores between different identities.
    false_matches: tuple["FalseMatch", ...]
    gates: tuple[Gate, ...]
    notes: tuple[Note, ...]
    runs: RunKeys | None

    @property
    def questions(self) -> tuple[Question, ...]:
        return self.plan.questions

    @property
    def input_paths(self) -> list[Path]:
        """Files that no output may replace."""
        return [*(file.path for file in self.inputs if file.path), *self.stored_paths]

    @property
    def higher_means(self) -> Direction:
        """Of the first system."""
        return self.systems[0].higher_means

    @property
    def requirements_met(self) -> bool:
        return all(gate.met for gate in self.gates)
