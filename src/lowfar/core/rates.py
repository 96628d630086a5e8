"""Rates as people write them: 0.001, 1e-3 or 0.1%."""

import math
from decimal import ROUND_CEILING, Context, Decimal

from lowfar.core.errors import InputError

#: With fewer expected errors than this, a 95% interval on a rate at the cap reaches down to 0.
RESOLVING_ERRORS = Decimal("3.7")


def parse_rate(rate: float | str, name: str, *, ends: bool = True) -> float:
    """A fraction from 0 to 1, or strictly between them without ``ends``."""
    try:
        if isinstance(rate, str) and rate.strip().endswith(("%", "％")):
            # In binary, 0.07 / 100 is not 0.0007.
            value = float(Decimal(rate.strip()[:-1]).scaleb(-2))
        else:
            value = float(rate)
    except (ArithmeticError, TypeError, ValueError):
        value = math.nan
    if not (0 <= value <= 1 if ends else 0 < value < 1):
        span = "from 0 to 1" if ends else "above 0 and below 1"
        raise InputError(
            f"{name} must be a rate {span}, written like 0.001, 1e-3 or 0.1%, not {rate!r}."
        )
    return value


def percent(rate: float) -> str:
    """A rate that the user chose, with all its digits: ``0.1%``."""
    return f"{Decimal(repr(float(rate))).scaleb(2).normalize():f}%"


def rounded_up(cap: float) -> float:
    """Three digits, so that a cap offered to the user can be typed back and still holds."""
    return float(Context(prec=3, rounding=ROUND_CEILING).create_decimal_from_float(cap))


def is_resolved(cap: float, trials: float) -> bool:
    """Whether this many trials of a class can tell an error rate at ``cap`` from 0."""
    return Decimal(repr(float(cap))) * Decimal(trials) >= RESOLVING_ERRORS


def smallest_resolved_cap(trials: float) -> float | None:
    """The smallest cap of the form 1, 2 or 5 times a power of ten that is resolved."""
    caps = (float(f"{digit}e{power}") for power in range(-15, 0) for digit in (1, 2, 5))
    return next((cap for cap in caps if is_resolved(cap, trials)), None)
