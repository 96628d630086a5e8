"""A table of enrol and test ids as searches of a gallery, and their cumulative match curve."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from lowfar.core.arrays import SCORES, Array, Floats, as_numbers
from lowfar.core.direction import orient
from lowfar.core.errors import InputError
from lowfar.evaluation.groups.cells import Cell
from lowfar.evaluation.ranking import Ranking
from lowfar.inference.estimate import estimate_all
from lowfar.metrics.definition import Metric
from lowfar.metrics.identification import Searches, mate_ranks
from lowfar.reading.trials.table import Trials

_EVERY_RANK_TO, _FURTHER_RANKS = 20, 40


@dataclass(frozen=True, kw_only=True, eq=False)
class MatchCurve:
    """The CMC: the rank-K rate with its limits, from 1 to the worst mate's rank."""

    ranks: Array
    rates: Floats
    low: Floats
    high: Floats


def match_curve(searches: Searches, confidence: float, seed: int) -> MatchCurve:
    scores = mate_ranks(searches)
    last = max(-int(scores.positives.values[0]), 2)
    spaced = np.geomspace(1, last, _FURTHER_RANKS).round().astype(np.int64)
    ranks = np.union1d(np.arange(1, min(last, _EVERY_RANK_TO) + 1), spaced)
    asked = [(scores, Metric.of("tpr"), -rank) for rank in ranks.tolist()]
    found = estimate_all(asked, confidence=confidence, seed=seed)
    rates, low, high = np.array([(one.value, one.low, one.high) for one in found]).T
    return MatchCurve(ranks=ranks, rates=rates, low=low, high=high)


def probe_numbers(trials: Trials) -> Array:
    """For each trial, the number of its probe, whatever the order of the rows."""
    enrol = trials.roles.get("enrol")
    probe = [column for column in trials.id_columns if column != enrol]
    if enrol is None or not probe:
        raise InputError(
            "needs_two_ids",
            "Identification needs two ids for each trial: the enrolled model, and then the probe. "
            "Name those columns by giving {--id} twice.",
        )
    return trials.columns.select(pl.struct(probe).rank("dense") - 1).to_series().to_numpy()


def searches_in(ranking: Ranking, cell: Cell, probes: Array) -> Searches:
    """Each probe of a cell against the models that it was scored with there."""
    trials = ranking.trials
    mated = ranking.scored(cell.positive_rows(trials))
    others = ranking.scored(cell.negative_rows(trials))
    rows = np.concatenate([mated, others])
    scores = orient(as_numbers(ranking.system.values.take(rows), SCORES), ranking.higher_means)
    # A probe's first row is a mated one if it has any, and gives its weight and its source.
    _, first, numbers = np.unique(probes.take(rows), return_index=True, return_inverse=True)
    of_mated, of_others = np.split(numbers, [len(mated)])
    mated_scores, other_scores = np.split(scores, [len(mated)])

    mate, top = scores.take(first), scores.take(first)
    np.maximum.at(mate, of_mated, mated_scores)
    np.maximum.at(top, of_others, other_scores)
    outranking = of_others.compress(other_scores >= mate.take(of_others))
    own_rows = rows.take(first)
    return Searches(
        has_mate=first < len(mated),
        mate=mate,
        rivals=np.bincount(outranking, minlength=len(first)),
        top=top,
        sources=_probe_sources(trials, rows, first, numbers),
        weights=None if trials.weights is None else trials.weights.take(own_rows),
        higher_means=ranking.higher_means,
    )


def _probe_sources(trials: Trials, rows: Array, first: Array, numbers: Array) -> tuple[Array, ...]:
    """The side that stays the same through each probe's trials, or else that of its mate."""
    if trials.sources is None:
        return ()
    for codes in reversed(trials.sources.codes):
        of_trials = codes.take(rows)
        of_probes = of_trials.take(first)
        if np.array_equal(of_probes.take(numbers), of_trials):
            return (of_probes,)
    # The sources are enrolled people, so a probe without a mate is none of them.
    is_mated = trials.is_positive.take(rows.take(first))
    return (np.where(is_mated, of_probes, len(trials.sources.names) + np.arange(len(first))),)
