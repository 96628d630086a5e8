"""Tables and settings in, findings out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from lowfar.core.classes import label_key
from lowfar.core.direction import Direction
from lowfar.core.errors import InputError, listing
from lowfar.core.notes import Note
from lowfar.decisions.calibration import Calibration
from lowfar.decisions.rules import DEFAULT_CAP, apply_rule, check_one_cap
from lowfar.decisions.threshold import Threshold
from lowfar.evaluation import remarks
from lowfar.evaluation.calibrating import calibrated
from lowfar.evaluation.choices import refuse_flagging_unscored
from lowfar.evaluation.comparisons import comparable, compare_all
from lowfar.evaluation.covers import Covers
from lowfar.evaluation.findings import Findings, SystemFindings
from lowfar.evaluation.gates import check_gate
from lowfar.evaluation.groups import (
    Grouping,
    TooManyGroupsError,
    group_trials,
    has_three_classes,
    make_up,
)
from lowfar.evaluation.ranking import checked_ranking
from lowfar.evaluation.settings import Settings
from lowfar.evaluation.system import evaluate_system
from lowfar.reading.options import InputOptions, Table
from lowfar.reading.read import read_trials
from lowfar.reading.request import Request
from lowfar.reading.trials import Trials
from lowfar.scale.choice import read_or_stream, settled, stream_of

_CONDITION_ROLES = ("carrier", "algorithm", "rate", "attack")
_MAX_AUTOMATIC_GROUPS = 40


def load(
    tables: Sequence[Table], options: InputOptions, settings: Settings
) -> tuple[Trials, InputOptions]:
    """Read the trials and calibrate them. Returns the options that then describe their scores."""
    calibration, saved = settings.calibration, settings.given.saved if settings.given else None
    if saved and saved.calibration != (calibration.fingerprint if calibration else None):
        raise InputError(
            "The threshold was chosen on calibrated scores. Give the same --calibration file."
            if saved.calibration
            else "The threshold was chosen on raw scores. Drop --calibration, or choose it again."
        )
    if stored := calibration or saved:
        if options.higher_means not in (None, stored.higher_means):
            raise InputError(
                f"The saved file is for --higher-means {stored.higher_means}, and cannot be "
                f"applied with --higher-means {options.higher_means}."
            )
        options = replace(options, higher_means=stored.higher_means)
    if calibration and calibration.named_columns and len(tables) == 1 and not options.score:
        options = replace(options, score=calibration.systems)
    read = partial(
        read_trials,
        by=settings.by,
        keep_ids=settings.lists_outcomes,
        three_classes=settings.takes_three_classes,
    )
    request = Request(options, settings.by, settings.lists_outcomes)
    trials = read_or_stream(tables, request, read, settings.obstacle_to_streaming)
    _check_same_positive(trials, calibration or saved)
    if calibration is None:
        return trials, options
    trials = calibrated(trials, calibration, rejects=options.missing == "reject")
    return trials, replace(options, higher_means="positive")


def _check_same_positive(trials: Trials, stored: Calibration | Threshold | None) -> None:
    if stored and stored.positive and label_key(stored.positive) == label_key(trials.negative):
        raise InputError(
            f"The saved file detects {stored.positive}, which here is the negative class. "
            f"Give --positive {stored.positive}."
        )


def find(trials: Trials, settings: Settings, direction: Direction | None) -> Findings:
    """Evaluate every system. With no ``direction``, scores that look reversed are refused."""
    return settled(stream_of(trials), partial(_find, trials, settings, direction))


def _find(trials: Trials, settings: Settings, direction: Direction | None) -> Findings:
    higher_means = direction or "positive"
    if settings.compares:
        trials = comparable(settings, trials)
    conditions, notes = _conditions(trials)
    groupings = [group_trials(trials, trials.by)] if trials.by else []
    if settings.breaks_down:
        groupings = _automatic(trials, conditions)
        notes += _left_out(conditions, groupings)
    decides = settings.asks_for_decisions or trials.validation is not None
    cover_id = trials.roles.get("cover_id")
    covers = Covers(trials, cover_id) if cover_id and decides else None

    systems: list[SystemFindings] = []
    for index in range(len(trials.systems)):
        test = checked_ranking(trials, index, direction, settings.walked_classes)
        held_out = trials.validation
        validation = checked_ranking(held_out, index, direction) if held_out else None
        systems.append(evaluate_system(settings, test, validation, groupings, covers))
        notes += remarks.system_notes(settings, trials, systems[-1])
    comparisons, compared_notes = (
        compare_all(settings, trials, systems, groupings, higher_means)
        if settings.compares
        else ([], [])
    )
    shares = [share for found in conditions for share in make_up(trials, found)]
    return Findings(
        settings=settings,
        signature=remarks.signature(settings, trials, higher_means),
        inputs=(*trials.inputs, *(settings.verifier.inputs if settings.verifier else ())),
        positive=trials.positive,
        negative=trials.negative,
        field=settings.preset.field if settings.preset else trials.field,
        higher_means=higher_means,
        weighted=trials.weights is not None,
        trials=_class_sizes(trials),
        validation_trials=_class_sizes(trials.validation) if trials.validation else None,
        cluster_columns=trials.sources.columns if trials.sources else (),
        roles=trials.roles,
        stream=stream_of(trials),
        make_up=tuple(shares),
        systems=tuple(systems),
        comparisons=tuple(comparisons),
        gates=tuple(
            check_gate(need, system) for system in systems for need in settings.requirements
        ),
        notes=tuple(remarks.distinct(trials.notes, notes, compared_notes)),
    )


def find_threshold(trials: Trials, settings: Settings, direction: Direction | None) -> Threshold:
    """Choose one system's threshold: on the validation trials, if there are any."""
    if len(trials.systems) > 1 or trials.systems[0].is_decision:
        raise InputError(
            "A threshold is chosen for one column of scores, but got "
            f"{listing(system.name for system in trials.systems)}. Name one with --score."
        )
    rule = settings.rule or "certified"
    check_one_cap(rule, settings.caps)
    used = trials.validation or trials
    cap = settings.caps[0] if settings.caps else DEFAULT_CAP

    def choose() -> Threshold:
        scores = checked_ranking(used, 0, direction).pooled
        chosen = apply_rule(scores, rule, cap, settings.confidence, settings.seed)
        refuse_flagging_unscored(chosen, trials)
        return chosen

    return replace(
        settled(stream_of(trials), choose),
        system=trials.systems[0].name,
        chosen_on="validation" if trials.validation else "all",
        positive=trials.positive,
        clusters=trials.sources.columns if trials.sources else (),
        notes=(*trials.notes, *remarks.on_test_rows(trials)),
        calibration=settings.calibration.fingerprint if settings.calibration else None,
        inputs=(*(file.path for file in trials.inputs if file.path), *settings.stored_paths),
    )


def _conditions(trials: Trials) -> tuple[list[Grouping], list[Note]]:
    """A grouping for each column with a known role."""
    groupings, notes = [], []
    for column in (trials.roles[role] for role in _CONDITION_ROLES if role in trials.roles):
        try:
            groupings.append(
                group_trials(trials, [column], _MAX_AUTOMATIC_GROUPS, shares_nontargets=False)
            )
        except TooManyGroupsError:
            if column not in trials.by:
                template = "{column} has too many values for a short breakdown; ask with --by."
                notes.append(Note("many_groups", template, {"column": column}))
    return groupings, notes


def _automatic(trials: Trials, conditions: list[Grouping]) -> list[Grouping]:
    """The conditions that vary, and algorithm by rate if both do."""
    if "attack" in trials.roles and has_three_classes(trials):
        conditions = [group_trials(trials, found.columns) for found in conditions]
    varying = {found.columns[0]: found for found in conditions if _is_telling(found)}
    cross = [trials.roles.get(role, "") for role in ("algorithm", "rate")]
    crossed = [group_trials(trials, cross)] if all(name in varying for name in cross) else []
    return [*varying.values(), *crossed]


def _left_out(conditions: list[Grouping], shown: list[Grouping]) -> Iterator[Note]:
    for found in conditions:
        if len(found.cells) > 1 and all(found.columns != other.columns for other in shown):
            template = (
                "{column} is not broken down, as most of its groups lack a class. Look for stray "
                "empty cells in it, with --by."
            )
            yield Note("incomplete_groups", template, {"column": found.columns[0]})


def _is_telling(grouping: Grouping) -> bool:
    """There are several groups, and at least half of them have both classes."""
    complete = sum(not (c.positives.is_empty or c.negatives.is_empty) for c in grouping.cells)
    return 1 < len(grouping.cells) <= 2 * complete


def _class_sizes(trials: Trials) -> tuple[int, int]:
    return trials.count(trials.is_positive), trials.count(~trials.is_positive)
