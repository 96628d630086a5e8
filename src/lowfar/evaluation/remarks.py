"""The notes that go with an evaluation's figures."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from lowfar.core.notes import Note
from lowfar.core.rates import percent
from lowfar.evaluation.groups.grouping import POOLED
from lowfar.evaluation.measuring.measurer import Measurer
from lowfar.evaluation.plan import Plan
from lowfar.evaluation.results import Comparison, Result, SystemResults
from lowfar.evaluation.runs.mean import Mean
from lowfar.inference.estimate import Estimate
from lowfar.inference.paired import Difference
from lowfar.metrics.definition import Metric
from lowfar.reading.trials.table import Trials
from lowfar.wording.language import Phrase, later

_UNLIKELY_TPR = 0.25
_FEW_SOURCES = 30
_THE_THRESHOLD = (Phrase("the threshold"),)
_NEED = later("{sources} sources for {metric}")


def on_system(measurer: Measurer, system: SystemResults) -> Iterator[Note]:
    if measurer.calibrated_here:
        yield Note(
            "calibrated_here",
            "The calibration was fitted on these trials, so it looks better here than it is. Judge "
            "it on other trials.",
        )
    metrics = system.metrics
    if not system.choice.is_held_out and any(x.definition.of_decisions for x in metrics):
        yield Note(
            "not_held_out",
            "The threshold was chosen on these same trials, so the figures at it look better than "
            "they are. Choose it on others, with {--validation} or {--split}.",
            about=_THE_THRESHOLD,
        )
    yield from measurer.table.notes(metrics, measurer.in_runs(POOLED)[0])
    yield from _low_floors(metrics)
    if measurer.plan.protocol.folds:
        yield from _standard_errors(system)
    figures = ((found.metric, found.estimate) for row in system.rows for found in row.results)
    yield from _remarked((x, found) for x, found in figures if found.sources_needed is None)
    choice = system.choice
    if choice.chosen and not choice.varies and system.decides:
        bolder = (note for note in choice.chosen.notes if note.code == "estimated_is_bolder")
        yield from (replace(note, about=_THE_THRESHOLD) for note in bolder)
    if saved := measurer.plan.saved:
        yield from (replace(x, about=_THE_THRESHOLD) for x in saved.notes_for(system.name))


def _standard_errors(system: SystemResults) -> Iterator[Note]:
    template = (
        "LFW's protocol quotes the standard error instead of the standard deviation. The accuracy "
        "of {system} is then {value:.2%} ± {error:.2%}."
    )
    for row in system.totals:
        for found in row.results:
            if found.metric.definition.caveat == "baseline" and isinstance(found.estimate, Mean):
                names, mean = [system.name, *row.group.values()], found.estimate
                values = {"system": names, "value": mean.value, "error": mean.standard_error}
                yield Note("standard_error", template, values, about=(found.metric,))


def _low_floors(metrics: Sequence[Metric]) -> Iterator[Note]:
    """Whoever writes ``fpr@1%`` usually means a miss rate of 1%."""
    for metric in metrics:
        if metric.definition.floors_tpr and (rate := metric.parameters[0]) < _UNLIKELY_TPR:
            rest = percent(round(1 - rate, 12))
            yield Note(
                "low_tpr",
                "{metric} is measured where the {@TPR} is {rate}. For an {@FNR} of {rate}, write "
                "fpr@{rest}.",
                {"metric": metric.name, "rate": percent(rate), "rest": rest},
                about=(metric,),
            )


def on_sources(plan: Plan, systems: Sequence[SystemResults]) -> Iterator[Note]:
    figures = [
        (system, row, found)
        for system in systems
        for row in system.rows
        for found in row.results
        if found.estimate.sources_needed or found.estimate.dominant
    ]
    leading = [
        (row, found)
        for system, row, found in figures
        if (found.metric in system.leading or (row.group and found.metric == system.headline))
        and system.is_asked_for(row.group)
    ]
    # Of the figures that lead; or else, in the full output, of the others.
    of_leading = _sources_needed(found for _, found in leading)
    if needs := of_leading or _sources_needed(found for *_, found in figures):
        yield Note(
            "unplaced_threshold",
            "Unresolved means that the sources are too few for an interval. It would take "
            "about {needs}.",
            {"needs": [Phrase(_NEED, sources=f"{n:,}", metric=x) for x, n in needs.items()]},
            only_explains=not of_leading,
            about=tuple(needs),
        )
    dominated = [
        (row, (x.estimate.dominant.error, x.dominant_source))
        for row, x in leading
        if x.estimate.dominant
    ]
    # Only one system's own table of pooled metrics has the room to name such a source.
    named = [source for row, source in dominated if not (row.group or plan.layout or plan.compares)]
    yield from naming_sources([source for _, source in dominated if source not in named])
    totals = (row for system in systems for row in system.totals)
    counts = [row.clustering.negative_sources for row in totals if row.clustering]
    if (fewest := min(filter(None, counts), default=_FEW_SOURCES)) < _FEW_SOURCES:
        yield Note(
            "few_sources",
            "The negatives come from only {count:# source|# sources}. A worse one may be missing, "
            "so test on more.",
            {"count": fewest},
            about=(Phrase("{@FPR}"),),
        )


def _sources_needed(results: Iterable[Result]) -> dict[Metric, int]:
    """For each metric, those that would resolve it in every row."""
    needs: dict[Metric, int] = {}
    for found in results:
        if count := found.estimate.sources_needed:
            needs[found.metric] = max(count, needs.get(found.metric, 0))
    return needs


def naming_sources(dominant: Sequence[tuple[str, object]]) -> Iterator[Note]:
    """Of sources, each with the error rate, ``fpr`` or ``fnr``, that it dominates."""
    for error, errors in (("fpr", Phrase("{@false alarms}")), ("fnr", Phrase("{@misses}"))):
        if names := list(dict.fromkeys(str(name) for kind, name in dominant if kind == error)):
            yield Note(
                "dominant_source",
                "A single source has most of the {errors} behind a result: {names!r}. Look at its "
                "trials, as the result depends on how common such sources are.",
                {"errors": errors, "names": names},
                about=(Phrase("{@FPR}") if error == "fpr" else Phrase("{@FNR}"),),
            )


def on_differences(
    plan: Plan, systems: Sequence[SystemResults], comparisons: Sequence[Comparison]
) -> Iterator[Note]:
    """Those that are listed. A laid-out table lists none, so there they only explain its marks."""
    listed = (found.difference for found in comparisons if systems[0].is_asked_for(found.group))
    for note in _remarked((found.metric, found) for found in listed):
        yield replace(note, only_explains=True) if plan.layout else note
    if plan.layout and len(systems) > 1 and plan.intervals and not comparisons:
        yield Note(
            "leads_untested",
            "No lead is marked as significant, as the systems could not be paired trial by trial. "
            "lowfar compare tests them on the trials that they all scored, or says why it cannot.",
        )


def _remarked(figures: Iterable[tuple[Metric, Estimate | Difference]]) -> Iterator[Note]:
    for metric, found in figures:
        if note := found.note or found.caution:
            yield replace(note, about=(metric,))


def on_test_rows(trials: Trials) -> Iterator[Note]:
    """For a threshold or a calibration that is about to be fitted on these trials."""
    if trials.is_test_only:
        yield Note("fitted_on_test", "This was fitted on test rows, so do not judge it on them.")


def distinct(notes: Iterable[Note]) -> Sequence[Note]:
    """A note that recurs is about all of its figures."""
    found: dict[str, Note] = {}
    for note in notes:
        earlier = found.get(message := note.message, note)
        found[message] = replace(note, about=tuple(dict.fromkeys([*earlier.about, *note.about])))
    return list(found.values())
