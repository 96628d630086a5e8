"""Rows pooled into units, against a pandas group-by."""

import math

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lowfar
from tests.refusal import refused

METRICS = ["auc", "eer", "tpr@10%"]


def tiles(seed=0, files=120, first=0):
    rng = np.random.default_rng(seed)
    file = np.arange(files).repeat(rng.integers(3, 6, files))
    is_stego = (file % 2 == 1) & (rng.random(len(file)) < 0.7)
    frame = pd.DataFrame(
        {
            "file": [f"1.{number + first}" for number in file],
            "label": is_stego.astype(int),
            "score": (rng.normal(size=len(file)) * 8 + 16 * is_stego).round() / 8,
            "device": np.where(file % 3, "a", "b"),
        }
    )
    frame["tile"] = frame.groupby("file").cumcount()
    return frame.sample(frac=1, random_state=seed).reset_index(drop=True)


def by_pandas(frame, pool="mean", sign=1, keep=("device",)):
    top = {"mean": 99, "max": 1}.get(pool) or int(pool[4:])
    ranked = frame.assign(score=sign * frame["score"]).sort_values("score", ascending=False)
    scores = sign * ranked.groupby("file").head(top).groupby("file")["score"].mean()
    columns = frame.groupby("file").agg({"label": "max", **dict.fromkeys(keep, "first")})
    return columns.assign(score=scores).reset_index()


def figures(*tables, call=lowfar.evaluate, **options):
    record = call(*tables, metrics=METRICS, **options).to_dict()
    entries = record["comparisons"] or record["results"]
    return pytest.approx([x for one in entries for x in one.values() if isinstance(x, float)])


@settings(max_examples=12)
@given(st.integers(0, 99), st.sampled_from(["mean", "max", "top:2"]), st.sampled_from([1, -1]))
def test_values_and_intervals_are_those_of_a_group_by(seed, pool, sign):
    frame = tiles(seed).assign(score=lambda rows: sign * rows["score"])
    options = {"by": "device", "higher_means": "positive" if sign > 0 else "negative"}
    expected = figures(by_pandas(frame, pool, sign), **options)
    assert figures(frame, per="file", pool=pool, **options).expected == expected


def test_the_order_of_rows_breaks_no_tie_of_means():
    frame = tiles().assign(score=lambda rows: rows["score"].round(1))
    exact = frame.groupby("file")["score"].agg(lambda scores: math.fsum(scores) / len(scores))
    expected = figures(by_pandas(frame).assign(score=exact.to_numpy()))
    for seed in range(3):
        assert figures(frame.sample(frac=1, random_state=seed), per="file").expected == expected


def test_the_output_names_what_is_counted_and_warns_of_uneven_units():
    frame = tiles()
    found = lowfar.evaluate(frame, per="file")
    assert "Each file is one trial, scored by the mean of its rows." in repr(found)
    assert "unit:file(mean)" in found.signature
    assert found.to_dict()["data"]["unit"]["per"] == ["file"]
    large = pd.concat([frame, *[frame[frame["device"] == "b"]] * 3])
    codes = [
        {note.code for note in lowfar.evaluate(rows, per="file", pool=pool).notes}
        for rows, pool in ((frame, "max"), (large, "mean"), (large, "max"))
    ]
    assert ["uneven_units" in own for own in codes] == [False, False, True]
    assert "mixed_units" in codes[0]


def test_units_come_from_a_pattern_and_labels_from_a_key_of_units():
    frame, expected = tiles(), figures(by_pandas(tiles(), keep=()))
    named = frame.assign(id=frame["file"] + "_" + frame["tile"].astype(str))[
        ["id", "label", "score"]
    ]
    assert figures(named, pattern="{image}_*", per="image").expected == expected
    key = by_pandas(frame)[["file", "label"]]
    assert figures(frame[["file", "score"]], key=key, per="file").expected == expected


def test_systems_are_compared_on_units_in_any_layout():
    first = tiles()[["file", "label", "score"]]
    second = first.assign(score=first["score"] + tiles(1, 200)["score"][: len(first)])
    expected = figures(*(by_pandas(x, keep=()) for x in (first, second)), call=lowfar.compare)
    stacked = pd.concat([first.assign(system="a"), second.assign(system="b")])
    for tables in ([first, second], [stacked]):
        assert figures(*tables, call=lowfar.compare, per="file").expected == expected


def test_sources_carry_over_unless_they_lie_within_a_unit():
    frame = tiles().assign(speaker=lambda rows: rows["file"].str[-1])
    assert figures(frame, per="file").expected == figures(
        by_pandas(frame, keep=["device", "speaker"])
    )
    inside = frame.assign(speaker=frame["file"] + frame["tile"].mod(2).astype(str))
    assert figures(inside, per="file").expected == figures(by_pandas(frame))


def test_further_columns_divide_a_unit_and_may_be_empty():
    frame = tiles().assign(algorithm=lambda x: np.where(x["label"], x["tile"] % 2, np.nan))
    expected = by_pandas(frame.assign(file=frame["file"] + "/" + frame["algorithm"].map(str)))
    assert figures(frame, per=["file", "algorithm"], by="none").expected == figures(
        expected, by="none"
    )


def test_decisions_are_pooled_too():
    frame = tiles().assign(prediction=lambda rows: (rows.pop("score") > 1).astype(int))
    found = lowfar.evaluate(frame, prediction="prediction", per="file", pool="max", metrics="fp")
    files = frame.groupby("file")[["label", "prediction"]].max()
    assert found["fp"].value == files.query("label == 0")["prediction"].sum()


def test_repeated_ids_are_asked_about_and_per_is_an_answer():
    with refused("repeated_trials") as found:
        lowfar.threshold(tiles().drop(columns="tile"), max_fpr="20%")
    assert ("--per", "file") in found.value.remedies


@pytest.mark.parametrize("other", ["validation", "train"])
def test_a_unit_in_two_splits_is_refused(other):
    frame = tiles().assign(split=lambda rows: np.where(rows["tile"] == 0, other, "test"))
    with refused("unit_in_two_splits"):
        lowfar.evaluate(frame, per="file")


@pytest.mark.parametrize(
    ("code", "columns", "options"),
    [
        ("unit_not_uniform", {}, {"by": "tile"}),
        ("unit_not_uniform", {}, {"cluster": "tile"}),
        ("unit_not_uniform", {}, {"weight": "tile"}),
        ("unit_unnamed", {"file": lambda x: x["file"].where(x.index > 0)}, {}),
        ("unit_without_mean", {"score": lambda x: np.where(x["tile"], np.inf, -np.inf)}, {}),
        ("unknown_pool", {}, {"pool": "top:0"}),
        ("option_without_effect", {}, {"pool": "max", "per": None}),
        ("conflicting_options", {}, {"count": "tile"}),
    ],
)
def test_refusals(code, columns, options):
    with refused(code):
        lowfar.evaluate(tiles().assign(**columns), **{"per": "file", **options})


def test_a_saved_threshold_remembers_the_unit_and_apply_lists_units(tmp_path):
    chosen = lowfar.threshold(tiles(), per="file", pool="top:2", max_fpr="20%")
    assert chosen.value == lowfar.threshold(by_pandas(tiles(), "top:2"), max_fpr="20%").value
    chosen.save(saved := tmp_path / "saved.json")
    today, files = tiles(1, first=500), by_pandas(tiles(1, first=500), "top:2")
    flagged = files[files["score"] >= chosen.value]
    assert lowfar.evaluate(today, threshold=saved)["tp"].value == flagged["label"].sum()
    applied = lowfar.apply(saved, today.drop(columns="label"))
    listed = applied.to_polars()
    assert applied.trials == len(files)
    assert dict(listed["file", "score"].rows()) == dict(
        zip(flagged["file"], flagged["score"], strict=True)
    )
    assert "tile" not in listed.columns
    assert lowfar.apply(saved, files, per="none").flagged == len(flagged)
    for threshold, options in (
        (saved, {"pool": "max"}),
        (lowfar.threshold(files, max_fpr="20%"), {}),
    ):
        with refused("saved_for_other_unit"):
            lowfar.evaluate(today, threshold=threshold, per="file", **options)


def test_a_calibration_remembers_the_unit():
    fitted = lowfar.calibrate(tiles(), per="file")
    ratios = lowfar.apply(fitted, pl.from_pandas(tiles())).to_polars().sort("file")["llr"]
    assert ratios.to_list() == pytest.approx(fitted.apply(by_pandas(tiles())["score"]))


@pytest.mark.parametrize("pool", ["mean", "top:3"])
def test_equal_rows_keep_their_score(pool):
    table = tiles().assign(score=0.7)
    found = lowfar.evaluate(table, per="file", pool=pool, threshold=0.7, metrics=["auc", "fpr"])
    assert (found["auc"].value, found["fpr"].value) == (0.5, 1)


def videos():
    rng = np.random.default_rng(0)
    video = rng.permutation(np.arange(1500).repeat(rng.integers(1, 40, 1500)))
    score = rng.normal(rng.normal(0, 0.3, 1500)[video] + video % 2)
    return {"clip": [f"v{x}" for x in video], "label": video % 2, "score": score}


def test_shuffled_rows_do_not_make_units_seem_related():
    saved = lowfar.threshold(videos(), per="clip", pool="max", max_fpr="1%")
    peaks = pd.DataFrame(videos()).query("label == 0").groupby("clip")["score"].max()
    assert 0 < (peaks >= saved.value).mean() <= 0.01


def test_units_that_are_all_positive_are_traced_to_per():
    frame = tiles()
    for call in lowfar.evaluate, lowfar.threshold:
        with refused("every_unit_positive"):
            call(frame.drop(columns=["file", "tile"]), per="device")
    frame = frame[frame.groupby("file")["label"].transform("max") == 1]
    assert lowfar.threshold(frame, per="file", max_fnr="20%").counts.negatives == 0
