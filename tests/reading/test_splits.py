"""Training rows are left out, and what validation and test rows share is reported."""

import numpy as np
import polars as pl
import pytest

from tests.reading.tables import AT, FILES, FIRST, NOISE, WEAK, N, Y, auc, csv, table
from tests.refusal import refused

SIDES = np.where(FIRST, "Val", "test")


@pytest.mark.parametrize(
    ("name", "train", "test"),
    [
        ("split", "train-clean-100", "test-other"),
        ("data_split", "Training", "Holdout"),
        ("用途", "训练集", "测试集"),
        ("is_train", True, False),
        ("in_test_set", 0, 1),
        ("isTest", None, 1),
        ("是否用于训练", "是", "否"),
        ("subset", "progress", "eval"),
        *((name, "train", "test") for name in ("set", "partition", "fold", "dataset")),
        ("source", "train", "test"),
        ("run", "train", "test"),
    ],
)
def test_only_test_rows_are_evaluated(read, name, train, test):
    content = table(**{name: [train if is_first else test for is_first in FIRST]})
    found = read(content)
    assert (found.pooled, found.notes[0]) == ({"score": auc(WEAK, ~FIRST)}, "split_unused")
    assert read(content, split="none").pooled == {"score": auc(WEAK)}
    if train is not None:
        assert read(content, where={name: train}).pooled == {"score": auc(WEAK, FIRST)}


def test_a_subset_that_says_neither_train_nor_test_is_open(read):
    assert read(table(subset=np.where(FIRST, "easy", "hard"))).roles["subset"] == "unused"
    assert read(table(is_valid=AT > 3)).sizes == (N / 2, N / 2)


def test_sources_that_are_named_after_their_split_stay_sources(read):
    names = np.array(["train_1", "train_2", "test_1"])[AT % 3]
    assert read(table(source=names)).roles["source"] == "source"


def test_validation_rows(read):
    for options, content in ({}, table(split=SIDES)), ({"split": "x"}, table(x=SIDES)):
        found = read(content, **options)
        assert found.pooled == {"score": auc(WEAK, ~FIRST)}
        assert found["validation"] == {"positives": N / 4, "negatives": N / 4}
    assert read(table(split=SIDES), where="split=test")["validation"] is None


def test_a_split_in_the_ids_takes_a_pattern(read):
    content = table(file=[f"{'train' if x else 'test'}/{at}.png" for at, x in enumerate(FIRST)])
    assert read(content, pattern="{split}/*").pooled == {"score": auc(WEAK, ~FIRST)}


def test_leaks(read):
    assert "leak" not in read(table(split=SIDES, file=FILES, speaker=AT // 10)).notes
    for columns in (
        {"file": FILES[: N // 2] * 2},
        {"speaker": AT // 8},
        {"score": [*WEAK[FIRST]] * 2},
    ):
        assert "leak" in read(table(split=SIDES, **columns), cluster="none").notes


@pytest.mark.parametrize("decimals", [0, 1, 3])
def test_scores_that_coincide_are_no_leak(read, decimals):
    rows, random = np.arange(4000), np.random.default_rng(decimals)
    scores, sides = random.normal(size=4000).round(decimals), np.where(rows < 2000, "dev", "test")
    content = pl.DataFrame({"id": rows % 2000, "label": rows % 2, "score": scores + rows % 2})
    assert "leak" not in read(content.with_columns(split=sides)).notes


def test_a_validation_file(read):
    found = read(csv(label=Y, ws=WEAK), validation=csv(y=Y, WS=NOISE + Y / 2))
    assert (found.pooled, found["validation"]["negatives"]) == ({"ws": auc(WEAK)}, N / 2)
    with refused("unlike_scores"):
        read(csv(label=Y, ws=WEAK), validation=csv(label=Y, spa=WEAK))


def test_one_key_serves_validation_and_test(read):
    key = "a 1\nb 0\nc 0\nd 0\n"
    found = read("a 0.9\nb 0.1\n", validation="d 0.3\nc 0.2\n", key=key)
    assert (found.sizes, found["validation"]) == ((1, 1), {"positives": 0, "negatives": 2})
    with refused("unscored_trials"):
        read("a 0.9\nb 0.1\n", validation="c 0.2\n", key=key)


def test_no_test_row_is_left(read):
    with refused("no_test_trial"):
        read(table(split=SIDES, score=np.where(FIRST, WEAK, np.nan)), missing="drop")


@pytest.mark.parametrize(
    "form", ["{}/{}.png", "/data/{}/images/{}.png", "D:\\data\\{}\\a\\b\\{}.png"]
)
@pytest.mark.parametrize(("train", "test"), [("train", "test"), ("训练集", "测试集")])
def test_training_rows_that_only_their_folder_marks_are_asked_about(read, form, train, test):
    content = table(file=[form.format(train if FIRST[at] else test, at) for at in AT])
    with refused("training_ids") as found:
        read(content)
    pattern = found.value.questions[0].choices[0].value
    assert read(content, pattern=pattern).pooled == {"score": auc(WEAK, ~FIRST)}
    assert read(content, split="none").pooled == {"score": auc(WEAK)}


def test_a_folder_that_all_ids_share_is_no_split(read):
    content = table(file=[f"train/{at}.png" for at in AT])
    assert read(content).pooled == {"score": auc(WEAK)}
