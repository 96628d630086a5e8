"""The negatives of each attack, for the metrics of the worst one (ISO/IEC 30107-3)."""

from functools import cached_property

import numpy as np

from lowfar.core.arrays import Array
from lowfar.core.counts import run_starts
from lowfar.core.errors import InputError
from lowfar.core.ranked import RankedScores
from lowfar.core.scores import Scores
from lowfar.core.sorting import sort_with_order
from lowfar.evaluation.groups.cells import Cell, Part, group_trials
from lowfar.evaluation.ranking import Ranking
from lowfar.metrics.definition import Metric
from lowfar.reading.trials.table import Trials

_NO_ATTACK = -1


def check_attacks(metric: Metric, trials: Trials) -> None:
    if metric.reduction and metric.reduction.worst_attack and "attack" not in trials.roles:
        raise InputError(
            "needs_attacks",
            "{metric} rates the worst kind of attack, so it needs a column named attack. If all "
            "attacks are of one kind, ask for {--metric:{base}}.",
            metric=metric.name,
            base=metric.reduction.base.spelling,
        )


class Attacks:
    """One system's negatives, attack by attack."""

    def __init__(self, ranking: Ranking) -> None:
        self._ranking = ranking
        self._found: dict[Part, list[RankedScores]] = {}

    @cached_property
    def _numbers(self) -> Array:
        trials = self._ranking.trials
        column = trials.roles["attack"]
        grouping = group_trials(trials, [column])
        if grouping.shared.get(column) == "negatives":
            raise InputError(
                "attacks_are_positive",
                "APCER counts attacks as the negatives, but here {positive} is positive. Give "
                "{--positive:{bona_fide}}, with {--higher-means:negative} if attacks score high.",
                positive=trials.positive,
                bona_fide=trials.negative,
            )
        numbers = np.full(len(trials.is_positive), _NO_ATTACK, dtype=np.int32)
        for number, cell in enumerate(grouping.cells):
            numbers[cell.negative_rows(trials)] = number
        return numbers

    def each_in(self, cell: Cell, scores: Scores) -> list[Scores]:
        """The cell's ``scores`` with the negatives of one attack at a time."""
        if cell.negatives not in self._found:
            rows = cell.negative_rows(self._ranking.trials)
            attacks = rows.compress(self._numbers.take(rows) != _NO_ATTACK)
            numbers, attacks = sort_with_order(self._numbers, attacks)
            parts = np.split(attacks, run_starts(numbers)[1:]) if len(attacks) else []
            self._found[cell.negatives] = list(filter(len, map(self._ranking.of_rows, parts)))
        found = self._found[cell.negatives]
        return [self._ranking.pair(scores.positives, attack) for attack in found] or [scores]
