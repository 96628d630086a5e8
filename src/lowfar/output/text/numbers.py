"""Numbers as people read them. Rounding never makes a figure perfect or narrows an interval."""

import math
from contextlib import AbstractContextManager
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_UP, Decimal
from typing import TYPE_CHECKING

from lowfar.core.direction import Cutoff
from lowfar.core.rates import HourlyRate
from lowfar.output.blocks import Entry
from lowfar.wording.language import _, language
from lowfar.wording.reader import current_reader

if TYPE_CHECKING:  # Applying a threshold prints numbers too, and need not wait for these.
    from lowfar.decisions.workload import Bounded
    from lowfar.inference.estimate import Estimate

_MAX_DECIMALS = 12
_NEGLIGIBLE = 1e-4
_HUGE = 1e15


def _rounded(value: Decimal, decimals: int, rounding: str) -> str:
    shown = value.quantize(Decimal(1).scaleb(-min(decimals, _MAX_DECIMALS)), rounding)
    return f"{shown + 0:,f}"


def _exact(value: float, unit: str) -> Decimal:
    # Twelve digits drop the noise of float arithmetic before it can steer the rounding.
    exact = Decimal(value if isinstance(value, int) else f"{value:.12g}")
    return exact * 100 if unit == "rate" else exact


def _decimals(shown: Decimal, unit: str, asked: int | None) -> int:
    size = abs(shown)
    if unit == "count":
        whole = size == size.to_integral_value() or size >= 100
        return 0 if whole else max(1, 1 - size.adjusted())
    top, min_decimals, digits = (100, 1, 3) if unit == "rate" else (1, 4, 2)
    gap = abs(top - size)
    if asked is not None:
        # More than were asked for only where the figure would else round to 0 or to the top.
        nearest = min(filter(None, [size, gap]))
        return asked if 2 * nearest.scaleb(asked) > 1 else -nearest.adjusted()
    if unit == "rate" and not (size and gap):
        return 0
    for_digits = digits - 1 - size.adjusted() if size else 0
    for_gap = -gap.adjusted() if gap else 0
    return max(min_decimals, for_digits, for_gap)


def figure(value: float, unit: str, rounding: str = ROUND_HALF_UP) -> str:
    """A ``rate`` in percent, a ``number`` or a ``count``, to the reader's digits."""
    if math.isnan(value):
        return _("undefined")
    if isinstance(value, HourlyRate):
        return f"{figure(value.per_hour, 'count', rounding)}/h"
    if abs(value) >= _HUGE:
        return f"{value:.3g}"
    shown = _exact(value, unit)
    text = _rounded(shown, _decimals(shown, unit, current_reader().digits), rounding)
    return f"{text}%" if unit == "rate" else text


def count(value: float) -> str:
    return figure(value, "count")


def rate(value: float) -> str:
    return figure(value, "rate")


def rates(tpr: "Estimate", fpr: "Estimate") -> dict[str, str]:
    """The values of a sentence that gives both."""
    return {"tpr": rate(tpr.value), "fpr": rate(fpr.value)}


def interval(low: float, high: float, unit: str, *, signed: bool = False) -> str:
    """Rounded outwards; empty if there is none. A ``signed`` one is never written with a dash."""
    if math.isnan(low) or math.isnan(high):
        return ""
    if isinstance(low, HourlyRate) and isinstance(high, HourlyRate):
        return f"{interval(low.per_hour, high.per_hour, 'count')}/h"
    if unit != "count":
        low, high = _snapped(low, high)
    ends = figure(low, unit, ROUND_FLOOR), figure(high, unit, ROUND_CEILING)
    if signed or low < 0:
        return _("{low} to {high}", low=ends[0], high=ends[1])
    return f"{ends[0].removesuffix('%')}–{ends[1]}"


def _snapped(low: float, high: float) -> tuple[float, float]:
    """An end that all but touches 0, 1 or -1 would take many digits, which would say nothing."""
    near = min(high - low, 1) * _NEGLIGIBLE
    floor = 0 if low >= 0 else -1
    if 0 < low - floor < near:
        low = floor
    if 0 < 1 - high < near:
        high = 1
    return low, high


def deviation(sd: float, mean: float, unit: str) -> str:
    """A standard deviation, to the decimals of its mean; empty if there is none."""
    if not math.isfinite(sd):
        return ""
    if max(sd, abs(mean)) >= _HUGE:
        return f"{sd:.3g}"
    decimals = _decimals(_exact(mean, unit), unit, current_reader().digits)
    shown = _exact(sd, unit)
    if shown and 2 * shown.scaleb(decimals) <= 1:
        decimals = -shown.adjusted()
    text = _rounded(shown, decimals, ROUND_HALF_UP)
    return f"{text}%" if unit == "rate" else text


def entry(estimate: "Estimate | Bounded", unit: str = "rate") -> Entry:
    """Where the sources are too few, the interval would be nearly all of the scale."""
    is_unresolved = getattr(estimate, "sources_needed", None) is not None
    return Entry(
        figure(estimate.value, unit),
        sd=deviation(getattr(estimate, "sd", math.nan), estimate.value, unit),
        interval=_("unresolved") if is_unresolved else interval(estimate.low, estimate.high, unit),
        number=getattr(estimate.value, "per_hour", estimate.value * (100 if unit == "rate" else 1)),
    )


def decimals(usual: int) -> AbstractContextManager[None]:
    """Inside, figures have that many decimals, unless the reader asked for others."""
    reader = current_reader()
    digits = usual if reader.digits is None else reader.digits
    return language(reader.language, reader.field, in_python=reader.in_python, digits=digits)


def threshold(value: Cutoff) -> str:
    """Every digit, so that typing it back reproduces its counts."""
    return "none" if value is None else str(value)


def class_ratio(positives: float, negatives: float) -> str:
    """``1 : 4`` or ``3.29 : 1``, positives first."""
    smaller = min(positives, negatives)
    if not smaller:
        return f"{count(positives)} : {count(negatives)}"
    shares = (size / smaller for size in (positives, negatives))
    return " : ".join(f"{share:.3g}" if share < 100 else f"{share:,.0f}" for share in shares)


def p_value(p: float) -> str:
    if math.isnan(p):
        return ""
    if p < 1e-4:
        return "<0.0001"
    return f"{p:.2g}" if p < 0.01 else f"{p:.3f}"
