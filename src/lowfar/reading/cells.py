"""What a cell holds: numbers as people and programs write them, and conditions."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Literal, NoReturn, TypeAlias

import polars as pl

from lowfar.core.classes import label_key
from lowfar.reading.vocabulary import BINARY_LABELS, LABEL_WORDS, role_of

Kind: TypeAlias = Literal["empty", "word", "binary", "integer", "decimal", "text"]
#: Raises an error about the first cell that a mask marks, given what is wrong with it.
Refuse: TypeAlias = Callable[[pl.Series, str], NoReturn]

NUMERIC: tuple[Kind, ...] = ("binary", "integer", "decimal")
MISSING = ("", "-", "--", "nan", "-nan", "na", "n/a", "#n/a", "<na>", "null", "none")

# Python's re and polars read these patterns alike.
_PRINTED = r"^(?:[A-Za-z_][\w.]*\(|\[)[\[\s]*([^\s,()\[\]]+)[\]\s]*(?:,\s*\w+=.*)?[)\]]$"
_INTEGER = r"^[+-]?[0-9]+$"
_SPACED = r"^[+-]?[1-9]\d{0,2}( \d{3})+([.,]\d+)?$"
_DOT_DECIMAL = r"^[+-]?(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?([eE][+-]?\d+)?$"
_COMMA_DECIMAL = r"^[+-]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?([eE][+-]?\d+)?$"


@lru_cache(maxsize=1 << 14)
def cell_kind(cell: str) -> Kind:
    """What one cell of a sample looks like."""
    if printed := re.match(_PRINTED, cell):
        cell = printed[1]
    if cell.casefold() in MISSING:
        return "empty"
    if re.fullmatch("0[0-9]+", cell):
        return "integer"
    key = label_key(cell)
    if key in BINARY_LABELS:
        return "binary"
    if key in LABEL_WORDS:
        return "word"
    if " " not in cell and re.match(_SPACED, " ".join(cell.split())):  # with no-break spaces
        return "decimal"
    if re.match(_INTEGER, cell):
        return "integer"
    plain = cell.replace("−", "-").rstrip("% ")
    is_number = re.match(r"[+-]?[.,]?\d", plain) and re.match(
        f"{_DOT_DECIMAL}|{_COMMA_DECIMAL}", plain
    )
    is_infinite = key.lstrip("+-") in ("inf", "infinity")
    return "decimal" if is_infinite or (is_number and plain[-1] != ",") else "text"


def column_kind(cells: Iterable[str]) -> Kind:
    """What a column looks like. A few bad cells do not change it: they are reported later."""
    kinds = [kind for kind in map(cell_kind, cells) if kind != "empty"]
    if not kinds:
        return "empty"
    if 2 * kinds.count("word") > len(kinds):
        return "word"
    if 2 * sum(kind in NUMERIC for kind in kinds) <= len(kinds):
        return "text"
    return next(kind for kind in reversed(NUMERIC) if kind in kinds)


def stripped(column: pl.Expr) -> pl.Expr:
    """Text without the spaces around it, and null where nothing is left."""
    return column.str.strip_chars().replace("", None)


def unwrapped(text: pl.Series) -> pl.Series:
    """Cells printed from Python, such as ``tensor([0.93])``, as the value alone."""
    return text.str.replace(_PRINTED, "$1").str.replace(r"^np\.(True|False)_$", "$1")


def rough_numbers(column: pl.Series) -> pl.Series:
    """Floats that are good enough to see how a column runs. What is no number is null."""
    if column.dtype == pl.String:
        column = unwrapped(column).str.strip_chars_end("% ").str.replace(",", ".", literal=True)
    return column.cast(pl.Float64, strict=False).fill_nan(None)


def as_text(column: pl.Series) -> pl.Series:
    """A column as text, with whole floats written as the integers that they stand for."""
    text = column.cast(pl.String)
    return text.str.strip_suffix(".0") if column.dtype.is_float() else text


def stacked_frames(*frames: pl.DataFrame) -> pl.DataFrame:
    """One frame above the other. Where their types differ, text holds both without loss."""
    for name in set(frames[0].columns) & set(frames[1].columns):
        columns = [frame[name] for frame in frames]
        if columns[0].dtype != columns[1].dtype and not all(x.dtype.is_float() for x in columns):
            columns = [x.cast(pl.Float64) if x.dtype.is_float() else x for x in columns]
            frames = tuple(x.with_columns(as_text(y)) for x, y in zip(frames, columns, strict=True))
    return pl.concat(frames, how="diagonal_relaxed")


def is_gap(output: pl.Series) -> pl.Series:
    """Which of a system's parsed outputs are missing."""
    return (output.fill_nan(None) if output.dtype.is_float() else output).is_null()


def is_missing(text: pl.Series) -> pl.Series:
    return text.str.to_lowercase().is_in(MISSING).fill_null(True)


def to_numbers(column: pl.Series, refuse: Refuse, *, semicolons: bool = False) -> pl.Series:
    """A column as numbers, none of them narrowed. A missing one is null or NaN.

    ``semicolons`` says that the file is written the way decimal-comma countries write theirs.
    """
    if column.dtype.is_float() or column.dtype.is_integer():
        return column
    if column.dtype == pl.Boolean:
        return column.cast(pl.UInt8)
    text = column.cast(pl.String)
    numbers = text.cast(pl.Float64, strict=False)
    unread = numbers.is_null() & text.is_not_null()
    if semicolons or not is_missing(text.filter(unread)).all():
        text = _with_decimal_points(_tidied(text), refuse, semicolons)
        numbers = text.cast(pl.Float64, strict=False)
        if (bad := numbers.is_null() & text.is_not_null()).any():
            refuse(bad, "is not a number. Correct it, or leave the cell empty.")
    return _exact_integers(text, numbers, refuse)


def _tidied(text: pl.Series) -> pl.Series:
    """Numbers without wrappers, percent signs, spaces and full-width forms."""
    positions = (~text.str.contains(r"^-?[0-9][0-9.,eE+-]*$")).arg_true()
    cells = unwrapped(text.gather(positions).str.normalize("NFKC"))
    cells = cells.str.replace("−", "-").str.replace(r"\s?%$", "e-2").set(is_missing(cells), None)
    cells = cells.str.replace_all(" ", "").zip_with(cells.str.contains(_SPACED), cells)
    return text.clone().scatter(positions, cells)


def _with_decimal_points(text: pl.Series, refuse: Refuse, semicolons: bool) -> pl.Series:
    fits_dot, fits_comma = text.str.contains(_DOT_DECIMAL), text.str.contains(_COMMA_DECIMAL)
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
    large = (numbers.abs() >= 2**53) & numbers.is_finite()
    if not large.any():
        return numbers
    text = text.set(numbers.is_nan().fill_null(True), None)
    for dtype in pl.Int64, pl.UInt64:
        integers = text.cast(dtype, strict=False)
        if integers.null_count() == text.null_count():
            return integers
    whole = large & text.str.contains(_INTEGER)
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
    if values.str.contains(r"^0\d").any():  # 007 is a name
        return None
    try:
        numbers = to_numbers(values, _give_up)
    except _NotNumbersError:
        return None
    if numbers.dtype.is_float():
        numbers = numbers.fill_nan(None)
        if (values.str.contains(_INTEGER) | numbers.is_null()).all():
            numbers = numbers.cast(pl.Int64, strict=False)
    present = len(numbers) - numbers.null_count()
    return numbers if 0 < present == (~is_missing(values)).sum() else None
