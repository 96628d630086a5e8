"""Columns without a role, and consecutive rows: tested once, and asked about."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chi2, rankdata

import lowfar
from tests.refusal import refused

N = 600
Y = np.arange(N) % 3 == 0


def table(effect=1.0, values=12, seed=0, **columns):
    rng = np.random.default_rng(seed)
    shot = rng.permutation(N) % values
    scores = rng.normal(size=N) + 2 * Y + effect * rng.normal(size=values)[shot]
    return pl.DataFrame({"label": Y, "score": scores.round(1), "shot": shot}).with_columns(
        **columns
    )


def asked(frame, **options):
    found = lowfar.evaluate(frame, metrics="auc", no_intervals=True, **options)
    return [name for question in found.questions for name in question.columns]


def numbers(entries):
    return [x for entry in entries for x in entry.values() if isinstance(x, float)]


def limits(record):
    entries = [*record["results"], *record["operating_points"]]
    return {x[key] for x in entries for key in x if key.endswith(("low", "high"))}


def test_values_are_given_for_all_rows_and_each_group_without_limits():
    frame = table(half=pl.int_range(N) % 2)
    found = lowfar.evaluate(frame, metrics="auc", by="half")
    record = found.to_dict()
    (question,) = record["questions"]
    assert (question["code"], question["columns"]) == ("open_columns", ["shot"])
    assert {"--cluster shot", "--by shot", "--cluster none"} <= set(question["choices"])
    assert limits(record) == {None}
    assert "cluster='shot'" in repr(found)
    expected = [
        (x["group"], x["value"])
        for by in ("half", "shot")
        for x in lowfar.evaluate(frame, metrics="auc", by=by, cluster="none").to_dict()["results"]
        if x["group"] or by == "half"
    ]
    assert [(x["group"], x["value"]) for x in record["results"]] == expected


def test_by_none_gives_the_pooled_row_alone_and_still_asks():
    found = lowfar.evaluate(table(), metrics="auc", by="none")
    assert [result["group"] for result in found.to_dict()["results"]] == [{}]
    assert "cluster='shot'" in repr(found)


def test_groups_of_one_class_are_not_shown_and_may_be_parts_of_a_trial():
    found = lowfar.evaluate(table().with_columns(shot=pl.col("shot") * 2 + pl.col("label")))
    assert "--per shot" in map(str, found.questions[0].choices)
    assert not any(result["group"] for result in found.to_dict()["results"])


def test_decisions_have_no_limits_either():
    decisions = table(prediction=pl.col("score") > 1).drop("score")
    for found in (
        lowfar.evaluate(table(), threshold=1),
        lowfar.evaluate(decisions, prediction="prediction"),
    ):
        assert found.questions
        assert limits(found.to_dict()) == {None}


@pytest.mark.parametrize(
    ("call", "options"),
    [
        (lowfar.threshold, {"max_fpr": "20%"}),
        (lowfar.evaluate, {"max_fpr": "20%"}),
        (lowfar.evaluate, {"require": "auc>=0.6"}),
        (lowfar.evaluate, {"validation": table(seed=1)}),
        (lowfar.compare, {"score": ["score", "other"]}),
    ],
)
def test_a_promise_stops_until_any_cluster_is_given(call, options):
    frame = table(other=pl.col("score") ** 3) if call is lowfar.compare else table()
    with refused("open_columns") as found:
        call(frame, **options)
    assert found.value.questions[0].columns == ("shot",)
    for answer in ("shot", "none"):
        assert call(frame, cluster=answer, **options).to_dict()


@pytest.mark.parametrize("seed", range(12))
def test_it_asks_where_the_formula_says(seed):
    values = 5
    frame = table(0, seed=seed).sort("label").with_columns(shot=pl.int_range(N) % values)
    frame = frame.with_columns(pl.col("score") + 0.15 * pl.col("shot"))
    is_found = False
    for (label,), rows in frame.group_by("label"):
        ranks = rankdata(rows["score"] * (-1 if label else 1))
        savage, shot = -np.log(1 - ranks / (len(rows) + 1)), rows["shot"].to_numpy()
        for own in (savage, np.maximum(savage - 1, 0)):
            groups = [own[shot == value] for value in range(values)]
            h = sum(len(x) * (x.mean() - own.mean()) ** 2 for x in groups) / own.var(ddof=1)
            is_found |= chi2.sf(h, values - 1) < 0.001 / 4
    assert bool(asked(frame)) == is_found


def test_sources_that_differ_only_in_spread_are_asked_about():
    shot, labels = np.arange(4000) % 40, np.arange(4000) >= 3600
    for seed in range(5):
        scores = np.random.default_rng(seed).normal(2 * labels, 1 + shot % 2 / 2)
        assert asked({"label": labels, "score": scores, "shot": shot}) == ["shot"]


@settings(max_examples=15)
@given(st.integers(0, 999), st.sampled_from([0, 0.25, 0.4, 1]), st.sampled_from([2, 12, 60]))
def test_names_of_values_and_orders_of_rows_and_columns_change_nothing(seed, effect, values):
    frame = table(effect, values, seed, twin=pl.col("shot") + 1, half=pl.int_range(N) % 2)
    rng = np.random.default_rng(seed)
    words = ["train", "test", "WOW", "resnet50", "iPhone 6", "1.10", "id10270", "验证集", "seed1"]
    names = [*rng.permutation(words), *(f"x{n}" for n in rng.permutation(values))]
    changed = frame.with_columns(shot=np.array(names)[frame["shot"]])
    changed = changed[rng.permutation(N)].select(rng.permutation(frame.columns).tolist())

    def outcome(rows):
        record = lowfar.evaluate(rows, metrics=["auc", "eer"]).to_dict()
        figures = [repr((x["metric"], x["value"], x["low"], x["high"])) for x in record["results"]]
        return sorted(figures), record["questions"]

    assert outcome(changed) == outcome(frame)


def test_what_follows_from_the_score_or_measures_something_is_skipped():
    exact = np.random.default_rng(0).normal(size=N) + 2 * Y
    frame = pl.DataFrame({"label": Y, "score": exact.round(1), "wrong": (exact > 1) != Y})
    assert not asked(frame.with_columns(height=exact / 3, band=pl.Series(exact // 0.5)))


def test_errors_that_all_have_one_value_are_not_taken_for_a_cut():
    shot = np.arange(N) % 10
    scores = np.where(Y, 1, (shot == 1) * np.random.default_rng(0).random(N))
    assert asked({"label": Y, "score": scores, "shot": shot}) == ["shot"]


def test_what_is_declared_explains_a_column():
    frame = table(copy=pl.col("shot") * 2)
    assert asked(frame) == ["copy", "shot"]
    assert not asked(frame, by="shot")


def test_known_sources_explain_their_own_attributes_and_no_more():
    frame = table(values=60, age=pl.col("shot") % 4).rename({"shot": "speaker"})
    assert not asked(frame)
    for column in (pl.col("speaker") % 2, pl.int_range(N) // 7 % 2):
        shifted = frame.with_columns(regime=column, score=pl.col("score") + 3 * column).drop("age")
        (question,) = lowfar.evaluate(shifted, metrics="auc").questions
        assert question.columns == ("regime",)
        assert "--cluster speaker" in map(str, question.choices)
        assert "--cluster none" not in map(str, question.choices)


def test_consecutive_rows_are_asked_about_before_a_promise_unless_sorted_by_score():
    frame = table().sort("shot", maintain_order=True).drop("shot")
    assert not asked(frame)
    with refused("serial_rows") as found:
        lowfar.threshold(frame, max_fpr="20%")
    assert found.value.remedies == [("--block", "N"), ("--cluster", "none")]
    independent = lowfar.threshold(frame, max_fpr="20%", cluster="none").value
    for rows in (frame.sort("score"), frame.sample(N, shuffle=True, seed=0)):
        assert lowfar.threshold(rows, max_fpr="20%").value == independent


def test_a_sorted_file_beside_an_unsorted_one_is_not_asked_about():
    test, validation = (table(0).drop("shot").sample(N, shuffle=True, seed=x) for x in (0, 1))
    validation = validation.with_columns(pl.col("score") + 0.01)
    assert not lowfar.evaluate(test.sort("score"), validation=validation).questions


def test_rows_may_be_sorted_by_the_scores_of_any_system():
    frame = table(0).drop("shot").with_columns(other=pl.col("score") + pl.int_range(N) % 7 / 9)
    for rows in (frame, frame.sort("other")):
        assert lowfar.compare(rows, score=["score", "other"]).comparisons


def test_blocks_are_sources():
    frame = table().sort("shot", maintain_order=True).with_columns(shot=pl.int_range(N) // 35 + 10)
    blocked, named = (
        lowfar.evaluate(frame, max_fpr="20%", by="none", **options).to_dict()
        for options in ({"block": 35}, {"cluster": "shot"})
    )
    for key in ("results", "operating_points"):
        assert numbers(blocked[key]) == pytest.approx(numbers(named[key]))
    with refused("conflicting_options"):
        lowfar.evaluate(frame, block=5, cluster="shot")
    with refused("bad_whole_number"):
        lowfar.evaluate(frame, block=0)


def test_counts_give_the_intervals_and_thresholds_of_the_full_list():
    rows = table(0).drop("shot")
    counted = rows.group_by("label", "score").len("how_many").sort("how_many", "score")
    counted.extend(counted.head(1).with_columns(pl.col("score") + 99, pl.col("how_many") * 0))
    options = {"max_fpr": "5%"}
    found, expected = (
        lowfar.evaluate(counted, count="how_many", **options),
        lowfar.evaluate(rows, **options),
    )
    for key in ("results", "operating_points"):
        assert found.to_dict()[key] == expected.to_dict()[key]
    assert lowfar.threshold(counted, count="how_many").value == lowfar.threshold(rows).value


@pytest.mark.parametrize(
    ("count", "code"),
    [(0.5, "bad_count"), (-1, "bad_count"), (None, "bad_count"), (1e12, "bad_count")],
)
def test_bad_counts(count, code):
    with refused(code):
        lowfar.evaluate({"label": [0, 1, 1], "score": [1, 2, 3], "n": [1.0, 2.0, count]}, count="n")


rows_of_a_class = st.lists(st.tuples(*[st.integers(0, 3)] * 4), min_size=1, max_size=10)


@settings(max_examples=30)
@given(rows_of_a_class, rows_of_a_class, st.sampled_from(["none", "w"]))
def test_tiny_tables_get_an_answer_or_a_message(positives, negatives, weight):
    columns = ["a", "b", "w", "shot"]
    frame = pl.DataFrame(positives + negatives, columns, orient="row").with_columns(
        pl.col("a", "b") / 3, label=pl.int_range(pl.len()) < len(positives)
    )
    options = {"weight": weight, "higher_means": "positive"}
    for call, score in [
        (lowfar.evaluate, "a"),
        (lowfar.compare, ["a", "b"]),
        (lowfar.threshold, "a"),
    ]:
        try:
            assert call(frame, score=score, **options).to_dict()
        except lowfar.InputError as error:
            assert str(error)  # noqa: PT017
