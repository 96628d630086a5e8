"""Tables to trials, as the settings and any saved threshold or calibration require."""

from collections.abc import Sequence
from dataclasses import replace

from lowfar.core.notes import Note
from lowfar.core.questions import ask
from lowfar.evaluation.asking import open_questions
from lowfar.evaluation.deploying.saved import Saved
from lowfar.evaluation.groups.bands import column_of
from lowfar.evaluation.request.calibrating import calibrated
from lowfar.evaluation.request.decision_scores import without_needless_decisions
from lowfar.evaluation.request.each_system import with_directions
from lowfar.evaluation.request.settings import Settings
from lowfar.evaluation.spoofing.track_two import track_two_options, with_parts_joined
from lowfar.evaluation.units.asked import asked_unit, unit_clash
from lowfar.evaluation.units.carrying import check_negatives_are_left
from lowfar.evaluation.units.step import read_units
from lowfar.options.declaration import Table, several
from lowfar.options.inputs import InputOptions
from lowfar.reading.schema.request import Request
from lowfar.reading.trials.table import Trials
from lowfar.wording.language import Flag, Phrase


def load(tables: Sequence[Table], settings: Settings, *, describes: bool = False) -> Trials:
    """The trials, as they are to be ranked.

    An open question stops the run, unless the caller only ``describes`` and no promise is wanted.
    """
    options, saved = (
        InputOptions.taken_from(settings.options),
        Saved(settings.saved, settings.calibration),
    )
    if settings.options.gallery:
        options = replace(options, embeddings=settings.options.embeddings)
    options = saved.as_saved(options)
    trials = settings.protocol.applied_to(_read(tables, options, settings, saved))
    saved.check_classes(trials)
    trials = without_needless_decisions(trials, settings)
    if settings.calibration:
        trials = calibrated(trials, settings)
    else:
        trials = with_directions(trials, options.higher_means)
    if settings.identifies:
        from lowfar.evaluation.identification.by_probe import as_searches

        trials = as_searches(trials, settings.saved.common.gallery if settings.saved else None)
    is_judged = settings.chooses or settings.budget or settings.saved or settings.requirements
    promises = bool(is_judged or trials.validation) or not describes
    questions = open_questions(trials, promises=promises)
    if promises:
        ask(*questions)
    return replace(trials, questions=questions)


def _read(
    tables: Sequence[Table], options: InputOptions, settings: Settings, saved: Saved
) -> Trials:
    # Whoever asks for results by a column wants all its values, not just the saved file's.
    shown = {str(column).casefold() for column in settings.by}
    lifted = [(column, value) for column, value in saved.where if column.casefold() in shown]
    named = set(map(column_of, several(settings.options.by)))
    rows = set(map(column_of, several(settings.options.rows)))
    keep = [*settings.threshold_by, *settings.protocol.equalise]
    joined = settings.attributes.named([*settings.by, *keep]) if settings.attributes else {}
    by = [column for column in settings.by if column not in joined]
    laid_out = [column for column in by if column not in named]
    protocol = settings.protocol
    may_have_spoofs = bool(
        protocol.three_class_metrics
        or (protocol.verifier and not settings.metrics)
        or any(x.contrast or x.needs_three_classes for x in settings.reductions)
    )
    of_track_two = track_two_options(tables, options) if may_have_spoofs else None
    # All pairs of a gallery search it without ids.
    is_all_pairs = options.identity is not None and not options.key_tables
    searches = settings.identifies or any(x.identifies for x in settings.foreseen_metrics)
    needs_ids = searches and not is_all_pairs
    request = Request(
        of_track_two or options,
        by=by,
        layout={
            "--rows": [column for column in laid_out if column in rows],
            "--columns": [column for column in laid_out if column not in rows],
        },
        keep=[column for column in keep if column not in joined],
        keep_ids=bool(settings.options.outcomes) or needs_ids or settings.paired,
        three_classes=may_have_spoofs,
        needs_negatives=settings.given is None,
        remembered=saved.remembered(len(tables), (x for x in saved.where if x not in lifted)),
    )
    unit = asked_unit(options, settings.options.preset, saved)
    if unit and unit.hop and settings.deployments:
        raise unit_clash(Flag("--prevalence"), unit)
    thresholds = [given.value for given in settings.thresholds]
    thresholds += [x.value for x in saved.deployed.thresholds.values()] if saved.deployed else []
    if settings.identifies and is_all_pairs:
        from lowfar.scale.pairs.load_or_count import read_searches

        trials = read_searches(tables, request, settings.options)
    else:
        of_scores = (x.definition for x in settings.named_metrics if not x.definition.of_decisions)
        is_whole = any(definition.shape != "cap" for definition in of_scores)
        obstacle = _obstacle_to_streaming(settings, needs_ids=needs_ids)
        trials = read_units(tables, request, obstacle, unit, thresholds, is_whole=is_whole)
    if unit and settings.given is None and all(cap.error == "fpr" for cap in settings.caps):
        check_negatives_are_left(trials)
    if of_track_two:
        trials = with_parts_joined(trials)
    if settings.attributes:
        trials = settings.attributes.joined(trials, joined, settings.bands)
    if not lifted:
        return trials
    note = Note(
        "saved_filter_lifted",
        "The saved file was made from trials with {conditions} only. With {--by}, these results "
        "include the others.",
        {"conditions": [f"{column}={value}" for column, value in lifted]},
    )
    return replace(trials, notes=(*trials.notes, note))


def _obstacle_to_streaming(settings: Settings, *, needs_ids: bool) -> object | None:
    """What cannot be had from a streamed table, for a message."""
    protocol = settings.protocol
    picks_by_labels = protocol.three_class_metrics and not settings.metrics
    obstacles = {
        Phrase("a paired comparison"): settings.compares,
        Flag("--calibration"): settings.calibration,
        Flag("--attributes"): settings.attributes,
        Flag("--paired"): settings.paired,
        Flag("--outcomes"): settings.options.outcomes,
        Flag("--max-reviews"): settings.budget,
        Phrase("a threshold for each group"): settings.threshold_by,
        Phrase("a metric of target, nontarget and spoof trials"): settings.needs_three_classes,
        Phrase("identification"): needs_ids,
        "tpr_held_out": any(found.held_out_cap is not None for found in settings.reductions),
        Flag("--equalise"): protocol.equalise,
        Flag("--preset"): protocol.folds or protocol.partitions or picks_by_labels,
    }
    return next((name for name, applies in obstacles.items() if applies), None)
