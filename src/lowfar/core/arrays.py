"""Lists, arrays, series and tensors to checked one-dimensional NumPy arrays."""

import struct
from contextlib import suppress
from decimal import Decimal
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lowfar.core.errors import InputError
from lowfar.wording.language import Phrase

Array: TypeAlias = NDArray[Any]
Mask: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[np.float64]

#: Every whole number up to this is exact in float64.
EXACT_INTEGERS = 2**53

# What a message calls an array. Any ``name`` below is one of these, or another ``Phrase``.
SCORES, LABELS, WEIGHTS = Phrase("scores"), Phrase("labels"), Phrase("weights")
CLUSTERS = Phrase("cluster ids")


def as_vector(values: Any, name: object) -> Array:
    """``values`` as a one-dimensional array. A single column, shape (n, 1), is accepted."""
    array = values if type(values) is np.ndarray else as_array(values, name)
    if array.ndim == 1:
        return array
    if array.ndim == 2 and array.shape[1] == 1:
        return array[:, 0]
    raise InputError(
        "not_one_column",
        "The {name} must hold one value for each trial, but their shape is ({shape}). "
        "Pass a single column, such as the positive class's column of predict_proba.",
        name=name,
        shape=array.shape,
    )


def as_array(values: Any, name: object) -> Array:
    """An array of any shape, with every value kept exactly."""
    if isinstance(values, list | tuple) and values and hasattr(values[0], "detach"):
        values = [as_array(value, name) for value in values]
    if hasattr(values, "detach"):
        return _from_tensor(values, name)
    if hasattr(values, "recordmask"):
        refuse_rows(np.ma.getmaskarray(values), "masked_values", name, "masked")
    try:
        array = _from_list(values) if isinstance(values, list | tuple) else np.asarray(values)
    except (TypeError, ValueError) as error:
        raise InputError(
            "ragged_array",
            "The {name} must hold one value for each trial. If they are a list of batches, join "
            "them, or collect them with lowfar.Accumulator.",
            name=name,
        ) from error
    if isinstance(values, list | tuple) and array.dtype == np.float64:
        # NumPy rounds large integers that share a list with floats.
        is_large = np.abs(array) >= EXACT_INTEGERS
        if is_large.any():
            objects = np.array(values, dtype=object)
            if any(isinstance(item, int | np.integer) for item in objects[is_large]):
                return objects
    return array


def _from_tensor(tensor: Any, name: object) -> Array:
    if hasattr(tensor, "get_mask"):
        # Unlike NumPy's, PyTorch's mask marks the values that are there.
        refuse_rows(~_from_tensor(tensor.get_mask(), name), "masked_values", name, "masked")
        tensor = tensor.get_data()
    try:
        tensor = tensor.detach().to_dense()
        # NumPy has no bfloat16 or float8; float32 holds every value of both.
        if tensor.is_floating_point() and tensor.element_size() < 4:
            tensor = tensor.float()
        # Forcing it brings the tensor to the CPU.
        return np.asarray(tensor.numpy(force=True))
    except (RuntimeError, TypeError) as error:
        raise InputError(
            "unreadable_tensor",
            "The {name} are in a kind of tensor that cannot be read: {reason} Pass a plain tensor.",
            name=name,
            reason=str(error),
        ) from error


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


def as_numbers(values: ArrayLike, name: object) -> Array:
    """Numbers in a type that sorts fast and holds each value exactly. NaN is not looked for."""
    array = as_vector(values, name)
    if array.dtype.kind == "O":
        array = _from_objects(array, name)
    kind = array.dtype.kind
    if kind not in "fiub":
        raise InputError(
            "not_numbers",
            "The {name} must be real numbers, but they are {dtype} values such as {example!r}. "
            "Convert them, or check the order of the arguments.",
            name=name,
            dtype=array.dtype.name,
            example=array[:1].tolist(),
        )
    if array.dtype.itemsize < 4:
        return array.astype(np.float32 if kind == "f" else np.int32)
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def _from_objects(array: Array, name: object) -> Array:
    items = [item.item() if isinstance(item, np.generic) else item for item in array.tolist()]
    is_faulty = np.array([not isinstance(item, Real | Decimal) for item in items])
    refuse_rows(is_faulty, "not_numbers", name, "missing or not numbers")
    integers = [item for item in items if isinstance(item, int)]
    if len(integers) == len(items):
        for dtype in (np.int64, np.uint64):
            if all(np.iinfo(dtype).min <= item <= np.iinfo(dtype).max for item in integers):
                return array.astype(dtype)
    if any(item.bit_length() > 1023 or float(item) != item for item in integers):
        raise _inexact(name)
    return array.astype(np.float64)


def _inexact(name: object) -> InputError:
    template = "No one type holds all the {name} exactly. Pass all as int64, uint64 or float64."
    return InputError("no_exact_type", template, name=name)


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
        raise _inexact(SCORES)
    return [part.astype(dtype, copy=False) for part in parts]


def as_weights(weights: ArrayLike, length: int) -> Floats:
    """Finite, non-negative weights in float64."""
    array = as_numbers(weights, WEIGHTS).astype(np.float64, copy=False)
    require_length(array, WEIGHTS, length)
    if length and not (array.min() >= 0 and array.max() < np.inf):
        is_faulty = (array < 0) | ~np.isfinite(array)
        refuse_rows(is_faulty, "bad_weights", WEIGHTS, "negative, infinite or NaN")
    return array


def require_length(array: Array, name: object, length: int) -> None:
    if len(array) != length:
        raise InputError(
            "lengths_differ",
            "The lengths differ: {trials:# trial|# trials}, but {length:,} for the {name}. "
            "Pass one value for each trial, in the same order.",
            trials=length,
            length=len(array),
            name=name,
        )


def refuse_nan(scores: Array, name: object) -> None:
    refuse_rows(np.isnan(scores), "nan_scores", name, "NaN")


def refuse_rows(is_faulty: Mask, code: str, name: object, fault: str, **values: object) -> None:
    """If there are any. ``fault`` is a message, which ``values`` fill."""
    if count := int(np.count_nonzero(is_faulty)):
        template = "The {name} are {fault} in {rows}. Correct or remove those trials."
        index = int(is_faulty.argmax())
        rows = Phrase("{count:# row|# rows}, first at index {index}", count=count, index=index)
        raise InputError(code, template, name=name, fault=Phrase(fault, **values), rows=rows)
