"""The thresholds that an evaluation judges: given ones, or chosen on the validation data."""

import math
from dataclasses import replace

from lowfar.core.errors import InputError
from lowfar.core.scores import Scores
from lowfar.decisions.rules import CAP_RULES, DEFAULT_CAP, UncertifiableError, apply_rule
from lowfar.decisions.threshold import Cap, Threshold, fingerprint
from lowfar.evaluation.findings import Choice
from lowfar.evaluation.ranking import DECISION_THRESHOLD, Ranking
from lowfar.evaluation.request.settings import Settings
from lowfar.reading.trials.table import Trials

# With a workload and no cap, the table still reads both ways.
_WORKLOAD_CAPS = (DEFAULT_CAP, Cap("fpr", 0.001), Cap("fnr", 0.1))


def choose_all(settings: Settings, test: Ranking, validation: Ranking | None) -> list[Choice]:
    """One choice for each cap. The first is the deployed one."""
    if test.system.is_decision:
        if settings.given or settings.rule:
            raise InputError("Hard decisions have no threshold. Drop --threshold and --rule.")
        fixed = Choice(
            threshold=DECISION_THRESHOLD, rule="decisions", cap=None, chosen_on="elsewhere"
        )
    elif settings.given and settings.given.saved:
        fixed = _from_threshold(settings.given.saved, test.pooled, "elsewhere")
    elif settings.given:
        fixed = Choice(
            threshold=settings.given.value, rule="given", cap=None, chosen_on="elsewhere"
        )
    elif settings.rule and settings.rule not in CAP_RULES:
        fixed = _by_rule(settings, DEFAULT_CAP, test, validation)
    else:
        caps = settings.caps or (_WORKLOAD_CAPS if settings.deployment else [DEFAULT_CAP])
        return [_by_rule(settings, cap, test, validation) for cap in caps]
    # What was certified for one cap is merely given for another.
    other = replace(fixed, rule="given") if fixed.cap else fixed
    return [fixed if cap == fixed.cap else replace(other, cap=cap) for cap in settings.caps] or [
        fixed
    ]


def _by_rule(settings: Settings, cap: Cap, test: Ranking, validation: Ranking | None) -> Choice:
    scores, place = (validation.pooled, "validation") if validation else (test.pooled, "evaluated")
    refusal = None
    try:
        chosen = apply_rule(
            scores, settings.rule or "certified", cap, settings.confidence, settings.seed
        )
    except UncertifiableError as error:
        chosen, refusal = error.empirical, error
    except InputError as error:
        if validation:
            raise InputError(f"In the validation data of {test.system.name}: {error}") from error
        raise
    refuse_flagging_unscored(chosen, test.trials)
    choice = _from_threshold(chosen, test.pooled, place)
    if refusal is None:
        return choice
    return replace(
        choice, uncertified=True, sources_available=refusal.available, sources_needed=refusal.needed
    )


def refuse_flagging_unscored(chosen: Threshold, trials: Trials) -> None:
    """``--missing reject`` promises that a trial without a score is never a detection."""
    flags_everything = chosen.value == (
        -math.inf if chosen.higher_means == "positive" else math.inf
    )
    is_miss_cap = chosen.cap and chosen.cap.error == "fnr"
    if is_miss_cap and flags_everything and any(n.code == "missing_rejected" for n in trials.notes):
        raise InputError(
            f"No threshold meets {chosen.cap}: the positives without a score already miss more. "
            "Raise the cap, or give --missing drop."
        )


def _from_threshold(chosen: Threshold, test: Scores, place: str) -> Choice:
    same_data = chosen.fingerprint == fingerprint(test, chosen.cap)
    return Choice(
        threshold=chosen.value,
        rule=chosen.rule,
        cap=chosen.cap,
        chosen_on="evaluated" if same_data else place,
        sources_available=chosen.independent_trials,
    )
