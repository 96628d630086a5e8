"""What was read, in words: files, classes, make-up and sources."""

from collections.abc import Iterator
from itertools import groupby

from lowfar.output.text import numbers
from lowfar.output.text.words import class_sizes, first_names, remarked, value_name
from lowfar.output.view import View
from lowfar.reading.trials.table import Account, InputFile
from lowfar.wording.language import _, later, listed, sentences
from lowfar.wording.reader import translated

#: Beside the names of layouts, the words that reading puts into an ``InputFile``.
PLAIN_FACTS = later("text"), later("data frame"), later("the data frame")
_ROLES = {
    "label": later("truth"),
    "score": later("score"),
    "prediction": later("decision"),
    "id": later("id"),
    "join_key": later("joined by"),
    "split": later("split"),
    "source": later("source"),
    "weight": later("weight"),
    "count": later("count"),
    "run": later("run"),
    "system": later("system"),
    "cover": later("cover"),
    "filter": later("filter"),
    "condition": later("conditions"),
}
#: Rows with other labels are not here, since their own note names those labels.
_LEFT_OUT = {
    "where": later("{count:# row|# rows} that {--where} excludes"),
    "split": later("{count:# row|# rows} of other splits"),
    "no_score": later("{count:# row|# rows} without a score"),
    "not_in_key": later("{count:# row|# rows} that the key lacks"),
    "protocol": later("{count:# row|# rows} that the preset's scorer does not count"),
    "summary": later("{count:# summary row|# summary rows}"),
}
_MAX_COLUMNS = 5


def data_lines(view: View) -> Iterator[str]:
    """Which rows and columns were used, and as what."""
    yield sentences(_rows(view), _left_out(view.account))
    if view.runs:
        totals = _("Those are the totals of {count} runs.", count=len(view.runs.names))
        yield sentences(totals, *(str(note) for note in view.notes if note.code == "runs"))
    if view.account.unit:
        hours = view.account.hours
        length = _("The negatives last {hours} hours.", hours=numbers.count(hours or 0))
        yield sentences(view.account.unit.sentence, length if hours else "")
    yield _columns(view)
    yield from unscored(view)
    if view.plan.fuses and view.plan.compares:
        yield _("{name} is the fusion. Its parts keep their own scores.", name=view.systems[0].name)
    elif view.plan.calibrates:
        yield _("Scores and thresholds are calibrated log-likelihood ratios.")
    elif view.plan.scoring:
        yield {
            "cosine": _("Scores and thresholds are cosines, not distances."),
            "euclidean": _("Scores and thresholds are Euclidean distances."),
            "as_norm": _("Scores and thresholds are cosines after AS-norm."),
        }[view.plan.scoring]
    if view.weighted:
        yield _("Trials are weighted, so the counts below are sums of weights.")
    if lower := [system.name for system in view.systems if system.higher_means == "negative"]:
        yield _("In {systems}, a trial is {@flagged} at or below the threshold.", systems=lower)


def unscored(view: View) -> list[str]:
    template = "{system} did not score {count:,} of the trials."
    return [_(template, system=x.name, count=x.unscored) for x in view.systems if x.unscored]


def _rows(view: View) -> str:
    files = list(dict.fromkeys(map(input_name, view.inputs)))
    positives, negatives = class_sizes(*view.trials)
    if (view.positive, view.negative) != ("positive", "negative"):
        positives, negatives = (
            remarked(positives, view.positive),
            remarked(negatives, view.negative),
        )
    template = (
        "Read {files}: {positives} and {negatives} to test on, and "
        "{count:# validation row|# validation rows} to choose thresholds on."
        if view.validation_trials
        else "Read {files}: {positives} and {negatives}."
    )
    count = sum(view.validation_trials or ())
    return _(template, files=files, positives=positives, negatives=negatives, count=count)


def _left_out(account: Account) -> str:
    counts = account.left_out
    parts = [_(said, count=counts[why]) for why, said in _LEFT_OUT.items() if counts.get(why)]
    return _("Left out: {parts}.", parts=parts) if parts else ""


def _columns(view: View) -> str:
    used = []
    for role, title in _ROLES.items():
        if names := first_names(view.columns_of(role), _MAX_COLUMNS):
            used.append(remarked(listed(names), "" if names == [_(title)] else _(title)))
    # A key and its score file may both have a column.
    in_use = {use.name for use in view.account.columns if use.role != "unused"}
    unused = [name for name in view.columns_of("unused") if name not in in_use]
    rest = _("Not used: {columns}.", columns=first_names(unused, _MAX_COLUMNS)) if unused else ""
    return sentences(_("Columns: {parts}.", parts=_("; ").join(used)), rest)


def details(view: View) -> Iterator[str]:
    """How each file was read."""
    for file in view.inputs:
        facts = [translated(x) if isinstance(x, str) else str(x) for x in file.read_as]
        template = "{name} has {rows:# row|# rows} ({facts})."
        yield _(template, name=input_name(file), rows=file.rows, facts=facts)


def input_name(file: InputFile) -> str:
    return file.name if file.path else translated(file.name)


def make_up(view: View, most: int = 12) -> Iterator[str]:
    """A sentence for each condition."""
    for column, shares in groupby(view.make_up, key=lambda share: share.column):
        parts = [
            remarked(value_name(x.value), f"{x.positives + x.negatives:,}", numbers.rate(x.share))
            for x in shares
        ]
        yield _("Trials by {column}: {values}.", column=column, values=first_names(parts, most))


def independence(view: View) -> str:
    """What the intervals assume."""
    columns, found = view.cluster_columns, view.wholes[0].pooled.clustering
    if not columns:
        return _("Intervals assume independent trials. If trials share a source, give {--cluster}.")
    clustered = _("Intervals allow for trials that share their {columns}.", columns=columns)
    if found is None or view.plan.compares or len(view.totals) > 1:
        return clustered
    size = _(
        "The negatives come from {negative_sources:# source|# sources} and are worth {negatives} "
        "independent trials; the positives from {positive_sources:,}, worth {positives}.",
        negative_sources=found.negative_sources or 0,
        negatives=numbers.count(round(found.effective_negatives)),
        positive_sources=found.positive_sources or 0,
        positives=numbers.count(round(found.effective_positives)),
    )
    return sentences(clustered, size)
