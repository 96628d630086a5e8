"""How many independent trials a claim needs, and what a test set can support."""

import math
from bisect import bisect_left
from dataclasses import asdict, dataclass
from decimal import Decimal
from functools import partial
from typing import Any, Literal

from lowfar.core.errors import InputError, must_be
from lowfar.core.files import strict
from lowfar.core.hourly import parse_cap
from lowfar.core.rates import (
    HourlyRate,
    parse_amount,
    parse_rate,
    parse_whole_number,
    smallest_resolved_cap,
)
from lowfar.inference.binomial import normal_quantile, parse_confidence
from lowfar.inference.clustered.design_effect import SOURCES_TIMES_RATE
from lowfar.wording.language import Flag

_ERRORS_SEEN = (0, 1, 3, 10)
_RELATIVE_ERROR = 0.3
_MOST_TRIALS = 10**15
_SOURCES_TIMES_CAP = Decimal(repr(SOURCES_TIMES_RATE))


def _certifies(trials: int, cap: float, confidence: float, errors: int) -> bool:
    return errors < trials and chance_of_breaking(trials, errors, cap) <= 1 - confidence


def trials_to_certify(cap: float, confidence: float = 0.95, errors: int = 0) -> int:
    """The fewest independent trials that show a rate to be within ``cap`` despite ``errors``.

    >>> trials_to_certify(0.001)
    2995
    """
    is_enough = partial(_certifies, cap=cap, confidence=confidence, errors=errors)
    if not is_enough(_MOST_TRIALS):
        template = "A cap of {cap:g} needs over 1e15 trials. Choose a larger cap."
        raise InputError("cap_too_small", template, cap=cap)
    return bisect_left(range(_MOST_TRIALS), True, key=is_enough)


def hours_to_certify(per_hour: float, confidence: float = 0.95, errors: int = 0) -> float:
    """The listening that shows a Poisson rate to be within ``per_hour`` despite ``errors``.

    >>> round(hours_to_certify(0.1), 1)
    30.0
    """
    from scipy.special import gammaincinv

    return float(gammaincinv(errors + 1, confidence)) / per_hour


def certifiable_cap(trials: float, confidence: float = 0.95, errors: int = 0) -> float:
    """The smallest cap that ``errors`` in these independent trials certify."""
    from scipy.special import betaincinv

    if errors >= trials:
        return 1.0
    # Rounded outwards, so that the cap passes the test that it came from.
    return min(1.0, float(betaincinv(errors + 1, trials - errors, confidence)) * (1 + 1e-9))


def allowed_errors(trials: int, cap: float, confidence: float = 0.95) -> int:
    """The most errors in these independent trials that still certify ``cap``; -1 if none do."""
    is_few_enough = partial(_certifies, trials, cap, confidence)
    return bisect_left(range(trials), True, key=lambda errors: not is_few_enough(errors)) - 1


def sources_to_estimate(cap: float) -> int:
    """The fewest sources from which a threshold may be estimated.

    >>> sources_to_estimate(0.01)
    30
    """
    return math.ceil(_SOURCES_TIMES_CAP / Decimal(repr(float(cap))))


def chance_of_breaking(trials: float, errors: float, cap: float) -> float:
    """That a threshold which allows ``errors`` in independent trials truly breaks ``cap``."""
    from scipy.special import betaincc

    # The binomial distribution function, in the form that keeps every digit of a tiny cap.
    return float(betaincc(errors + 1, trials - errors, cap)) if errors < trials else float(cap < 1)


@dataclass(frozen=True)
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
    #: For an estimated threshold: the fewest sources, which must hold enough trials to certify.
    sources_to_estimate: int
    #: The trials that measure a rate at the cap to about ``relative_error`` of itself.
    to_measure: int
    relative_error: float = _RELATIVE_ERROR


@dataclass(frozen=True, kw_only=True)
class Support:
    """What one class of a test set can show."""

    rate: Literal["fpr", "fnr"]
    trials: int
    #: The smallest cap that is certified if no error is seen.
    certifiable_cap: float
    #: If these are sources of many trials each: the smallest cap of an estimated threshold.
    estimable_cap: float
    #: The smallest round cap at which the other rate gets a two-sided interval.
    resolved_cap: float | None
    #: The smallest rate that is measured to about ``relative_error`` of itself.
    measurable_rate: float
    relative_error: float = _RELATIVE_ERROR
    #: The most errors that certify the claim's cap: -1 if none do, ``None`` without a claim.
    allowed_errors: int | None


@dataclass(frozen=True)
class Listening:
    """With this many false accepts seen, these hours of negatives show at most so many an hour."""

    errors: int
    hours: float
    per_hour: float


@dataclass(frozen=True)
class SampleSizes:
    confidence: float
    claims: tuple[Claim, ...]
    supports: tuple[Support, ...]
    listening: tuple[Listening, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return dict(format=1, **strict(asdict(self)))


def plan(
    *,
    max_fpr: float | str | None = None,
    max_fnr: float | str | None = None,
    negatives: int | str | None = None,
    positives: int | str | None = None,
    hours: float | str | None = None,
    confidence: float | str = 0.95,
) -> SampleSizes:
    """The trials and sources that caps need, and what given numbers of them can show.

    Parameters
    ----------
    max_fpr, max_fnr : float or str, optional
        The rate to be claimed, written like ``0.001`` or ``"0.1%"``, or as ``"0.5/h"``.
    negatives, positives : int or str, optional
        The independent trials at hand. Where trials share a source, count the sources.
    hours : float or str, optional
        The hours of negative recordings at hand.
    confidence : float or str
        How sure a claim is to be.

    Returns
    -------
    Plan
        A claim for each cap, and what each class at hand supports.

    Examples
    --------
    >>> plan(max_fpr="0.1%").claims[0].to_certify[0]
    Need(errors=0, trials=2995)
    """
    level = parse_confidence(confidence)
    cap = None if max_fpr is None else parse_cap(max_fpr, Flag("--max-fpr"))
    claims, supports, listening = [], [], []
    events = {k: hours_to_certify(1, level, k) for k in _ERRORS_SEEN}
    if isinstance(cap, HourlyRate):
        per_hour, max_fpr = parse_amount(cap.per_hour, Flag("--max-fpr")), None
        listening += [Listening(k, most / per_hour, per_hour) for k, most in events.items()]
    if hours is not None:
        hours = parse_amount(hours, Flag("--hours"))
        listening += [Listening(k, hours, most / hours) for k, most in events.items()]
    for rate, typed, count in (("fpr", max_fpr, negatives), ("fnr", max_fnr, positives)):
        cap = None if typed is None else parse_rate(typed, Flag(f"--max-{rate}"), ends=False)
        claims += [] if cap is None else [_claim(rate, cap, level)]
        supports += [] if count is None else [_support(rate, count, cap, level)]
    if not (claims or supports or listening):
        raise InputError(
            "nothing_to_plan",
            "There is nothing to plan. Give a cap, such as {--max-fpr:0.1%}, the size of a test "
            "set, such as {--negatives:5000}, or both.",
        )
    return SampleSizes(level, tuple(claims), tuple(supports), tuple(listening))


def _errors_to_measure(confidence: float) -> float:
    """The relative half-width at k errors is about z / sqrt(k)."""
    return (normal_quantile(confidence) / _RELATIVE_ERROR) ** 2


def _claim(rate: Any, cap: float, confidence: float) -> Claim:
    return Claim(
        rate=rate,
        cap=cap,
        to_certify=tuple(Need(k, trials_to_certify(cap, confidence, k)) for k in _ERRORS_SEEN),
        sources_to_estimate=sources_to_estimate(cap),
        to_measure=math.ceil(_errors_to_measure(confidence) * (1 - cap) / cap),
    )


def _support(rate: Any, count: int | str, cap: float | None, confidence: float) -> Support:
    flag = Flag("--negatives" if rate == "fpr" else "--positives")
    trials, errors = parse_whole_number(count, flag), _errors_to_measure(confidence)
    if not 1 <= trials <= _MOST_TRIALS:
        raise must_be("bad_trial_count", flag, "from 1 to 1e15", count)
    return Support(
        rate=rate,
        trials=trials,
        certifiable_cap=certifiable_cap(trials, confidence),
        estimable_cap=float(_SOURCES_TIMES_CAP / trials),
        resolved_cap=smallest_resolved_cap(trials),
        measurable_rate=errors / (trials + errors),
        allowed_errors=None if cap is None else allowed_errors(trials, cap, confidence),
    )
