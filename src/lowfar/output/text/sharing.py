"""What shared sources do to the results, in words."""

from collections.abc import Sequence
from typing import Any

from lowfar.core.ranked import Count
from lowfar.evaluation.findings import Findings, SystemFindings
from lowfar.output.text import numbers, words
from lowfar.wording.language import _, sentences


def independence(findings: Findings, system: SystemFindings) -> str:
    """What the intervals assume."""
    clustering = system.clustering
    if not findings.cluster_columns:
        return _("Intervals assume independent trials. If trials share a source, give {--cluster}.")
    clustered = _("Intervals allow for shared {columns}.", columns=findings.cluster_columns)
    if clustering is None or findings.settings.compares:
        return clustered
    size = _(
        "The negatives come from {negative_sources:# source|# sources} and are worth {negatives} "
        "independent trials; the positives from {positive_sources:,}, worth {positives}.",
        negative_sources=clustering.negative_sources or 0,
        negatives=numbers.count(round(clustering.effective_negatives)),
        positive_sources=clustering.positive_sources or 0,
        positives=numbers.count(round(clustering.effective_positives)),
    )
    return sentences(clustered, size)


def piled_up_lines(system: SystemFindings) -> dict[str, str]:
    """For ``fpr`` and ``fnr``: the sources in which that error piles up, if there are any."""
    found, counts = system.clustering, system.deployed.counts
    if found is None:
        return {}
    lines = {}
    if named := _piled_up(found.false_alarm_sources, counts.fp, found.negative_sources):
        template = "{@False alarms} pile up by source: of {total}, {sources}."
        lines["fpr"] = _(template, total=numbers.count(counts.fp), sources=named)
    if named := _piled_up(found.miss_sources, counts.fn, found.positive_sources):
        template = "{@Misses} pile up by source: of {total}, {sources}."
        lines["fnr"] = _(template, total=numbers.count(counts.fn), sources=named)
    return lines


def _piled_up(worst: Sequence[tuple[Any, Count]], total: Count, sources: int | None) -> list[str]:
    """Those with five errors or more, a tenth of them all, and three times an even share."""
    least = max(5, total / 10, 3 * total / (sources or 1))
    return [
        _("{name} has {count}", name=words.value_name(name), count=numbers.count(count))
        for name, count in worst
        if count >= least
    ]
