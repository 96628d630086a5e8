"""No gate or verdict passes unless held-out evidence supports it."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import lowfar
from tests.refusal import refused


def trials(seed, negatives=2000, positives=300, shift=4.0):
    random = np.random.default_rng(seed)
    label = np.repeat([0, 1], [negatives, positives])
    return pl.DataFrame(
        {
            "file": [f"{seed}_{at}.png" for at in range(len(label))],
            "label": label,
            "score": random.normal(size=len(label)) + shift * label,
        }
    )


def found(*tables, **options):
    return lowfar.evaluate(*tables, **options).to_dict()


def point(*tables, **options):
    return found(*tables, **options)["operating_points"][0]


def cause(*tables, **options):
    return found(*tables, **options)["requirements"][0]["cause"]


@settings(max_examples=40)
@given(
    seed=st.integers(0, 99),
    shift=st.sampled_from([0, 4]),
    origin=st.sampled_from(["held_out", "held_out", "own", "leak", "nearly_own"]),
    unscored=st.sampled_from([0, 0, 0.9]),
    cap=st.sampled_from([0.02, 0.1]),
)
def test_a_pass_needs_every_kind_of_evidence(seed, shift, origin, unscored, cap):
    test, other = trials(seed, shift=shift), trials(seed + 100, shift=shift)
    choosing = {
        "held_out": {"validation": other},
        "own": {},
        "leak": {"validation": pl.concat([other, test.sample(200, seed=0)])},
        "nearly_own": {"threshold": lowfar.threshold(test[1:], max_fpr=cap / 2)},
    }[origin]
    gone = np.random.default_rng(seed).random(len(test)) < unscored
    test = test.with_columns(pl.when(~pl.Series(gone)).then("score"))
    result = found(test, max_fpr=[cap / 2, cap], require=f"fpr<={cap}", missing="drop", **choosing)
    deployed, gate = result["operating_points"][0], result["requirements"][0]

    scores = test.filter(label=0)["score"].drop_nulls()
    alarms = int((scores >= float(deployed["threshold"])).sum())
    upper = stats.binomtest(alarms, len(scores)).proportion_ci().high
    is_fair = origin == "held_out" and not unscored
    assert gate["met"] == (is_fair and upper <= cap)
    assert (deployed["verdict"] == "pass") <= (is_fair and upper <= cap / 2)


def test_good_evidence_passes():
    deployed = point(trials(0), threshold=3, max_fpr="1%")
    assert (deployed["verdict"], deployed["cause"], deployed["detects"]) == ("pass", None, "useful")


@pytest.mark.parametrize("condition", ["eer<=1", "tpr@1>=0.9", "fpr<=１", "tpr@1%>=1"])
def test_a_bare_one_is_ambiguous(condition):
    with refused("bare_one"):
        lowfar.evaluate(trials(0), threshold=3, require=condition)


@pytest.mark.parametrize("condition", ["auc<=1", "fp<=1", "eer<=1.0", "eer<=100%"])
def test_one_is_plain_where_it_is_no_percentage(condition):
    assert cause(trials(0), threshold=99, require=condition) in (None, "interval")


@pytest.mark.parametrize("metric", ["precision", "f1", "mcc"])
def test_gates_are_judged_at_the_stated_prevalence(metric):
    options = {"threshold": 2, "require": f"{metric}>=0.7"}
    assert cause(trials(0, positives=2000), **options) is None
    assert cause(trials(0, positives=2000), prevalence=["50%", "0.1%"], **options) == "interval"


def test_a_precision_gate_shows_the_precision_in_use():
    result = found(trials(0), threshold=2, prevalence="0.1%", require="precision>=0.9")
    (gate,), deployed = result["requirements"], result["operating_points"][0]
    for end in ("", "_low", "_high"):
        key = end.lstrip("_") or "value"
        assert gate[key] == pytest.approx(deployed[f"deployed_precision{end}"])


def test_an_area_that_depends_on_the_class_ratio_cannot_be_gated_at_another():
    assert cause(trials(0), require="ap>=0.5") is None
    assert cause(trials(0), require="ap>=0.5", prevalence="0.1%") == "class_ratio"


def test_a_leak_fails_every_gate():
    both = pl.concat([trials(0).with_columns(split=pl.lit(x)) for x in ("val", "test")])
    assert cause(both, require="auc>=0.9") == "leak"


def test_a_fusion_cannot_pass_on_its_own_rows():
    random = np.random.default_rng(0)
    noise = {f"s{at}": random.normal(size=120) for at in range(40)}
    table = pl.DataFrame(noise | {"label": np.arange(120) % 2})
    fusion = lowfar.calibrate(table, score=list(noise), higher_means="positive")
    assert cause(table, calibration=fusion, require="auc>=0.6") == "calibrated_here"


def test_a_few_unscored_trials_do_not_fail_a_gate_with_room():
    table = trials(0).with_columns(pl.when(pl.int_range(pl.len()) > 3).then("score"))
    assert cause(table, missing="drop", require="auc>=0.9") is None
    assert cause(table, missing="drop", threshold=9, require="fpr<=0.2%") == "unscored"


@pytest.mark.parametrize(("shift", "threshold"), [(4, 99), (0, 1.3)])
def test_a_useless_threshold_is_called_so_first(shift, threshold):
    options = {"threshold": threshold, "max_fpr": "20%"}
    deployed = point(trials(0, shift=shift), **options)
    assert deployed["fpr_high"] < 0.2
    assert (deployed["verdict"], deployed["cause"]) == ("insufficient", "not_useful")
    answer = str(lowfar.evaluate(trials(0, shift=shift), **options)).split("\n\n")[1]
    assert answer.startswith("NO USE: Nothing useful is detected")


def decided(tp, positives, fp, negatives):
    flagged = np.r_[np.arange(positives) < tp, np.arange(negatives) < fp]
    return {"label": np.repeat([1, 0], [positives, negatives]), "score": 2.0 * flagged}


@pytest.mark.parametrize(
    ("counts", "detects"),
    [
        ((3, 30, 10, 1010), "useful"),
        ((2, 20, 3, 100), "unproven"),
        ((3, 300, 20, 2000), "unproven"),
        ((300, 20_000, 200, 20_000), "nothing"),
        ((0, 10, 0, 2000), "unproven"),
    ],
)
def test_no_use_needs_evidence(counts, detects):
    assert point(decided(*counts), threshold=1, higher_means="positive")["detects"] == detects


def test_a_pass_says_first_that_little_is_detected_and_then_that_the_threshold_was_typed():
    evaluation = lowfar.evaluate(trials(0, shift=2), threshold=3, max_fpr="1%", require="fpr<=1%")
    text = " ".join(str(evaluation).split())
    assert "PASS: It detects only 1" in text
    assert text.count("only if the threshold was not picked on these rows") == 2


def test_after_a_fail_nothing_is_certified():
    shifted = trials(0).with_columns(pl.col("score") + 1)
    text = str(lowfar.evaluate(shifted, validation=trials(1)))
    assert "FAIL" in text
    assert "certified" not in text


def test_a_threshold_from_reviews_has_a_margin_and_no_sources():
    saved = replace(lowfar.threshold(trials(1)), rule="reviewed", independent_trials=None)
    text = str(lowfar.evaluate(trials(0), threshold=saved))
    assert "with a safety margin" in " ".join(text.split())


def test_scores_of_zero_and_one_are_decisions():
    table = trials(0).with_columns(score=(pl.col("score") > 3).cast(pl.Float64))
    result = found(table, max_fpr="1%")
    assert result["operating_points"][0]["rule"] == "decisions"
    assert result["operating_points"][0]["tp"] == table.filter(label=1)["score"].sum()
    flipped = table.with_columns(score=1 - pl.col("score"))
    assert found(flipped, max_fpr="1%", higher_means="negative")["results"] == result["results"]
    assert "scores_are_decisions" in [x["code"] for x in found(table, metrics="auc")["notes"]]


def test_a_metric_of_scores_leaves_the_decisions_beside_them_out():
    table = trials(0).with_columns(said=(pl.col("score") > 2).cast(pl.Int8))
    (result,) = found(table, prediction="said", score="score", metrics="eer")["results"]
    assert result["system"] == "score"


def with_scanner(seed, lift):
    table = trials(seed, negatives=20_000)
    scanner = np.random.default_rng(seed).choice([f"机{at}" for at in range(30)], len(table))
    return table.with_columns(设备=scanner, score=table["score"] + lift * (scanner == "机7"))


def test_a_group_that_breaks_the_cap_is_part_of_the_verdict():
    deployed = point(with_scanner(0, 2), threshold=3, cluster="none", max_fpr="1%")
    assert deployed["fpr_high"] < 0.01
    assert (deployed["verdict"], deployed["cause"]) == ("fail", "group")
    assert [breach["group"] for breach in deployed["breaches"]] == [{"设备": "机7"}]


def test_a_gate_that_is_met_beside_a_group_s_breach_says_what_it_judged():
    options = {"threshold": 3, "cluster": "none", "max_fpr": "1%", "require": "fpr<=1%"}
    for lift in (0, 2):
        said = " ".join(str(lowfar.evaluate(with_scanner(0, lift), **options)).split())
        assert ("not for each group" in said) == bool(lift)


def test_groups_at_the_cap_are_rarely_said_to_break_it():
    at_cap = stats.norm.isf(0.01)
    broken = [point(with_scanner(x, 0), threshold=at_cap, max_fpr="1%") for x in range(12)]
    assert sum(bool(deployed["breaches"]) for deployed in broken) <= 1


def test_one_source_is_too_few_to_judge_and_not_chance():
    table = trials(0).with_columns(speaker=pl.int_range(pl.len()) % 6)
    (breakdown,) = found(table, by="speaker", cluster="speaker", metrics="auc")["breakdowns"]
    assert breakdown["at_chance"] == []
    assert len(breakdown["too_few_sources"]) == 6


def test_the_risk_of_the_empirical_rule_is_computed():
    negatives = trials(0, negatives=100_000)
    assert point(negatives, max_fpr=1e-6)["risk"] == pytest.approx(0.905, abs=0.01)


@pytest.mark.parametrize(
    "derived",
    [
        pl.when(pl.col("score") <= 1)
        .then(pl.lit("low"))
        .when(pl.col("score") <= 2.5)
        .then(pl.lit("mid"))
        .otherwise(pl.lit("high")),
        pl.when((pl.col("score") > 2.5) == pl.col("label"))
        .then(pl.lit("ok"))
        .otherwise(pl.lit("no")),
    ],
)
def test_a_column_cut_from_the_score_breaks_no_cap(derived):
    table = trials(0).with_columns(remark=derived)
    assert point(table, threshold=3, max_fpr="1%")["verdict"] == "pass"


def test_a_group_far_above_all_others_still_breaks_the_cap():
    deployed = point(with_scanner(0, 12), threshold=3, cluster="none", max_fpr="5%")
    assert deployed["cause"] == "group"


def test_the_worst_verdict_on_one_threshold_is_said_first():
    text = str(lowfar.evaluate(trials(0), threshold=3, max_fpr="5%", max_fnr="5%"))
    assert text.split("\n\n")[1].startswith("FAIL: The 5% cap on misses")


def seeds(shift_of):
    runs = [trials(seed).with_columns(seed=seed, file=trials(0)["file"]) for seed in range(8)]
    return pl.concat(runs).with_columns(pl.col("score") + shift_of(pl.col("seed")))


def test_a_run_that_breaks_the_cap_is_named():
    deployed = point(seeds(lambda seed: 1.2 * (seed == 7)), threshold=3, max_fpr="2%")
    assert deployed["fpr"] < 0.02
    assert [breach["group"] for breach in deployed["breaches"]] == [{"seed": 7}]


def test_runs_shown_as_groups_each_get_their_own_threshold():
    points = found(seeds(lambda seed: 10 * seed), by="seed", max_fpr="5%")["operating_points"]
    assert len(points) == 8
    assert all(0.03 < one["fpr"] <= 0.05 for one in points)


def test_one_table_keeps_the_verdict_and_the_warning():
    options = {"rows": "metric", "metrics": "fpr", "max_fpr": "1%"}
    assert "FAIL" in str(lowfar.evaluate(trials(0), threshold=1, **options))
    assert "not_held_out" in [note["code"] for note in found(trials(0), **options)["notes"]]


def test_each_test_set_has_its_verdict_and_gate(tmp_path):
    table = trials(0)
    table.select("file", "label").write_csv(tmp_path / "easy.csv")
    hard = table.filter((pl.col("label") == 1) | (pl.col("score") > 1.5))
    hard.select("file", "label").write_csv(tmp_path / "hard.csv")
    keys = [tmp_path / "easy.csv", tmp_path / "hard.csv"]
    options = {"threshold": 2.5, "max_fpr": "2%", "require": "fpr<=2%"}
    evaluation = lowfar.evaluate(table.drop("label"), key=keys, **options)
    assert [gate["met"] for gate in evaluation.to_dict()["requirements"]] == [True, False]
    assert "FAIL" in str(evaluation)


def test_no_figure_of_sources_pools_test_sets(tmp_path):
    table = trials(0).with_columns(speaker=pl.int_range(pl.len()) % 50)
    keys = {"few": table.filter(pl.col("speaker") < 10), "all": table}
    for name, key in keys.items():
        key.drop("score").write_csv(tmp_path / f"{name}.csv")
    paths, scores = [tmp_path / f"{name}.csv" for name in keys], table.select("file", "score")
    together = found(scores, key=paths, threshold=2, cluster="speaker")
    for path, own in zip(paths, together["sources"], strict=True):
        (alone,) = found(scores, key=path, threshold=2, cluster="speaker")["sources"]
        assert own == alone | {"group": {"test_set": path.stem}}
    assert "few_sources" in [note["code"] for note in together["notes"]]


def test_a_trial_of_several_test_sets_counts_once_where_anything_is_fitted():
    table = trials(0)
    scores, key = table.drop("label"), table.drop("score")
    keys = [key, key.reverse().head(1500)]
    alone, together = (lowfar.threshold(scores, key=x) for x in (key, keys))
    assert (together.value, together.counts) == (alone.value, alone.counts)
    points = found(scores, key=keys, max_fpr="1%")["operating_points"]
    assert {point["threshold"] for point in points} == {alone.value}
    alone, together = (lowfar.calibrate(scores, key=x) for x in (key, keys))
    assert together.slopes == pytest.approx(alone.slopes)


@pytest.mark.parametrize("column", ["site", "seed"])
@pytest.mark.parametrize("by", [None, "site"])
def test_a_group_or_run_fails_a_test_set_as_it_does_alone(column, by):
    table = trials(0, negatives=6000).with_columns(site=pl.int_range(pl.len()) % 20)
    table = pl.concat(table.with_columns(seed=x) for x in range(3 if column == "seed" else 1))
    is_raised = (pl.col(column) == 1) & pl.col("file").str.contains(r"_\d{3}\.")
    table = table.with_columns(pl.col("score") + is_raised * 3)
    once = table.filter(pl.col("seed") == 0).select("file", "label", "site")
    keys = [once.filter(~pl.col("file").str.contains(r"_\d{3}\.")), once]
    scores = table.select("file", "score", *["seed"] * (column == "seed"))
    options = {"threshold": 3, "max_fpr": "2%", "by": by, "cluster": "none"}
    points = found(scores, key=keys, **options)["operating_points"]
    for key, point in zip(keys, points, strict=False):
        alone = found(scores, key=key, **options)["operating_points"][0]
        assert (point["verdict"], point["cause"]) == (alone["verdict"], alone["cause"])
        assert [x["rate"] for x in point["breaches"]] == [x["rate"] for x in alone["breaches"]]
    assert [bool(point["breaches"]) for point in points[:2]] == [False, True]


def test_a_speaker_who_chose_the_threshold_is_no_fair_test_in_another_test_set():
    tables = [trials(x).with_columns(speaker=pl.int_range(pl.len()) % 400) for x in (0, 1)]
    side = pl.when(pl.col("speaker") < 200).then(pl.lit("validation")).otherwise(pl.lit("test"))
    keys = [tables[0].with_columns(split=side), tables[1].with_columns(split=pl.lit("test"))]
    scores, keys = pl.concat(tables).select("file", "score"), [x.drop("score") for x in keys]
    points = found(scores, key=keys, max_fpr="10%", cluster="speaker")["operating_points"]
    assert points[1]["cause"] == "leak"
