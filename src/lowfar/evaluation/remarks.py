"""The notes and the signature that go with an evaluation's figures."""

from collections.abc import Iterable, Iterator, Sequence

from lowfar.core.interval_method import SOURCE_MODEL
from lowfar.core.notes import Note
from lowfar.core.rates import percent
from lowfar.core.version import __version__
from lowfar.evaluation.findings import SystemFindings
from lowfar.evaluation.judging.caps import Evidence
from lowfar.evaluation.measuring.measurer import Measurer
from lowfar.evaluation.request.settings import Settings
from lowfar.evaluation.runs.run_trials import Runs
from lowfar.inference.estimate import Estimate
from lowfar.inference.paired import Difference
from lowfar.metrics.definition import Metric
from lowfar.reading.trials.table import Trials
from lowfar.wording.language import Phrase

_UNLIKELY_TPR = 0.25
_FEW_SOURCES = 30


def signature(
    settings: Settings, trials: Trials, systems: Sequence[SystemFindings], runs: Runs | None
) -> str:
    """Every convention that a figure depends on, in one line to quote beside it."""
    flags = ("score>=t" if x.higher_means == "positive" else "score<=t" for x in systems)
    eer = settings.protocol.parse_metric("eer").spelling
    methods = {found.estimate.method for system in systems for found in system.pooled.results}
    fields = {
        "lowfar": __version__,
        "positive": trials.positive,
        "flag": ",".join(dict.fromkeys(flags)),
        "ties": "together",
        "caps": "exact",
        "eer": "interpolated" if eer == "eer" else eer,
        "dcf": "normalised",
        "weights": "no" if trials.weights is None else "yes",
        "ci": percent(settings.confidence),
        "intervals": "+".join(sorted(methods - {"none"})) or "none",
        "clusters": "+".join(trials.sources.columns) if trials.sources else "none",
        "sources": trials.sources and SOURCE_MODEL,
        "seed": settings.seed,
        "runs": runs and f"{len(runs)}({runs.column})",
        "thresholds": "cross-validated" if settings.options.cross_validate else None,
        "covers": "paired" if settings.options.paired else None,
        "preset": settings.options.preset,
        "equalised": "+".join(trials.equalised) or None,
        "calibration": settings.calibration and settings.calibration.fingerprint,
    }
    line = "|".join(f"{name}:{value}" for name, value in fields.items() if value is not None)
    return " ".join(line.split())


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
    # A cap on each attack is not a cap on all the negatives, and its own mark says enough.
    negatives = len(system.pooled.scores.negatives)
    unresolved = [
        x.parameters[0] for x in metrics if x.is_unresolved(negatives) and not x.identifies
    ]
    if unresolved:
        yield Note(
            "too_few_negatives",
            "With {negatives:# negative|# negatives}, an {@FPR} of {caps} cannot be told from 0. "
            "Those values hold for this data only; lowfar plan says how many negatives it takes.",
            {"negatives": negatives, "caps": list(map(percent, dict.fromkeys(unresolved)))},
            only_explains=True,
        )
    yield from measurer.table.notes(metrics, has_groups=bool(system.breakdowns))
    for metric in metrics:
        if metric.definition.floors_tpr and metric.parameters[0] < _UNLIKELY_TPR:
            yield Note(
                "low_tpr",
                "{metric} is measured where the {@TPR} is {rate}. For an {@FNR} of {rate}, write "
                "fpr@{rest}.",
                {
                    "metric": metric.name,
                    "rate": percent(metric.parameters[0]),
                    "rest": percent(round(1 - metric.parameters[0], 12)),
                },
            )
    estimates = (found.estimate for row in system.rows for found in row.results)
    yield from remarked(found for found in estimates if found.sources_needed is None)
    given = measurer.settings.given
    if given and given.saved and given.saved.common.system not in (None, system.name):
        yield Note(
            "other_system",
            "The threshold was chosen for {chosen}, and is applied to {system}. That makes sense "
            "only if both are the same detector's scores.",
            {"chosen": given.saved.common.system, "system": system.name},
        )


def sources_needed(systems: Sequence[SystemFindings]) -> Iterator[Note]:
    """One note for the metrics that lead, and one for those that only the full output shows."""
    most: dict[Metric, int] = {}
    for found in (
        result for system in systems for row in system.judged_rows for result in row.results
    ):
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
