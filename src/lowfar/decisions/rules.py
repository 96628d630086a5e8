"""The rules that choose a threshold."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from functools import partial, reduce
from statistics import NormalDist
from typing import Any

from lowfar.core.errors import InputError, UndefinedError, must_be
from lowfar.core.hourly import cap_not_hourly, share_of
from lowfar.core.notes import Note
from lowfar.core.ranked import RankedScores
from lowfar.core.rates import HourlyRate, parse_whole_number, percent, rounded_up
from lowfar.core.scores import Scores
from lowfar.core.two_arrays import takes_scores
from lowfar.decisions.certified import certified_score
from lowfar.decisions.estimated import assumption, estimated_errors, estimated_score
from lowfar.decisions.independent import independent_units
from lowfar.decisions.stepping import boldest
from lowfar.decisions.threshold import Cap, RuleOutcome, Threshold
from lowfar.inference.batches import column
from lowfar.inference.binomial import parse_confidence
from lowfar.inference.clustered.beta_binomial import RateModels
from lowfar.inference.clustered.design import design_of
from lowfar.inference.clustered.design_effect import FEWEST_RECORDINGS
from lowfar.inference.clustered.effective_size import count_sources, independent_sources
from lowfar.inference.planning import (
    allowed_errors,
    certifiable_cap,
    chance_of_breaking,
    hours_to_certify,
    sources_to_estimate,
    trials_to_certify,
)
from lowfar.metrics.at_cap import best_within_fpr
from lowfar.metrics.costs import Costs, cheapest
from lowfar.metrics.names import parse_metric
from lowfar.wording.language import Flag, Phrase, later

DEFAULT_CAP = Cap("fpr", 0.01)
CAP_RULES = ("certified", "estimated", "empirical")
RULES = (*CAP_RULES, "youden", "eer", "accuracy")
#: The estimated rule is offered if it saves a fifth of the other error rate, within these bounds.
_LEAST_SAID, _ALWAYS_SAID = 0.005, 0.05


class UncertifiableError(InputError):
    """This data cannot support the cap.

    Attributes
    ----------
    available, needed : int or None
        The independent trials or sources that there are, and that would certify the cap.
    needed_to_estimate : int or None
        The sources that an estimated threshold takes, if that is what they lack.
    """

    available: int | None = None
    needed: int | None = None
    needed_to_estimate: int | None = None


@takes_scores
def choose_threshold(
    scores: Scores,
    *,
    max_fpr: float | str | None = None,
    max_fnr: float | str | None = None,
    rule: str | None = None,
    confidence: float | str = 0.95,
    seed: int = 0,
) -> Threshold:
    """A threshold to deploy. Choose it on validation scores, and judge it on others.

    Parameters
    ----------
    scores : Scores
        A rule with a cap needs only the capped class.
    max_fpr, max_fnr : float or str, optional
        The cap, on one of the two. The default is an FPR of 1%.
    rule : str, optional
        ``"certified"`` keeps the true error rate within the cap, whatever the scores' distribution.
        ``"estimated"`` needs far fewer sources, and assumes that no unseen one is far worse.
        The default is the first of these that the data allows. ``"empirical"`` is the best
        threshold within the cap on this data, and often breaks it on new data. ``"youden"``,
        ``"eer"``, ``"accuracy"`` and ``"min_dcf@P"`` take no cap.
    confidence : float or str
        How sure it is to be that the cap holds.
    seed : int
        For the draw of one trial from each source.

    Returns
    -------
    Threshold
        Its ``rule`` says which was used, and its ``rules`` what each would give.

    Raises
    ------
    InputError
        If the data is too little for the cap. The message says what it would take.

    Examples
    --------
    >>> choose_threshold(Scores(negatives=range(1000)), max_fpr="1%").value
    996
    """
    caps = [] if max_fpr is None else [Cap.checked("fpr", max_fpr)]
    caps += [] if max_fnr is None else [Cap.checked("fnr", max_fnr)]
    rule = None if rule is None else check_rule(rule)
    check_one_cap(rule, caps)
    level, seed = parse_confidence(confidence), parse_whole_number(seed, Flag("--seed"))
    cap = caps[0] if caps else DEFAULT_CAP
    by_rule = partial(apply_rule, scores, cap=cap, confidence=level, seed=seed)
    return with_other_rules(by_rule(rule), scores, by_rule, level).remembering(scores)


def check_one_cap(rule: str | None, caps: Sequence[Cap]) -> None:
    if len(caps) > 1:
        raise InputError(
            "several_caps", "A threshold is chosen for one cap or budget. Drop all but one."
        )
    if caps and rule is not None and rule not in CAP_RULES:
        raise InputError(
            "rule_takes_no_cap",
            "The rule {rule} takes no cap. Drop the cap, or drop {--rule}.",
            rule=rule,
        )


def check_rule(rule: str) -> str:
    name = str(rule).strip().casefold()
    if name.startswith("min_dcf@"):
        parse_metric(name)
    elif name not in RULES:
        flag = Flag("--rule")
        raise must_be("unknown_rule", flag, "{rules} or min_dcf@PRIOR", rule, rules=RULES)
    return name


def cap_among(negatives: RankedScores, cap: Cap) -> Cap:
    """A cap on events an hour as a share of these negatives. In recordings, the default is 1/h."""
    if negatives.hours is not None and cap is DEFAULT_CAP:
        cap = Cap.checked("fpr", "1/h")
    if isinstance(cap.rate, HourlyRate):
        return Cap(cap.error, share_of(negatives, cap.rate))
    if negatives.hours is not None and cap.error == "fpr":
        raise cap_not_hourly()
    return cap


def apply_rule(
    scores: Scores, rule: str | None, cap: Cap, confidence: float, seed: int
) -> Threshold:
    """``choose_threshold`` with checked arguments. Only the cap rules read ``cap``."""
    cap = cap_among(scores.negatives, cap)
    if rule is None or rule in CAP_RULES:
        rules = _CapRules(scores, cap, confidence, seed)
        return rules.empirical() if rule == "empirical" else rules.with_margin(rule)
    if rule == "accuracy":
        positives, negatives = scores.both_classes()
        prior = positives.total / (positives.total + negatives.total)
        return Threshold.at(cheapest(scores, Costs(prior)), scores, rule, None)
    point = parse_metric(rule).measure(scores).point
    assert point is not None
    return Threshold.at(point, scores, rule, None)


def with_other_rules(
    chosen: Threshold, scores: Scores, by_rule: Callable[[str], Threshold], confidence: float
) -> Threshold:
    """With what each rule that the data allows would give, which shows the price of a margin."""
    cap = chosen.cap
    if cap is None or chosen.rule not in CAP_RULES or not 0 < cap.rate < 1:
        return chosen
    ranked, allowed = getattr(scores, cap.trials), {}
    may_apply = _may_certify(ranked, cap, confidence), not design_of(ranked).is_plain, True
    for rule, is_tried in zip(CAP_RULES, may_apply, strict=True):
        if rule == chosen.rule or is_tried:
            with suppress(InputError):
                allowed[rule] = chosen if rule == chosen.rule else by_rule(rule)
    notes = chosen.notes
    if chosen.rule == "certified" and "estimated" in allowed:
        notes += _offer(cap, chosen, allowed["estimated"])
    return replace(chosen, rules=tuple(map(RuleOutcome.of, allowed.values())), notes=notes)


def _may_certify(ranked: RankedScores, cap: Cap, confidence: float) -> bool:
    """A quick look, which spares pairing up sources that are too few anyway."""
    return allowed_errors(int(independent_sources(ranked)), cap.rate, confidence) >= 0


def _offer(cap: Cap, certified: Threshold, estimated: Threshold) -> tuple[Note, ...]:
    """Sources that can only just certify a cap give a far stricter threshold than an estimate."""
    other, rate = ("fnr", Phrase("{@FNR}")) if cap.error == "fpr" else ("fpr", Phrase("{@FPR}"))
    strict, bold = (getattr(found.counts, other) for found in (certified, estimated))
    # Without the other class, its rate is NaN.
    if not strict - bold >= min(max(strict / 5, _LEAST_SAID), _ALWAYS_SAID):
        return ()
    template = (
        "The guarantee costs much: {--rule:estimated} would lower the {rate} from {strict:.1%} to "
        "{bold:.1%}, but does not guarantee the cap."
    )
    return (Note("estimated_is_bolder", template, {"rate": rate, "strict": strict, "bold": bold}),)


def empirical_risk(scores: Scores, cap: Cap) -> float:
    """How often the empirical rule, on data of this size, gives a threshold that breaks the cap.

    It is for the boldest threshold within the cap. Ties, or a gap up to the next detection, can
    make the rule's own safer.
    """
    ranked = getattr(scores, cap.trials)
    if not 0 < cap.rate < 1:
        return float(cap.rate == 0)
    # The rows within the cap, were their weights equal.
    errors = int(Decimal(repr(float(cap.rate))) * len(ranked))
    if design_of(ranked).is_plain:
        return chance_of_breaking(len(ranked), errors, cap.rate)
    # It breaks the cap when the data has no more errors than that at the cap's true threshold.
    share, side = errors / len(ranked), 1 if cap.error == "fpr" else -1
    flagged, rate = (share, cap.rate) if side > 0 else (1 - share, 1 - cap.rate)
    z_score = RateModels.of([ranked], 1.0).z_score(flagged, column(rate), side)
    return NormalDist().cdf(-z_score.item())


class _CapRules:
    """The rules for one cap. One that the data does not allow gives the reason."""

    def __init__(self, scores: Scores, cap: Cap, confidence: float, seed: int) -> None:
        self.scores, self.cap, self.confidence, self.seed = scores, cap, confidence, seed
        self.ranked: RankedScores = getattr(scores, cap.trials)
        self.trials = Phrase("negatives") if cap.error == "fpr" else Phrase("positives")
        #: The attributes of an ``UncertifiableError``, as the rules find them.
        self.lacking: dict[str, int] = {}
        if not len(self.ranked):
            raise UndefinedError(
                "capped_class_absent",
                "A threshold for {cap} is chosen on {trials}, and there are none. Check the labels "
                "and any row filter.",
                cap=cap,
                trials=self.trials,
            )

    def empirical(self) -> Threshold:
        scores, ranked, cap = self.scores, self.ranked, self.cap
        if cap.error == "fnr":
            errors = len(ranked) - ranked.rows_leaving(cap.rate)
            point = scores.point_from(ranked.values[errors] if errors < len(ranked) else None)
        elif len(scores.positives):
            point = best_within_fpr(scores, cap.rate)
        else:
            errors = ranked.rows_within(cap.rate)
            point = scores.point_from(boldest(ranked.values, errors, "fpr"))
        return Threshold.at(point, scores, "empirical", cap)

    def with_margin(self, rule: str | None) -> Threshold:
        """Certified or estimated. Without a rule, it is the first of them that the data allows."""
        if not 0 < self.cap.rate < 1:
            raise self._refusal([Phrase("The cap must be above 0 and below 1.")])
        attempts = [self._estimated] if rule == "estimated" else [self._certified]
        if rule is None and design_of(self.ranked).is_clustered:
            attempts = [self._certified, self._estimated]
            if not _may_certify(self.ranked, self.cap, self.confidence):
                # Certifying is then tried only to learn what the sources could certify, which for
                # recordings is no number an hour.
                attempts = attempts[1:] if isinstance(self.cap.rate, HourlyRate) else attempts[::-1]
        reasons = []
        for attempt in attempts:
            if isinstance(found := attempt(), Threshold):
                return found
            reasons.append(found)
        raise self._refusal(reasons)

    def _promising(self, score: Any, rule: str, **more: Any) -> Threshold:
        more |= {"confidence": self.confidence, "independent_trials": count_sources(self.ranked)}
        return Threshold.at(self.scores.point_from(score), self.scores, rule, self.cap, **more)

    def _certified(self) -> Threshold | Phrase:
        ranked, cap, confidence, seed = self.ranked, self.cap, self.confidence, self.seed
        if not ranked.is_evenly_weighted:
            return Phrase(
                "Weighted trials cannot be certified."
                if design_of(ranked).is_clustered
                else "Weighted trials cannot be certified, so try {--rule:estimated}."
            )
        units, available = independent_units(ranked, seed), count_sources(ranked)
        if allowed_errors(usable := count_sources(units), cap.rate, confidence) >= 0:
            score = certified_score(ranked, units, cap, confidence, seed)
            return self._promising(score, "certified", seed=seed)
        # Trials between two sources are certified by pairs, so they take about twice as many.
        needed = math.ceil(trials_to_certify(cap.rate, confidence) * available / max(usable, 1))
        self.lacking |= {"available": available, "needed": needed}
        unit = later("sources of {trials}") if ranked.sides else later("independent {trials}")
        looser = percent(rounded_up(certifiable_cap(usable, confidence)))
        return Phrase(
            "Certifying it takes {needed:,} {unit}, and there are {available:,}, which can certify "
            "{looser}.",
            needed=needed,
            unit=Phrase(unit, trials=self.trials),
            available=available,
            looser=Flag("--" + cap.keyword.replace("_", "-"), looser),
        )

    def _estimated(self) -> Threshold | Phrase:
        ranked, cap = self.ranked, self.cap
        sources, needed = count_sources(ranked), sources_to_estimate(cap.rate)
        if isinstance(cap.rate, HourlyRate):
            hours, needed = hours_to_certify(cap.rate.per_hour, self.confidence), FEWEST_RECORDINGS
            if (ranked.hours or 0) < hours:
                return Phrase(
                    "That takes at least {needed:,.1f} hours of negatives, and there are "
                    "{hours:,.2f}.",
                    needed=hours,
                    hours=ranked.hours,
                )
        if sources < needed:
            self.lacking["needed_to_estimate"] = needed
            template = "Estimating it takes {needed:,} sources, and there are {sources:,}."
            return Phrase(template, needed=needed, sources=sources)
        if (errors := estimated_errors(ranked, cap, self.confidence)) < 0:
            return Phrase("The trials are too few, or too alike within a source, to estimate it.")
        notes = (assumption(sources, self.confidence),)
        return self._promising(estimated_score(self.scores, cap, errors), "estimated", notes=notes)

    def _refusal(self, reasons: list[Phrase]) -> UncertifiableError:
        error = UncertifiableError(
            "uncertifiable",
            "This data cannot show {cap} with {confidence} confidence. {reason} {--rule:empirical} "
            "gives the threshold {threshold} anyway, but that rule breaks the cap on new data in "
            "about {risk:.0%} of cases like this.",
            cap=self.cap,
            confidence=percent(self.confidence),
            reason=reduce(lambda a, b: Phrase("{first} {second}", first=a, second=b), reasons),
            threshold=str(self.empirical().value).lower(),
            risk=empirical_risk(self.scores, self.cap),
        )
        vars(error).update(self.lacking)
        return error
