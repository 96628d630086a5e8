"""Numbers as people read them. Rounding never makes a figure perfect or narrows an interval."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_UP, Decimal

from lowfar.core.direction import Cutoff
from lowfar.decisions.workload import Bounded
from lowfar.evaluation.runs.mean import Mean
from lowfar.inference.estimate import Estimate
from lowfar.output.blocks import Entry
from lowfar.wording.language import _

_MOST_DECIMALS = 12
_NEGLIGIBLE = 1e-4


def _rounded(value: Decimal, decimals: int, rounding: str) -> str:
    shown = value.quantize(Decimal(1).scaleb(-min(decimals, _MOST_DECIMALS)), rounding)
    return f"{shown + 0:,f}"


def _decimals(value: Decimal, ceiling: int, least: int, digits: int) -> int:
    """Enough decimals for ``digits`` digits of the value, and one of its distance to the top."""
    size, gap = abs(value), ceiling - abs(value)
    return max(least, digits - 1 - size.adjusted() if size else 0, -gap.adjusted() if gap else 0)


def figure(value: float, unit: str, rounding: str = ROUND_HALF_UP) -> str:
    """A ``rate`` in percent, a ``number`` or a ``count``."""
    if math.isnan(value):
        return _("undefined")
    if abs(value) >= 1e15:
        return f"{value:.3g}"
    # Twelve digits drop the noise of float arithmetic before it can steer the rounding.
    exact = Decimal(value if isinstance(value, int) else f"{value:.12g}")
    if unit == "count":
        whole = exact == exact.to_integral_value() or abs(exact) >= 100
        return _rounded(exact, 0 if whole else max(1, 1 - exact.adjusted()), rounding)
    if unit == "rate":
        share = exact * 100
        decimals = 0 if share in (0, 100, -100) else _decimals(share, 100, 1, 3)
        return _rounded(share, decimals, rounding) + "%"
    return _rounded(exact, _decimals(exact, 1, 4, 2), rounding)


def count(value: float) -> str:
    return figure(value, "count")


def rate(value: float) -> str:
    return figure(value, "rate")


def interval(low: float, high: float, unit: str, *, signed: bool = False) -> str:
    """Rounded outwards; empty if there is none. A ``signed`` one is never written with a dash."""
    if math.isnan(low) or math.isnan(high):
        return ""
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
    return floor if 0 < low - floor < near else low, 1 if 0 < 1 - high < near else high


def deviation(sd: float, mean: float, unit: str) -> str:
    """A standard deviation, to the decimals of its mean; empty if there is none."""
    return figure(sd, unit) if math.isfinite(sd) else ""


def entry(estimate: Estimate | Bounded, unit: str) -> Entry:
    return Entry(
        figure(estimate.value, unit),
        sd=deviation(estimate.sd, estimate.value, unit) if isinstance(estimate, Mean) else "",
        interval=interval(estimate.low, estimate.high, unit),
    )


def with_interval(estimate: Estimate | Bounded, unit: str) -> str:
    """``31.0% (24.1–38.0%)``, for a sentence."""
    return str(entry(estimate, unit))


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
    return "<0.0001" if p < 1e-4 else f"{p:.2g}" if p < 0.01 else f"{p:.3f}"
