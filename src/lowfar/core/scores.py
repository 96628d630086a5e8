"""The one object that every metric reads."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from lowfar.core import arrays
from lowfar.core.arrays import SCORES, Array, Floats, Mask
from lowfar.core.confusion import Confusion
from lowfar.core.direction import (
    Cutoff,
    Direction,
    least_suspicious,
    lowest_flagged,
    orient,
    parse_cutoff,
)
from lowfar.core.errors import InputError, UndefinedError
from lowfar.core.hourly import check_counted
from lowfar.core.labels import class_masks
from lowfar.core.ranked import RankedScores
from lowfar.core.sorting import sort_by_class
from lowfar.core.sources import source_codes
from lowfar.core.threads import on_both
from lowfar.wording.language import Phrase

Found = TypeVar("Found")


@dataclass(frozen=True)
class Point:
    """An operating point: a threshold in the user's units, and the counts that it gives."""

    threshold: Cutoff
    counts: Confusion


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Scores:
    """The scores of both classes, checked, copied and sorted once.

    A trial is flagged when its score is at or above the threshold; at or below it with
    ``higher_means="negative"``. A class may be empty until a metric needs it.

    Parameters
    ----------
    positives, negatives : array_like
        The scores of what is to be detected or accepted, and of the rest: lists, arrays, series
        or tensors. Infinities are scores, and NaN is refused.
    positive_weights, negative_weights : array_like, optional
        A weight from 0 up for each score.
    higher_means : {"positive", "negative"}
        ``"negative"`` for distances and p-values.

    See Also
    --------
    Scores.from_labels : The same from a label and a score for each trial.

    Examples
    --------
    >>> Scores(positives=[0.9, 0.6], negatives=[0.7, 0.2, 0.1]).at(0.6)
    Confusion(tp=2, fp=1, fn=0, tn=2)
    """

    positives: RankedScores
    negatives: RankedScores
    higher_means: Direction
    _found: dict[object, Any]

    def __init__(
        self,
        *,
        positives: ArrayLike = (),
        negatives: ArrayLike = (),
        positive_weights: ArrayLike | None = None,
        negative_weights: ArrayLike | None = None,
        higher_means: Direction = "positive",
    ) -> None:
        names = Phrase("positives' scores"), Phrase("negatives' scores")
        classes = arrays.common_type(
            arrays.as_numbers(positives, names[0]), arrays.as_numbers(negatives, names[1])
        )
        ranked = []
        for values, weights, name in zip(
            classes, (positive_weights, negative_weights), names, strict=True
        ):
            arrays.refuse_nan(values, name)
            checked = None if weights is None else arrays.as_weights(weights, len(values))
            ranked.append(RankedScores.sort(orient(values, higher_means), checked))
        vars(self).update(vars(self.from_ranked(ranked[0], ranked[1], higher_means)))

    @classmethod
    def from_labels(
        cls,
        y_true: ArrayLike,
        y_score: ArrayLike,
        *,
        positive: object = None,
        negative: object = None,
        weights: ArrayLike | None = None,
        clusters: Any = None,
        higher_means: Direction = "positive",
    ) -> Self:
        """Scores from a label and a score for each trial.

        Parameters
        ----------
        y_true, y_score : array_like
            Lists, arrays, series or tensors of the same length.
        positive : object, optional
            The label to detect or accept. It is needed unless the labels are a known pair, such
            as 1 and 0, stego and cover, or target and nontarget.
        negative : object, optional
            The other label. With both given, trials of further labels are left out.
        weights : array_like, optional
            A weight from 0 up for each trial.
        clusters : array_like or a pair of them, optional
            The source of each trial, such as its speaker, or the sources of its two sides. It
            changes intervals and certified thresholds, never a value.
        higher_means : {"positive", "negative"}
            ``"negative"`` for distances and p-values.

        Returns
        -------
        Scores

        Examples
        --------
        >>> Scores.from_labels(["stego", "cover", "cover"], [0.9, 0.7, 0.2])
        <Scores: 1 positives, 2 negatives, higher means positive>
        """
        is_positive, kept, _ = class_masks(y_true, positive, negative)
        scores = arrays.as_numbers(y_score, SCORES)
        arrays.require_length(scores, SCORES, len(is_positive))
        checked = None if weights is None else arrays.as_weights(weights, len(scores))
        sources = () if clusters is None else source_codes(clusters, len(scores))
        oriented = orient(scores, higher_means)
        ranked = rank_classes(oriented, is_positive, kept, checked, sources)
        return cls.from_ranked(*ranked, higher_means)

    @classmethod
    def from_ranked(
        cls, positives: RankedScores, negatives: RankedScores, higher_means: Direction = "positive"
    ) -> Self:
        """Pair two classes that are already ranked, so that groups can share one of them."""
        scores = cls.__new__(cls)
        classes = {"positives": positives, "negatives": negatives}
        vars(scores).update(classes, higher_means=higher_means, _found={})
        return scores

    def __repr__(self) -> str:
        return (
            f"<Scores: {len(self.positives):,} positives, {len(self.negatives):,} negatives, "
            f"higher means {self.higher_means}>"
        )

    def at(self, threshold: Cutoff | str) -> Confusion:
        """The counts at a threshold.

        Parameters
        ----------
        threshold : float, str, Threshold or None
            In the scores' own units. ``None`` flags nothing, not even an infinite score.

        Returns
        -------
        Confusion

        Examples
        --------
        >>> Scores(positives=[0.9, 0.6], negatives=[0.7, 0.2]).at(0.7).tpr
        0.5
        """
        return self.counts_from(self.lowest_flagged(threshold))

    def lowest_flagged(self, threshold: Cutoff | str) -> Any:
        """A threshold as a ranked score, or ``None`` if it can flag nothing."""
        given: Any = threshold
        if chosen_for := getattr(given, "higher_means", None):  # A Threshold.
            if chosen_for != self.higher_means:
                raise InputError(
                    "other_direction",
                    "The threshold was chosen with {--higher-means:{direction}}. Give these "
                    "scores the same direction.",
                    direction=chosen_for,
                )
            threshold = given.value
        lowest = lowest_flagged(parse_cutoff(threshold), self.positives.values, self.higher_means)
        check_counted(self.negatives, lowest)
        return lowest

    def counts_from(self, ranked_score: Any) -> Confusion:
        """The counts when ranked scores from this one up are flagged. ``None`` flags nothing."""
        tp, fp = self.positives.at_or_above(ranked_score), self.negatives.at_or_above(ranked_score)
        return Confusion(tp=tp, fp=fp, fn=self.positives.total - tp, tn=self.negatives.total - fp)

    def point_from(self, ranked_score: Any) -> Point:
        """As ``counts_from``, with the threshold that a user would type for it."""
        threshold: Cutoff
        if ranked_score is not None:
            # Adding 0 turns -0.0 into 0.0, which would otherwise depend on the row order.
            threshold = orient(ranked_score, self.higher_means).item() + 0
        elif any(len(r) and r.values[-1] == math.inf for r in (self.positives, self.negatives)):
            threshold = None
        else:
            threshold = -least_suspicious(self.higher_means)
        return Point(threshold, self.counts_from(ranked_score))

    def once(self, find: Callable[[RankedScores, RankedScores], Found]) -> Found:
        """``find(positives, negatives)``, kept for the other metrics that need it."""
        # A streamed class's first answers are guesses, which must not be kept.
        if find not in self._found or not (self.positives.is_held and self.negatives.is_held):
            self._found[find] = find(*self.both_classes())
        found: Found = self._found[find]
        return found

    def both_classes(self) -> tuple[RankedScores, RankedScores]:
        """The positives and the negatives, for a metric that is undefined without either."""
        if not (self.positives.total and self.negatives.total):
            raise UndefinedError(
                "class_absent",
                "There are no {absent}, and this metric needs both classes. Check the labels, the "
                "weights and any row filter.",
                absent=Phrase("negatives") if self.positives.total else Phrase("positives"),
            )
        return self.positives, self.negatives


def rank_classes(
    oriented: Array,
    is_positive: Mask,
    kept: Mask | None,
    weights: Floats | None,
    sources: tuple[Array, ...],
    *,
    keeps_rows: bool = False,
) -> tuple[RankedScores, RankedScores]:
    """Rank the positives and the negatives among the ``kept`` rows, refusing NaN."""
    if kept is None and weights is None and not sources and not keeps_rows:
        positives, negatives = sort_by_class(oriented, is_positive)
        for values in (positives, negatives):
            if len(values) and np.isnan(values[-1]):
                arrays.refuse_nan(oriented, SCORES)
        return RankedScores(positives), RankedScores(negatives)

    def rank(in_class: Mask) -> RankedScores:
        wanted = in_class if kept is None else in_class & kept
        return RankedScores.sort(
            oriented, weights, sources, rows=wanted.nonzero()[0], keeps_rows=keeps_rows
        )

    arrays.refuse_nan(oriented if kept is None else np.where(kept, oriented, 0), SCORES)
    return on_both(rank, is_positive, ~is_positive, len(oriented))
