"""Anti-spoofing: tandem and architecture-agnostic costs, and the worst attack."""

import math
from collections.abc import Sequence
from typing import Any

from lowfar.core.errors import InputError, must_be
from lowfar.core.rates import parse_rate
from lowfar.core.scores import Scores
from lowfar.metrics.definition import SHORTHANDS, Contrast, Metric, Reduction, define, derive
from lowfar.metrics.equal_error import nearest_row_by_row
from lowfar.metrics.parameters import RATE, Parameters, joined, parse_cost
from lowfar.wording.language import Phrase

SHORTHANDS.update(
    min_adcf="min_adcf@0.9:0.05:0.05:1:10:20",
    bpcer10="bpcer@0.1",
    bpcer20="bpcer@0.05",
    bpcer100="bpcer@0.01",
)


#: Fixed by the ASVspoof evaluation plans: the priors of a target, a nontarget and a spoof, and
#: the cost of an error on each.
_TANDEM_STAKES = 0.9405, 0.0095, 0.05, 1, 10, 10


def verifier_threshold(bona_fide: Scores) -> Any:
    """The ranked score from which a verifier accepts, given its targets and nontargets.

    The ASVspoof scorer takes the highest score that the EER point rejects, and then accepts it.
    """
    counts = nearest_row_by_row(bona_fide)
    classes = (bona_fide.positives, counts.tp), (bona_fide.negatives, counts.fp)
    rejected = [ranked.nth_highest(kept) for ranked, kept in classes if kept < ranked.total]
    return max(rejected, default=min(ranked.values[0] for ranked, _ in classes))


def _least_cost(per_fnr: float, per_fpr: float) -> Metric:
    return Metric.of("min_dcf@", 0.5, per_fnr, per_fpr)


def _per_rate(stakes: Sequence[float]) -> list[float]:
    """What each kind of trial costs if all of it is misjudged."""
    return [prior * cost for prior, cost in zip(stakes[:3], stakes[3:], strict=True)]


def _tandem_terms(miss: float, false_alarm: float, fooled: float) -> tuple[float, float, float]:
    """The verifier's own cost, and the weights of the countermeasure's FNR and FPR."""
    per_miss, per_nontarget, per_spoof = _per_rate(_TANDEM_STAKES)
    floor = per_miss * miss + per_nontarget * false_alarm
    terms = floor, per_miss - floor, per_spoof * fooled
    if min(terms[1:]) < 1e-100:
        raise InputError(
            "useless_verifier",
            "The t-DCF is undefined for a verifier that accepts no spoof, or that costs more "
            "than rejecting everyone. Check its scores and their direction.",
        )
    return terms


def _parse_verifier(*typed: str) -> tuple[float, ...]:
    rates = tuple(parse_rate(rate, Phrase("The verifier's error rate")) for rate in typed)
    _tandem_terms(*rates)
    return rates


def _parse_stakes(*typed: str) -> tuple[float, ...]:
    priors = [parse_rate(prior, Phrase("The prior"), ends=False) for prior in typed[:3]]
    if not math.isclose(sum(priors), 1):
        raise must_be(
            "bad_priors", Phrase("The sum of the priors"), "exactly 1", round(sum(priors), 9)
        )
    return (*priors, *map(parse_cost, typed[3:]))


VERIFIER = Parameters("MISS:FA:SPOOF_FA", "0.02:0.02:0.5", (3,), _parse_verifier, joined)
STAKES = Parameters(
    "PTARGET:PNONTARGET:PSPOOF:CMISS:CFA:CSPOOF",
    "0.9:0.05:0.05:1:10:20",
    (6,),
    _parse_stakes,
    joined,
)
_COST = {"better": "lower", "derived": True, "unit": "number"}
#: A countermeasure is not asked who is speaking, so a nontarget is as bona fide as a target.
BONA_FIDE_OR_SPOOF = Contrast(("target", "nontarget"), ("spoof",), optional=True)


@define("min_tdcf_2019", "min t-DCF (2019)", takes=VERIFIER, **_COST)
def _tandem_2019(*rates: float) -> Reduction:
    """Without the verifier's own cost (Kinnunen et al., 2018)."""
    _, per_fnr, per_fpr = _tandem_terms(*rates)
    return Reduction(_least_cost(per_fnr, per_fpr), contrast=BONA_FIDE_OR_SPOOF)


@define("min_tdcf_2021", "min t-DCF (2021)", takes=VERIFIER, **_COST)
def _tandem_2021(*rates: float) -> Reduction:
    """The verifier's own cost is a floor (Kinnunen et al., 2020)."""
    floor, per_fnr, per_fpr = _tandem_terms(*rates)
    offset = floor / (floor + min(per_fnr, per_fpr))
    return Reduction(_least_cost(per_fnr, per_fpr), offset, 1 - offset, contrast=BONA_FIDE_OR_SPOOF)


@define("min_adcf", "min a-DCF", takes=STAKES, **_COST)
def _architecture_agnostic(*stakes: float) -> Reduction:
    """A minDCF whose negatives weigh what their errors cost (Shim et al., 2024)."""
    per_miss, per_nontarget, per_spoof = _per_rate(stakes)
    per_fpr = per_nontarget + per_spoof
    shares = {"nontarget": per_nontarget / per_fpr, "spoof": per_spoof / per_fpr}
    return Reduction(_least_cost(per_miss, per_fpr), label_shares=shares)


def _targets_against(*negatives: str) -> Reduction:
    return Reduction(Metric.of("eer"), contrast=Contrast(("target",), negatives))


derive("sv_eer", "SV-EER", _targets_against("nontarget"))
derive("spf_eer", "SPF-EER", _targets_against("spoof"))
derive("sasv_eer", "SASV-EER", _targets_against("nontarget", "spoof"))
_WORST_FPR = Reduction(Metric.of("fpr"), worst_attack=True)
derive("apcer", "APCER (worst attack)", _WORST_FPR, of_decisions=True)
derive("bpcer", "BPCER", Reduction(Metric.of("fnr")), of_decisions=True)
# (APCER + BPCER) / 2. All attacks share the BPCER, so this is the worst attack's HTER.
derive("acer", "ACER", Reduction(Metric.of("hter"), worst_attack=True), of_decisions=True)


@define("bpcer", "BPCER at APCER {0}", better="lower", takes=RATE, derived=True, caps_fpr=True)
def _bona_fide_errors_at(cap: float) -> Reduction:
    """The threshold that holds every attack to the cap is the worst attack's."""
    return Reduction(Metric.of("fnr@", cap), worst_attack=True)
