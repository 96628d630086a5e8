"""Metrics that tell kinds of negatives apart: by attack, or as nontarget and spoof."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from lowfar.core.arrays import Array
from lowfar.core.classes import label_key
from lowfar.core.counts import run_starts
from lowfar.core.errors import InputError, UndefinedError
from lowfar.core.ranked import RankedScores
from lowfar.core.scores import Scores
from lowfar.core.sorting import sort_with_order
from lowfar.evaluation.groups.cells import Cell, Part, group_trials
from lowfar.evaluation.ranking import Ranking
from lowfar.inference.estimate import Estimate, estimate
from lowfar.metrics.definition import Reduction
from lowfar.reading.trials.table import Trials

THREE_CLASSES = "needs target, nontarget and spoof trials, labelled with those words"


def negatives_by(trials: Trials, role: str) -> dict[Any, Array]:
    """The negatives' rows under each value of the label or the attack."""
    if role not in trials.roles:
        raise InputError(f"The worst attack cannot be found without a column named {role}.")
    column = trials.roles[role]
    grouping = group_trials(trials, [column], shares_nontargets=False)
    if role == "attack" and grouping.shared.get(column) == "negatives":
        raise InputError(
            f"APCER counts attacks as the negatives, but here {trials.positive} is positive. "
            "Name the bona fide label with --positive."
        )
    found: dict[Any, list[Array]] = {}
    for cell in grouping.cells:
        key = label_key(cell.group[column]) if role == "label" else cell.group[column]
        found.setdefault(key, []).append(cell.negative_rows(trials))
    return {key: rows for key, parts in found.items() if len(rows := np.concatenate(parts))}


def shared_out(ranking: Ranking, cell: Cell, shares: Mapping[str, float]) -> Scores:
    """A cell's scores, weighted so that each label has its share of the negatives."""
    trials = ranking.trials
    rows = ranking.scored(cell.negative_rows(trials))
    labels = trials.columns[trials.roles["label"]].gather(rows)
    weights = np.ones(len(rows)) if trials.weights is None else trials.weights.take(rows)
    for label, share in shares.items():
        spellings = [found for found in labels.unique() if label_key(found) == label]
        of_label = labels.is_in(spellings).to_numpy()
        if not (total := weights[of_label].sum()):
            raise UndefinedError(f"There are no {label} trials, and the a-DCF needs them.")
        weights[of_label] *= share / total
    return ranking.pair(ranking.of_cell(cell).positives, ranking.reweighted(rows, weights))


class NegativeKinds:
    """Estimates the metrics whose ``Reduction`` needs the table, for one system."""

    def __init__(self, ranking: Ranking) -> None:
        self._ranking = ranking
        self._attacks: dict[Part, list[RankedScores]] = {}

    @cached_property
    def _attack_numbers(self) -> Array:
        trials = self._ranking.trials
        numbers = np.zeros(len(trials.is_positive), dtype=np.int32)
        for number, rows in enumerate(negatives_by(trials, "attack").values()):
            numbers[rows] = number
        return numbers

    def estimate(
        self, reduction: Reduction, scores: Scores, cell: Cell, **options: Any
    ) -> Estimate:
        """``options`` are those of ``estimate``."""
        if reduction.label_shares is not None:
            shared = shared_out(self._ranking, cell, reduction.label_shares)
            return _counted_on(scores, estimate(shared, reduction.base, **options))

        def against(negatives: RankedScores, **changed: Any) -> Estimate:
            paired = self._ranking.pair(scores.positives, negatives)
            return estimate(paired, reduction.base, **options | changed)

        attacks = self.attacks_in(cell) or [scores.negatives]
        found_each = [against(negatives) for negatives in attacks]
        worst = max(found_each, key=lambda each: each.value)
        # The truly worst attack's own upper limit covers it, but the greatest of many lower
        # limits needs Bonferroni's allowance.
        stricter = 1 - (1 - options["confidence"]) / len(attacks)
        lows = [against(negatives, confidence=stricter).low for negatives in attacks]
        if any(map(math.isnan, lows)):
            return replace(worst, low=math.nan, high=math.nan, point=None)
        high = max(each.high for each in found_each)
        return _counted_on(scores, replace(worst, low=max(lows), high=high))

    def attacks_in(self, cell: Cell) -> list[RankedScores]:
        """Each attack's negatives in a cell."""
        if cell.negatives not in self._attacks:
            rows = cell.negative_rows(self._ranking.trials)
            numbers, rows = sort_with_order(self._attack_numbers, rows)
            parts = np.split(rows, run_starts(numbers)[1:]) if len(rows) else []
            self._attacks[cell.negatives] = list(filter(len, map(self._ranking.of_rows, parts)))
        return self._attacks[cell.negatives]


def _counted_on(scores: Scores, found: Estimate) -> Estimate:
    """With the counts of all the row's trials; those of a reweighted or partial class mislead."""
    point = found.point and scores.point_from(scores.lowest_flagged(found.point.threshold))
    return replace(found, point=point)
