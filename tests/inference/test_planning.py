import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from lowfar.inference.planning import allowed_errors, certifiable_cap, plan, trials_to_certify
from tests.refusal import refused

caps = st.floats(1e-7, 0.9)
confidences = st.sampled_from([0.8, 0.95, 0.999])


@pytest.mark.parametrize(("cap", "trials"), [(0.01, 299), (0.001, 2995), (1e-6, 2_995_731)])
def test_the_rule_of_three(cap, trials):
    assert trials_to_certify(cap) == trials
    assert (allowed_errors(trials - 1, cap), allowed_errors(trials, cap)) == (-1, 0)


@given(caps, confidences, st.integers(0, 50))
def test_trials_are_the_fewest_that_certify(cap, confidence, errors):
    trials = trials_to_certify(cap, confidence, errors)
    enough, too_few = (
        sum(
            math.exp(math.log(math.comb(n, k)) + k * math.log(cap) + (n - k) * math.log1p(-cap))
            for k in range(errors + 1)
        )
        for n in (trials, trials - 1)
    )
    assert enough <= (1 - confidence) * (1 + 1e-9)
    assert too_few > (1 - confidence) * (1 - 1e-9)


@given(st.integers(0, 10**7), caps, confidences)
def test_errors_are_the_most_that_certify(trials, cap, confidence):
    errors = allowed_errors(trials, cap, confidence)
    allowed, too_many = stats.binom.cdf([errors, errors + 1], trials, cap)
    assert allowed <= (1 - confidence) * (1 + 1e-9)
    assert too_many > (1 - confidence) * (1 - 1e-9)


@given(st.integers(30, 10**7), confidences, st.integers(0, 20))
def test_the_certifiable_cap_is_just_certified(trials, confidence, errors):
    cap = certifiable_cap(trials, confidence, errors)
    assert allowed_errors(trials, cap, confidence) == errors
    assert allowed_errors(trials, cap * (1 - 1e-6), confidence) == errors - 1


def test_a_plan_is_plain_data():
    found = plan(max_fpr="0.1%", negatives=10_000, positives=100)
    (claim,) = found.claims
    errors = round(claim.to_measure * claim.cap)
    low, high = stats.binomtest(errors, claim.to_measure).proportion_ci()
    assert (high - low) / 2 == pytest.approx(0.3 * claim.cap, rel=0.1)
    assert [(s.rate, s.allowed_errors, s.resolved_cap) for s in found.supports] == [
        ("fpr", 4, 0.0005),
        ("fnr", None, 0.05),
    ]
    assert json.loads(json.dumps(found.to_dict())) == found.to_dict()


@pytest.mark.parametrize(
    ("bad", "code"),
    [
        ({}, "nothing_to_plan"),
        ({"max_fpr": 0}, "bad_rate"),
        ({"max_fnr": 1e-300}, "cap_too_small"),
        ({"negatives": 0}, "bad_trial_count"),
        ({"positives": 2.5}, "bad_whole_number"),
        ({"negatives": "x"}, "bad_whole_number"),
    ],
)
def test_an_impossible_plan_is_refused(bad, code):
    with refused(code):
        plan(**bad)
