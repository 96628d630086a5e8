"""Paired differences between systems, pooled and in each group."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from lowfar.core.direction import Cutoff
from lowfar.core.errors import InputError, UndefinedError, listing
from lowfar.core.notes import Note
from lowfar.evaluation.findings import Comparison
from lowfar.evaluation.groups.cells import POOLED, Cell, Grouping
from lowfar.evaluation.ranking import DECISION_THRESHOLD, Ranking
from lowfar.evaluation.request.settings import Settings
from lowfar.evaluation.spoofing.negative_kinds import shared_out
from lowfar.evaluation.spoofing.verifier import for_attacks
from lowfar.inference.estimate import ABSENT, Absent
from lowfar.inference.paired import Difference, compare_systems, holm
from lowfar.metrics.definition import Metric
from lowfar.reading.trials.table import Trials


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
    template = (
        "All systems are measured on the {count:# trial|# trials} that every one of them scored."
    )
    return replace(
        trials,
        systems=tuple(replace(system, scored=common) for system in trials.systems),
        notes=(*trials.notes, Note("common_trials", template, {"count": trials.count(common)})),
    )


def compare_all(
    settings: Settings,
    rankings: Sequence[Ranking],
    metrics: Sequence[Metric],
    groupings: Sequence[Grouping],
) -> list[Comparison]:
    """Every pair of systems, as one family of tests."""
    found = [
        (cell.group, difference)
        for cell in (POOLED, *(cell for grouping in groupings for cell in grouping.cells))
        for difference in _differences(settings, rankings, cell, metrics)
    ]
    adjusted = holm([difference.p for _, difference in found])
    return [
        Comparison(
            group=group,
            difference=difference,
            p_adjusted=float(p),
            significant=bool(p <= 1 - settings.confidence),
        )
        for (group, difference), p in zip(found, adjusted, strict=True)
    ]


def _differences(
    settings: Settings, rankings: Sequence[Ranking], cell: Cell, metrics: Sequence[Metric]
) -> list[Difference]:
    first, systems = rankings[0], {r.system.name: r.of_cell(cell) for r in rankings}
    scores = systems[first.system.name]
    if not (len(scores.positives) and len(scores.negatives)):
        return []
    threshold: Cutoff | Absent = settings.given.value if settings.given else ABSENT
    if first.system.is_decision:
        threshold = DECISION_THRESHOLD
    compared = partial(compare_systems, threshold=threshold, confidence=settings.confidence)

    # Each difference goes under the metric as it was asked for, whatever was measured for it.
    asked, reweighted = {}, []
    for metric in metrics:
        with suppress(UndefinedError):  # The group's own rows say why it has no such cost.
            if (reduction := metric.reduction) and (shares := reduction.label_shares):
                shared = {r.system.name: shared_out(r, cell, shares) for r in rankings}
                differences = compared(shared, [reduction.base])
                reweighted += [replace(each, metric=metric) for each in differences]
            else:
                asked[for_attacks(metric, settings.verifier, first.trials, cell)] = metric
    plain = [replace(each, metric=asked[each.metric]) for each in compared(systems, list(asked))]
    return plain + reweighted
