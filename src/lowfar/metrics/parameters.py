"""What may follow the ``@`` in a metric's name."""

from collections.abc import Callable
from dataclasses import dataclass

from lowfar.core.errors import must_be
from lowfar.core.rates import parse_rate, percent, scaled_number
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
    if not 1e-100 < (value := scaled_number(cost, {})) < 1e100:
        raise must_be("bad_cost", Phrase("A cost"), "a number above 0, like 1 or 10", cost)
    return value


def joined(*values: float) -> str:
    return ":".join(f"{value:.15g}" for value in values)


RATE = Parameters(
    "RATE", "1%", (1,), lambda rate: (parse_rate(rate, Phrase("The number after the @")),), percent
)
