"""Whether all the rows bear out a label and a score that no option names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import polars as pl

from lowfar.core.classes import KNOWN_PAIRS, known_pair
from lowfar.core.errors import InputError, Place
from lowfar.core.notes import Note
from lowfar.reading.schema import pattern
from lowfar.reading.schema.inputs import Inputs
from lowfar.reading.schema.resolve import decisions_or_scores
from lowfar.reading.schema.schema import FEW_VALUES, Input
from lowfar.reading.schema.vocabulary import (
    ONE_SIDED,
    flagged_side,
    names_a_decision,
    names_a_verdict,
    names_the_truth,
)
from lowfar.reading.sources.cells import LABEL_WORDS, as_text, is_missing, label_keys
from lowfar.reading.trials.matching import count_distinct
from lowfar.reading.trials.numbers import rough_numbers
from lowfar.reading.trials.rows import Rows, distinct

_FIRST_ROWS = 50_000
_MAX_ANSWERS = 5
#: Fewer rows than this are often split by one threshold, whatever their labels mean.
_ENOUGH_ROWS = 20
#: Classes that are truly apart seldom come closer than this share of their medians' distance.
_NO_GAP = 0.1
#: Two unrelated columns pass this chi-squared once in a hundred tables.
_RELATED = 6.63
#: Decisions that are right 7 times in 10 have about this squared correlation with the truth.
_ALIKE = 0.15
#: Beyond this many rows, only some paths are compared with the labels.
_MAX_PATHS = 100_000
_WORD = re.compile(f"(?<![a-z])(?:{'|'.join(sorted(LABEL_WORDS))})(?![a-z])")


@dataclass(frozen=True)
class _Span:
    """The scores of the rows that share a value."""

    low: float
    middle: float
    high: float


def check_guesses(rows: Rows, inputs: Inputs, notes: list[Note]) -> None:
    """Refuse a label that may be a verdict, a score that may be none, and counts read as trials."""
    options = inputs.request.options
    is_named = options.label is not None or pattern.label_field(inputs.request.patterns)
    first_scores = next(iter(_outputs_of(rows, inputs.scores[0], decisions=False)), None)
    for table in inputs.scores:
        if scores := _outputs_of(rows, table, decisions=False):
            others = _two_valued(rows, table, inputs) + _outputs_of(rows, table, decisions=True)
            others += [x for x in _graded_verdicts(rows, table) if x not in others]
            _check_scores(rows, table, scores, others, notes)
        if options.weight is None and all(table.schema.kinds.get(x) == "integer" for x in rows.ids):
            _check_counts(rows, table, inputs)
    truth = next((x for x in (*inputs.keys, *inputs.scores) if x.schema.label), None)
    if truth and not is_named and not names_the_truth(truth.schema.label or ""):
        _check_label(rows, truth, first_scores, inputs)


def _outputs_of(rows: Rows, table: Input, *, decisions: bool) -> list[str]:
    """Stacked files share their columns of outputs, and joined ones each have their own."""
    names = [x for x in rows.outputs if any(o.source is table.source for o in rows.origins[x])]
    kinds = zip(names, table.schema.outputs.values(), strict=False)
    return [name for name, is_decision in kinds if is_decision == decisions]


def _two_valued(rows: Rows, table: Input, inputs: Inputs) -> list[str]:
    """The table's columns that could hold a truth or a decision."""
    names = rows.having("prediction", "label", "class", None)
    names = [x for x in names if x in table.schema.loaded and x in rows.free(inputs.asked.shown)]
    found = {name: rows.values(name, 3) for name in names if not flagged_side(name)}
    return [x for x, values in found.items() if values is not None and len(_keys(values)) == 2]


def _graded_verdicts(rows: Rows, table: Input) -> list[str]:
    """A detector may also answer "unsure"."""
    names = [x for x in rows.having(None) if x in table.schema.loaded and names_a_verdict(x)]
    return [name for name in names if rows.values(name, _MAX_ANSWERS) is not None]


def _keys(values: pl.Series) -> set[str]:
    text = as_text(values)
    return set(label_keys(text.filter(~is_missing(text))))


def _spans(values: pl.Series, scores: pl.Series) -> list[_Span]:
    """A span for each value, the lowest scores first."""
    table = pl.DataFrame({"value": values, "score": rough_numbers(scores)}).drop_nulls()
    score = pl.col("score")
    spans = table.group_by("value").agg(low=score.min(), middle=score.median(), high=score.max())
    return [_Span(*row) for row in spans.drop("value").sort("middle", "low", "high").rows()]


def _is_cut(values: pl.Series, scores: pl.Series) -> bool:
    """Whether thresholds tell the values apart. Rounding may leave two on a threshold."""
    step = len(values) // 1000 + 1
    some = _spans(values.gather_every(step), scores.gather_every(step))
    if len(some) > 1 and some[0].high > some[1].low:
        return False  # Some rows can show that none does.
    spans = some if step == 1 else _spans(values, scores)
    return len(spans) > 1 and all(
        lower.high < upper.low or lower.middle < lower.high == upper.low < upper.middle
        for lower, upper in pairwise(spans)
    )


def _association(rows: Rows, name: str) -> float:
    """The squared correlation of a column with the label, or 0 if it always gives the label."""
    assert rows.label is not None
    cells = rows.frame.group_by(a=name, b=rows.label).len().cast({"len": pl.Float64})
    count = pl.col("len")
    chance = count.sum().over("a") * count.sum().over("b")
    if len(cells) == cells["a"].n_unique():
        return 0.0
    return float(cells.select((count**2 / chance).sum() - 1).item())


def _goes_with_label(rows: Rows, name: str) -> bool:
    """Whether a column agrees with the label more than by chance, but not always."""
    return len(rows.frame) * _association(rows, name) > _RELATED


def _is_much_like_label(rows: Rows, name: str) -> bool:
    """As a detector's decisions and the truth are, and a mere condition seldom is."""
    return _association(rows, name) > max(_ALIKE, _RELATED / len(rows.frame))


def _may_be_decisions(rows: Rows, name: str, scores: str) -> bool:
    """A column that says whether each decision was right goes with the label too."""
    assert rows.label is not None
    if not _goes_with_label(rows, name):
        return False
    ours, labels = (x == x.max() for x in map(as_text, rows.frame[name, rows.label]))
    return not _is_cut(ours ^ labels, rows.frame[scores])


def _is_named_as_decisions(rows: Rows, name: str) -> bool:
    if name in rows.outputs or names_a_decision(name):
        return True
    # Where an option names the truth, a column called label is often the detector's.
    return rows.roles[name] == "label" and not _is_copy(rows, name)


def _check_scores(
    rows: Rows, table: Input, scores: list[str], others: list[str], notes: list[Note]
) -> None:
    """Compare the scores with every column that may hold the detector's decisions."""
    schema = table.schema
    score = next(x for x, decides in schema.outputs.items() if not decides)
    is_guess = score not in schema.asked
    by_elimination = is_guess and schema.roles[score] in (None, "system")
    for name in others:
        column = rows.origins[name][0].column
        is_named = _is_named_as_decisions(rows, name)
        is_suspect = (
            is_named or by_elimination or names_a_verdict(name) or _is_coded_as_label(rows, name)
        )
        if not (is_suspect or _may_be_winning_share(rows.frame[scores[0]].head(1000))):
            continue
        if any(_is_cut(rows.frame[name], rows.frame[x]) for x in scores):
            continue
        if not is_named and not _may_be_decisions(rows, name, scores[0]):
            continue
        if by_elimination:
            raise decisions_or_scores(schema, column, score)
        values = {"scores": schema.as_typed(score), "decisions": schema.as_typed(column)}
        if is_guess and _is_confidence(rows.frame[name], rows.frame[scores[0]], is_suspect):
            raise InputError(
                "confidence_as_score",
                "No threshold on column {scores!r} of {place} gives the decisions in "
                "{decisions!r}, so it may say how sure each decision is, and not how likely the "
                "positive class is. If it is the positive class's score, give {--score:{scores}}. "
                "If not, save that score, or give {--prediction:{decisions}}.",
                place=Place(schema.file),
                **values,
            )
        template = (
            "No threshold on {scores} gives the decisions in {decisions}. Check that it is the "
            "positive class's score, and not how sure each decision is."
        )
        notes.append(Note("score_contradicts_decisions", template, values))


def _is_coded_as_label(rows: Rows, name: str) -> bool:
    assert rows.label is not None
    same_values = _keys(distinct(rows.frame[name])) == _keys(distinct(rows.frame[rows.label]))
    return same_values and _is_much_like_label(rows, name)


def _is_copy(rows: Rows, name: str) -> bool:
    assert rows.label is not None
    return count_distinct(rows.frame[name, rows.label]) <= 2


def _may_be_winning_share(scores: pl.Series) -> bool:
    """Whether these could be the larger of two probabilities."""
    numbers = rough_numbers(scores)
    return numbers.is_between(0.5, 1).all() or numbers.is_between(50, 100).all()


def _is_confidence(decisions: pl.Series, scores: pl.Series, is_suspect: bool) -> bool:
    """Whether a score seems to say how sure the decision is, whichever way it went."""
    if len(spans := _spans(decisions, scores)) != 2:
        return False
    lower, upper = spans
    has_both_signs = min(lower.low, upper.low) < 0 < max(lower.high, upper.high)
    overlaps = upper.low < lower.middle and not has_both_signs
    return _may_be_winning_share(scores) or (overlaps and is_suspect)


def _may_hide_truth(rows: Rows, name: str) -> bool:
    """The truth may stand under a name of another kind, as human and ai do under ``source``."""
    is_few = rows.values(name, FEW_VALUES if rows.roles[name] in ONE_SIDED else 2) is not None
    return is_few and not names_a_decision(name) and _is_much_like_label(rows, name)


def _check_label(rows: Rows, table: Input, output: str | None, inputs: Inputs) -> None:
    """``table`` holds the label, and ``output`` is the first column of scores."""
    assert rows.label is not None
    schema, labels = table.schema, rows.frame[rows.label]
    assert schema.label is not None
    has_named_classes = bool(inputs.request.options.named_classes)
    scores = rows.frame[output] if output and len(labels) >= _ENOUGH_ROWS else None
    is_cut = scores is not None and _is_cut(labels, scores) and len(distinct(labels)) == 2
    cutting = scores if is_cut else None
    unnamed = _two_valued(rows, table, inputs)
    for name in unnamed:
        if _is_rival(rows, name, cutting, has_named_classes):
            raise _two_labels(table, name)
    for name in rows.free(unnamed) if cutting is not None else ():
        if name in schema.loaded and _may_hide_truth(rows, name):
            raise _two_labels(table, name)
    paths = dict.fromkeys([*rows.ids, *rows.having("id", "path")])
    telling = [_check_paths(rows, table, x, cutting is not None, has_named_classes) for x in paths]
    is_unnamed = not schema.has_header or schema.roles[schema.label] is None
    if cutting is not None and is_unnamed and not any(telling) and not inputs.keys:
        _check_cut(table, _spans(labels, cutting))


def _is_rival(rows: Rows, name: str, cutting: pl.Series | None, has_named_classes: bool) -> bool:
    """Whether a column may be the truth instead. ``cutting`` are scores that give the label."""
    assert rows.label is not None
    labels, column = rows.frame[rows.label], rows.frame[name]
    is_named = rows.roles[name] == "class" or names_the_truth(name)
    if is_named and _disagree(labels, column, has_named_classes):
        return True
    if cutting is None or _is_cut(column, cutting) or names_a_decision(name):
        return False
    return _keys(column.unique()) == _keys(labels.unique()) or _goes_with_label(rows, name)


def _two_labels(table: Input, other: str) -> InputError:
    assert table.schema.label is not None
    return InputError(
        "labels_or_verdicts",
        "Columns {label!r} and {other!r} of {place} disagree, and either could be the truth, with "
        "the detector's verdict in the other. Give {--label:{other}} or {--label:{label}}.",
        place=Place(table.schema.file),
        label=table.schema.as_typed(table.schema.label),
        other=table.schema.as_typed(other),
    )


def _check_cut(table: Input, spans: list[_Span]) -> None:
    """Refuse a label that nothing names, and that a threshold on the score gives exactly."""
    schema = table.schema
    assert schema.label is not None
    # Custom puts the truth in a named layout, and a verdict is of little use without an id.
    if not schema.has_header and (schema.layout or len(schema.names) == 2):
        lower, upper = spans
        has_gap = upper.low - lower.high > _NO_GAP * (upper.middle - lower.middle)
        if has_gap or (schema.layout and schema.kinds[schema.label] == "word"):
            return
    raise InputError(
        "label_follows_score",
        "Column {label!r} of {place} follows exactly from the score, so it may be the detector's "
        "own verdict. If it is the truth, give {--label:{label}}. If not, name it with "
        "{--prediction} beside {--score}, and bring the labels with {--key} or {--pattern}.",
        place=Place(schema.file),
        label=schema.as_typed(schema.label),
    )


def _disagree(ours: pl.Series, theirs: pl.Series, has_named_classes: bool) -> bool:
    """Whether two columns both hold two classes, and not the same ones in each row."""
    texts = list(map(as_text, pl.DataFrame({"ours": ours, "theirs": theirs}).unique()))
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
    return len(same) == 2 or (same == {False} and not has_named_classes)


def _words_in(paths: Sequence[str]) -> tuple[str, str] | None:
    """The positive and the negative word of a known pair, if these paths hold both."""
    words = set(_WORD.findall("\n".join(paths).lower()))
    pairs = ((pair.positive, pair.negative) for pair in KNOWN_PAIRS)
    return next((pair for pair in pairs if words.issuperset(pair)), None)


def _check_paths(
    rows: Rows, table: Input, name: str, is_cut: bool, has_named_classes: bool
) -> bool:
    """Refuse labels that the paths contradict. Says whether the paths tell the classes at all."""
    schema = table.schema
    assert rows.label is not None
    assert schema.label is not None
    if name == rows.label or not (words := _words_in(table.sample.get(name, ()))):
        return False
    frame = rows.frame[rows.label, name]
    if not is_cut and len(frame) > _MAX_PATHS:
        frame = frame.filter(pl.col(name).hash() % (len(frame) // _MAX_PATHS + 1) == 0)
    labels, paths = frame
    positive, negative = (paths.str.contains(f"(?i)(^|[^a-z]){x}([^a-z]|$)") for x in words)
    # A path with both words, such as stego/cover_1.png, says nothing for sure.
    sure = (positive != negative).fill_null(False)
    said = positive.filter(sure).replace_strict({True: words[0], False: words[1]})
    if _disagree(labels.filter(sure), said, has_named_classes):
        raise InputError(
            "paths_contradict_label",
            "The names in column {column!r} of {place} say {positive} or {negative}, and column "
            "{label!r} does not always agree. If that column is the truth, give {--label:{label}}. "
            "If it is the detector's verdict, give {--pattern:{pattern}} {--label:none}.",
            column=name,
            place=Place(schema.file),
            positive=words[0],
            negative=words[1],
            label=schema.as_typed(schema.label),
            pattern=pattern.suggest_pattern(table.sample[name]) or "{label}/*",
        )
    return True


def _could_count(column: pl.Series, cells: pl.DataFrame) -> bool:
    """Whether a column holds whole numbers, and the rest of each row stands only once."""
    numbers = rough_numbers(column)
    return bool(((numbers >= 0) & (numbers % 1 == 0)).all()) and count_distinct(cells) == len(cells)


def _check_counts(rows: Rows, table: Input, inputs: Inputs) -> None:
    """Refuse a table that has one row for each label and score, with the number of such trials."""
    free = [x for x in rows.free(inputs.asked.names) if x in table.schema.loaded]
    names = [x for x in rows.having("count", None) if x in free]
    names = [name for name in names if table.schema.kinds[name] in ("integer", "decimal")]
    if not names or rows.label is None:
        return
    scores = rows.frame.select(rows.outputs)
    for name in names:
        others = [x for x in rows.names if x != name and table.schema.kinds.get(x) != "integer"]
        cells = rows.frame.select(*others, *rows.outputs)
        # The first rows can rule counts out, and only all rows can show them.
        if not _could_count(rows.frame[name].head(_FIRST_ROWS), cells.head(_FIRST_ROWS)):
            continue
        # Measured scores seldom stand in both classes, as those of a histogram do.
        is_likely = rows.roles[name] == "count" or 4 * count_distinct(scores) <= 3 * len(scores)
        if is_likely and _could_count(rows.frame[name], cells):
            raise InputError(
                "counts_or_trials",
                "Column {column!r} of {place} seems to count the trials that each row stands for. "
                "If so, give {--weight:{column}}. If each row is one trial, give {--weight:none}.",
                column=table.schema.as_typed(name),
                place=Place(table.schema.file),
            )
