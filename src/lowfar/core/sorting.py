"""Sorting by class. Values alone sort with vector instructions; an argsort is six times slower."""

import numpy as np

from lowfar.core.arrays import Array, Mask
from lowfar.core.threads import BLOCK, THREADED_FROM, blocks, in_halves, on_both

_MEDIAN_SAMPLE = 2001
#: A shorter array sorts in less time than it takes to look for a shortcut.
_LONG = 2048
#: If the smaller class has this share of the trials, a thread for each class shares the work well.
_BALANCED = 0.42


def sort_by_class(scores: Array, is_positive: Mask) -> tuple[Array, Array]:
    """Sorted copies of the positives' and the negatives' scores. NaN comes last."""
    count = int(np.count_nonzero(is_positive))
    scarcer = min(count, len(scores) - count)

    def sorted_class(in_class: Mask) -> Array:
        values = scores.take(in_class.nonzero()[0], mode="clip")
        _sort_in_place(values)
        return values

    if len(scores) < THREADED_FROM or scarcer > _BALANCED * len(scores):
        return on_both(sorted_class, is_positive, ~is_positive, 4 * scarcer)

    # One thread takes the scores under the median and fills both classes from the front. The
    # other fills them from the back with the rest, so the sorted parts meet without a merge.
    classes = np.empty(count, scores.dtype), np.empty(len(scores) - count, scores.dtype)
    sample = np.sort(scores[:: max(1, len(scores) // _MEDIAN_SAMPLE) | 1])
    median = sample[len(sample) // 2]

    def fill_and_sort(from_front: bool) -> None:
        step, ends = (1, [0, 0]) if from_front else (-1, list(map(len, classes)))
        # Filling backwards from the last block keeps sorted input sorted.
        for rows in list(blocks(0, len(scores), 2 * BLOCK))[::step]:
            block, labels = scores[rows], is_positive[rows]
            mine = block < median if from_front else ~(block < median)  # NaN goes to the back.
            for at, wanted in enumerate((mine & labels, mine & ~labels)):
                taken = wanted.nonzero()[0]
                start, ends[at] = ends[at], ends[at] + step * len(taken)
                # With the default mode, take writes through a buffer.
                block.take(taken, out=classes[at][slice(*sorted((start, ends[at])))], mode="clip")
        for values, end in zip(classes, ends, strict=True):
            _sort_in_place(values[:end] if from_front else values[end:])

    on_both(fill_and_sort, True, False, len(scores))
    return classes


def _sort_in_place(values: Array) -> None:
    step = rising_step(values)
    if step is None:
        values.sort()
    elif step < 0:
        values[:] = values[::-1]


def rising_step(values: Array) -> int | None:
    """1 if a long array never falls, -1 if it never rises, and otherwise ``None``."""
    if len(values) < _LONG:
        return None
    step, in_order = (1, np.less_equal) if values[0] <= values[-1] else (-1, np.greater_equal)
    is_sorted = all(in_order(part[:-1], part[1:]).all() for part in (values[:64], values))
    return step if is_sorted else None


def sorted_copy(values: Array) -> Array:
    """``np.sort``, on two threads for a large array."""
    if len(values) < THREADED_FROM:
        return np.sort(values)
    return sort_by_class(values, np.zeros(len(values), dtype=bool))[1]


def sort_with_order(values: Array, rows: Array | None = None) -> tuple[Array, Array]:
    """The values of all rows or of some, sorted, and the row of each. None of them may be NaN."""
    size = len(values if rows is None else rows)
    if size < _LONG:
        order = (values if rows is None else values.take(rows)).argsort(kind="stable")
        order = order if rows is None else rows.take(order)
        return values.take(order), order

    # Put each row number in the low bits of an order-preserving integer, and sort those.
    row_bits = (1 << len(values).bit_length()) - 1
    order = np.empty(size, np.int64)

    def pack(start: int, stop: int) -> None:
        for block in blocks(start, stop):
            keys, floats = order[block], order[block].view(np.float64)
            numbers = np.arange(block.start, block.stop) if rows is None else rows[block]
            out = floats if values.dtype == np.float64 else None
            with np.errstate(over="ignore"):
                # Adding 0 turns -0.0 into 0.0.
                np.add(values.take(numbers, out=out, mode="clip"), 0, out=floats, casting="unsafe")
            signs = keys >> 63
            signs &= np.iinfo(np.int64).max
            keys ^= signs
            keys &= ~row_bits
            keys |= numbers

    in_halves(pack, size)
    if size < THREADED_FROM or rising_step(order):
        _sort_in_place(order)
    else:
        order.partition(size // 2)
        in_halves(lambda start, stop: order[start:stop].sort(), size)
    order &= row_bits
    ordered = gathered(values, order)
    if rising_step(ordered) == 1:
        return ordered, order
    # Values that differ only in the overwritten bits are still in row order. Timsort mends
    # such nearly sorted input in close to one pass.
    mend = ordered.argsort(kind="stable")
    return gathered(ordered, mend), gathered(order, mend)


def gathered(values: Array, rows: Array) -> Array:
    """``values.take(rows)``. Scattered reads wait on memory, so two threads halve the time."""
    if len(rows) < THREADED_FROM:
        return values.take(rows, mode="clip")
    found = np.empty(len(rows), values.dtype)
    in_halves(lambda a, b: values.take(rows[a:b], out=found[a:b], mode="clip"), len(rows))
    return found
