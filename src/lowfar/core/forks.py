"""A fork copies polars' thread pool without its threads, and work given to it waits for ever."""

import os
from functools import cache

from lowfar.core.errors import InputError


@cache
def _first_process() -> int:
    """A forked child inherits its parent's answer."""
    return os.getpid()


def refuse_if_forked() -> None:
    """Call this before any work on a table. Metrics on arrays are safe in a fork."""
    if _first_process() != os.getpid():
        raise InputError(
            "forked",
            "This process was forked from one that had already read a table, so reading another "
            "would hang. Start the workers with spawn, as in "
            "multiprocessing.get_context('spawn').Pool().",
        )
