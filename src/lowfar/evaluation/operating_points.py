"""The thresholds that an evaluation judges: given ones, or chosen on the validation data."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from lowfar.core.arrays import SCORES, as_numbers
from lowfar.core.direction import least_suspicious
from lowfar.core.errors import InputError
from lowfar.core.hourly import not_counted
from lowfar.core.scores import Scores
from lowfar.decisions.budget import within_budget
from lowfar.decisions.deployed import DeployedThreshold
from lowfar.decisions.own_data import OwnData
from lowfar.decisions.rules import (
    CAP_RULES,
    DEFAULT_CAP,
    UncertifiableError,
    apply_rule,
    empirical_risk,
    with_other_rules,
)
from lowfar.decisions.threshold import Cap, Threshold, flagged_by
from lowfar.evaluation.deploying.saved import refuse_only_flagged
from lowfar.evaluation.groups.grouping import Cell, Group
from lowfar.evaluation.groups.threshold_cells import for_each_group, threshold_cells
from lowfar.evaluation.measuring.ranking import CellTrials, Ranking
from lowfar.evaluation.request.settings import Settings
from lowfar.evaluation.results import ThresholdChoice
from lowfar.reading.trials.table import System, Trials

# With a workload and no cap, the table still reads both ways.
_WORKLOAD_CAPS = (DEFAULT_CAP, Cap("fpr", 0.001), Cap("fnr", 0.1))


def choose_all(
    plan: Settings, test: CellTrials, held_out: CellTrials | None
) -> list[ThresholdChoice]:
    """For one run: a choice for each cap. The first is the deployed one."""
    system = test.ranking.system
    if system.is_decision:
        if plan.given or plan.names_rule or plan.threshold_by:
            raise InputError(
                "threshold_of_decisions",
                "Hard decisions have no threshold. Drop {--threshold}, {--threshold-by} and "
                "{--rule}, or name a column of scores with {--score}.",
            )
        # They are ranked as scores of 0 and 1.
        fixed = ThresholdChoice(threshold=1, rule="decisions")
    elif plan.given:
        saved = plan.given.saved
        fixed = _saved(plan, saved, test) if saved else ThresholdChoice(threshold=plan.given.value)
    elif plan.layout and not plan.decides and test.cell.run is not None:
        # Such a table shows no threshold, so none is worth certifying in every run.
        fixed = _of_threshold(by_rule(plan, test.scores, DEFAULT_CAP, "empirical"))
    elif system.ranks is not None and not (plan.caps or len(test.scores.negatives)):
        # A closed set has no false matches, so every first candidate may be accepted.
        rows = test.cell.rows(test.ranking.trials)
        firsts = system.values[rows[system.ranks[rows] == 1]].tolist()
        loosest = (min if test.ranking.higher_means == "positive" else max)(firsts, default=None)
        fixed = ThresholdChoice(threshold=loosest, chosen_on="evaluated")
    elif plan.rule and plan.rule not in CAP_RULES:
        fixed = _chosen(plan, DEFAULT_CAP, test, held_out)
    else:
        caps = plan.caps or (_WORKLOAD_CAPS if plan.deployments else [DEFAULT_CAP])
        asked = [None, *plan.caps] if plan.budget else caps  # None stands for the budget.
        return [_chosen(plan, cap, test, held_out) for cap in asked]
    held = [_held_to(fixed, cap) for cap in plan.caps]
    if budget := plan.budget:
        cap = Cap("fpr", max(budget.fpr_left(1), 0))
        held.insert(0, replace(_held_to(fixed, cap), max_reviews=budget.reviews))
    return held or [fixed]


def _held_to(choice: ThresholdChoice, cap: Cap) -> ThresholdChoice:
    """What was certified for one cap is merely given for another."""
    if cap == choice.cap:
        return choice
    by_group = tuple((group, _held_to(own, cap)) for group, own in choice.by_group)
    return replace(choice, cap=cap, rule="given" if choice.cap else choice.rule, by_group=by_group)


def by_rule(plan: Settings, scores: Scores, cap: Cap | None, rule: str | None = None) -> Threshold:
    """The threshold for a cap, or with no cap for the budget of reviews."""
    rule = rule or plan.rule
    if cap is None:
        assert plan.budget
        return within_budget(scores, plan.budget, rule, plan.confidence, plan.seed)
    chosen = apply_rule(scores, rule, cap, plan.confidence, plan.seed)
    if scores.negatives.exact_at is not None and not (chosen.cap and chosen.counts.tn):
        raise not_counted(scores.negatives)  # The rule may lie below the events that have scores.
    return chosen


def beside_other_rules(
    plan: Settings, scores: Scores, cap: Cap | None, chosen: Threshold
) -> Threshold:
    return with_other_rules(chosen, scores, partial(by_rule, plan, scores, cap), plan.confidence)


def _samples(plan: Settings, run: CellTrials) -> list[tuple[Group, Scores]]:
    trials = run.ranking.trials
    cells = threshold_cells(plan, trials, run.cell)
    return [(cell.group, run.ranking.of_cell(cell.once(trials))) for cell in cells]


def _chosen(
    plan: Settings, cap: Cap | None, test: CellTrials, held_out: CellTrials | None
) -> ThresholdChoice:
    used = held_out or test
    samples = _samples(plan, used)
    try:
        found = for_each_group(samples, partial(_chosen_on, plan, cap))
    except InputError as error:
        if not held_out:
            raise
        template, system = "In the validation data of {system}: {cause}", used.ranking.system
        raise InputError(error.code, template, system=system.name, cause=error) from None
    thresholds = {key: choice.chosen for key, choice in found.items() if choice.chosen}
    for threshold in thresholds.values():
        refuse_flagging_unscored(threshold, test.ranking.trials)
    deployed, choices = DeployedThreshold(tuple(samples[0][0]), thresholds), []
    sample = dict(zip(found, (scores for _group, scores in samples), strict=True))
    for group, judged in _samples(plan, test) if held_out else samples:
        choice = found[key := deployed.key_of(group)]
        if held_out and not (
            thresholds[key].was_chosen_on(judged) or OwnData.of(sample[key]).overlaps(judged)
        ):
            choice = replace(choice, chosen_on="validation")
        choices.append((group, choice))
    return ThresholdChoice.of_groups(choices)


def _chosen_on(plan: Settings, cap: Cap | None, scores: Scores) -> ThresholdChoice:
    """Where the default rule refuses, the empirical threshold is shown with what was lacking."""
    try:
        chosen = by_rule(plan, scores, cap)
        choice = _of_threshold(
            chosen if plan.rule else beside_other_rules(plan, scores, cap, chosen)
        )
    except UncertifiableError as refusal:
        chosen = by_rule(plan, scores, cap, "empirical")
        choice = replace(
            _of_threshold(chosen),
            uncertified=True,
            sources_available=refusal.available,
            sources_needed=refusal.needed,
            needed_to_estimate=refusal.needed_to_estimate,
        )
    if cap is None and plan.budget:
        choice = replace(choice, max_reviews=plan.budget.reviews)
    is_finite = chosen.value not in (None, math.inf, -math.inf)
    if chosen.rule == "empirical" and chosen.cap and is_finite:
        choice = replace(choice, risk=empirical_risk(scores, chosen.cap))
    return choice


def _saved(plan: Settings, saved: DeployedThreshold, test: CellTrials) -> ThresholdChoice:
    choices, judged = [], []
    for group, scores in _samples(plan, test):
        own = saved.of(dict(zip(saved.by, group.values(), strict=True)))
        place = "evaluated" if own.was_chosen_on(scores) else "elsewhere"
        choices.append((group, _of_threshold(own, place)))
        judged.append((own, scores))
    refuse_only_flagged(judged)
    return ThresholdChoice.of_groups(choices)


def _of_threshold(chosen: Threshold, place: str = "evaluated") -> ThresholdChoice:
    return ThresholdChoice(
        threshold=chosen.value,
        rule=chosen.rule,
        cap=chosen.cap,
        chosen_on=place,
        sources_available=chosen.independent_trials,
        chosen=chosen,
    )


def distances(
    plan: Settings, ranking: Ranking, runs: Iterable[tuple[Cell, ThresholdChoice]]
) -> Ranking:
    """These runs' scores as distances above their own thresholds, so that 0 cuts them all."""
    trials, scores = ranking.trials, as_numbers(ranking.system.values, SCORES)
    signed = np.zeros(len(scores))
    cells = ((x, choice) for run, choice in runs for x in threshold_cells(plan, trials, run))
    for cell, choice in cells:
        rows = cell.rows(trials)
        threshold, own = choice.within(cell.group).threshold, scores.take(rows)
        with np.errstate(invalid="ignore", over="ignore"):
            sizes = np.abs(own.astype(np.float64) - (math.inf if threshold is None else threshold))
        # The sign is the exact decision, whatever the subtraction has rounded away.
        sizes = np.fmax(sizes, np.finfo(np.float64).tiny)
        signed[rows] = np.where(flagged_by(threshold, own, ranking.higher_means), sizes, -sizes)
    system = System(ranking.system.name, signed, scored=ranking.system.scored)
    return Ranking(trials, system, paired=ranking.is_paired)


def refuse_flagging_unscored(chosen: Threshold, trials: Trials) -> None:
    """``--missing reject`` promises that a trial without a score is never a detection."""
    flags_everything = chosen.value == least_suspicious(chosen.higher_means)
    is_miss_cap = chosen.cap and chosen.cap.error == "fnr"
    if is_miss_cap and flags_everything and any(n.code == "missing_rejected" for n in trials.notes):
        raise InputError(
            "unscored_break_cap",
            "No threshold meets {cap}: the positives without a score already miss more. Raise the "
            "cap, or give {--missing:drop}.",
            cap=chosen.cap,
        )
