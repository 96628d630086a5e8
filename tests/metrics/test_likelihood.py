import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from llreval.cllr import cllr, min_cllr
from llreval.pav_rocch import PAV, ROCCH

import lowfar

ratios = st.lists(st.integers(-8, 8).map(lambda step: step / 2), min_size=1, max_size=30)


@given(ratios, ratios)
@pytest.mark.filterwarnings("ignore::RuntimeWarning:llreval")
def test_against_llreval(positives, negatives):
    scores = lowfar.Scores(positives=positives, negatives=negatives)
    labels = np.repeat([1, 0], [len(positives), len(negatives)])
    fit = PAV(np.array(positives + negatives), labels)
    assert lowfar.cllr(scores) == pytest.approx(cllr(np.array(positives), np.array(negatives)))
    assert lowfar.min_cllr(scores) == pytest.approx(min_cllr(fit), abs=1e-9)
    assert lowfar.eer(scores, method="hull") == pytest.approx(ROCCH(fit).EER(), abs=1e-6)


@given(ratios, ratios, st.sampled_from([0.01, 0.3, 0.5, 0.95]), st.integers(1, 10))
def test_actual_cost(positives, negatives, prior, cost):
    threshold = math.log(cost * (1 - prior) / prior)
    fnr = np.mean(np.array(positives) < threshold)
    fpr = np.mean(np.array(negatives) >= threshold)
    expected = (prior * fnr + cost * (1 - prior) * fpr) / min(prior, cost * (1 - prior))
    scores = lowfar.Scores(positives=positives, negatives=negatives)
    assert lowfar.act_dcf(scores, prior=prior, false_alarm_cost=cost) == pytest.approx(expected)


def all_three(scores):
    return [lowfar.cllr(scores), lowfar.min_cllr(scores), lowfar.act_dcf(scores, prior=0.2)]


@given(st.lists(st.tuples(st.booleans(), st.integers(-4, 4), st.integers(0, 3)), max_size=20))
def test_weights_and_direction(rows):
    labels, values, weights = np.array([*rows, (True, 1, 2), (False, 0, 1)]).T
    expected = all_three(lowfar.Scores.from_labels(labels.repeat(weights), values.repeat(weights)))
    weighted = lowfar.Scores.from_labels(labels, -values, weights=weights, higher_means="negative")
    assert all_three(weighted) == pytest.approx(expected)


def test_huge_ratios():
    def cost(positives):
        return lowfar.cllr(lowfar.Scores(positives=positives, negatives=[-math.inf]))

    assert cost([-800, 800]) == pytest.approx(200 / math.log(2))
    assert cost([-1e308] * 4) == pytest.approx(0.5e308 / math.log(2))
    assert cost([50]) == pytest.approx(math.exp(-50) / math.log(4), rel=1e-12, abs=0)
    assert (cost([math.inf]), cost([-math.inf])) == (0, math.inf)
