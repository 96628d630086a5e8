"""Two threads for large arrays. NumPy releases the GIL while it sorts, searches and copies."""

from collections.abc import Callable, Iterator
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

#: Elements handled at a time, so that temporaries stay in the processor's cache.
BLOCK = 1 << 16
#: The same for a formula that holds many temporaries at once.
SMALL_BLOCK = 1 << 14
#: Below this many elements, starting a thread costs more than it saves.
THREADED_FROM = 1 << 17


def on_both(
    work: Callable[[Item], Result], first: Item, second: Item, size: int
) -> tuple[Result, Result]:
    """``work`` on two items, side by side when the job's ``size`` repays it."""
    if size < THREADED_FROM:
        return work(first), work(second)
    from concurrent.futures import ThreadPoolExecutor

    # A pool that outlived the call would hang in a forked data loader.
    with ThreadPoolExecutor(max_workers=1) as pool:
        pending = pool.submit(work, second)
        return work(first), pending.result()


def in_halves(work: Callable[[int, int], Result], size: int) -> tuple[Result, Result]:
    """``work(start, stop)`` on each half of ``range(size)``."""
    return on_both(lambda span: work(*span), (0, size // 2), (size // 2, size), size)


def blocks(start: int, stop: int, size: int = BLOCK) -> Iterator[slice]:
    return (slice(at, min(at + size, stop)) for at in range(start, stop, size))
