import json
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from scipy.stats import binom

import lowfar
from benchmarks.thresholds import DESIGNS, broken_shares
from lowfar import InputError, Scores, Threshold, choose_threshold
from tests import reference
from tests.reference import class_scores, rates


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
    with pytest.raises(InputError, match="takes no cap"):
        choose_threshold(scores, rule="eer", max_fpr=0.1)
    with pytest.raises(InputError, match="no rule 'best'"):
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
    with pytest.raises(InputError) as refusal:
        choose_threshold(Scores(positives=[297.5], negatives=np.arange(298.0)))
    assert str(refusal.value) == (
        "Cannot certify FPR <= 1% with 95% confidence: that takes 299 independent negatives, and "
        "there are 298. This data can certify --max-fpr 1.01%. --rule empirical gives the "
        "threshold 297.5, which is wrong on 0 of the 298 negatives here and has no guarantee on "
        "new data."
    )
    assert choose_threshold(Scores(negatives=range(298)), max_fpr="1.01%").counts.fp == 0


def test_sources_are_counted_and_weights_refused():
    rows, labels = np.arange(4000), np.zeros(4000, dtype=int)
    for clusters, found in ((rows % 20, "sources of"), ((rows % 40, (rows + 1) % 40), "pairs")):
        with pytest.raises(InputError, match=f"{found}.*there are (20|1[4-9])\\."):
            choose_threshold(Scores.from_labels(labels, rows, clusters=clusters))
    with pytest.raises(InputError, match="weighted"):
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
    certified, _, empirical = broken_shares(DESIGNS[design], runs=150)
    assert certified <= binom.ppf(0.99, 150, 0.05) / 150 < 0.3 < empirical


@pytest.mark.parametrize("top", [0.1, 2**62 + 1, np.inf])
def test_saved_and_loaded(tmp_path, top):
    chosen = lowfar.choose_threshold(Scores(negatives=[top] * 300))
    chosen.save(tmp_path / "t.json")
    assert Threshold.load(tmp_path / "t.json") == chosen


def test_format_1_opens(tmp_path):
    stored = (
        '{"format": 1, "kind": "threshold", "threshold": 0.5, "rule": "certified", '
        '"higher_means": "negative", "max_fpr": 0.01, "max_fnr": null, "system": "s", '
        '"positive": "stego", "calibration": null, "evidence": {"chosen_on": "all", '
        '"clusters": [], "tp": 1, "fp": 0, "fn": 0, "tn": 300, "confidence": 0.95, '
        '"independent_trials": 300, "seed": 0, "fingerprint": "0"}, "notes": []}'
    )
    path = tmp_path / "t.json"
    path.write_text(stored)
    loaded = Threshold.load(path)
    assert (loaded.value, loaded.higher_means, loaded.cap.rate) == (0.5, "negative", 0.01)
    changes = {"format": "Upgrade", "threshold": "damaged", "kind": "not a threshold file"}
    for key, message in changes.items():
        path.write_text(json.dumps(json.loads(stored) | {key: None}))
        with pytest.raises(InputError, match=message):
            Threshold.load(path)


def test_a_bad_seed_is_refused():
    with pytest.raises(InputError, match="seed"):
        choose_threshold(Scores(negatives=range(1000)), seed=-1)
