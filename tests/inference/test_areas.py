import numpy as np
import pytest

from lowfar import Scores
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
