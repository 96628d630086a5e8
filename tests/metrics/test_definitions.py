"""Every ranking metric against its exact-fraction definition."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lowfar
from lowfar.metrics.names import parse_metric
from tests import reference
from tests.reference import class_scores, rates


def measure(name, positives, negatives):
    return parse_metric(name).measure(lowfar.Scores(positives=positives, negatives=negatives))


def close(exact):
    return pytest.approx(float(exact), rel=1e-13, abs=1e-15)


def typed(threshold, positives, negatives):
    """The reference's threshold as lowfar spells it."""
    if threshold is None and math.inf not in positives + negatives:
        return math.inf
    return threshold


@given(class_scores, class_scores)
def test_areas(positives, negatives):
    both = positives, negatives
    assert measure("auc", *both).value == float(reference.auc(*both))
    assert measure("ap", *both).value == close(reference.average_precision(*both))
    doubled = reference.area(*both) + reference.area(*both, ceiling=Fraction(2, 5))
    assert measure("wauc", *both).value == close(doubled / Fraction(7, 5))


@given(class_scores, class_scores, rates.filter(lambda rate: rate != "0"))
def test_partial_auc(positives, negatives, rate):
    cap = Fraction(rate)
    area, chance = reference.area(positives, negatives, up_to=cap), cap * cap / 2
    expected = (1 + (area - chance) / (cap - chance)) / 2
    assert measure(f"pauc@{rate}", positives, negatives).value == close(expected)


@given(class_scores, class_scores, rates)
def test_caps(positives, negatives, rate):
    both = positives, negatives
    threshold, fpr, tpr = reference.best_point(*both, rate)
    found = measure(f"tpr@{rate}", *both)
    assert (found.value, found.point.counts.fpr) == (float(tpr), float(fpr))
    assert found.point.threshold == typed(threshold, *both)
    assert measure(f"fnr@{rate}", *both).value == float(1 - tpr)
    assert measure(f"fpr@{rate}", *both).value == float(reference.fpr_at(*both, rate))


@given(class_scores, class_scores)
def test_equal_error_rates(positives, negatives):
    both = positives, negatives
    nearest, threshold = reference.eer_nearest(*both)
    assert measure("eer", *both).value == float(reference.eer(*both))
    assert measure("eer", *both).point.threshold == typed(threshold, *both)
    assert measure("eer_nearest", *both).value == close(nearest)
    assert measure("eer_hull", *both).value == close(reference.eer_hull(*both))
    assert measure("eer_kaldi", *both).value == float(reference.eer_kaldi(*both))


@given(
    class_scores,
    class_scores,
    st.sampled_from(["0.01", "0.05", "0.25", "0.5", "0.9"]),
    st.integers(1, 10),
    st.integers(1, 10),
)
def test_costs(positives, negatives, prior, miss, alarm):
    both = positives, negatives
    weights = miss * Fraction(prior), alarm * (1 - Fraction(prior))
    cost, threshold = reference.cheapest(*both, *weights)
    found = measure(f"min_dcf@{prior}:{miss}:{alarm}", *both)
    assert found.value == close(cost / min(weights))
    assert found.point.threshold == typed(threshold, *both)
    assert measure(f"min_dcf_raw@{prior}:{miss}:{alarm}", *both).value == close(cost)
    least, _ = reference.cheapest(*both, 1, 1)
    assert measure("pe", *both).value == close(least / 2)
    assert measure("youden", *both).value == close(1 - least)


@given(class_scores, class_scores)
def test_curves(positives, negatives):
    scores = lowfar.Scores(positives=positives, negatives=negatives)
    thresholds, fpr, tpr = zip(*reference.roc(positives, negatives), strict=True)
    curve = lowfar.roc_curve(scores)
    assert curve.thresholds.tolist() == [typed(cut, positives, negatives) for cut in thresholds]
    assert curve.fpr.tolist() == list(map(float, fpr))
    assert curve.tpr.tolist() == list(map(float, tpr))
    assert lowfar.det_curve(scores).fnr.tolist() == [float(1 - rate) for rate in tpr]
    precision = lowfar.precision_recall_curve(scores).precision
    assert math.isnan(precision[0])
    assert precision[1:].tolist() == [scores.at(cut).precision for cut in thresholds[1:]]


@pytest.mark.parametrize("weight", [None, 0.1, 1 / 3, 1e-7])
def test_a_cap_is_met_exactly(weight):
    for alarms in range(100):
        scores = lowfar.Scores(
            positives=[99.5 - alarms],
            negatives=range(1, 101),
            negative_weights=None if weight is None else [weight] * 100,
        )
        # The positive is outscored by alarms + 1 negatives.
        assert lowfar.tpr_at(scores, fpr=f"{alarms + 1}%") == 1
        assert lowfar.tpr_at(scores, fpr=(alarms + 1) / 100) == 1
        assert lowfar.tpr_at(scores, fpr=f"{alarms}.999%") == 0


def test_the_worked_example():
    labels = [1, 1, 0, 1, 0, 0, 1, 0, 0, 0]
    values = [0.92, 0.68, 0.15, 0.88, 0.21, 0.09, 0.95, 0.13, 0.61, 0.02]
    found = parse_metric("tpr@0.1").measure(lowfar.Scores.from_labels(labels, values))
    assert (found.value, found.point.threshold) == (1, 0.68)


def test_counts_and_weights_beyond_single_precision():
    """In float32, 2^24 + 1 is 2^24."""
    heavy, top = 2**24, np.float32([2, 2, 2])
    weighted = lowfar.Scores(
        positives=[1], negatives=[0, *top], negative_weights=np.float32([heavy, 1, 1, 1])
    )
    counted = lowfar.Scores(positives=[1], negatives=np.append(np.zeros(heavy, np.float32), top))
    for scores in (weighted, counted):
        assert scores.at(1) == lowfar.Confusion(tp=1, fp=3, fn=0, tn=heavy)
        assert lowfar.auc(scores) == heavy / (heavy + 3)
