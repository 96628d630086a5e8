import numpy as np
import pytest
from scipy import stats

from benchmarks.source_study.populations import real
from lowfar import Scores, estimate
from lowfar.inference.batches import SIDES
from lowfar.inference.clustered.beta_binomial import RateModels, beta_binomial_cdf
from lowfar.inference.clustered.effective_size import effective_n
from lowfar.inference.clustered.tetrachoric import error_icc, tetrachoric
from lowfar.inference.estimate import ABSENT, estimate_all
from lowfar.metrics.names import parse_metric


@pytest.mark.parametrize("trials", [500, 20_000])
@pytest.mark.parametrize("dispersion", [1.001, 3, 26])
@pytest.mark.parametrize("rate", [0.01, 0.3])
def test_the_tail_is_close_to_the_beta_binomial(trials, dispersion, rate):
    size = (trials - dispersion) / (dispersion - 1)
    exact = stats.betabinom.pmf(
        np.arange(trials + 1), trials, rate * size, (1 - rate) * size
    ).cumsum()
    counts = np.flatnonzero((np.abs(exact - 0.5) > 0.44) & (np.abs(exact - 0.5) < 0.495))
    found = beta_binomial_cdf(counts, trials, rate, dispersion)
    assert found == pytest.approx(exact[counts], abs=0.004)


@pytest.mark.parametrize("rho", [0.05, 0.3, 0.9])
def test_the_correlation_of_errors_is_that_of_a_bivariate_normal(rho):
    rates = np.array([1e-3, 0.01, 0.5, 0.9])
    normal = stats.multivariate_normal(cov=[[1, rho], [rho, 1]], abseps=1e-9, seed=0)
    both = normal.cdf(np.column_stack([stats.norm.ppf(rates)] * 2))
    expected = (both - rates**2) / (rates * (1 - rates))
    assert error_icc(rates, rho) == pytest.approx(expected, rel=1e-3)
    assert tetrachoric(rates, expected) == pytest.approx(rho, abs=1e-3)


def test_the_effective_size_is_that_of_the_population():
    rng, sources = np.random.default_rng(0), np.arange(200_000) % 2000
    values = 0.3**0.5 * rng.normal(size=2000)[sources] + 0.7**0.5 * rng.normal(size=200_000)
    negatives = Scores.from_labels([0] * 200_000, values, clusters=sources).negatives
    for rate in (0.01, 0.2, 0.95):
        expected = 200_000 / (1 + 99 * error_icc(rate, 0.3))
        assert effective_n(negatives, rate) == pytest.approx(expected, rel=0.2)


def random_trials(seed):
    """With few or many sources, heavy tails, ties, weights and two sides, in any combination."""
    rng = np.random.default_rng(seed)
    count, rows = rng.choice([3, 12, 50, 400]), rng.choice([300, 5000])
    labels, sides = rng.random(rows) < 0.3, rng.integers(count, size=(rows, rng.integers(1, 3)))
    effects = rng.choice([0, 0.5, 3]) * rng.standard_t(rng.choice([2, 30]), count)
    values = (effects[sides].sum(axis=1) + rng.normal(size=rows) + 3 * labels).round(
        rng.choice([1, 6])
    )
    weights = rng.lognormal(size=rows) if rng.random() < 0.3 else None
    return labels, values, {"clusters": sides.squeeze(), "weights": weights}


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("name", ["tpr", "fpr"])
def test_limits_rise_with_the_cap(seed, name):
    labels, values, design = random_trials(seed)
    scores = Scores.from_labels(labels, values, **design)
    caps = 1 / (1 + np.exp(np.linspace(8, -8, 60)))
    found = estimate_all([(scores, parse_metric(f"{name}@{cap}"), ABSENT) for cap in caps])
    assert (np.diff([(x.low, x.high) for x in found], axis=0) > -1e-6).all()


@pytest.mark.parametrize("seed", [8, 9, 10, 13, 21])
def test_plausible_counts_rise_with_the_cap_where_clustering_changes_fast(seed):
    labels, values, design = random_trials(seed)
    models = RateModels.of(Scores.from_labels(labels, values, **design).both_classes(), 1.96)
    caps = 1 / (1 + np.exp(np.linspace(8, -8, 300).reshape(1, 1, -1)))
    assert (np.diff(models.extreme_count(caps, 1.2, SIDES)) >= 0).all()


def test_heavy_tails_are_carried_on_beyond_the_sources_seen():
    rng, sources = np.random.default_rng(0), np.arange(24_000) % 100
    levels, noise = (np.arange(100) + 0.5) / 100, rng.normal(size=24_000)

    def correlation_of_errors(effects):
        values = effects[sources] / effects.std() * 0.65 + noise
        negatives = Scores.from_labels([0] * 24_000, values, clusters=sources).negatives
        return (24_000 / effective_n(negatives, 0.001) - 1) / 239

    assert correlation_of_errors(stats.norm.ppf(levels)) < 2 * error_icc(0.001, 0.3)
    assert correlation_of_errors(stats.t.ppf(levels, 3)) > error_icc(0.001, 0.7)


@pytest.mark.parametrize("seed", range(8))
def test_a_rising_transform_changes_no_limit(seed):
    labels, values, design = random_trials(seed)

    def limits(transform):
        scores = Scores.from_labels(labels, transform(values), **design)
        metrics = map(parse_metric, ("tpr@2%", "eer", "min_dcf@0.1", "fpr", "auc", "pauc@0.1"))
        found = estimate_all([(scores, metric, transform(2.05)) for metric in metrics])
        return [(x.low, x.high) for x in found]

    assert limits(np.cbrt) == limits(np.asarray)


def test_no_error_is_no_special_case():
    rng, sources = np.random.default_rng(0), np.arange(5000) % 50
    values = rng.normal(size=50)[sources] / 2 + rng.normal(size=5000)
    scores = Scores.from_labels([0] * 5000, values, clusters=sources)
    cuts = [None, *np.sort(values)[:-6:-1]]
    highs = [estimate(scores, "fpr", threshold=cut).high for cut in cuts]
    assert (np.diff(highs) > 0).all()
    assert highs[0] < 0.003


def test_every_real_attack_is_resolved_at_one_percent(shared):
    for attack in real(shared / "data")["ASVspoof"]:
        whole = attack.whole
        scores = Scores.from_labels(whole.is_positive, whole.scores[0], clusters=whole.sources[0])
        assert estimate(scores, "tpr@1%").low >= 0.75, attack
