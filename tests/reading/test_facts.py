"""Facts about all the rows stop a run, and each answer that is offered leads to a result."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import lowfar
from tests.reading.tables import (
    AT,
    FILES,
    FIRST,
    NOISE,
    PATHS,
    SAID,
    STRONG,
    WEAK,
    WORDS,
    N,
    Y,
    answers,
    auc,
    csv,
    stacked,
    table,
)
from tests.refusal import refused

P = 1 / (1 + np.exp(2 - 2 * STRONG))
SURENESS = np.maximum(P, 1 - P)
GRID = {"label": [0, 0, 0, 1, 1, 1], "score": [0.5, 1.5, 2.5] * 2}
KEY = csv(id=FILES, label=Y)
STOPS = [
    ("several_labels", csv(label=SAID, truth=Y, score=STRONG), {}),
    ("several_labels", csv(标签=SAID, 得分=STRONG, 期望=Y), {}),
    ("several_labels", csv(label=SAID, score=STRONG, erwartet=Y), {}),
    ("several_labels", csv(label=SAID, score=STRONG, source=np.where(Y, "ai", "human")), {}),
    ("several_labels", csv(label=Y, score=STRONG, label_name=WORDS[::-1]), {}),
    ("no_label", csv(False, a=NOISE > 0.5, b=Y, score=STRONG), {}),
    ("label_follows_score", csv(False, id=FILES, said=SAID, score=STRONG), {}),
    ("label_follows_score", csv(hot=SAID, score=STRONG), {}),
    ("labels_in_names", csv(file=PATHS, score=STRONG), {}),
    ("unknown_labels", csv(label=np.where(Y, "fake", "real"), score=STRONG), {}),
    ("several_scores", csv(False, label=Y, a=1 - P, b=P), {}),
    ("no_score", csv(label=Y, votes=AT * 7 % 31), {}),
    ("decisions_or_scores", csv(label=Y, pred=SAID, x=NOISE), {}),
    ("decisions_or_scores", csv(label=Y, erkannt=SAID, Dauer=NOISE), {}),
    ("decisions_or_scores", csv(label=Y, pred=SAID, prob=SURENESS), {}),
    ("decisions_or_scores", csv(y_true=Y, label=SAID, score=SURENESS), {"label": "y_true"}),
    ("confidence_alone", csv(label=Y, score=SURENESS), {}),
    ("counts_or_trials", csv(**GRID, Anzahl=[50, 9, 2, 3, 8, 40]), {}),
    ("counts_or_trials", csv(label=[0, 0, 1, 1], pred=[0, 1, 0, 1], n=[90, 10, 5, 45]), {}),
    ("unknown_split", table(split=np.where(FIRST, "a", "b")), {}),
    ("unknown_split", table(split=AT // 40), {}),
    ("unknown_split", table(subset=np.where(FIRST, "train", "unseen")), {}),
    ("only_training_rows", table(split=["train"] * N), {}),
    ("same_trials", stacked("Verfahren", file=FILES), {}),
    ("not_whole_tests", table(seed=AT // 2), {}),
    ("no_ids", csv(score=STRONG), {"key": KEY}),
    ("repeated_ids", stacked("Verfahren", id=FILES).drop("label"), {"key": KEY}),
    ("labels_disagree", csv(False, id=FILES, score=STRONG, said=SAID), {"key": KEY}),
]


@pytest.mark.parametrize(("code", "content", "options"), STOPS, ids=[stop[0] for stop in STOPS])
def test_every_answer_leads_to_a_result(read, code, content, options):
    options = options | {"metrics": (), "higher_means": "positive"}
    with refused(code) as found:
        read(content, **options)
    assert answers(found.value)
    for answer in answers(found.value):
        assert min(read(content, **options | answer).sizes) > 0


@pytest.mark.parametrize(
    ("code", "columns"),
    [
        ("no_label", {"result": Y}),
        ("no_label", {"Expected Result": Y, "Actual Result": SAID}),
        ("no_label", {"真实结果": Y, "预测结果": SAID}),
        ("decisions_or_scores", {"biopsy_result": Y, "diabetes": FIRST * 1}),
        ("unknown_labels", {"hateful": Y, "target": np.where(FIRST, "women", "men")}),
    ],
)
def test_the_truth_is_offered_and_the_verdict_is_not(read, code, columns):
    with refused(code) as found:
        read(content := csv(**columns, score=STRONG))
    (answer,) = (x for x in answers(found.value) if "label" in x)
    assert read(content, **answer).pooled == {"score": auc(STRONG)}


@pytest.mark.parametrize("name", ["attack", "correct", "compression"])
def test_a_flag_with_a_role_may_be_the_truth(read, name):
    with refused("no_label") as found:
        read(csv(**{name: Y}, logged_in=FIRST * 1, score=STRONG))
    # Correct mostly says whether a decision was right, so it is never suggested.
    assert ({"label": name} in answers(found.value)) == (name != "correct")


def test_a_verdict_called_label_beside_how_sure_it_is(read):
    with refused("confidence_alone") as found:
        read(csv(Purchase=Y, Label=SAID, Score=SURENESS))
    assert {"label": "Purchase"} in answers(found.value)


@pytest.mark.parametrize(("name", "is_offered"), [("Class", 1), ("smoker", 1), ("label", 0)])
def test_an_open_column_may_be_the_truth(read, name, is_offered):
    found = read(csv(**{name: FIRST * 1}, stage=Y * (1 + AT % 3), score=STRONG), no_intervals=False)
    assert found.json["questions"][0]["choices"].count("--label stage") == is_offered


def test_two_folders_may_be_the_classes(read):
    paths = [f"data/{('real', 'fake')[y]}/{at}.png" for at, y in enumerate(Y)]
    with refused("labels_in_names") as found:
        read(content := csv(path=paths, score=WEAK))
    assert read(content, **answers(found.value)[0], positive="fake").pooled == {"score": auc(WEAK)}


def test_what_classifiers_write(read):
    named = csv(label=Y, pred=[f"LABEL_{x}" for x in SAID])
    assert read(named, metrics="tpr").pooled == {"pred": pytest.approx(SAID[Y == 1].mean())}
    numbered = csv(inst=AT, actual=Y, predicted=SAID, prediction=SURENESS)
    assert read(numbered, prediction="predicted", metrics="tpr").sizes == (N / 2, N / 2)
    nested = [{"meta": {"label": y}, "out": {"score": x}} for y, x in zip(Y, WEAK, strict=True)]
    assert read(pl.DataFrame(nested).write_ndjson()).pooled == {"out.score": auc(WEAK)}
    with refused("not_a_number") as found:
        read(csv(label=Y, logits=[f"[{-x}, {x}]" for x in WEAK]))
    assert "for each class" in str(found.value)


def test_labels_that_agree_are_no_question(read):
    kinds = np.where(Y, np.where(FIRST, "HUGO", "UERD"), "cover")
    found = read(csv(true_class=kinds, label=Y, label_name=WORDS, score=WEAK))
    assert found.pooled == {"score": auc(WEAK)}


@pytest.mark.parametrize("header", [True, False])
def test_paths_that_contradict_the_label(read, header):
    content = csv(header, file=PATHS, label=SAID, score=STRONG)
    with refused("paths_contradict_label"):
        read(content)
    assert read(content, pattern="{label}/*", label="none").pooled == {"score": auc(STRONG)}
    assert read(content, label=2).pooled == {"score": 1}


def test_paths_that_leave_the_label_alone(read):
    for paths in (
        [f"/stego/{x}" for x in PATHS],
        [f"{x}/cover_{i}.png" for i, x in enumerate(WORDS)],
    ):
        assert read(table(file=paths)).pooled == {"score": auc(WEAK)}
    assert read(table(file=PATHS, label=1 - Y), positive=0).pooled == {"score": auc(WEAK)}


def test_facts_are_counted_on_all_rows(read):
    truth = np.arange(20_000) % 2
    said, scores = np.where(np.arange(20_000) == 1234, 1, truth), truth + 0.5
    paths = [f"{['cover', 'stego'][x]}/{at}.png" for at, x in enumerate(truth)]
    for code, columns in {
        "paths_contradict_label": {"file": paths, "label": said},
        "several_labels": {"target": truth, "label": said},
        "decisions_or_scores": {"label": truth, "pred": said, "score": scores - (said != truth)},
        "unknown_split": {"label": truth, "split": np.where(said == truth, "test", "x")},
    }.items():
        with refused(code):
            read({"score": scores} | columns)


def test_a_verdict_beside_a_key_of_words(read):
    content, key = csv(False, id=FILES, score=STRONG, said=SAID), csv(False, id=FILES, label=WORDS)
    with refused("labels_disagree") as found:
        read(content, key=key)
    assert read(content, key=key, **answers(found.value)[0]).pooled == {"score": auc(STRONG)}


def test_a_perfect_detector_is_read(read):
    apart = STRONG + 20 * Y
    for content in (
        table(file=FILES, score=apart, noisy=FIRST * 1),
        csv(False, file=PATHS, label=Y, score=apart),
        csv(False, label=Y, score=apart),
        csv(False, score=NOISE + Y, label=np.where(Y, "target", "nontarget")),
    ):
        assert read(content).pooled == {"score": 1}
    assert "label_may_be_verdict" in read(table(label=SAID, score=STRONG)).notes


def test_scores_beside_the_decisions_that_they_gave(read):
    for scores in P, P.round(2), 0.5 + P / 2:
        assert read(table(pred=SAID, score=scores)).pooled == {"score": auc(scores)}
    content = stacked("model", file=FILES)
    content = content.with_columns(pred=pl.col("score") > pl.col("score").median().over("model"))
    assert len(read(content).pooled) == 2
    assert "score_contradicts_decisions" in read(table(pred=SAID), score="score").notes


def test_decisions_in_another_code(read):
    for content in "label,pred\n1,-1\n0,1\n", "label,pred\n1,0\n-1,1\n", "y,pred\nai,0\nhuman,1\n":
        with refused("unlike_decisions"):
            read(content)


@pytest.mark.parametrize(
    ("cover", "stego"),
    [
        (1 - P, P),
        (100 - 100 * P, 100 * P),
        (np.log(1 - P), np.log(P)),
        (NOISE - WEAK, NOISE + WEAK),
    ],
)
def test_one_trials_two_outputs_are_not_two_trials(read, cover, stego):
    frame = pd.DataFrame({"file": FILES, "cover": cover, "stego": stego})
    for content in frame, frame.to_csv(index=False, sep=";", decimal=","):
        with refused("two_outputs"):
            read(content)
    assert read(frame, score="stego", key=KEY).pooled == {"stego": auc(stego)}


def test_a_column_for_each_class(read, pairs):
    for stego in WEAK + NOISE, NOISE, np.where(FIRST, 2 - WEAK, np.nan):
        assert read(pd.DataFrame({"cover": WEAK, "stego": stego}).to_csv())["negatives"] == N
    content = {"edited": [0.75, 0.5], "raw": [0.125]}
    assert pairs(content, positive="edited", negative="raw") == [(1, 0.75), (1, 0.5), (0, 0.125)]
    with refused("two_outputs"):
        read("cover,stego\n0.1,0.9\n0.35,0.65\n0.8,0.2\n")
    with refused("counts_by_class"):
        read(csv(bin=[1, 2, 3, 4], cover=[9, 5, 2, 0], stego=[0, 3, 6, 8]))


@pytest.mark.parametrize("name", ["Total", "合计", "Insgesamt", None])
@pytest.mark.parametrize("summary", [pl.all().sum(), pl.all().mean()], ids=["sum", "mean"])
def test_a_summary_row_is_no_trial(read, name, summary):
    columns = pl.DataFrame({"cover": WEAK[Y == 0], "stego": WEAK[Y == 1]})
    content = pl.concat([columns, columns.select(summary.round(4)), columns.std()])
    found = read(content.with_columns(file=pl.Series([*map(str, range(N // 2)), name, "s"])))
    assert (found.pooled, found["rows_left_out"]) == ({"score": auc(WEAK)}, {"summary": 4})
    assert "summary_rows" in found.notes


@pytest.mark.parametrize(("last", "left_out"), [("Average", 1), ("Accuracy:", 1), ("Max", 0)])
def test_a_summary_under_one_class(read, last, left_out):
    positives = csv(file=[*FILES[1:], last], score=STRONG)
    assert read(positives=positives, negatives=csv(score=WEAK))["positives"] == N - left_out


@pytest.mark.parametrize(
    ("code", "content", "options"),
    [
        ("same_label", table(), {"positive": 1, "negative": "1.0"}),
        ("too_many_clusters", table(), {"cluster": [1, 2, 3]}),
        ("option_without_effect", table(), {"cohort": "cohort.npz"}),
        ("stdin_twice", "-", {"key": "-"}),
        ("nothing_scored", table(score=NOISE * np.nan), {"missing": "drop"}),
        ("missing_identity", "claimed,real,score\na,a,0.5\na,,0.25\n", {}),
        ("mixed_decimal_marks", "label;score\n1;0,5\n0;0,25\n0;0.75\n", {}),
        ("mark_or_thousands", "label;score\n1;0,5\n0;0,25\n0;1.234\n", {}),
        ("number_too_large", f"label,score\n1,{2**53 + 1}\n0,{2**53}\n0,0.5\n", {}),
    ],
)
def test_what_cannot_be_read(read, code, content, options):
    with refused(code):
        read(content, **options)


def test_embeddings_need_a_list_of_trials():
    with refused("option_without_effect"):
        lowfar.evaluate(embeddings=np.eye(3))
