import numpy as np
import polars as pl
import pytest

import lowfar
from tests.refusal import refused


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
    assert [note.code for note in fitted.notes] == ["fitted_on_validation"]
    fitted.save(path)
    test = two_systems.filter(split="eval")
    expected = lowfar.cllr(lowfar.Scores.from_labels(test["label"], fitted.apply(test)))
    assert values(two_systems, calibration=path)["cllr"] == expected
    assert values(two_systems, calibration=path, score=["far", "near"])["cllr"] == expected
    with refused("fusion_of_other_systems"):
        values(two_systems, calibration=path, score="far")


def test_distances_calibrate_to_ratios_that_rise(two_systems):
    distances = two_systems.select("label", score=-pl.col("far"))
    fitted = lowfar.calibrate(distances, higher_means="negative")
    assert fitted.slopes[0] < 0
    raw = values(distances, higher_means="negative")
    assert values(distances, calibration=fitted)["auc"] == raw["auc"]
    with refused("saved_for_other_direction"):
        values(distances, calibration=fitted, higher_means="positive")


def test_a_threshold_stays_with_its_calibration(two_systems, tmp_path):
    table = two_systems.select("label", score="near")
    fitted = lowfar.calibrate(table)
    on_ratios = lowfar.threshold(table, calibration=fitted)
    assert values(table, threshold=on_ratios, calibration=fitted)["fp"] == on_ratios.counts.fp
    on_ratios.save(path := tmp_path / "t.json")
    assert values(table, threshold=path)["fp"] == on_ratios.counts.fp
    assert lowfar.apply(path, table).flagged == on_ratios.counts.fp + on_ratios.counts.tp
    with refused("threshold_needs_calibration"):
        lowfar.apply(path, table, calibration=lowfar.calibrate(table[:100]))
    with refused("threshold_on_raw_scores"):
        values(table, threshold=lowfar.threshold(table), calibration=fitted)


def test_a_fusion_is_compared_with_its_parts_each_in_its_own_direction(two_systems, tmp_path):
    table, path = two_systems.with_columns(-pl.col("far")), tmp_path / "c.json"
    lowfar.calibrate(table, score=["near", "far"], higher_means=["positive", "negative"]).save(path)
    found = lowfar.compare(table, calibration=path, metrics="auc").to_dict()
    assert {result["system"]: result["value"] for result in found["results"]} == {
        "near+far": values(table, calibration=path)["auc"],
        "near": values(two_systems, score="near")["auc"],
        "far": values(two_systems, score="far")["auc"],
    }
    assert [x["low"] > 0 for x in found["comparisons"] if x["a"] == "near+far"] == [True, True]
    with refused("threshold_for_fusion_and_parts"):
        lowfar.compare(table, calibration=path, threshold=0)


def test_scores_of_wild_sizes_are_not_fitted():
    with refused("scores_too_wide_to_fit"):
        lowfar.Calibration.fit([0, 1] * 5, [*range(9), 1e200])


def test_ratios_are_written_for_every_trial(two_systems):
    fusion = lowfar.calibrate(two_systems, score=["near", "far"])
    day = two_systems.select("far", "near")
    applied = lowfar.apply(fusion, day)
    assert (applied.trials, applied.flagged, applied.drift) == (4000, None, None)
    assert applied.to_polars().equals(day.with_columns(llr=fusion.apply(day)))
    best = lowfar.apply(fusion, day, top=3).to_polars()["llr"]
    assert best.to_list() == sorted(fusion.apply(day), reverse=True)[:3]


@pytest.mark.parametrize("options", [{"by": "split"}, {"sample": 5}, {"require": "no-drift"}])
def test_a_calibration_takes_no_option_about_alarms(two_systems, options):
    fusion = lowfar.calibrate(two_systems, score=["near", "far"])
    with refused("drift_needs_threshold"):
        lowfar.apply(fusion, two_systems, **options)
    with refused("two_calibrations"):
        lowfar.apply(fusion, two_systems, calibration=fusion)


def test_a_fusion_of_files_joins_them_by_id(two_systems, run):
    table = two_systems.with_columns(id=pl.format("t{}", pl.int_range(4000)))
    table.select("id", "label").write_csv("key.csv")
    table.select("id", score="near").write_csv("near.csv")
    table.select("id", score="far").reverse().write_csv("far.csv")
    run("calibrate", "near.csv", "far.csv", "--key", "key.csv", "-o", "c.json")
    run("apply", "c.json", "near.csv", "far.csv", "-o", "llr.parquet")
    expected = lowfar.Calibration.load("c.json").apply(table)
    assert dict(pl.read_parquet("llr.parquet")["id", "llr"].rows()) == dict(
        zip(table["id"], expected, strict=True)
    )
