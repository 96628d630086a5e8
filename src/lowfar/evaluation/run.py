"""Trials and settings in, results out."""

from collections.abc import Callable
from dataclasses import fields, replace
from functools import partial
from typing import TypeAlias

import polars as pl

from lowfar.evaluation import remarks
from lowfar.evaluation.comparisons import comparable, compare_all
from lowfar.evaluation.groups.covers import with_own_covers
from lowfar.evaluation.groups.division import divide
from lowfar.evaluation.groups.pictures import picture_notes
from lowfar.evaluation.judging.bad_sources import source_names
from lowfar.evaluation.judging.gates import check_gates
from lowfar.evaluation.measuring.measurer import Measurer
from lowfar.evaluation.outcomes import list_outcomes
from lowfar.evaluation.plan import Plan
from lowfar.evaluation.request.decision_scores import (
    with_decisions_told,
)
from lowfar.evaluation.request.each_system import one_for_each, renamed
from lowfar.evaluation.request.planning import planned
from lowfar.evaluation.request.settings import Settings
from lowfar.evaluation.results import Gate, Results, RunKeys
from lowfar.evaluation.row_scores import RowScores
from lowfar.evaluation.runs.run_cells import Runs
from lowfar.evaluation.signature import signature
from lowfar.evaluation.spoofing.trial_types import as_countermeasure
from lowfar.evaluation.system import evaluate_system
from lowfar.evaluation.validity import at_a_claim
from lowfar.options.declaration import several
from lowfar.reading.trials.table import Trials
from lowfar.scale.load_or_stream import stream_of
from lowfar.scale.replay import replayed

#: With the results come the scores behind them, and a call that lists each trial's outcome.
_Found: TypeAlias = tuple[Results, RowScores, Callable[[], pl.DataFrame]]


def _prepared(trials: Trials, settings: Settings) -> tuple[Trials, Settings]:
    """The systems that the results are about, under their final names, and the plan for them."""
    trials = renamed(with_decisions_told(trials, settings), several(settings.options.name))
    if settings.protocol.verifier and not settings.needs_three_classes:
        trials = as_countermeasure(trials)  # As the verifier beside them shows.
    if settings.paired:
        trials = with_own_covers(trials)
    if settings.compares:
        trials = comparable(settings, trials)
    return trials, planned(at_a_claim(settings, trials), trials)


def find(trials: Trials, settings: Settings) -> _Found:
    trials, plan = _prepared(trials, settings)
    return replayed(stream_of(trials), partial(_find, trials, plan))


def _find(trials: Trials, plan: Settings) -> _Found:
    runs, division = Runs(trials, plan), divide(trials, plan)
    kept = RowScores(stream_of(trials), runs if runs.column else None)
    notes = [*trials.notes, *division.notes, *runs.notes(plan)]
    thresholds = one_for_each(plan.thresholds or [plan.given], "--threshold", trials)
    measurers, systems, gates = [], [], list[Gate]()
    for index, given in enumerate(thresholds):
        measurer = Measurer(replace(plan, given=given), trials, runs, index)
        system = evaluate_system(measurer, division, kept)
        measurers.append(measurer)
        systems.append(system)
        gates += check_gates(measurer, measurers[0], system, division)
        notes += [*remarks.on_system(measurer, system), *picture_notes(measurer, division)]
    comparisons = compare_all(measurers, systems[0], division) if plan.tests else []
    notes += remarks.on_sources(plan, systems)
    notes += remarks.on_differences(plan, systems, comparisons)
    verifier = plan.protocol.verifier
    results = Results(
        plan=Plan(**{field.name: getattr(plan, field.name) for field in fields(Plan)}),
        stored_paths=tuple(plan.stored_paths),
        signature=signature(plan, trials, systems, runs),
        inputs=(*trials.inputs, *(verifier.trials.inputs if verifier else ())),
        account=trials.account,
        positive=trials.positive,
        negative=trials.negative,
        field=plan.protocol.field or trials.field,
        weighted=trials.weights is not None or bool(trials.equalised),
        trials=_class_sizes(trials),
        validation_trials=_class_sizes(trials.validation) if trials.validation else None,
        cluster_columns=trials.sources.columns if trials.sources else (),
        source_names=source_names(trials),
        make_up=division.make_up,
        runs=RunKeys(runs.column, runs.names, runs.most) if runs.column else None,
        systems=tuple(systems),
        comparisons=tuple(comparisons),
        false_matches=trials.all_pairs.worst_false_matches() if trials.all_pairs else (),
        gates=tuple(gates),
        notes=tuple(remarks.distinct(notes)),
    )
    return results, kept, partial(list_outcomes, measurers)


def _class_sizes(trials: Trials) -> tuple[int, int]:
    return trials.count(trials.is_positive), trials.count(~trials.is_positive)
