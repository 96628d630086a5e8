"""The notes that go with an evaluation's figures."""

from collections.abc import Iterable, Iterator, Sequence

from lowfar.core.notes import Note
from lowfar.core.rates import percent
from lowfar.evaluation.findings import SystemFindings
from lowfar.evaluation.judging.caps import Evidence
from lowfar.evaluation.measuring.measurer import Measurer
from lowfar.inference.estimate import Estimate
from lowfar.inference.paired import Difference
from lowfar.metrics.definition import Metric
from lowfar.reading.trials.table import Trials
from lowfar.wording.language import Phrase

_UNLIKELY_TPR = 0.25
_FEW_SOURCES = 30


def system_notes(measurer: Measurer, system: SystemFindings, evidence: Evidence) -> Iterator[Note]:
    if evidence.calibrated_here:
        yield Note(
            "calibrated_here",
            "The calibration was fitted on these trials, so it looks better here than it is. Judge "
            "it on other trials.",
        )
    metrics = [found.metric for found in system.pooled.results]
    if not system.deployed.choice.is_held_out and any(x.definition.of_decisions for x in metrics):
        yield Note(
            "not_held_out",
            "The threshold was chosen on these same trials, so the figures at it look better than "
            "they are. Choose it on others, with {--validation} or {--split}.",
        )
    yield from _unresolved_caps(metrics, len(system.pooled.scores.negatives))
    yield from measurer.table.notes(metrics, has_groups=bool(system.breakdowns))
    yield from _low_floors(metrics)
    estimates = (found.estimate for row in system.rows for found in row.results)
    yield from remarked(found for found in estimates if found.sources_needed is None)
    given = measurer.settings.given
    if given and given.saved:
        yield from given.saved.notes_for(system.name)


def _unresolved_caps(metrics: Sequence[Metric], negatives: int) -> Iterator[Note]:
    # A cap on probes is not a cap on all the negatives, and its own mark says enough.
    caps = [x.parameters[0] for x in metrics if x.is_unresolved(negatives) and not x.identifies]
    if caps:
        yield Note(
            "too_few_negatives",
            "With {negatives:# negative|# negatives}, an {@FPR} of {caps} cannot be told from 0. "
            "Those values hold for this data only; lowfar plan says how many negatives it takes.",
            {"negatives": negatives, "caps": list(map(percent, dict.fromkeys(caps)))},
            only_explains=True,
        )


def _low_floors(metrics: Sequence[Metric]) -> Iterator[Note]:
    """Whoever writes ``fpr@1%`` usually means a miss rate of 1%."""
    for metric in metrics:
        if metric.definition.floors_tpr and (rate := metric.parameters[0]) < _UNLIKELY_TPR:
            yield Note(
                "low_tpr",
                "{metric} is measured where the {@TPR} is {rate}. For an {@FNR} of {rate}, write "
                "fpr@{rest}.",
                {
                    "metric": metric.name,
                    "rate": percent(rate),
                    "rest": percent(round(1 - rate, 12)),
                },
            )


def sources_needed(systems: Sequence[SystemFindings]) -> Iterator[Note]:
    """One note for the metrics that lead, and one for those that only the full output shows."""
    most: dict[Metric, int] = {}
    results = (x for system in systems for row in system.judged_rows for x in row.results)
    for found in results:
        if needed := found.estimate.sources_needed:
            most[found.metric] = max(most.get(found.metric, 0), needed)
    for leads in (True, False):
        needs = [
            Phrase("{sources:,} sources for {metric}", metric=metric.title, sources=needed)
            for metric, needed in most.items()
            if (metric in systems[0].leading) == leads
        ]
        if needs:
            yield Note(
                "unplaced_threshold",
                "Unresolved means that the sources are too few for an interval. It would take "
                "about {needs}.",
                {"needs": needs},
                only_explains=not leads,
            )


def remarked(figures: Iterable[Estimate | Difference]) -> Iterator[Note]:
    return (note for found in figures if (note := found.note or found.caution))


def few_sources(systems: Sequence[SystemFindings]) -> Iterator[Note]:
    counts = [found.clustering.negative_sources for found in systems if found.clustering]
    if (fewest := min(filter(None, counts), default=_FEW_SOURCES)) < _FEW_SOURCES:
        yield Note(
            "few_sources",
            "The negatives come from only {count:# source|# sources}. A worse one may be missing, "
            "so test on more.",
            {"count": fewest},
        )


def on_test_rows(trials: Trials) -> Iterator[Note]:
    """For a threshold or a calibration that is about to be fitted on these trials."""
    if trials.is_test_only:
        yield Note("fitted_on_test", "This was fitted on test rows, so do not judge it on them.")


def distinct(*notes: Iterable[Note]) -> Sequence[Note]:
    return list({note.message: note for group in notes for note in group}.values())
