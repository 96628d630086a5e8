"""A trial list as a table: its own columns, and a score from the vectors that each trial names."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from lowfar.core.errors import InputError, Place
from lowfar.options.declaration import several
from lowfar.options.inputs import InputOptions
from lowfar.reading.formats.cells import name_key
from lowfar.reading.formats.embeddings.enrolment import averaged, no_such_vector, rows_among
from lowfar.reading.formats.embeddings.holders import Vectors
from lowfar.reading.formats.embeddings.scorer import Scorer
from lowfar.reading.formats.embeddings.vectors import read_vectors
from lowfar.reading.formats.lazy_table import LINE, PART, Batch, Hints, LazyTable, Wanted
from lowfar.reading.formats.opening import open_source
from lowfar.wording.language import Phrase


@dataclass(frozen=True, kw_only=True)
class TrialListBatch(Batch):
    #: ``LINE`` and every column, named by position.
    cells: pl.DataFrame = field(repr=False)

    def _read(self, wanted: Wanted) -> pl.DataFrame:
        return self.cells.select(pl.col(LINE) % PART, *map(str, wanted))


def scored_lists(
    keys: Sequence[Any], options: InputOptions, hints: Hints
) -> tuple[list[LazyTable], tuple[Path, ...]]:
    """Each list of trials with their scores as a last column, and the files of the vectors."""
    vectors = read_vectors(options.embeddings, hints)
    if vectors.files and not vectors.has_ids:
        raise InputError(
            "vectors_without_ids",
            "{place} has vectors but no ids. List the ids in a file, one to a line, and give it "
            "next, as in {--embeddings:{file}} {--embeddings:ids.txt}.",
            place=Place(vectors.name),
            file=vectors.name,
        )
    models = [] if options.enrol is None else [averaged(vectors, options.enrol, hints)]
    scorer = Scorer(options, vectors, *models)
    lists = (open_source(key, "key", replace(hints, ids=frozenset(scorer.ids))) for key in keys)
    return [_scored(trials, scorer, vectors, options) for trials in lists], vectors.files


def _scored(
    trials: LazyTable, scorer: Scorer, vectors: Vectors, options: InputOptions
) -> LazyTable:
    # Each id stands at its row in the scorer.
    utterances, models = vectors.ids, scorer.ids.clone().scatter(np.arange(len(vectors)), None)
    sides, width = _sides(trials, utterances, models, several(options.id)), len(trials.sample)
    known = dict(zip(sides, _ids_of_sides(trials, sides[1], utterances, models), strict=True))
    batches = []
    for batch in trials.batches:
        cells = batch.read(dict.fromkeys(range(width), pl.String))
        rows = {at: rows_among(ids, cells[str(at)]) for at, ids in known.items()}
        for at in sides:
            if rows[at].has_nulls() and options.missing == "refuse":
                lacking = cells.filter(rows[at].is_null())
                raise no_such_vector(known[at], lacking[str(at)], batch.place(lacking[LINE][0]))
        scored = TrialListBatch(
            name=batch.name,
            number=batch.number,
            unit=batch.unit,
            constants={at + (at >= width): value for at, value in batch.constants.items()},
            cells=cells.with_columns(scorer.scores(*rows.values()).alias(str(width))),
        )
        batches.append(scored)
    shown = scorer.scores(*(rows_among(known[at], pl.Series(trials.sample[at])) for at in sides))
    return replace(
        trials,
        read_as=(
            *trials.read_as,
            Phrase("the vectors in {name}", name=vectors.name),
            *scorer.steps,
        ),
        header=_header(trials, sides, scorer.column),
        sample=[*trials.sample, ["" if score is None else f"{score:.9f}" for score in shown]],
        batches=batches,
        roles={sides[0]: "enrol", sides[1]: "test", width: "score"},
    )


def _ids_of_sides(
    trials: LazyTable, second: int, utterances: pl.Series, models: pl.Series
) -> tuple[pl.Series, pl.Series]:
    """Where models and utterances share names, each side of the list names only one of the two."""
    tests = set(trials.sample[second])
    if not rows_among(utterances, models.drop_nulls()).count():
        return (both := utterances.clone().append(models[len(utterances) :])), both
    if not tests <= set(models):
        return models, utterances
    if tests <= set(utterances):
        raise InputError(
            "model_or_utterance",
            "The second ids in {place}, such as {example!r}, name both vectors and models of "
            "{--enrol}. Give the models names of their own.",
            place=Place(trials.name),
            example=trials.sample[second][0],
        )
    return models, models


def _sides(
    trials: LazyTable, utterances: pl.Series, models: pl.Series, asked: Sequence[str | int]
) -> tuple[int, int]:
    """The two columns whose cells are ids of vectors, with that of the models first."""
    names = [name_key(name) for name in trials.header or ()]
    positions = range(len(trials.sample))
    if asked:
        keys = [name_key(str(column)) for column in asked]
        found = [
            at for key in keys for at in positions if key in (str(at + 1), *names[at : at + 1])
        ]
    else:
        named = [at for at in positions if trials.kinds[at] not in ("word", "decimal", "empty")]
        shares = {at: [_share(x, trials.sample[at]) for x in (models, utterances)] for at in named}
        found = [at for at in named if sum(shares[at]) > 0.5]
        # Labels 0 and 1 look like ids where those are row numbers.
        found = [at for at in found if len(found) == 2 or trials.kinds[at] != "binary"]
        texts = [at for at in positions if trials.kinds[at] == "text"]
        found = found if len(found) > 1 else texts[:2]  # Reading then says which ids are lacking.
        found.sort(key=lambda at: shares[at][0] <= 0.5)
    if len(found) != 2:
        raise InputError(
            "no_trial_sides",
            "Cannot tell which two columns of {place} name the vectors, whose ids look like "
            "{example!r}. Name them, as in {--id:1} {--id:2}.",
            place=Place(trials.name),
            example=utterances[0],
        )
    return found[0], found[1]


def _share(known: pl.Series, cells: Sequence[str]) -> float:
    return rows_among(known, pl.Series(cells, dtype=pl.String)).count() / len(cells)


def _header(trials: LazyTable, sides: tuple[int, int], score: str) -> list[str]:
    if trials.header:
        return [*trials.header, f"new_{score}" if score in trials.header else score]
    names = {sides[0]: "enrol", sides[1]: "test"}
    labels = [
        at for at, x in enumerate(trials.kinds) if x in ("binary", "word") and at not in sides
    ]
    if len(labels) == 1:
        names[labels[0]] = "label"
    return [*(names.get(at, f"column {at + 1}") for at in range(len(trials.sample))), score]
