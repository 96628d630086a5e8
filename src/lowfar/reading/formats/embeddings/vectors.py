"""Vectors with ids, from any files and objects, as one checked matrix."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from lowfar.core.arrays import Array
from lowfar.core.errors import InputError, Place
from lowfar.options.embeddings import vector_inputs
from lowfar.reading.formats.content import path_of
from lowfar.reading.formats.embeddings.holders import (
    Vectors,
    from_object,
    is_id_list,
    joined,
)
from lowfar.reading.formats.embeddings.vector_files import from_file, list_beside, with_listed_ids
from lowfar.reading.formats.lazy_table import Hints
from lowfar.reading.formats.parts import find_parts


def read_vectors(inputs: Any, hints: Hints) -> Vectors:
    """Vectors of one length with distinct ids, none of them infinite or NaN.

    ``inputs`` is a file or an object, or a list of them. One without ids may be followed by a list
    of its ids. Otherwise its ids are its row numbers, from 0.
    """
    vectors = gathered(inputs, hints)
    if (repeated := vectors.ids.filter(vectors.ids.is_duplicated())).len():
        raise InputError(
            "repeated_vector_id",
            "{place} has more than one vector for {ids!r}. Keep one for each id. To compare "
            "systems, write each one's scores with lowfar score, and compare those files.",
            place=Place(vectors.name),
            ids=repeated.unique(maintain_order=True).head(6).to_list(),
        )
    return vectors


def check_sizes(vectors: Vectors, sizes: Array) -> None:
    """``sizes`` has a norm of each vector."""
    if (is_broken := (sizes == 0) | ~np.isfinite(sizes)).any():
        raise InputError(
            "broken_vector",
            "In {place}, the vectors of {ids!r} are zero or equal to the mean that is subtracted, "
            "or hold a value that is no finite number. Extract them again, or remove them.",
            place=Place(vectors.name),
            ids=vectors.ids.filter(is_broken).head(6).to_list(),
        )


def gathered(inputs: Any, hints: Hints) -> Vectors:
    """As ``read_vectors``, for vectors whose ids do not matter."""
    found: list[Vectors] = []
    for item in _items(inputs):
        if found and not found[-1].has_ids and (named := with_listed_ids(found[-1], item, hints)):
            found[-1] = named
        elif isinstance(item, Path):
            found.append(from_file(item, hints))
        else:
            found.append(from_object(item, "embeddings"))
    vectors = joined([list_beside(vectors, hints) for vectors in found])
    with np.errstate(all="ignore"):  # Zero is a fault only in a cosine.
        check_sizes(vectors, 1 + np.abs(vectors.matrix.sum(axis=1)))
    return vectors


def _items(given: Any) -> list[Any]:
    """Files as paths, and objects as they are."""
    items: list[Any] = []
    for item in vector_inputs(given):
        if isinstance(item, str | os.PathLike):
            items += _archives(find_parts(item) or [path_of(item)])
        else:
            items.append(item)
    # ``(ids, matrix)`` is read as a matrix and then its ids.
    return items[::-1] if len(items) == 2 and is_id_list(items[0]) else items


def _archives(parts: list[Path]) -> list[Path]:
    """Of a Kaldi recipe's folder, the utterances' archives. Its script files only repeat them."""
    archives = [x for x in parts if x.suffix == ".ark" and x.name != "num_utts.ark"]
    return [x for x in archives if not x.name.startswith("spk_")] or archives or parts
