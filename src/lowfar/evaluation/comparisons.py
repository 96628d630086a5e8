"""Paired differences between systems, pooled and in each group."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from lowfar.core.direction import Cutoff
from lowfar.core.errors import InputError, UndefinedError
from lowfar.core.notes import Note
from lowfar.core.scores import Scores
from lowfar.evaluation.findings import Comparison
from lowfar.evaluation.groups.division import Division
from lowfar.evaluation.groups.grouping import Cell
from lowfar.evaluation.measuring.measurer import Measurer
from lowfar.evaluation.measuring.selection import select_metrics
from lowfar.evaluation.measuring.table_metrics import check_comparable
from lowfar.evaluation.request.settings import Settings
from lowfar.evaluation.runs.averager import Averager
from lowfar.evaluation.runs.differences import correlation, mean_difference, shares_of
from lowfar.evaluation.runs.run_trials import Runs
from lowfar.inference.paired import Difference, compare_systems, holm
from lowfar.metrics.definition import Metric
from lowfar.reading.trials.table import Trials


def comparable(settings: Settings, trials: Trials) -> Trials:
    """The trials, with every system held to those that all of them scored."""
    if len(trials.systems) < 2:
        raise InputError(
            "one_system",
            "A comparison needs two systems or more, but there is only {name!r}. Give several "
            "files, or several {--score} columns.",
            name=trials.systems[0].name,
        )
    if len({system.is_decision for system in trials.systems}) > 1:
        raise InputError(
            "scores_and_decisions",
            "Scores cannot be compared with hard decisions. Give only {--score} columns, or only "
            "{--prediction} columns.",
        )
    for metric in settings.metrics:
        check_comparable(metric)
    masks = [system.scored for system in trials.systems if system.scored is not None]
    if not masks:
        return trials
    common = np.logical_and.reduce(masks)
    if len(np.unique(trials.is_positive[common])) < 2:
        raise InputError(
            "no_common_trials",
            "The systems have no trials of both classes in common, so they cannot be paired. Give "
            "each trial the same id in every system, or use lowfar evaluate.",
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


def compare_all(
    settings: Settings,
    measurers: Sequence[Measurer],
    metrics: list[Metric],
    division: Division,
    runs: Runs | None,
) -> list[Comparison]:
    """Every pair of systems. What was asked for is one family of tests.

    Conditions that are broken down unasked are tested on the leading metric. They are corrected
    for all tests, but add nothing to the correction of those that were asked for.
    """
    first = measurers[0].ranking
    headline = select_metrics(settings, first, has_threshold=True).headline
    if settings.layout:
        is_asked = bool(settings.metrics or settings.options.preset)
        metrics = settings.layout.metrics(metrics, headline, asked=is_asked)
    pooled = [] if "test_set" in first.trials.roles else [division.pooled]
    groups = [cell for grouping in division.groupings for cell in grouping.cells]
    asked, unasked = [*pooled, *groups], []
    if settings.breaks_down and pooled:
        single = [grouping for grouping in division.groupings if len(grouping.columns) == 1]
        asked, unasked = pooled, [cell for grouping in single for cell in grouping.cells]

    def tested(cells: list[Cell], metrics: list[Metric]) -> list[tuple[Cell, Difference]]:
        if runs is None:
            return [(x, found) for x in cells for found, _ in _differences(measurers, x, metrics)]
        return [(x, found) for x in cells for found in _over_runs(measurers, x, metrics, runs)]

    found = tested(asked, metrics)
    adjusted = holm([difference.p for _, difference in found]).tolist()
    found += tested(unasked, [headline])
    adjusted += holm([difference.p for _, difference in found])[len(adjusted) :].tolist()
    return [
        Comparison(
            group=cell.group,
            difference=difference,
            p_adjusted=p,
            significant=p <= 1 - settings.confidence,
        )
        for (cell, difference), p in zip(found, adjusted, strict=True)
    ]


def _differences(
    measurers: Sequence[Measurer], cell: Cell, metrics: Sequence[Metric], *, in_run: bool = False
) -> list[tuple[Difference, Scores]]:
    """Each with the first system's scores, in whose order it has its influences ``in_run``."""
    if not all(measurers[0].sizes(cell)):
        return []
    # Most metrics are taken on the same scores, which are then lined up once.
    batches = defaultdict(list)
    whole: list[tuple[Scores, Cutoff]] = [(measurer.scores(cell), None) for measurer in measurers]
    cut = whole
    if any(metric.definition.of_decisions for metric in metrics):
        cut = [measurer.cut(cell, measurer.deployed) for measurer in measurers]
    for metric in metrics:
        scores, thresholds = zip(*(cut if metric.definition.of_decisions else whole), strict=True)
        with suppress(UndefinedError):  # The group's own rows say why it has no such figure.
            systems = zip(measurers, scores, strict=True)
            prepared = [measurer.table.prepared(metric, own, cell) for measurer, own in systems]
            key = tuple(one.scores for one in prepared), thresholds
            batches[key].append((prepared[0].metric, metric))
    names, found = [measurer.ranking.system.name for measurer in measurers], []
    for (scores, thresholds), pairs in batches.items():
        asked = dict(pairs)
        differences = compare_systems(
            dict(zip(names, scores, strict=True)),
            list(asked),
            threshold=dict(zip(names, thresholds, strict=True)),
            confidence=measurers[0].settings.confidence,
            keep_influence=in_run,
        )
        found += [(replace(each, metric=asked[each.metric]), scores[0]) for each in differences]
    return sorted(found, key=lambda pair: metrics.index(pair[0].metric))


def _over_runs(
    measurers: Sequence[Measurer], cell: Cell, metrics: Sequence[Metric], runs: Runs
) -> list[Difference]:
    averagers = [measurer for measurer in measurers if isinstance(measurer, Averager)]
    reuse, cells = runs.reuse, runs.split(cell)
    differences, shares = defaultdict(list), defaultdict(list)
    for run in averagers[0].by_run:
        of_run = [averager.by_run[run] for averager in averagers]
        units = runs.units[run]
        for found, scores in _differences(of_run, cells[run], metrics, in_run=bool(units)):
            key = found.metric, found.a, found.b
            shares[key].append(shares_of(found, scores, units))
            differences[key].append(replace(found, influence=None))
    means: list[Difference] = []
    for key, of_runs in differences.items():
        # Where the trials do not show the correlation, their overlap is the most that it can be.
        shown = correlation(shares[key])
        linked = reuse if shown is None else replace(reuse, overlap=shown)
        means.append(mean_difference(of_runs, linked, measurers[0].settings.confidence))
    return means
