"""format_1/ and format_2/ hold releases' files, made from examples/stego_scores.csv. Never edit."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import lowfar
from lowfar import Calibration, DeployedThreshold, Scores, Threshold
from lowfar.core.notes import Note
from tests.refusal import refused

OLD, FORMAT_2 = (Path(__file__).parent / f"format_{number}" for number in (1, 2))
EXAMPLE = pl.read_csv(Path(__file__).parents[2] / "examples/stego_scores.csv")
VALIDATION, TEST = EXAMPLE.filter(split="validation"), EXAMPLE.filter(split="test")


@pytest.mark.parametrize(
    ("name", "calibration"),
    [
        ("certified", None),
        ("youden_on_ws", None),
        ("lower_is_flagged", None),
        ("on_fused_ratios", OLD / "fusion.json"),
    ],
)
def test_format_1_gives_its_own_counts_again_with_drift_unknown(name, calibration):
    path = OLD / f"{name}.json"
    evidence = json.loads(path.read_text())["evidence"]
    applied = lowfar.apply(path, VALIDATION.drop("label"), calibration=calibration)
    assert (applied.flagged, applied.drift) == (evidence["tp"] + evidence["fp"], None)
    assert "choose the threshold again" in " ".join(str(applied).split())
    with refused("drift_unknown"):
        lowfar.apply(path, VALIDATION, calibration=calibration, require="no-drift")


@pytest.mark.parametrize(
    "name", ["certified", "by_group", "by_band", "miss_cap", "leak", "on_fused_ratios"]
)
def test_format_2_gives_its_own_counts_again_and_no_drift(name):
    path = FORMAT_2 / f"{name}.json"
    calibration = FORMAT_2 / "fusion.json" if name == "on_fused_ratios" else None
    counts = [own.counts for own in DeployedThreshold.load(path).thresholds.values()]
    day = VALIDATION.with_columns(quality=75 + 10 * (pl.int_range(pl.len()) % 3)).drop("label")
    applied = lowfar.apply(path, day, calibration=calibration)
    assert applied.flagged == sum(found.tp + found.fp for found in counts)
    assert applied.drift is not True
    assert applied.alarms.expected


def holds(new, old):
    if isinstance(old, dict):
        return all(
            holds(new[key], old[key]) for key in old.keys() - {"format", "version", "message"}
        )
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize("path", sorted(OLD.parent.glob("format_*/*.json")), ids=str)
def test_a_release_s_file_loads_whole(path):
    stored = json.loads(path.read_text())
    kind = Calibration if stored["kind"] == "calibration" else DeployedThreshold
    assert holds(kind.load(path).to_dict(), stored)


def test_an_old_threshold_on_ratios_still_needs_its_calibration():
    with refused("threshold_needs_calibration"):
        lowfar.apply(FORMAT_2 / "on_fused_ratios.json", TEST)


@pytest.mark.parametrize(
    ("old", "edit"),
    [(True, {"threshold": 0.5}), (False, {"threshold": 0.5}), (False, {"max_fpr": 0.001})],
)
def test_a_threshold_edited_by_hand_loses_its_promise(tmp_path, old, edit):
    stored = json.loads((FORMAT_2 / "certified.json").read_text())
    stored = stored if old else Threshold.load(FORMAT_2 / "certified.json").to_dict()
    (path := tmp_path / "t.json").write_text(json.dumps(stored))
    assert Threshold.load(path).rule == "certified"
    path.write_text(json.dumps(stored | edit))
    assert (Threshold.load(path).rule, Threshold.load(path).confidence) == ("given", None)
    found = lowfar.apply(path, TEST).to_dict()
    assert found["expected_high"] is None
    assert "edited" in [note["code"] for note in found["notes"]]
    assert lowfar.evaluate(TEST, threshold=path).to_dict()["operating_points"][0]["rule"] == "given"


def test_a_saved_file_names_nobody_whatever_its_notes():
    note = Note("any", "{count:# patient|# patients}: {names!r}", {"count": 1, "names": ["Li Na"]})
    for found in (
        Threshold.load(FORMAT_2 / "leak.json"),
        Calibration.load(FORMAT_2 / "fusion.json"),
    ):
        record = replace(found, notes=(*found.notes, note)).to_dict()
        assert record["notes"][-1]["code"] == "any"
        assert not any(
            name in json.dumps(record) for name in ["Li Na", *EXAMPLE["source"].unique()]
        )


@pytest.mark.parametrize("command", ["threshold", "calibrate"])
@pytest.mark.parametrize("name", ["other.csv", "other.json"])
def test_a_saved_file_replaces_its_own_kind_and_never_a_table(run, qualities, command, name):
    qualities(0).write_csv("dev.csv")
    Path(name).write_text(content := '[{"label": 1, "score": 2}]')
    assert ".json" in run(command, "dev.csv", "-o", name, status=2)
    assert Path(name).read_text() == content
    run(command, "dev.csv", "-o", "saved.json")
    run(command, "dev.csv", "-o", "saved.json")
    with refused("replaces_other_file" if name.endswith("json") else "unknown_output_format"):
        Threshold.load(OLD / "certified.json").save(name)


def test_format_1_knows_its_own_data():
    threshold, fusion = (
        Threshold.load(OLD / "certified.json"),
        Calibration.load(OLD / "fusion.json"),
    )
    for rows, is_own in ((VALIDATION, True), (TEST, False)):
        assert threshold.was_chosen_on(Scores.from_labels(rows["label"], rows["score"])) == is_own
        assert fusion.was_fitted_on(Scores.from_labels(rows["label"], fusion.apply(rows))) == is_own


@pytest.mark.parametrize("top", [0.1, 2**62 + 1, np.inf])
def test_a_threshold_is_saved_whole(tmp_path, top):
    chosen = lowfar.choose_threshold(Scores(negatives=[top] * 200 + [0] * 200))
    chosen.save(tmp_path / "t.json")
    assert Threshold.load(tmp_path / "t.json") == chosen
    assert DeployedThreshold.load(tmp_path / "t.json").of({}) == chosen


def test_groups_are_saved_whole_and_without_ids(tmp_path, qualities):
    deployed = lowfar.threshold(qualities(0), by="quality:80")
    deployed.save(path := tmp_path / "t.json")
    assert DeployedThreshold.load(path) == deployed
    assert ".jpg" not in path.read_text()
    with refused("threshold_by_group"):
        Threshold.load(path)


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"format": 4}, "newer_format"),
        ({"threshold": None}, "damaged_saved_file"),
        ({"evidence": {}}, "damaged_saved_file"),
        ({"higher_means": "up"}, "damaged_saved_file"),
        ({"unit": {"per": ["file"], "pool": "median"}}, "damaged_saved_file"),
        ({"groups": []}, "damaged_saved_file"),
        ({"kind": "calibration"}, "not_a_saved_file"),
        ({"kind": None}, "not_a_saved_file"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, change, code):
    path = tmp_path / "t.json"
    path.write_text(json.dumps(json.loads((OLD / "certified.json").read_text()) | change))
    with refused(code):
        DeployedThreshold.load(path)


def test_a_file_that_is_absent_or_for_the_other_class_is_refused():
    with refused("cannot_read_saved_file"):
        Threshold.load(OLD / "absent.json")
    with refused("saved_for_other_class"):
        lowfar.evaluate(TEST, threshold=OLD / "certified.json", positive="cover")
    with refused("fusion_of_other_size"):
        Calibration.load(OLD / "fusion.json").apply(TEST.select("score", "rate"))


def figures(*tables, **options):
    found = lowfar.evaluate(*tables, metrics="auc", no_intervals=True, **options).to_dict()
    return found["results"][0], [note["code"] for note in found["notes"]]


def test_a_threshold_selects_its_own_column(qualities):
    dev, test = (qualities(seed).with_columns(ws=20 + pl.col("score")) for seed in (0, 1))
    chosen = lowfar.threshold(dev, score="ws")
    assert figures(test, threshold=chosen)[0]["system"] == "ws"
    assert lowfar.apply(chosen, test).flagged == (test["ws"] >= chosen.value).sum()
    with pytest.raises(lowfar.InputError) as found:
        lowfar.apply(chosen, test.drop("ws"))
    assert ("--score", "score") in found.value.remedies
    assert lowfar.apply(chosen, test.drop("ws"), score="score").flagged == 0
    assert lowfar.apply(chosen, test["ws"].to_numpy()).flagged > 0


def test_a_threshold_remembers_what_it_is_for(qualities):
    chosen, test = lowfar.threshold(qualities(0), where="quality=75"), qualities(1)
    own = test.filter(quality=75)

    def trials(**options):
        result, _ = figures(test, threshold=chosen, **options)
        return result["positives"] + result["negatives"]

    assert trials() == len(own)
    assert trials(where="none") == trials(by="quality") == len(test)
    assert trials(where="quality=95") == len(test.filter(quality=95))
    applied = lowfar.apply(chosen, test.drop("label"))
    assert applied.trials == len(own)
    assert f"{len(test) - len(own):,}" in str(applied)
    without_column = lowfar.apply(chosen, test.select("score"))
    assert without_column.trials == len(test)
    assert "quality" in str(without_column)


@pytest.mark.parametrize("column", ["split", "subset", "stage"])
def test_where_it_was_chosen_is_not_what_it_is_for(qualities, column):
    dev, test = qualities(0).with_columns(pl.lit("dev").alias(column)), qualities(1)
    test = test.with_columns(pl.lit("eval").alias(column))
    chosen = lowfar.threshold(pl.concat([dev, test]), where=[f"{column}=dev", "label=cover"])
    assert chosen.where == ()
    assert lowfar.apply(chosen, test).trials == len(test)


def test_a_streamed_table_leaves_the_same_summaries(qualities, tmp_path):
    table = qualities(0).select("label", "score", speaker=pl.int_range(3000) // 5)
    table.write_parquet(path := tmp_path / "dev.parquet")
    held, streamed = (lowfar.threshold(path, rule="empirical", stream=x) for x in (False, True))
    assert streamed.own_data == held.own_data
    assert streamed.baseline.concentration == pytest.approx(held.baseline.concentration)
    assert streamed.baseline.bulk[1].high == pytest.approx(held.baseline.bulk[1].high)
