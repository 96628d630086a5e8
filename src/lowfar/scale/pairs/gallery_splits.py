"""The galleries that a job uses: its test vectors, and any on which thresholds are chosen."""

from dataclasses import replace

import numpy as np
import polars as pl

from lowfar.core.errors import InputError, Place
from lowfar.options.inputs import InputOptions
from lowfar.reading.formats.embeddings.holders import Vectors, check_same_length
from lowfar.reading.formats.embeddings.scorer import Scorer
from lowfar.reading.formats.embeddings.vectors import check_sizes
from lowfar.reading.formats.frames import frame_source
from lowfar.reading.schema.inputs import Inputs
from lowfar.reading.schema.request import Request, find_asked
from lowfar.reading.schema.resolve import named
from lowfar.reading.trials.filter import passes
from lowfar.reading.trials.job import Job
from lowfar.reading.trials.prepare import load
from lowfar.reading.trials.rows import IS_VALIDATION, lines_of
from lowfar.reading.trials.splits import apply_splits
from lowfar.scale.pairs.gallery import Gallery
from lowfar.scale.pairs.identities import identified

_ROW = "\0row"


def read_galleries(request: Request) -> tuple[list[Gallery], Job]:
    """The test gallery comes first. The vectors are filtered and split as a table's rows are."""
    vectors, identity = identified(request)
    source = frame_source(vectors.columns, vectors.name, ("vectors",))
    table = named(source, vectors.columns.columns)
    identity = table.names[vectors.columns.get_column_index(identity)]
    table = replace(table, label=identity, loaded=dict.fromkeys(table.names, pl.String))
    asked = find_asked(request, [table], [], joins=False)
    job = Job(Inputs(request, [table], [], asked, {}, joins=False))
    rows = load(table)
    for name, values in asked.where.items():
        rows = rows.keep(passes(rows[name], values))
    rows = apply_splits(rows, job, "") if len(rows.frame) else rows
    rows = rows.with_columns((rows[lines_of(source)] - 1).alias(_ROW))
    parts, galleries = [rows.frame.sort(identity, pl.lit(vectors.ids).gather(pl.col(_ROW)))], []
    if IS_VALIDATION in rows.frame:
        parts = [parts[0].filter(pl.col(IS_VALIDATION) == side) for side in (False, True)]
    for part in parts:
        own = replace(vectors.taken(part[_ROW].to_numpy()), columns=part.select(asked.shown))
        galleries.append(_gallery(own, part[identity], request.options))
    return galleries, job


def _gallery(vectors: Vectors, identity: pl.Series, options: InputOptions) -> Gallery:
    """With ``--distance``, ``--center`` and ``--cohort``, as for a list of trials."""
    if len(vectors) < 2:
        raise InputError(
            "no_pairs",
            "{place} has {count:# vector|# vectors} to use, and a pair takes two. Check the "
            "file, and any {--where} or {--split}.",
            place=Place(vectors.name),
            count=len(vectors),
        )
    scorer, is_cosine = Scorer(options, vectors), options.distance != "euclidean"
    if options.center is not None:
        vectors = replace(vectors, matrix=scorer.matrix.astype(vectors.matrix.dtype))
    elif is_cosine:
        check_sizes(vectors, np.count_nonzero(vectors.matrix, axis=1))
    statistics = scorer.cohort_statistics(np.arange(len(vectors)))
    return Gallery(
        **vars(vectors),
        identity=identity,
        cohort=None if statistics is None else np.ascontiguousarray(statistics.T),
        higher_means="positive" if is_cosine else "negative",
        steps=scorer.steps,
    )


def check_apart(probes: Gallery, enrolled: Gallery) -> None:
    """A probe that is itself enrolled would find itself."""
    check_same_length([enrolled, probes])
    ours, theirs = (x.ids.alias("id").to_frame().with_row_index() for x in (probes, enrolled))
    rows, ids, others = ours.join(theirs, "id")
    is_same = (probes.matrix[rows.to_numpy()] == enrolled.matrix[others.to_numpy()]).all(axis=1)
    if is_same.any():
        raise InputError(
            "probe_is_enrolled",
            "The probes {ids!r} are themselves in the gallery, so they would find themselves. "
            "Remove them from one side.",
            ids=ids.filter(is_same).sort().head(6).to_list(),
        )
