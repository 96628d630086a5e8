"""Keys, several systems, and trials without a score."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lowfar.reading.trials.matching import first_equal
from tests.refusal import refused

KEY = "id,label,room\na,stego,x\nb,cover,y\nc,cover,x\n"
INF = float("inf")


def codes(trials):
    return [note.code for note in trials.notes]


@given(st.lists(st.tuples(st.text("ab", max_size=2), st.text("ab", max_size=2)), min_size=1))
def test_first_equal(rows):
    frame = pl.DataFrame(rows, orient="row")
    assert first_equal(frame).tolist() == [rows.index(row) for row in rows]


def test_colliding_hashes_match_nothing_wrongly(monkeypatch):
    def constant(frame, seed):
        return pl.Series(np.zeros(len(frame), np.uint64))

    monkeypatch.setattr(pl.DataFrame, "hash_rows", constant)
    assert first_equal(pl.DataFrame({"id": list("abcbca")})).tolist() == [0, 1, 2, 1, 2, 0]


def test_joins_by_id_and_brings_columns(read):
    trials = read("c 0.3\nz 0.9\na 0.1\nb 0.2\n", key=KEY, by=["room"])
    assert trials.systems[0].values.tolist() == [0.1, 0.2, 0.3]
    assert trials.columns["room"].to_list() == ["x", "y", "x"]
    assert [(x.code, x.values["count"]) for x in trials.notes] == [("scores_not_in_key", 1)]


@pytest.mark.parametrize(
    ("scores", "key", "code"),
    [
        ("a 0.1\nb 0.2\nc 0.3\nb 0.2\n", KEY, "repeated_ids"),
        ("a 0.1\nb 0.2\nc 0.3\n", KEY + "a,stego,x\n", "repeated_ids"),
        ("a 0.1\n", KEY, "unscored_trials"),
        ("x.png 0.1\n", KEY, "no_common_id"),
        ("0.1\n0.2\n0.3\n", KEY, "no_ids"),
        (",score\n0,0.1\n1,0.2\n", ",label\n0,1\n1,0\n", "no_ids"),
        ("id,score\na,0.1\n,0.2\n", KEY, "missing_id"),
        ("a 1 0.1\nb 1 0.2\nc 0 0.3\n", KEY, "labels_disagree"),
        ("a cover 0.1\nb stego 0.2\nc stego 0.3\n", KEY, "labels_disagree"),
        ("a 0.1\n", "id,room\na,x\n", "no_label"),
    ],
)
def test_refuses(read, scores, key, code):
    with refused(code):
        read(scores, key=key)


def test_ids_may_repeat_without_a_join(pairs):
    assert pairs("id,label,score\na,1,0.5\na,0,0.25\n") == [(1, 0.5), (0, 0.25)]


def test_id_option(pairs):
    scores, key = "id,n,score\na,2,0.2\na,1,0.1\n", "n,id,label\n1,a,1\n2,a,0\n"
    assert pairs(scores, key=key, id=["id", "n"]) == [(1, 0.1), (0, 0.2)]


@pytest.mark.parametrize(
    "scores", ["a 0.5\nc 0.25\n", "a 0.5\nb nan\nc 0.25\n", "a,0.5\nb,\nc,0.25\n"]
)
def test_missing(read, pairs, scores):
    assert pairs(scores, key=KEY, missing="drop") == [(1, 0.5), (0, 0.25)]
    assert pairs(scores, key=KEY, missing="reject")[1] == (0, -INF)
    assert pairs(scores, key=KEY, missing="reject", higher_means="negative")[1] == (0, INF)
    assert codes(read(scores, key=KEY, missing="drop")) == ["missing_dropped"]


def test_rejecting_keeps_large_integers(pairs):
    content = f"label,score\n1,{2**53 + 1}\n0,\n"
    assert pairs(content, missing="reject") == [(1, 2**53 + 1), (0, -(2**63))]


def test_where_in_a_join(pairs):
    assert pairs("a 0.1\nc 0.3\n", key=KEY, where="room=x") == [(1, 0.1), (0, 0.3)]
    long = "id,model,score\na,p,0.1\nb,p,0.2\nc,p,0.3\nc,q,0.6\nb,q,0.5\n"
    assert pairs(long, key=KEY, where="model=p") == [(1, 0.1), (0, 0.2), (0, 0.3)]
    with refused("unscored_trials"):
        pairs(long, key=KEY, where="model=q")


def test_several_files_are_aligned(read, save):
    first = save("a 1 0.1\nb 0 0.2\n", "one/scores.txt")
    second = save("id,llr\nb,0.4\na,0.3\n", "two/scores.txt")
    for files in (first, second), (second, first):
        trials = read(*files)
        assert {x.name: x.values.tolist() for x in trials.systems} == {
            "one/scores": [0.1, 0.2],
            "two/scores": [0.3, 0.4],
        }
    assert len({system.name for system in read(first, first).systems}) == 2


def test_a_trial_that_one_system_lacks(read):
    short, full = "a stego 0.1\nb cover 0.2\n", "c 0 0.5\nb 0 0.4\na 1 0.3\n"
    for files in (short, full), (full, short):
        with refused("unscored_trials"):
            read(*files)
    trials = read(short, full, missing="drop")
    assert trials.is_positive.tolist() == [True, False, False]
    assert trials.systems[0].scored.tolist() == [True, True, False]
    assert trials.systems[1].scored is None


def test_a_carrier_that_a_system_skips(read):
    content = "carrier,label,ws,spa\nimage,1,0.5,0.1\nImage,0,0.2,0.2\naudio,1,,0.3\naudio,0,,0.4\n"
    trials = read(content, score=["ws", "spa"])
    assert trials.systems[0].scored.tolist() == [True, True, False, False]
    assert trials.systems[1].scored is None
    assert codes(trials) == ["carrier_not_scored"]
    with refused("missing_score"):
        read(content.replace("0.2,0.2", ",0.2"), score="ws")


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("u{}.flac", "u{}"),
        ("/data/eval/u{}.wav", "u{}.flac"),
        (r"D:\vox\id{}\1.wav", "id{}/1.wav"),
    ],
)
def test_ids_that_differ_by_a_folder_or_an_extension(read, ours, theirs):
    scores = f"{ours.format(2)} 0.25\n{ours.format(1)} 0.75\n"
    trials = read(scores, key=f"{theirs.format(1)} 1\n{theirs.format(2)} 0\n")
    assert (trials.systems[0].values.tolist(), codes(trials)) == ([0.75, 0.25], ["ids_matched"])


def test_stems_must_be_one_to_one(read):
    with refused("no_common_id"):
        read("x/1.png 0.1\ny/1.png 0.9\n", key="1.png 1\n2.png 0\n")


@pytest.mark.parametrize("name", ["file", "Bild", "样本名"])
def test_row_numbers_never_outvote_names(read, name):
    key = pl.DataFrame({"id": range(6), name: list("abcdef"), "label": [1, 1, 1, 0, 0, 0]})
    scores = key.drop("id", "label").with_columns(score=pl.Series([5.5, 4, 3, 2, 1, 0]))
    scores = scores.reverse().with_row_index("id")
    with refused("ids_disagree") as found:
        read(scores, key=key, id="id")
    joined = read(scores, key=key, id=dict(found.value.remedies)["--id"])
    assert joined.systems[0].values.tolist() == [5.5, 4, 3, 2, 1, 0]
    with refused("ids_disagree"):
        read(scores, key=key, by_position=True)


def test_numbered_images_beside_row_numbers(read):
    key = pl.DataFrame({"id": range(4), "image_id": [7, 3, 9, 5], "label": [1, 1, 0, 0]})
    scores = key.select("id", pl.col("image_id").reverse(), score=pl.Series([0.5, 1, 2, 3]))
    with refused("ids_disagree"):
        read(scores, key=key)
    assert read(scores, key=key, id="image_id").systems[0].values.tolist() == [3, 2, 1, 0.5]


def test_by_position(read, pairs):
    assert pairs("0.1\n0.2\n0.3\n", key=KEY, by_position=True) == [(1, 0.1), (0, 0.2), (0, 0.3)]
    assert pairs([0.1, 0.2], key=np.array([1, 0]), by_position=True) == [(1, 0.1), (0, 0.2)]
    for key in [1, 0], ["stego", "cover"], [{"label": 1}, {"label": 0}]:
        assert pairs([0.1, 0.2], key=key, by_position=True) == [(1, 0.1), (0, 0.2)]
    with refused("unlike_lengths"):
        read("0.1\n0.2\n", key=KEY, by_position=True)


def test_a_number_reaches_the_key(read):
    trials = read("a 0.1\nb 0.2\nc 0.3\n", key=KEY + "d,stego,y\n", where="3=x", by=[3])
    assert (trials.systems[0].values.tolist(), trials.by) == ([0.1, 0.3], ("room",))


def test_several_keys_are_test_sets(read, save):
    keys = [save("a 1\nb 0\n", "easy.txt"), save("a 1\nc 0\n", "hard.txt")]
    trials = read("a 0.9\nb 0.1\nc 0.8\nd 0.5\n", key=keys)
    assert trials.columns[trials.roles["test_set"]].to_list() == ["easy", "easy", "hard", "hard"]
    assert trials.systems[0].values.tolist() == [0.9, 0.1, 0.9, 0.8]
    assert (trials.sources, trials.account.left_out) == (None, {"not_in_key": 1})


@pytest.mark.parametrize("essays", [[1000, 1001, 1002, 1003], [52, 7, 318, 96]])
def test_row_numbers_never_overrule_a_number_that_both_files_have(read, essays):
    key = pl.DataFrame({"id": range(4), "essay_id": essays, "label": [0, 1, 0, 1]})
    scores = pl.DataFrame({"id": range(4), "essay_id": essays[::-1], "score": [0.9, 0.2, 0.8, 0.1]})
    with refused("ids_disagree"):
        read(scores, key=key)
    assert read(scores, key=key, id="essay_id").systems[0].values.tolist() == [0.1, 0.8, 0.2, 0.9]
    ranks = {"essay_id": "rank_in_file"}
    assert len(read(scores.rename(ranks), key=key.rename(ranks)).is_positive) == 4
