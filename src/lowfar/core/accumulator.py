"""Scores gathered batch by batch, as in a training loop."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from lowfar.core import arrays
from lowfar.core.arrays import CLUSTERS, LABELS, SCORES, WEIGHTS, Array
from lowfar.core.direction import Direction
from lowfar.core.errors import InputError
from lowfar.core.scores import Scores


class Accumulator:
    """Keeps every score as it came, so that the batch size never changes a result.

    Batches are copied to the CPU, and no tensor or gradient graph is held. An accumulator can be
    pickled, to be merged with those of other processes.

    Parameters
    ----------
    positive, negative : object, optional
        The labels of the two classes, as for ``Scores.from_labels``.
    higher_means : {"positive", "negative"}
        ``"negative"`` for distances and p-values.

    Examples
    --------
    >>> epoch = Accumulator()
    >>> epoch.update([1, 0], [0.9, 0.7])
    >>> epoch.update([0], [0.1])
    >>> epoch.scores().at(0.5)
    Confusion(tp=1, fp=1, fn=0, tn=1)
    """

    def __init__(
        self,
        *,
        positive: object = None,
        negative: object = None,
        higher_means: Direction = "positive",
    ) -> None:
        self._options: dict[str, Any] = {
            "positive": positive,
            "negative": negative,
            "higher_means": higher_means,
        }
        self._batches: list[dict[str, Array]] = []

    def update(
        self,
        y_true: ArrayLike,
        y_score: ArrayLike,
        *,
        weights: ArrayLike | None = None,
        clusters: ArrayLike | None = None,
    ) -> None:
        """Add a batch.

        Parameters
        ----------
        y_true, y_score : array_like
            A label and a score for each trial of the batch.
        weights : array_like, optional
            A weight for each trial. Give them with every batch, or with none.
        clusters : array_like, optional
            The source of each trial, or an array of shape (n, 2) for its two sides.

        Examples
        --------
        >>> epoch = Accumulator()
        >>> epoch.update([1, 0], [0.9, 0.7], clusters=["ann", "bo"])
        >>> len(epoch)
        2
        """
        labels = arrays.as_vector(_batch(y_true, LABELS), LABELS)
        scores = arrays.as_numbers(_batch(y_score, SCORES), SCORES)
        arrays.require_length(scores, SCORES, len(labels))
        batch = {"y_true": labels, "y_score": scores}
        if weights is not None:
            batch["weights"] = arrays.as_weights(_batch(weights, WEIGHTS), len(labels))
        if clusters is not None:
            batch["clusters"] = _batch(clusters, CLUSTERS)
            arrays.require_length(batch["clusters"], CLUSTERS, len(labels))
        if len(labels):
            self._add([batch])

    def merge(self, other: "Accumulator") -> Self:
        """Add the trials of another accumulator, which is left as it is.

        Parameters
        ----------
        other : Accumulator
            One with the same labels and direction, as from another process.

        Returns
        -------
        Accumulator
            This one.

        Examples
        --------
        >>> first, second = Accumulator(), Accumulator()
        >>> second.update([1, 0], [0.9, 0.7])
        >>> len(first.merge(second))
        2
        """
        if other._options != self._options:
            raise InputError(
                "accumulators_differ",
                "Accumulators can be merged only if they were made alike, but these have {ours} "
                "and {theirs}.",
                ours=self._options,
                theirs=other._options,
            )
        self._add(list(other._batches))
        return self

    def _add(self, batches: list[dict[str, Array]]) -> None:
        if self._batches and batches and self._batches[0].keys() != batches[0].keys():
            raise InputError(
                "batches_differ", "Give weights and clusters with every batch, or with none."
            )
        self._batches += batches

    def reset(self) -> None:
        """Forget all trials, as at the start of an epoch."""
        self._batches = []

    def __len__(self) -> int:
        return sum(len(batch["y_true"]) for batch in self._batches)

    def scores(self) -> Scores:
        """All trials so far. Batches can still be added afterwards.

        Returns
        -------
        Scores

        Examples
        --------
        >>> epoch = Accumulator()
        >>> epoch.update([1, 0, 0], [0.9, 0.7, 0.1])
        >>> epoch.scores()
        <Scores: 1 positives, 2 negatives, higher means positive>
        """
        if not self._batches:
            raise InputError(
                "accumulator_empty", "The accumulator is empty. Call update(y_true, y_score) first."
            )
        columns = {name: [batch[name] for batch in self._batches] for name in self._batches[0]}
        columns["y_score"] = arrays.common_type(*columns["y_score"])
        joined: dict[str, Any] = {name: np.concatenate(parts) for name, parts in columns.items()}
        return Scores.from_labels(**joined, **self._options)


def _batch(values: Any, name: object) -> Array:
    """A copy, since a loop may reuse its buffer. A squeezed batch of one has no dimension left."""
    return np.array(arrays.as_array(values, name), ndmin=1)
