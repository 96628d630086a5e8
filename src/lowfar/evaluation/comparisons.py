"""Paired differences between systems, pooled and in each group."""

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, groupby
from operator import attrgetter
from typing import Any

import numpy as np

from lowfar.core.errors import InputError, UndefinedError
from lowfar.core.notes import Note
from lowfar.core.scores import Scores
from lowfar.evaluation.groups.division import Division
from lowfar.evaluation.groups.grouping import Cell
from lowfar.evaluation.measuring.measurer import Measurer, Wanted
from lowfar.evaluation.measuring.table_metrics import check_comparable, has_paired_test
from lowfar.evaluation.plan import Plan
from lowfar.evaluation.request.each_system import scored_by_all
from lowfar.evaluation.request.settings import Settings
from lowfar.evaluation.results import Comparison, SystemResults
from lowfar.evaluation.runs.differences import RunTest, are_enough, mean_difference
from lowfar.inference.paired import FEW_SYSTEMS, Difference, adjusted, compare_systems
from lowfar.metrics.definition import Metric
from lowfar.reading.trials.table import Trials

_MOST_SYSTEMS = 1000


def comparable(settings: Settings, trials: Trials) -> Trials:
    """The trials, with every system held to those that all of them scored."""
    if not 2 <= len(trials.systems) <= _MOST_SYSTEMS:
        raise InputError(
            "number_of_systems",
            "A comparison takes from 2 to {most:,} systems, and got {count:,}. Give a file or a "
            "{--score} column for each. To rank more, use lowfar evaluate.",
            most=_MOST_SYSTEMS,
            count=len(trials.systems),
        )
    if len({system.is_decision for system in trials.systems}) > 1:
        raise InputError(
            "scores_and_decisions",
            "Scores cannot be compared with hard decisions. Give only {--score} columns, or only "
            "{--prediction} columns.",
        )
    for metric in settings.metrics:
        check_comparable(metric)
    if (common := scored_by_all(trials.systems)) is None:
        return trials
    if len(np.unique(trials.is_positive[common])) < 2:
        raise InputError(
            "no_common_trials",
            "The systems have no trials of both classes in common, so they cannot be paired. Give "
            "each trial the same id and run in every system, or use lowfar evaluate.",
        )
    note = Note(
        "common_trials",
        "All systems are measured on the {count:# trial|# trials} that every one of them scored.",
        {"count": trials.count(common)},
    )
    return replace(
        trials,
        systems=tuple(replace(system, scored=common) for system in trials.systems),
        notes=(*trials.notes, note),
    )


def _is_scored_alike(trials: Trials, cell: Cell) -> bool:
    """Whether every system scored the same of its trials."""
    masks = [system.scored for system in trials.systems]
    if all(mask is None for mask in masks):
        return True
    rows = cell.rows(trials)
    first, *others = (True if mask is None else mask.take(rows) for mask in masks)
    return all(np.all(first == other) for other in others)


def compare_all(
    measurers: Sequence[Measurer], first: SystemResults, division: Division
) -> list[Comparison]:
    """What was asked for is one family of tests.

    The further tests are corrected for all, but add nothing to the correction of that family.
    """
    plan, trials = measurers[0].plan, measurers[0].trials
    metrics, headline = list(first.metrics), first.headline
    if plan.layout:
        metrics = plan.laid_out_metrics(metrics, headline)
    metrics = list(filter(has_paired_test, metrics))

    def tested(cells: list[Cell], metrics: list[Metric]) -> list[tuple[Cell, list[Difference]]]:
        return [
            (cell, list(of_metric))
            for cell in cells
            for _, of_metric in groupby(
                paired_differences(measurers, cell, metrics), attrgetter("metric")
            )
        ]

    asked, further = (
        [cell for cell in cells if plan.compares or _is_scored_alike(trials, cell)]
        for cells in _cells_to_test(plan, division)
    )
    found = tested(asked, metrics)
    p_values = adjusted([differences for _, differences in found])
    found += tested(further, metrics if plan.layout else [headline])
    p_values += adjusted([differences for _, differences in found])[len(p_values) :]
    placed = [(cell.group, one) for cell, differences in found for one in differences]
    return [
        Comparison(group=group, difference=one, p_adjusted=p, significant=p <= 1 - plan.confidence)
        for (group, one), p in zip(placed, p_values, strict=True)
    ]


def _cells_to_test(plan: Plan, division: Division) -> tuple[list[Cell], list[Cell]]:
    """Those that were asked for, and the further ones."""
    totals, *groupings = division.groupings
    if plan.layout and groupings:
        # A comparison also tests all trials together.
        further = [*plan.pooled_margins, *([()] if plan.compares else [])]
        margins = (x.cells for x in (*groupings, totals) if x.columns in further)
        return groupings[-1].cells, list(chain(*margins))
    if plan.breaks_down and not plan.apart:
        return totals.cells, [cell for x in groupings if len(x.columns) == 1 for cell in x.cells]
    return division.cells, []


def paired_differences(
    measurers: Sequence[Measurer], cell: Cell, metrics: Sequence[Metric]
) -> list[Difference]:
    """Of every pair of a few systems, or of the leader from each of many. They are by metric."""
    if not all(measurers[0].sizes(cell)):
        return []
    leaders = _leaders(measurers, cell, metrics) if len(measurers) > FEW_SYSTEMS else {}
    if measurers[0].runs.column:
        return _over_runs(measurers, cell, metrics, leaders)
    return [found for found, _ in _differences(measurers, cell, metrics, leaders)]


def _leaders(
    measurers: Sequence[Measurer], cell: Cell, metrics: Sequence[Metric]
) -> dict[Metric, str]:
    """Of several that tie, the first."""
    signs = [1 if metric.definition.better == "higher" else -1 for metric in metrics]
    wanted = [Wanted(cell, metric) for metric in metrics]
    values = [list(map(float, x.estimates(wanted, intervals=False))) for x in measurers]
    best = np.nan_to_num(np.multiply(values, signs), nan=-np.inf).argmax(axis=0)
    return {x: measurers[at].system.name for x, at in zip(metrics, best, strict=True)}


def _differences(
    measurers: Sequence[Measurer], cell: Cell, metrics: Sequence[Metric], leaders: dict[Metric, str]
) -> list[tuple[Difference, Scores]]:
    """In one run. Each has its influences in the order of the first system's scores."""
    # Most metrics are taken on the same scores, which are then lined up once.
    batches: dict[Any, dict[Metric, Metric]] = defaultdict(dict)
    for metric in metrics if all(measurers[0].sizes(cell)) else ():
        with suppress(UndefinedError):  # The group's own rows say why it has no such figure.
            terms = [measurer.figure(cell, metric).terms()[0] for measurer in measurers]
            scores, prepared, thresholds = zip(*terms, strict=True)
            batches[scores, thresholds][prepared[0]] = metric
    names, found = [measurer.system.name for measurer in measurers], []
    for (scores, thresholds), asked in batches.items():
        differences = compare_systems(
            dict(zip(names, scores, strict=True)),
            list(asked),
            threshold=dict(zip(names, thresholds, strict=True)),
            confidence=measurers[0].plan.confidence,
            keep_influence=cell.run is not None,
            leaders={prepared: leaders.get(metric) for prepared, metric in asked.items()},
        )
        found += [(replace(each, metric=asked[each.metric]), scores[0]) for each in differences]
    return sorted(found, key=lambda pair: metrics.index(pair[0].metric))


def _over_runs(
    measurers: Sequence[Measurer], cell: Cell, metrics: Sequence[Metric], leaders: dict[Metric, str]
) -> list[Difference]:
    named, runs = {x.system.name: x for x in measurers}, measurers[0].runs
    tests: dict[tuple[Metric, str, str], list[RunTest]] = defaultdict(list)
    count = len(metrics) * (len(named) - 1 if leaders else math.comb(len(named), 2))
    common = sorted(set.intersection(*(set(x.run_numbers) for x in measurers)))
    for run in common:
        for found, scores in _differences(measurers, runs.split(cell)[run], metrics, leaders):
            units = None if found.metric.identifies else runs.reuse.units  # A probe is no row.
            tests[found.metric, found.a, found.b].append(RunTest.of(found, scores, units))
        if sum(are_enough(own, runs.reuse) for own in tests.values()) == count:
            break
    means: list[Difference] = []
    for (metric, a, b), own in tests.items():
        of_a, of_b = (
            dict(zip(x.run_numbers, x.run_estimates(cell, metric), strict=True))
            for x in (named[a], named[b])
        )
        values = [of_a[run].value - of_b[run].value for run in common]
        means.append(mean_difference(values, own, runs.reuse, measurers[0].plan.confidence))
    return means
