import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lowfar
from lowfar.reading.formats.text import text_files
from tests.refusal import refused

ANY = lowfar.choose_threshold(lowfar.Scores(negatives=range(300)))
EDGES = [0, 0.1, float(np.float32(0.1)), -0.1, 2**24 + 1, np.inf, -np.inf]


@settings(max_examples=30)
@given(
    st.lists(st.sampled_from(EDGES), min_size=1, max_size=12),
    st.sampled_from([np.float32, np.float64]),
    st.sampled_from([*EDGES, None]),
    st.sampled_from(["positive", "negative"]),
)
def test_the_comparison_is_exact(values, dtype, cut, higher_means):
    scores = np.array(values, dtype)
    threshold = replace(ANY, value=cut, higher_means=higher_means)
    sign = 1 if higher_means == "positive" else -1
    expected = [cut is not None and sign * score >= sign * cut for score in scores.tolist()]
    assert threshold.apply(scores).tolist() == expected
    listed = lowfar.apply(threshold, {"score": scores}).to_polars()["score"].to_list()
    assert listed == sorted(scores[expected].tolist(), reverse=sign > 0)


@pytest.mark.parametrize("by", [(), "quality", "quality:80"])
def test_apply_agrees_with_evaluate_on_every_trial(qualities, tmp_path, by):
    chosen, test = lowfar.threshold(qualities(0), by=by), qualities(1)
    lowfar.evaluate(test, threshold=chosen, outcomes=tmp_path / "outcomes.csv", metrics="tpr")
    expected = pl.read_csv(tmp_path / "outcomes.csv")["outcome"].is_in(["TP", "FP"])
    applied = lowfar.apply(chosen, test.drop("label"), all=True)
    assert applied.to_polars()["flagged"].to_list() == expected.to_list()
    assert (applied.trials, applied.flagged) == (len(test), expected.sum())


def test_groups_are_listed_by_their_margin_and_an_unknown_one_is_refused(qualities):
    deployed = lowfar.threshold(qualities(0), by="quality")
    listed = lowfar.apply(deployed, qualities(1)).to_polars()
    assert (listed["score"] - listed["threshold"]).is_sorted(descending=True)
    with refused("group_without_threshold") as found:
        lowfar.apply(deployed, {"quality": [75, 100], "score": [0.5, 1.5]})
    assert "quality=100" in str(found.value)
    with refused("threshold_column_missing"):
        lowfar.apply(deployed, {"score": [0.5, 1.5]})


@pytest.mark.parametrize("listing", [(), ("--top", 7), ("--all",)])
@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_batches_change_nothing(run, qualities, monkeypatch, listing, ending):
    chosen = lowfar.threshold(qualities(0))
    chosen.save("t.json")
    day = qualities(1).select("file", pl.col("score").round(1))
    day.write_csv("day.csv")
    monkeypatch.setattr(text_files, "BATCH_BYTES", 8000)
    found = json.loads(run("apply", "t.json", "day.csv", *listing, "-o", f"out.{ending}", "--json"))
    expected = day.with_columns(flagged=pl.col("score") >= chosen.value)
    assert (found["trials"], found["flagged"]) == (len(day), expected["flagged"].sum())
    if listing != ("--all",):
        expected = day.filter(expected["flagged"]).sort(
            "score", descending=True, maintain_order=True
        )
        expected = expected[:7] if listing else expected
    assert getattr(pl, f"read_{ending}")(f"out.{ending}").select(expected.columns).equals(expected)


def test_text_stays_text(run):
    ANY.save("t.json")
    Path("day.csv").write_text(
        "id,remark,count,score\n007,=1+1,3,500.5\n1e5,可疑,4,400\n8,,5,1\n", encoding="utf-8"
    )
    run("apply", "t.json", "day.csv", "-o", "a.csv", "-o", "a.xlsx", "-o", "a.parquet")
    lines = Path("a.csv").read_text("utf-8-sig").splitlines()
    assert lines[0] == "id,remark,count,score,verdict,lowfar_review"
    assert [x.partition(",,")[0] for x in lines[1:]] == ["007,'=1+1,3,500.5", "1e5,可疑,4,400.0"]
    rows = pl.read_excel("a.xlsx")[:, :4].rows()
    assert rows == [("007", "=1+1", 3, 500.5), ("1e5", "可疑", 4, 400)]
    assert pl.read_parquet("a.parquet")["id", "remark"].rows() == [("007", "=1+1"), ("1e5", "可疑")]


@pytest.mark.parametrize("top", [(), ("--top", "0")])
def test_an_empty_list_still_has_its_columns(run, top):
    ANY.save("t.json")
    run("apply", "t.json", "-", *top, "-o", "a.csv", stdin="file,score\na.png,1.5\nb.png,2.5\n")
    (header,) = Path("a.csv").read_text("utf-8-sig").splitlines()
    assert header.startswith("file,score,verdict,lowfar_review")


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_a_list_beside_the_scores_is_not_read_as_more_trials(run, ending):
    ANY.save("t.json")
    Path("day").mkdir()
    Path("day/scores.csv").write_text("file,score\na,400.5\nb,2\n")
    for _ in range(2):
        assert "1 of 2" in run("apply", "t.json", "day", "-o", f"day/a.{ending}")
    assert "lowfar review" in run("apply", "t.json", f"day/a.{ending}", status=2)


def test_a_key_adds_columns_and_drops_no_trial():
    day = {"file": ["a", "b", "c"], "score": [1.5, 400.5, 500.5]}
    applied = lowfar.apply(ANY, day, key={"file": ["b", "a", "z"], "owner": ["y", "x", "w"]})
    assert applied.trials == 3
    assert applied.to_polars()["file", "owner"].rows() == [("c", None), ("b", "y")]


@pytest.mark.parametrize("total", ["Total", "合计"])
@pytest.mark.parametrize("options", [{}, {"top": 0}, {"key": {"file": ["a"], "owner": ["x"]}}])
def test_a_total_is_no_trial(total, options):
    applied = lowfar.apply(ANY, {"file": ["a", "b", total], "score": [200, 201, 401]}, **options)
    assert (applied.trials, applied.flagged) == (2, 0)
    assert "summary_rows" in [note.code for note in applied.notes]


@pytest.mark.parametrize(("chosen_on", "other"), [("1.1", "1.10"), ("1.10", "1.1")])
def test_a_version_does_not_get_another_s_threshold(run, chosen_on, other):
    table = {"label": [0] * 800, "firmware": [chosen_on, "2"] * 400, "score": [1, 2, 3, 4] * 200}
    lowfar.threshold(table, by="firmware").save("t.json")
    assert lowfar.apply("t.json", {"firmware": [chosen_on, "2.0"], "score": [9, 9]}).flagged == 2
    with refused("group_without_threshold"):
        lowfar.apply("t.json", {"firmware": [other], "score": [9]})


@pytest.mark.parametrize(
    ("tables", "options", "code"),
    [
        ([], {}, "nothing_to_apply_to"),
        ([{"score": [1], "site": ["a"]}], {"where": "site=b"}, "no_trials_to_judge"),
        ([{"a": [1], "b": [2]}], {"score": ["a", "b"]}, "apply_to_several_systems"),
        ([{"score": [1], "site": ["a"]}, {"score": [1]}], {}, "inputs_differ"),
    ],
)
def test_what_cannot_be_judged_is_refused(tables, options, code):
    with refused(code):
        lowfar.apply(ANY, *tables, **options)


def test_several_files_are_more_trials(run):
    ANY.save("t.json")
    Path("monday.csv").write_text("file,score\na,400.5\nb,2\n")
    Path("tuesday.csv").write_text("score,file\n500.5,c\n")
    assert "2 of 3" in run("apply", "t.json", "monday.csv", "tuesday.csv", "-o", "a.csv")
    listed = pl.read_csv("a.csv")
    assert listed["file", "input"].rows() == [("c", "tuesday.csv"), ("a", "monday.csv")]
    assert "500.5" in run("apply", "t.json", "tuesday.csv", "--top", 1)


def test_a_trial_without_a_score_is_never_passed_in_silence():
    day = {"file": ["a", "b", "c"], "score": [400.5, None, 1.5]}
    with refused("missing_score"):
        lowfar.apply(ANY, day)
    for missing, trials in (("drop", 2), ("reject", 3)):
        applied = lowfar.apply(ANY, day, missing=missing)
        assert (applied.trials, applied.flagged) == (trials, 1)
        assert [note.code for note in applied.notes] == ["unscored"]


@pytest.mark.parametrize("output", ["day.csv", "list.html", "absent/list.csv"])
def test_a_bad_destination_loses_nothing(run, output):
    ANY.save("t.json")
    Path("day.csv").write_text("score\n400.5\n")
    run("apply", "t.json", "day.csv", "-o", "first.csv", "-o", output, status=2)
    assert sorted(path.name for path in Path().iterdir()) == ["day.csv", "t.json"]
    assert Path("day.csv").read_text() == "score\n400.5\n"
