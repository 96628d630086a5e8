"""Vectors as Python holds them: a matrix, a mapping by id, or a table with a column of vectors."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from lowfar.core.arrays import Array, as_array
from lowfar.core.errors import InputError, Place
from lowfar.reading.formats.cells import as_text, is_among
from lowfar.reading.formats.objects import as_column, columns_in, is_sequence
from lowfar.wording.language import Phrase

ID_NAMES = frozenset(
    {"id", "ids", "key", "keys", "utt", "utts", "uttid", "uttids", "utterance", "file", "path"}
)
_VECTORS = Phrase("vectors")


@dataclass(frozen=True, kw_only=True)
class Vectors:
    ids: pl.Series
    #: A row for each id, in single or double precision.
    matrix: Array
    name: str
    #: Whatever else is known of each vector, such as its speaker.
    columns: pl.DataFrame = field(default_factory=pl.DataFrame)
    #: False if the ids are just row numbers.
    has_ids: bool = True
    #: Every file that was read for them.
    files: tuple[Path, ...] = ()

    def __len__(self) -> int:
        return len(self.matrix)

    def taken(self, rows: Array) -> Self:
        columns = self.columns[rows] if self.columns.width else self.columns
        return replace(self, ids=self.ids.gather(rows), matrix=self.matrix[rows], columns=columns)

    def check_one_each(self, rows: int, file: str) -> None:
        if rows != len(self):
            raise InputError(
                "not_one_for_each_vector",
                "{place} has {rows:# row|# rows}, and {name} has {vectors:# vector|# vectors}. "
                "They are paired in order, so give one row for each vector.",
                place=Place(file),
                rows=rows,
                name=self.name,
                vectors=len(self),
            )

    def named(self, ids: pl.Series, listed_in: str | None = None) -> "Vectors":
        self.check_one_each(len(ids), listed_in or self.name)
        ids = as_text(ids).str.strip_chars().fill_null("").alias("id")
        return replace(self, ids=ids, has_ids=True)


def joined(found: Sequence[Vectors]) -> Vectors:
    if len(found) == 1:
        return found[0]
    check_same_length(found)
    name = found[0].name + (f", {found[1].name}" if len(found) == 2 else ", ...")
    vectors = _from_matrix(np.concatenate([x.matrix for x in found]), name)
    if all(x.has_ids for x in found):
        vectors = vectors.named(pl.concat(x.ids for x in found))
    if all(x.columns.width for x in found):
        vectors = replace(
            vectors, columns=pl.concat((x.columns for x in found), how="diagonal_relaxed")
        )
    return replace(vectors, files=tuple(path for x in found for path in x.files))


def check_same_length(found: Sequence[Vectors]) -> None:
    for other in found:
        if (shape := other.matrix.shape[1:]) != found[0].matrix.shape[1:]:
            raise _wrong_shape(other.name, other.ids[0], shape, found[0].matrix.shape[1])


def from_object(holder: Any, name: str) -> Vectors:
    if isinstance(holder, pl.LazyFrame):
        holder = holder.collect()
    if hasattr(holder, "iloc") and holder.index.name:  # pandas
        holder = holder.rename_axis("id")
    if isinstance(holder, Mapping):
        if _is_by_id(holder):
            return from_rows(list(holder), list(holder.values()), name)
        return _from_columns(holder.items(), name)
    has_records = isinstance(holder, list) and holder and isinstance(holder[0], Mapping)
    if has_records or hasattr(holder, "iloc") or hasattr(holder, "__arrow_c_stream__"):
        return _from_columns(columns_in(holder, name), name)
    if isinstance(holder, list | tuple) and _holds_vectors(holder):
        return from_rows([], holder, name)
    return _from_matrix(holder, name)


def from_rows(ids: Sequence[Any], rows: Sequence[Any], name: str) -> Vectors:
    """From one array for each id. Without ``ids`` the rows are numbered."""
    arrays = [row if type(row) is np.ndarray else as_array(row, _VECTORS) for row in rows]
    if not arrays:
        raise _no_vectors(name)
    usual = Counter(array.size for array in arrays).most_common(1)[0][0]
    for at, array in enumerate(arrays):
        if array.size != usual or usual not in array.shape:
            raise _wrong_shape(name, ids[at] if at < len(ids) else at, array.shape, usual)
    vectors = _from_matrix(np.concatenate(arrays, axis=None).reshape(len(arrays), usual), name)
    return vectors.named(as_column(ids, name)) if len(ids) else vectors


def _from_columns(table: Iterable[tuple[Any, Any]], name: str) -> Vectors:
    """From a table with a column of vectors, or with numbered columns such as ``x0, x1, x2``."""
    columns = {str(key): cells for key, cells in table if _length(cells)}
    held = [key for key, cells in columns.items() if _holds_vectors(cells)]
    used = set(held) or _numbered(columns)
    if not used or len(held) > 1:
        raise _no_vectors(name)
    parts = [cells for key, cells in columns.items() if key in used]
    others = [as_column(x, name).alias(key) for key, x in columns.items() if key not in used]
    ids = find_ids([x for x in others if len(x) == len(parts[0]) or is_among(x.name, ID_NAMES)])
    cells = parts[0] if held else np.stack(parts, 1)
    if isinstance(cells, pl.Series):
        with suppress(pl.exceptions.PolarsError):  # A list of another length is named below.
            cells = cells.cast(pl.Array(cells.dtype.inner, _length(cells[0])))  # type: ignore[attr-defined]
        cells = cells.to_numpy()
    if len(getattr(cells, "shape", ())) > 1:
        vectors = _from_matrix(cells, name)
    else:
        vectors = from_rows([] if ids is None else ids.to_list(), list(cells), name)
    known = pl.DataFrame([x for x in others if len(x) == len(parts[0]) and x is not ids])
    return replace(vectors if ids is None else vectors.named(ids), columns=known)


def find_ids(columns: Sequence[pl.Series]) -> pl.Series | None:
    """The column that is named like ids, or else the first text that differs in every row."""
    named = [column for column in columns if is_among(column.name, ID_NAMES)]
    texts = named or [column for column in columns if column.dtype == pl.String]
    return next((x for x in texts if x.n_unique() == len(x)), named[0] if named else None)


def _numbered(names: Iterable[str]) -> set[str]:
    stems = {key: found[1] for key in names if (found := re.fullmatch(r"(.*?)\d+", key))}
    stem, count = next(iter(Counter(stems.values()).most_common(1)), ("", 0))
    return {key for key in stems if stems[key] == stem and count > 1}


def _from_matrix(values: Any, name: str) -> Vectors:
    """Networks give axes of length 1, which mean nothing. A bare vector is a matrix of one."""
    array = as_array(values, _VECTORS)
    if array.ndim > 2:
        array = array.reshape(len(array), *(size for size in array.shape[1:] if size != 1))
    if array.dtype.kind not in "fiub" or array.ndim not in (1, 2) or not array.size:
        raise _no_vectors(name)
    dtype = np.float32 if array.dtype.kind == "f" and array.itemsize <= 4 else np.float64
    matrix = np.ascontiguousarray(np.atleast_2d(array), dtype)
    ids = pl.int_range(len(matrix), eager=True).cast(pl.String).alias("id")
    return Vectors(ids=ids, matrix=matrix, name=name, has_ids=False)


def _length(cells: Any) -> int:
    return len(cells) if is_sequence(cells) else 0


def _holds_vectors(cells: Any) -> bool:
    if isinstance(cells, pl.Series):
        return isinstance(cells.dtype, pl.List | pl.Array) and cells.dtype.inner.is_numeric()
    if not _length(cells) or not _length(cells[0]):
        return False
    return as_array(cells[0], _VECTORS).dtype.kind in "fiub"


def _is_by_id(holder: Mapping[Any, Any]) -> bool:
    """Whether the values are vectors, rather than one matrix and some facts about its rows."""
    if sum(map(_holds_vectors, holder.values())) != 1:
        return True
    others = [cells for cells in holder.values() if _length(cells) and not _holds_vectors(cells)]
    return bool(others) and all(as_array(x, _VECTORS).dtype.kind == "f" for x in others)


def is_id_list(item: Any) -> bool:
    if not _length(item) or hasattr(item, "columns"):
        return False
    first = next(iter(item))
    return not _length(first) and np.asarray(first).dtype.kind in "USiu"


def _no_vectors(name: str) -> InputError:
    return InputError(
        "no_vectors",
        "Found no single set of vectors in {place}. Give a Kaldi ark or scp, an npy or npz with a "
        "row for each vector, or a table with one column of lists.",
        place=Place(name),
    )


def _wrong_shape(name: str, odd: object, shape: tuple[int, ...], usual: int) -> InputError:
    return InputError(
        "vector_shape",
        "In {place}, {id!r} has {shape} values, where one vector of {usual:,} is expected. Extract "
        "one vector for each id, all with the same model.",
        place=Place(name),
        id=str(odd),
        shape=" × ".join(map(str, shape)),
        usual=usual,
    )
