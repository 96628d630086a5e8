"""The one error that bad input raises, and the wording that its messages share."""

from collections.abc import Iterable
from itertools import islice


class InputError(ValueError):
    """Bad input. The message says what was found, where, and how to fix it."""


class UndefinedError(InputError):
    """The input is sound but cannot give this figure, as when a class has no trials."""


def listing(values: Iterable[object], limit: int = 5) -> str:
    """Quote the first few values for a message: ``'a', 'b', ...``."""
    shown = [_short(repr(value)) for value in islice(values, limit + 1)]
    return ", ".join(shown[:limit] + ["..."] * (len(shown) > limit))


def _short(text: str) -> str:
    return text if len(text) <= 200 else f"{text[:200]}..."


def counted(count: int, noun: str) -> str:
    """``1 row`` or ``2,000 rows``."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
