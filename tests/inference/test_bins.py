import numpy as np
import pytest

import lowfar
from lowfar.inference import bins


@pytest.mark.parametrize("metric", ["auc", "pe", "min_dcf@0.01"])
@pytest.mark.parametrize("few", [20, 500, 20_000])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_huge_class_needs_no_knots_of_its_own(monkeypatch, metric, few, sign):
    random = np.random.default_rng(few)
    classes = [sign * (random.normal(size=few) + 2.5), sign * random.normal(size=400_000)][::sign]
    scores = lowfar.Scores(positives=classes[0], negatives=classes[1])
    expected = lowfar.estimate(scores, metric)
    monkeypatch.setattr(bins, "HUGE", 1000)
    found = lowfar.estimate(scores, metric)
    slack = 0.1 * (expected.high - expected.low)
    assert (found.low, found.high) == pytest.approx((expected.low, expected.high), abs=slack)
