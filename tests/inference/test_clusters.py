import numpy as np
import polars as pl
import pytest

from lowfar import Scores
from lowfar.inference.clusters import effective_size, error_sources
from lowfar.inference.design import Design, covariance


def test_independent_trials_count_in_full():
    scores = Scores(positives=[3, 4, 1], negatives=[0, 2], negative_weights=[1, 3])
    size = effective_size(scores, 5)
    assert (size.positives, size.negatives) == pytest.approx((3, 16 / 10))
    assert size.positive_sources is size.negative_sources is None
    assert error_sources(scores, 2).false_alarms == []


def test_a_trial_counts_once_for_each_of_its_sources():
    scores = Scores.from_labels(
        [0, 0, 0, 0, 1, 1], [5, 5, 5, 0, 0, 5], clusters=([0, 1, 1, 2, 3, 2], [1, 2, 1, 3, 3, 2])
    )
    found = error_sources(scores, 1, limit=2)
    assert (found.false_alarms, found.misses) == ([(1, 3), (0, 1)], [(3, 1)])
    size = effective_size(scores, 1)
    assert (size.positive_sources, size.negative_sources) == (2, 4)


@pytest.mark.parametrize("sides", [1, 2])
@pytest.mark.parametrize("spacing", [1, 3, 100_000])
def test_variance_is_the_sum_over_trials_that_share_a_source(sides, spacing):
    rng = np.random.default_rng(sides)
    sources = rng.integers(300, size=(sides, 900))
    weights = rng.uniform(1, 3, 900)
    values = rng.normal(size=300)[sources].sum(axis=0) + rng.normal(size=900)
    parts = weights * (values - np.average(values, weights=weights)) / weights.sum()
    related = (sources[:, None, :, None] == sources[None, :, None, :]).any(axis=(0, 1))
    spread = Design(900, weights, tuple(sources * spacing)).spread(values)
    # The correction for leverage adds about one part in the number of sources.
    assert spread.variance == pytest.approx(parts @ related @ parts, rel=0.03)


def test_classes_covary_through_shared_sources_only():
    values = np.array([1.0, 1, -1, -1, 0, 0])

    def spread(codes):
        return Design(6, None, (np.repeat(codes, 2),)).spread(values)

    first = spread([2, 5, 9])
    assert covariance(first, spread([2, 5, 7])) == pytest.approx(first.variance)
    assert covariance(first, spread([5, 2, 70])) == pytest.approx(-first.variance)
    assert covariance(first, spread([0, 1, 3])) == 0


def test_one_photograph_causes_most_false_alarms(shared):
    rows = pl.read_csv(shared / "data/stego/scores.csv").filter(carrier="image", label="cover")
    threshold = rows.filter(split="validation")["spam_lr"].quantile(0.99, "higher")
    test = rows.filter(split="test")
    scores = Scores.from_labels(test["label"], test["spam_lr"], clusters=test["source"])
    counts = test.filter(pl.col("spam_lr") >= threshold)["source"].value_counts(sort=True)["count"]
    assert [count for _, count in error_sources(scores, threshold).false_alarms] == list(counts[:3])
    size = effective_size(scores, threshold)
    assert size.negative_sources == 15
    assert size.negatives < 50
