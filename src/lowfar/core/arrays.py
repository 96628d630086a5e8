"""Lists, arrays, series and tensors to checked one-dimensional NumPy arrays."""

import struct
from contextlib import suppress
from decimal import Decimal
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lowfar.core.errors import InputError, counted

Array: TypeAlias = NDArray[Any]
Mask: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[np.float64]

#: Every whole number up to this is exact in float64.
EXACT_INTEGERS = 2**53


def as_vector(values: Any, name: str) -> Array:
    """``values`` as a one-dimensional array. A single column, shape (n, 1), is accepted."""
    array = values if type(values) is np.ndarray else as_array(values, name)
    if array.ndim == 1:
        return array
    if array.ndim == 2 and array.shape[1] == 1:
        return array[:, 0]
    raise InputError(
        f"The {name} must hold one value for each trial, but their shape is {array.shape}. "
        "Pass a single column, such as the positive class's column of predict_proba."
    )


def as_array(values: Any, name: str) -> Array:
    """An array of any shape, with every value kept exactly."""
    if isinstance(values, list | tuple) and values and hasattr(values[0], "detach"):
        values = [as_array(value, name) for value in values]
    if hasattr(values, "detach"):
        # NumPy has no bfloat16 or float8; float32 holds every value of both.
        if values.is_floating_point() and values.element_size() < 4:
            values = values.detach().float()
        # Forcing it detaches the tensor and brings it to the CPU.
        return np.asarray(values.numpy(force=True))
    if hasattr(values, "recordmask"):
        refuse_where(np.ma.getmaskarray(values), f"The {name} are masked", "Remove those trials.")
    try:
        array = _from_list(values) if isinstance(values, list | tuple) else np.asarray(values)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The {name} must hold one value for each trial. If they are a list of batches, join "
            "them, or collect them with lowfar.Accumulator."
        ) from error
    if isinstance(values, list | tuple) and array.dtype == np.float64:
        # NumPy rounds large integers that share a list with floats.
        large = np.flatnonzero(np.abs(array) >= EXACT_INTEGERS)
        objects = np.array(values if len(large) else (), dtype=object)
        if any(isinstance(item, int | np.integer) for item in objects.flat[large]):
            return objects
    return array


def _from_list(values: list[Any] | tuple[Any, ...]) -> Array:
    """Packing is twice as fast as NumPy's search for a type, and fails on what does not fit."""
    kind = type(values[0]) if values else None
    with suppress(struct.error, TypeError, ValueError, OverflowError), np.errstate(all="ignore"):
        # The sum is a plain float only if no wider type is among them.
        if kind is float and type(sum(values)) is float:
            return np.frombuffer(struct.pack(f"{len(values)}d", *values))
        if kind is int:
            return np.frombuffer(bytes(values), np.uint8)
    return np.asarray(values)


def as_numbers(values: ArrayLike, name: str) -> Array:
    """Numbers in a type that sorts fast and holds each value exactly. NaN is not looked for."""
    array = as_vector(values, name)
    if array.dtype.kind == "O":
        array = _from_objects(array, name)
    kind = array.dtype.kind
    if kind not in "fiub":
        raise InputError(
            f"The {name} must be real numbers, but they are {array.dtype.name} values such as "
            f"{array[:1].tolist()}. Convert them, or check the order of the arguments."
        )
    if array.dtype.itemsize < 4:
        return array.astype(np.float32 if kind == "f" else np.int32)
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def _from_objects(array: Array, name: str) -> Array:
    items = [item.item() if isinstance(item, np.generic) else item for item in array.tolist()]
    refuse_where(
        np.array([not isinstance(item, Real | Decimal) for item in items], dtype=bool),
        f"The {name} are missing or not numbers",
        "Correct or remove those trials.",
    )
    integers = [item for item in items if isinstance(item, int)]
    if len(integers) == len(items):
        for dtype in (np.int64, np.uint64):
            if all(np.iinfo(dtype).min <= item <= np.iinfo(dtype).max for item in integers):
                return array.astype(dtype)
    if any(item.bit_length() > 1023 or float(item) != item for item in integers):
        raise InputError(
            f"The {name} hold integers that no single NumPy type keeps exact. "
            "Pass an array of int64, uint64 or float64."
        )
    return array.astype(np.float64)


def exceeds_float64(array: Array) -> bool:
    """Whether these are integers that float64 might round."""
    if array.dtype.kind == "f" or not len(array):
        return False
    return max(int(array.max()), -int(array.min())) > EXACT_INTEGERS


def common_type(*parts: Array) -> list[Array]:
    """Parts of the scores in one type, without rounding any of them."""
    dtypes = {part.dtype for part in parts if len(part)} or {parts[0].dtype}
    dtype = np.result_type(*dtypes)
    if len(dtypes) > 1 and dtype.kind == "f" and any(map(exceeds_float64, parts)):
        raise InputError(
            f"The scores come as {' and '.join(sorted(map(str, dtypes)))}, and no type holds them "
            "all exactly. Pass them in the same type."
        )
    return [part.astype(dtype, copy=False) for part in parts]


def as_weights(weights: ArrayLike, length: int) -> Floats:
    """Finite, non-negative weights in float64."""
    array = as_numbers(weights, "weights").astype(np.float64, copy=False)
    require_length(array, "weights", length)
    if length and not (array.min() >= 0 and array.max() < np.inf):
        refuse_where(array < 0, "The weights are negative", "A weight must be 0 or more.")
        refuse_where(~np.isfinite(array), "The weights are NaN or infinite", "Correct them.")
    return array


def require_length(array: Array, name: str, length: int) -> None:
    if len(array) != length:
        raise InputError(
            f"The lengths differ: {counted(length, 'trial')}, but {len(array):,} {name}. "
            "Pass one value for each trial, in the same order."
        )


def refuse_nan(scores: Array, name: str) -> None:
    refuse_where(
        np.isnan(scores),
        f"The {name} are NaN",
        "NaN has no rank: rescore those trials, or remove them.",
    )


def refuse_where(bad: Mask, finding: str, remedy: str) -> None:
    """Raise, naming the first position, if any element of ``bad`` is true."""
    if count := int(np.count_nonzero(bad)):
        place = f"in {counted(count, 'row')}, first at index {bad.argmax()}"
        raise InputError(f"{finding} {place}. {remedy}")
