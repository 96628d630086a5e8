"""Vectors made ready to be scored: cosines or distances, mean subtraction and AS-norm."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import polars as pl

from lowfar.core.arrays import Array
from lowfar.core.errors import InputError
from lowfar.core.threads import blocks
from lowfar.options.embeddings import EmbeddingOptions
from lowfar.reading.formats.embeddings.enrolment import averaged
from lowfar.reading.formats.embeddings.holders import Vectors, check_same_length
from lowfar.reading.formats.embeddings.vectors import check_sizes, gathered, read_vectors
from lowfar.reading.formats.lazy_table import Hints
from lowfar.wording.language import Phrase

_ROWS_AT_A_TIME = 256
#: Cohort scores that one thread holds at a time.
_COHORT_SCORES = 1 << 22


class Scorer:
    """The rows of any ``models`` follow those of the vectors."""

    def __init__(self, options: EmbeddingOptions, vectors: Vectors, *models: Vectors) -> None:
        self._held, self._is_distance = (vectors, *models), options.distance == "euclidean"
        self.ids = pl.concat(x.ids for x in self._held)
        #: What the scores are called, and how they are made.
        self.column, self.steps = "cosine", [Phrase("by cosine")]
        if self._is_distance:
            self.column, self.steps = "distance", [Phrase("by Euclidean distance")]
        self._mean, self._cohort = 0.0, None
        if options.center is not None:
            check_same_length([vectors, center := gathered(options.center, Hints())])
            self._mean = center.matrix.mean(axis=0, dtype=np.float64)
            self.steps.append(Phrase("mean subtracted"))
        if options.cohort is not None:
            cohort = read_vectors(options.cohort, Hints())
            if options.cohort_speakers is not None:
                cohort = averaged(cohort, options.cohort_speakers, Hints())
            check_same_length([vectors, cohort])
            # Single precision is twice as quick to multiply.
            self._cohort = self._units(cohort).astype(vectors.matrix.dtype)
            self.column, self._top = "as_norm", min(options.cohort_size, len(cohort))
            template = "AS-norm on the top {size:,} of {all:,}"
            self.steps.append(Phrase(template, size=self._top, all=len(cohort)))
            self._statistics = np.full((2, len(self.ids)), np.nan)

    @cached_property
    def matrix(self) -> Array:
        """The vectors as they are compared."""
        rows = [x.matrix if self._is_distance else self._units(x) for x in self._held]
        return np.concatenate(rows) if rows[1:] else rows[0]

    def scores(self, enrol: pl.Series, test: pl.Series) -> pl.Series:
        """From row numbers, whatever a pair's place. A trial that lacks one has no score."""
        sides = first, second = enrol.fill_null(0).to_numpy(), test.fill_null(0).to_numpy()
        matrix, scores = self.matrix, np.empty(len(first))

        def score(rows: slice) -> None:
            one, other = matrix.take(first[rows], axis=0), matrix.take(second[rows], axis=0)
            if self._is_distance:
                one = other = np.subtract(one, other, dtype=np.float64)
            np.einsum("ij,ij->i", one, other, out=scores[rows])

        _in_blocks(score, len(scores), _ROWS_AT_A_TIME)
        if (statistics := self.cohort_statistics(np.concatenate(sides))) is not None:
            means, deviations = statistics
            by_enrol, by_test = ((scores - means[x]) / deviations[x] for x in sides)
            scores = (by_enrol + by_test) / 2
        found = pl.Series(np.sqrt(scores) if self._is_distance else scores)
        return found.set(enrol.is_null() | test.is_null(), None)

    def cohort_statistics(self, used: Array) -> Array | None:
        """The mean and standard deviation of each vector's highest cohort scores, for AS-norm.

        A vector is compared with the cohort once, and only if it is ``used``.
        """
        if (cohort := self._cohort) is None:
            return None
        (means, deviations), matrix = self._statistics, self.matrix
        new = np.flatnonzero(np.isnan(means) & (np.bincount(used, minlength=len(means)) > 0))
        lowest = len(cohort) - max(self._top, 1)

        def describe(block: slice) -> None:
            scores = matrix[rows := new[block]].astype(cohort.dtype) @ cohort.T
            scores.partition(lowest, axis=1)
            highest = scores[:, lowest:].astype(np.float64)
            means[rows] = highest.mean(axis=1)
            highest -= means[rows, None]
            deviations[rows] = np.sqrt(np.einsum("ij,ij->i", highest, highest) / len(highest.T))

        _in_blocks(describe, len(new), max(_COHORT_SCORES // len(cohort), 16))
        if (is_flat := deviations < np.finfo(cohort.dtype).eps).any():
            raise InputError(
                "cohort_without_spread",
                "The highest cohort scores of {id!r} are all equal, so AS-norm would divide by "
                "zero. Give a {--cohort} of more different vectors, or raise {--cohort-size}.",
                id=self.ids[int(is_flat.argmax())],
            )
        return self._statistics

    def _units(self, vectors: Vectors) -> Array:
        """Each vector less the mean, at length 1, in double precision."""
        units, norms = np.empty(vectors.matrix.shape), np.empty(len(vectors))

        def scale(rows: slice) -> None:
            block = np.subtract(vectors.matrix[rows], self._mean, out=units[rows], dtype=np.float64)
            with np.errstate(all="ignore"):  # A vector without a length is refused below.
                norms[rows] = np.sqrt(np.einsum("ij,ij->i", block, block))
                block /= norms[rows, None]

        _in_blocks(scale, len(units), _ROWS_AT_A_TIME)
        check_sizes(vectors, norms)
        return units


def described_scoring(options: EmbeddingOptions) -> str:
    """How vectors are scored, in a line that differs wherever the scores' scale would."""
    steps = [options.distance or "cosine"]
    if options.center is not None:
        steps.append(f"center ({_digest(options.center)})")
    if options.cohort is not None:
        steps.append(f"cohort ({_digest(options.cohort)}), top {options.cohort_size}")
    if options.cohort_speakers is not None:
        steps.append("averaged by speaker")
    return ", ".join(steps)


def _digest(given: object) -> str:
    """Tells one set of vectors from another, in any order and without their ids."""
    matrix = gathered(given, Hints()).matrix
    return f"{len(matrix)} vectors, {np.linalg.norm(matrix.mean(axis=0, dtype=np.float64)):.5g}"


def _in_blocks(work: Callable[[slice], None], size: int, block: int) -> None:
    """On every core. NumPy releases the GIL while it multiplies, selects and copies."""
    from concurrent.futures import ThreadPoolExecutor

    spans, threads = list(blocks(0, size, block)), pl.thread_pool_size()
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(lambda at: list(map(work, spans[at::threads])), range(threads)))
