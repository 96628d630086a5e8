"""Each vector's identity and conditions, from ``--identity``."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from lowfar.core.errors import InputError, Place
from lowfar.core.questions import Choice, Question, UnansweredError
from lowfar.options.declaration import Column
from lowfar.reading.formats.cells import as_text, name_key, stripped
from lowfar.reading.formats.embeddings.holders import ID_NAMES, Vectors
from lowfar.reading.formats.embeddings.vectors import read_vectors
from lowfar.reading.formats.lazy_table import Hints, LazyTable
from lowfar.reading.formats.opening import open_source
from lowfar.reading.schema.request import Request
from lowfar.reading.schema.schema import examples, find_column
from lowfar.reading.trials.checks.other_ids import stems
from lowfar.reading.trials.matching import row_of_each

#: What a header may call the identity, the clearest name first.
_IDENTITY_NAMES = [
    stem + ending
    for stem in ("identity", "speaker", "spk", "subject", "person", "label", "class")
    for ending in ("", "id")
] + ["身份", "说话人", "标签"]


def identified(request: Request) -> tuple[Vectors, str]:
    """The vectors with all their columns as text, and the column of their identities."""
    options, asked = request.options, (x for names in request.columns.values() for x in names)
    names = (*_IDENTITY_NAMES, *ID_NAMES, "image", *asked, options.label or "label")
    hints = Hints(encoding=options.encoding, names=frozenset(name_key(str(x)) for x in names))
    vectors = read_vectors(options.embeddings, hints)
    columns = pl.DataFrame(map(as_text, vectors.columns)).select(stripped(pl.all())).to_dict()
    if _is_column(options.identity):
        name = _column_named(list(columns), options.identity)
    else:
        given, hints = _as_table(options.identity, vectors), replace(hints, sheet=options.sheet)
        source = open_source(given, "identity", hints)
        table, id_column = _row_of_each(vectors, source, by_position=options.by_position)
        name = _identity_column(table, id_column, options.label, source.name)
        columns |= table.to_dict()
    if columns[name].has_nulls():
        raise InputError(
            "no_identity",
            "{count:# vector has|# vectors have} no identity: {ids!r}. Give each vector one in "
            "{--identity}, or leave those vectors out.",
            count=columns[name].null_count(),
            ids=vectors.ids.filter(columns[name].is_null()).head(6).to_list(),
        )
    return replace(vectors, columns=pl.DataFrame(columns)), name


def _is_column(given: Any) -> bool:
    """A bare word or a number is a column, unless a file has that name."""
    if not isinstance(given, str):
        return isinstance(given, int)
    return given != "-" and not Path(given).exists() and Path(given).stem == given


def _column_named(columns: list[str], name: Column) -> str:
    if found := find_column(columns, str(name)):
        return found
    raise InputError(
        "no_vector_column",
        "The vectors have no column {column!r}, and no file has that name. Name one of their "
        "{count:# column|# columns} ({columns!r}), or give {--identity} a table of ids, identities "
        "and conditions.",
        count=len(columns),
        column=name,
        columns=columns,
    )


def _as_table(given: Any, vectors: Vectors) -> Any:
    """A dict or a pandas series from ids to identities, or a plain list of them, as columns."""
    is_bare = isinstance(given, list | tuple) or len(getattr(given, "shape", ())) == 1
    if is_bare and hasattr(given, "keys") and vectors.has_ids:
        # pandas numbers the rows of a series that has no ids.
        is_numbered = given.keys().dtype.kind in "iu"
        if not is_numbered or set(vectors.ids) <= set(map(str, given.keys())):
            return {"id": list(given.keys()), "identity": list(given)}
    if isinstance(given, Mapping) and not any(np.ndim(value) for value in given.values()):
        return {"id": list(given), "identity": list(given.values())}
    return {"identity": given} if is_bare else given


def _row_of_each(
    vectors: Vectors, source: LazyTable, *, by_position: bool
) -> tuple[pl.DataFrame, str | None]:
    """The table's row for each vector, empty where it has none, and the column of the ids."""
    names = source.header or [str(at + 1) for at in range(len(source.sample))]
    loaded = source.load(dict.fromkeys(range(len(names)), pl.String))
    table = pl.DataFrame({name: as_text(loaded[str(at)]) for at, name in enumerate(names)})
    if table.width > 1 and not by_position:
        exact = [column for column in table if vectors.ids.is_in(column.implode()).all()]
        spelt = [(vectors.ids.alias(column.name), column.fill_null("")) for column in exact]
        spelt = spelt or [_spelt_alike(vectors.ids, column) for column in table]
        matches = [int(ours.is_in(theirs.implode()).sum()) for ours, theirs in spelt]
        # Vectors without ids go by their row numbers, if the table lists those.
        if max(matches) >= (1 if vectors.has_ids else len(vectors)):
            ours, theirs = spelt[matches.index(max(matches))]
            return row_of_each(ours, table.with_columns(theirs), source.name), theirs.name
        if vectors.has_ids:
            raise InputError(
                "identities_without_ids",
                "No column of {place} holds the vectors' ids, such as {ids!r}. Write the ids alike "
                "in both. If its rows are in the order of the vectors, give {--by-position:True}.",
                place=Place(source.name),
                ids=vectors.ids.head(2).to_list(),
            )
    vectors.check_one_each(len(table), source.name)
    return table, None


def _spelt_alike(ids: pl.Series, column: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Both without extensions and the folders that one lacks, if no two ids then become one."""
    sides = ids.alias(column.name), column.fill_null("")
    folders = min(x.str.count_matches(r"[/\\]").to_numpy().max(initial=0) for x in sides)
    ours, theirs = (pl.select(stems(pl.lit(x), folders)).to_series() for x in sides)
    return sides if ours.is_duplicated().any() else (ours, theirs)


def _identity_column(
    table: pl.DataFrame, id_column: str | None, label: Column | None, file: str
) -> str:
    """The one that is named so, or else the only one that could give a pair of one identity."""
    if label is not None:
        return _column_named(table.columns, label)
    others = [column for column in table if column.name != id_column]
    named = [x for name in _IDENTITY_NAMES for x in others if name_key(x.name) == name]
    candidates = named[:1] or [x for x in others if x.is_duplicated().any()] or others
    if len(candidates) == 1:
        return candidates[0].name
    choices = tuple(Choice("--label", x.name, examples(x)) for x in candidates)
    template = "Which column of {place} holds the identity?"
    question = Question("no_identity_column", template, {"place": Place(file)}, choices=choices)
    raise UnansweredError(replace(question, columns=tuple(x.name for x in candidates)))
