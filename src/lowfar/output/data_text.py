"""What was read, in words: files, classes, sources and make-up."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from lowfar.evaluation.findings import Findings, SystemFindings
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
            "These are the test rows. Kept for choosing thresholds: {count:,} validation rows.",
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
        if titles := re.fullmatch(r"([\d,]+) title lines? skipped", fact):
            return _("{count} title lines skipped", count=titles[1])
        return translated(fact)

    return listed(map(worded, file.read_as))


def make_up(findings: Findings) -> Iterator[tuple[str, dict[tuple[int, str], list[str]]]]:
    """Each condition's values, gathered by their count and share of the trials."""
    for column, shares in groupby(findings.make_up, key=lambda share: share.column):
        by_size = defaultdict(list)
        for share in shares:
            size = share.positives + share.negatives, numbers.rate(share.share)
            by_size[size].append(value_name(share.value))
        yield column, by_size


def make_up_lines(findings: Findings) -> Iterator[str]:
    columns = []
    for column, by_size in make_up(findings):
        parts = (
            f"{label} {count:,} ({rate})"
            for (count, rate), names in by_size.items()
            for label in ([f"{len(names)} ×"] if len(names) > 2 else names)
        )
        columns.append(f"{column} {listed(parts)}")
    if columns:
        yield _("Make-up: {columns}.", columns=_("; ").join(columns))


def independence(findings: Findings, system: SystemFindings) -> str:
    """What the intervals assume."""
    clustering = system.clustering
    if clustering is None:
        return _("Intervals assume independent trials. If trials share a source, give --cluster.")
    return _(
        "Clustered by {columns}. Effective size: {negatives} negatives ({negative_sources:,} "
        "sources), {positives} positives ({positive_sources:,}).",
        columns=" × ".join(findings.cluster_columns),
        negative_sources=clustering.negative_sources or 0,
        negatives=numbers.count(round(clustering.effective_negatives)),
        positive_sources=clustering.positive_sources or 0,
        positives=numbers.count(round(clustering.effective_positives)),
    )


def worst_source_lines(system: SystemFindings) -> Iterator[str]:
    """The worst source of each kind of error, and any other that causes a quarter of them."""
    clustering, point = system.clustering, system.pooled.operating_points[0]
    if clustering is None:
        return
    kinds = (
        (later("of {total} false alarms, {sources}"), point.counts.fp),
        (later("of {total} misses, {sources}"), point.counts.fn),
    )
    errors = []
    for (template, total), found in zip(
        kinds, (clustering.false_alarm_sources, clustering.miss_sources), strict=True
    ):
        if named := [*found[:1], *(one for one in found[1:] if one[1] >= total / 4)]:
            sources = listed(f"{value_name(name)} ({numbers.count(n)})" for name, n in named)
            errors.append(_(template, total=numbers.count(total), sources=sources))
    if errors and system.is_decision:
        yield _("Worst sources: {errors}.", errors=_("; ").join(errors))
    elif errors:
        yield _(
            "Worst sources at threshold {threshold}: {errors}.",
            threshold=numbers.threshold(point.choice.threshold),
            errors=_("; ").join(errors),
        )
