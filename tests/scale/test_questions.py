"""A streamed table is asked what the loaded one is asked."""

import numpy as np
import polars as pl
import pytest

import lowfar
from lowfar.evaluation import asking
from lowfar.reading.formats import parquet
from lowfar.reading.open_columns import savage
from lowfar.scale.tables import passes, piecewise_sums, table_stream
from tests.refusal import refused
from tests.scale.alike import nearly, results

ROW = pl.int_range(pl.len())


def shifted_by(table, values, spread=1.0):
    """With a column ``batch`` of so many values, each of which shifts its scores."""
    random = np.random.default_rng(1)
    batch = random.integers(values, size=len(table))
    shifts = spread * random.normal(size=values)[batch]
    return table.with_columns(batch=batch, score=pl.col("score") + shifts)


def questions(*tables, **options):
    return lowfar.evaluate(*tables, metrics="auc", **options).to_dict()["questions"]


@pytest.mark.parametrize("spread", [0, 1])
@pytest.mark.parametrize("values", [4, 100, 1500])
def test_an_open_column(trials, in_parts, monkeypatch, values, spread):
    monkeypatch.setattr(piecewise_sums, "MOST_SUMS", 800)
    folder = in_parts(shifted_by(trials(), values, spread), [2500], "csv")
    streamed, loaded = (questions(folder, stream=x) for x in (True, False))
    assert [x["columns"] for x in streamed] == [["batch"]] * spread
    assert streamed == loaded


def test_the_values_of_the_strongest_column_are_given_meanwhile(trials, in_parts):
    folder = in_parts(shifted_by(trials(), 4), [2500])
    streamed, loaded = (results(folder, stream=x, metrics="eer") for x in (True, False))
    assert streamed == nearly(loaded)
    assert "/questions/0/code" in streamed


@pytest.mark.parametrize("spread", [0, 1])
def test_beside_sources_and_a_key(trials, in_parts, spread):
    table = shifted_by(trials(), 100, spread).with_columns(id=ROW, speaker=ROW % 30)
    scores = in_parts(table["id", "score"].reverse())
    key = in_parts(table.drop("score"), name="key")
    streamed, loaded = (questions(scores, key=key, stream=x) for x in (True, False))
    assert (len(streamed), streamed) == (spread, loaded)


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize("keyed", [False, True])
def test_serial_rows_stop_a_promise(trials, in_parts, stream, keyed):
    shifts = np.random.default_rng(1).normal(size=600).repeat(10)
    table = trials().with_columns(pl.col("score") + shifts, id=ROW).drop("site")

    def threshold(rows, name):
        key = in_parts(rows.drop("score"), name=f"{name} key") if keyed else ()
        scores = in_parts(rows["id", "score"].reverse() if keyed else rows, name=name)
        return lowfar.threshold(scores, key=key, max_fpr=0.1, stream=stream)

    with refused("serial_rows"):
        threshold(table, "serial")
    assert threshold(table.sample(fraction=1, shuffle=True, seed=0), "shuffled").counts.fp > 0


@pytest.mark.parametrize("offset", [-9, 0, 1e9])
@pytest.mark.parametrize("spread", [0, 0.1])
def test_a_large_class_is_asked_about_without_a_sort(trials, monkeypatch, offset, spread):
    table = shifted_by(trials(20_000, share=0.5), 20, spread).with_columns(pl.col("score") + offset)
    expected = questions(table)
    monkeypatch.setattr(savage, "MOST_SORTED", 1000)
    assert len(expected) == bool(spread)
    assert questions(table) == questions(table, stream=True) == expected


@pytest.mark.parametrize("stream", [False, True])
def test_a_column_that_is_cut_within_one_level_is_not_asked_about(in_parts, monkeypatch, stream):
    monkeypatch.setattr(savage, "MOST_SORTED", 1000)
    monkeypatch.setattr(passes, "USUAL_LEVELS", 0)
    is_positive = np.arange(20_000) % 2 == 0
    scores = np.random.default_rng(0).random(20_000) ** np.where(is_positive, 0.5, 1)
    table = pl.DataFrame({"label": is_positive, "score": scores, "band": 3 + (scores > 0.998)})
    assert questions(in_parts(table), stream=stream) == []


@pytest.mark.parametrize("stream", [False, True])
def test_scores_are_ranked_within_each_rate(in_parts, stream):
    rate = np.repeat([0, 0, 0, 0.1, 0.2, 0.4], 500)
    scores = np.random.default_rng(0).normal(8 * rate)
    table = pl.DataFrame({"label": rate > 0, "score": scores, "rate": rate})
    folder = in_parts(table.with_columns(tier=(10 * rate).astype(int)))
    assert lowfar.threshold(folder, max_fpr=0.05, stream=stream).rule == "certified"


def test_the_first_rows_of_all_strata_end_together(trials, in_parts, monkeypatch):
    """Else a column that is cut from the score makes the last blocks differ."""
    monkeypatch.setattr(table_stream, "_FIRST_ROWS", 600)
    monkeypatch.setattr(parquet, "BATCH_ROWS", 10**6)
    summarise, found = passes.summarise, []
    monkeypatch.setattr(passes, "summarise", lambda *x: found.append(summarise(*x)) or found[-1])
    table = trials(share=0.5).with_columns(site=np.random.default_rng(1).integers(10, size=6000))
    lowfar.threshold(in_parts(table), max_fpr=0.1, stream=True)
    lines = {line for stratum in found[0][0] for line in stratum.lines}
    assert set(range(1, 570)) <= lines <= set(range(1, 800))


def test_leading_bits_rank_as_a_sort_does(monkeypatch):
    scores = np.random.default_rng(0).normal(size=30_000)
    strata = (np.arange(30_000) % 3).astype(np.uint8)
    exact = savage.savage_within(scores, strata)
    monkeypatch.setattr(savage, "MOST_SORTED", 1000)
    assert 0 < np.abs(savage.savage_within(scores, strata) - exact).mean() < 0.005


@pytest.mark.parametrize("higher_means", ["positive", "negative"])
def test_counted_levels_give_the_sums_of_a_sort(trials, in_parts, monkeypatch, higher_means):
    table = shifted_by(trials(20_000, share=0.5), 4, 0.2)
    folder, found = in_parts(table), []
    monkeypatch.setattr(asking, "differing", lambda sums: found.append(sums) or [])
    questions(folder, higher_means=higher_means)
    monkeypatch.setattr(savage, "MOST_SORTED", 1000)
    monkeypatch.setattr(passes, "USUAL_LEVELS", 0)
    monkeypatch.setattr(piecewise_sums, "of_batch", None)  # No pass is made for it.
    for stream in False, True:
        questions(folder, higher_means=higher_means, stream=stream)

    def totals(sums):
        cells = (x.cells.group_by("value").sum().sort("value") for x in sums if x.column == "batch")
        return np.vstack([x["n", "sum", "squares", "tail_sum", "tail_squares"] for x in cells])

    exact, loaded, streamed = map(totals, found)
    assert loaded == pytest.approx(exact, rel=0.01)
    assert streamed == pytest.approx(loaded)


@pytest.mark.parametrize("keyed", [False, True])
def test_serial_rows_show_in_the_first_rows_of_each_batch(trials, in_parts, monkeypatch, keyed):
    monkeypatch.setattr(table_stream, "_FIRST_ROWS", 1500)
    test_serial_rows_stop_a_promise(trials, in_parts, stream=True, keyed=keyed)


@pytest.mark.parametrize("stream", [True, False])
def test_a_column_with_numbers_in_one_class_and_words_in_the_other(trials, in_parts, stream):
    name = pl.when(label="stego").then(pl.lit("camera ")).otherwise(pl.lit(""))
    table = shifted_by(trials(), 100).with_columns(batch=name + pl.col("batch").cast(pl.String))
    assert [x["columns"] for x in questions(in_parts(table), stream=stream)] == [["batch"]]


@pytest.mark.parametrize("higher_means", ["positive", "negative"])
@pytest.mark.parametrize("spread", [0, 1])
def test_a_condition_beside_sources(trials, in_parts, monkeypatch, spread, higher_means):
    monkeypatch.setattr(piecewise_sums, "of_batch", None)
    folder = in_parts(shifted_by(trials(), 4, spread).with_columns(speaker=ROW % 30))
    streamed, loaded = (results(folder, stream=x, higher_means=higher_means) for x in (True, False))
    assert streamed == nearly(loaded)
    assert ("/questions/0/code" in streamed) == bool(spread)
