"""Trials and settings in, the threshold to deploy out."""

from dataclasses import replace

from lowfar.core.direction import Direction
from lowfar.core.errors import InputError
from lowfar.core.scores import Scores
from lowfar.decisions.deployed import DeployedThreshold, GroupKey, group_name
from lowfar.decisions.rules import DEFAULT_CAP, apply_rule, check_one_cap
from lowfar.decisions.threshold import Threshold
from lowfar.evaluation import remarks
from lowfar.evaluation.deploying.groups import refuse_shared_class
from lowfar.evaluation.groups.cells import POOLED, Cell, group_trials
from lowfar.evaluation.operating_points import refuse_flagging_unscored
from lowfar.evaluation.ranking import Ranking, checked_ranking
from lowfar.evaluation.request.settings import Settings
from lowfar.reading.trials.table import Trials
from lowfar.scale.load_or_stream import settled, stream_of


def find_threshold(
    trials: Trials, settings: Settings, direction: Direction | None
) -> DeployedThreshold:
    """One system's threshold, or one for each group: on the validation trials, if there are any."""
    _check_one_system(trials, settings)
    check_one_cap(settings.rule or "certified", settings.caps)
    used = trials.validation or trials
    cells, by = [POOLED], used.by
    if by:
        grouping = group_trials(used, by)
        refuse_shared_class(grouping)
        cells, by = grouping.cells, grouping.columns

    def choose() -> dict[GroupKey, Threshold]:
        return _for_each_group(checked_ranking(used, 0, direction), cells, settings)

    chosen = settled(stream_of(trials), choose)
    for threshold in chosen.values():
        refuse_flagging_unscored(threshold, trials)
    notes = (*trials.notes, *remarks.on_test_rows(trials))
    described = {
        key: replace(
            threshold,
            system=trials.systems[0].name,
            chosen_on="validation" if trials.validation else "all",
            positive=trials.positive,
            clusters=trials.sources.columns if trials.sources else (),
            notes=notes,
            calibration=settings.calibration.fingerprint if settings.calibration else None,
            inputs=(*(file.path for file in trials.inputs if file.path), *settings.stored_paths),
        )
        for key, threshold in chosen.items()
    }
    return DeployedThreshold(by, described)


def _check_one_system(trials: Trials, settings: Settings) -> None:
    if settings.options.over is not None:
        raise InputError(
            "threshold_over_runs",
            "Each run has scores on its own scale, so no one threshold serves them all. Select "
            "the run to deploy with {--where}, or give each its own with {--by:{column}}.",
            column=settings.options.over,
        )
    if trials.systems[0].is_decision:
        raise InputError(
            "threshold_of_decisions",
            "{name!r} holds decisions, which have no threshold. Name a column of scores with "
            "{--score}.",
            name=trials.systems[0].name,
        )
    if len(trials.systems) > 1:
        raise InputError(
            "threshold_of_several_systems",
            "A threshold is chosen for one system, but got {names!r}. Give one file, or name one "
            "column, as in {--score:{first}}.",
            names=[system.name for system in trials.systems],
            first=trials.systems[0].name,
        )


def _for_each_group(
    ranking: Ranking, cells: list[Cell], settings: Settings
) -> dict[GroupKey, Threshold]:
    chosen, refused = {}, {}
    for cell in cells:
        try:
            chosen[tuple(cell.group.values())] = _by_rule(ranking.of_cell(cell), settings)
        except InputError as error:
            if cell is POOLED:
                raise
            refused[group_name(cell.group)] = error
    for first, cause in refused.items():
        raise InputError(
            "group_too_small",
            "No threshold can be chosen for {count:# group|# groups}: {groups!r}. For {first}: "
            "{cause}",
            count=len(refused),
            groups=list(refused),
            first=first,
            cause=cause,
        )
    return chosen


def _by_rule(scores: Scores, settings: Settings) -> Threshold:
    cap = settings.caps[0] if settings.caps else DEFAULT_CAP
    rule = settings.rule or "certified"
    return apply_rule(scores, rule, cap, settings.confidence, settings.seed).remembering(scores)
