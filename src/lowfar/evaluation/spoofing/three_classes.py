"""Tables of target, nontarget and spoof trials, in which both of the latter are negatives."""

from collections.abc import Collection, Mapping
from functools import cached_property

import numpy as np

from lowfar.core.arrays import Array, Mask
from lowfar.core.classes import label_key
from lowfar.core.errors import InputError, UndefinedError
from lowfar.core.scores import Scores
from lowfar.evaluation.groups.grouping import Cell
from lowfar.evaluation.measuring.ranking import Ranking
from lowfar.evaluation.spoofing.trial_types import LABELS, has_three_classes, labelled
from lowfar.metrics.definition import Contrast, Metric
from lowfar.reading.trials.table import Trials


def check_labels(metric: Metric, trials: Trials) -> None:
    """Refuse a metric of spoofing on classes that it does not describe."""
    reduction = metric.reduction
    if reduction is None or has_three_classes(trials):
        return
    if reduction.needs_three_classes:
        raise InputError(
            "needs_three_classes",
            "{metric} needs target, nontarget and spoof trials, labelled with those words.",
            metric=metric.name,
        )
    if reduction.contrast and label_key(trials.positive) in reduction.contrast.negatives:
        raise InputError(
            "spoof_is_positive",
            "{metric} takes bona fide trials as the positives. Give {--positive:{bona_fide}}.",
            metric=metric.name,
            bona_fide=trials.negative,
        )
    if reduction.contrast and label_key(trials.negative) in reduction.contrast.positives:
        raise InputError(
            "needs_spoofs",
            "{metric} rates a countermeasure on spoofs, but the negatives here are {negative}.",
            metric=metric.name,
            negative=trials.negative,
        )


class ThreeClasses:
    """One system's scores, sorted out by label."""

    def __init__(self, ranking: Ranking) -> None:
        self._ranking = ranking

    @cached_property
    def _is_labelled(self) -> dict[str, Mask]:
        """Empty for a table of two classes."""
        trials = self._ranking.trials
        labels = LABELS if has_three_classes(trials) else ()
        return {label: labelled(trials, label) for label in labels}

    def contrasted(self, scores: Scores, cell: Cell, contrast: Contrast) -> Scores:
        if not self._is_labelled:
            return scores
        ranking, positives = self._ranking, scores.positives
        if "nontarget" in contrast.positives:
            positives = ranking.of_rows(self._rows(cell, contrast.positives))
        return ranking.pair(positives, ranking.of_rows(self._rows(cell, contrast.negatives)))

    def shared_out(self, scores: Scores, cell: Cell, shares: Mapping[str, float]) -> Scores:
        """The cell's scores, weighted so that each label has its share of the negatives."""
        ranking = self._ranking
        parts = [self._rows(cell, [label]) for label in shares]
        weights = []
        for (label, share), rows in zip(shares.items(), parts, strict=True):
            own = ranking.weights_of(rows)
            if not own.any():
                raise UndefinedError(
                    "label_absent",
                    "There are no {label} trials, and the a-DCF needs them.",
                    label=label,
                )
            weights.append(own * (share / own.sum()))
        negatives = ranking.reweighted(np.concatenate(parts), np.concatenate(weights))
        return ranking.pair(scores.positives, negatives)

    def _rows(self, cell: Cell, labels: Collection[str]) -> Array:
        """The cell's scored rows with these labels. Every attack has all of its nontargets."""
        trials = self._ranking.trials
        parts = [cell.positive_rows(trials), cell.negative_rows(trials), cell.set_aside]
        rows = np.concatenate([part for part in parts if part is not None])
        wanted = np.logical_or.reduce([self._is_labelled[label].take(rows) for label in labels])
        return self._ranking.scored(rows.compress(wanted))
