import numpy as np
import polars as pl
import pytest

import lowfar
from lowfar import InputError


def values(*tables, **options):
    results = lowfar.evaluate(*tables, **options).to_dict()["results"]
    return {result["metric"]: result["value"] for result in results if not result["group"]}


@pytest.fixture
def two_systems():
    random = np.random.default_rng(0)
    labels = np.arange(4000) % 2
    near, far = random.normal(size=(2, 4000)) + 2 * labels
    split = np.repeat(["dev", "eval"], 2000)
    return pl.DataFrame({"label": labels, "near": near * 30 + 5, "far": far, "split": split})


def test_a_fusion_is_fitted_on_validation_rows_and_applied_by_name(two_systems, tmp_path):
    path, dev = tmp_path / "c.json", two_systems.filter(split="dev")
    fitted = lowfar.calibrate(two_systems, score=["near", "far"])
    assert fitted.slopes == lowfar.Calibration.fit(dev["label"], dev["near", "far"]).slopes
    fitted.save(path)
    test = two_systems.filter(split="eval")
    expected = lowfar.cllr(
        lowfar.Scores.from_labels(test["label"], fitted.apply(test["near", "far"]))
    )
    assert values(two_systems, calibration=path)["cllr"] == expected
    assert values(two_systems, calibration=path, score=["far", "near"])["cllr"] == expected
    with pytest.raises(InputError, match="combines 2 systems"):
        values(two_systems, calibration=path, score="far")


def test_distances_calibrate_to_ratios_that_rise(two_systems):
    distances = two_systems.select("label", score=-pl.col("far"))
    fitted = lowfar.calibrate(distances, higher_means="negative")
    assert fitted.slopes[0] < 0
    assert (
        values(distances, calibration=fitted)["auc"]
        == values(distances, higher_means="negative")["auc"]
    )


def test_a_threshold_stays_with_its_calibration(two_systems):
    table = two_systems.select("label", score="near")
    fitted = lowfar.calibrate(table)
    on_ratios = lowfar.threshold(table, calibration=fitted)
    assert values(table, threshold=on_ratios, calibration=fitted)["fp"] == on_ratios.counts.fp
    with pytest.raises(InputError, match="same --calibration"):
        values(table, threshold=on_ratios)
    with pytest.raises(InputError, match="raw scores"):
        values(table, threshold=lowfar.threshold(table), calibration=fitted)


def classes(seed, **means):
    random = np.random.default_rng(seed)
    scores = {
        name: (random.normal(size=60 + 40 * at) + mean).round(1)
        for at, (name, mean) in enumerate(means.items())
    }
    labels = [name for name, found in scores.items() for _ in found]
    return scores, pl.DataFrame({"label": labels, "score": np.concatenate(list(scores.values()))})


def accepted(scores):
    """The share of each class at or above every threshold."""
    cuts = np.append(np.unique(np.concatenate(list(scores.values()))), np.inf)
    return [(found[:, None] >= cuts).mean(axis=0) for found in scores.values()]


@pytest.mark.parametrize("seed", range(3))
def test_adcf(seed):
    scores, table = classes(seed, target=3, nontarget=0, spoof=2)
    tar, non, spoof = accepted(scores)
    expected = (0.9 * (1 - tar) + 0.5 * non + 1.0 * spoof).min() / 0.9
    (result,) = lowfar.evaluate(table, metrics="min_adcf").to_dict()["results"]
    assert result["low"] < result["value"] == pytest.approx(expected)
    assert (
        result["fp"]
        == (table.filter(pl.col("label") != "target")["score"] >= result["threshold"]).sum()
    )
    challenge = (0.9405 * (1 - tar) + 0.095 * non + 0.5 * spoof).min() / 0.595
    assert next(iter(values(table, preset="asvspoof5").values())) == pytest.approx(challenge)
    with pytest.raises(InputError, match="3 different labels"):
        values(table)
    with pytest.raises(InputError, match="target, nontarget and spoof"):
        values(table.filter(pl.col("label") != "spoof"), metrics="min_adcf")


@pytest.mark.parametrize("seed", range(3))
def test_tdcf(seed):
    scores, table = classes(seed, bonafide=2, spoof=0)
    bona_fide, spoof = accepted(scores)
    c0 = 0.9405 * 0.02 + 0.095 * 0.03
    c1, c2 = 0.9405 - c0, 0.5 * 0.6
    least = (c1 * (1 - bona_fide) + c2 * spoof).min()
    evaluation = lowfar.evaluate(table, metrics=[f"min_tdcf_{y}@2%:3%:60%" for y in (2019, 2021)])
    found = [result["value"] for result in evaluation.to_dict()["results"]]
    assert found == pytest.approx([least / c2, (c0 + least) / (c0 + c2)])
    assert "0.9405 (target)" in str(evaluation)
    with pytest.raises(InputError, match="--asv"):
        values(table, metrics="min_tdcf_2021")


def test_apcer_is_the_worst_attack():
    scores, table = classes(0, bonafide=3, replay=0, voice=2)
    table = table.select("score", attack="label", label=pl.col("label") == "bonafide")
    bona_fide, *attacks = accepted(scores)
    found = values(table, metrics=["apcer", "bpcer", "bpcer20"], threshold=2)
    assert found["apcer"] == (scores["voice"] >= 2).mean()
    assert found["bpcer"] == (scores["bonafide"] < 2).mean()
    assert found["bpcer20"] == pytest.approx((1 - bona_fide)[np.max(attacks, axis=0) <= 0.05].min())
    with pytest.raises(InputError, match="column named attack"):
        values(table.drop("attack"), metrics="bpcer20")
    with pytest.raises(InputError, match="kinds of negatives"):
        lowfar.estimate(lowfar.Scores(positives=[1], negatives=[0]), "apcer", threshold=1)


@pytest.mark.parametrize(
    ("preset", "first"),
    [
        ("stego", "tpr@0.01"),
        ("ALASKA2", "wauc"),
        ("voxceleb", "eer"),
        ("asvspoof5", "min_dcf@0.95:1:10"),
        ("biometric", "eer"),
        ("watermark", "tpr@0.01"),
    ],
)
def test_presets(preset, first):
    _, table = classes(0, true=2, false=0)
    assert next(iter(values(table, preset=preset).items())) == (
        first,
        values(table, metrics=first)[first],
    )


def with_attacks(table):
    """The spoofs, which come last, alternate between two attacks; the second scores 2 higher."""
    second = (pl.int_range(pl.len()) % 2 == 1) & (pl.col("label") == "spoof")
    attack = pl.when(second).then(pl.lit("A2")).when(label="spoof").then(pl.lit("A1"))
    return table.with_columns(
        attack=attack.otherwise(pl.lit("-")), score=pl.col("score") + 2 * second
    )


def by_attack(table, **options):
    results = lowfar.evaluate(table, by="attack", **options).to_dict()["results"]
    return {result["group"]["attack"]: result["value"] for result in results[1:]}


def test_each_attack_has_its_own_spoofing_cost():
    verifier = with_attacks(classes(0, target=4, nontarget=0, spoof=1)[1])
    countermeasure = with_attacks(classes(1, bonafide=3, spoof=0)[1])
    adcf = by_attack(verifier, metrics="min_adcf")
    tdcf = by_attack(countermeasure, metrics="min_tdcf_2021", asv=verifier)
    for attack in ("A1", "A2"):
        own = pl.col("attack").is_in([attack, "-"])
        alone = verifier.filter(own).drop("attack")
        assert adcf[attack] == pytest.approx(values(alone, metrics="min_adcf")["min_adcf"])
        expected = values(countermeasure.filter(own).drop("attack"), asv=alone)["min_tdcf_2021"]
        assert tdcf[attack] == expected
        assert values(countermeasure.filter(own), asv=verifier)["min_tdcf_2021"] == expected


def test_each_attacks_tandem_cost_is_compared_under_one_metric():
    verifier = with_attacks(classes(0, target=4, nontarget=0, spoof=1)[1])
    table = with_attacks(classes(1, bonafide=3, spoof=0)[1]).with_columns(b=pl.col("score").round())
    options = {"metrics": "min_tdcf_2021", "asv": verifier, "by": "attack"}
    compared = lowfar.compare(table, score=["score", "b"], **options)
    assert len(compared.comparisons) == 3
    assert str(compared).count("Paired differences in") == 1


def test_a_fusion_finds_a_frames_columns_by_name(two_systems):
    fitted = lowfar.Calibration.fit(two_systems["label"], two_systems["near", "far"])
    expected = fitted.apply(two_systems["near", "far"].to_numpy()).tolist()
    assert fitted.apply(two_systems["far", "near"]).tolist() == expected
    assert fitted.apply(two_systems.to_pandas()).tolist() == expected


def test_a_rejected_trial_stays_rejected_under_a_negative_slope(two_systems):
    table = two_systems.select("label", "near", far=-pl.col("far"))
    fitted = lowfar.Calibration.fit(table["label"], table["near", "far"])
    gaps = table.with_columns(far=pl.when(label=1).then("far"))
    options = {"calibration": fitted, "missing": "reject", "threshold": -1e9}
    assert values(gaps, score=["near", "far"], metrics="fp", **options) == {"fp": 0}
