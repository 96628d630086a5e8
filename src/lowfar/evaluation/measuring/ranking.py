"""One system's trials as ``Scores``: pooled, or group by group with each part sorted once."""

import math
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lowfar.core.arrays import SCORES, Array, Floats, Mask, as_numbers
from lowfar.core.confusion import Confusion
from lowfar.core.direction import Cutoff, orient
from lowfar.core.errors import InputError
from lowfar.core.ranked import Count, RankedScores
from lowfar.core.scores import Scores, rank_classes
from lowfar.decisions.threshold import flagged_by
from lowfar.evaluation.groups.grouping import POOLED, Cell, Part
from lowfar.evaluation.protocols.partitions import Partitions
from lowfar.inference.clustered.design import design_of
from lowfar.metrics.areas import auc
from lowfar.reading.trials.table import System, Trials
from lowfar.scale.load_or_stream import StreamedTrials

_CLEARLY_REVERSED = 0.45
_Z = 1.96


class Ranking:
    def __init__(self, trials: Trials, system: System, *, paired: bool = False) -> None:
        """A ``paired`` ranking keeps each score's row, to be compared with another system."""
        self.trials, self.system, self.is_paired = trials, system, paired
        self.higher_means = system.direction
        self._sources = trials.sources.codes if trials.sources else ()
        self._oriented = orient(as_numbers(system.values, SCORES), self.higher_means)
        self._partitions = Partitions(trials) if trials.equalised else None
        self._flagged: dict[Cutoff, Mask] = {}
        self._parts: dict[Part, RankedScores] = {}
        self._cells: dict[tuple[Part, Part], Scores] = {}

    @cached_property
    def pooled(self) -> Scores:
        return self.pair(*self._rank_classes())

    def _rank_classes(self) -> tuple[RankedScores, RankedScores]:
        trials = self.trials
        if self._partitions or trials.hours is not None:
            positives, negatives = POOLED.positive_rows(trials), POOLED.negative_rows(trials)
            return self.of_rows(positives), self.of_rows(negatives)
        return rank_classes(
            self._oriented,
            trials.is_positive,
            self.system.scored,
            trials.weights,
            self._sources,
            keeps_rows=self.is_paired,
        )

    def pair(self, positives: RankedScores, negatives: RankedScores) -> Scores:
        return Scores.from_ranked(positives, negatives, self.higher_means)

    def of_cell(self, cell: Cell) -> Scores:
        parts = cell.positives, cell.negatives
        if cell.positives.rows is None and cell.negatives.rows is None:
            return self.pooled
        if parts not in self._cells:
            positives = self._of_part(cell.positives, is_positive=True)
            negatives = self._of_part(cell.negatives, is_positive=False)
            self._cells[parts] = self.pair(positives, negatives)
        return self._cells[parts]

    def _of_part(self, part: Part, *, is_positive: bool) -> RankedScores:
        if part.rows is None:
            return self.pooled.positives if is_positive else self.pooled.negatives
        if part not in self._parts:
            self._parts[part] = self.of_rows(part.rows)
        return self._parts[part]

    def counts(self, cell: Cell, threshold: Cutoff) -> Confusion:
        """Without sorting the cell, as most of those that are searched for errors are not shown."""
        trials, parts = self.trials, (cell.positives, cell.negatives)
        is_sorted = all(part.rows is None or part in self._parts for part in parts)
        if is_sorted or trials.weights is not None or trials.equalised or trials.strata is not None:
            return self.of_cell(cell).at(threshold)
        tp, fn = self._flagged_and_not(cell, threshold, "positives")
        fp, tn = self._flagged_and_not(cell, threshold, "negatives")
        return Confusion(tp=tp, fp=fp, fn=fn, tn=tn)

    def _flagged_and_not(self, cell: Cell, threshold: Cutoff, side: str) -> tuple[Count, Count]:
        if (rows := getattr(cell, side).rows) is None:
            whole = self.pooled.at(threshold)
            return (whole.tp, whole.fn) if side == "positives" else (whole.fp, whole.tn)
        rows, values = self.scored(rows), as_numbers(self.system.values, SCORES)
        if cell.run is not None:  # Its threshold is not worth applying to the other runs.
            flags = flagged_by(threshold, values.take(rows), self.higher_means)
        else:
            if threshold not in self._flagged:
                self._flagged[threshold] = flagged_by(threshold, values, self.higher_means)
            flags = self._flagged[threshold].take(rows)
        count = int(np.count_nonzero(flags))
        return count, len(rows) - count

    def scored(self, rows: Array) -> Array:
        """Those of the rows that this system is evaluated on."""
        return rows if self.system.scored is None else rows[self.system.scored[rows]]

    def weights_of(self, rows: Array) -> Floats:
        """Of some rows of one class. With ``--equalise``, they are equalised among themselves."""
        if self._partitions:
            return self._partitions.weights(rows)
        return np.ones(len(rows)) if self.trials.weights is None else self.trials.weights.take(rows)

    def of_rows(self, rows: Array) -> RankedScores:
        rows = self.scored(rows)
        if self._partitions:
            return self.reweighted(rows, self.weights_of(rows))
        columns = self._oriented, self.trials.weights, self._sources
        ranked = RankedScores.sort(*columns, rows=rows, keeps_rows=self.is_paired)
        if self.trials.hours is not None:
            ranked.hours = float(self.trials.hours[rows].sum())
            ranked.exact_at = self.system.exact_at
        return ranked

    def reweighted(self, rows: Array, weights: Floats) -> RankedScores:
        """Some scored rows, with a new weight for each."""
        sources = [codes.take(rows) for codes in self._sources]
        values = self._oriented.take(rows)
        ranked = RankedScores.sort(values, weights, sources, keeps_rows=self.is_paired)
        if ranked.rows is not None:
            ranked.rows = rows.take(ranked.rows)  # As the table numbers them.
        return ranked

    def refuse_if_reversed(self, runs: Sequence[Cell]) -> None:
        """Stop when the positives score lower than chance can explain. Never flip by ourselves."""
        found = [x for x in map(self.of_cell, runs) if x.positives.total and x.negatives.total]
        if self.system.is_decision or not found:
            return
        # The middle run decides, as one that failed to train says nothing of the direction.
        area, at = sorted((auc(scores), at) for at, scores in enumerate(found))[len(found) // 2]
        sizes = [design_of(ranked).kish_n for ranked in (found[at].positives, found[at].negatives)]
        # The spread of the AUC of a detector that knows nothing (Mann and Whitney).
        spread = math.sqrt((sum(sizes) + 1) / (12 * sizes[0] * sizes[1]))
        if area < _CLEARLY_REVERSED - _Z * spread:
            raise InputError(
                "scores_reversed",
                "The positives ({positive}) score lower than the negatives ({negative}) in "
                "{system}: the AUC is {auc:.3f}. If low scores mean positive, give "
                "{--higher-means:negative}. If the classes are swapped, give "
                "{--positive:{negative}}. To evaluate the scores as they are, give "
                "{--higher-means:positive}.",
                positive=self.trials.positive,
                negative=self.trials.negative,
                system=self.system.name,
                auc=area,
            )


class CellTrials(NamedTuple):
    """One system's trials in a cell."""

    ranking: Ranking
    cell: Cell

    @property
    def scores(self) -> Scores:
        return self.ranking.of_cell(self.cell)


class StreamedRanking(Ranking):
    """Rows are strata. The smaller class is held, and the larger one counted against it."""

    def __init__(self, trials: StreamedTrials, index: int, walked: Collection[str]) -> None:
        from lowfar.scale.ranker import Ranker

        super().__init__(trials, trials.systems[index])
        self._ranker = Ranker.of(index, self.system.values, self.higher_means)
        self._stream, self._walked = trials.stream, walked

    def _strata(self, rows: Array) -> Array:
        assert self.trials.strata is not None
        return self.trials.strata.take(self.scored(rows))

    def _rank_classes(self) -> tuple[RankedScores, RankedScores]:
        rows = [mask.nonzero()[0] for mask in (self.trials.is_positive, ~self.trials.is_positive)]
        walked = [name in self._walked for name in ("positives", "negatives")]
        self._stream.prepare(self._ranker, list(map(self._strata, rows)), walked)
        return self.of_rows(rows[0]), self.of_rows(rows[1])

    def of_rows(self, rows: Array) -> RankedScores:
        return self._stream.ranked(self._ranker, self._strata(rows))

    def pair(self, positives: RankedScores, negatives: RankedScores) -> Scores:
        self._stream.pair(positives.values, negatives.values)
        return super().pair(positives, negatives)


def checked_ranking(
    trials: Trials,
    index: int,
    runs: Sequence[Cell] = (POOLED,),
    walked: Collection[str] = (),
    *,
    paired: bool = False,
) -> Ranking:
    """Unless their direction was declared, scores that look reversed are refused."""
    ranking: Ranking
    if isinstance(trials, StreamedTrials):
        ranking = StreamedRanking(trials, index, walked)
    else:
        ranking = Ranking(trials, trials.systems[index], paired=paired)
    if ranking.system.higher_means is None:
        ranking.refuse_if_reversed(runs)
    return ranking
