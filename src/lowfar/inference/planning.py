"""How many independent trials a claim needs, and what a test set can support."""

import math
from bisect import bisect_left
from dataclasses import asdict, dataclass
from typing import Any, Literal

from lowfar.core.errors import InputError
from lowfar.core.rates import parse_rate, smallest_resolved_cap
from lowfar.inference.binomial import normal_deviate, parse_confidence

_ERRORS_SEEN = (0, 1, 3, 10)
_RELATIVE_ERROR = 0.3
_MOST_TRIALS = 10**15


def _certifies(trials: int, cap: float, confidence: float, errors: int) -> bool:
    from scipy.special import betaincc

    # The binomial distribution function, in the form that keeps every digit of a tiny cap.
    return errors < trials and bool(betaincc(errors + 1, trials - errors, cap) <= 1 - confidence)


def trials_to_certify(cap: float, confidence: float = 0.95, errors: int = 0) -> int:
    """The fewest independent trials that show a rate to be within ``cap`` despite ``errors``.

    >>> trials_to_certify(0.001)
    2995
    """
    enough = errors + 1
    while not _certifies(enough, cap, confidence, errors):
        if enough > _MOST_TRIALS:
            raise InputError(f"A cap of {cap:g} needs over 1e15 trials. Choose a larger cap.")
        enough *= 2
    return bisect_left(
        range(enough), True, enough // 2, key=lambda n: _certifies(n, cap, confidence, errors)
    )


def certifiable_cap(trials: float, confidence: float = 0.95, errors: int = 0) -> float:
    """The smallest cap that ``errors`` in these independent trials certify."""
    from scipy.special import betaincinv

    if errors >= trials:
        return 1.0
    # Rounded outwards, so that the cap passes the test that it came from.
    return min(1.0, float(betaincinv(errors + 1, trials - errors, confidence)) * (1 + 1e-9))


def allowed_errors(trials: int, cap: float, confidence: float = 0.95) -> int:
    """The most errors in these independent trials that still certify ``cap``; -1 if none do."""
    too_many = bisect_left(
        range(trials), True, key=lambda errors: not _certifies(trials, cap, confidence, errors)
    )
    return too_many - 1


@dataclass(frozen=True, kw_only=True)
class Need:
    """The independent trials that certify a cap when this many errors are seen."""

    errors: int
    trials: int


@dataclass(frozen=True, kw_only=True)
class Claim:
    """What a cap on one rate needs: negatives for the FPR, positives for the FNR."""

    rate: Literal["fpr", "fnr"]
    cap: float
    to_certify: tuple[Need, ...]
    #: The trials that measure a rate at the cap to about ``relative_error`` of itself.
    to_measure: int
    relative_error: float


@dataclass(frozen=True, kw_only=True)
class Support:
    """What one class of a test set can show."""

    rate: Literal["fpr", "fnr"]
    trials: int
    #: The smallest cap that is certified if no error is seen.
    certifiable_cap: float
    #: The smallest round cap at which the other rate gets a two-sided interval.
    resolved_cap: float | None
    #: The smallest rate that is measured to about ``relative_error`` of itself.
    measurable_rate: float
    relative_error: float
    #: The most errors that certify the claim's cap: -1 if none do, ``None`` without a claim.
    allowed_errors: int | None


@dataclass(frozen=True, kw_only=True)
class Plan:
    confidence: float
    claims: tuple[Claim, ...]
    supports: tuple[Support, ...]

    def to_dict(self) -> dict[str, Any]:
        return {"format": 1} | asdict(self, dict_factory=_with_lists)


def _with_lists(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: list(value) if isinstance(value, tuple) else value for name, value in fields}


def plan(
    *,
    max_fpr: float | str | None = None,
    max_fnr: float | str | None = None,
    negatives: int | None = None,
    positives: int | None = None,
    confidence: float | str = 0.95,
) -> Plan:
    """The independent trials that caps need, and what given numbers of trials can show.

    >>> plan(max_fpr="0.1%").claims[0].to_certify[0]
    Need(errors=0, trials=2995)
    """
    level = parse_confidence(confidence)
    # The relative half-width at k errors is about z / sqrt(k).
    odds = (normal_deviate(level) / _RELATIVE_ERROR) ** 2
    claims, supports = [], []
    asked: dict[Literal["fpr", "fnr"], tuple[float | str | None, int | None, str]] = {
        "fpr": (max_fpr, negatives, "negatives"),
        "fnr": (max_fnr, positives, "positives"),
    }
    for rate, (typed_cap, count, noun) in asked.items():
        cap = None
        if typed_cap is not None:
            cap = parse_rate(typed_cap, f"The cap on the {rate.upper()}", ends=False)
            needs = (Need(errors=k, trials=trials_to_certify(cap, level, k)) for k in _ERRORS_SEEN)
            claims.append(
                Claim(
                    rate=rate,
                    cap=cap,
                    to_certify=tuple(needs),
                    to_measure=math.ceil(odds * (1 - cap) / cap),
                    relative_error=_RELATIVE_ERROR,
                )
            )
        if count is not None:
            trials = _whole(count, noun)
            supports.append(
                Support(
                    rate=rate,
                    trials=trials,
                    certifiable_cap=certifiable_cap(trials, level),
                    resolved_cap=smallest_resolved_cap(trials),
                    measurable_rate=odds / (trials + odds),
                    relative_error=_RELATIVE_ERROR,
                    allowed_errors=None if cap is None else allowed_errors(trials, cap, level),
                )
            )
    if not claims and not supports:
        raise InputError(
            "There is nothing to plan. Give a cap (--max-fpr or --max-fnr), the size of a test "
            "set (--negatives or --positives), or both."
        )
    return Plan(confidence=level, claims=tuple(claims), supports=tuple(supports))


def _whole(count: Any, noun: str) -> int:
    try:
        if 1 <= count <= _MOST_TRIALS and count == int(count):
            return int(count)
    except TypeError:
        pass
    raise InputError(f"The number of {noun} must be a whole number from 1 to 1e15, not {count!r}.")
