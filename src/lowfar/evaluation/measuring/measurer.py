"""One system's figures on any cell, as means over its runs. Every number comes through here."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import NamedTuple

from lowfar.core.confusion import Confusion
from lowfar.core.direction import Cutoff
from lowfar.core.ranked import Count
from lowfar.core.scores import Scores
from lowfar.evaluation.groups.grouping import POOLED, Cell
from lowfar.evaluation.measuring.estimating import Figure, estimate_figures
from lowfar.evaluation.measuring.ranking import CellTrials, Ranking, checked_ranking
from lowfar.evaluation.measuring.table_metrics import TableMetrics
from lowfar.evaluation.operating_points import choose_all, distances
from lowfar.evaluation.request.settings import Settings
from lowfar.evaluation.results import ThresholdChoice
from lowfar.evaluation.runs import mean
from lowfar.evaluation.runs.run_cells import Runs
from lowfar.inference.estimate import Estimate
from lowfar.inference.untested import Untested, untested_sources
from lowfar.metrics.definition import Metric
from lowfar.reading.trials.table import Trials


class Wanted(NamedTuple):
    """A metric of decisions is taken at the choice's threshold, or else at the deployed one."""

    cell: Cell
    metric: Metric
    choice: ThresholdChoice | None = None


class Measurer:
    """Scores of two runs never mix, so whatever is no mean is that of the first run."""

    def __init__(self, plan: Settings, trials: Trials, runs: Runs, index: int) -> None:
        self.plan, self.trials, self.runs, self.system = plan, trials, runs, trials.systems[index]
        self.decides = plan.decides or self.system.is_decision
        #: Its own runs, by their numbers. A system may have fewer than another.
        self.run_numbers = runs.scored_by(self.system)
        cells = self.in_runs(POOLED)
        walked = {name for metric in plan.foreseen_metrics for name in metric.definition.walks}
        self.ranking = checked_ranking(trials, index, cells, walked, paired=plan.tests)
        self._validation = None
        if trials.validation:
            cells = list(map(runs.held_out, self.run_numbers))
            self._validation = checked_ranking(trials.validation, index, cells)
        self.table = TableMetrics(self.ranking, plan.protocol.verifier, cache(self._held_out))
        self._distances: dict[int, TableMetrics] = {}

    def in_runs(self, cell: Cell) -> list[Cell]:
        if cell.run is not None:
            return [cell]
        cells = self.runs.split(cell)
        return [cells[run] for run in self.run_numbers]

    def _held_out(self, run: int) -> CellTrials | None:
        ranking = self._validation
        if self.runs.cross_validates:
            # A ranking keeps what it has sorted, and no fold need keep a copy of all the others.
            ranking = Ranking(self.trials, self.system)
        return CellTrials(ranking, self.runs.held_out(run)) if ranking else None

    @cached_property
    def choices(self) -> list[ThresholdChoice]:
        """One for each cap, the deployed one first."""
        of_runs = [
            choose_all(self.plan, CellTrials(self.ranking, cell), self._held_out(run))
            for run, cell in zip(self.run_numbers, self.in_runs(POOLED), strict=True)
        ]
        if not self.runs.column:
            return of_runs[0]
        if self.runs.cross_validates and self.runs.reuse.overlap:
            of_runs = [[replace(one, chosen_on="evaluated") for one in run] for run in of_runs]
        return list(map(ThresholdChoice.of_runs, zip(*of_runs, strict=True)))

    @property
    def deployed(self) -> ThresholdChoice:
        return self.choices[0]

    def deciding(
        self, cell: Cell, choice: ThresholdChoice | None = None
    ) -> tuple[TableMetrics, Cutoff]:
        """For a cell of one run: scores on which one threshold makes the choice's decisions."""
        choice = choice or self.deployed
        own = choice.by_run[self.run_numbers.index(cell.run or 0)] if choice.by_run else choice
        if not (single := own.within(cell.group)).by_group:
            return self.table, single.threshold
        if id(own.by_group) not in self._distances:  # Copies of a choice share that tuple.
            runs = list(zip(self.in_runs(POOLED), choice.by_run or [choice], strict=True))
            if self.runs.share_class:  # Each run then gives its trials other distances.
                runs = [run for run in runs if run[1] is own]
            table = TableMetrics(distances(self.plan, self.ranking, runs))
            self._distances |= {id(of_run.by_group): table for _, of_run in runs}
        return self._distances[id(own.by_group)], 0

    def figure(self, cell: Cell, metric: Metric, choice: ThresholdChoice | None = None) -> Figure:
        """For a cell of one run."""
        if metric.definition.of_decisions:
            return Figure(cell, metric, *self.deciding(cell, choice))
        return Figure(cell, metric, self.table, None)

    def run_scores(self, cell: Cell) -> list[Scores]:
        return list(map(self.ranking.of_cell, self.in_runs(cell)))

    def scores(self, cell: Cell = POOLED) -> Scores:
        return self.ranking.of_cell(self.in_runs(cell)[0])

    def cut(self, cell: Cell) -> tuple[Scores, Cutoff]:
        """A cell's scores, and the one threshold on them that makes the deployed decisions."""
        first = self.in_runs(cell)[0]
        table, threshold = self.deciding(first)
        return table.ranking.of_cell(first), threshold

    def sizes(self, cell: Cell = POOLED) -> tuple[Count, Count]:
        runs = self.run_scores(cell)
        positives, negatives = [x.positives.total for x in runs], [x.negatives.total for x in runs]
        return mean.mean_size(positives), mean.mean_size(negatives)

    def is_unresolved(self, cell: Cell, metric: Metric) -> bool:
        """Whether a run that has the group has too few negatives for the metric's cap."""
        if not (metric.definition.caps_fpr or metric.reduction):
            return False
        cells = (x for x in self.in_runs(cell) if x.run is None or all(self.sizes(x)))
        return any(self.table.is_unresolved(metric, own) for own in cells)

    def run_counts(self, cell: Cell, choice: ThresholdChoice | None = None) -> list[Confusion]:
        cuts = ((own, *self.deciding(own, choice)) for own in self.in_runs(cell))
        return [table.ranking.counts(own, threshold) for own, table, threshold in cuts]

    def counts(self, cell: Cell, choice: ThresholdChoice) -> Confusion:
        return mean.mean_counts(self.run_counts(cell, choice))

    def estimates(
        self, wanted: Sequence[Wanted], *, intervals: bool = True, confidence: float | None = None
    ) -> list[Estimate]:
        """Without ``intervals``, the limits are NaN. A group's undefined figure is NaN too."""
        level = (confidence or self.plan.confidence) if intervals else None
        if not self.runs.column or all(one.cell.run is not None for one in wanted):
            return estimate_figures([self.figure(*one) for one in wanted], level, self.plan.seed)
        each = [self.run_estimates(*one) for one in wanted]
        values = [list(map(float, runs)) for runs in each]
        nearest = list(map(mean.nearest_to_mean, values))
        if not level:
            figures = zip(values, each, nearest, strict=True)
            return [mean.Mean.of(own, runs[at], self.runs.most) for own, runs, at in figures]
        # The trials' part of each interval is measured in the run nearest to the mean.
        pairs = zip(wanted, nearest, strict=True)
        typical = [one._replace(cell=self.in_runs(one.cell)[at]) for one, at in pairs]
        found = self.estimates(typical, confidence=level)
        return [
            mean.mean_with_interval(own, estimate, one.metric, self.runs.reuse, level)
            for own, estimate, one in zip(values, found, wanted, strict=True)
        ]

    def run_estimates(
        self, cell: Cell, metric: Metric, choice: ThresholdChoice | None = None
    ) -> list[Estimate]:
        """Without limits. A run that lacks a group has no count for it, rather than one of 0."""
        wanted = [Wanted(own, metric, choice) for own in self.in_runs(cell)]
        found = self.estimates(wanted, intervals=False)
        if metric.definition.unit != "count":
            return found
        side = "positives" if metric.name in ("tp", "fn") else "negatives"
        sizes = [getattr(scores, side).total for scores in self.run_scores(cell)]
        pairs = zip(found, sizes, strict=True)
        return [x if size or not any(sizes) else replace(x, value=math.nan) for x, size in pairs]

    def untested(self, wanted: Wanted, borne: float, prevalence: float | None) -> Untested | None:
        """The sources that a figure's trials may lack, if they could move it by over ``borne``."""
        runs = zip(self.in_runs(wanted.cell), self.run_estimates(*wanted), strict=True)
        cell = next(cell for cell, found in runs if not math.isnan(found.value))
        terms = self.figure(cell, wanted.metric, wanted.choice).terms()
        found = (untested_sources(*x, self.plan.confidence, borne, prevalence) for x in terms)
        return max(filter(None, found), key=lambda one: one.needed, default=None)

    @cached_property
    def calibrated_here(self) -> bool:
        calibration = self.plan.calibration
        return calibration is not None and calibration.was_fitted_on(self.scores())

    @cached_property
    def unscored(self) -> dict[str, float]:
        """For ``fpr`` and ``fnr``: the share of that error's class that has no score."""
        trials, gaps = self.trials, self.trials.unscored(self.system)
        # The class of a row that was left out is not known, so it counts against both.
        left_out = trials.account.left_out.get("no_score", 0)
        shares = {}
        for error, of_class in (("fpr", ~trials.is_positive), ("fnr", trials.is_positive)):
            lacking = left_out + (0 if gaps is None else trials.count(of_class & gaps))
            shares[error] = lacking / max(trials.count(of_class) + left_out, 1)
        return shares
