"""Scores gathered batch by batch, as in a training loop."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from lowfar.core import arrays
from lowfar.core.arrays import CLUSTERS, LABELS, SCORES, WEIGHTS, Array
from lowfar.core.direction import Direction
from lowfar.core.errors import InputError
from lowfar.core.labels import encode_values
from lowfar.core.scores import Scores
from lowfar.core.two_arrays import LoopScores
from lowfar.wording.language import Phrase

_IDS = Phrase("ids")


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
        self.reset()

    def update(
        self,
        y_true: ArrayLike,
        y_score: ArrayLike,
        *,
        weights: ArrayLike | None = None,
        clusters: ArrayLike | None = None,
        ids: ArrayLike | None = None,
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
        ids : array_like, optional
            The name or number of each trial in the whole data set. A trial that comes again, as
            from a distributed sampler that evens out its processes, is counted once.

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
        if ids is not None:
            batch["ids"] = arrays.as_vector(_batch(ids, _IDS), _IDS)
            arrays.require_length(batch["ids"], _IDS, len(labels))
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
            template = "Accumulators can be merged only if they have the same labels and direction."
            raise InputError("accumulators_differ", template)
        self._add(list(other._batches))
        return self

    def _add(self, batches: list[dict[str, Array]]) -> None:
        if self._batches and batches and self._batches[0].keys() != batches[0].keys():
            raise InputError(
                "batches_differ", "Give weights, clusters and ids with every batch, or with none."
            )
        self._batches += batches

    def reset(self) -> None:
        """Forget all trials, as at the start of an epoch."""
        self._batches: list[dict[str, Array]] = []
        #: The ids of the batches that ``len`` has seen, and how many batches those are.
        self._ids, self._counted = set[object](), 0

    def __len__(self) -> int:
        if not (self._batches and "ids" in self._batches[0]):
            return sum(len(batch["y_true"]) for batch in self._batches)
        self._ids.update(*(batch["ids"].tolist() for batch in self._batches[self._counted :]))
        self._counted = len(self._batches)
        return len(self._ids)

    def scores(self) -> Scores:
        """All trials so far. Batches can still be added afterwards.

        Returns
        -------
        Scores
            If a class is absent so far, a metric that needs it warns and gives NaN.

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
        if "ids" in joined:
            rows = _first_rows(joined.pop("ids"), joined["y_true"])
            joined = {name: column[rows] for name, column in joined.items()}
        return LoopScores.from_labels(**joined, **self._options)


def _first_rows(ids: Array, labels: Array) -> Array:
    """Each trial's first row. Ids that restart in each batch or process give their labels away."""
    _, first, trial = np.unique(encode_values(ids, _IDS)[1], return_index=True, return_inverse=True)
    disagrees = labels[first][trial] != labels
    if disagrees.any():
        raise InputError(
            "ids_of_several_trials",
            "The id {id!r} came with two different labels. Give each trial its own id in the whole "
            "data set, such as its file name, and not its place in a batch.",
            id=ids[disagrees][:1].tolist()[0],
        )
    return first


def _batch(values: Any, name: object) -> Array:
    """A copy, since a loop may reuse its buffer. A squeezed batch of one has no dimension left."""
    return np.array(arrays.as_array(values, name), ndmin=1)
