"""Embeddings and identities in, trials out: loaded like any table if few, and else counted."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from lowfar.core.direction import orient
from lowfar.core.errors import InputError, Place
from lowfar.options.declaration import Table, several
from lowfar.options.embeddings import EmbeddingOptions
from lowfar.options.gallery import GalleryOptions
from lowfar.options.inputs import InputOptions
from lowfar.reading.schema.request import Request
from lowfar.reading.trials.job import Job
from lowfar.reading.trials.searches import with_validation
from lowfar.reading.trials.table import Trials
from lowfar.scale.dask import Cluster
from lowfar.scale.pairs.all_pairs import MOST_HELD, AllPairs, needs_rows
from lowfar.scale.pairs.gallery import Gallery
from lowfar.scale.pairs.gallery_splits import check_apart, read_galleries
from lowfar.scale.pairs.pair_trials import pair_trials, probe_trials
from lowfar.scale.runners import Runner, Threads

#: From this many pairs they are counted, if the job allows that.
COUNTED_FROM = 1_000_000
#: Each holds a block.
_MOST_THREADS = 12
#: The other input options describe a table or a list of trials, of which there is none.
_APPLICABLE = {
    *EmbeddingOptions.declared().keys() - {"enrol"},
    *("identity", "label", "by_position", "where", "split", "missing"),
    *("encoding", "sheet", "stream", "scheduler"),
}


def read_all_pairs(tables: Sequence[Table], request: Request, obstacle: object | None) -> Trials:
    """An ``obstacle`` needs every pair as a row."""
    _check_options(options := request.options, tables)
    galleries, job = read_galleries(request)
    is_counted = _is_counted(sum(gallery.pairs for gallery in galleries), options, obstacle)
    sides = [pair_trials(_all_pairs(x, options), job, is_counted=is_counted) for x in galleries]
    trials = _together(sides, galleries, job)
    trials.all_pairs.held_out = trials.validation and trials.validation.all_pairs
    return trials


def read_searches(tables: Sequence[Table], request: Request, asked: GalleryOptions) -> Trials:
    """A trial for each of the embeddings, which search the gallery or else each other."""
    _check_options(options := request.options, tables)
    (galleries, job), enrolled = read_galleries(request), None
    if asked.gallery:
        identity = options.identity if asked.gallery_identity is None else asked.gallery_identity
        own = replace(options, embeddings=asked.gallery, identity=identity, where=(), split="none")
        (enrolled,), _job = read_galleries(Request(own))
        for probes in galleries:
            check_apart(probes, enrolled)
    sides = [probe_trials(x, enrolled, job, _runner(options)) for x in galleries]
    return _together(sides, galleries, job)


def _together(sides: Sequence[Trials], galleries: Sequence[Gallery], job: Job) -> Trials:
    """The test trials, with those of any validation gallery."""
    trials = replace(sides[0], notes=(*sides[0].notes, *job.notes))
    names = (gallery.identity.unique() for gallery in galleries)
    return with_validation(trials, sides[1], *names) if sides[1:] else trials


def scored_pairs(options: InputOptions, with_labels: bool) -> Iterator[pl.DataFrame]:
    """Every pair with its score, block by block."""
    _check_options(options, ())
    (gallery,), _job = read_galleries(Request(replace(options, split="none")))
    ids, identities = gallery.ids, gallery.identities
    for x in _all_pairs(gallery, options).each_block():
        scores = orient(x.scores, gallery.higher_means).astype(float)
        pairs = pl.select(enrol=ids[x.first], test=ids[x.second], score=scores)
        if with_labels:
            pairs = pairs.with_columns(label=identities[x.first] == identities[x.second])
        yield pairs


def _all_pairs(gallery: Gallery, options: InputOptions) -> AllPairs:
    if gallery.mated_pairs > MOST_HELD:
        raise InputError(
            "too_many_mated_pairs",
            "{place} makes {pairs:,} pairs of one identity, and the limit is {limit:,}. Check that "
            "{--identity} gives identities and not a condition, or keep fewer vectors of each.",
            place=Place(gallery.name),
            pairs=gallery.mated_pairs,
            limit=MOST_HELD,
        )
    return AllPairs(gallery, _runner(options), is_clustered=not several(options.cluster))


def _runner(options: InputOptions) -> Runner:
    return Threads(most=_MOST_THREADS) if options.scheduler is None else Cluster(options.scheduler)


def _check_options(options: InputOptions, tables: Sequence[Table]) -> None:
    given = options.given()
    if tables or "embeddings" not in given:
        raise InputError(
            "identity_without_embeddings",
            "{--identity} labels the pairs of some vectors. Give those with {--embeddings}, and no "
            "score file.",
        )
    if options.higher_means == ("negative" if options.distance == "euclidean" else "positive"):
        del given["higher_means"]
    if several(options.cluster) == ["none"]:  # The sources are the identities, or there are none.
        del given["cluster"]
    options.refuse(*given.keys() - _APPLICABLE, beside="identity")


def _is_counted(pairs: int, options: InputOptions, obstacle: object | None) -> bool:
    if options.stream is False:
        return False
    is_asked = bool(options.stream) or options.scheduler is not None
    if obstacle and (is_asked or pairs > MOST_HELD):
        raise needs_rows(pairs, obstacle)
    return not obstacle and (is_asked or pairs >= COUNTED_FROM)
