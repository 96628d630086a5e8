"""Signs that a guessed label is a detector's verdict, or a guessed score its confidence."""

import re
from collections.abc import Sequence

import polars as pl

from lowfar.core.classes import KNOWN_PAIRS, known_pair
from lowfar.core.errors import InputError
from lowfar.reading.options import InputOptions, several
from lowfar.reading.schema import pattern
from lowfar.reading.schema.columns import Input
from lowfar.reading.schema.decided import (
    Span,
    check_confidence,
    doubtful_decisions,
    is_cut,
    spans_of,
)
from lowfar.reading.schema.vocabulary import LABEL_WORDS, names_the_truth
from lowfar.reading.sources.cells import as_text, is_missing, label_keys
from lowfar.reading.trials.rows import Rows, output_column

#: Fewer rows than this are often split by one threshold, whatever their labels mean.
_ENOUGH_ROWS = 20
#: Classes that are truly apart seldom come closer than this share of their medians' distance.
_NO_GAP = 0.1
_WORD = re.compile(f"(?<![a-z])(?:{'|'.join(sorted(LABEL_WORDS))})(?![a-z])")


def witnesses(table: Input, options: InputOptions) -> list[str]:
    """The columns to load that could contradict a guess. Paths are first tried in the sample."""
    found = doubtful_decisions(table, options)
    if not _is_guess(table, options):
        return found
    assert table.label
    for name in _telling_paths(table):
        _check_paths(table, name, table.sampled(table.label), table.sampled(name), options)
        # A good detector may make no error in the sample. Reading all paths is slow, though.
        if not table.sheet.load_strata and _may_be_verdict(table):
            found.append(name)
    return found + _rivals(table)


def check_truth(table: Input, rows: Rows, first_system: int, options: InputOptions) -> None:
    """Refuse a label or a score that no option names if the loaded rows put it in doubt."""

    def spans(name: str) -> list[Span]:
        values, scores = rows.frame[name], rows.frame[output_column(first_system)]
        if table.sheet.load_strata:  # Only one row of each stratum is at hand.
            values = table.sampled(name).append(as_text(values))
            scores = table.sampled(next(iter(table.outputs))).append(as_text(scores))
        return spans_of(values, scores)

    for name in doubtful_decisions(table, options):
        check_confidence(table, name, spans(name))
    if not _is_guess(table, options):
        return
    assert table.label
    labels, paths = rows.frame[table.label], _telling_paths(table)
    for name in _rivals(table):
        if _disagree(labels, rows.frame[name], options):
            raise InputError(
                f"Columns {table.label!r} and {name!r} of {table.sheet.name} could both be the "
                "label, and they disagree. Name the one that holds the truth with --label."
            )
    for name in paths:
        if name in rows.frame and _may_be_verdict(table):
            _check_paths(table, name, labels, rows.frame[name], options)
    is_unnamed = table.sheet.header is None or table.roles[table.label] is None
    if is_unnamed and not paths and options.key is None and _may_be_verdict(table):
        _check_cut(table, spans(table.label))


def _check_cut(table: Input, spans: list[Span]) -> None:
    """Refuse a label that nothing names, if a threshold on the score gives it exactly."""
    assert table.label
    if not is_cut(spans):
        return
    # Custom puts the truth in a named layout, and a verdict is of little use without an id.
    if table.sheet.header is None and (table.layout or len(table.names) == 2):
        lower, upper = spans
        has_gap = upper.low - lower.high > _NO_GAP * (upper.middle - lower.middle)
        if has_gap or (table.layout and table.kinds[table.label] == "word"):
            return
    label = _as_typed(table, table.label)
    raise InputError(
        f"Column {label} of {table.sheet.name} follows exactly from the score, so it may be the "
        f"detector's own verdict. If it is the truth, give --label {label}. If not, give "
        f"--prediction {label} --score {_as_typed(table, next(iter(table.outputs)))}, and bring "
        "the labels with --key or --pattern."
    )


def _as_typed(table: Input, name: str) -> str:
    return repr(name) if table.sheet.header else str(table.names.index(name) + 1)


def _is_guess(table: Input, options: InputOptions) -> bool:
    """Whether nothing but a vague name, or none, speaks for the label."""
    is_named = options.label is not None or pattern.label_field(several(options.pattern))
    return table.label is not None and not is_named and not names_the_truth(table.label)


def _rivals(table: Input) -> list[str]:
    """Other columns that could be the label, by their name and their sample."""
    assert table.label
    named = table.having("class") + list(filter(names_the_truth, table.having(None)))
    labels = set(table.sample[table.label])
    return [
        name
        for name in named
        if table.kinds[name] in ("binary", "word") or labels.issuperset(table.sample[name])
    ]


def _telling_paths(table: Input) -> list[str]:
    return [name for name in table.having("id", "path") if _words_in(table.sample[name])]


def _may_be_verdict(table: Input) -> bool:
    """Whether the sample leaves it open. It may well lack the rarer label."""
    scores = next(iter(table.outputs), None)
    if table.label is None or scores is None or table.outputs[scores]:
        return False
    if len(table.sample[scores]) < _ENOUGH_ROWS:
        return False
    spans = spans_of(table.sampled(table.label), table.sampled(scores))
    return len(spans) == 1 or is_cut(spans)


def _disagree(ours: pl.Series, theirs: pl.Series, options: InputOptions) -> bool:
    """Whether two columns both hold two classes, and not the same ones in each row."""
    pairs = pl.DataFrame({"ours": ours, "theirs": theirs}).unique()
    texts = [as_text(column) for column in pairs]
    filled = ~(is_missing(texts[0]) | is_missing(texts[1]))
    a, b = (label_keys(text.filter(filled)) for text in texts)
    if len(set(b)) != 2:
        return False
    if set(a) <= set(b):
        return a != b
    first, second = known_pair(a), known_pair(b)
    if not (first and second):
        return False
    same = {(x == first.positive) == (y == second.positive) for x, y in zip(a, b, strict=True)}
    # Whoever names a class may well write the stegos as 0.
    return len(same) == 2 or (same == {False} and not options.named_classes)


def _words_in(paths: Sequence[str]) -> tuple[str, str] | None:
    """The positive and the negative word of a known pair, if these paths hold both."""
    words = set(_WORD.findall("\n".join(paths).lower()))
    pairs = ((pair.positive, pair.negative) for pair in KNOWN_PAIRS)
    return next((pair for pair in pairs if words.issuperset(pair)), None)


def _check_paths(
    table: Input, name: str, labels: pl.Series, paths: pl.Series, options: InputOptions
) -> None:
    words = _words_in(table.sample[name])
    assert table.label
    assert words
    positive, negative = (paths.str.contains(f"(?i)(^|[^a-z]){x}([^a-z]|$)") for x in words)
    # A path with both words, such as stego/cover_1.png, says nothing for sure.
    sure = (positive != negative).fill_null(False)
    said = positive.filter(sure).replace_strict({True: words[0], False: words[1]})
    if not _disagree(labels.filter(sure), said, options):
        return
    label, *scores = (_as_typed(table, x) for x in (table.label, *table.outputs))
    suggested = pattern.suggest_pattern(table.sample[name]) or "{label}/*"
    raise InputError(
        f"The names in column {name!r} of {table.sheet.name} say {words[0]} or {words[1]}, and "
        f"column {label} does not always agree. If that column is the truth, give --label {label}. "
        f"If it is the detector's verdict, give --pattern '{suggested}' --prediction {label}"
        f"{''.join(f' --score {x}' for x in scores)}."
    )
