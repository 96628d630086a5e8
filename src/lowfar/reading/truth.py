"""Signs that a column which was taken for the label holds a detector's verdict instead."""

import re
from collections.abc import Sequence

import polars as pl

from lowfar.core.classes import KNOWN_PAIRS, known_pair, label_key
from lowfar.core.errors import InputError
from lowfar.reading import pattern
from lowfar.reading.cells import as_text, is_missing, unwrapped
from lowfar.reading.columns import Input
from lowfar.reading.options import InputOptions, several
from lowfar.reading.rows import Rows, output_column
from lowfar.reading.vocabulary import LABEL_WORDS, names_the_truth

#: Fewer rows than this are often split by one threshold, whatever their labels mean.
_ENOUGH_ROWS = 20
_WORD = re.compile(f"(?<![a-z])(?:{'|'.join(sorted(LABEL_WORDS))})(?![a-z])")


def witnesses(table: Input, options: InputOptions) -> list[str]:
    """The columns to load that could contradict the label. Paths are first tried in the sample."""
    if not _is_guess(table, options):
        return []
    assert table.label
    found = _rivals(table)
    for name in table.having("id", "path"):
        _check_paths(table, name, _sampled(table, table.label), _sampled(table, name), options)
        # A good detector may make no error in the sample. Reading all paths is slow, though.
        if _words_in(table.sample[name]) and not table.sheet.load_strata and _may_be_verdict(table):
            found.append(name)
    return found


def check_truth(table: Input, rows: Rows, first_system: int, options: InputOptions) -> None:
    """Refuse a label that no option names if the loaded rows put it in doubt."""
    if not _is_guess(table, options):
        return
    assert table.label
    labels = rows.frame[table.label]
    is_doubtful = table.roles[table.label] is None and _may_be_verdict(table)
    if is_doubtful and _splits(labels, rows.frame[output_column(first_system)]):
        raise InputError(
            f"Column {table.label!r} of {table.sheet.name} follows exactly from the score, so "
            "it may be the detector's own verdict. If it is the truth, name it with --label; "
            "if not, bring the labels with --key or --pattern."
        )
    for name in _rivals(table):
        if _disagree(labels, rows.frame[name], options):
            raise InputError(
                f"Columns {table.label!r} and {name!r} of {table.sheet.name} could both be the "
                "label, and they disagree. Name the one that holds the truth with --label."
            )
    for name in table.having("id", "path"):
        if name in rows.frame and _words_in(table.sample[name]) and _may_be_verdict(table):
            _check_paths(table, name, labels, rows.frame[name], options)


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


def _sampled(table: Input, name: str) -> pl.Series:
    return pl.Series(table.sample[name], dtype=pl.String)


def _may_be_verdict(table: Input) -> bool:
    scores = next(iter(table.outputs), None)
    if table.label is None or scores is None or table.outputs[scores]:
        return False
    labels = _sampled(table, table.label)
    return len(labels) >= _ENOUGH_ROWS and _splits(labels, _sampled(table, scores))


def _splits(labels: pl.Series, scores: pl.Series) -> bool:
    """Whether there are two labels, and some threshold tells them apart without error."""
    table = pl.DataFrame({"label": labels, "score": scores.cast(pl.Float64, strict=False)})
    score = pl.col("score")
    spans = table.drop_nulls().group_by("label").agg(low=score.min(), high=score.max()).sort("low")
    return len(spans) == 2 and bool(spans["high"][0] < spans["low"][1])


def _keys(text: pl.Series) -> list[str]:
    return [label_key(cell) for cell in unwrapped(text)]


def _disagree(ours: pl.Series, theirs: pl.Series, options: InputOptions) -> bool:
    """Whether two columns both hold two classes, and not the same ones in each row."""
    pairs = pl.DataFrame({"ours": ours, "theirs": theirs}).unique()
    texts = [as_text(column) for column in pairs]
    filled = ~(is_missing(texts[0]) | is_missing(texts[1]))
    a, b = (_keys(text.filter(filled)) for text in texts)
    if len(set(b)) != 2:
        return False
    if set(a) <= set(b):
        return a != b
    first, second = known_pair(a), known_pair(b)
    if not (first and second):
        return False
    same = {(x == first.positive) == (y == second.positive) for x, y in zip(a, b, strict=True)}
    return len(same) == 2 or (same == {False} and not _names_classes(options))


def _names_classes(options: InputOptions) -> bool:
    """Whoever names a class may well write the stegos as 0."""
    return options.positive is not None or options.negative is not None


def _words_in(paths: Sequence[str]) -> tuple[str, str] | None:
    """The positive and the negative word of a known pair, if these paths hold both."""
    words = set(_WORD.findall("\n".join(paths).lower()))
    pairs = ((pair.positive, pair.negative) for pair in KNOWN_PAIRS)
    return next((pair for pair in pairs if words.issuperset(pair)), None)


def _check_paths(
    table: Input, name: str, labels: pl.Series, paths: pl.Series, options: InputOptions
) -> None:
    if not (words := _words_in(table.sample[name])):
        return
    assert table.label
    positive, negative = (paths.str.contains(f"(?i)(^|[^a-z]){x}([^a-z]|$)") for x in words)
    # A path with both words, such as stego/cover_1.png, says nothing for sure.
    sure = (positive != negative).fill_null(False)
    said = positive.filter(sure).replace_strict({True: words[0], False: words[1]})
    if not _disagree(labels.filter(sure), said, options):
        return
    label, *scores = (
        repr(x) if table.sheet.header else str(table.names.index(x) + 1)
        for x in (table.label, *table.outputs)
    )
    suggested = pattern.suggest_pattern(table.sample[name]) or "{label}/*"
    raise InputError(
        f"The names in column {name!r} of {table.sheet.name} say {words[0]} or {words[1]}, and "
        f"column {label} does not always agree. If that column is the truth, give --label {label}. "
        f"If it is the detector's verdict, give --pattern '{suggested}' --prediction {label}"
        f"{''.join(f' --score {x}' for x in scores)}."
    )
