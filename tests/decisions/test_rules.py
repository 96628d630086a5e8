import pickle
from dataclasses import astuple
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from scipy.stats import beta, binom, norm

import lowfar
from benchmarks.thresholds import DESIGNS, broken_shares
from lowfar import Scores, choose_threshold
from lowfar.decisions.rules import UncertifiableError, apply_rule, empirical_risk
from lowfar.decisions.threshold import Cap
from tests import reference
from tests.reference import class_scores, rates
from tests.refusal import refused


@given(class_scores, class_scores, rates)
def test_empirical_rule(positives, negatives, cap):
    scores = Scores(positives=positives, negatives=negatives)
    _, fpr, tpr = reference.best_point(positives, negatives, cap)
    chosen = choose_threshold(scores, max_fpr=cap, rule="empirical")
    assert (chosen.counts.fpr, chosen.counts.tpr) == (float(fpr), float(tpr))
    assert scores.at(chosen.value) == chosen.counts

    counts = scores.at(choose_threshold(scores, max_fnr=cap, rule="empirical").value)
    assert Fraction(counts.fn, counts.positives) <= Fraction(cap)
    assert counts.fpr == float(reference.fpr_at(positives, negatives, 1 - Fraction(cap)))


def test_rules_without_a_cap():
    scores = Scores(positives=[2, 6, 7, 9], negatives=[1, 3, 4, 5, 8])
    chosen = [choose_threshold(scores, rule=rule).value for rule in ("youden", "eer", "min_dcf@1%")]
    assert chosen == [6, 6, 9]
    with refused("rule_takes_no_cap"):
        choose_threshold(scores, rule="eer", max_fpr=0.1)
    with refused("unknown_rule"):
        choose_threshold(scores, rule="best")


@pytest.mark.parametrize(("size", "cap"), [(299, 0.01), (1000, 0.01), (20_000, 0.001), (50, 0.3)])
@pytest.mark.parametrize("dtype", ["f4", "f8", "i8"])
def test_certified_is_the_binomial_order_statistic(size, cap, dtype):
    allowed = np.flatnonzero(binom.cdf(np.arange(size), size, cap) <= 0.05).max()
    values = np.arange(size, dtype=dtype)
    chosen = choose_threshold(Scores(negatives=values), max_fpr=cap)
    # Also when deployed through NumPy, which rounds the threshold to the scores' type.
    assert (values >= chosen.value).sum() == chosen.counts.fp == allowed
    mirrored = choose_threshold(Scores(negatives=-values, higher_means="negative"), max_fpr=cap)
    assert mirrored.value == -chosen.value
    assert choose_threshold(Scores(positives=values), max_fnr=cap).counts.fn == allowed


def printed(values):
    return np.array([float(str(value)) for value in values])


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("saturated", [False, True])
@pytest.mark.parametrize(
    ("dtype", "widen"),
    [("f2", np.asarray), ("f2", np.float64), ("f4", np.float64), ("f4", printed)],
)
def test_a_threshold_survives_rounding_to_the_scores_own_type(dtype, widen, saturated, sign):
    values = np.random.default_rng(0).normal(size=3000).clip(None, 1 if saturated else None)
    values = (sign * values).astype(dtype)
    direction = "positive" if sign > 0 else "negative"
    chosen = choose_threshold(Scores(negatives=widen(values), higher_means=direction))
    assert (sign * values >= sign * chosen.value).sum() == chosen.counts.fp <= 21


@pytest.mark.parametrize("shift", [-9, 0, 9])
def test_a_threshold_survives_bfloat16(shift):
    torch = pytest.importorskip("torch")
    values = torch.tensor(
        np.random.default_rng(0).normal(size=3000).clip(None, 0) + shift
    ).bfloat16()
    chosen = choose_threshold(Scores(negatives=values))
    assert chosen.counts.fp == (values >= chosen.value).sum() == 0
    assert chosen.value < shift + 0.1


def test_bunched_scores_keep_their_detections():
    scores = Scores(positives=[1 + 1e-9], negatives=1 + np.arange(300) * 1e-13)
    assert scores.at(choose_threshold(scores)).tp == 1


def test_too_few_negatives():
    scores = Scores(positives=[297.5], negatives=np.arange(298.0))
    with refused("uncertifiable") as found:
        choose_threshold(scores)
    assert (found.value.available, found.value.needed) == (298, 299)
    remedies = dict(found.value.remedies)
    assert choose_threshold(scores, max_fpr=remedies["--max-fpr"]).rule == "certified"
    assert choose_threshold(scores, rule=remedies["--rule"]).value == 297.5


def test_sources_are_counted_and_weights_refused():
    rows, labels = np.arange(4000), np.zeros(4000, dtype=int)
    for clusters, needed in (rows % 40, [299]), ((rows % 40, (rows + 1) % 40), range(598, 855)):
        with refused("uncertifiable") as found:
            choose_threshold(Scores.from_labels(labels, rows, clusters=clusters), rule="certified")
        assert found.value.available == 40
        assert found.value.needed in needed
    with refused("uncertifiable"):
        choose_threshold(Scores.from_labels(labels, rows, weights=rows))


def test_large_bad_sources_cannot_break_the_cap_on_the_data_itself():
    clusters = np.append(np.arange(2000), np.full(500, 2000))
    values = np.append(np.random.default_rng(0).normal(size=2000), np.full(500, 9.0))
    scores = Scores.from_labels(np.zeros(2500, dtype=int), values, clusters=clusters)
    assert choose_threshold(scores).counts.fpr <= 0.01


@pytest.mark.parametrize("sides", [1, 2])
def test_row_order_does_not_change_the_draw(sides):
    random = np.random.default_rng(0)
    values, clusters = random.normal(size=6000).round(2), random.integers(300, size=(6000, sides))
    found = {
        choose_threshold(
            Scores.from_labels([0] * 6000, values[order], clusters=clusters[order]), max_fpr=0.1
        ).value
        for order in (random.permutation(6000) for _ in range(4))
    }
    assert len(found) == 1


@pytest.mark.parametrize("design", DESIGNS)
def test_certified_thresholds_hold_on_new_data(design):
    certified, _, empirical = broken_shares(DESIGNS[design], runs=80)
    assert certified <= binom.ppf(0.99, 80, 0.05) / 80 < 0.3 < empirical


def speakers(count, trials=100, explained=0.2, seed=0):
    """Standard normal negatives, and as many positives that score 3 higher."""
    random = np.random.default_rng(seed)
    sources, labels = (
        np.arange(2 * count * trials) // (2 * trials),
        np.arange(2 * count * trials) % 2,
    )
    effects = random.normal(size=(count, 2))[sources, labels]
    values = explained**0.5 * effects + (1 - explained) ** 0.5 * random.normal(size=len(labels))
    return labels, values + 3 * labels, sources


@pytest.mark.parametrize("cap", ["max_fpr", "max_fnr"])
def test_the_default_certifies_else_estimates_else_refuses(cap):
    def choose(count, **options):
        labels, values, sources = speakers(count)
        scores = Scores.from_labels(labels, values, clusters=sources)
        return choose_threshold(scores, **{cap: 0.01}, **options)

    assert choose(299).rule == "certified"
    estimated = choose(48)
    assert (estimated.rule, estimated.independent_trials) == ("estimated", 48)
    assert [(note.code, note.values["sources"]) for note in estimated.notes] == [("estimated", 48)]
    true_rate = norm.sf(estimated.value) if cap == "max_fpr" else norm.cdf(estimated.value - 3)
    assert 0.001 < true_rate < 0.01
    with refused("uncertifiable"):
        choose(48, rule="certified")
    with refused("uncertifiable") as found:
        choose(29)
    error = pickle.loads(pickle.dumps(found.value))
    assert (error.available, error.needed, error.needed_to_estimate) == (29, 299, 30)
    assert error.values["threshold"] == str(choose(29, rule="empirical").value)


@pytest.mark.parametrize("seed", [1, 3, 5])
@pytest.mark.parametrize("error", ["fpr", "fnr"])
def test_a_looser_cap_never_gets_a_stricter_estimate(seed, error):
    labels, values, sources = speakers(8, explained=0.15 * seed, seed=seed)
    scores = Scores.from_labels(labels, values, clusters=sources)

    def errors(cap):
        try:
            return getattr(apply_rule(scores, "estimated", Cap(error, cap), 0.95, 0).counts, error)
        except UncertifiableError:
            return -1

    found = [errors(cap) for cap in np.geomspace(0.03, 0.9, 12)]
    assert found == sorted(found)
    assert found[-1] > 0


def test_four_microphones_are_four_sources_however_many_speakers():
    labels, values, sources = speakers(400, trials=8)
    crossed = sources, 400 + np.arange(len(labels)) // 2 % 4
    with refused("uncertifiable") as found:
        choose_threshold(Scores.from_labels(labels, values, clusters=crossed))
    assert (found.value.available, found.value.needed_to_estimate) == (4, 30)


def test_an_estimated_threshold_moves_into_a_gap_between_the_classes():
    labels, values, sources = speakers(40, trials=60)
    values += 50 * labels
    scores = Scores.from_labels(labels, values, clusters=sources)
    assert astuple(choose_threshold(scores).counts) == astuple(scores.at(np.sort(values)[2402]))
    assert choose_threshold(scores, max_fnr=0.01).counts.fp == 2


def test_weighted_trials_are_estimated_by_their_weight():
    labels, values, sources = speakers(100)
    scores = Scores.from_labels(labels, values, clusters=sources, weights=np.exp(values / 2))
    assert 0.001 < choose_threshold(scores).counts.fpr < 0.01
    assert 0.001 < choose_threshold(scores, max_fnr=0.01).counts.fnr < 0.01


def test_many_sources_are_certified_on_all_their_rows():
    labels, values, sources = speakers(700, trials=20)
    scores = Scores.from_labels(labels, values, clusters=sources)
    chosen = {choose_threshold(scores, seed=seed).value for seed in range(3)}
    assert len(chosen) == 1
    assert 0.003 < norm.sf(chosen.pop()) < 0.01


@pytest.mark.parametrize(("size", "cap"), [(100_000, 1e-6), (3000, 0.01), (150, 0.01)])
def test_how_often_the_empirical_rule_breaks_a_cap(size, cap):
    # The true rate above the (k + 1)th highest of n scores has the distribution Beta(k + 1, n - k).
    allowed = int(size * cap)
    expected = beta.sf(cap, allowed + 1, size - allowed)
    values = np.arange(size)
    assert empirical_risk(Scores(negatives=values), Cap("fpr", cap)) == pytest.approx(expected)
    assert empirical_risk(Scores(positives=values), Cap("fnr", cap)) == pytest.approx(expected)


@pytest.mark.parametrize("error", ["fpr", "fnr"])
def test_the_risk_of_weighted_trials_is_about_half_in_any_order(error):
    random, labels = np.random.default_rng(0), np.full(20_000, error == "fnr")
    values = random.normal(size=20_000).round(1)
    # The tails are sampled more densely, and weighted down.
    weights = np.exp(-np.abs(values)) * random.lognormal(0, 0.5, 20_000)
    first, second = (
        empirical_risk(Scores.from_labels(labels, values[x], weights=weights[x]), Cap(error, 0.01))
        for x in (np.arange(20_000), random.permutation(20_000))
    )
    assert first == pytest.approx(second)
    assert 0.45 < first < 0.6


def test_each_rule_that_applies_is_priced():
    labels, values, sources = speakers(310, trials=20)
    scores = Scores.from_labels(labels, values, clusters=sources)
    outcomes = choose_threshold(scores, rule="estimated").rules
    assert [outcome.rule for outcome in outcomes] == ["certified", "estimated", "empirical"]
    for outcome in outcomes:
        own = choose_threshold(scores, rule=outcome.rule)
        assert astuple(outcome)[1:] == (own.value, own.counts.fpr, own.counts.fnr)
    independent = choose_threshold(Scores(negatives=values)).rules
    assert [(x.rule, x.fnr) for x in independent] == [("certified", None), ("empirical", None)]


@given(class_scores, class_scores)
def test_the_rule_of_best_accuracy(positives, negatives):
    scores = Scores(positives=positives, negatives=negatives)
    best = max(scores.at(cut).accuracy for cut in [*positives, None])
    assert choose_threshold(scores, rule="accuracy").counts.accuracy == best


def test_speakers_of_a_real_countermeasure_give_a_threshold(shared):
    folder = shared / "data/asvspoof19"
    chosen = lowfar.threshold(folder / "mul.txt", key=folder / "cm_eval_key.txt")
    assert chosen.rule == "estimated"


def test_one_cap_is_chosen_for_on_its_own_class():
    with refused("several_caps"):
        choose_threshold(Scores(negatives=range(1000)), max_fpr=0.1, max_fnr=0.1)
    with refused("capped_class_absent"):
        choose_threshold(Scores(negatives=range(1000)), max_fnr=0.1)


def test_a_bad_seed_is_refused():
    with refused("bad_whole_number"):
        choose_threshold(Scores(negatives=range(1000)), seed=-1)
