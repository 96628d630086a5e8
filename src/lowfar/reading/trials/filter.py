"""The row filter."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

import polars as pl

from lowfar.core.classes import KNOWN_PAIRS, label_key
from lowfar.core.errors import InputError, listing
from lowfar.core.notes import Note
from lowfar.reading.options import Column, InputOptions, several
from lowfar.reading.schema.vocabulary import ONE_SIDED, role_of
from lowfar.reading.sources.cells import as_text, is_missing
from lowfar.reading.trials.numbers import spelling, to_condition
from lowfar.reading.trials.rows import Rows

#: For each column, the values that pass.
Filter: TypeAlias = Mapping[str, Sequence[str]]
#: What a condition says in the rows of a class that it does not apply to.
_NO_VALUE = (
    *("0", "0.0", "—", "/", "无"),
    *("cover", "clean", "bonafide", "genuine", "original", "原图", "载体"),
)
_POSITIVES = {pair.positive for pair in KNOWN_PAIRS}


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
    text, typed = as_text(distinct).str.to_lowercase(), to_condition(distinct)
    fits = text.is_in([value.lower() for value in values])
    if typed.dtype.is_numeric():
        keys = {label_key(value.replace(",", ".")) for value in values}
        numbers = pl.Series([*keys, *values]).cast(typed.dtype, strict=False).drop_nulls()
        fits |= typed.is_in(numbers.implode()).fill_null(False)
    elif len(distinct) <= 10_000:  # labels, or numbers among words
        cells = pl.Series(map(label_key, distinct), dtype=pl.String)
        for value in values:
            equal = cells == label_key(value.replace(",", "."))
            same = spelling(text) == spelling(pl.Series([value.lower()]))
            if same.any() and role_of(column.name) != "rate":  # 1.1 is then not 1.10
                equal &= same | text.cast(pl.Float64, strict=False).is_null()
            fits |= equal
    return column.is_in(distinct.filter(fits).implode()).fill_null("" in values)


def apply_where(rows: Rows, where: Filter, splits: Sequence[str], notes: list[Note]) -> Rows:
    for name, values in where.items():
        column = rows.frame[name]
        kept = passes(column, values)
        if not kept.any():
            found = listing(column.unique().drop_nulls().cast(pl.String).sort(), 20) or "no value"
            raise InputError(
                f"--where leaves no trial: none has {name} equal to {listing(values)} in "
                f"{rows.files(name)}. The trials that are left have {found} there."
            )
        is_condition = role_of(name) in (None, *ONE_SIDED) and name not in (*splits, rows.label)
        if is_condition and (shared := _shared_class(rows, name, kept)).any():
            kept |= shared
            notes.append(
                Note(
                    "where_keeps_shared_class",
                    "The {count:# trial|# trials} of the class that has no {column} "
                    "{count:was|were} kept.",
                    {"count": rows.count(shared), "column": name},
                )
            )
        # An unscored trial must not vanish because its file would have said whether it passes.
        rows = rows.keep(kept | rows.is_absent(name))
    return rows


def _shared_class(rows: Rows, name: str, kept: pl.Series) -> pl.Series:
    """The rows of a class that this column does not apply to, as covers have no algorithm."""
    if rows.label is None:
        return kept & False
    labels = rows.frame[rows.label]
    if labels.filter(kept).n_unique() == labels.n_unique():
        return kept & False
    seen = pl.DataFrame({"label": labels, "value": rows.frame[name], "kept": kept}).unique()
    seen = seen.drop_nulls("label")
    keys = pl.Series(map(label_key, seen["label"]), dtype=pl.String)
    values = as_text(seen["value"]).str.to_lowercase()
    blank = is_missing(values) | values.is_in(_NO_VALUE)
    if (blank & seen["kept"]).any():
        return kept & False
    shared = ~keys.is_in(keys.filter(seen["kept"] | ~blank).implode())
    if not shared.any():
        # Any one value will do, such as the name of the covers' database, if it is theirs alone.
        others = ~keys.is_in(keys.filter(seen["kept"]).implode())
        theirs = set(values.filter(others))
        is_own = len(theirs) == 1 and theirs.isdisjoint(values.filter(~others))
        shared = others & (is_own and _POSITIVES.isdisjoint(keys.filter(others)))
    return labels.is_in(seen["label"].filter(shared).implode()).fill_null(False)
