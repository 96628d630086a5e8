"""A table of enrol and test ids, or all pairs of embeddings, as searches of a gallery."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from lowfar.core.arrays import SCORES, Array, Floats, as_numbers
from lowfar.core.direction import orient
from lowfar.core.notes import Note
from lowfar.core.scores import Scores
from lowfar.evaluation.groups.grouping import Cell, Part
from lowfar.evaluation.identification.probe_ids import ProbeIds
from lowfar.evaluation.measuring.ranking import Ranking
from lowfar.metrics.identification import Searches
from lowfar.reading.trials.searches import gallery_note


@dataclass(frozen=True, kw_only=True, eq=False)
class MatchCurve:
    """The CMC: the rank-K rate with its limits, from 1 to the worst mate's rank."""

    ranks: Array
    rates: Floats
    low: Floats
    high: Floats


class Probes:
    """One system's trials, probe by probe."""

    def __init__(self, ranking: Ranking) -> None:
        self._ranking = ranking
        self._searches: dict[tuple[Part, Part], Searches] = {}
        self._made = cache(lambda make, searches: make(searches))

    def searches(self, cell: Cell) -> Searches:
        """Each probe of a cell against the models that it was scored with there."""
        key, trials = (cell.positives, cell.negatives), self._ranking.trials
        if key not in self._searches:
            rows = np.concatenate([cell.positive_rows(trials), cell.negative_rows(trials)])
            search = trials.all_pairs.searches if trials.all_pairs else self._search
            self._searches[key] = search(self._ranking.scored(rows))
        return self._searches[key]

    def scores(self, cell: Cell, make: Callable[[Searches], Scores]) -> Scores:
        scores: Scores = self._made(make, self.searches(cell))
        return scores

    def notes(self, run: Cell) -> Iterator[Note]:
        """Trials that are searches have theirs already."""
        if self._ranking.system.ranks is None:
            yield gallery_note(self.searches(run).has_mate, self.gallery_sizes())

    def gallery_sizes(self) -> Array:
        if all_pairs := self._ranking.trials.all_pairs:
            return np.array([len(all_pairs.gallery) - 1])
        rows = self._ranking.scored(np.arange(len(self._ranking.trials.is_positive)))
        return np.unique_counts(self.ids.numbers[:, rows]).counts

    @cached_property
    def ids(self) -> ProbeIds:
        return ProbeIds(self._ranking.trials)

    def _search(self, rows: Array) -> Searches:
        """The mated rows come first, so a probe's first row is a mated one if it has any."""
        trials, system = self._ranking.trials, self._ranking.system
        probes, rows = self.ids.numbers[:, rows].T.ravel(), rows.repeat(len(self.ids.numbers))
        scores = orient(as_numbers(system.values[rows], SCORES), self._ranking.higher_means)
        distinct, first, probes = np.unique(probes, return_index=True, return_inverse=True)
        is_mated, mate, top = trials.is_positive[rows], scores[first], scores[first]
        np.maximum.at(mate, probes[is_mated], scores[is_mated])
        np.maximum.at(top, probes[~is_mated], scores[~is_mated])
        outranking = np.bincount(probes[~is_mated & (scores >= mate[probes])], minlength=len(first))
        return Searches(
            probes=distinct,
            has_mate=is_mated[first],
            mate=mate,
            outranked_by=outranking if system.ranks is None else system.ranks[rows[first]] - 1,
            top=top,
            sources=tuple(x[distinct] for x in self.ids.sources.codes) if self.ids.sources else (),
            weights=None if trials.weights is None else trials.weights[rows[first]],
            higher_means=self._ranking.higher_means,
        )
