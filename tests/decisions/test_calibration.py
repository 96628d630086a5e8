import json

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import lowfar
from lowfar import Calibration
from tests.refusal import refused


def trials(systems=1, size=2000, seed=0):
    random = np.random.default_rng(seed)
    labels = random.random(size) < 0.2
    return labels, random.normal(size=(size, systems)) + 1.5 * labels[:, None]


@pytest.mark.parametrize(("systems", "prior"), [(1, 0.5), (1, 0.01), (3, 0.5), (2, 0.9)])
@pytest.mark.parametrize(("weighted", "size"), [(False, 2000), (True, 2000), (True, 150_000)])
def test_against_scikit_learn(systems, prior, weighted, size):
    labels, scores = trials(systems, size)
    weights = np.random.default_rng(1).random(len(labels)) if weighted else np.ones(len(labels))
    shares = np.where(labels, prior / weights[labels].sum(), (1 - prior) / weights[~labels].sum())
    peer = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12)
    peer.fit(scores, labels, sample_weight=weights * shares)
    expected = peer.decision_function(scores) - np.log(prior / (1 - prior))
    fitted = Calibration.fit(labels, scores, prior=prior, weights=weights)
    np.testing.assert_allclose(fitted.apply(scores), expected, atol=1e-7)
    assert not fitted.notes


@pytest.mark.parametrize(("scale", "shift"), [(1e-12, 0), (-1e9, 0), (1, 1e6)])
def test_units_do_not_matter(scale, shift):
    labels, scores = trials()
    moved = scores * scale + shift
    expected = Calibration.fit(labels, scores).apply(scores)
    np.testing.assert_allclose(Calibration.fit(labels, moved).apply(moved), expected, atol=1e-6)


def test_a_wild_but_correct_score_changes_little():
    labels, scores = trials()
    expected = Calibration.fit(labels, scores).slopes
    scores[labels.argmax()] = 1e9
    assert Calibration.fit(labels, scores).slopes == pytest.approx(expected, rel=0.02)


def test_repeated_and_constant_systems_add_nothing():
    labels, scores = trials()
    padded = np.hstack([scores, 2 * scores + 1, np.ones_like(scores)])
    expected = Calibration.fit(labels, scores).apply(scores)
    np.testing.assert_allclose(Calibration.fit(labels, padded).apply(padded), expected, atol=1e-9)


@pytest.mark.parametrize(
    "scores",
    [
        [5, 4, 3, 2, 1, 0],
        [5, 4, 3, 3, 1, 0],
        [[3, -1], [-1, 3], [2, 2], [1, -3], [-3, 1], [-2, -2]],
        [[3, -1], [-1, 3], [0, 0], [0, 0], [-3, 1], [1, -3]],
    ],
)
def test_separable_classes_get_modest_ratios(scores):
    fitted = Calibration.fit([1, 1, 1, 0, 0, 0], scores)
    ratios = fitted.apply(scores)
    assert [note.code for note in fitted.notes] == ["separable"]
    assert ratios[0] > 0 > ratios[-1]
    assert np.abs(ratios).max() < 3


def test_saved_and_loaded(tmp_path):
    labels, scores = trials(2)
    fitted = Calibration.fit(labels, scores)
    fitted.save(tmp_path / "c.json")
    assert Calibration.load(tmp_path / "c.json") == fitted
    assert fitted.evidence.cllr == lowfar.cllr(
        lowfar.Scores.from_labels(labels, fitted.apply(scores))
    )


def test_a_damaged_file_is_refused(tmp_path):
    path = tmp_path / "c.json"
    path.write_text(json.dumps(Calibration.fit(*trials()).to_dict() | {"offset": "inf"}))
    with refused("damaged_saved_file"):
        Calibration.load(path)


def test_bad_input():
    with refused("infinite_scores_in_fit"):
        Calibration.fit([1, 0, 1], [np.inf, 0, 1])
    with refused("calibration_needs_both_classes"):
        Calibration.fit([1, 1], [0, 1])
    fused = Calibration.fit(*trials(2))
    with refused("fusion_of_other_size"):
        fused.apply([1, 2])
    with refused("opposite_infinities"):
        fused.apply([[np.inf, -np.inf]])
