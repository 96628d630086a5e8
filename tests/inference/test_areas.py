import numpy as np
import pytest

from lowfar import Scores, estimate
from lowfar.inference.area_influence import area_influence
from lowfar.inference.bins import BinnedRoc
from lowfar.metrics.names import parse_metric


@pytest.mark.parametrize("name", ["auc", "ap", "wauc", "pauc@0.17"])
@pytest.mark.parametrize("digits", [0, 6])
def test_influence_is_the_derivative_in_a_trials_weight(name, digits):
    rng, metric = np.random.default_rng(0), parse_metric(name)
    classes = [
        np.sort(rng.normal(shift, size=size).round(digits)) for shift, size in ((1, 41), (0, 73))
    ]
    scores = Scores(positives=classes[0], negatives=classes[1])
    roc = BinnedRoc.at(scores.positives, scores.negatives, np.unique(classes[0]))

    def value_with_more(index, row):
        weights = [np.ones(len(values)) for values in classes]
        weights[index] *= 1 - 1e-6
        weights[index][row] += 1e-6 * len(classes[index])
        options = {"positive_weights": weights[0], "negative_weights": weights[1]}
        return metric.measure(Scores(positives=classes[0], negatives=classes[1], **options)).value

    for index, steps in enumerate(area_influence(scores, metric, roc)):
        values = [value_with_more(index, row) for row in range(len(classes[index]))]
        expected = (np.array(values) - metric.measure(scores).value) / 1e-6
        found = steps.by_row(classes[index])
        assert found - found.mean() == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("name", ["auc", "ap", "wauc", "pauc@0.01", "min_cllr"])
@pytest.mark.parametrize("effect", [0, 0.7])
def test_with_sources_a_better_detector_has_a_better_limit(name, effect):
    rng, source = np.random.default_rng(1), np.arange(50).repeat(200)
    label = np.arange(len(source)) % 4 == 0
    noise = rng.normal(size=len(source)) + effect * rng.normal(size=50)[source]
    sets = (Scores.from_labels(label, noise + gap * label, clusters=source) for gap in (4, 6, 20))
    found = [estimate(scores, name) for scores in sets]
    limits = [-x.high if name == "min_cllr" else x.low for x in found]
    assert limits == sorted(limits)


def test_a_perfect_auc_leaves_the_room_that_no_errors_leave_a_rate():
    rng, source = np.random.default_rng(1), np.arange(50).repeat(200)
    label = np.arange(len(source)) % 4 == 0
    values = rng.normal(size=len(source)) + rng.normal(size=50)[source] + 30 * label
    scores = Scores.from_labels(label, values, clusters=source)
    room = max(estimate(scores, rate, threshold=15).high for rate in ("fpr", "fnr"))
    assert 1 - estimate(scores, "auc").low == pytest.approx(room, rel=0.05)
