"""Rates and amounts as people write them: 0.001, 1e-3, 0.1% or 1‰; 1M or 100万."""

import math
import re
from collections.abc import Mapping
from decimal import ROUND_CEILING, Context, Decimal

from lowfar.core.errors import InputError, must_be

#: With fewer expected errors than this, a 95% interval on a rate at the cap reaches down to 0.
RESOLVING_ERRORS = Decimal("3.7")


# Unicode's normalisation would also read 10² as 102.
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_FRACTIONS = {"%": -2, "‰": -3, "‱": -4}
_MULTIPLES = {"k": 3, "K": 3, "千": 3, "万": 4, "M": 6, "百万": 6, "千万": 7, "亿": 8, "G": 9}


class HourlyRate(float):
    """A share of the negatives that is written, and told from another, as events an hour."""

    per_hour: float

    def __new__(cls, share: float, per_hour: float) -> "HourlyRate":
        rate = super().__new__(cls, share)
        rate.per_hour = per_hour
        return rate

    def __getnewargs__(self) -> tuple[float, float]:  # type: ignore[override]
        return float(self), self.per_hour

    def __repr__(self) -> str:
        return f"{self.per_hour:.12g}/h"

    def __eq__(self, other: object) -> bool:
        return repr(self) == repr(other) if isinstance(other, HourlyRate) else float(self) == other

    def __hash__(self) -> int:
        return hash(repr(self))


def parse_rate(rate: float | str, name: object, *, ends: bool = True) -> float:
    """A fraction from 0 to 1, or strictly between them without ``ends``.

    ``name`` is what a message calls it: a ``Flag``, a ``Phrase``, or what the user typed.
    """
    if isinstance(rate, str) and half_width(rate) == "1":
        raise InputError("bare_one", "{name}: a bare 1 is ambiguous. Write 1% or 100%.", name=name)
    value = scaled_number(rate, _FRACTIONS)
    if ends and not 0 <= value <= 1:
        raise must_be("bad_rate", name, "a rate from 0 to 1, like 0.001, 1e-3 or 0.1%", rate)
    if not ends and not 0 < value < 1:
        raise must_be("bad_rate", name, "a rate above 0 and below 1, like 0.001 or 0.1%", rate)
    return value


def parse_amount(amount: float | str, name: object) -> float:
    """A number above 0, written like 1000000, 1,000,000, 1e6, 1M or 100万."""
    value = _amount(amount)
    if not 0 < value < math.inf:
        raise must_be("bad_amount", name, "a number above 0, like 1000000, 1M or 100万", amount)
    return value


def parse_whole_number(number: int | str, name: object, least: int = 0) -> int:
    if isinstance(number, str) and half_width(number).isdecimal():
        number = int(half_width(number))
    value = number if isinstance(number, int) else _amount(number)
    if not (least <= value < math.inf and value == int(value)):
        raise must_be(
            "bad_whole_number", name, "a whole number, {least} or more", number, least=least
        )
    return int(value)


def scaled_number(number: float | str, units: Mapping[str, int] = _FRACTIONS) -> float:
    """A number with an optional unit, each unit a power of ten. NaN if it is none."""
    try:
        if not isinstance(number, str):
            return float(number)
        text = half_width(number)
        unit = max(filter(text.endswith, units), key=len, default="")
        # In binary, 0.07 / 100 is not 0.0007.
        return float(Decimal(text.removesuffix(unit).strip()).scaleb(units.get(unit, 0)))
    except (ArithmeticError, TypeError, ValueError):
        return math.nan


def _amount(amount: float | str) -> float:
    if isinstance(amount, str) and re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", half_width(amount)):
        amount = half_width(amount).replace(",", "")
    return scaled_number(amount, _MULTIPLES)


def half_width(text: str) -> str:
    """Full-width digits and signs become the ordinary ones."""
    return text.translate(_FULL_WIDTH).strip()


def percent(rate: float) -> str:
    """A rate that the user chose, with all its digits: ``0.1%``."""
    if isinstance(rate, HourlyRate):
        return repr(rate)
    return f"{Decimal(repr(float(rate))).scaleb(2).normalize():f}%"


def rounded_up(cap: float) -> float:
    """Three digits, so that a cap offered to the user can be typed back and still holds."""
    return float(Context(prec=3, rounding=ROUND_CEILING).create_decimal_from_float(cap))


def is_resolved(cap: float, trials: float) -> bool:
    """Whether this many trials of a class can tell an error rate at ``cap`` from 0."""
    if math.isnan(cap):  # So many an hour, which is judged where the hours are known.
        return True
    return Decimal(repr(float(cap))) * Decimal(trials) >= RESOLVING_ERRORS


def smallest_resolved_cap(trials: float) -> float | None:
    """The smallest cap of the form 1, 2 or 5 times a power of ten that is resolved."""
    caps = (float(f"{digit}e{power}") for power in range(-15, 0) for digit in (1, 2, 5))
    return next((cap for cap in caps if is_resolved(cap, trials)), None)
