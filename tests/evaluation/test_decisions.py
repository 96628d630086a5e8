import numpy as np
import polars as pl
import pytest

import lowfar
from tests.refusal import refused


def points(*tables, **options):
    found = lowfar.evaluate(*tables, by="none", **options).to_dict()
    return [point for point in found["operating_points"] if not point["group"]]


def ladder(size, offset=0.0):
    """Negatives spread evenly below 1, and ten positives above."""
    scores = np.append(np.arange(size) / size + offset, np.arange(2, 12))
    return pl.DataFrame({"label": np.repeat([0, 1], [size, 10]), "score": scores})


def test_thresholds_come_from_validation_and_are_judged_on_test(stego):
    validation, test = stego.filter(split="val"), stego.filter(split="test")
    chosen = lowfar.threshold(validation, max_fpr=0.05)
    junk = test.with_columns(split=pl.lit("train"), score=9.0)
    (point,) = points(pl.concat([stego, junk]), max_fpr=0.05)
    assert (point["rule"], point["chosen_on"]) == ("certified", "validation")
    assert point["threshold"] == chosen.value == lowfar.threshold(stego, max_fpr=0.05).value
    assert point["fp"] == (test.filter(label="cover")["score"] >= chosen.value).sum()
    assert points(test, validation=validation, max_fpr=0.05) == [point]


@pytest.mark.parametrize(
    ("threshold", "verdict"), [(0.999, "pass"), (0.99, "insufficient"), (0.9, "fail")]
)
def test_verdicts(threshold, verdict):
    assert points(ladder(2000), threshold=threshold, max_fpr=0.01)[0]["verdict"] == verdict


def test_a_cap_on_misses_is_judged_by_misses():
    (point,) = points(ladder(2000), threshold=9, max_fnr=0.1)
    assert (point["max_fnr"], point["fn"], point["verdict"]) == (0.1, 7, "fail")


def test_no_pass_on_the_data_that_chose_the_threshold(tmp_path):
    data, path = ladder(2000), tmp_path / "threshold.json"
    lowfar.threshold(data, rule="empirical").save(path)
    for options in (
        {"rule": "empirical"},
        {"threshold": path},
        {"validation": data.reverse(), "rule": "empirical"},
    ):
        (point,) = points(data, **options)
        assert point["fpr_high"] < 0.01
        assert (point["chosen_on"], point["verdict"]) == ("evaluated", "insufficient")
    assert points(ladder(2000, 0.00101), threshold=path)[0]["verdict"] == "pass"


def test_an_uncertifiable_cap_falls_back_and_says_so(stego):
    (point,) = points(stego, max_fpr="0.1%")
    assert point["rule"] == "empirical"
    assert (point["sources_needed"], point["sources_available"]) == (2995, 600)
    assert "threshold is empirical" in str(lowfar.evaluate(stego, max_fpr="0.1%"))


def test_a_saved_threshold_brings_its_direction():
    distances = ladder(1000).with_columns(-pl.col("score"))
    chosen = lowfar.threshold(distances, higher_means="negative")
    assert points(distances, threshold=chosen)[0]["tp"] == 10
    for contradiction in ({"higher_means": "positive"}, {"positive": 0}):
        with pytest.raises(lowfar.InputError) as error:
            points(distances, threshold=chosen, **contradiction)
        assert error.value.remedies


def test_the_daily_cost():
    (point,) = points(ladder(1000), threshold=0.99, prevalence="0.1%", volume=1e6)
    assert (point["tpr"], point["fpr"]) == (1, 0.01)
    assert point["false_alarms_per_day"] == pytest.approx(9990)
    assert point["false_alarms_per_day_high"] == pytest.approx(999_000 * point["fpr_high"])
    assert point["misses_per_day_high"] == pytest.approx(1000 * (1 - point["tpr_low"]))
    assert point["reviews_per_day"] == pytest.approx(10_990)
    assert point["deployed_precision"] == pytest.approx(1000 / 10_990)
    assert point["deployed_precision_low"] < 1000 / 10_990 < point["deployed_precision_high"]


def test_the_cost_table_reads_both_ways():
    caps = [(x["max_fpr"], x["max_fnr"]) for x in points(ladder(1000), prevalence=0.01)]
    assert caps == [(0.01, None), (0.001, None), (None, 0.1)]


@pytest.mark.parametrize(
    ("condition", "options", "cause"),
    [
        ("tpr@5%>=0.5", {}, None),
        ("eer < 40%", {}, None),
        ("tpr@5%>=0.9", {}, "interval"),
        ("tpr@0.1%>=0", {}, "unresolved"),
        ("precision>=0", {"threshold": "inf"}, "undefined"),
        ("fpr<=0.5", {"max_fpr": 0.01}, "not_held_out"),
    ],
)
def test_gates(condition, options, cause):
    evaluation = lowfar.evaluate(ladder(1000), require=condition, **options)
    assert evaluation.to_dict()["requirements"][0]["cause"] == cause
    assert evaluation.requirements_met == (cause is None)


def test_outcomes(tmp_path):
    table = pl.DataFrame(
        {"id": ["=A1", "b", "c", "d"], "label": [1, 1, 0, 0], "score": [-1, 3, 1, 4]}
    )
    lowfar.evaluate(table, threshold=1, higher_means="negative", outcomes=tmp_path / "o.csv")
    assert pl.read_csv(tmp_path / "o.csv").select("id", "score", "outcome").rows() == [
        ("'=A1", -1, "TP"),
        ("b", 3, "FN"),
        ("c", 1, "FP"),
        ("d", 4, "TN"),
    ]


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"volume": 100}, "volume_alone"),
        ({"max_reviews": 100}, "reviews_need_volume"),
        ({"prevalence": 0.1, "volume": -1}, "bad_amount"),
        ({"max_fpr": 5}, "bad_rate"),
        ({"seed": -1}, "bad_whole_number"),
        ({"missing": "keep"}, "unknown_choice"),
        ({"threshold": "0,5"}, "bad_threshold"),
        ({"threshold": 1, "rule": "eer"}, "conflicting_options"),
        ({"metrics": "precision"}, "metric_needs_threshold"),
        ({"require": "eer"}, "bad_requirement"),
        ({"require": "eer<5"}, "limit_out_of_range"),
        ({"metrix": "eer"}, "unknown_option"),
        ({"max_fpr": 0.1, "max_far": 0.2}, "repeated_option"),
    ],
)
def test_bad_options(options, code):
    with refused(code):
        lowfar.evaluate(ladder(10), **options)


@pytest.mark.parametrize("call", [lowfar.evaluate, lowfar.threshold, lowfar.calibrate])
def test_reversed_scores_are_refused_and_never_flipped(call):
    with refused("scores_reversed"):
        call(ladder(1000).with_columns(-pl.col("score")))


def test_a_detector_at_chance_is_not_called_reversed():
    table = pl.DataFrame({"label": [1, 0, 1, 0, 1, 0, 1, 0], "score": range(8)})
    assert lowfar.evaluate(table, metrics="auc").to_dict()["results"][0]["value"] == 0.375


def test_unscored_positives_never_meet_a_cap_on_misses():
    gaps = ladder(100).with_columns(pl.when(pl.col("score") < 8).then("score"))
    for call in (lowfar.evaluate, lowfar.threshold):
        with refused("unscored_break_cap"):
            call(gaps, missing="reject", max_fnr=0.1, rule="empirical")


def test_reversed_validation_data_is_refused():
    with refused("scores_reversed"):
        points(ladder(100), validation=ladder(100).with_columns(label=1 - pl.col("label")))


def test_a_certificate_is_for_its_own_cap_only():
    chosen = lowfar.threshold(ladder(1000), max_fpr=0.05)
    found = points(ladder(900), threshold=chosen, max_fpr=[0.05, 0.001])
    assert [point["rule"] for point in found] == ["certified", "given"]


def test_systems_with_gaps_are_compared_on_the_same_trials():
    table = ladder(100).with_columns(
        other=pl.when(pl.col("score") < 0.5).then("score").when(label=1).then(0.4)
    )
    found = lowfar.compare(table, score=["score", "other"], missing="drop", metrics="auc").to_dict()
    first, second = found["results"]
    assert first["negatives"] == second["negatives"] == 50
    assert found["comparisons"][0]["difference"] == first["value"] - second["value"]


def test_a_far_at_a_low_tpr_is_explained():
    assert "write fpr@99%" in str(lowfar.evaluate(ladder(100), metrics="far@1%"))
