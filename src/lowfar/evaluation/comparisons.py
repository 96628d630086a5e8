"""Paired differences between systems, pooled and in each group."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from lowfar.core.arrays import Array, Floats, Mask, as_numbers
from lowfar.core.direction import Direction
from lowfar.core.errors import InputError, UndefinedError, listing
from lowfar.core.notes import Note
from lowfar.evaluation.findings import Comparison, SystemFindings
from lowfar.evaluation.groups import Cell, Group, Grouping
from lowfar.evaluation.ranking import DECISION_THRESHOLD
from lowfar.evaluation.settings import Settings
from lowfar.evaluation.spoofing import shared_out
from lowfar.evaluation.verifier import for_attacks
from lowfar.inference.paired import Difference, compare_systems, holm
from lowfar.metrics.definition import Metric
from lowfar.reading.trials import Trials


def comparable(settings: Settings, trials: Trials) -> Trials:
    """The trials, with every system held to those that all of them scored."""
    names = [system.name for system in trials.systems]
    if len(names) < 2:
        raise InputError(
            f"A comparison needs two systems or more, but there is only {listing(names)}. "
            "Give several files, or several --score columns."
        )
    if len({system.is_decision for system in trials.systems}) > 1:
        raise InputError("Scores cannot be compared with hard decisions. Give one kind only.")
    for metric in settings.metrics:
        if metric.reduction and metric.reduction.worst_attack:
            raise InputError(
                f"{metric.name} may rest on another attack in each system, so it has no paired "
                f"test. Compare {metric.reduction.base.definition.name} with --by attack."
            )
    needs_threshold = [metric.name for metric in settings.metrics if metric.definition.of_decisions]
    if needs_threshold and not (settings.given or trials.systems[0].is_decision):
        raise InputError(
            f"Comparing {listing(needs_threshold)} needs --threshold. To compare detection at "
            "equal false-alarm rates, write tpr@1%."
        )
    masks = [system.scored for system in trials.systems if system.scored is not None]
    if not masks:
        return trials
    common = np.logical_and.reduce(masks)
    if len(np.unique(trials.is_positive[common])) < 2:
        raise InputError("The systems have not all scored trials of both classes in common.")
    template = "All systems are measured on the {count:,} trials that every one of them scored."
    return replace(
        trials,
        systems=tuple(replace(system, scored=common) for system in trials.systems),
        notes=(*trials.notes, Note("common_trials", template, {"count": trials.count(common)})),
    )


def compare_all(
    settings: Settings,
    trials: Trials,
    systems: Sequence[SystemFindings],
    groupings: Sequence[Grouping],
    higher_means: Direction,
) -> tuple[list[Comparison], list[Note]]:
    """Every pair of systems, as one family of tests."""
    scored = trials.systems[0].scored
    common = np.ones(len(trials.is_positive), dtype=bool) if scored is None else scored
    metrics = [result.metric for result in systems[0].pooled.results]
    selections: list[tuple[Group, Array]] = [({}, common.nonzero()[0])]
    for cell in (cell for grouping in groupings for cell in grouping.cells):
        selections.append((cell.group, (_cell_mask(trials, cell) & common).nonzero()[0]))

    found = [
        (group, difference)
        for group, rows in selections
        for difference in _differences(settings, trials, rows, metrics, higher_means)
    ]
    adjusted = holm([difference.p for _, difference in found])
    comparisons = [
        Comparison(
            group=group,
            difference=difference,
            p_adjusted=float(p),
            significant=bool(p <= 1 - settings.confidence),
        )
        for (group, difference), p in zip(found, adjusted, strict=True)
    ]
    return comparisons, [difference.note for _, difference in found if difference.note]


def _cell_mask(trials: Trials, cell: Cell) -> Mask:
    mask = np.zeros(len(trials.is_positive), dtype=bool)
    mask[trials.is_positive if cell.positives.rows is None else cell.positives.rows] = True
    mask[~trials.is_positive if cell.negatives.rows is None else cell.negatives.rows] = True
    return mask


def _differences(
    settings: Settings,
    trials: Trials,
    rows: Array,
    metrics: Sequence[Metric],
    higher_means: Direction,
) -> list[Difference]:
    is_positive = trials.is_positive.take(rows)
    if is_positive.all() or not is_positive.any():
        return []
    cut: dict[str, Any] = {"threshold": settings.given.value} if settings.given else {}
    if trials.systems[0].is_decision:
        cut, higher_means = {"threshold": DECISION_THRESHOLD}, "positive"
    systems = {s.name: as_numbers(s.values.take(rows), "scores") for s in trials.systems}
    sources = tuple(side.take(rows) for side in trials.sources.codes) if trials.sources else ()

    def compared(metrics: Sequence[Metric], weights: Floats | None) -> list[Difference]:
        return compare_systems(
            is_positive,
            systems,
            metrics,
            weights=None if weights is None else weights.take(rows),
            sources=sources,
            higher_means=higher_means,
            confidence=settings.confidence,
            **cut,
        )

    reweighted = {m: m.reduction for m in metrics if m.reduction and m.reduction.label_shares}
    plain = []
    for metric in (metric for metric in metrics if metric not in reweighted):
        with suppress(UndefinedError):  # The group's own rows say why it has no such cost.
            plain.append(for_attacks(metric, settings.verifier, trials, rows[~is_positive]))
    found = compared(plain, trials.weights)
    for metric, reduction in reweighted.items():
        assert reduction.label_shares
        with suppress(UndefinedError):
            weights = shared_out(trials, rows, reduction.label_shares)
            found += [replace(each, metric=metric) for each in compared([reduction.base], weights)]
    return found
