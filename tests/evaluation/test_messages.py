"""Errors and notes that no other test meets, each on the smallest input that causes it."""

import numpy as np
import polars as pl
import pytest

import lowfar
from tests.evaluation.protocols.tables import note_codes, trials
from tests.refusal import refused

PAD, SPEAKERS = trials(0, bonafide=3, spoof=0), trials(0, target=4, nontarget=0, spoof=1)
PLAIN = PAD.drop("attack").with_row_index("id")
BOTH = PLAIN.with_columns(
    decision=pl.when(pl.col("score") > 2).then(pl.lit("bonafide")).otherwise(pl.lit("spoof"))
)
ROW = pl.int_range(pl.len())
SRE = PLAIN.with_columns(
    phone_num_match=pl.when(ROW % 4 == 0).then(pl.lit("Y")).otherwise(pl.lit("N"))
)
VERIFIER = {"asv": SPEAKERS, "metrics": "min_tdcf_2021"}
FITTED = lowfar.calibrate(PLAIN.rename({"score": "old_score"}))


@pytest.mark.parametrize(
    ("codes", "table", "options"),
    [
        ({"low_tpr"}, PLAIN, {"metrics": ["tpr@0.1%", "fpr@1%"]}),
        (
            {"decisions_left_out"},
            BOTH,
            {"score": "score", "prediction": "decision", "metrics": "auc"},
        ),
        ({"other_system"}, PLAIN, {"calibration": FITTED, "score": "score"}),
        ({"folds_by_row"}, PLAIN.sort(ROW % 10), {"preset": "lfw"}),
        ({"equalised", "unscored_partition", "nist_priors"}, SRE, {"preset": "sre"}),
        (
            {"attack_column"},
            PAD.rename({"attack": "material"}),
            {"metrics": "bpcer10", "by": "material"},
        ),
        ({"verifier"}, PAD, VERIFIER),
        ({"paired"}, PLAIN.drop("id").with_columns(cover_id=ROW % 60), {"paired": True}),
        ({"not_broken_down"}, PLAIN.with_columns(algorithm="A" + (ROW % 50).cast(str)), {}),
    ],
)
def test_notes(codes, table, options):
    assert codes <= note_codes(table, cluster="none", **options)


@pytest.mark.parametrize(
    ("code", "table", "options"),
    [
        ("unknown_preset", PLAIN, {"preset": "sre99"}),
        ("reviews_need_volume", PLAIN, {"volume": 10, "prevalence": "1%", "max_reviews": 10}),
        ("threshold_of_decisions", BOTH.drop("score"), {"prediction": "decision", "rule": "eer"}),
        (
            "calibration_of_decisions",
            BOTH.drop("score"),
            {"prediction": "decision", "calibration": FITTED},
        ),
        (
            "no_folds",
            PLAIN,
            {"cross_validate": True, "validation": trials(1, bonafide=3, spoof=0).drop("attack")},
        ),
        ("useless_verifier", PAD, VERIFIER | {"asv": trials(0, target=4, nontarget=0, spoof=-50)}),
        (
            "label_absent",
            SPEAKERS.with_columns(weight=(pl.col("label") != "spoof") * 1.0),
            {"metrics": "min_adcf", "weight": "weight"},
        ),
    ],
)
def test_errors(code, table, options):
    with refused(code):
        lowfar.evaluate(table, cluster="none", **options)


def test_what_cannot_be_compared():
    with refused("no_paired_test"):
        lowfar.compare(
            PAD.with_columns(b=pl.col("score") + 1), score=["score", "b"], metrics="bpcer10"
        )
    with refused("scores_and_decisions"):
        lowfar.compare(BOTH, score="score", prediction="decision")
    halves = PLAIN.with_columns(
        a=pl.when(ROW % 2 == 0).then("score"), b=pl.when(ROW % 2 == 1).then("score")
    )
    with refused("no_common_trials"):
        lowfar.compare(halves.drop("score"), score=["a", "b"], missing="drop")
    found = lowfar.compare(halves.drop("b"), score=["a", "score"], missing="drop", cluster="none")
    assert "common_trials" in {note.code for note in found.notes}


def test_a_saved_filter_is_lifted_for_its_own_groups():
    table = PLAIN.with_columns(site=np.array(["north", "south"] * 70), split=pl.lit("test"))
    saved = lowfar.threshold(table, where="site=north", rule="eer", cluster="none")
    assert "fitted_on_test" in {note.code for note in saved.notes}
    assert "saved_filter_lifted" in note_codes(table, threshold=saved, by="site", cluster="none")


def test_thresholds_by_group_never_pool_test_sets(tmp_path):
    table = PLAIN.with_columns(site=np.array(["north", "south"] * 70))
    keys = [table.filter(half == ROW % 4 // 2).drop("score") for half in (0, 1)]
    options = {"threshold_by": "site", "rule": "eer", "cluster": "none"}
    found = lowfar.evaluate(table.select("id", "score"), key=keys, **options)
    assert all("test_set" in entry["group"] for entry in found.to_dict()["operating_points"])
    found.save(tmp_path / "report.html")
    assert "north" in (tmp_path / "report.html").read_text("utf-8")
