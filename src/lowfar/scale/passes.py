"""The work done on chunks, in a thread or on a Dask worker. What it returns adds up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from lowfar.core.arrays import Array, as_numbers, exceeds_float64
from lowfar.core.direction import Direction, orient
from lowfar.core.errors import InputError
from lowfar.reading.sources.chunks import Chunk
from lowfar.reading.sources.source import REPEATS
from lowfar.scale.questions import Answer, Answers, Question, add_answers
from lowfar.scale.strata import Strata, StrataReader, is_unscored

#: A label with at most this share of a chunk is kept whole, in case it is the smaller class.
_RARE_SHARE = 1 / 16


@dataclass(frozen=True)
class Visit:
    """A chunk to read. After the census: what it held, and the strata of each request."""

    chunk: Chunk
    reader: StrataReader
    checksum: int | None = None
    wanted: Mapping[int, Sequence[int]] = field(default_factory=dict)

    def read(self) -> Strata:
        strata = self.reader.read(self.chunk)
        if self.checksum not in (None, strata.checksum):
            raise self.chunk.changed()
        return strata


@dataclass(frozen=True)
class Census:
    """What a chunk holds: its strata, and some or all of the scores of each."""

    strata: pl.DataFrame
    lines: int
    checksum: int
    #: For each system, for each stratum.
    scores: list[list[Array]]

    @property
    def sizes(self) -> list[int]:
        return self.strata[REPEATS].to_list() if len(self.strata) else []

    def thinned(self, stride: int) -> "Census":
        """With a sample in place of each stratum that was kept whole."""
        scores = [
            [
                x[::stride].copy() if len(x) == size else x
                for x, size in zip(of, self.sizes, strict=True)
            ]
            for of in self.scores
        ]
        return replace(self, scores=scores)


def take_census(stride: int, visits: Sequence[Visit]) -> list[Census]:
    found = []
    for visit in visits:
        strata = visit.read()
        strides = [1 if share <= _RARE_SHARE else stride for share in strata.label_shares]
        scores = [
            [strata.scores(system, at, step) for at, step in enumerate(strides)]
            for system in range(len(visit.reader.outputs))
        ]
        found.append(Census(strata.table, strata.lines, strata.checksum, scores))
    return found


@dataclass(frozen=True)
class Ranker:
    """Turns one system's scores as read into ranked scores of one type."""

    system: int
    dtype: np.dtype[np.generic]
    higher_means: Direction
    #: The score of an unscored trial under ``--missing reject``.
    stand_in: Any

    def ranked(self, pieces: Sequence[Array]) -> Array:
        """The pieces together, in no order. A lone piece may be returned as it is."""
        pieces = [
            np.full(len(piece), self.stand_in, self.dtype) if is_unscored(piece) else piece
            for piece in pieces
        ]
        if not all(map(self._holds, pieces)):
            raise InputError(
                "mixed_score_types",
                "The scores come in types of which none holds them all exactly. Save all parts' "
                "scores in one type.",
            )
        typed = [as_numbers(piece, "scores").astype(self.dtype, copy=False) for piece in pieces]
        joined = typed[0] if len(typed) == 1 else np.concatenate([np.empty(0, self.dtype), *typed])
        result: Array = orient(joined, self.higher_means)
        return result

    def _holds(self, piece: Array) -> bool:
        if self.dtype.kind == "f":
            return not exceeds_float64(piece)
        return not len(piece) or np.can_cast(piece.dtype, self.dtype)

    def sorted(self, strata: Strata, places: Sequence[int]) -> Array:
        scores = self.ranked([strata.scores(self.system, at) for at in places])
        scores.sort()
        return scores


def gather(ranker: Ranker, visits: Sequence[Visit]) -> list[dict[int, Array]]:
    """For each visit, each wanted stratum's sorted scores."""
    found = []
    for visit in visits:
        strata = visit.read()
        found.append({key: ranker.sorted(strata, places) for key, places in visit.wanted.items()})
    return found


def count(asked: Mapping[int, tuple[Ranker, Question]], visits: Sequence[Visit]) -> Answers:
    total: Answers = {}
    for visit in visits:
        strata = visit.read()
        for key, wanted in visit.wanted.items():
            ranker, question = asked[key]
            add_answers(total, {key: Answer.of(question, ranker.sorted(strata, wanted))})
    return total
