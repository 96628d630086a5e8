"""What shared sources do to the results, in words."""

from collections.abc import Iterator, Sequence
from typing import Any

from lowfar.core.ranked import Count
from lowfar.evaluation.findings import Choice, Findings, SystemFindings
from lowfar.output.text import numbers, words
from lowfar.wording.language import _, later, listed, sentences


def independence(findings: Findings, system: SystemFindings) -> str:
    """What the intervals assume."""
    clustering = system.clustering
    if clustering is None:
        return _("Intervals assume independent trials. If trials share a source, give --cluster.")
    clustered = _("Clustered by {columns}.", columns=" × ".join(findings.cluster_columns))
    if findings.settings.compares:
        return clustered
    size = _(
        "Effective size: {negatives:# negative|# negatives} "
        "({negative_sources:# source|# sources}), {positives:# positive|# positives} "
        "({positive_sources:,}).",
        negative_sources=clustering.negative_sources or 0,
        negatives=numbers.count(round(clustering.effective_negatives)),
        positive_sources=clustering.positive_sources or 0,
        positives=numbers.count(round(clustering.effective_positives)),
    )
    choice = system.pooled.operating_points[0].choice
    return sentences(clustered, size, "" if system.is_decision else _at_threshold(choice))


def _at_threshold(choice: Choice) -> str:
    origin = {
        "validation": later("chosen on validation for {aim}"),
        "evaluated": later("chosen on this data for {aim}"),
        "elsewhere": later("as given"),
    }[choice.chosen_on]
    return _(
        "It varies with the threshold, here {threshold}, {origin}.",
        threshold=numbers.threshold(choice.threshold),
        origin=_(origin, aim=words.cap_name(choice.cap) if choice.cap else choice.rule),
    )


def _piled_up(worst: Sequence[tuple[Any, Count]], total: Count, sources: int | None) -> list[str]:
    """Those with five errors or more, a tenth of them all, and three times an even share."""
    least = max(5, total / 10, 3 * total / (sources or 1))
    return [
        _("{name} has {count}", name=words.value_name(name), count=numbers.count(count))
        for name, count in worst
        if count >= least
    ]


def piled_up_lines(system: SystemFindings) -> Iterator[str]:
    """The sources in which errors pile up at the deployed threshold, if there are any."""
    found, counts = system.clustering, system.pooled.operating_points[0].counts
    if found is None:
        return
    if named := _piled_up(found.false_alarm_sources, counts.fp, found.negative_sources):
        template = "{@False alarms} pile up by source: of {total}, {sources}."
        yield _(template, total=numbers.count(counts.fp), sources=listed(named))
    if named := _piled_up(found.miss_sources, counts.fn, found.positive_sources):
        template = "{@Misses} pile up by source: of {total}, {sources}."
        yield _(template, total=numbers.count(counts.fn), sources=listed(named))
