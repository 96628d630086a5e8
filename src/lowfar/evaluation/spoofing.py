"""Metrics that tell kinds of negatives apart: by attack, or as nontarget and spoof."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from lowfar.core.arrays import Array, Floats
from lowfar.core.classes import label_key
from lowfar.core.errors import InputError, UndefinedError
from lowfar.core.ranked import RankedScores
from lowfar.core.scores import Scores
from lowfar.evaluation.groups import Cell, group_trials, has_three_classes
from lowfar.evaluation.ranking import Ranking
from lowfar.inference.estimate import Estimate, estimate
from lowfar.metrics.definition import Reduction
from lowfar.reading.trials import Trials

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
        rows = cell.negatives.rows
        key = label_key(cell.group[column]) if role == "label" else cell.group[column]
        found.setdefault(key, []).append(
            (~trials.is_positive).nonzero()[0] if rows is None else rows
        )
    return {key: rows for key, parts in found.items() if len(rows := np.concatenate(parts))}


def shared_out(trials: Trials, rows: Array, shares: Mapping[str, float]) -> Floats:
    """Weights for all trials, with which each label has its share of the negatives in ``rows``."""
    if not has_three_classes(trials):
        raise InputError(f"The a-DCF {THREE_CLASSES}.")
    weights = np.ones(len(trials.is_positive)) if trials.weights is None else trials.weights.copy()
    for label, of_label in negatives_by(trials, "label").items():
        total = weights[of_label[np.isin(of_label, rows, kind="table")]].sum()
        if not total:
            raise UndefinedError(f"There are no {label} trials, and the a-DCF needs them.")
        weights[of_label] *= shares[label] / total
    return weights


class NegativeKinds:
    """Estimates the metrics whose ``Reduction`` needs the table, for one system."""

    def __init__(self, ranking: Ranking) -> None:
        self._ranking = ranking
        self._pooled_attacks: list[RankedScores] = []

    @cached_property
    def _attacks(self) -> list[Array]:
        return list(negatives_by(self._ranking.trials, "attack").values())

    def estimate(
        self, reduction: Reduction, scores: Scores, cell: Cell | None, **options: Any
    ) -> Estimate:
        """``options`` are those of ``estimate``."""
        ranking = self._ranking
        rows = None if cell is None else cell.negatives.rows

        def against(negatives: RankedScores, **changed: Any) -> Estimate:
            paired = ranking.pair(scores.positives, negatives)
            return estimate(paired, reduction.base, **options | changed)

        if reduction.label_shares is not None:
            rows = ranking.scored(
                (~ranking.trials.is_positive).nonzero()[0] if rows is None else rows
            )
            found = against(
                ranking.of_rows(rows, shared_out(ranking.trials, rows, reduction.label_shares))
            )
            return _counted_on(scores, found)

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

    def attacks_in(self, cell: Cell | None) -> list[RankedScores]:
        """Each attack's negatives in a cell."""
        if cell is not None and (rows := cell.negatives.rows) is not None:
            parts = (rows[np.isin(rows, attack, kind="table")] for attack in self._attacks)
            return [ranked for ranked in map(self._ranking.of_rows, parts) if len(ranked)]
        if not self._pooled_attacks:
            self._pooled_attacks = list(filter(len, map(self._ranking.of_rows, self._attacks)))
        return self._pooled_attacks


def _counted_on(scores: Scores, found: Estimate) -> Estimate:
    """With the counts of all the row's trials; those of a reweighted or partial class mislead."""
    point = found.point and scores.point_from(scores.lowest_flagged(found.point.threshold))
    return replace(found, point=point)
