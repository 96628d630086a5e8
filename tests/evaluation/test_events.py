"""False accepts an hour, against a scan of the frames at each threshold."""

import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lowfar
from lowfar.evaluation.units import events
from lowfar.output.text.fitted import threshold_summary
from tests.refusal import refused

TIMES = {"hop": "2s", "refractory": "9s"}
HOP, SKIP = 2, 5


def scanned(frames, threshold, skip=SKIP):
    found = []
    for at, score in enumerate(frames):
        if score >= threshold and (not found or at >= found[-1] + skip):
            found.append(at)
    return found


def recordings(seed=0, count=24, prefix="r"):
    rng = np.random.default_rng(seed)
    negatives = {
        f"{prefix}{x}": rng.normal(size=rng.integers(300, 900)).round(1) for x in range(count)
    }
    positives = {f"{prefix}w{x}": rng.normal(2, 1, size=8).round(1) for x in range(60)}
    return positives, negatives


def long_table(positives, negatives):
    return pl.concat(
        pl.DataFrame({"recording": name, "label": int(name in positives), "score": frames})
        for name, frames in (positives | negatives).items()
    )


def per_hour(negatives, threshold):
    hours = sum(map(len, negatives.values())) * HOP / 3600
    return sum(len(scanned(x, threshold)) for x in negatives.values()) / hours


def least_frr(positives, negatives, cap):
    peaks = np.array([x.max() for x in positives.values()])
    allowed = [x for x in np.unique(peaks) if per_hour(negatives, x) <= cap]
    return (peaks < min(allowed, default=np.inf)).mean()


@pytest.mark.parametrize("steps", [10**6, 600])
@settings(max_examples=60)
@given(st.lists(st.lists(st.integers(0, 9), min_size=1), min_size=1, max_size=4), st.integers(1, 7))
def test_every_threshold_counts_as_a_scan_does(steps, arrays, skip):
    frames = events.Frames.of(arrays, skip, "positive", float)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(events, "_USUAL_STEPS", steps)
        scores, exact_at = frames.window_scores([2, 4])
    assert exact_at is None or steps == 600
    thresholds = range(11) if exact_at is None else [2, 4, *range(int(exact_at[-1]), 11)]
    for own, windows in zip(arrays, np.split(scores, frames.windows.cumsum()[:-1]), strict=True):
        for threshold in thresholds:
            assert (windows >= threshold).sum() == len(scanned(own, threshold, skip))


def test_long_recordings_give_the_exact_figure_or_none(monkeypatch, tmp_path):
    positives, negatives = recordings()
    positives["weak"] = np.array([0.3])

    def figure(metric, **options):
        inputs = {"positives": positives, "negatives": negatives, **TIMES}
        return lowfar.evaluate(metrics=metric, **inputs, **options)[metric].value

    exact = {metric: figure(metric) for metric in ("fnr@8/h", "auc")}
    monkeypatch.setattr(events, "_USUAL_STEPS", 20_000)
    assert {metric: figure(metric) for metric in exact} == exact
    assert figure("fa_per_hour", threshold=0.5) == pytest.approx(per_hour(negatives, 0.5))
    table = long_table(positives, negatives).with_columns(device=pl.col("recording").hash() % 2)
    lowfar.evaluate(table, per="recording", by="device", **TIMES).save(page := tmp_path / "a.html")
    assert "False accepts an hour" in page.read_text("utf-8")
    monkeypatch.setattr(events, "_MOST_STEPS", 20_000)
    for metric, options in [
        ("auc", {}),
        ("fnr@300/h", {}),
        ("fp", {"max_fpr": "300/h"}),
        ("fp", {"max_fnr": "1%", "rule": "empirical"}),
        ("fp", {"rule": "eer"}),
    ]:
        with refused("events_not_counted"):
            figure(metric, **options)


def test_every_kind_of_input_gives_the_figures_of_a_scan(tmp_path):
    positives, negatives = recordings()
    table, every = long_table(positives, negatives), positives | negatives
    key = table.select("recording", "label").unique()
    np.savez(tmp_path / "frames.npz", **every)
    for name, frames in every.items():
        (folder := tmp_path / ("target" if name in positives else "nontarget")).mkdir(exist_ok=True)
        np.save(folder / f"{name}.npy", frames)
    timed = table.with_columns(time=pl.int_range(pl.len()).over("recording") * HOP)
    lower = {"higher_means": "negative", "threshold": -2.5}
    inputs = [
        ([table], {"per": "recording"}),
        ([table.with_columns(-pl.col("score"))], {"per": "recording", **lower}),
        ([timed.sample(fraction=1, shuffle=True, seed=0)], {"per": "recording"}),
        ([table.drop("label")], {"per": "recording", "key": key}),
        ([every], {"key": key}),
        ([tmp_path / "frames.npz"], {"key": key}),
        ([tmp_path / "*" / "*.npy"], {"pattern": "{label}/*"}),
        ([], {"positives": list(positives.values()), "negatives": list(negatives.values())}),
    ]
    expected = [per_hour(negatives, 2.5), *(least_frr(positives, negatives, x) for x in (1, 8))]
    for tables, options in inputs:
        metrics = ["fa_per_hour", "fnr@1/h", "FRR@8/hour"]
        found = lowfar.evaluate(*tables, metrics=metrics, **TIMES, **{"threshold": 2.5, **options})
        assert [found[name].value for name in metrics] == pytest.approx(expected), options


def test_each_group_has_its_own_hours_and_a_cap_is_met_exactly():
    frames = {"short": np.zeros(1800), "long": np.zeros(18_000), "a": [1.0], "b": [1.0]}
    frames["short"][:3], frames["long"][::3600] = 2, 2
    key = {"recording": list(frames), "label": [0, 0, 1, 1], "device": list("xyxy")}
    found = lowfar.evaluate(
        frames, key=key, by="device", threshold=1, metrics=["fa_per_hour", "fnr@0.5/h"], **TIMES
    )
    values = [x["value"] for x in found.to_dict()["results"]]
    assert values == pytest.approx([6 / 11, 1, 1, 1, 0.5, 0])
    assert "few_recordings" in {note.code for note in found.notes}


def test_wekws_files_are_counted_over_their_stated_durations(tmp_path):
    positives, negatives = recordings(count=8)
    lines, labels = [], []
    for name, frames in (positives | negatives).items():
        lines += [f"{name} {word} {' '.join(f'{x:.6f}' for x in frames * word)}" for word in (0, 1)]
        other = 0 if name == "r0" else -1
        labels.append({"key": name, "txt": 1 if name in positives else other, "duration": 450.0})
    (scores := tmp_path / "score.txt").write_text("\n".join(lines))
    (key := tmp_path / "data.list").write_text("\n".join(map(json.dumps, labels)))
    options = {"key": key, "preset": "wekws", "positive": "1"}
    found = lowfar.evaluate(scores, threshold=1.5, **options)
    count = sum(len(scanned(x, 1.5, 50)) for x in negatives.values())
    assert found["fa_per_hour"].value == pytest.approx(count)
    assert found["fnr"].value == np.mean([x.max() < 1.5 for x in positives.values()])
    chosen = lowfar.threshold(scores, value=1.5, max_fpr="9/h", **options)
    assert chosen.to_dict()["max_fpr"] == 9 / chosen.counts.negatives
    assert lowfar.apply(chosen, scores).flagged == count + 60 - found["fn"].value
    for code, changed in {
        "no_such_keyword": {"positive": "hi"},
        "needs_keyword": {"positive": None},
        "not_a_data_list": {"key": scores},
        "one_data_list": {"key": [key, key]},
    }.items():
        with refused(code):
            lowfar.evaluate(scores, **options | changed)


def test_a_threshold_for_a_cap_is_saved_judged_and_lists_events_with_their_times(tmp_path):
    positives, negatives = recordings()
    chosen = lowfar.threshold(
        long_table(positives, negatives), per="recording", max_fpr="5/h", **TIMES
    )
    assert chosen.rule == "estimated"
    assert 1 < per_hour(negatives, chosen.value) < 5
    chosen.save(saved := tmp_path / "saved.json")

    positives, negatives = recordings(1, 100, "t")
    found = lowfar.evaluate(
        long_table(positives, negatives), threshold=saved, max_fpr="9/h", require="fpr<=9/h"
    )
    (point,) = found.to_dict()["operating_points"]
    assert point["fa_per_hour"] == pytest.approx(per_hour(negatives, chosen.value))
    assert point["fa_per_hour_low"] < point["fa_per_hour"] < point["fa_per_hour_high"]
    assert (point["max_fa_per_hour"], point["verdict"]) == (9, "provisional")
    assert "9/h" in repr(found)
    assert str(lowfar.Threshold.load(saved).cap) == "FPR ≤ 5/h"
    assert found.gates[0].requirement.metric.name == "fa_per_hour"

    expected = {
        (name, at * HOP, frames[at : at + SKIP].max())
        for name, frames in negatives.items()
        for at in scanned(frames, chosen.value)
    }
    for today in (negatives, long_table({}, negatives).drop("label")):
        applied = lowfar.apply(saved, today)
        assert set(applied.to_polars()["recording", "seconds", "score"].rows()) == expected
        assert applied.to_dict()["alarms_per_hour"] == pytest.approx(point["fa_per_hour"])
        assert applied.drift is False


def test_systems_are_compared_and_drawn_by_the_hour(tmp_path):
    table = long_table(*recordings())
    table = table.with_columns(worse=pl.col("score") - 2 * pl.col("label"))
    found = lowfar.compare(table, score=["score", "worse"], per="recording", **TIMES)
    first = found.to_dict()["comparisons"][0]
    assert (first["metric"], first["significant"]) == ("fnr@1/h", True)
    assert lowfar.plot(found, kind="det").axes[0].get_xlabel() == "False accepts an hour"


def test_hours_are_planned_by_the_poisson_tail():
    needs, shows = lowfar.plan(max_fpr="0.1/h").listening[0], lowfar.plan(hours=30).listening[0]
    assert (needs.hours, shows.per_hour) == pytest.approx((-np.log(0.05) / 0.1, -np.log(0.05) / 30))


@pytest.mark.parametrize(
    ("code", "options"),
    [
        ("needs_hop", {"refractory": None}),
        ("needs_hop", {"hop": None, "refractory": None, "metrics": "fnr@1/h"}),
        ("needs_hop", {"hop": None, "refractory": None, "max_fpr": "1/h"}),
        ("bad_time", {"hop": "10"}),
        ("bad_rate", {"max_fpr": "-1/h"}),
        ("cap_not_hourly", {"max_fpr": "1%"}),
        ("metric_not_hourly", {"metrics": "fpr@90%"}),
        ("metric_not_hourly", {"metrics": "tpr@1%"}),
        ("metric_not_hourly", {"threshold": 2, "require": "fpr<=1%"}),
        ("conflicting_options", {"pool": "mean"}),
        ("conflicting_options", {"prevalence": "1%"}),
        ("arrays_and_rows", {"validation": {"a": [1.0]}}),
    ],
)
def test_refusals(code, options):
    with refused(code):
        lowfar.evaluate(
            long_table(*recordings(count=2)), **{"per": "recording", **TIMES, **options}
        )


@pytest.mark.parametrize("frames", [[], [1.0, np.nan]])
def test_bad_frames(frames):
    with refused("bad_frames"):
        lowfar.threshold(negatives={"a": frames}, **TIMES)


def test_a_name_serves_one_recording():
    with refused("recording_twice"):
        lowfar.threshold(negatives={1: [0.5], "1": [0.25]}, **TIMES)


def test_systems_with_unlike_frames_are_not_compared():
    positives, negatives = recordings(count=6)
    key = long_table(positives, negatives).select("recording", "label").unique()
    ours = positives | negatives
    with refused("frames_differ"):
        lowfar.compare(ours, ours | {"r0": ours["r0"][1:]}, key=key, **TIMES)


def timed(step):
    table = long_table(*recordings())
    return table.with_columns(time_s=pl.int_range(pl.len()).over("recording") * step)


@pytest.mark.parametrize(
    ("name", "step"),
    [("offset", 1), ("start", HOP * 1.001), ("timestamp", HOP * 1000), ("time_s", 32_000)],
)
def test_frames_are_timed_in_any_unit(name, step):
    table = timed(step).rename({"time_s": name}).sample(fraction=1, shuffle=True, seed=0)
    found = lowfar.evaluate(table, per="recording", threshold=2, **TIMES)["fa_per_hour"]
    assert found.value == pytest.approx(per_hour(recordings()[1], 2))


def test_gaps_repeats_and_another_hop_are_refused():
    whole = timed(HOP)
    for table in whole.filter(pl.col("score") > 0), pl.concat([whole, whole]), timed(0.2):
        with refused("frames_and_hop"):
            lowfar.evaluate(table, per="recording", **TIMES)


def test_a_gate_on_misses_at_a_rate_by_the_hour():
    positives, negatives = recordings()
    options = {"positives": positives, "negatives": negatives, "require": "fnr@10/h<=0.9"}
    (gate,) = lowfar.evaluate(**options, **TIMES).to_dict()["requirements"]
    assert gate["value"] == pytest.approx(least_frr(positives, negatives, 10))
    assert gate["verdict"] == "provisional"


def test_a_bare_array_of_negatives_is_one_recording():
    frames = recordings()[1]["r0"]
    found = lowfar.evaluate(negatives=frames, threshold=1, metrics="fa_per_hour", **TIMES)
    assert found["fa_per_hour"].value == pytest.approx(per_hour({"r0": frames}, 1))


@pytest.mark.parametrize("cap", [{"max_fpr": "5/h"}, {"max_fnr": "20%"}])
def test_a_threshold_and_its_reviews_are_shown_by_the_hour(tmp_path, cap):
    positives, negatives = recordings()
    chosen = lowfar.threshold(positives=positives, negatives=negatives, **cap, **TIMES)
    rate = per_hour(negatives, chosen.value)
    chosen.save(saved := tmp_path / "saved.json")
    loaded = lowfar.DeployedThreshold.load(saved)
    assert any(f"({rate:.1f}/h)" in getattr(x, "text", "") for x in threshold_summary(loaded))
    listed = lowfar.apply(saved, negatives).to_polars().with_columns(verdict=pl.lit("false"))
    today = long_table({}, negatives).with_columns(device=pl.col("recording").str.len_chars())
    assert "%" not in repr(lowfar.apply(saved, today, by="device"))
    verdicts = {}
    for limit in "1/h", "9/h":
        found = lowfar.review(saved, listed, max_fpr=limit)
        verdicts[limit] = found.verdict
        assert repr(found).count(f"{rate:.1f}/h") == 3
    assert verdicts == {"1/h": "fail", "9/h": "pass"}
    with refused("cap_not_hourly"):
        lowfar.review(saved, listed, max_fpr="1%")
