"""The rules hold under names that no list foresaw."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import lowfar
from tests.refusal import refused

RANDOM = np.random.default_rng(0)
LABEL = RANDOM.permutation(np.arange(120) % 2)
POOR, GOOD = (RANDOM.normal(size=120) + shift * LABEL for shift in (0.7, 3))
AREAS = [roc_auc_score(LABEL, scores) for scores in (POOR, GOOD)]
FILES = [f"{at}.png" for at in range(120)]


def areas(table, **options):
    results = lowfar.evaluate(table, metrics="auc", **options).to_dict()["results"]
    return sorted(result["value"] for result in results if not result["group"])


def stacked(column, values, **ids):
    parts = zip(values, (POOR, GOOD), strict=True)
    return pl.concat(pl.DataFrame({**ids, "label": LABEL, "score": x, column: y}) for y, x in parts)


@pytest.mark.parametrize(
    ("column", "ids"),
    [
        ("algorithm", {"file": FILES}),
        ("type", {"file": FILES}),
        ("name", {"file": FILES}),
        ("检测模型", {}),
        ("model_path", {}),
        ("method", {}),
        ("flavour", {"video": RANDOM.choice(99_999, 120, replace=False)}),
        ("flavour", {"idx": np.arange(120)}),
    ],
)
def test_systems_are_kept_apart(column, ids):
    assert areas(stacked(column, "ab", **ids)) == pytest.approx(AREAS)


def test_the_same_labels_in_the_same_order_are_not_pooled():
    with refused("same_trials"):
        areas(stacked("flavour", "ab"))
    assert len(areas(stacked("flavour", "ab"), over="none")) == 1


def test_a_model_that_made_the_trials_is_a_condition():
    table = {"file": FILES, "label": LABEL, "score": POOR, "model": RANDOM.choice(list("xyz"), 120)}
    assert areas(table) == pytest.approx(AREAS[:1])


@pytest.mark.parametrize(
    ("names", "expected"), [(("resnet50", "resnet18"), AREAS), (("test", "train"), AREAS[:1])]
)
def test_the_files_of_a_folder(tmp_path, names, expected):
    for name, scores in zip(names, (POOR, GOOD), strict=True):
        pl.DataFrame({"label": LABEL, "score": scores}).write_csv(tmp_path / f"{name}.csv")
    assert areas(tmp_path) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("column", "values"),
    [("用途", ["测试用", "训练用"]), ("usage", ["holdout", "fit"]), ("is_train", "FT")],
)
def test_training_rows_are_left_out(column, values):
    assert areas(stacked(column, values)) == pytest.approx(AREAS[:1])


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("seen_in_training", "01"),
        ("是否用于训练", "否是"),
        ("partition", "20"),
        ("x", ["test", "a"]),
    ],
)
def test_a_doubtful_split_is_refused_with_the_test_rows_as_remedy(column, values):
    with refused("unknown_split") as error:
        areas(stacked(column, values))
    where = dict(error.value.remedies)["--where"]
    assert areas(stacked(column, values), where=where) == pytest.approx(AREAS[:1])


def test_training_folders_in_the_ids_are_refused():
    table = stacked("folder", ["data/test/a/", "data/train/a/"], file=FILES)
    table = table.select("label", "score", file=pl.col("folder") + pl.col("file"))
    with refused("split_in_names") as error:
        areas(table)
    assert areas(table, pattern=dict(error.value.remedies)["--pattern"]) == pytest.approx(AREAS[:1])


@pytest.mark.parametrize(
    ("column", "values"),
    [("source", ["human", "ai"]), ("payload", [0.0, 0.4]), ("备注", ["cover", "stego"])],
)
def test_the_truth_may_stand_under_a_name_of_another_kind(column, values):
    scores = (POOR + GOOD) / 2
    table = {"file": FILES, "label": (scores > 1) * 1, "score": scores}
    with refused("labels_or_verdicts"):
        areas(table | {column: np.array(values)[LABEL]})


def test_chinese_text_that_starts_with_a_hash_is_a_trial(tmp_path):
    texts = [f"{'# ' * (at % 50 == 7)}第{at}段" for at in range(120)]
    pl.DataFrame({"文本": texts, "标签": LABEL, "得分": POOR}).write_csv(tmp_path / "a.csv")
    assert areas(tmp_path / "a.csv") == pytest.approx(AREAS[:1])
