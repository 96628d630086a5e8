"""Tables of target, nontarget and spoof trials, in which both of the latter are negatives."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from lowfar.core.arrays import Array, Mask
from lowfar.core.classes import label_key
from lowfar.core.errors import InputError, UndefinedError
from lowfar.core.ranked import RankedScores
from lowfar.core.scores import Scores
from lowfar.evaluation.groups.grouping import Cell
from lowfar.evaluation.measuring.ranking import Ranking
from lowfar.evaluation.spoofing.track_two import WHOLE
from lowfar.evaluation.spoofing.trial_types import LABELS, has_three_classes, labelled
from lowfar.metrics.definition import Contrast, Metric
from lowfar.metrics.spoofing import BONA_FIDE_OR_SPOOF
from lowfar.reading.formats.cells import name_key
from lowfar.reading.trials.table import System, Trials


def check_labels(metric: Metric, trials: Trials, system: System) -> None:
    """Refuse a metric of spoofing on classes that it does not describe."""
    if (reduction := metric.reduction) is None:
        return
    # The t-DCF takes any scores for a countermeasure's, but for those of a whole system.
    contrast, is_whole = reduction.contrast, name_key(system.column or "") == WHOLE
    if not system.parts and (reduction.of_tandem or (is_whole and contrast == BONA_FIDE_OR_SPOOF)):
        raise InputError(
            "needs_parts",
            "{metric} rates the parts of a tandem system. It needs their scores in the columns "
            "cm-score and asv-score beside sasv-score, as in ASVspoof 5's track 2, and neither "
            "{--score} nor {--calibration}.",
            metric=metric.name,
        )
    if has_three_classes(trials):
        return
    if reduction.needs_three_classes:
        raise InputError(
            "needs_three_classes",
            "{metric} needs target, nontarget and spoof trials, labelled with those words.",
            metric=metric.name,
        )
    positive, negative = label_key(trials.positive), label_key(trials.negative)
    if contrast and (positive in contrast.negatives or negative in contrast.positives):
        raise InputError(
            "needs_spoofs",
            "{metric} needs bona fide trials as the positives and spoofs as the negatives, but "
            "those are {positive} and {negative}. If swapped, give {--positive:{negative}}.",
            metric=metric.name,
            positive=trials.positive,
            negative=trials.negative,
        )


class ThreeClasses:
    """One system's scores, sorted out by label."""

    def __init__(self, ranking: Ranking) -> None:
        self._ranking = ranking
        #: Of the latest cell, whose t-DCF and t-EER share them.
        self._sorted: dict[Cell, Scores] = {}

    @cached_property
    def _is_labelled(self) -> dict[str, Mask]:
        """Empty for a table of two classes."""
        trials = self._ranking.trials
        labels = LABELS if has_three_classes(trials) else ()
        return {label: labelled(trials, label) for label in labels}

    @cached_property
    def _parts(self) -> list[Ranking]:
        """The system's countermeasure and its verifier, if their scores are known."""
        whole = self._ranking
        systems = (replace(whole.system, values=part) for part in whole.system.parts)
        # Only the t-EER reads the verifier, and it has no interval that would need sources.
        pairs = zip((whole.trials, replace(whole.trials, sources=None)), systems, strict=False)
        return [Ranking(*pair, paired=whole.is_paired) for pair in pairs]

    def contrasted(self, cell: Cell, contrast: Contrast) -> Scores:
        scores = self._ranking.of_cell(cell)
        if not self._is_labelled:
            return scores
        if contrast == BONA_FIDE_OR_SPOOF:
            return self._of_countermeasure(cell)
        negatives = self._ranking.of_rows(self._rows(cell, contrast.negatives))
        return self._ranking.pair(scores.positives, negatives)

    def _of_countermeasure(self, cell: Cell) -> Scores:
        ranking = next(iter(self._parts), self._ranking)
        classes = BONA_FIDE_OR_SPOOF.positives, BONA_FIDE_OR_SPOOF.negatives
        if cell not in self._sorted:
            ranked = (ranking.of_rows(self._rows(cell, labels)) for labels in classes)
            self._sorted = {cell: ranking.pair(*ranked)}
        return self._sorted[cell]

    def tandem(self, cell: Cell) -> tuple[Scores, list[RankedScores]]:
        """The countermeasure's scores, and the verifier's of each label."""
        verifier = [self._parts[1].of_rows(self._rows(cell, [label])) for label in LABELS]
        return self._of_countermeasure(cell), verifier

    def shared_out(self, cell: Cell, shares: Mapping[str, float]) -> Scores:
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
        return ranking.pair(ranking.of_cell(cell).positives, negatives)

    def _rows(self, cell: Cell, labels: Collection[str]) -> Array:
        """The cell's scored rows with these labels. Every attack has all of its nontargets."""
        parts = cell.rows(self._ranking.trials), cell.set_aside.rows
        rows = np.concatenate([part for part in parts if part is not None])
        wanted = np.logical_or.reduce([self._is_labelled[label].take(rows) for label in labels])
        return self._ranking.scored(rows.compress(wanted))
