"""The notes and the signature that go with an evaluation's figures."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict

from lowfar.core.direction import Direction
from lowfar.core.notes import Note
from lowfar.core.rates import percent
from lowfar.core.version import __version__
from lowfar.evaluation.findings import SystemFindings
from lowfar.evaluation.groups.cells import POOLED
from lowfar.evaluation.request.settings import Settings
from lowfar.evaluation.spoofing.verifier import follows_attacks, for_attacks
from lowfar.inference.estimate import Estimate
from lowfar.inference.paired import Difference
from lowfar.metrics.definition import Metric
from lowfar.metrics.spoofing import TANDEM_STAKES, Stakes, VerifierRates
from lowfar.reading.trials.table import Trials

_UNLIKELY_TPR = 0.25
_FEW_SOURCES = 30


def signature(settings: Settings, trials: Trials, higher_means: Direction) -> str:
    """Every convention that a figure depends on, in one line to quote beside it."""
    fields = {
        "lowfar": __version__,
        "positive": trials.positive,
        "flag": "score>=t" if higher_means == "positive" else "score<=t",
        "ties": "together",
        "caps": "exact",
        "eer": "interpolated",
        "dcf": "normalised",
        "weights": "no" if trials.weights is None else "yes",
        "ci": percent(settings.confidence),
        "clusters": "+".join(trials.sources.columns) if trials.sources else "none",
        "seed": settings.seed,
    }
    if settings.calibration:
        fields["calibration"] = settings.calibration.fingerprint
    return " ".join("|".join(f"{name}:{value}" for name, value in fields.items()).split())


def system_notes(settings: Settings, trials: Trials, system: SystemFindings) -> Iterator[Note]:
    # A cap on each attack is not a cap on all the negatives, and its own mark says enough.
    unresolved = [
        found.metric.parameters[0]
        for found in system.pooled.results
        if found.metric.is_unresolved(len(system.pooled.scores.negatives))
    ]
    if unresolved:
        yield Note(
            "too_few_negatives",
            "{negatives:# negative|# negatives} cannot resolve an {@FPR} of {caps}; those values "
            "are exact for this data only.",
            {
                "negatives": len(system.pooled.scores.negatives),
                "caps": ", ".join(map(percent, dict.fromkeys(unresolved))),
            },
        )
    for metric in (found.metric for found in system.pooled.results):
        yield from _stakes(for_attacks(metric, settings.verifier, trials, POOLED))
        if system.breakdowns and follows_attacks(metric, settings.verifier, trials):
            yield Note(
                "verifier_by_attack",
                "A group's t-DCF uses the verifier's rate on that group's attacks, where known.",
            )
        if metric.definition.key == "fpr@" and metric.parameters[0] < _UNLIKELY_TPR:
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
    yield from remarked(found.estimate for row in system.rows for found in row.results)
    saved = settings.given.saved if settings.given else None
    if saved and saved.system not in (None, system.name):
        yield Note(
            "other_system",
            "The threshold was chosen for {chosen}, and is applied to {system}.",
            {"chosen": saved.system, "system": system.name},
        )


def remarked(figures: Iterable[Estimate | Difference]) -> Iterator[Note]:
    return (note for found in figures if (note := found.note or found.caution))


def few_sources(systems: Sequence[SystemFindings]) -> Iterator[Note]:
    counts = [found.clustering.negative_sources for found in systems if found.clustering]
    if (fewest := min(filter(None, counts), default=_FEW_SOURCES)) < _FEW_SOURCES:
        yield Note(
            "few_sources",
            "The negatives come from only {count:# source|# sources}. A rare kind of source that "
            "causes many errors may be absent, and the intervals cannot allow for that.",
            {"count": fewest},
        )


def _stakes(metric: Metric) -> Iterator[Note]:
    """The costs and priors that a metric's name does not show."""
    if metric.definition.name.startswith("min_tdcf"):
        name, stakes = "t-DCF", TANDEM_STAKES
        yield Note(
            "verifier",
            "The t-DCF takes as fixed a speaker verifier that rejects {miss:.4%} of targets, and "
            "accepts {false_alarm:.4%} of nontargets and {spoof_false_alarm:.4%} of spoofs.",
            asdict(VerifierRates(*metric.parameters)),
        )
    elif metric.definition.name == "min_adcf":
        name, stakes = "a-DCF", Stakes(*metric.parameters)
    else:
        return
    yield Note(
        "costs",
        "The {name} uses the priors {target:g} (target), {nontarget:g} (nontarget) and {spoof:g} "
        "(spoof), and for errors on them the costs {miss_cost:g}, {nontarget_cost:g} and "
        "{spoof_cost:g}.",
        {"name": name, **asdict(stakes)},
    )


def on_test_rows(trials: Trials) -> Iterator[Note]:
    """For a threshold or a calibration that is about to be fitted on these trials."""
    if trials.is_test_only:
        yield Note("fitted_on_test", "This was fitted on test rows, so do not judge it on them.")


def distinct(*notes: Iterable[Note]) -> Sequence[Note]:
    return list({note.message: note for group in notes for note in group}.values())
