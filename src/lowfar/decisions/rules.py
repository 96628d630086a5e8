"""The rules that choose a threshold."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from lowfar.core.arrays import Array
from lowfar.core.errors import InputError, UndefinedError
from lowfar.core.ranked import RankedScores
from lowfar.core.rates import percent, rounded_up
from lowfar.core.scores import Point, Scores, takes_scores
from lowfar.decisions.independent import independent_scores
from lowfar.decisions.stepping import step_above
from lowfar.decisions.threshold import Cap, Threshold, fingerprint
from lowfar.inference.binomial import parse_confidence
from lowfar.inference.estimate import check_seed
from lowfar.inference.planning import allowed_errors, certifiable_cap, trials_to_certify
from lowfar.metrics.caps import best_within_fpr
from lowfar.metrics.names import parse_metric

DEFAULT_CAP = Cap("fpr", 0.01)
CAP_RULES = ("certified", "empirical")


class UncertifiableError(InputError):
    """This data cannot certify the cap. ``empirical`` is what the empirical rule gives instead."""

    def __init__(
        self, message: str, empirical: Threshold, available: int | None, needed: int | None
    ) -> None:
        super().__init__(message)
        self.empirical, self.available, self.needed = empirical, available, needed

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.empirical, self.available, self.needed)


@takes_scores
def choose_threshold(
    scores: Scores,
    *,
    max_fpr: float | str | None = None,
    max_fnr: float | str | None = None,
    rule: str = "certified",
    confidence: float | str = 0.95,
    seed: int = 0,
) -> Threshold:
    """A threshold to deploy. Choose it on validation scores, and judge it on others.

    ``certified`` keeps the true error rate within the cap (FPR 1% unless given) with the stated
    confidence. It needs only the capped class, counts independent sources rather than rows, and
    refuses when there are too few. ``empirical`` is the best threshold within the cap on this
    data, and breaks the cap on new data about half the time. ``youden``, ``eer`` and
    ``min_dcf@P`` take no cap.

    >>> choose_threshold(Scores(negatives=range(1000)), max_fpr="1%").value
    996
    """
    caps = [] if max_fpr is None else [Cap.checked("fpr", max_fpr)]
    caps += [] if max_fnr is None else [Cap.checked("fnr", max_fnr)]
    rule = check_rule(rule)
    check_one_cap(rule, caps)
    cap = caps[0] if caps else DEFAULT_CAP
    return apply_rule(scores, rule, cap, parse_confidence(confidence), check_seed(seed))


def check_one_cap(rule: str, caps: Sequence[Cap]) -> None:
    if len(caps) > 1:
        raise InputError("A threshold is chosen for one cap: give one --max-fpr or one --max-fnr.")
    if caps and rule not in CAP_RULES:
        raise InputError(f"The rule {rule} takes no cap. Drop it, or use certified or empirical.")


def check_rule(rule: str) -> str:
    name = str(rule).strip().casefold()
    if name.startswith("min_dcf@"):
        parse_metric(name)
    elif name not in (*CAP_RULES, "youden", "eer"):
        raise InputError(
            f"There is no rule {rule!r}. Choose certified, empirical, youden, eer or min_dcf@PRIOR."
        )
    return name


def apply_rule(scores: Scores, rule: str, cap: Cap, confidence: float, seed: int) -> Threshold:
    """``choose_threshold`` with checked arguments. Only the cap rules read ``cap``."""
    if rule == "certified":
        return _certified(scores, cap, confidence, seed)
    if rule == "empirical":
        return _empirical(scores, cap)
    point = parse_metric(rule).measure(scores).point
    assert point is not None
    return _threshold(scores, point, rule, None)


def _threshold(scores: Scores, point: Point, rule: str, cap: Cap | None) -> Threshold:
    return Threshold(
        value=point.threshold,
        rule=rule,
        higher_means=scores.higher_means,
        cap=cap,
        counts=point.counts,
        fingerprint=fingerprint(scores, cap),
    )


def _capped_class(scores: Scores, cap: Cap) -> tuple[RankedScores, str]:
    ranked, name = (
        (scores.negatives, "negative") if cap.error == "fpr" else (scores.positives, "positive")
    )
    if not len(ranked):
        raise UndefinedError(
            f"A threshold for {cap} needs {name} trials, and there are none to choose it on."
        )
    return ranked, name


def _empirical(scores: Scores, cap: Cap) -> Threshold:
    ranked, _ = _capped_class(scores, cap)
    if cap.error == "fnr":
        flagged = ranked.rows_leaving(cap.rate)
        point = scores.point_from(ranked.values[-flagged] if flagged else None)
    elif len(scores.positives):
        point = best_within_fpr(scores, cap.rate)
    else:
        point = scores.point_from(_allowing(ranked.values, ranked.rows_within(cap.rate), cap))
    return _threshold(scores, point, "empirical", cap)


def _allowing(values: Array, errors: int, cap: Cap) -> Any:
    """The boldest ranked threshold that gets at most ``errors`` of these sorted scores wrong."""
    if cap.error == "fnr":
        return values[errors]
    return step_above(values[-1 - errors], values) if errors < len(values) else values[0]


def _certified(scores: Scores, cap: Cap, confidence: float, seed: int) -> Threshold:
    """An order statistic of independent trials (Tong, Feng and Li 2018)."""
    ranked, _ = _capped_class(scores, cap)
    if not (0 < cap.rate < 1 and ranked.is_evenly_weighted):
        raise _refusal(scores, cap, confidence, None)
    drawn = independent_scores(ranked, seed)
    errors = allowed_errors(len(drawn), cap.rate, confidence)
    if errors < 0:
        raise _refusal(scores, cap, confidence, len(drawn))

    # The draw gives every source one vote, so a few large, bad sources could still break the cap
    # on these very rows. The stricter of the two thresholds rules that out.
    by_source = _allowing(drawn, errors, cap)
    by_row = _allowing(ranked.values, allowed_errors(len(ranked), cap.rate, confidence), cap)
    stricter = max if cap.error == "fpr" else min
    cut = None if by_source is None or by_row is None else stricter(by_source, by_row)
    chosen = _threshold(scores, scores.point_from(cut), "certified", cap)
    return replace(chosen, confidence=confidence, independent_trials=len(drawn), seed=seed)


def _refusal(
    scores: Scores, cap: Cap, confidence: float, available: int | None
) -> UncertifiableError:
    ranked, name = _capped_class(scores, cap)
    empirical = _empirical(scores, cap)
    needed = None
    if available is None:
        weighted = 0 < cap.rate < 1
        cause = "the trials are weighted" if weighted else "the cap must be above 0 and below 1"
    else:
        needed = trials_to_certify(cap.rate, confidence)
        unit = (f"{name}s", f"sources of {name}s", f"disjoint pairs of sources among the {name}s")
        offer = percent(rounded_up(certifiable_cap(available, confidence)))
        cause = (
            f"that takes {needed:,} independent {unit[len(ranked.sources)]}, and there are "
            f"{available:,}. This data can certify --max-{cap.error} {offer}"
        )
    errors = empirical.counts.fp if cap.error == "fpr" else empirical.counts.fn
    message = (
        f"Cannot certify {cap} with {percent(confidence)} confidence: {cause}. --rule empirical "
        f"gives the threshold {str(empirical.value).lower()}, which is wrong on "
        f"{errors:,.10g} of the {ranked.total:,.10g} {name}s here and has no guarantee on new data."
    )
    return UncertifiableError(message, empirical, available, needed)
