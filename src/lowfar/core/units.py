"""The unit of decision: which rows are one trial, and how their scores are pooled."""

import re
from dataclasses import asdict, dataclass
from typing import Any

from lowfar.core.errors import must_be
from lowfar.core.rates import half_width, scaled_number
from lowfar.wording.language import Flag, _

_SECONDS = {"s": 0, "秒": 0, "ms": -3, "毫秒": -3}


@dataclass(frozen=True)
class Unit:
    #: The columns whose values name a unit.
    per: tuple[str, ...]
    #: ``mean``, ``max`` or ``top:K``.
    pool: str
    #: Where rows are frames: the seconds between two, and the frames from one event to the next.
    hop: float | None = None
    refractory: int = 0
    #: Where the files are wekws's: the keyword whose scores are read.
    keyword: str | None = None

    def __post_init__(self) -> None:
        """A saved file may have been edited."""
        if parse_pool(self.pool) != self.pool or not (self.hop is None or self.hop > 0):
            raise ValueError("unit")

    @property
    def top(self) -> int | None:
        """How many of the most suspicious rows are averaged. ``None`` is all."""
        return {"mean": None, "max": 1}.get(self.pool, int(self.pool.partition(":")[2] or 0))

    @property
    def sentence(self) -> str:
        """What is counted."""
        if self.hop:
            return _(
                "A positive {per} is one trial, scored by its highest frame. A negative one counts "
                "as windows of {seconds:g} s, and its false accepts are at least that far apart.",
                per=self.per,
                seconds=self.hop * self.refractory,
            )
        if self.top is None:
            return _("Each {per} is one trial, scored by the mean of its rows.", per=self.per)
        return _(
            "Each {per} is one trial, scored by its most suspicious row."
            if self.top == 1
            else "Each {per} is one trial, scored by the mean of its {top:,} most suspicious rows.",
            per=self.per,
            top=self.top,
        )

    def __str__(self) -> str:
        how = f"hop={self.hop:g}s,refractory={self.refractory}" if self.hop else self.pool
        return f"{'+'.join(self.per)}({how})"

    def record(self) -> dict[str, Any]:
        return asdict(self) | {"per": list(self.per)}


def parse_seconds(time: float | str, name: object) -> float:
    """A whole number needs its unit, since it could as well be milliseconds or frames."""
    text = half_width(str(time)).casefold()
    seconds = scaled_number(text, _SECONDS)
    if text.isdecimal() or not 1e-6 <= seconds <= 86_400:
        raise must_be("bad_time", name, "a time of at most a day, like 10ms or 0.5s", time)
    return seconds


def parse_pool(pool: str) -> str:
    text = half_width(str(pool)).casefold().replace(" ", "")
    if not re.fullmatch(r"mean|max|top:[1-9][0-9]{0,8}", text):
        raise must_be("unknown_pool", Flag("--pool"), "mean, max or top:K, like top:3", pool)
    return "max" if text == "top:1" else text
