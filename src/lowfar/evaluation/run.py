"""Trials and settings in, findings out."""

from dataclasses import replace
from functools import partial

from lowfar.core.direction import Direction
from lowfar.core.errors import InputError, listing
from lowfar.decisions.rules import DEFAULT_CAP, apply_rule, check_one_cap
from lowfar.decisions.threshold import Threshold
from lowfar.evaluation import remarks
from lowfar.evaluation.comparisons import comparable, compare_all
from lowfar.evaluation.findings import Findings, SystemFindings
from lowfar.evaluation.gates import check_gate
from lowfar.evaluation.groups.cells import group_trials
from lowfar.evaluation.groups.conditions import (
    automatic_groupings,
    known_conditions,
    left_out_notes,
    make_up,
)
from lowfar.evaluation.groups.covers import Covers
from lowfar.evaluation.operating_points import refuse_flagging_unscored
from lowfar.evaluation.ranking import checked_ranking
from lowfar.evaluation.request.settings import Settings
from lowfar.evaluation.system import evaluate_system
from lowfar.reading.trials.table import Trials
from lowfar.scale.load_or_stream import settled, stream_of


def find(trials: Trials, settings: Settings, direction: Direction | None) -> Findings:
    """Evaluate every system. With no ``direction``, scores that look reversed are refused."""
    return settled(stream_of(trials), partial(_find, trials, settings, direction))


def _find(trials: Trials, settings: Settings, direction: Direction | None) -> Findings:
    higher_means = direction or "positive"
    if settings.compares:
        trials = comparable(settings, trials)
    conditions, notes = known_conditions(trials)
    groupings = [group_trials(trials, trials.by)] if trials.by else []
    if settings.breaks_down:
        groupings = automatic_groupings(trials, conditions)
        notes += left_out_notes(conditions, groupings)
    decides = settings.asks_for_decisions or trials.validation is not None
    cover_id = trials.roles.get("cover_id")
    covers = Covers(trials, cover_id) if cover_id and decides else None

    systems: list[SystemFindings] = []
    rankings = []
    for index in range(len(trials.systems)):
        test = checked_ranking(
            trials, index, direction, settings.walked_classes, paired=settings.compares
        )
        rankings.append(test)
        held_out = trials.validation
        validation = checked_ranking(held_out, index, direction) if held_out else None
        systems.append(evaluate_system(settings, test, validation, groupings, covers))
        notes += remarks.system_notes(settings, trials, systems[-1])
    notes += remarks.few_sources(systems)
    metrics = [result.metric for result in systems[0].pooled.results]
    comparisons = compare_all(settings, rankings, metrics, groupings) if settings.compares else []
    notes += remarks.remarked(found.difference for found in comparisons)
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
        notes=tuple(remarks.distinct(trials.notes, notes)),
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


def _class_sizes(trials: Trials) -> tuple[int, int]:
    return trials.count(trials.is_positive), trials.count(~trials.is_positive)
