import numpy as np
import polars as pl
import pytest

from lowfar import Scores, estimate
from lowfar.core.ranked import RankedScores
from lowfar.inference.clustered.design import covariance, design_of, spread_of_rows
from lowfar.inference.clustered.effective_size import count_sources, effective_size, worst_sources


def test_independent_trials_count_in_full():
    scores = Scores(positives=[3, 4, 1], negatives=[0, 2], negative_weights=[1, 3])
    sizes = [effective_size(ranked, 5) for ranked in scores.both_classes()]
    assert sizes == pytest.approx((3, 16 / 10))
    assert worst_sources(scores.negatives, 2, flagged=True) == []


def test_a_trial_counts_once_for_each_of_its_sources():
    scores = Scores.from_labels(
        [0, 0, 0, 0, 1, 1], [5, 5, 5, 0, 0, 5], clusters=([0, 1, 1, 2, 3, 2], [1, 2, 1, 3, 3, 2])
    )
    assert worst_sources(scores.negatives, 1, flagged=True) == [(1, 3), (0, 1), (2, 1)]
    assert worst_sources(scores.positives, 1, flagged=False) == [(3, 1)]
    assert (count_sources(scores.positives), count_sources(scores.negatives)) == (2, 4)


def spread_of(values, weights, sources):
    ranked = RankedScores(np.arange(len(values)), weights, sources)
    return spread_of_rows(design_of(ranked), values), ranked


@pytest.mark.parametrize("sides", [1, 2])
@pytest.mark.parametrize("spacing", [1, 3, 100_000])
def test_variance_is_the_sum_over_trials_that_share_a_source(sides, spacing):
    rng = np.random.default_rng(sides)
    sources = rng.integers(300, size=(sides, 900))
    weights = rng.uniform(1, 3, 900)
    values = rng.normal(size=300)[sources].sum(axis=0) + rng.normal(size=900)
    parts = weights * (values - np.average(values, weights=weights)) / weights.sum()
    related = (sources[:, None, :, None] == sources[None, :, None, :]).any(axis=(0, 1))
    spread, _ = spread_of(values, weights, tuple(sources * spacing))
    # The correction for leverage adds about one part in the number of sources.
    assert spread.variance == pytest.approx(parts @ related @ parts, rel=0.03)


def test_classes_covary_through_shared_sources_only():
    def spread(codes):
        return spread_of(np.array([1.0, 1, -1, -1, 0, 0]), None, (np.repeat(codes, 2),))[0]

    first = spread([2, 5, 9])
    assert covariance(first, spread([2, 5, 7])) == pytest.approx(first.variance)
    assert covariance(first, spread([5, 2, 70])) == pytest.approx(-first.variance)
    assert covariance(first, spread([0, 1, 3])) == 0


@pytest.mark.parametrize("value", [0.1, 1 / 3, 0.007, 77.7])
def test_a_constant_has_no_variance(value):
    for rows in range(10, 60, 3):
        spread, _ = spread_of(np.full(rows, value), None, (np.arange(rows) // 3,))
        assert spread.unit_variance == 0
        assert spread.effective_n(1.96) == spread.design.effective_sources


def test_a_source_with_most_errors_is_named():
    sources, values = np.arange(4000) % 40, np.random.default_rng(0).normal(size=4000)

    def dominant(shift, name):
        scores = Scores.from_labels([0] * 4000, values + shift * (sources == 7), clusters=sources)
        return estimate(scores, name, threshold=2.5).dominant

    flagged = values + 3 * (sources == 7) >= 2.5
    found = dominant(3, "fpr")
    assert (found.code, found.error) == (7, "fpr")
    assert found.share == pytest.approx(np.mean(sources[flagged] == 7))
    assert dominant(0, "fpr") is None


def test_one_photograph_causes_most_false_alarms(shared):
    rows = pl.read_csv(shared / "data/stego/scores.csv").filter(carrier="image", label="cover")
    threshold = rows.filter(split="validation")["spam_lr"].quantile(0.99, "higher")
    test = rows.filter(split="test")
    scores = Scores.from_labels(test["label"], test["spam_lr"], clusters=test["source"])
    counts = test.filter(pl.col("spam_lr") >= threshold)["source"].value_counts(sort=True)["count"]
    worst = worst_sources(scores.negatives, scores.lowest_flagged(threshold), flagged=True)
    assert [count for _, count in worst] == list(counts[:3])
    assert count_sources(scores.negatives) == 15
    assert effective_size(scores.negatives, threshold) < len(test) / 10


@pytest.mark.parametrize("kind", [np.uint8, np.int16, np.uint32, np.uint64])
@pytest.mark.parametrize("positives", [20, 900])
def test_the_type_of_the_codes_changes_nothing(kind, positives):
    rng = np.random.default_rng(0)
    classes = [
        (rng.normal(size=rows) + shift, rng.integers(most, size=(2, rows)))
        for rows, shift, most in ((positives, 2, 256), (3000, 0, 200))
    ]

    def limits(kind):
        ranked = (RankedScores.sort(x, None, list(sides.astype(kind))) for x, sides in classes)
        scores = Scores.from_ranked(*ranked)
        return [estimate(scores, name) for name in ("eer", "auc", "tpr@10%")]

    assert limits(kind) == limits(np.intp)


@pytest.mark.parametrize("tail", ["fpr", "fnr"])
def test_where_larger_sources_err_more_the_upper_limit_still_holds(tail):
    rng, held = np.random.default_rng(7), []
    # Weighted by size, the sources' effects have a mean of 0.35. The true rate is 1%.
    cut = 0.35 + 2.3263 * 1.25**0.5
    for _ in range(200):
        z = rng.normal(size=100)
        source = np.arange(100).repeat(np.ceil(100 * np.exp(0.7 * z)).astype(int))
        values, sign = 0.5 * z[source] + rng.normal(size=len(source)), 1 if tail == "fpr" else -1
        labels = np.append(np.full(len(source), tail == "fnr"), tail == "fpr")
        scores = Scores.from_labels(labels, sign * np.append(values, 9), clusters=[*source, 0])
        held.append(estimate(scores, tail, threshold=sign * cut).high >= 0.01)
    assert np.mean(held) >= 0.92
