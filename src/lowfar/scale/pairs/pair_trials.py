"""A gallery's trials: a row for each pair, for each stratum of counted pairs, or for each probe."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from lowfar.core.arrays import Array
from lowfar.core.direction import orient
from lowfar.reading.trials.job import Job
from lowfar.reading.trials.searches import with_searches
from lowfar.reading.trials.table import Account, ColumnUse, InputFile, Sources, System, Trials
from lowfar.scale.pairs.all_pairs import AllPairs
from lowfar.scale.pairs.gallery import Gallery
from lowfar.scale.pairs.scoring import Pairs
from lowfar.scale.pairs.searching import search
from lowfar.scale.runners import Runner
from lowfar.wording.language import Phrase

_IDS, _SIDES = ("enrol", "test"), ("enrol_identity", "test_identity")
_LABELS = pl.Series("label", ["nontarget", "target"])


def pair_trials(all_pairs: AllPairs, job: Job, *, is_counted: bool) -> Trials:
    gallery, conditions = all_pairs.gallery, all_pairs.kinds.conditions
    if is_counted:
        strata, sides = np.flatnonzero(all_pairs.sizes), []
        scores = np.full(len(strata), np.nan, np.float32)  # A stratum has no one score.
    else:
        pairs = Pairs.joined(list(all_pairs.each_block()))
        strata, scores = all_pairs.strata_of(pairs), pairs.scores
        sides = [pairs.first, pairs.second]
    all_pairs.row_strata = strata
    own = {"label": _LABELS[strata % 2]}
    if job.request.keep_ids:
        own |= zip(_IDS, map(gallery.ids.gather, sides), strict=False)
    # The vectors may have a column that is called the same.
    roles = {role: f"pair {role}" if role in conditions else role for role in own}
    columns = [own[role].alias(name) for role, name in roles.items()]
    return replace(
        _trials(gallery, job, _IDS, _SIDES, sides, scores, gallery.pairs),
        is_positive=strata % 2 == 1,
        columns=pl.DataFrame([*columns, *(condition[strata // 2] for condition in conditions)]),
        roles=roles,
        id_columns=tuple(roles.values())[1:],
        inputs=(_input(gallery, gallery.pairs, Phrase("all pairs")),),
        strata=strata if is_counted else None,
        repeats=all_pairs.sizes[strata] if is_counted else None,
        all_pairs=all_pairs,
    )


def probe_trials(probes: Gallery, enrolled: Gallery | None, job: Job, runner: Runner) -> Trials:
    """With none ``enrolled``, each probe searches all the others."""
    both, count = probes.followed_by(enrolled) if enrolled else probes, len(probes)
    searched = np.arange(count if enrolled else 0, len(both))
    searches = search(both, np.arange(count), searched, runner)
    trials = replace(
        _trials(probes, job, ["probe"], ["identity"], [searches.probes], searches.top, count),
        columns=pl.DataFrame({"probe": probes.ids} | probes.columns.to_dict()),
        id_columns=("probe",),
        inputs=tuple(_input(x, len(x)) for x in (probes, enrolled) if x),
    )
    return with_searches(trials, [searches], np.array([len(enrolled) if enrolled else count - 1]))


def _input(gallery: Gallery, rows: int, *read_as: Phrase) -> InputFile:
    path = next(iter(gallery.files), None)
    return InputFile(gallery.name, path, rows, (*read_as, *gallery.steps))


def _trials(
    gallery: Gallery,
    job: Job,
    ids: Sequence[str],
    sources: Sequence[str],
    sides: Sequence[Array],
    scores: Array,
    count: int,
) -> Trials:
    """What pairs and probes have in common. ``sides`` are the vectors of each row."""
    conditions, sources = gallery.columns, () if job.options.cluster else tuple(sources)
    own = dict.fromkeys(ids, "id") | {"score": "score", "label": "label"}
    asked = dict.fromkeys(sources, "source") | dict.fromkeys(conditions.columns, "condition")
    uses = [ColumnUse(gallery.name, name, role, "name") for name, role in own.items()]
    uses += [ColumnUse(gallery.name, name, role, "option") for name, role in asked.items()]
    codes = tuple(gallery.identities[side] for side in sides)
    return Trials(
        is_positive=np.zeros(len(scores), dtype=bool),
        systems=(System("score", orient(scores, gallery.higher_means), column="score"),),
        sources=Sources(sources, codes, gallery.identity.unique().sort()) if sources else None,
        columns=conditions,
        by=job.asked.by,
        kept=job.asked.kept,
        conditions=tuple(conditions.columns),
        cluster_given=True,
        where=job.asked.lasting_filter(),
        account=Account(tuple(uses), count, count),
        positive=_LABELS[1],
        negative=_LABELS[0],
        field="verification",
    )
