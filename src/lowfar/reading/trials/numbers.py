"""Columns of numbers as people and programs write them, and conditions that may be numbers."""

import re
from typing import NoReturn

import polars as pl

from lowfar.reading.schema.vocabulary import role_of
from lowfar.reading.sources.cells import (
    COMMA_DECIMAL,
    DOT_DECIMAL,
    INTEGER,
    PRINTED,
    SPACED,
    Refuse,
    cell_kind,
    is_missing,
    on_all_cores,
)

NOT_A_NUMBER = "is not a number. Correct it, or leave the cell empty."


def to_numbers(column: pl.Series, refuse: Refuse, *, semicolons: bool = False) -> pl.Series:
    """A column as numbers, none of them narrowed. A missing one is null or NaN.

    ``semicolons`` says that the file is written the way decimal-comma countries write theirs.
    """
    if column.dtype.is_float() or column.dtype.is_integer():
        return column
    if column.dtype == pl.Boolean:
        return column.cast(pl.UInt8)
    text = column.cast(pl.String)
    if (numbers := _written_alike(text, semicolons)) is not None:
        return numbers
    text = _with_decimal_points(_tidied(text), refuse, semicolons)
    numbers = text.cast(pl.Float64, strict=False)
    if (bad := numbers.is_null() & text.is_not_null()).any():
        refuse(bad, NOT_A_NUMBER)
    return _exact_integers(text, numbers, refuse)


def rough_numbers(column: pl.Series) -> pl.Series:
    """Floats that are good enough to see how a column runs. What is no number is null."""
    if column.dtype == pl.String:
        if (numbers := _written_alike(column, semicolons=False)) is None:
            column = _tidied(column).str.replace(",", ".", literal=True)
        else:
            column = numbers
    return column.cast(pl.Float64, strict=False).fill_nan(None)


def _written_alike(text: pl.Series, semicolons: bool) -> pl.Series | None:
    """The numbers, if the first cells show how all are written. This spares patterns on each."""
    head, cell = text.head(50).drop_nulls().to_list(), pl.first()
    marks = {(bool(re.match(DOT_DECIMAL, x)), bool(re.match(COMMA_DECIMAL, x))) for x in head}
    if head and (printed := re.match(PRINTED, head[0])) and not semicolons:
        before, after = head[0][: printed.start(1)], head[0][printed.end(1) :]
        is_alike = cell.str.starts_with(before) & cell.str.ends_with(after)
        cell = pl.when(is_alike).then(cell.str.strip_prefix(before).str.strip_suffix(after))
    elif (False, True) in marks:
        has_dot = cell.str.contains(".", literal=True)
        cell = pl.when(~has_dot).then(cell.str.replace(",", ".", literal=True))
    elif semicolons and (True, False) not in marks:
        return None
    numbers = on_all_cores(text, cell.cast(pl.Float64, strict=False))
    if numbers.has_nulls() and not is_missing(text.filter(numbers.is_null())).all():
        return None
    return None if may_be_rounded(numbers).any() else numbers


def may_be_rounded(numbers: pl.Series) -> pl.Series:
    """Which floats are so large that they may stand for more than one integer."""
    return (numbers.abs() >= 2**53) & numbers.is_finite()


def _tidied(text: pl.Series) -> pl.Series:
    """Numbers without wrappers, percent signs, spaces and full-width forms."""
    positions = (~text.str.contains(r"^-?[0-9][0-9.,eE+-]*$")).arg_true()
    cells = text.gather(positions).str.normalize("NFKC").str.replace(PRINTED, "$1")
    cells = cells.str.replace("−", "-").str.replace(r"\s?%$", "e-2").set(is_missing(cells), None)
    cells = cells.str.replace_all(" ", "").zip_with(cells.str.contains(SPACED), cells)
    return text.clone().scatter(positions, cells)


def _with_decimal_points(text: pl.Series, refuse: Refuse, semicolons: bool) -> pl.Series:
    fits_dot, fits_comma = text.str.contains(DOT_DECIMAL), text.str.contains(COMMA_DECIMAL)
    has_dot, has_comma = (text.str.contains(mark, literal=True) for mark in ".,")
    only_dot, only_comma = fits_dot & ~fits_comma, fits_comma & ~fits_dot
    either = fits_dot & fits_comma & (has_dot | has_comma)
    if only_dot.any() and only_comma.any():
        rarer = min(only_comma, only_dot, key=lambda mask: mask.sum())
        refuse(rarer, "has another decimal mark than the rest. Use one mark in the whole column.")
    if only_dot.any() or only_comma.any():
        decimal_comma = only_comma.any()
        # 1.234 among decimal commas is a thousand only if another cell groups its digits so.
        grouped = (has_dot & has_comma).any()
        doubtful = either & (has_dot if decimal_comma else has_comma) & (not grouped)
    else:
        decimal_comma = semicolons and has_comma.all()
        settled = decimal_comma or has_dot.all()
        doubtful = either & (has_comma | semicolons) & (not settled)
    if doubtful.any():
        refuse(
            doubtful,
            "could hold a decimal mark or a thousands separator. "
            "Save the numbers with a decimal point and no thousands separator.",
        )
    if decimal_comma:
        plain = text.str.replace_all(".", "", literal=True).str.replace(",", ".", literal=True)
        return plain.zip_with(fits_comma, text)
    return text.str.replace_all(",", "", literal=True).zip_with(fits_dot, text)


def _exact_integers(text: pl.Series, numbers: pl.Series, refuse: Refuse) -> pl.Series:
    """Floats, unless that would merge integers beyond 2**53."""
    large = may_be_rounded(numbers)
    if not large.any():
        return numbers
    text = text.set(numbers.is_nan().fill_null(True), None)
    for dtype in pl.Int64, pl.UInt64:
        integers = text.cast(dtype, strict=False)
        if integers.null_count() == text.null_count():
            return integers
    whole = large & text.str.contains(INTEGER)
    if text.filter(whole).n_unique() > numbers.filter(whole).n_unique():
        refuse(whole, "is too large to be held exactly beside the others. Rescale the scores.")
    return numbers


class _NotNumbersError(Exception):
    pass


def _give_up(mask: pl.Series, problem: str) -> NoReturn:
    raise _NotNumbersError


def to_condition(
    column: pl.Series, *, fold_case: bool = False, repeats: pl.Series | None = None
) -> pl.Series:
    """A column to group or filter by: numbers if every value is one, and otherwise text.

    With ``fold_case``, spellings that differ in letter case become the most common of them.
    """
    if column.dtype == pl.Float32:
        column = column.cast(pl.String)  # 0.1, not 0.10000000149
    if column.dtype != pl.String:
        return column.fill_nan(None) if column.dtype.is_float() else column
    values = column.unique().drop_nulls()
    numbers = _as_numbers(values)
    if numbers is not None and role_of(column.name) != "rate":
        # Versions 1.1 and 1.10 are two.
        spellings = spelling(values.filter(numbers.is_not_null()))
        numbers = numbers if spellings.n_unique() == numbers.drop_nulls().n_unique() else None
    if numbers is not None:
        return column.replace_strict(values, numbers, default=None).alias(column.name)
    if fold_case and values.str.to_lowercase().n_unique() < len(values):
        cells = column.to_frame("old").with_columns(count=1 if repeats is None else repeats)
        counts = cells.drop_nulls().group_by("old").sum().sort("count", "old")
        new = counts.select(pl.col("old").last().over(pl.col("old").str.to_lowercase()))
        return column.replace(counts["old"], new.to_series())
    return column


def spelling(text: pl.Series) -> pl.Series:
    """Numbers as written, except that ``1.0`` is ``1``."""
    return text.str.replace(r"[.,]0*$", "")


def _as_numbers(values: pl.Series) -> pl.Series | None:
    # A word settles it quickly, and 007 is a name.
    words = (x for x in values.head(3) if x[:1].isalpha() and cell_kind(x) in ("text", "word"))
    if any(words) or values.str.contains(r"^0\d").any():
        return None
    try:
        numbers = to_numbers(values, _give_up)
    except _NotNumbersError:
        return None
    if numbers.dtype.is_float():
        numbers = numbers.fill_nan(None)
        if (values.str.contains(INTEGER) | numbers.is_null()).all():
            numbers = numbers.cast(pl.Int64, strict=False)
    present = len(numbers) - numbers.null_count()
    return numbers if 0 < present == (~is_missing(values)).sum() else None
