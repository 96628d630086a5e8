"""Scores without labels and a saved file in; counts, drift and the list to review out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from lowfar.core.errors import InputError
from lowfar.core.notes import Note
from lowfar.core.rates import parse_rate
from lowfar.core.units import Unit
from lowfar.decisions.stored import other_systems
from lowfar.evaluation.applying.judged_batch import with_further_column
from lowfar.evaluation.applying.list_codes import COLUMN
from lowfar.evaluation.applying.new_trials import NewTrials
from lowfar.evaluation.applying.review_list import ReviewList
from lowfar.evaluation.applying.tally import Alarms
from lowfar.evaluation.deploying.saved import Saved
from lowfar.evaluation.groups.grouping import sort_key
from lowfar.options.declaration import Table
from lowfar.options.deploying import ApplyOptions
from lowfar.wording.language import Flag

_ABOUT_ALARMS = ("by", "cluster", "prevalence", "require", "sample", "audit")


@dataclass(frozen=True, kw_only=True, repr=False)
class Outcome:
    saved: Saved
    system: str
    trials: int
    #: What a trial is, where it is not a row, and how long recordings last.
    unit: Unit | None
    hours: float | None
    #: ``None`` without a threshold.
    alarms: Alarms | None
    groups: list[Alarms]
    notes: tuple[Note, ...]
    #: The list, in parts. One of every trial is not held, and each call reads the input again.
    listed: Callable[[], Iterator[pl.DataFrame]]


def apply_saved(saved: Saved, tables: Sequence[Table], options: ApplyOptions) -> Outcome:
    """One pass over the batches. Only the trials of a review list are kept."""
    _check_request(saved, tables, options)
    prevalence = options.prevalence
    prevalence = None if prevalence is None else parse_rate(prevalence, Flag("--prevalence"))
    new, review_list = NewTrials(saved, tables, options), ReviewList(options)
    lists_all = options.all or (saved.deployed is None and options.top is None)
    reviews = not lists_all and bool(options.top != 0 or options.audit)
    for batch in new.judged(all_columns=reviews):
        if reviews:
            review_list.add(batch)
    conditions = list(dict.fromkeys(text for table in new.tables for text in table.conditions))
    if not new.counts["judged"]:
        raise InputError(
            "no_trials_to_judge",
            "No trial is left that has a score and passes {conditions}. Give {--where:none} to "
            "judge them all."
            if conditions
            else "There is no trial with a score. Check that the file was written to the end.",
            conditions=conditions,
        )
    alarms, groups = new.counter.results(prevalence) if new.counter else (None, [])

    def every_trial() -> Iterator[pl.DataFrame]:
        for batch in new.judged(all_columns=True):
            table = batch.listed(slice(None))
            yield with_further_column(table, "flagged", batch.flagged) if alarms else table

    def to_review() -> Iterator[pl.DataFrame]:
        if not reviews:  # An empty list still has its columns.
            review_list.add(next(new.judged(all_columns=True)))
        if alarms and saved.deployed:
            yield review_list.for_reviewers(saved.deployed, alarms, groups)
        else:
            yield review_list.ranked().drop(COLUMN)

    notes = _notes(saved, new, conditions, has_drift=bool(alarms and alarms.drift))
    return Outcome(
        saved=saved,
        system="+".join(new.tables[0].systems),
        trials=new.counts["judged"],
        unit=new.unit,
        hours=new.hours or None,
        alarms=alarms,
        groups=sorted(groups, key=lambda found: list(map(sort_key, found.group.values()))),
        notes=tuple({note.message: note for note in notes}.values()),
        listed=every_trial if lists_all else to_review,
    )


def _check_request(saved: Saved, tables: Sequence[Table], options: ApplyOptions) -> None:
    if not (tables or options.embeddings):
        raise InputError("nothing_to_apply_to", "Give the new scores after the saved file.")
    about_alarms = [Flag(f"--{name}") for name in _ABOUT_ALARMS if name in options.given()]
    if saved.deployed is None and about_alarms:
        raise InputError(
            "drift_needs_threshold",
            "The saved file is a calibration, which flags nothing. Drop {options}, or apply a "
            "threshold that was chosen with it.",
            options=about_alarms,
        )
    if options.require and saved.deployed and saved.deployed.common.baseline is None:
        raise InputError(
            "drift_unknown",
            "Drift cannot be judged, as the saved file holds no summary of negatives, so choose "
            "the threshold again with lowfar threshold.",
        )


def _notes(
    saved: Saved, new: NewTrials, conditions: list[str], *, has_drift: bool
) -> Iterator[Note]:
    systems = list(new.tables[0].systems)
    yield from (note for table in new.tables for note in table.notes)
    yield from other_systems(systems, saved.calibration.systems) if saved.calibration else ()
    yield from saved.deployed.notes_for("+".join(systems)) if saved.deployed else ()
    if count := new.counts["where"]:
        template = (
            "Only trials with {conditions} were judged, and {count:# other was|# others were} "
            "not. Give {--where:none} to judge them all."
        )
        yield Note("filtered", template, {"count": count, "conditions": conditions})
    if count := new.counts["unscored"]:
        template = "{count:# trial has|# trials have} no score, and so went unchecked."
        yield Note("unscored", template, {"count": count})
    if has_drift and new.clusters and not all(map(new.source_columns, new.tables)):
        template = (
            "These trials have no {columns}. If they come from fewer sources than the threshold "
            "was chosen on, that alone can look like drift: name their sources with {--cluster}."
        )
        yield Note("sources_unknown", template, {"columns": new.clusters})
