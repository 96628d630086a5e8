"""What was read, in words: files, classes, sources and make-up."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from lowfar.core.ranked import Count
from lowfar.evaluation.findings import Findings, SystemFindings
from lowfar.evaluation.groups import Share
from lowfar.output import numbers
from lowfar.output.language import _, later, listed, translated
from lowfar.output.words import value_name
from lowfar.reading.trials import InputFile

#: Beside the names of layouts, the words that reading puts into an ``InputFile``.
PLAIN_FACTS = later("text"), later("data frame"), later("the data frame")


def data_lines(findings: Findings) -> Iterator[str]:
    for file in findings.inputs:
        facts = read_as(file)
        yield _(
            "Read {name}: {rows:,} rows ({facts}).",
            name=input_name(file),
            rows=file.rows,
            facts=facts,
        )
    positives, negatives = findings.trials
    classes = _(
        "Positive: {positive} ({positives:,} trials). Negative: {negative} ({negatives:,}). "
        "Ratio {ratio}.",
        positive=findings.positive,
        positives=positives,
        negative=findings.negative,
        negatives=negatives,
        ratio=numbers.class_ratio(positives, negatives),
    )
    # Which column is taken for the truth matters more than anything else that was guessed.
    is_named = findings.roles["label"] != "label"
    yield classes + _(" Truth: column {name}.", name=findings.roles["label"]) * is_named
    if findings.validation_trials:
        yield _(
            "These are the test rows; {count:,} validation rows are kept for choosing thresholds.",
            count=sum(findings.validation_trials),
        )
    if findings.settings.calibration:
        yield _("Scores and thresholds are calibrated log-likelihood ratios.")
    if findings.weighted:
        yield _("Trials are weighted, so the counts below are sums of weights.")
    if findings.higher_means == "negative":
        yield _("Lower scores mean positive: a trial is flagged at or below the threshold.")


def input_name(file: InputFile) -> str:
    return file.name if file.path else translated(file.name)


def read_as(file: InputFile) -> str:
    def worded(fact: str) -> str:
        if fact == "1 title line skipped":
            return _("1 title line skipped")
        if titles := re.fullmatch(r"([\d,]+) title lines skipped", fact):
            return _("{count} title lines skipped", count=titles[1])
        return translated(fact)

    return listed(map(worded, file.read_as))


def make_up_lines(findings: Findings) -> Iterator[str]:
    columns = []
    for column, found in groupby(findings.make_up, key=lambda share: share.column):
        by_size = defaultdict(list)
        for share in found:
            by_size[_size(share)].append(value_name(share.value))
        parts = listed(
            f"{len(names)} × {size}"
            if len(names) > 2
            else listed(f"{name} {size}" for name in names)
            for size, names in by_size.items()
        )
        columns.append(f"{column} {parts}")
    if columns:
        yield _("Make-up: {columns}.", columns=_("; ").join(columns))


def _size(share: Share) -> str:
    return f"{share.positives + share.negatives:,} ({numbers.rate(share.share)})"


def source_lines(findings: Findings, system: SystemFindings) -> Iterator[str]:
    """What the intervals assume, and which sources cause the errors."""
    clustering = system.clustering
    if clustering is None:
        yield _("Intervals assume independent trials. If trials share a source, give --cluster.")
        return
    yield _(
        "Clustered by {columns}. Effective size: {negatives} negatives ({negative_sources:,} "
        "sources), {positives} positives ({positive_sources:,}).",
        columns=" × ".join(findings.cluster_columns),
        negative_sources=clustering.negative_sources or 0,
        negatives=numbers.count(round(clustering.effective_negatives)),
        positive_sources=clustering.positive_sources or 0,
        positives=numbers.count(round(clustering.effective_positives)),
    )
    point = system.pooled.operating_points[0]
    errors = []
    if clustering.false_alarm_sources:
        errors.append(
            _(
                "of {total} false alarms, {sources}",
                total=numbers.count(point.counts.fp),
                sources=_sources(clustering.false_alarm_sources),
            )
        )
    if clustering.miss_sources:
        errors.append(
            _(
                "of {total} misses, {sources}",
                total=numbers.count(point.counts.fn),
                sources=_sources(clustering.miss_sources),
            )
        )
    if errors and system.is_decision:
        yield _("Worst sources: {errors}.", errors=_("; ").join(errors))
    elif errors:
        yield _(
            "Worst sources at threshold {threshold}: {errors}.",
            threshold=numbers.threshold(point.choice.threshold),
            errors=_("; ").join(errors),
        )


def _sources(counts: Sequence[tuple[Any, Count]]) -> str:
    return listed(f"{value_name(name)} ({numbers.count(count)})" for name, count in counts)
