"""Inputs large enough for the blocked and threaded paths, against scikit-learn."""

import numpy as np
import pytest
from sklearn import metrics

import lowfar
from lowfar.metrics.names import parse_metric

SHAPES = {
    "continuous": lambda values: values,
    "tied": lambda values: values.round(1),
    "lightly tied": lambda values: values.round(4).astype(np.float32),
    "floored": lambda values: values.clip(1, None),
    "bunched": lambda values: 1 + values * 1e-13,
    "integer": lambda values: (values * 1000).astype(np.int64),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("size", "share", "shift", "weighted"),
    [
        (300, 0.3, 1, True),
        (5000, 0.5, 0, False),
        (150_000, 0.02, 2, False),
        (150_000, 0.97, 1, False),
        (150_000, 0.5, 0.1, False),
        (270_000, 0.5, 2, True),
    ],
)
def test_metrics(shape, size, share, shift, weighted):
    random = np.random.default_rng(size)
    labels = (random.random(size) < share).astype(int)
    values = SHAPES[shape](random.normal(size=size) + shift * labels)
    weights = random.random(size) if weighted else None
    scores = lowfar.Scores.from_labels(labels, values, weights=weights)
    # Widening is exact, and keeps scikit-learn from computing in float32.
    values = values.astype(np.float64)
    fpr, tpr, _ = metrics.roc_curve(labels, values, sample_weight=weights, drop_intermediate=False)

    expected = {
        "auc": metrics.auc(fpr, tpr),
        "pauc@0.1": metrics.roc_auc_score(labels, values, sample_weight=weights, max_fpr=0.1),
        "ap": metrics.average_precision_score(labels, values, sample_weight=weights),
        "tpr@0.01": tpr[fpr <= 0.01].max(),
        "fpr@0.9": fpr[tpr >= 0.9].min(),
        "eer": np.interp(1, fpr + tpr, fpr),
        "min_dcf@0.01": (1 - tpr + 99 * fpr).min(),
        "pe": (1 - tpr + fpr).min() / 2,
    }
    found = {name: parse_metric(name).measure(scores).value for name in expected}
    assert found == pytest.approx(expected, abs=1e-11)
    curve = lowfar.roc_curve(scores)
    np.testing.assert_allclose([curve.fpr, curve.tpr], [fpr, tpr], atol=1e-12, rtol=0)


@pytest.mark.parametrize("weighted", [False, True])
def test_decisions(weighted):
    random = np.random.default_rng(1)
    labels, decisions = random.integers(2, size=(2, 200))
    weights = random.random(200) if weighted else None
    counts = lowfar.confusion(labels, decisions, weights=weights)
    peers = {
        "tpr": metrics.recall_score,
        "precision": metrics.precision_score,
        "accuracy": metrics.accuracy_score,
        "balanced_accuracy": metrics.balanced_accuracy_score,
        "hter": lambda *both, **weights: 1 - metrics.balanced_accuracy_score(*both, **weights),
        "f1": metrics.f1_score,
        "mcc": metrics.matthews_corrcoef,
    }
    for name, peer in peers.items():
        expected = peer(labels, decisions, sample_weight=weights)
        assert parse_metric(name).measure(counts).value == pytest.approx(expected, abs=1e-13)
