"""One system's figures on any cell, as means over its runs."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from lowfar.core.confusion import Confusion
from lowfar.core.direction import Cutoff, Direction
from lowfar.core.ranked import Count
from lowfar.core.scores import Scores
from lowfar.evaluation.findings import Choice
from lowfar.evaluation.groups.grouping import Cell, Group
from lowfar.evaluation.measuring.measurer import Measurer, Wanted
from lowfar.evaluation.measuring.ranking import Ranking
from lowfar.evaluation.operating_points import choose_all
from lowfar.evaluation.request.settings import Settings
from lowfar.evaluation.runs.mean import Mean, mean
from lowfar.evaluation.runs.reuse import Scatter, student_quantile
from lowfar.evaluation.runs.run_trials import Runs
from lowfar.inference.estimate import Estimate
from lowfar.metrics.areas import auc
from lowfar.metrics.definition import Metric


class Averager(Measurer):
    """Its ``ranking`` and ``scores`` are the first run's, as scores of two runs never mix."""

    def __init__(
        self, settings: Settings, runs: Runs, system: int, direction: Direction | None
    ) -> None:
        self._runs = runs
        #: By the run's number. A system may have fewer runs than another.
        self.by_run = {
            run: _measurer(settings, runs, run, system, direction or "positive")
            for run in runs.scored_by(system)
        }
        first = next(iter(self.by_run.values()))
        super().__init__(settings, first.ranking, None)
        pooled = first.ranking.pooled
        if direction is None and pooled.positives.total and pooled.negatives.total:
            # One run that failed to train says nothing of the scores' direction.
            rankings = [measurer.ranking for measurer in self.by_run.values()]
            rankings.sort(key=lambda ranking: auc(ranking.pooled))
            rankings[len(rankings) // 2].refuse_if_reversed()

    @cached_property
    def choices(self) -> list[Choice]:
        of_runs = [measurer.choices for measurer in self.by_run.values()]
        if self._runs.cross_validates and self._runs.reuse.overlap:
            of_runs = [[replace(one, chosen_on="evaluated") for one in run] for run in of_runs]
        return [replace(_weakest(same), by_run=same) for same in zip(*of_runs, strict=True)]

    def runs_at(self, choice: Choice) -> list[tuple[Group, Measurer, Choice]]:
        runs = zip(self.by_run.items(), choice.by_run, strict=True)
        names, column = self._runs.names, self._runs.column
        return [({column: names[run]}, measurer, own) for (run, measurer), own in runs]

    def _in_runs(self, cell: Cell) -> list[tuple[Measurer, Cell]]:
        cells = self._runs.split(cell)
        return [(measurer, cells[run]) for run, measurer in self.by_run.items()]

    def scores(self, cell: Cell) -> Scores:
        measurer, own = self._in_runs(cell)[0]
        return measurer.scores(own)

    def cut(self, cell: Cell, choice: Choice) -> tuple[Scores, Cutoff]:
        measurer, own = self._in_runs(cell)[0]
        return measurer.cut(own, choice.by_run[0])

    def is_unresolved(self, cell: Cell, metric: Metric) -> bool:
        runs = [(x, own) for x, own in self._in_runs(cell) if all(x.sizes(own))]
        return any(measurer.is_unresolved(own, metric) for measurer, own in runs)

    def sizes(self, cell: Cell) -> tuple[Count, Count]:
        sizes = [measurer.sizes(own) for measurer, own in self._in_runs(cell)]
        positives, negatives = zip(*sizes, strict=True)
        return mean(positives), mean(negatives)

    def counts(self, cell: Cell, choice: Choice) -> Confusion:
        runs = zip(self._in_runs(cell), choice.by_run, strict=True)
        counts = [vars(measurer.counts(own, chosen)) for (measurer, own), chosen in runs]
        return Confusion(**{name: mean([one[name] for one in counts]) for name in counts[0]})

    def estimates(
        self, wanted: Sequence[Wanted], *, intervals: bool = True, confidence: float | None = None
    ) -> list[Estimate]:
        """The trials' part of each interval is measured in the run nearest to the mean."""
        measurers = list(self.by_run.values())
        asked = [self._of_each_run(one) for one in wanted]
        values = [
            measurer.estimates([one[at] for one in asked], intervals=False)
            for at, measurer in enumerate(measurers)
        ]
        by_figure = list(zip(*values, strict=True))
        nearest = [_nearest_to_mean(runs) for runs in by_figure]
        means = [self._mean(runs[at], runs) for runs, at in zip(by_figure, nearest, strict=True)]
        if not intervals:
            return list(means)

        figures_in = defaultdict(list)
        for figure, at in enumerate(nearest):
            figures_in[at].append(figure)
        for at, figures in figures_in.items():
            found = measurers[at].estimates([asked[x][at] for x in figures], confidence=confidence)
            for figure, typical in zip(figures, found, strict=True):
                means[figure] = self._with_interval(
                    self._mean(typical, by_figure[figure]), typical, wanted[figure], confidence
                )
        return list(means)

    def _of_each_run(self, wanted: Wanted) -> list[Wanted]:
        runs = zip(self._in_runs(wanted.cell), wanted.choice.by_run, strict=True)
        return [Wanted(cell, wanted.metric, choice) for (_, cell), choice in runs]

    def _mean(self, typical: Estimate, runs: Sequence[Estimate]) -> Mean:
        """With the method and the remarks of one run. Each run has a threshold of its own."""
        values = _defined(runs)
        fields = vars(replace(typical, value=mean(values), point=None))
        return Mean(**fields, values=values, missing_runs=len(self._runs) - len(values))

    def _with_interval(
        self, found: Mean, typical: Estimate, wanted: Wanted, confidence: float | None
    ) -> Mean:
        if math.isnan(found.sd) or math.isnan(typical.low):
            return found if found.runs == 1 else replace(found, low=math.nan, high=math.nan)
        tails = 1 - (confidence or self.settings.confidence)
        scatter, z = Scatter(found.sd, found.runs - 1), student_quantile(math.inf, tails)
        below, above = (
            self._runs.reuse.reach(scatter, Scatter((end - typical.value) / z), found.runs, tails)
            for end in (typical.low, typical.high)
        )
        least, most = wanted.metric.definition.bounds
        return replace(
            found, low=max(found.value - below, least), high=min(found.value + above, most)
        )


def _measurer(
    settings: Settings, runs: Runs, run: int, system: int, direction: Direction
) -> Measurer:
    trials = runs.trials[run]
    held_out = runs.others(run) if runs.cross_validates else trials.validation
    test = Ranking(trials, trials.systems[system], direction, paired=settings.compares)
    validation = Ranking(held_out, held_out.systems[system], direction) if held_out else None
    measurer = Measurer(settings, test, None)
    # Chosen at once, so that no fold need keep a copy of all the others.
    measurer.choices = choose_all(settings, test, validation)
    return measurer


def _weakest(choices: Sequence[Choice]) -> Choice:
    """A guarantee is claimed only if every run has it."""
    return max(choices, key=lambda choice: (choice.uncertified, choice.rule != "certified"))


def _defined(runs: Sequence[Estimate]) -> tuple[float, ...]:
    return tuple(found.value for found in runs if not math.isnan(found.value))


def _nearest_to_mean(runs: Sequence[Estimate]) -> int:
    centre = mean(_defined(runs))
    distances = [abs(found.value - centre) for found in runs]
    return min(range(len(runs)), key=lambda at: (math.isnan(distances[at]), distances[at]))
