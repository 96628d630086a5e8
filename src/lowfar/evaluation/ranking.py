"""One system's trials as ``Scores``: pooled, or group by group with each part sorted once."""

import math

import numpy as np

from lowfar.core.arrays import Array, Floats, as_numbers
from lowfar.core.direction import Direction, orient
from lowfar.core.errors import InputError
from lowfar.core.ranked import RankedScores
from lowfar.core.scores import Scores, rank_classes
from lowfar.evaluation.groups import Cell, Part
from lowfar.metrics.areas import auc
from lowfar.reading.trials import System, Trials

#: Hard decisions are ranked as scores of 0 and 1, and cut here.
DECISION_THRESHOLD = 1
_CLEARLY_REVERSED = 0.45
_Z = 1.96


class Ranking:
    def __init__(self, trials: Trials, system: System, higher_means: Direction) -> None:
        self.trials, self.system = trials, system
        self.higher_means: Direction = "positive" if system.is_decision else higher_means
        self._sources = trials.sources.codes if trials.sources else ()
        self._oriented = orient(as_numbers(system.values, "scores"), self.higher_means)
        self._parts: dict[Part, RankedScores] = {}
        self.pooled = Scores.from_ranked(
            *rank_classes(
                self._oriented, trials.is_positive, system.scored, trials.weights, self._sources
            ),
            self.higher_means,
        )

    def of_cell(self, cell: Cell) -> Scores:
        return Scores.from_ranked(
            self._of_part(cell.positives, self.pooled.positives),
            self._of_part(cell.negatives, self.pooled.negatives),
            self.higher_means,
        )

    def _of_part(self, part: Part, whole: RankedScores) -> RankedScores:
        if part.rows is None:
            return whole
        if part not in self._parts:
            self._parts[part] = self.of_rows(part.rows)
        return self._parts[part]

    def scored(self, rows: Array) -> Array:
        """Those of the rows that this system is evaluated on."""
        return rows if self.system.scored is None else rows[self.system.scored[rows]]

    def of_rows(self, rows: Array, weights: Floats | None = None) -> RankedScores:
        """``weights``, for all trials, replace the trials' own."""
        weights = self.trials.weights if weights is None else weights
        return RankedScores.of_rows(self.scored(rows), self._oriented, weights, self._sources)

    def refuse_if_reversed(self) -> None:
        """Stop when the positives score lower than chance can explain. Never flip by ourselves."""
        sizes = [_effective_rows(self.pooled.positives), _effective_rows(self.pooled.negatives)]
        if self.system.is_decision or not all(sizes):
            return
        # The spread of the AUC of a detector that knows nothing (Mann and Whitney).
        spread = math.sqrt((sum(sizes) + 1) / (12 * sizes[0] * sizes[1]))
        if (area := auc(self.pooled)) < _CLEARLY_REVERSED - _Z * spread:
            raise InputError(
                f"The positives ({self.trials.positive}) score lower than the negatives "
                f"({self.trials.negative}) in {self.system.name}: the AUC is {area:.3f}. If low "
                "scores mean positive, give --higher-means negative. If the classes are swapped, "
                "give --positive. To evaluate the scores as they are, give --higher-means positive."
            )


def checked_ranking(trials: Trials, index: int, direction: Direction | None) -> Ranking:
    """With no ``direction``, scores that look reversed are refused."""
    ranking = Ranking(trials, trials.systems[index], direction or "positive")
    if direction is None:
        ranking.refuse_if_reversed()
    return ranking


def _effective_rows(ranked: RankedScores) -> float:
    if ranked.weights is None or not len(ranked):
        return len(ranked)
    return float(1 / np.square(ranked.weights / ranked.total).sum())
