"""What an evaluation found, as plain data. Every output is made from this."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lowfar.core.confusion import Confusion
from lowfar.core.direction import Cutoff, Direction
from lowfar.core.notes import Note
from lowfar.core.ranked import Count
from lowfar.core.scores import Scores
from lowfar.decisions.threshold import Cap
from lowfar.decisions.verdicts import Requirement, Verdict
from lowfar.decisions.workload import Workload
from lowfar.evaluation.groups.cells import Group
from lowfar.evaluation.groups.conditions import Share
from lowfar.evaluation.request.settings import Settings
from lowfar.inference.estimate import Estimate
from lowfar.inference.paired import Difference
from lowfar.metrics.definition import Metric
from lowfar.reading.trials.table import InputFile

if TYPE_CHECKING:
    from lowfar.scale.stream import Stream


@dataclass(frozen=True)
class Result:
    metric: Metric
    estimate: Estimate
    #: Too few negatives for the metric's cap: the value is exact, but says little.
    unresolved: bool = False


@dataclass(frozen=True, kw_only=True)
class Choice:
    """A threshold to be judged, and how it came about."""

    threshold: Cutoff
    #: A rule's name; ``given`` for a typed threshold, or ``decisions`` for hard decisions.
    rule: str
    cap: Cap | None
    #: ``validation``, ``evaluated`` (the very data that judges it) or ``elsewhere``.
    chosen_on: str
    #: True where certification was asked for, but only the empirical rule was possible.
    uncertified: bool = False
    sources_available: int | None = None
    sources_needed: int | None = None


@dataclass(frozen=True, kw_only=True)
class OperatingPoint:
    """What a chosen threshold does on one row's trials."""

    choice: Choice
    counts: Confusion
    tpr: Estimate
    fpr: Estimate
    fnr: Estimate
    verdict: Verdict | None
    workload: Workload | None
    #: The alarm rate of the covers that this row's positives were made from.
    matched_covers: Estimate | None = None


@dataclass(frozen=True, kw_only=True)
class Row:
    """One system on all trials, or on one group."""

    group: Group
    positives: Count
    negatives: Count
    results: tuple[Result, ...]
    #: The first is at the deployed threshold; only the pooled row has others.
    operating_points: tuple[OperatingPoint, ...]
    #: For a group: its AUC's interval includes 0.5.
    at_chance: bool = False
    scores: Scores = field(repr=False, compare=False)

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
    #: By the system's headline metric.
    worst: Row | None


@dataclass(frozen=True, kw_only=True)
class Clustering:
    """How much sharing sources costs, at the deployed threshold."""

    positive_sources: int | None
    negative_sources: int | None
    effective_positives: float
    effective_negatives: float
    false_alarm_sources: tuple[tuple[Any, Count], ...]
    miss_sources: tuple[tuple[Any, Count], ...]


@dataclass(frozen=True, kw_only=True)
class SystemFindings:
    name: str
    is_decision: bool
    #: The metric by which groups are shown and ranked.
    headline: Metric
    pooled: Row
    breakdowns: tuple[Breakdown, ...]
    clustering: Clustering | None
    #: Trials that this system did not score, and is not evaluated on.
    unscored: int

    @property
    def rows(self) -> list[Row]:
        return [self.pooled, *(row for breakdown in self.breakdowns for row in breakdown.rows)]


@dataclass(frozen=True, kw_only=True)
class Comparison:
    group: Group
    difference: Difference
    #: By Holm's method, over all comparisons of the evaluation.
    p_adjusted: float
    significant: bool


@dataclass(frozen=True, kw_only=True)
class Gate:
    system: str
    requirement: Requirement
    result: Result
    met: bool
    #: Why it is not met: ``interval``, ``undefined``, ``unresolved`` or ``not_held_out``.
    cause: str | None


@dataclass(frozen=True, kw_only=True, repr=False)
class Findings:
    settings: Settings
    signature: str
    inputs: tuple[InputFile, ...]
    #: The labels of the two classes, and their field: see ``core.classes``.
    positive: str
    negative: str
    field: str
    higher_means: Direction
    weighted: bool
    #: Rows of each class, positives first: those evaluated, and those kept for validation.
    trials: tuple[int, int]
    validation_trials: tuple[int, int] | None
    cluster_columns: tuple[str, ...]
    #: The column that plays each role, such as algorithm and rate.
    roles: dict[str, str]
    make_up: tuple[Share, ...]
    systems: tuple[SystemFindings, ...]
    comparisons: tuple[Comparison, ...]
    gates: tuple[Gate, ...]
    notes: tuple[Note, ...]
    #: For a streamed table. Whatever asks more of the scores goes through ``scale.choice.settled``.
    stream: "Stream | None"

    @property
    def input_paths(self) -> list[Path]:
        """Files that no output may replace."""
        return [*(file.path for file in self.inputs if file.path), *self.settings.stored_paths]

    @property
    def requirements_met(self) -> bool:
        return all(gate.met for gate in self.gates)

    @property
    def shows_decisions(self) -> bool:
        """Whether operating points were asked for, or can be chosen on validation data."""
        return self.settings.asks_for_decisions or self.validation_trials is not None
