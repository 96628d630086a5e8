"""An array of labels to masks of the two classes."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lowfar.core.arrays import LABELS, Array, Mask, as_vector, refuse_rows
from lowfar.core.classes import Classes, choose_classes, label_key, read_decisions
from lowfar.core.errors import InputError
from lowfar.core.threads import BLOCK, blocks, in_halves
from lowfar.wording.language import Phrase

DECISIONS = Phrase("decisions")
_PROBES = 7


def class_masks(
    labels: ArrayLike, positive: object = None, negative: object = None
) -> tuple[Mask, Mask | None, Classes]:
    """Which trials are positive, which are of either class (``None`` if all), and the classes."""
    distinct, codes = _encode(labels, LABELS)
    are_fractions = any(isinstance(label, float) and label % 1 for label in distinct[:3])
    if len(distinct) > 2 and are_fractions and None in (positive, negative):
        raise InputError(
            "labels_like_scores",
            "The labels look like scores: {labels!r}. Check the order of the arguments: the truth "
            "comes first.",
            labels=distinct[:3],
        )
    classes, meanings = _meanings(distinct, _key(positive), _key(negative))
    return *_masks(meanings, codes), classes


def decision_masks(decisions: ArrayLike, classes: Classes) -> tuple[Mask, Mask | None]:
    """Which trials are flagged, and which have a decision in the labels' terms, unless all do."""
    distinct, codes = _encode(decisions, DECISIONS)
    return _masks(tuple(read_decisions(distinct, classes)), codes)


def _masks(meanings: tuple[bool | None, ...], codes: Array) -> tuple[Mask, Mask | None]:
    if codes.dtype.kind == "b" and meanings in ((False, True), (True, False)):
        return (codes if meanings[1] else ~codes), None
    is_true = np.array([x is True for x in meanings], dtype=bool).take(codes)
    is_known = np.array([x is not None for x in meanings]).take(codes) if None in meanings else None
    return is_true, is_known


def _key(label: object) -> str | None:
    return None if label is None else label_key(label)


@lru_cache(maxsize=64)
def _meanings(
    distinct: tuple[object, ...], positive: str | None, negative: str | None
) -> tuple[Classes, tuple[bool | None, ...]]:
    where = Phrase("the labels")
    classes = choose_classes(distinct, positive=positive, negative=negative, where=where)
    return classes, tuple(classes.meaning(label_key(label)) for label in distinct)


def _encode(labels: Any, name: Phrase) -> tuple[tuple[object, ...], Array]:
    """The distinct labels and each trial's position among them."""
    if isinstance(labels, list | tuple) and labels and isinstance(labels[0], str):
        labels = np.array(labels, dtype=object)
    # pandas and polars compare their own text far quicker than NumPy can take it from them.
    is_series = hasattr(labels, "to_list") and hasattr(labels, "eq")
    if is_series and str(labels.dtype) != "object" and (encoded := _encode_two_texts(labels)):
        return encoded
    array = as_vector(labels, name)
    if array.dtype.kind == "b":
        return (False, True), array
    encode = _encode_two_numbers if array.dtype.kind in "iuf" else _encode_two_texts
    return (encode(array) if len(array) else None) or encode_values(array, name)


def _encode_two_texts(labels: Any) -> tuple[tuple[object, ...], Mask] | None:
    """Text is slow to compare, so only the rarer label's trials are looked at twice."""
    column = getattr(labels, "array", labels)  # Without pandas's index.
    probes = [column[at] for at in range(0, len(column), len(column) // _PROBES + 1)]
    if not (probes and all(isinstance(label, str) for label in probes)):
        return None
    common = max(probes, key=probes.count)
    try:
        is_common = np.asarray(column == common)
        if is_common.dtype != bool or is_common.all():
            return None
        rows = (~is_common).nonzero()[0]
        rare = column[int(rows[0])]
        if not (isinstance(rare, str) and rare and common):
            return None
        # polars, which has no take, compares a label as fast as it would fetch it.
        others = column.take(rows) if hasattr(column, "take") else column
        is_pair = (others == rare).sum() == len(rows)
    except TypeError:  # pandas.NA is neither true nor false.
        return None
    return ((str(rare), str(common)), is_common) if is_pair else None


def _encode_two_numbers(array: Array) -> tuple[tuple[object, ...], Mask] | None:
    """Two comparisons settle the usual case of two labels, with no sorting or hashing."""
    first = array[0]
    differs = array[:BLOCK] != first
    second = array[differs.argmax()]
    if len(array) <= BLOCK:
        is_second = array == second
        complete = is_second.tobytes() == differs.tobytes()
    else:
        if second == first:
            second = array[(array != first).argmax()]
        is_second = np.empty(len(array), dtype=bool)

        def count_matches(start: int, stop: int) -> int:
            matches = 0
            for rows in blocks(start, stop):
                np.equal(array[rows], second, out=is_second[rows])
                matches += int(np.count_nonzero(is_second[rows] | (array[rows] == first)))
            return matches

        complete = second != first and sum(in_halves(count_matches, len(array))) == len(array)
    return ((first.item(), second.item()), is_second) if complete else None


def encode_values(array: Array, name: Phrase) -> tuple[tuple[Any, ...], Array]:
    """The distinct values, in an order that does not depend on the rows', and each row's code."""
    if array.dtype.kind in "OUST":
        items = array.tolist()
        distinct = sorted(set(items), key=str)
        position = {value: code for code, value in enumerate(distinct)}
        codes = np.fromiter(map(position.__getitem__, items), dtype=np.intp, count=len(items))
    else:
        unique, codes = np.unique(array, return_inverse=True)
        distinct = unique.tolist()
    missing = [code for code, value in enumerate(distinct) if _is_missing(value)]
    if missing:
        refuse_rows(np.isin(codes, missing), "missing_values", name, "missing")
    return tuple(distinct), codes


def _is_missing(value: object) -> bool:
    # pandas.NA is neither equal nor unequal to itself.
    return value is None or str(value) in ("", "<NA>") or value != value
