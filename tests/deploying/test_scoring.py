"""A saved file fits only scores that are made as its own were."""

import numpy as np
import pytest

import lowfar
from tests.refusal import refused

RANDOM = np.random.default_rng(0)
IDENTITY = np.repeat(np.arange(12), 4)
VECTORS = RANDOM.normal(size=(12, 6))[IDENTITY] + RANDOM.normal(size=(48, 6))
OTHERS = RANDOM.normal(size=(30, 6))
GALLERY = {"embeddings": VECTORS, "identity": IDENTITY}


@pytest.mark.parametrize(
    "other", [{}, {"cohort": OTHERS[:20]}, {"cohort": OTHERS, "cohort_size": 5}, {"center": OTHERS}]
)
def test_another_mean_or_cohort_is_refused(tmp_path, other):
    lowfar.threshold(**GALLERY, cohort=OTHERS, rule="eer").save(path := tmp_path / "t.json")
    assert lowfar.evaluate(**GALLERY, cohort=OTHERS[::-1], threshold=path).systems
    with refused("saved_for_other_scoring"):
        lowfar.evaluate(**GALLERY, threshold=path, **other)


def test_a_cohort_size_needs_a_cohort():
    with refused("option_without_effect"):
        lowfar.evaluate(**GALLERY, cohort_size=5)


def test_a_symmetric_matrix_ranks_as_its_vectors_do():
    units = VECTORS / np.linalg.norm(VECTORS, axis=1, keepdims=True)
    scores, same = units @ units.T, IDENTITY[:, None] == IDENTITY
    nearest = (scores - 9 * np.eye(48)).argmax(axis=1)
    found = lowfar.evaluate({"scores": scores, "labels": same}, metrics="rank@1")
    assert found.to_dict()["results"][0]["value"] == np.mean(IDENTITY[nearest] == IDENTITY)
