"""The step from a table of pairs to a trial for each probe. All that follows sees only trials."""

from dataclasses import replace

import numpy as np
import polars as pl

from lowfar.core.errors import InputError
from lowfar.core.notes import Note
from lowfar.evaluation.groups.grouping import POOLED
from lowfar.evaluation.identification.probes import Probes
from lowfar.evaluation.measuring.ranking import checked_ranking
from lowfar.evaluation.request.each_system import with_directions
from lowfar.reading.trials.searches import with_searches, with_validation
from lowfar.reading.trials.table import Trials


def as_searches(trials: Trials, saved_gallery: int | None) -> Trials:
    """Their direction is then settled."""
    if not trials.account.gallery:
        trials = _by_probe(trials)
    if saved_gallery not in (None, trials.account.gallery):
        template = "The threshold was chosen for a gallery of {saved:,}, and this one has {size:,}."
        sizes = {"saved": saved_gallery, "size": trials.account.gallery}
        trials = replace(trials, notes=(*trials.notes, Note("other_gallery", template, sizes)))
    return with_directions(trials, [x.higher_means or "positive" for x in trials.systems])


def _by_probe(pairs: Trials) -> Trials:
    """Scores that look reversed are refused here, since a search that fails has the worst score."""
    systems = [Probes(checked_ranking(pairs, at)) for at in range(len(pairs.systems))]
    first, *others = searches = [probes.searches(POOLED) for probes in systems]
    if not all(
        np.array_equal(x.probes, first.probes) and np.array_equal(x.has_mate, first.has_mate)
        for x in others
    ):
        raise InputError(
            "unlike_searches",
            "The systems did not all score the same probes and their mates. Evaluate each alone.",
        )
    ids = systems[0].ids
    varying = [column.name for column in pairs.columns if not ids.is_of_probes(column)]
    for column in (x for x in pairs.kept.values() if x in varying):
        raise InputError(
            "not_of_probes",
            "A probe's search is one trial, but its pairs have more than one {column}. Group by a "
            "property of the probes.",
            column=column,
        )
    names, probes = (
        ids.names.gather(first.probes),
        pairs.without(varying).subset(ids.rows[first.probes]),
    )
    probes = replace(
        probes,
        sources=ids.sources and replace(ids.sources, codes=first.sources),
        columns=probes.columns.with_columns(names).select(names.name, pl.exclude(names.name)),
        roles={role: x for role, x in probes.roles.items() if role != "label"},
        id_columns=(names.name,),
        # Both sides of a split search one gallery, which is no leak.
        notes=tuple(x for x in pairs.notes if x.code != "leak" or x.values["kind"] != "sources"),
    )
    probes = with_searches(probes, searches, systems[0].gallery_sizes())
    if pairs.validation is None:
        return probes
    held_out = _by_probe(pairs.validation)
    named = (x.sources.names if x.sources else names.clear() for x in (probes, held_out))
    return with_validation(probes, held_out, *named)
