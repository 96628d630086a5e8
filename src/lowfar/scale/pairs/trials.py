"""Embeddings and identities in, trials out: loaded like any table if few, and else counted."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lowfar.core.errors import InputError, Place
from lowfar.options.declaration import Column, Table, several
from lowfar.options.embeddings import EmbeddingOptions
from lowfar.options.inputs import InputOptions
from lowfar.reading.read import load_trials
from lowfar.reading.schema.inputs import resolve_inputs
from lowfar.reading.schema.request import Remembered, Request
from lowfar.reading.sources.source import Source
from lowfar.reading.trials.table import Trials
from lowfar.scale.dask import Cluster
from lowfar.scale.load_or_stream import with_stream
from lowfar.scale.pairs.gallery import Gallery, unmated_blocks
from lowfar.scale.pairs.identities import read_gallery
from lowfar.scale.pairs.source import SIDES, each_stratum, every_pair
from lowfar.scale.pairs.stream import AllPairs
from lowfar.scale.runners import Threads
from lowfar.wording.language import Flag

#: From this many pairs they are counted, if the job allows that.
COUNTED_FROM = 1_000_000
#: The most pairs that are held unasked: the mated ones, or all where the job needs them as rows.
MOST_HELD = 50_000_000
#: Each holds a block.
_MOST_THREADS = 12
#: The other input options describe a table or a list of trials, of which there is none.
_APPLICABLE = {
    *EmbeddingOptions.declared().keys() - {"enrol"},
    *("identity", "where", "cluster", "missing", "encoding", "sheet", "stream", "scheduler"),
}


def read_all_pairs(
    tables: Sequence[Table],
    request: Request,
    obstacle: object | None,
) -> Trials:
    """An ``obstacle`` needs every pair as a row."""
    if tables:
        raise InputError(
            "identity_with_scores",
            "{--identity} is for {--embeddings}, whose pairs it labels. Leave out either the score "
            "files or {--identity}.",
        )
    options = request.options
    all_pairs = _open(options, [*request.by, *request.keep])
    gallery = all_pairs.gallery
    is_counted = _is_counted(gallery, options, obstacle)

    def read(source: Source) -> Trials:
        cluster = SIDES if all_pairs.is_clustered else "none"
        own = replace(request, options=InputOptions(cluster=cluster), remembered=Remembered())
        return load_trials(resolve_inputs([source], own))

    if not is_counted:
        blocks = [None, *unmated_blocks(gallery.identities)]
        strata = [all_pairs.strata_of(all_pairs.pairs_in(block)) for block in blocks]
        all_pairs.row_strata = np.concatenate(strata)
        return replace(read(every_pair(all_pairs)), all_pairs=all_pairs)

    trials = read(each_stratum(all_pairs))
    strata = all_pairs.row_strata
    trials = replace(
        trials,
        sources=trials.sources and replace(trials.sources, names=gallery.identity_names),
        strata=strata,
        repeats=all_pairs.sizes[strata],
        inputs=tuple(replace(file, rows=gallery.pairs) for file in trials.inputs),
        account=replace(trials.account, rows_read=gallery.pairs, rows_used=gallery.pairs),
        all_pairs=all_pairs,
    )
    return with_stream(trials, all_pairs)


def pairs_source(options: InputOptions) -> Source:
    """Every pair with its score, block by block."""
    return every_pair(_open(options, ()))


def _open(options: InputOptions, asked: Sequence[Column]) -> AllPairs:
    _check_options(options)
    gallery = read_gallery(options, [x for x in asked if not _is_none(x)])
    if gallery.mated_pairs > MOST_HELD:
        raise InputError(
            "too_many_mated_pairs",
            "{place} makes {pairs:,} pairs of one identity, and the limit is {limit:,}. Check that "
            "{--identity} gives identities and not a condition, or keep fewer vectors of each.",
            place=Place(gallery.name),
            pairs=gallery.mated_pairs,
            limit=MOST_HELD,
        )
    runner = (
        Threads(most=_MOST_THREADS) if options.scheduler is None else Cluster(options.scheduler)
    )
    return AllPairs(gallery, runner, is_clustered=not several(options.cluster))


def _is_none(column: Column) -> bool:
    return str(column).casefold() == "none"


def _check_options(options: InputOptions) -> None:
    given = InputOptions.taken_from(options).given()
    if "embeddings" not in given:
        raise InputError(
            "identity_without_embeddings",
            "{--identity} labels the pairs of some vectors. Give those with {--embeddings}.",
        )
    if options.higher_means == "positive":
        del given["higher_means"]
    if not all(map(_is_none, several(options.cluster))):
        raise InputError(
            "pairs_cluster",
            "All pairs are clustered by their identities. Leave {--cluster} out, or give "
            "{--cluster:none} to treat the pairs as independent.",
        )
    for name in sorted(given.keys() - _APPLICABLE):
        raise InputError(
            "not_for_all_pairs",
            "{option} does not apply to all pairs of some vectors. Leave it out, or list the "
            "trials in a {--key} in place of {--identity}.",
            option=Flag(InputOptions.declared()[name].flags_for(name)[0]),
        )


def _is_counted(gallery: Gallery, options: InputOptions, obstacle: object | None) -> bool:
    if options.stream is False:
        return False
    is_asked = bool(options.stream) or options.scheduler is not None
    if obstacle and (is_asked or gallery.pairs > MOST_HELD):
        raise InputError(
            "pairs_needed_as_rows",
            "The {pairs:,} pairs cannot be counted block by block with {obstacle}, which needs "
            "them all in memory. To hold them all the same, give {--stream:False}.",
            pairs=gallery.pairs,
            obstacle=obstacle,
        )
    return not obstacle and (is_asked or gallery.pairs >= COUNTED_FROM)
