"""From labels and decisions as written to the two classes."""

from dataclasses import dataclass

import polars as pl

from lowfar.core.classes import KNOWN_PAIRS, Classes, choose_classes, known_pair, label_key
from lowfar.core.errors import InputError, listing
from lowfar.core.notes import Note
from lowfar.reading.options import InputOptions
from lowfar.reading.schema.vocabulary import REST
from lowfar.reading.sources.cells import as_text, is_missing, label_keys, spellings
from lowfar.reading.trials.rows import Rows

IS_POSITIVE = "\0is positive"
_MAX_LABELS = 10_000
_NO_LABEL = "is no label. Fill it in, or remove the row."


@dataclass(frozen=True)
class Truth:
    classes: Classes
    #: The classes as the file spells them.
    positive: str
    negative: str


def settle_classes(distinct: pl.Series, options: InputOptions, where: str) -> Classes:
    return choose_classes(
        sorted(spellings(distinct)),
        positive=options.positive,
        negative=options.negative,
        where=where,
    )


def class_of(distinct: pl.Series, classes: Classes) -> pl.Series:
    """True for each positive label, False for each negative one, and null for any other."""
    meaning = {classes.positive: True, classes.negative: False}
    return pl.Series([meaning.get(key) for key in label_keys(distinct)], dtype=pl.Boolean)


def _is_any(column: pl.Series, values: pl.Series) -> pl.Series:
    # A comparison is several times quicker than a look-up.
    found = column == values[0] if len(values) == 1 else column.is_in(values.implode())
    return found.fill_null(False) if found.has_nulls() else found


def _distinct(column: pl.Series) -> pl.Series:
    """The values, in order. There are usually two, and comparing is quicker than hashing."""
    usual = set(column.gather_every(len(column) // 100 + 1).to_list()) - {None}
    found = pl.Series(column.name, sorted(usual), column.dtype)
    if len(usual) <= 2 and sum((column == value).sum() for value in usual) == len(column):
        return found
    rest = column.filter(column != found[0]) if len(usual) == 1 else column
    return found.append(rest).unique().drop_nulls().sort()


def classify(
    rows: Rows, options: InputOptions, notes: list[Note], *, three_classes: bool
) -> tuple[Rows, Truth]:
    """Add ``IS_POSITIVE``. Other labels are left out only when both classes are named."""
    assert rows.label is not None
    name, column = rows.label, rows.frame[rows.label]
    if column.dtype.is_float():
        column = column.fill_nan(None)
    if column.has_nulls() and None in (options.positive, options.negative):
        rows.refuse(name, column.is_null(), _NO_LABEL)
    distinct = _distinct(column)
    where = f"column {name!r} of {rows.files(name)}"
    if len(distinct) > _MAX_LABELS:
        raise InputError(
            f"Found {len(distinct):,} different labels in {where}: {listing(distinct)}. "
            "Name the column that holds the two classes with --label."
        )
    if three_classes and _are_three_classes(distinct, options):
        classes = Classes("target", "nontarget", "verification")
        targets = distinct.filter(class_of(distinct, classes))
        rows = rows.with_columns(_is_any(column, targets).alias(IS_POSITIVE))
        return rows, Truth(classes, targets[0], "nontarget+spoof")
    if split := _against_the_rest(distinct, options):
        blank = _is_any(column, distinct.filter(is_missing(as_text(distinct)))) | column.is_null()
        if blank.any():
            rows.refuse(name, blank, _NO_LABEL)
        positives, negatives, classes = split
        truth = Truth(classes, *("+".join(spellings(x)) or REST for x in (positives, negatives)))
        return rows.with_columns(_is_any(column, positives).alias(IS_POSITIVE)), truth
    classes = _two_classes(rows, distinct, options, where)
    meaning = class_of(distinct, classes)
    positives, negatives = distinct.filter(meaning), distinct.filter(~meaning)
    rows = rows.with_columns(_is_any(column, positives).alias(IS_POSITIVE))
    if meaning.has_nulls() or column.has_nulls():
        kept = _is_any(column, distinct.filter(meaning.is_not_null()))
        if not kept.any():
            raise InputError(f"No trial has either of the named labels in {where}.")
        notes.append(
            Note(
                "other_labels",
                "{count:# trial|# trials} with other labels ({labels}) {count:was|were} left out.",
                {
                    "count": rows.count(~kept),
                    "labels": listing(as_text(column.filter(~kept).unique().sort()).fill_null("")),
                },
            )
        )
        rows = rows.keep(kept)
    positive = next(iter(spellings(positives)), classes.positive or "positive")
    negative = next(iter(spellings(negatives)), classes.negative or "negative")
    return rows, Truth(classes, positive, negative)


def _two_classes(rows: Rows, distinct: pl.Series, options: InputOptions, where: str) -> Classes:
    """Settle the classes, or say what to do about a third label."""
    assert rows.label is not None
    try:
        return settle_classes(distinct, options, where)
    except InputError as error:
        if len(distinct) <= 2:
            raise
        if advice := _advice_on_classes(distinct, options):
            found = f"{len(distinct):,} different labels in {where}: {listing(distinct)}"
            raise InputError(f"Found {found}. {advice}") from None
        column = rows.frame[rows.label]
        counts = column.drop_nulls().rename("label").value_counts().rows()
        rarest, _ = min(counts, key=lambda x: (x[1], bool(known_pair([label_key(x[0])])), x[0]))
        place = rows.place(rows.label, (column == rarest).arg_true()[0])
        raise InputError(f"{error} The rarest, {rarest!r}, is first at {place}.") from None


def _against_the_rest(
    distinct: pl.Series, options: InputOptions
) -> tuple[pl.Series, pl.Series, Classes] | None:
    """The positive and the negative labels, if one class is named and the other is ``rest``."""
    if options.positive is None or options.negative is None:
        return None
    keys = label_keys(distinct)
    positive, negative = label_key(options.positive), label_key(options.negative)
    named = negative if positive == REST else positive
    if REST not in (positive, negative) or REST in keys or named not in keys:
        return None
    is_positive = pl.Series([(key == named) == (named == positive) for key in keys])
    pair = known_pair([named])
    classes = Classes(positive, negative, pair.field if pair else "general")
    return distinct.filter(is_positive), distinct.filter(~is_positive), classes


def _advice_on_classes(distinct: pl.Series, options: InputOptions) -> str | None:
    """What to do about more than two labels, where none of them looks like a slip."""
    if _are_three_classes(distinct, options):
        return (
            "To weigh all three, evaluate with -m min_adcf or --preset asvspoof5. For two of them, "
            "give --positive target --negative nontarget (or --negative spoof)."
        )
    keys = set(label_keys(distinct))
    has_pair = any({pair.positive, pair.negative} <= keys for pair in KNOWN_PAIRS)
    covers = (
        keys & {"cover", "clean"} if options.negative is None else {label_key(options.negative)}
    )
    if options.positive is not None or has_pair or len(covers & keys) != 1:
        return None
    return (
        f"If all but {min(covers)!r} are positive, give --negative {min(covers)} --positive "
        f"{REST}; --by with the label column then shows each of them."
    )


def _are_three_classes(distinct: pl.Series, options: InputOptions) -> bool:
    keys = set(label_keys(distinct))
    detects_targets = options.positive is None or label_key(options.positive) == "target"
    return keys == {"target", "nontarget", "spoof"} and detects_targets and options.negative is None


def to_decisions(rows: Rows, name: str, classes: Classes) -> pl.Series:
    """A column of decisions as booleans, null where there is none."""
    column = rows.frame[name]
    distinct = _distinct(column)
    distinct = distinct.filter(~is_missing(as_text(distinct))).head(_MAX_LABELS)
    meaning = class_of(distinct, classes)
    keys = set(label_keys(distinct))
    if meaning.has_nulls() and (pair := known_pair(keys)):
        # In a known pair of their own, decisions are safe only while the truth follows one too.
        ours = known_pair([key for key in (classes.positive, classes.negative) if key])
        if ours is None or classes.positive != ours.negative:
            meaning = class_of(distinct, Classes(pair.positive, pair.negative))
    if meaning.has_nulls():
        rows.refuse(
            name,
            _is_any(column, distinct.filter(meaning.is_null())),
            f"is not a decision. Write decisions as the labels are written ({classes.positive} or "
            f"{classes.negative}), or give the column with --score if it holds scores.",
        )
    decided = _is_any(column, distinct)
    return _is_any(column, distinct.filter(meaning)).set(~decided, None)
