"""The notes and the signature that go with an evaluation's figures."""

from collections.abc import Iterable, Iterator, Sequence

from lowfar.core.direction import Direction
from lowfar.core.notes import Note
from lowfar.core.rates import percent
from lowfar.core.version import __version__
from lowfar.evaluation.findings import SystemFindings
from lowfar.evaluation.settings import Settings
from lowfar.reading.trials import Trials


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
    return " ".join("|".join(f"{name}:{value}" for name, value in fields.items()).split())


def system_notes(settings: Settings, system: SystemFindings) -> Iterator[Note]:
    unresolved = [found.metric.parameters[0] for found in system.pooled.results if found.unresolved]
    if unresolved:
        yield Note(
            "too_few_negatives",
            "{negatives:,} negatives cannot resolve an FPR of {caps}; those values are exact for "
            "this data only.",
            {
                "negatives": len(system.pooled.scores.negatives),
                "caps": ", ".join(map(percent, dict.fromkeys(unresolved))),
            },
        )
    for row in system.rows:
        yield from (found.estimate.note for found in row.results if found.estimate.note)
    saved = settings.given.saved if settings.given else None
    if saved and saved.system not in (None, system.name):
        yield Note(
            "other_system",
            "The threshold was chosen for {chosen}, and is applied to {system}.",
            {"chosen": saved.system, "system": system.name},
        )


def distinct(*notes: Iterable[Note]) -> Sequence[Note]:
    return list({note.message: note for group in notes for note in group}.values())
