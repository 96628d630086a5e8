import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from benchmarks.coverage_pairing import compare_arrays
from lowfar import Confusion, Scores
from lowfar.core.errors import UndefinedError
from lowfar.inference.estimate import ABSENT, estimate, estimate_all
from lowfar.metrics.definition import DEFINITIONS, UNBOUNDED, Definition
from lowfar.metrics.names import parse_metric, usage
from tests.refusal import refused


def _needs_table(name):
    reduction = parse_metric(name).reduction
    return reduction is not None and reduction.needs_table


METRICS = [usage(definition) for definition in DEFINITIONS.values()]
METRICS = [name for name in METRICS if not _needs_table(name)]
METRICS += [
    "tpr@0",
    "tpr@0.3",
    "tpr@100%",
    "fpr@0",
    "fpr@0.7",
    "fpr@100%",
    "pauc@0.5",
    "min_dcf@0.9",
]
DEFAULTS = ["tpr@10%", "fpr@90%", "eer", "auc", "pe", "min_dcf@0.2", "fpr", "f1", "ap"]

trial = st.tuples(
    st.booleans(),
    st.sampled_from([-math.inf, -2.0, -1.0, 0.0, 0.5, 1.0, 3.0, math.inf]) | st.floats(-4, 4),
    st.sampled_from([0.25, 1.0, 1.0, 7.0]),
    st.integers(0, 7),
    st.integers(0, 7),
)


def limits(found):
    return found.low, found.high


def binormal(count=2000, shift=2.5, seed=0):
    rng = np.random.default_rng(seed)
    labels = np.arange(count) % 4 == 0
    return labels, rng.normal(size=count) + shift * labels


@pytest.mark.parametrize("name", METRICS)
@settings(max_examples=6)
@given(
    rows=st.lists(trial, max_size=40),
    sides=st.integers(0, 2),
    is_weighted=st.booleans(),
    direction=st.sampled_from(["positive", "negative"]),
)
def test_any_data_in_any_order(name, rows, sides, is_weighted, direction):
    rows = [(True, 1.0, 1.0, 0, 0), (False, 0.0, 1.0, 1, 2), *rows]
    labels, values, weights, *sources = map(np.array, zip(*rows, strict=True))
    metric = parse_metric(name)

    def run(order, rename):
        codes = tuple(rename(side[order]) for side in sources[:sides])
        options = {"weights": weights[order] if is_weighted else None, "higher_means": direction}
        clusters = codes if sides == 2 else codes[0] if sides else None
        scores = Scores.from_labels(labels[order], values[order], clusters=clusters, **options)
        systems = {"a": values[order], "b": np.roll(values, 1)[order]}
        (difference,) = compare_arrays(
            labels[order], systems, [metric], sources=codes, threshold=0.5, **options
        )
        return estimate(scores, metric, threshold=0.5), difference

    try:
        found, difference = run(slice(None), lambda codes: codes)
    except UndefinedError:
        assert is_weighted
        assert name.startswith("eer_")
        return
    if found.note is None:
        least, most = metric.definition.bounds
        assert min(least, found.value) <= found.low <= found.value <= found.high
        assert found.high <= max(most, found.value)
    else:
        assert np.isnan(limits(found)).all()
        assert not math.isfinite(found.value) or np.isinf(values).any()
    if difference.note is None:
        assert difference.low <= difference.difference <= difference.high
        assert (difference.p < 0.05) == (difference.low > 0 or difference.high < 0)
    else:
        assert math.isnan(difference.p)

    again, difference_again = run(slice(None, None, -1), lambda codes: 1000 - 100 * codes)
    assert limits(again) == pytest.approx(limits(found), rel=1e-6, abs=1e-9, nan_ok=True)
    assert difference_again.p == pytest.approx(difference.p, rel=1e-6, nan_ok=True)


@pytest.mark.parametrize(("errors", "trials"), [(0, 1), (0, 300), (1, 7), (30, 2283), (50, 50)])
@pytest.mark.parametrize("confidence", [0.8, 0.95, 0.999])
def test_a_rate_is_clopper_pearson_without_the_other_class(errors, trials, confidence):
    exact = stats.binomtest(errors, trials).proportion_ci(confidence)
    decisions = np.arange(trials) < errors
    for data, name in [
        (Scores(negatives=decisions), "fpr"),
        (Scores(positives=decisions), "tpr"),
        (Confusion(tp=5, fn=2, fp=errors, tn=trials - errors), "fpr"),
    ]:
        found = estimate(data, name, threshold=1, confidence=confidence)
        assert limits(found) == pytest.approx(exact, rel=1e-7)


def test_flagging_nothing_is_a_threshold():
    scores = Scores(positives=[1, 2], negatives=np.zeros(100))
    assert limits(estimate(scores, "fp", threshold=None)) == pytest.approx((0, 3.6217), abs=1e-4)
    assert estimate(scores, "precision", threshold=None).note.code == "not_finite"
    with refused("metric_needs_threshold"):
        estimate(scores, "fpr")


def test_sums_of_weights_get_no_interval():
    found = estimate(Confusion(tp=5.5, fn=1.0, fp=2.0, tn=80.0), "fpr")
    assert (found.value, found.note.code) == (2 / 82, "summed_weights")
    assert np.isnan(limits(found)).all()


@pytest.mark.parametrize(
    ("bad", "code"),
    [
        ({"confidence": 95}, "bad_confidence"),
        ({"confidence": 0.05}, "bad_confidence"),
        ({"seed": -1}, "bad_whole_number"),
    ],
)
def test_bad_options_are_refused(bad, code):
    with refused(code):
        estimate(Scores(positives=[1], negatives=[0]), "auc", **bad)


@pytest.mark.parametrize("name", DEFAULTS)
def test_what_must_not_change_an_interval(name):
    labels, values = binormal()

    def run(values=values, threshold=1, **options):
        scores = Scores.from_labels(labels, values, **options)
        return limits(estimate(scores, name, threshold=threshold))

    plain = pytest.approx(run(), rel=1e-6)
    assert run(weights=np.full(len(labels), 0.1)) == plain
    assert run(clusters=np.arange(len(labels))) == plain
    assert run(-values, -1, higher_means="negative") == plain


@pytest.mark.parametrize("name", DEFAULTS)
@pytest.mark.parametrize("sources", [1, 2, 3])
def test_few_sources_widen_an_interval(name, sources):
    labels, values = binormal(8000)

    def width(clusters):
        scores = Scores.from_labels(labels, values, clusters=clusters)
        return np.ptp(limits(estimate(scores, name, threshold=1)))

    assert width(np.arange(8000) * sources // 8000) > {1: 10, 2: 8, 3: 2}[sources] * width(None)


@pytest.mark.parametrize("name", DEFAULTS)
def test_copies_of_a_trial_add_nothing(name):
    labels, values = binormal(800)
    rows = np.arange(800).repeat(25)
    once = estimate(Scores.from_labels(labels, values), name, threshold=1)
    copied = Scores.from_labels(labels[rows], values[rows], clusters=rows)
    ratio = np.ptp(limits(estimate(copied, name, threshold=1))) / np.ptp(limits(once))
    assert 0.8 < ratio < 1.3


def test_no_false_alarm_counts_each_source_once():
    scores = Scores.from_labels(np.zeros(3000, bool), np.zeros(3000), clusters=np.arange(3000) % 15)
    assert estimate(scores, "fpr", threshold=1).high == pytest.approx(1 - 0.025 ** (1 / 15))


@pytest.mark.parametrize(("negatives", "is_resolved"), [(3600, False), (3800, True)])
def test_an_unresolved_cap_reaches_down_to_zero(negatives, is_resolved):
    scores = Scores(positives=np.arange(100) + 1e6, negatives=np.arange(negatives))
    assert (estimate(scores, "tpr@0.1%").low > 0) == is_resolved


def test_perfect_separation_gets_the_distribution_free_bound():
    scores = Scores(positives=np.arange(40) + 1000, negatives=np.arange(500))
    assert limits(estimate(scores, "auc")) == pytest.approx((0.025 ** (1 / 40), 1))


def test_a_cap_has_the_width_of_the_delta_method_on_large_data():
    quantiles = stats.norm.ppf((np.arange(1_000_000) + 0.5) / 1_000_000)
    edge = stats.norm.isf(0.01)
    tpr, slope = stats.norm.sf(edge - 2), stats.norm.pdf(edge - 2) / stats.norm.pdf(edge)
    error = math.sqrt((tpr * (1 - tpr) + slope**2 * 0.01 * 0.99) / 1_000_000)
    found = estimate(Scores(positives=quantiles + 2, negatives=quantiles), "tpr@1%")
    assert np.ptp(limits(found)) == pytest.approx(2 * 1.96 * error, rel=0.02)


def test_a_derived_metric_takes_the_interval_of_its_base():
    scores = Scores.from_labels(*binormal())
    derived, base = (
        estimate(scores, "act_dcf@0.2"),
        estimate(scores, "dcf@0.2", threshold=math.log(4)),
    )
    assert (derived.method, *limits(derived)) == ("binomial", *limits(base))


def test_a_new_metric_is_bootstrapped_on_the_real_scores(monkeypatch):
    def mean_square(scores):
        return float(np.average(scores.positives.values**2, weights=scores.positives.weights))

    definition = Definition(
        name="square", title="", compute=mean_square, better="higher", bounds=UNBOUNDED
    )
    labels, values = binormal(40_000)
    monkeypatch.setitem(DEFINITIONS, "square", definition)
    scores, metric = Scores.from_labels(labels, values), "square"
    found = estimate(scores, metric)
    assert found.method == "bootstrap"
    width = 2 * 1.96 * stats.sem(values[labels] ** 2)
    assert np.ptp(limits(found)) == pytest.approx(width, rel=0.2)
    assert found == estimate(scores, metric) != estimate(scores, metric, seed=1)


def test_an_interval_left_open_by_few_sources_says_so():
    rng = np.random.default_rng(0)
    labels, sources = np.arange(4000) % 4 == 0, rng.integers(12, size=4000)
    values = rng.normal(size=4000) + 6 * labels + rng.normal(size=12)[sources]
    clustered = estimate(Scores.from_labels(labels, values, clusters=sources), "tpr@1%")
    assert (clustered.low, clustered.caution.code) == (0, "unplaced_threshold")
    plain = estimate(Scores.from_labels(labels, values), "tpr@1%")
    assert plain.low > 0.5
    assert plain.caution is plain.sources_needed is None


def test_the_sources_said_to_be_needed_resolve_the_cap():
    rng = np.random.default_rng(0)
    labels, sources = np.arange(4000) % 4 == 0, rng.integers(12, size=4000)
    values = rng.normal(size=4000) + 6 * labels + rng.normal(size=12)[sources]

    def with_copies(copies):
        codes = np.add.outer(12 * np.arange(copies), sources).ravel()
        scores = Scores.from_labels(
            np.tile(labels, copies), np.tile(values, copies), clusters=codes
        )
        return estimate(scores, "tpr@1%")

    found = with_copies(math.ceil(with_copies(1).sources_needed / 12))
    assert found.sources_needed is None
    assert found.low > 0.5


def test_a_batch_gives_what_single_calls_give():
    rng, (labels, values) = np.random.default_rng(0), binormal(600)
    shared = Scores.from_labels(labels, values, clusters=rng.integers(20, size=600))
    sets = [
        shared,
        Scores.from_ranked(Scores(positives=values[:50] + 1).positives, shared.negatives),
        Scores.from_labels(labels, values, weights=rng.uniform(1, 9, 600)),
        Scores.from_labels(labels[:40], values[:40]),
    ]
    asked = [(scores, parse_metric(name), 1) for name in [*DEFAULTS, "fnr@5%"] for scores in sets]
    undefined, *found = estimate_all([(Scores(positives=[1]), parse_metric("eer"), ABSENT), *asked])
    assert undefined.note.code == "undefined"
    for one, (scores, metric, threshold) in zip(found, asked, strict=True):
        assert limits(one) == pytest.approx(limits(estimate(scores, metric, threshold=threshold)))


def test_a_mean_of_costs_has_the_mean_of_their_limits():
    scores = Scores.from_labels(*binormal())
    parts = [limits(estimate(scores, f"min_dcf@{prior}")) for prior in (0.1, 0.05)]
    assert limits(estimate(scores, "min_cprimary@0.1:0.05")) == pytest.approx(
        np.mean(parts, axis=0)
    )
