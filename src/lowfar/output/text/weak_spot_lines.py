"""Where a system fails, in sentences."""

from collections.abc import Iterator

from lowfar.evaluation.results import SystemResults, WeakSpot
from lowfar.output.text import numbers, words
from lowfar.output.view import MOST_NAMED, View
from lowfar.wording.language import _, sentences


def weak_spot_lines(view: View, system: SystemResults, limit: int | None = None) -> Iterator[str]:
    """False alarms, then misses, with at most ``limit`` lines for each.

    A reader who has no threshold in mind is told only of weak groups, and at which threshold.
    """
    if not system.decides:
        if not system.weak_spots:
            return
        template = "Take a threshold that {@flags} {fpr} of the negatives, as an example."
        yield _(template, fpr=numbers.rate(system.deployed.fpr.value))
    lines = []
    for error in ("fpr", "fnr"):
        spots = [_sentence(spot) for spot in system.weak_spots if spot.error == error]
        lines += [*spots, *_by_source(view, system, error)][:limit]
    yield from lines
    if system.searched and not lines:
        template = "No group of {columns} surely has more errors than the others."
        yield _(template, columns=system.searched)


def _by_source(view: View, system: SystemResults, error: str) -> list[str]:
    """The sources in which that error piles up, if there are any."""
    if not ((found := system.pooled.clustering) and found.piled_up[error]):
        return []
    column = view.cluster_columns[0] if len(view.cluster_columns) == 1 else _("source")
    template = "{count:# comes|# come} from {source}"
    parts = [
        _(template, count=numbers.count(count), source=words.group_name({column: source}))
        for source, count in found.piled_up[error]
    ]
    counts = system.deployed.counts
    if error == "fpr":
        template = "Of the {total} {@false alarms}, {parts}."
        return [_(template, total=numbers.count(counts.fp), parts=parts)]
    return [_("Of the {total} {@misses}, {parts}.", total=numbers.count(counts.fn), parts=parts)]


def _sentence(spot: WeakSpot) -> str:
    template = (
        "{@False alarms} pile up where {where}: {rate} of the negatives there are {@flagged}, "
        "against {rest} elsewhere. That is {errors} of all {all} {@false alarms}."
        if spot.error == "fpr"
        else "{@Misses} pile up where {where}: {rate} of the positives there are {@missed}, "
        "against {rest} elsewhere. That is {errors} of all {all} {@misses}."
    )
    rest = max(spot.all_errors - spot.errors, 0) / (spot.all_trials - spot.trials)
    rates = {"rate": numbers.rate(spot.errors / spot.trials), "rest": numbers.rate(rest)}
    counts = {"errors": numbers.count(spot.errors), "all": numbers.count(spot.all_errors)}
    found = _(template, where=_where(spot), **rates, **counts)
    return sentences(found, _("Those groups tie.") if spot.tied else "")


def _where(spot: WeakSpot) -> str:
    shown = [list(map(words.value_name, x.values())) for x in spot.groups[:MOST_NAMED]]
    names = [" / ".join(values) for values in shown]
    if more := len(spot.groups) - len(shown):
        names.append(_("one of {count:,} more", count=more))
    values = _("{first} or {last}", first=names[:-1], last=names[-1]) if names[1:] else names[0]
    where = _("{column} is {values}", column=" / ".join(spot.groups[0]), values=values)
    if spot.throughout:
        return _("{groups}, whatever the {columns}", columns=spot.throughout, groups=where)
    return where
