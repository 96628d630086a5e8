"""Tables that invite a wrong reading give the right one, or a refusal that says what to do."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import lowfar
from tests.refusal import refused

N = 400
Y = np.arange(N) % 2
S = (np.random.default_rng(0).normal(size=N) + 1.5 * Y).round(4)
SAID = (S > 0.7).astype(int)
WORDS = np.where(Y, "stego", "cover")
PATHS = [f"{word}/{i}.png" for i, word in enumerate(WORDS)]
NOISE = np.random.default_rng(1).random(N).round(3)
HALF = np.arange(N) < N // 2


def csv(header=True, **columns):
    return pd.DataFrame(columns).to_csv(index=False, header=header)


@pytest.mark.parametrize(
    ("truth", "values", "verdict"),
    [
        ("true", Y, "label"),
        ("target", Y, "label"),
        ("class", WORDS, "label"),
        ("y", Y, "label"),
        ("真实", Y, "标签"),
    ],
)
def test_two_label_columns_must_agree(read, truth, values, verdict):
    content = csv(**{truth: values, verdict: SAID}, score=S)
    with refused("labels_or_verdicts"):
        read(content)
    assert (read(content, label=truth).is_positive == Y).all()
    assert (read(csv(**{truth: values, verdict: Y}, score=S)).is_positive == Y).all()


@pytest.mark.parametrize("header", [True, False])
def test_paths_that_contradict_the_label(read, header):
    content = csv(header, file=PATHS, label=SAID, score=S)
    with refused("paths_contradict_label"):
        read(content)
    assert (read(content, pattern="{label}/*", label="none", score=3).is_positive == Y).all()
    assert (read(content, label=2).is_positive == SAID).all()


def test_one_contradiction_outside_the_sample():
    truth = np.arange(5000) % 2
    said = truth.copy()
    said[1234] = 1
    paths = [f"{['cover', 'stego'][x]}/{i}.png" for i, x in enumerate(truth)]
    others = {"paths_contradict_label": {"file": paths}, "labels_or_verdicts": {"target": truth}}
    for code, other in others.items():
        with refused(code):
            lowfar.evaluate(pl.DataFrame({**other, "label": said, "score": said + 0.5}))


def test_paths_and_verdicts_that_leave_the_label_alone(read):
    for paths in (
        PATHS,
        [f"/home/stego/{path}" for path in PATHS],
        [f"{word}/cover_{i}.png" for i, word in enumerate(WORDS)],
    ):
        assert (read(csv(file=paths, label=Y, score=S)).is_positive == Y).all()
    assert (read(csv(file=PATHS, label=1 - Y, score=S), positive=0).is_positive == Y).all()
    for name in "pred", "said", "prediction":
        trials = read(csv(label=WORDS, score=S, **{name: np.where(SAID, "stego", "cover")}))
        assert (trials.is_positive == Y).all()
        assert (trials.systems[0].values == S).all()


@pytest.mark.parametrize("name", ["flagged", "accepted", "alarm", "above_threshold", "告警", "hot"])
def test_a_lone_verdict_is_no_label(read, name):
    with refused("label_follows_score" if name == "hot" else "only_a_verdict"):
        read(csv(**{name: SAID}, score=S))
    assert (read(csv(hot=Y, score=S)).is_positive == Y).all()


def test_a_column_of_right_and_wrong_is_no_decision(read):
    assert read(csv(label=Y, ws=S, correct=(S > 1.5) == Y)).notes == ()


def test_other_numbers_are_not_the_score(read):
    for other in "time", "耗时", "loss", "embed_rate":
        (system,) = read(csv(label=Y, pred=SAID, **{other: NOISE})).systems
        assert (system.name, system.is_decision) == ("pred", True)
    assert read(csv(label=Y, output=S, score_threshold=0.5)).systems[0].name == "output"
    with refused("decisions_or_scores"):
        read(csv(label=Y, pred=SAID, confidence=NOISE))


@pytest.mark.parametrize("covers", [50, 20_000])
def test_repeated_ids_are_clusters(read, covers):
    names = [f"{i}.pgm" for i in range(covers)] * 2
    once = pl.DataFrame({"file": names, "label": np.repeat([0, 1], covers), "score": 0.5})
    assert read(once).sources is None
    twice = pl.concat(once.with_columns(algorithm=pl.lit(name)) for name in ("HUGO", "HILL"))
    sources = read(twice).sources
    assert (sources.columns, len(sources.names)) == (("file",), covers)
    assert read(twice, where="algorithm=HUGO").sources is None
    assert read(twice, cluster="none").sources is None


def test_placeholder_ids_are_no_clusters(read):
    for ids in "x", WORDS, np.where(HALF, "-", PATHS), np.where(HALF, "", PATHS):
        trials = read(csv(file=ids, label=Y, score=S))
        assert trials.sources is None


def test_validation_scores_of_another_system(read):
    with refused("unlike_validation"):
        read(csv(label=Y, ws=S), validation=csv(label=Y, spa=S))
    assert read(csv(label=Y, ws=S), validation=csv(label=Y, WS=S)).validation


def test_the_label_as_part_of_the_id(read):
    first = pl.DataFrame({"file": np.arange(N) // 2, "label": Y, "score": S})
    trials = read(first, first.reverse(), id=["file", "label"])
    assert (trials.is_positive == Y).all()
    assert all((system.values == S).all() for system in trials.systems)


@pytest.mark.parametrize("name", ["split", "subset", "set", "partition", "data_split", "mode"])
def test_other_names_for_the_split(read, name):
    trials = read(csv(label=Y, score=S, **{name: np.where(HALF, "train", "test")}))
    assert (trials.systems[0].values.tolist(), trials.is_test_only) == (S[~HALF].tolist(), True)
    content = csv(label=Y, score=S, **{name: np.resize(["train", "val", "test"], N)})
    assert read(content).validation
    assert not read(content).is_test_only
    assert not read(content, split="none").is_test_only
    assert read(content, where=f"{name}=test").is_test_only


@pytest.mark.parametrize("carrier", [np.arange(N) // 2, [f"{i // 40}.pgm" for i in range(N)]])
def test_single_covers_are_not_kinds_of_carrier(read, carrier):
    with refused("missing_score"):
        read(csv(label=Y, score=np.where(np.arange(N) < 40, np.nan, S), carrier=carrier))


def test_versions_stay_apart(read):
    values = np.where(HALF, "1.1", "1.10")
    content = csv(label=Y, score=S, ver=values, rate=values, n=np.where(HALF, "1", "1.0"))
    columns = read(content, by=["ver", "rate", "n"]).columns
    assert [columns[name].n_unique() for name in ("ver", "rate", "n")] == [2, 1, 1]
    assert read(content, where="ver=1.10").systems[0].values.tolist() == S[~HALF].tolist()


@pytest.mark.parametrize("name", ["algorithm", "method"])
@pytest.mark.parametrize("cover", ["", "original", "BOSS"])
def test_where_keeps_the_covers(read, name, cover):
    content = csv(label=Y, score=S, **{name: np.where(Y, np.where(HALF, "HUGO", "HILL"), cover)})
    assert np.bincount(read(content, where=f"{name}=HUGO").is_positive).tolist() == [200, 100]
    assert not read(content, where=f"{name}={cover}").is_positive.any()


def test_where_keeps_targets_and_nontargets(read):
    content = "bonafide target 3.5\nbonafide nontarget 0.5\nA07 spoof 1.5\nA08 spoof 2.5\n"
    trials = read(content, where="attack=A07", three_classes=True)
    assert trials.systems[0].values.tolist() == [3.5, 0.5, 1.5]
    with refused("three_classes"):
        read(content)


def test_a_column_for_each_class_beside_an_id(pairs, read):
    table = pd.DataFrame({"cover": [0.1, 0.2, 0.3], "stego": [0.7, 0.6, 0.5]})
    expected = [(0, 0.1), (0, 0.2), (0, 0.3), (1, 0.7), (1, 0.6), (1, 0.5)]
    named = table.set_index(pd.Index(["a.png", "b.png", "c.png"], name="file"))
    for content in table.to_csv(), named.to_csv(), named:
        assert pairs(content) == expected
    assert pairs(named, score="stego", key="a.png 1\nb.png 0\nc.png 0\n")[0] == (1, 0.7)


P = 1 / (1 + np.exp(0.7 - S))
OPPOSED = {
    "probabilities": (1 - P, P),
    "percentages": (100 - 100 * P, 100 * P),
    "negated": (-S, S),
    "logarithms": (np.log(1 - P), np.log(P)),
    "logits": (3 * NOISE - S, 3 * NOISE + S),
}


@pytest.mark.parametrize(("cover", "stego"), OPPOSED.values(), ids=OPPOSED)
def test_one_trials_two_outputs_are_not_two_trials(read, cover, stego):
    table = pd.DataFrame({"file": [f"{i}.png" for i in range(N)], "cover": cover, "stego": stego})
    commas = table.to_csv(index=False, sep=";", decimal=",")
    for content in table, table[["stego", "cover"]], commas:
        with refused("two_outputs"):
            read(content)
    trials = read(table, score="stego", key=table[["file"]].assign(label=Y))
    assert (trials.systems[0].values == stego).all()


def test_few_rows_of_two_outputs(read):
    logits = "2,-2.1\n-1,1.2\n0.5,-0.4\n-3,2.8\n1,-1.1\n"
    for rows in "0.1,0.9\n0.35,0.65\n0.8,0.2\n", "2,-2\n-0.5,0.5\n1.5,-1.5\n", logits:
        with refused("two_outputs"):
            read("cover,stego\n" + rows)
        assert len(read("negatives,positives\n" + rows).is_positive) == 2 * rows.count("\n")


def test_columns_of_paired_or_unrelated_trials(read):
    for stego in S + NOISE, NOISE, np.where(HALF, -S, np.nan), np.ones(N):
        assert (~read(csv(cover=S, stego=stego)).is_positive).sum() == N


@pytest.mark.parametrize(
    "name", ["quality_score", "QualityScore", "ws_score", "distance", "质量分数"]
)
def test_a_qualified_name_does_not_settle_the_score(read, name):
    for other in S, (S * 100).astype(int):
        with refused("several_scores"):
            read(csv(label=Y, **{name: NOISE}, output=other))
    assert read(csv(label=Y, **{name: S}, width=SAID * 256 + 256)).systems[0].name == name


def test_names_that_settle_the_score(read):
    assert read(csv(label=Y, score=S, output=NOISE)).systems[0].name == "score"
    assert read(csv(label=Y, ws_score=S, seconds=NOISE, pred=SAID)).systems[0].name == "ws_score"
    with refused("decisions_or_scores"):
        read(csv(label=Y, pred=SAID, quality_score=NOISE))


@pytest.mark.parametrize(
    "sureness", [np.maximum(P, 1 - P), 100 * np.maximum(P, 1 - P), abs(S - 0.7), -abs(S - 0.7)]
)
def test_confidence_in_a_decision_is_no_score(read, sureness):
    content = csv(label=Y, pred=SAID, prob=sureness)
    with refused("confidence_as_score"):
        read(content)
    with refused("confidence_as_score"):
        read(csv(y_true=Y, label=np.where(SAID, "LABEL_1", "LABEL_0"), score=sureness), label=1)
    named = read(content, score="prob")
    assert (named.systems[0].values == sureness).all()
    assert [note.code for note in named.notes] == ["score_contradicts_decisions"]
    assert read(content, prediction="pred").systems[0].is_decision


def test_scores_beside_the_decisions_that_they_gave(read):
    two_thresholds = (np.where(HALF, 0.45, 0.55) < P).astype(int)
    for said, prob in (SAID, P), (SAID, P.round(2)), (SAID, 0.5 + P / 2), (two_thresholds, P):
        assert (read(csv(label=Y, pred=said, prob=prob)).systems[0].values == prob).all()


def test_rare_decisions_outside_the_sample(read):
    scores = np.random.default_rng(2).uniform(0.5, 0.9, 20_000)
    said = np.isin(np.arange(20_000), [1234, 4321]).astype(int)
    with refused("confidence_as_score"):
        read(pl.DataFrame({"label": np.arange(20_000) % 2, "pred": said, "prob": scores}))
    with refused("label_follows_score"):
        read(pl.DataFrame({"hot": said, "score": scores + said}))


NAMES = [f"{i}.png" for i in range(N)]


@pytest.mark.parametrize(
    "content",
    [
        csv(False, id=NAMES, said=SAID, score=S),
        csv(False, id=NAMES, score=S.round(1), said=SAID == 1),
        csv(False, id=NAMES, said=np.where(SAID, "stego", "cover"), score=S + 5 * SAID),
        csv(False, id=NAMES, said=SAID, score=S).replace(",", ";").replace(".", ","),
        csv(False, id=NAMES, said=SAID, score=[f"tensor({x})" for x in S]),
        csv(False, said=SAID, score=S),
        csv(False, enrol=NAMES, test=NAMES[::-1], said=SAID, score=S),
    ],
    ids=range(7),
)
def test_a_verdict_without_a_header(read, content):
    with refused("label_follows_score") as error:
        read(content)
    column = dict(error.value.remedies)["--label"]
    assert (read(content, label=column).is_positive == SAID).all()


def test_a_perfect_detector_is_read(read):
    apart, words = S + 20 * Y, np.where(Y, "target", "nontarget")
    for content in (
        csv(file=NAMES, label=Y, score=NOISE + Y),
        csv(False, file=PATHS, label=Y, score=apart),
        csv(False, label=Y, score=apart),
        csv(False, enrol=NAMES, test=NAMES[::-1], label=Y, score=apart),
        csv(False, score=NOISE + Y, label=words),
    ):
        assert (read(content).is_positive == Y).all()
    key = csv(False, file=NAMES, label=Y)
    assert (read(csv(False, file=NAMES, label=Y, score=apart), key=key).is_positive == Y).all()


def test_the_remedy_for_a_verdict_works(read):
    content, key = csv(False, id=NAMES, said=SAID, score=S), csv(False, id=NAMES, label=Y)
    trials = read(content, prediction=2, score=3, key=key)
    assert (trials.is_positive == Y).all()
    assert [system.is_decision for system in trials.systems] == [False, True]


def test_json_as_pandas_writes_it(pairs):
    table = pd.DataFrame({"label": Y, "score": S})
    for frame in table, table.set_axis(PATHS):
        assert pairs(frame.to_json() + "\n") == list(zip(Y, S, strict=True))


def test_merged_cells(read, tmp_path):
    table = pd.DataFrame({"algorithm": np.where(HALF, "HUGO", "HILL"), "file": PATHS})
    table = table.assign(label=Y, score=S).set_index(["algorithm", "file"])
    table.to_excel(tmp_path / "merged.xlsx", startrow=2)
    with refused("merged_cells") as found:
        read(tmp_path / "merged.xlsx")
    assert found.value.values["cells"] == "A4:A203"
    table.to_excel(tmp_path / "plain.xlsx", merge_cells=False)
    assert not read(tmp_path / "plain.xlsx").columns["algorithm"].has_nulls()


def test_one_class_against_the_rest(read):
    content = "Id,Label\nCover/1.jpg,0.1\nJMiPOD/1.jpg,0.8\nUERD/1.jpg,0.7\n"
    with refused("many_positive_labels"):
        read(content, pattern="{label}/*", negative="cover")
    trials = read(content, pattern="{label}/*", negative="cover", positive="rest")
    assert (trials.is_positive.tolist(), trials.positive) == ([False, True, True], "JMiPOD+UERD")
    with refused("missing_label"):
        read("label,score\ncover,0.1\nNA,0.2\nUERD,0.3\n", negative="cover", positive="rest")


def test_scores_are_sent_to_estimate():
    with refused("scores_as_table"):
        lowfar.evaluate(lowfar.Scores.from_labels(Y, S))


@pytest.mark.parametrize("bins", [{"bin": np.arange(9)}, {"x": np.arange(9) / 4}])
def test_a_histogram_is_not_two_columns_of_scores(read, bins):
    content = csv(
        **bins, cover=[5, 9, 30, 60, 28, 8, 2, 0, 0], stego=[0, 1, 4, 9, 31, 58, 30, 9, 4]
    )
    with refused("counts_by_class"):
        read(content)
    assert len(read(content, positive="stego", negative="cover").is_positive) == 18


def test_a_cost_beside_verdicts_of_three_values(read):
    said = np.array(["no", "unsure", "yes"])[np.digitize(S, [0.5, 1])]
    with refused("decisions_or_scores"):
        read(csv(label=Y, result=said, cost=NOISE))
    assert read(csv(label=Y, result=said, strength=S)).systems[0].name == "strength"


def test_a_truth_of_several_values_beside_a_verdict(read):
    writers = np.where(Y, np.resize(["gpt", "gpt", "llama", "llama"], N), "human")
    content = csv(label=SAID, score=S, Herkunft=writers)
    with refused("labels_or_verdicts"):
        read(content)
    assert (read(content, label=3, negative="human", positive="rest").is_positive == Y).all()
    with refused("label_follows_score"):
        read(csv(file=[f"{x}/{i}.txt" for i, x in enumerate(writers)], label=SAID, score=S))


def test_classes_that_just_touch_are_remarked_on(read):
    assert [x.code for x in read(csv(label=SAID, score=S)).notes] == ["label_may_be_verdict"]
    assert not read(csv(label=SAID, score=S + SAID)).notes


def test_the_winners_probability_without_decisions(read):
    p = 1 / (1 + np.exp(1.5 - 2 * S))
    for labels in Y, SAID:
        with refused("confidence_alone"):
            read(csv(label=labels, score=np.maximum(p, 1 - p)))
    assert len(read(csv(label=Y, score=0.5 + p / 2)).is_positive) == N


def test_shares_are_counts_too(read):
    shares = pd.DataFrame({"label": Y, "score": S.round()}).value_counts(normalize=True)
    with refused("counts_or_trials"):
        read(shares.reset_index())


def test_all_that_describe_appends_is_left_out(read):
    table = pd.DataFrame({"cover": S[Y == 0], "stego": S[Y == 1]})
    trials = read(pd.concat([table, table.describe()]).to_csv())
    assert (len(trials.is_positive), trials.account.left_out) == (N, {"summary": 16})


@pytest.mark.parametrize(("last", "left_out"), [("Average", 1), ("Accuracy:", 1), ("Max", 0)])
def test_a_summary_under_one_class(read, last, left_out):
    names = [*PATHS[: N // 2 - 1], last]
    files = {"positives": csv(file=names, score=S[Y == 1]), "negatives": csv(score=S[Y == 0])}
    assert len(read(**files).is_positive) == N - left_out


def test_a_generator_called_sd_is_no_summary(read):
    positives = csv(score=S[Y == 1], generator=np.resize(["MJ", "SD"], N // 2))
    assert len(read(positives=positives, negatives=csv(score=S[Y == 0])).is_positive) == N


def test_a_perfect_detector_beside_an_unrelated_flag(read):
    assert len(read(csv(label=Y, score=S + 20 * Y, noisy=HALF * 1)).is_positive) == N


def test_validation_trials_may_have_the_same_labels(read):
    labels = np.random.default_rng(2).permutation(Y)
    test, held_out = (csv(label=labels, score=x + labels) for x in (S, NOISE))
    assert len(read(test, validation=held_out).validation.is_positive) == N
