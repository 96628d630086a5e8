"""What may follow the ``@`` in a metric's name."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from lowfar.core.errors import InputError
from lowfar.core.rates import parse_rate, percent
from lowfar.wording.language import Phrase


@dataclass(frozen=True)
class Parameters:
    #: Their names, as a user would be told: ``PRIOR:CMISS:CFA``.
    form: str
    example: str
    #: How many may be typed.
    counts: tuple[int, ...]
    parse: Callable[..., tuple[float, ...]]
    #: How they read in a title.
    show: Callable[..., str]


def parse_cost(cost: float | str) -> float:
    try:
        value = float(cost)
    except (TypeError, ValueError):
        value = math.nan
    if not 1e-100 < value < 1e100:
        raise InputError(
            "bad_cost", "A cost must be a number above 0, such as 1 or 10, not {cost!r}.", cost=cost
        )
    return value


def joined(*values: float) -> str:
    return ":".join(f"{value:.15g}" for value in values)


RATE = Parameters(
    "RATE", "1%", (1,), lambda rate: (parse_rate(rate, Phrase("The number after the @")),), percent
)
