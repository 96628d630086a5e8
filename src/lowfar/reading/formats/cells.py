"""What a cell holds, and cells as text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache, reduce
from typing import Literal, TypeAlias

import polars as pl

from lowfar.core.classes import KNOWN_PAIRS, label_key

Kind: TypeAlias = Literal["empty", "word", "binary", "integer", "decimal", "text"]
DecimalMark: TypeAlias = Literal[".", ","] | None

#: The loaded column that says where each row stands in its input. No header can hold this name.
LINE = "\0line"

NUMERIC: tuple[Kind, ...] = ("binary", "integer", "decimal")
#: The kinds that neither an id nor prose has.
TYPED: tuple[Kind, ...] = (*NUMERIC, "word")
BINARY_LABELS = frozenset({"1", "0", "-1"})
LABEL_WORDS = (
    frozenset(label for pair in KNOWN_PAIRS for label in (pair.positive, pair.negative))
    - BINARY_LABELS
)
MISSING = ("", "-", "--", "nan", "-nan", "na", "n/a", "#n/a", "<na>", "null", "none")

# Python's re and polars read these patterns alike.
PRINTED = r"^(?:[A-Za-z_][\w.]*\(|\[)[\[\s]*([^\s,()\[\]]+)[\]\s]*(?:,\s*\w+=.*)?[)\]]$"
EXTENSION = r"\.[A-Za-z]\w{1,3}$"
INTEGER = r"^[+-]?[0-9]+$"
SPACED = r"^[+-]?[1-9]\d{0,2}( \d{3})+([.,]\d+)?$"
DOT_DECIMAL = r"^[+-]?(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?([eE][+-]?\d+)?$"
COMMA_DECIMAL = r"^[+-]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?([eE][+-]?\d+)?$"
#: The usual scores and ids, which need no closer look.
_OBVIOUS = re.compile(r"(?P<decimal>-?[0-9]+\.0*[1-9][0-9]*)|[A-Za-z][A-Za-z_./-]*[0-9][\w./-]*")


@lru_cache(maxsize=1 << 12)
def name_key(name: str) -> str:
    """The form in which column names are compared: ``Cover ID`` is ``coverid``."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def is_among(cell: str, names: Collection[str]) -> bool:
    """Whether a cell is one of these column names. A unit in brackets is ignored."""
    return name_key(cell) in names or name_key(re.split(r"[(（\[]", cell)[0]) in names


@lru_cache(maxsize=1 << 14)
def cell_kind(cell: str) -> Kind:
    """What one cell of a sample looks like."""
    if obvious := _OBVIOUS.fullmatch(cell):
        return "decimal" if obvious["decimal"] else "text"
    cell = unwrapped(cell)
    if cell.casefold() in MISSING:
        return "empty"
    if re.fullmatch("0[0-9]+", cell):
        return "integer"
    key = label_key(cell)
    if key in BINARY_LABELS:
        return "binary"
    if key in LABEL_WORDS:
        return "word"
    if " " not in cell and re.match(SPACED, " ".join(cell.split())):  # with no-break spaces
        return "decimal"
    if re.match(INTEGER, cell):
        return "integer"
    plain = cell.replace("−", "-").rstrip("% ")
    is_number = re.match(r"[+-]?[.,]?\d", plain) and re.match(
        f"{DOT_DECIMAL}|{COMMA_DECIMAL}", plain
    )
    is_infinite = key.lstrip("+-") in ("inf", "infinity")
    return "decimal" if is_infinite or (is_number and plain[-1] != ",") else "text"


def column_kind(cells: Iterable[str]) -> Kind:
    """What a column looks like. A few bad cells do not change it: they are reported later."""
    kinds = Counter(map(cell_kind, cells))
    filled = kinds.total() - kinds["empty"]
    if not filled:
        return "empty"
    if 2 * kinds["word"] > filled:
        return "word"
    if 2 * sum(kinds[kind] for kind in NUMERIC) <= filled:
        return "text"
    return next(kind for kind in reversed(NUMERIC) if kind in kinds)


def decimal_mark(sample: Iterable[Sequence[str]], *, semicolons: bool = False) -> DecimalMark:
    """The mark that a table's numbers are written with, unless they leave it open or disagree.

    ``1.234`` is a thousand in the countries that separate cells with ``semicolons``.
    """
    columns = [cells for cells in sample if semicolons or "," in "".join(cells)]
    shown = {_mark_of(cells, semicolons) for cells in columns if column_kind(cells) == "decimal"}
    if not shown and not semicolons:
        return "."
    marks = shown - {None}
    return marks.pop() if len(marks) == 1 else None


def _mark_of(cells: Sequence[str], semicolons: bool) -> DecimalMark:
    numbers = [re.sub(r"[\s%−]", "", unwrapped(x)) for x in cells if cell_kind(x) in NUMERIC]
    dots = sum(not re.match(COMMA_DECIMAL, x) and "." in x for x in numbers)
    commas = sum(not re.match(DOT_DECIMAL, x) and "," in x for x in numbers)
    if dots or commas:
        return "." if dots >= commas else ","
    if all("." in x for x in numbers):
        return "."
    return "," if semicolons and all("," in x for x in numbers) else None


def on_all_cores(column: pl.Series, expression: pl.Expr) -> pl.Series:
    """A method of a series uses one core, and a lazy query shares the rows among all."""
    return column.to_frame().lazy().select(expression.alias(column.name)).collect().to_series()


def positions_among(text: pl.Series, values: pl.Series) -> pl.Series:
    """Where each cell stands among its column's few distinct values. An empty cell stays null."""
    return on_all_cores(text, pl.first().cast(pl.Enum(values)).to_physical().cast(pl.UInt32))


def stripped(column: pl.Expr) -> pl.Expr:
    """Text without the spaces around it, and null where nothing is left."""
    return column.str.strip_chars().replace("", None)


def unwrapped(cell: str) -> str:
    """A cell printed from Python, such as ``tensor([0.93])``, as the value alone."""
    found = re.match(PRINTED, cell) or re.fullmatch(r"np\.(True|False)_", cell)
    return found[1] if found else cell


def unwrapped_cells(text: pl.Series) -> pl.Series:
    """Without the printed wrapping of the first cell, wherever it stands. Any other is kept."""
    first = text.drop_nulls().first()
    if not (found := isinstance(first, str) and re.match(PRINTED, first)):
        return text
    before, after = found.string[: found.start(1)], found.string[found.end(1) :]
    cell = pl.first()
    inner = cell.str.strip_prefix(before).str.strip_suffix(after)
    is_wrapped = cell.str.starts_with(before) & cell.str.ends_with(after)
    is_plain = inner.cast(pl.Float64, strict=False).is_not_null()
    return on_all_cores(text, pl.when(is_wrapped & is_plain).then(inner).otherwise(cell))


def spellings(labels: pl.Series) -> list[str]:
    """A few labels, none of them null, as text."""
    return [unwrapped(cell) for cell in as_text(labels).to_list()]


def label_keys(labels: pl.Series) -> list[str]:
    return list(map(label_key, spellings(labels)))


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


def stacked(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Batches as one frame, in the order of their rows, whatever types each was read with."""
    frames = [frame.cast({LINE: pl.Int64}) for frame in frames] if frames[1:] else frames
    alike: dict[tuple[pl.DataType, ...], list[pl.DataFrame]] = {}
    for frame in [frame for frame in frames if len(frame)] or frames[:1]:
        alike.setdefault(tuple(frame.dtypes), []).append(frame)
    table = reduce(stacked_frames, map(pl.concat, alike.values()))
    return table if len(alike) == 1 else table.sort(LINE, maintain_order=True)


def is_gap(output: pl.Series) -> pl.Series:
    """Which of a system's parsed outputs are missing."""
    return output.is_nan().fill_null(True) if output.dtype.is_float() else output.is_null()


def is_missing(text: pl.Series) -> pl.Series:
    return text.str.to_lowercase().is_in(MISSING).fill_null(True)
