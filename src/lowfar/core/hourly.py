"""False accepts an hour. They are a share of the negatives too, so every rule for rates applies.

The negatives of recordings are windows of the refractory time, each with room for one event.
"""

import math
import re
from typing import TYPE_CHECKING, Any

from lowfar.core.errors import InputError, UndefinedError, must_be
from lowfar.core.rates import HourlyRate, half_width, parse_rate, scaled_number

if TYPE_CHECKING:
    from lowfar.core.ranked import RankedScores

AN_HOUR = re.compile(r"\s*(?:fa|次)?\s*/\s*(?:h|hr|hour|小时)$", re.IGNORECASE)


def parse_cap(cap: float | str, name: object) -> float:
    """A rate, or so many an hour, whose share is not known until ``share_of`` some negatives."""
    if not (isinstance(cap, str) and AN_HOUR.search(text := half_width(cap))):
        return cap if isinstance(cap, HourlyRate) else parse_rate(cap, name)
    per_hour = scaled_number(AN_HOUR.sub("", text), {})
    if not 0 <= per_hour < math.inf:
        raise must_be("bad_rate", name, "a number an hour from 0 up, like 0.5/h", cap)
    return HourlyRate(math.nan, per_hour)


def share_of(negatives: "RankedScores", rate: float) -> float:
    """What a cap comes to among these negatives."""
    if not isinstance(rate, HourlyRate):
        return rate
    # Twelve digits drop the noise of a sum, so that 5 events in 10 hours meet a cap of 0.5.
    events = float(f"{rate.per_hour * hours_of(negatives):.12g}")
    return HourlyRate(min(events / (len(negatives) or 1), 1), rate.per_hour)


def hourly(negatives: "RankedScores", share: float) -> HourlyRate:
    hours = hours_of(negatives)
    return HourlyRate(share, float(share) * len(negatives) / hours if hours else math.nan)


def as_counted(share: float, windows_an_hour: float | None) -> float:
    """An FPR, which in recordings is shown as so many an hour."""
    return HourlyRate(share, share * windows_an_hour) if windows_an_hour else share


def hours_of(negatives: "RankedScores") -> float:
    if negatives.hours is None:
        raise InputError(
            "needs_hop",
            "{@False alarms} an hour are counted in recordings. Give the time between frames and "
            "the time after an event, as in {--hop:10ms} and {--refractory:0.5s}.",
        )
    return negatives.hours


def cap_not_hourly() -> InputError:
    return InputError(
        "cap_not_hourly",
        "In recordings, {@false alarms} are capped by the hour, as in {--max-fpr:0.5/h}.",
    )


def check_counted(negatives: "RankedScores", score: Any) -> None:
    """Refuse a ranked threshold at which the events were not counted."""
    exact_at = negatives.exact_at
    if exact_at is None or score is None:
        return
    if -math.inf < score < exact_at[-1] and score not in exact_at:
        raise not_counted(negatives)


def not_counted(negatives: "RankedScores") -> UndefinedError:
    assert negatives.exact_at is not None
    return UndefinedError(
        "events_not_counted",
        "These recordings are so long that {@false alarms} are counted only up to {rate:,.1f} an "
        "hour, and this needs more. Ask for a lower rate, or give a {--threshold}.",
        rate=negatives.at_or_above(negatives.exact_at[-1]) / (negatives.hours or 1),
    )
