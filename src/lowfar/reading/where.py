"""The row filter."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

import polars as pl

from lowfar.core.classes import label_key
from lowfar.core.errors import InputError, listing
from lowfar.core.notes import Note
from lowfar.reading.cells import as_text, is_missing, to_condition
from lowfar.reading.options import Column, InputOptions, several
from lowfar.reading.rows import Rows
from lowfar.reading.vocabulary import ONE_SIDED, role_of

#: For each column, the values that pass.
Filter: TypeAlias = Mapping[str, Sequence[str]]


def parse_where(options: InputOptions) -> list[tuple[Column, str]]:
    """Each column of ``--where`` with one value that passes."""
    if isinstance(options.where, Mapping):
        return [
            (column, "" if value is None else str(value))
            for column, given in options.where.items()
            for value in (
                given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
            )
        ]
    pairs: list[tuple[Column, str]] = []
    for condition in several(options.where):
        column, equals, value = condition.replace("==", "=", 1).partition("=")
        if not equals or not column.strip() or column[-1] in "<>!":
            raise InputError(f"Cannot read --where {condition!r}. Write COL=VALUE: carrier=image.")
        pairs.append((column.strip(), value.strip()))
    return pairs


def passes(column: pl.Series, values: Sequence[str]) -> pl.Series:
    """Which cells equal one of the values, as numbers or as text in any letter case."""
    distinct = column.unique().drop_nulls()
    fits = as_text(distinct).str.to_lowercase().is_in([value.lower() for value in values])
    typed = to_condition(distinct)
    keys = {label_key(value.replace(",", ".")) for value in values}
    if typed.dtype.is_numeric():
        numbers = pl.Series([*keys, *values]).cast(typed.dtype, strict=False).drop_nulls()
        fits |= typed.is_in(numbers.implode()).fill_null(False)
    elif len(distinct) <= 10_000:  # labels, or numbers among words
        fits |= pl.Series([label_key(x) in keys for x in distinct], dtype=pl.Boolean)
    return column.is_in(distinct.filter(fits).implode()).fill_null("" in values)


def apply_where(rows: Rows, where: Filter, notes: list[Note]) -> Rows:
    for name, values in where.items():
        column = rows.frame[name]
        kept = passes(column, values)
        if not kept.any():
            found = listing(column.unique().drop_nulls().cast(pl.String).sort(), 20) or "no value"
            raise InputError(
                f"--where leaves no trial: none has {name} equal to {listing(values)} in "
                f"{rows.files(name)}. The trials that are left have {found} there."
            )
        if role_of(name) in ONE_SIDED and (shared := _shared_class(rows, name, kept)).any():
            kept |= shared
            notes.append(
                Note(
                    "where_keeps_shared_class",
                    "The {count:,} trials of the class that has no {column} were kept.",
                    {"count": rows.count(shared), "column": name},
                )
            )
        # An unscored trial must not vanish because its file would have said whether it passes.
        rows = rows.keep(kept | rows.is_absent(name))
    return rows


def _shared_class(rows: Rows, name: str, kept: pl.Series) -> pl.Series:
    """The rows of a class with no value in this column, as covers have no algorithm."""
    if rows.label is None:
        return kept & False
    text = as_text(rows.frame[name]).str.to_lowercase()
    labels = as_text(rows.frame[rows.label]).str.to_lowercase()
    blank = is_missing(text) | text.is_in(["0", "0.0", "无", "cover", "clean", "bonafide"])
    others = labels.filter(kept | ~blank).unique().implode()
    return blank & ~labels.is_in(others).fill_null(True) & (not (kept & blank).any())
