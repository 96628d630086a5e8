"""Metrics that must give another scorer's very number, against that scorer's rule."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_curve

import lowfar
from lowfar.metrics.names import parse_metric
from tests import reference
from tests.reference import class_scores

tied = st.lists(st.integers(0, 8), min_size=1, max_size=25)


def value(name, positives, negatives):
    return parse_metric(name).measure(lowfar.Scores(positives=positives, negatives=negatives)).value


def test_two_equally_near_thresholds():
    both = [2, 6], [-1, 0, 1, 3]
    assert value("eer_nearest", *both) == 0.375
    assert value("eer_asvspoof", *both) == value("eer_speechbrain", *both) == 0.125


@given(class_scores, class_scores)
def test_asvspoof(positives, negatives):
    expected, _ = reference.eer_asvspoof(positives, negatives)
    assert value("eer_asvspoof", positives, negatives) == expected


@given(tied, tied)
def test_speechbrain(positives, negatives):
    best = None
    for _, fpr, tpr in reversed(reference.roc(positives, negatives)[:-1]):
        far, frr = np.float32(float(fpr)), np.float32(float(1 - tpr))
        if best is None or float(abs(far - frr)) < abs(best[0] - best[1]):
            best = float(far), float(frr)
    assert value("eer_speechbrain", positives, negatives) == pytest.approx(sum(best) / 2, abs=1e-7)


@given(tied, tied, st.sampled_from([0.01, 0.1, 0.2, 0.25, 0.5]))
def test_caps_on_a_thinned_curve(positives, negatives, cap):
    labels = np.repeat([1, 0], [len(positives), len(negatives)])
    points = list(zip(*roc_curve(labels, positives + negatives)[:2], strict=True))
    _, nearest = min(reversed(points), key=lambda point: abs(point[0] - cap))
    assert value(f"tpr_insightface@{cap}", positives, negatives) == nearest
    below = max(tpr for fpr, tpr in points if fpr < cap)
    assert value(f"tpr_waves@{cap}", positives, negatives) == below
