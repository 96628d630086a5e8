"""Searches of a gallery as trials, one for each probe. Their FPR is the FPIR, and TPR the TPIR."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from lowfar.core.arrays import Array, Mask
from lowfar.core.classes import MATED, NON_MATED
from lowfar.core.direction import orient
from lowfar.core.notes import Note
from lowfar.metrics.identification import Searches
from lowfar.reading.trials.checks.leaks import leak
from lowfar.reading.trials.table import Trials


def with_searches(probes: Trials, searches: Sequence[Searches], sizes: Array) -> Trials:
    """``probes`` has a row for each, and ``sizes`` are those of the galleries that they search."""
    systems = (
        replace(x, values=orient(y.decisive, y.higher_means), scored=None, ranks=y.outranked_by + 1)
        for x, y in zip(probes.systems, searches, strict=True)
    )
    return replace(
        probes,
        is_positive=searches[0].has_mate,
        systems=tuple(systems),
        account=replace(probes.account, gallery=int(sizes.min())),
        positive=MATED,
        negative=NON_MATED,
        field="identification",
        notes=(gallery_note(searches[0].has_mate, sizes), *probes.notes),
    )


def with_validation(trials: Trials, held_out: Trials, ours: pl.Series, theirs: pl.Series) -> Trials:
    """``ours`` and ``theirs`` name the sources of each, and any that they share is a leak."""
    shared = ours.filter(ours.is_in(theirs.implode())).sort()
    notes = (*trials.notes, *leak("sources", len(shared), shared[:6]))
    return replace(trials, validation=held_out, notes=notes)


def gallery_note(has_mate: Mask, sizes: Array) -> Note:
    """A rank or an FPIR means little without the size of the gallery."""
    counts = {"mated": int(has_mate.sum()), "others": int((~has_mate).sum())}
    if sizes.min() == sizes.max():
        template = (
            "{mated:# probe|# probes} with a mate and {others:,} without each search a gallery "
            "of {size:,}."
        )
        return Note("gallery", template, {**counts, "size": int(sizes.max())})
    template = (
        "The probes ({mated:,} with a mate, {others:,} without) were scored against "
        "{least:,} to {most:,} models each. A rank among few is easy: to compare with "
        "other results, score every probe against the whole gallery."
    )
    values = {**counts, "least": int(sizes.min()), "most": int(sizes.max())}
    return Note("uneven_galleries", template, values)
