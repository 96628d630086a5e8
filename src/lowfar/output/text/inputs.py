"""What was read, in words: files, classes and make-up."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from lowfar.evaluation.findings import Findings
from lowfar.output.text import numbers
from lowfar.output.text.words import value_name
from lowfar.reading.trials.table import InputFile
from lowfar.wording.language import _, later, listed
from lowfar.wording.reader import translated

#: Beside the names of layouts, the words that reading puts into an ``InputFile``.
PLAIN_FACTS = later("text"), later("data frame"), later("the data frame")


def data_lines(findings: Findings) -> Iterator[str]:
    for file in findings.inputs:
        facts = read_as(file)
        yield _(
            "Read {name}: {rows:# row|# rows} ({facts}).",
            name=input_name(file),
            rows=file.rows,
            facts=facts,
        )
    positives, negatives = findings.trials
    classes = _(
        "Positive: {positive} ({positives:# trial|# trials}). Negative: {negative} "
        "({negatives:,}). Ratio {ratio}.",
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
            "These are the test rows. Kept for choosing thresholds: "
            "{count:# validation row|# validation rows}.",
            count=sum(findings.validation_trials),
        )
    if findings.settings.calibration:
        yield _("Scores and thresholds are calibrated log-likelihood ratios.")
    if findings.weighted:
        yield _("Trials are weighted, so the counts below are sums of weights.")
    if findings.higher_means == "negative":
        yield _("Lower scores mean positive: a trial is {@flagged} at or below the threshold.")


def input_name(file: InputFile) -> str:
    return file.name if file.path else translated(file.name)


def read_as(file: InputFile) -> str:
    def worded(fact: str) -> str:
        if titles := re.fullmatch(r"([\d,]+) title lines? skipped", fact):
            return _("{count:# title line|# title lines} skipped", count=titles[1])
        return translated(fact)

    return listed(map(worded, file.read_as))


def make_up(findings: Findings, most_names: float = math.inf) -> Iterator[str]:
    """A sentence for each condition. Its values are gathered by their count and share."""
    for column, shares in groupby(findings.make_up, key=lambda share: share.column):
        by_size, parts = defaultdict(list), []
        for share in shares:
            size = share.positives + share.negatives, numbers.rate(share.share)
            by_size[size].append(value_name(share.value))
        for (count, rate), names in by_size.items():
            template = (
                "{names} ({count:,} each, {rate})"
                if names[1:]
                else "{names} ({count:# trial|# trials}, {rate})"
            )
            many = _("{many} values", many=len(names)) * (len(names) > most_names)
            parts.append(_(template, names=many or listed(names), count=count, rate=rate))
        yield _("Trials by {column}: {values}.", column=column, values=_("; ").join(parts))
