"""Scores gathered batch by batch, as in a training loop."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from lowfar.core import arrays
from lowfar.core.arrays import Array
from lowfar.core.direction import Direction
from lowfar.core.errors import InputError
from lowfar.core.scores import Scores


class Accumulator:
    """Keeps every score as it came, so that the batch size never changes a result.

    Batches are copied to the CPU, and no tensor or gradient graph is held. An accumulator can be
    pickled, to be merged with those of other processes.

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
        """Add a batch. ``clusters`` has an id for each trial, or shape (n, 2) for two sides."""
        labels = arrays.as_vector(_batch(y_true, "labels"), "labels")
        scores = arrays.as_numbers(_batch(y_score, "scores"), "scores")
        arrays.require_length(scores, "scores", len(labels))
        batch = {"y_true": labels, "y_score": scores}
        if weights is not None:
            batch["weights"] = arrays.as_weights(_batch(weights, "weights"), len(labels))
        if clusters is not None:
            batch["clusters"] = _batch(clusters, "clusters")
            arrays.require_length(batch["clusters"], "cluster ids", len(labels))
        if len(labels):
            self._add([batch])

    def merge(self, other: "Accumulator") -> Self:
        """Add the trials of another accumulator, which is left as it is."""
        if other._options != self._options:
            raise InputError(
                f"Cannot merge accumulators of other settings: {self._options}, {other._options}."
            )
        self._add(list(other._batches))
        return self

    def _add(self, batches: list[dict[str, Array]]) -> None:
        if self._batches and batches and self._batches[0].keys() != batches[0].keys():
            raise InputError("Give weights and clusters with every batch, or with none.")
        self._batches += batches

    def reset(self) -> None:
        self._batches = []

    def __len__(self) -> int:
        return sum(len(batch["y_true"]) for batch in self._batches)

    def scores(self) -> Scores:
        """All trials so far. Batches can still be added afterwards."""
        if not self._batches:
            raise InputError("The accumulator is empty. Call update(y_true, y_score) first.")
        columns = {name: [batch[name] for batch in self._batches] for name in self._batches[0]}
        columns["y_score"] = arrays.common_type(*columns["y_score"])
        joined: dict[str, Any] = {name: np.concatenate(parts) for name, parts in columns.items()}
        return Scores.from_labels(**joined, **self._options)


def _batch(values: Any, name: str) -> Array:
    """A copy, since a loop may reuse its buffer. A squeezed batch of one has no dimension left."""
    return np.array(arrays.as_array(values, name), ndmin=1)
