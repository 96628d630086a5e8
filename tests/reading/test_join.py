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


@given(st.lists(st.tuples(st.text("ab", max_size=2), st.text("ab", max_size=2)), min_size=1))
def test_first_equal(rows):
    frame = pl.DataFrame(rows, orient="row")
    assert first_equal(frame).tolist() == [rows.index(row) for row in rows]


def test_colliding_hashes_match_nothing_wrongly(monkeypatch):
    def constant(frame, seed):
        return pl.Series(np.zeros(len(frame), np.uint64))

    monkeypatch.setattr(pl.DataFrame, "hash_rows", constant)
    assert first_equal(pl.DataFrame({"id": list("abcbca")})).tolist() == [0, 1, 2, 1, 2, 0]


def test_joins_by_id_and_brings_columns(read, outcomes):
    scores = "c 0.3\nz 0.9\na 0.1\nb 0.2\n"
    rows = outcomes(scores, key=KEY, by="room")
    assert [(x["score"], x["room"]) for x in rows] == [("0.1", "x"), ("0.2", "y"), ("0.3", "x")]
    assert "scores_not_in_key" in read(scores, key=KEY).notes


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
    assert "missing_dropped" in read(scores, key=KEY, missing="drop").notes
    assert "missing_rejected" in read(scores, key=KEY, missing="reject").notes


def test_rejecting_keeps_large_integers(outcomes):
    rows = outcomes(f"label,score\n1,{2**53 + 1}\n0,\n", missing="reject")
    assert [int(row["score"]) for row in rows] == [2**53 + 1, -(2**63)]


def test_where_in_a_join(pairs):
    assert pairs("a 0.1\nc 0.3\n", key=KEY, where="room=x") == [(1, 0.1), (0, 0.3)]
    long = "id,model,score\na,p,0.1\nb,p,0.2\nc,p,0.3\nc,q,0.6\nb,q,0.5\n"
    assert pairs(long, key=KEY, where="model=p") == [(1, 0.1), (0, 0.2), (0, 0.3)]
    with refused("unscored_trials"):
        pairs(long, key=KEY, where="model=q")


def test_several_files_are_aligned(outcomes, save):
    first = save("a 1 0.1\nb 0 0.2\n", "one/scores.txt")
    second = save("id,llr\nb,0.4\na,0.3\n", "two/scores.txt")
    for files in (first, second), (second, first):
        found = [(row["one/scores"], row["two/scores"]) for row in outcomes(*files)]
        assert found == [("0.1", "0.3"), ("0.2", "0.4")]


def test_a_trial_that_one_system_lacks(read, outcomes):
    short, full = "a stego 0.1\nb cover 0.2\n", "c 0 0.5\nb 0 0.4\na 1 0.3\n"
    for files in (short, full), (full, short):
        with refused("unscored_trials"):
            read(*files)
    rows = outcomes(short, full, missing="drop")
    assert [(x["a_outcome"], x["b_outcome"]) for x in rows] == [
        ("TP", "TP"),
        ("FP", "FP"),
        ("", "FP"),
    ]


def test_a_carrier_that_a_system_skips(read):
    content = "carrier,label,ws,spa\nimage,1,0.5,0.1\nImage,0,0.2,0.2\naudio,1,,0.3\naudio,0,,0.4\n"
    found = read(content, score=["ws", "spa"])
    assert (found.pooled, found.notes[0]) == ({"ws": 1, "spa": 0.25}, "carrier_not_scored")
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
def test_ids_that_differ_by_a_folder_or_an_extension(read, pairs, ours, theirs):
    scores = f"{ours.format(2)} 0.25\n{ours.format(1)} 0.75\n"
    key = f"{theirs.format(1)} 1\n{theirs.format(2)} 0\n"
    assert pairs(scores, key=key) == [(1, 0.75), (0, 0.25)]
    assert "ids_matched" in read(scores, key=key).notes


def test_stems_must_be_one_to_one(read):
    with refused("no_common_id"):
        read("x/1.png 0.1\ny/1.png 0.9\n", key="1.png 1\n2.png 0\n")


@pytest.mark.parametrize("name", ["file", "Bild", "样本名"])
def test_row_numbers_never_outvote_names(read, pairs, name):
    key = pl.DataFrame({"id": range(6), name: list("abcdef"), "label": [1, 1, 1, 0, 0, 0]})
    scores = key.drop("id", "label").with_columns(score=pl.Series([5.5, 4, 3, 2, 1, 0]))
    scores = scores.reverse().with_row_index("id")
    with refused("ids_disagree") as found:
        read(scores, key=key, id="id")
    joined = pairs(scores, key=key, id=dict(found.value.remedies)["--id"])
    assert [score for _, score in joined] == [5.5, 4, 3, 2, 1, 0]
    with refused("ids_disagree"):
        read(scores, key=key, by_position=True)


def test_numbered_images_beside_row_numbers(read, pairs):
    key = pl.DataFrame({"id": range(4), "image_id": [7, 3, 9, 5], "label": [1, 1, 0, 0]})
    scores = key.select("id", pl.col("image_id").reverse(), score=pl.Series([0.5, 1, 2, 3]))
    with refused("ids_disagree"):
        read(scores, key=key)
    assert [score for _, score in pairs(scores, key=key, id="image_id")] == [3, 2, 1, 0.5]


def test_by_position(read, pairs):
    assert pairs("0.1\n0.2\n0.3\n", key=KEY, by_position=True) == [(1, 0.1), (0, 0.2), (0, 0.3)]
    assert pairs([0.1, 0.2], key=np.array([1, 0]), by_position=True) == [(1, 0.1), (0, 0.2)]
    for key in [1, 0], ["stego", "cover"], [{"label": 1}, {"label": 0}]:
        assert pairs([0.1, 0.2], key=key, by_position=True) == [(1, 0.1), (0, 0.2)]
    with refused("option_without_effect"):
        read("1 0.1\n0 0.2\n", by_position=True)
    with refused("unlike_lengths"):
        read("0.1\n0.2\n", key=KEY, by_position=True)


def test_a_number_reaches_the_key(pairs):
    found = pairs("a 0.1\nb 0.2\nc 0.3\n", key=KEY + "d,stego,y\n", where="3=x")
    assert found == [(1, 0.1), (0, 0.3)]


def test_test_sets_may_share_trials(read, save, tmp_path):
    keys = [save("a 1\nb 0\n", "easy.key"), save("a 1\nc 0\n", "hard.key")]
    save("a 0.5\nb 0.1\n", "sets/easy.txt")
    save("a 0.5\nc 0.8\nd 0.5\n", "sets/hard.txt")
    for scores in "a 0.5\nb 0.1\nc 0.8\nd 0.5\n", tmp_path / "sets":
        found = read(scores, key=keys)
        groups = {
            name: (x["value"], x["positives"]) for name, x in found.groups("test_set").items()
        }
        assert groups == {"easy": (1, 1), "hard": (0, 1)}
        assert (found["clusters"], found["rows_left_out"]) == ([], {"not_in_key": 1})


@pytest.mark.parametrize(
    ("key", "code"), [("p A\nq B\n", "no_label"), ("p A target\nq B target\n", "key_of_positives")]
)
def test_a_key_that_lists_only_the_true_pairs(read, pairs, key, code):
    scores = "p A 0.9\np B 0.2\nq A 0.3\nq B 0.8\n"
    with refused(code) as found:
        read(scores, key=key)
    assert ("--negative", "rest") in found.value.remedies
    assert pairs(scores, key=key, negative="rest") == [(1, 0.9), (1, 0.8), (0, 0.2), (0, 0.3)]


def test_the_label_as_part_of_the_id(read):
    first = pl.DataFrame(
        {"file": [1, 1, 2, 2], "label": [0, 1, 0, 1], "score": [0.1, 0.3, 0.4, 0.9]}
    )
    assert list(read(first, first.reverse(), id=["file", "label"]).pooled.values()) == [0.75] * 2


@pytest.mark.parametrize("essays", [[1000, 1001, 1002, 1003], [52, 7, 318, 96]])
def test_row_numbers_never_overrule_a_number_that_both_files_have(read, essays):
    key = pl.DataFrame({"id": range(4), "essay_id": essays, "label": [0, 1, 0, 1]})
    scores = pl.DataFrame({"id": range(4), "essay_id": essays[::-1], "score": [0.9, 0.2, 0.8, 0.1]})
    with refused("ids_disagree"):
        read(scores, key=key)
    assert read(scores, key=key, id="essay_id").pooled == {"score": 1}
    ranks = {"essay_id": "rank_in_file"}
    assert read(scores.rename(ranks), key=key.rename(ranks)).sizes == (2, 2)


def test_a_key_of_positives_that_score_high_is_no_review(read):
    scores = pl.DataFrame({"id": range(200), "score": np.arange(200) / 7})
    key = pl.DataFrame({"id": range(185, 200, 2), "label": "target"})
    assert read(scores, key=key, positive="target", threshold=0, metrics="tpr").sizes == (8, 0)
