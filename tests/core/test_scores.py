import inspect
import math
from decimal import Decimal
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import lowfar
from lowfar import Confusion, InputError, Scores, auc, tpr_at
from lowfar.core.sorting import sort_with_order

LABELS, VALUES = [1, 0, 1, 0], [0.9, 0.7, 0.6, 0.2]
PAIRS = (
    "1/0 1/-1 1.0/0.0 True/false STEGO/Cover stego/clean target/nontarget tgt/imp "
    "genuine/impostor bonafide/spoof 载密/干净 载密/载体"
)


@pytest.mark.parametrize(
    "wrap",
    [
        tuple,
        np.array,
        pd.Series,
        pl.Series,
        pd.DataFrame,
        pl.DataFrame,
        lambda values: pd.Series(values).convert_dtypes(),
        lambda values: pd.Series(values, dtype="category"),
        lambda values: np.array(values, dtype=object),
        lambda values: np.array(values)[:, None],
        lambda values: [Decimal(str(value)) for value in values],
    ],
)
def test_containers(wrap):
    assert auc(Scores.from_labels(wrap(LABELS), wrap(VALUES))) == 0.75


@pytest.mark.parametrize("pair", PAIRS.split())
@pytest.mark.parametrize("wrap", [list, pd.Series, pl.Series])
def test_known_pairs(pair, wrap):
    positive, negative = pair.split("/")
    assert auc(Scores.from_labels(wrap([positive, negative] * 2), VALUES)) == 0.75
    assert auc(Scores.from_labels(wrap([negative, positive] * 2), VALUES)) == 0.25


def test_named_classes():
    assert auc(Scores.from_labels(["b", "a", "B ", "a"], VALUES, positive="b")) == 0.75
    assert auc(Scores.from_labels(LABELS, VALUES, positive=0)) == 0.25
    assert auc(Scores.from_labels([True, False] * 2, VALUES, positive=False)) == 0.25
    assert auc(Scores.from_labels([1, 2, 1, 3], VALUES, positive=1, negative=2)) == 0.5


@pytest.mark.parametrize(
    ("labels", "values", "options", "message"),
    [
        (LABELS, [1, math.nan, 2, math.nan], {}, "NaN in 2 rows, first at index 1"),
        (LABELS, [1, math.nan, 2, 3], {"weights": [1] * 4}, "NaN in 1 row, first at index 1"),
        (LABELS, [1, 2, None, 3], {}, "missing or not numbers in 1 row, first at index 2"),
        (LABELS, pl.Series([1, 2, None, 3]), {}, "first at index 2"),
        (LABELS, np.ma.array(VALUES, mask=[0, 1, 0, 0]), {}, "masked in 1 row"),
        (LABELS, list("abcd"), {}, "real numbers"),
        (LABELS, [2**60 + 1, 0.5, 1, 2], {}, "exact"),
        (LABELS, np.ones((4, 2)), {}, r"shape is \(4, 2\)"),
        (LABELS, VALUES[:3], {}, "4 trials, but 3 scores"),
        (VALUES, LABELS, {}, "look like scores"),
        (LABELS, [np.ones(3), np.ones(1)], {}, "Accumulator"),
        ([1, 0, 2, 0], VALUES, {}, "3 different labels"),
        ([1, 0, 2, 0], VALUES, {"positive": 1}, "3 different labels"),
        ([1, 2, 1, 2], VALUES, {}, "--positive"),
        (LABELS, VALUES, {"positive": "stego"}, "'stego' is not in"),
        ([1, 0, math.nan, 0], VALUES, {}, "missing in 1 row, first at index 2"),
        ([1, 1, math.nan, 1], VALUES, {"positive": 1}, "missing in 1 row"),
        (["a", "", "a", ""], VALUES, {"positive": "a"}, "missing in 2 rows"),
        (pd.Series(["a", None, "a", "a"], dtype="string"), VALUES, {"positive": "a"}, "missing"),
        (LABELS, VALUES, {"weights": [1, 1, -1, 1]}, "negative in 1 row, first at index 2"),
        (LABELS, VALUES, {"weights": [1, math.inf, 1, 1]}, "NaN or infinite"),
        (LABELS, VALUES, {"weights": [1, 0, 1, 0]}, "no negative trials"),
        (LABELS, VALUES, {"clusters": [1, 2]}, "but 2 cluster ids"),
        (LABELS, VALUES, {"higher_means": "up"}, "'positive' or 'negative'"),
        ([0, 0, 0, 0], VALUES, {}, "no positive trials"),
        ([], [], {}, "no positive trials"),
    ],
)
def test_bad_input(labels, values, options, message):
    with pytest.raises(InputError, match=message):
        auc(Scores.from_labels(labels, values, **options))


@pytest.mark.parametrize("row", [0, 99_999, 199_999])
def test_one_bad_row_among_many(row):
    labels, values = np.arange(200_000) // 150_000, np.linspace(0, 1, 200_000)
    with pytest.raises(InputError, match="3 different labels"):
        Scores.from_labels(np.where(np.arange(200_000) == row, 2, labels), values)
    values[row] = np.nan
    with pytest.raises(InputError, match=f"first at index {row}"):
        Scores.from_labels(labels, values)


def test_input_is_neither_changed_nor_kept():
    positives = np.array([3.0, 1.0])
    scores = Scores(positives=positives, negatives=[2.0])
    assert positives.tolist() == [3, 1]
    positives[:] = 0
    assert auc(scores) == 0.5


@given(
    st.sampled_from(["f4", "f8", "i4", "i8", "u8"]),
    st.sampled_from(["positive", "negative"]),
    st.one_of(st.floats(allow_nan=False), st.integers(), st.sampled_from([0.7, 2**63 - 1, 6.5])),
)
def test_thresholds_compare_exactly(dtype, direction, threshold):
    if dtype[0] == "f":
        values = np.array([-np.inf, -1e30, 0, 0.7, 7, 2.0**63, np.inf], dtype)
    else:
        values = np.array([np.iinfo(dtype).min, 0, 6, 7, np.iinfo(dtype).max], dtype)
    flagged = [
        v >= threshold if direction == "positive" else v <= threshold for v in values.tolist()
    ]
    assert Scores(negatives=values, higher_means=direction).at(threshold).fp == sum(flagged)


def test_flagging_nothing():
    scores = Scores(positives=[math.inf, 1], negatives=[math.inf])
    assert scores.at("inf") == Confusion(tp=1, fp=1, fn=1, tn=0)
    assert scores.at("none") == scores.at(None) == Confusion(tp=0, fp=0, fn=2, tn=1)
    assert tpr_at(scores, fpr=0) == 0
    with pytest.raises(InputError, match="A threshold must be"):
        scores.at(math.nan)


def test_classes_of_different_types_are_not_rounded():
    assert auc(Scores(positives=np.float32([0.1]), negatives=[0.1])) == 1
    with pytest.raises(InputError, match="same type"):
        Scores(positives=[2**60 + 1], negatives=[2.0**60])


@pytest.mark.parametrize("dtype", ["f4", "f8", "i8"])
def test_sort_with_order_separates_neighbouring_values(dtype):
    steps = np.random.default_rng(0).integers(-3000, 3000, size=10_000)
    values = (steps + 2**62 if dtype == "i8" else np.sign(steps) + steps * 2.0**-52).astype(dtype)
    ordered, order = sort_with_order(values)
    assert order.tolist() == values.argsort(kind="stable").tolist()
    assert ordered.tolist() == sorted(values.tolist())


@pytest.mark.parametrize("size", [50, 5000, 300_000])
def test_sorting_some_rows(size):
    rng = np.random.default_rng(size)
    values, rows = rng.normal(size=size).round(2), (rng.random(size) < 0.7).nonzero()[0]
    ordered, order = sort_with_order(values, rows)
    assert np.array_equal(order, rows[values[rows].argsort(kind="stable")])
    assert np.array_equal(ordered, values[order])


@pytest.mark.parametrize("size", [3000, 150_000])
@pytest.mark.parametrize("decimals", [0, 2, 5, 15])
@pytest.mark.parametrize("share", [0.05, 0.9])
def test_sorted_and_tied_input_counts_every_pair(size, decimals, share):
    rng = np.random.default_rng(decimals)
    labels = rng.random(size) < share
    values = (rng.normal(size=size) + labels).round(decimals)
    pairs = labels.sum() * (~labels).sum()
    expected = stats.mannwhitneyu(values[labels], values[~labels]).statistic / pairs
    rising = values.argsort()
    for order in (rising, rising[::-1], np.roll(rising, 1), slice(None)):
        assert auc(Scores.from_labels(labels[order], values[order])) == expected
        flipped = Scores.from_labels(labels[order], -values[order], higher_means="negative")
        assert auc(flipped) == expected
        assert np.array_equal(flipped.negatives.values, np.sort(values[~labels]))


@pytest.mark.parametrize(
    "wrap",
    [
        list,
        np.array,
        pl.Series,
        lambda labels: pl.Series(labels, dtype=pl.Categorical),
        lambda labels: pd.Series(labels, index=range(len(labels), 0, -1)),
        *(partial(pd.Series, dtype=dtype) for dtype in (object, "string", "category")),
    ],
)
@pytest.mark.parametrize("row", [0, 1, 4, 99])
def test_one_stray_text_label(wrap, row):
    labels, values = ["cover", "cover", "cover", "cover", "stego"] * 20, [0, 0, 0, 0, 1] * 20
    assert Scores.from_labels(wrap(labels), values).at(1) == Confusion(tp=20, fp=0, fn=0, tn=80)
    for stray, message in (("other", "3 different"), ("", "missing"), (None, "missing")):
        labels[row] = stray
        with pytest.raises(InputError, match=message):
            Scores.from_labels(wrap(labels), values)


def test_a_list_is_not_narrowed_to_its_first_type():
    assert Scores(negatives=[1, 1.5, 300, -1]).negatives.values.tolist() == [-1, 1, 1.5, 300]
    above = np.nextafter(np.longdouble(1), np.longdouble(2))
    assert auc(Scores.from_labels([0, 1], [1.0, above])) == 1
    with pytest.raises(InputError, match="exact"):
        Scores(negatives=[0.5, 2**60 + 1])


@pytest.mark.parametrize(
    "function",
    [
        function
        for function in (getattr(lowfar, name) for name in lowfar.__all__)
        if inspect.isfunction(function) and "scores" in inspect.signature(function).parameters
    ],
)
def test_arrays_in_place_of_scores_are_explained(function):
    with pytest.raises(InputError, match=r"Scores\.from_labels"):
        function(LABELS, VALUES)
