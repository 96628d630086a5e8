"""Trials and settings in, the threshold to deploy out."""

from collections import defaultdict
from dataclasses import replace
from functools import partial

from lowfar.core.errors import InputError
from lowfar.core.notes import Note
from lowfar.core.rates import percent
from lowfar.core.scores import Point, Scores
from lowfar.decisions.deployed import DeployedThreshold, GroupKey, group_name
from lowfar.decisions.rules import DEFAULT_CAP, cap_among, check_one_cap, empirical_risk
from lowfar.decisions.threshold import Threshold
from lowfar.decisions.verdicts import Usefulness, usefulness
from lowfar.evaluation import remarks
from lowfar.evaluation.deploying.saved import made_from
from lowfar.evaluation.groups.grouping import Grouping, group_trials
from lowfar.evaluation.groups.threshold_cells import for_each_group, refuse_shared_class
from lowfar.evaluation.judging.bad_sources import source_names
from lowfar.evaluation.measuring.ranking import checked_ranking
from lowfar.evaluation.operating_points import beside_other_rules, by_rule, refuse_flagging_unscored
from lowfar.evaluation.request.decision_scores import holds_decisions
from lowfar.evaluation.request.settings import Settings
from lowfar.inference.clustered.effective_size import DominantSource, dominant_source
from lowfar.inference.estimate import estimate_all
from lowfar.metrics.definition import Metric
from lowfar.reading.trials.table import Trials
from lowfar.scale.load_or_stream import stream_of
from lowfar.scale.replay import replayed
from lowfar.wording.language import Flag

_SCORES_ARE_DECISIONS = Note(
    "scores_are_decisions",
    "The scores are only 0 and 1. Those are decisions, which leave no threshold to choose. Use the "
    "detector's raw scores.",
)
_OF_NO_USE: dict[Usefulness, Note] = {
    "unproven": Note(
        "use_unproven", "Positives are not surely {@flagged} more often than negatives."
    ),
    "nothing": Note(
        "detects_nothing",
        "This threshold {@detects} nothing useful: positives are {@flagged} about as often as "
        "negatives. Loosen the cap, or improve the detector.",
    ),
}


def find_threshold(trials: Trials, settings: Settings) -> DeployedThreshold:
    """One system's threshold, or one for each group: on the validation trials, if there are any."""
    shared = made_from(trials, settings.options)
    _check_one_system(trials)
    check_one_cap(settings.rule, [*settings.caps, *([DEFAULT_CAP] if settings.budget else [])])
    used = trials.validation or trials
    bands = {used.name_of(column): edges for column, edges in settings.bands.items()}
    refuse_shared_class(grouping := group_trials(used, used.by, bands=bands))
    choose = partial(_for_each_group, used, grouping, settings)
    chosen, notes = replayed(stream_of(trials), choose)
    for threshold in chosen.values():
        refuse_flagging_unscored(threshold, trials)
    if used.strata is None and holds_decisions(used.systems[0]):
        notes.insert(0, _SCORES_ARE_DECISIONS)
    if budget := settings.budget:
        template = (
            "That cap keeps the reviews within {reviews:,.10g} a day, of {volume:,.10g} trials "
            "with {share} positive."
        )
        values = {"reviews": budget.reviews, "volume": budget.volume}
        notes.append(Note("budget", template, {**values, "share": percent(budget.prevalence)}))
    if used.account.gallery:
        template = (
            "The threshold is for each probe's best score in a gallery of {size:,}. A larger "
            "gallery gives more false matches, so choose it again as the gallery grows."
        )
        notes.append(Note("for_gallery", template, {"size": used.account.gallery}))
    notes += [*trials.notes, *remarks.on_test_rows(trials)]
    shared |= {
        "system": trials.systems[0].name,
        "column": trials.systems[0].column,
        "gallery": used.account.gallery,
        "chosen_on": "validation" if trials.validation else "all",
        "negative": trials.negative,
        "source_names": source_names(trials),
        "clusters": trials.sources.columns if trials.sources else (),
        "calibration": settings.calibration,
        "calibration_fingerprint": settings.calibration and settings.calibration.fingerprint,
        "inputs": (*shared["inputs"], *settings.stored_paths),
    }
    described = {
        key: replace(own, notes=(*notes, *own.notes), **shared) for key, own in chosen.items()
    }
    return DeployedThreshold(grouping.columns, described, grouping.edges)


def _check_one_system(trials: Trials) -> None:
    names = [system.name for system in trials.systems]
    if len(names) > 1 or trials.systems[0].is_decision:
        column = trials.stacked_by
        raise InputError(
            "threshold_of_several_systems",
            "A threshold is chosen for one system's scores, but got {names!r}. Give one file, and "
            "select the system with {option}.",
            names=names,
            option=Flag("--where", f"{column}={names[0]}") if column else Flag("--score"),
        )


def _for_each_group(
    trials: Trials, grouping: Grouping, settings: Settings
) -> tuple[dict[GroupKey, Threshold], list[Note]]:
    """The thresholds, and notes on what they do there."""
    ranking, by_use, dominant = checked_ranking(trials, 0), defaultdict(list), []
    samples = [(cell.group, ranking.of_cell(cell.once(trials))) for cell in grouping.cells]
    chosen = for_each_group(samples, partial(_chosen_on, settings=settings))
    for (group, scores), own in zip(samples, chosen.values(), strict=True):
        rates = ((scores, Metric.of(rate), own.value) for rate in ("tpr", "fpr"))
        use = usefulness(*estimate_all(rates, confidence=settings.confidence))
        by_use[use].append(group_name(group))
        if sources := trials.sources:
            found = _dominant_sources(scores, own, settings)
            dominant += [(x.error, sources.names[x.code]) for x in found if x]
    notes = [_for_groups(note, by_use[use]) for use, note in _OF_NO_USE.items() if by_use[use]]
    return chosen, [*notes, *remarks.naming_sources(dominant)]


def _chosen_on(scores: Scores, settings: Settings) -> Threshold:
    cap = next(iter(settings.caps), None)
    if given := settings.given:
        # A cap is only what the user's own threshold is to be judged against.
        point = Point(given.value, scores.at(given.value))
        cap = cap and cap_among(scores.negatives, cap)
        return Threshold.at(point, scores, "given", cap).remembering(scores)
    cap = None if settings.budget else cap or DEFAULT_CAP
    own = by_rule(settings, scores, cap).remembering(scores)
    own = beside_other_rules(settings, scores, cap, own)
    if own.rule != "empirical" or own.cap is None:
        return own
    template = "It is empirical: such a threshold breaks the cap about {risk:.0%} of the time."
    risk = min(empirical_risk(scores, own.cap), 0.99)
    return replace(own, notes=(Note("empirical", template, {"risk": risk}),))


def _for_groups(note: Note, names: list[str]) -> Note:
    values = {"groups": names, "cause": note}
    return Note(note.code, "For {groups!r}: {cause}", values) if any(names) else note


def _dominant_sources(
    scores: Scores, own: Threshold, settings: Settings
) -> list[DominantSource | None]:
    cuts, classes = [own.value], ["negatives", "positives"]
    if own.cap and not settings.given:
        # A cautious threshold may leave too few errors to show the source that drove it there.
        cuts.append(by_rule(settings, scores, own.cap, "empirical").value)
        classes = [own.cap.trials]
    return [dominant_source(scores, scores.lowest_flagged(cut), tuple(classes)) for cut in cuts]
