"""Splits, sources, leaks and the account follow from all the rows, in any order."""

import numpy as np
import polars as pl
import pytest

import lowfar
from lowfar.options.inputs import InputOptions
from lowfar.reading.schema.placeholders import shared_class
from lowfar.reading.schema.request import Remembered
from tests.reading.conftest import read_trials
from tests.refusal import refused

N = 120
AT = np.arange(N)
Y = AT % 2
S = (np.random.default_rng(0).normal(size=N) + 1.5 * Y).round(4)
FIRST = AT < N // 2
TABLE = pl.DataFrame({"label": Y, "score": S})


def table(**columns):
    return TABLE.with_columns(pl.Series(name, values) for name, values in columns.items())


def scores(trials):
    return trials.systems[0].values.tolist()


@pytest.mark.parametrize(
    ("name", "train", "test"),
    [
        ("split", "train-clean-100", "test-other"),
        ("Teil", "Training", "Holdout"),
        ("用途", "训练集", "测试集"),
        ("is_train", True, False),
        ("in_test_set", 0, 1),
        ("是否训练", "是", "否"),
        ("subset", "progress", "eval"),
        *((name, "train", "test") for name in ("type", "source", "name", "run", "备注")),
    ],
)
def test_only_test_rows_are_evaluated(read, name, train, test):
    content = table(**{name: np.where(FIRST, train, test)})
    assert scores(read(content)) == S[~FIRST].tolist()
    assert scores(read(content, where={name: train})) == S[FIRST].tolist()
    assert len(scores(read(content, split="none"))) == N


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("split", ["A", "B"]),
        ("split", ["trainval", "test"]),
        ("x", ["train", "unseen"]),
        ("is_valid", ["0", "1"]),
        ("part", ["X_tr", "X_te"]),
        ("split_id", ["0", "1"]),
    ],
)
def test_a_split_that_is_not_understood(read, name, values):
    with refused("unknown_split") as found:
        read(table(**{name: np.where(FIRST, *values)}))
    assert (
        scores(read(table(**{name: np.where(FIRST, *values)}), where=found.value.remedies[0][1]))
        == S[~FIRST].tolist()
    )


@pytest.mark.parametrize(
    "form", ["{}/{}.png", "d/{}_images/a/{}.png", "{}2017/{}.jpg", "{}_{}.png"]
)
def test_a_split_in_the_ids(read, form):
    content = table(file=[form.format("train" if x else "test", i) for i, x in enumerate(FIRST)])
    with refused("split_in_names") as found:
        read(content)
    assert scores(read(content, pattern=found.value.remedies[0][1])) == S[~FIRST].tolist()


def test_a_flag_of_sound_rows_is_no_split(read):
    assert len(scores(read(table(is_valid=AT > 3)))) == N


def test_turkish_is_no_training(read):
    assert len(scores(read(table(lang=np.where(FIRST, "tr", "en"))))) == N


@pytest.mark.parametrize("form", ["{}", "n{}/{}.wav"])
@pytest.mark.parametrize(
    "names", [("wav1", "wav2"), ("enroll_path", "test_path"), ("links", "rechts"), ("甲", "乙")]
)
def test_the_sides_of_a_trial_under_any_header(read, names, form):
    first = AT // 20
    sides = first, np.where(Y, first, (first + 1 + AT % 5) % 6)
    cells = [[form.format(x + 10, i) for i, x in enumerate(side)] for side in sides]
    trials = read(table(**dict(zip(names, cells, strict=True))))
    assert (trials.sources.columns, trials.notes) == (names, ())
    assert [codes.tolist() for codes in trials.sources.codes] == [x.tolist() for x in sides]


def test_decisions_and_their_marks_are_no_sides(read):
    assert read(table(said=S > 0.7, right=(S > 0.7) == Y)).sources is None


@pytest.mark.parametrize(
    ("name", "is_source"),
    [("target_speaker", True), ("src_spk_id", True), ("speaker_age", False), ("n_speaker", False)],
)
def test_a_name_is_about_its_last_word(read, name, is_source):
    assert bool(read(table(**{name: AT // 30 + 2})).sources) == is_source


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("native_speaker", ["yes", "no"]),
        ("site", ["S1", "S2"]),
        ("source", ["vox", "libri"]),
        ("took", [f"{i}ms" for i in range(60)]),
    ],
)
def test_conditions_and_measurements_displace_no_speakers(read, name, values):
    other = {name: np.repeat(values, N // len(values))[AT // 2 + AT % 2 * N // 2]}
    assert read(table(file=[f"{i}.wav" for i in AT], **other)).sources is None
    assert read(table(speaker=AT // 4, **other)).sources.columns == ("speaker",)


def test_a_train_among_noises_is_no_split(read):
    trials = read(table(background=np.resize(["car", "train", "cafe"], N)))
    assert (len(scores(trials)), trials.conditions) == (N, ("background",))


def test_one_training_row_outside_the_sample(read):
    rows = np.arange(20_000)
    content = pl.DataFrame(
        {"label": rows % 2, "score": rows / 7, "x": np.where(rows == 1234, "train", "test")}
    )
    assert read(content).account.left_out == {"split": 1}


@pytest.mark.parametrize("count", [2, 4])
def test_a_few_sources_are_sources(read, count):
    assert len(read(table(speaker_id=AT // 2 % count)).sources.names) == count


@pytest.mark.parametrize("stem", ["s", "spk_", "P0", "说话人", "id1027"])
def test_a_few_numbered_sources_under_any_name(read, stem):
    talkers, mics = [f"{stem}{i // 30}" for i in AT], [f"mic{i // 2 % 3}" for i in AT]
    assert read(table(falante=talkers)).sources.columns == ("falante",)
    assert read(table(falante=talkers, Gerät=mics)).sources.columns == ("falante", "Gerät")


@pytest.mark.parametrize("values", [["A07", "A08"], ["qf75", "qf95"], ["s1", "phone"], ["1", "2"]])
def test_other_few_values_are_conditions(read, values):
    trials = read(table(x=np.where(FIRST, *values)))
    assert (trials.sources, trials.conditions) == (None, ("x",))


@pytest.mark.parametrize("names", [["7", "10", "2"], ["7", "07", "+7"], ["7", "x", "99999999999"]])
def test_numbered_sources_keep_their_spellings(read, names):
    speakers = np.resize(names, N).tolist()
    sources = read(table(speaker=speakers)).sources
    assert sources.names.gather(sources.codes[0]).to_list() == speakers


def test_file_names_are_no_measurements(read):
    content = table(file=[f"{i}.wav" for i in AT], x=[f"{i // 2 % 30 + Y[i] * 30}.png" for i in AT])
    assert read(content).sources.columns == ("x",)


def test_many_names_that_repeat_are_sources(read):
    trials = read(
        pl.concat([table(Patientin=[f"p{i // 2}" for i in AT], file=AT + N * i) for i in range(2)])
    )
    assert trials.sources.columns == ("Patientin",)


def test_crossed_and_nested_sources(read):
    crossed = read(table(speaker=AT // 20, microphone=AT // 2 % 5)).sources
    assert (crossed.columns, len(crossed.names)) == (("speaker", "microphone"), 11)
    assert set(crossed.codes[0]).isdisjoint(crossed.codes[1])
    assert read(table(speaker=AT // 20, session=AT // 10)).sources.columns == ("speaker",)


@pytest.mark.parametrize(
    ("of_positives", "of_negatives", "shared"),
    [
        ({"HUGO", "HILL"}, {None, "original", "clean"}, "negatives"),
        ({"HUGO", "HILL"}, {None, "BOSS"}, "negatives"),
        ({"keine", "jpeg"}, {"keine"}, "negatives"),
        ({"-"}, {"A07"}, "positives"),
        ({0, 1, 2}, {0, 1}, None),
        ({"a"}, {"a", "b"}, None),
    ],
)
def test_where_shares_what_groups_share(read, of_positives, of_negatives, shared):
    assert shared_class(of_positives, of_negatives, labels=("1", "0"), role=None) == shared
    sides = [sorted(values, key=str) for values in (of_negatives, of_positives)]
    column = [sides[y][i // 2 % len(sides[y])] for i, y in enumerate(Y)]
    value = sides[shared != "positives"][-1]
    expected = sum(
        x == value or shared == ("negatives", "positives")[y]
        for x, y in zip(column, Y, strict=True)
    )
    assert len(scores(read(table(x=column), where={"x": value}))) == expected


def test_images_are_no_covers_for_audio(read):
    content = table(carrier=np.where(FIRST & (Y == 1), "audio", "image"))
    assert read(content, where="carrier=audio").is_positive.all()


def test_rows_without_ids_leak_too(read):
    sides = pl.concat(table(split=[side] * N) for side in ("validation", "test"))
    assert [(leak.kind, leak.count) for leak in read(sides).leaks] == [("rows", N)]


@pytest.mark.parametrize("decimals", [0, 1, 3])
def test_scores_that_coincide_are_no_leak(read, decimals):
    rows, random = np.arange(4000), np.random.default_rng(decimals)
    content = pl.DataFrame(
        {
            "id": rows % 2000,
            "label": rows % 2,
            "score": random.normal(size=len(rows)).round(decimals) + 0.5,
            "split": np.where(rows < 2000, "dev", "test"),
        }
    )
    assert read(content).leaks == ()


def test_every_column_and_row_is_accounted_for(read):
    key = table(
        file=AT, split=np.resize(["train", "test", "test"], N), room=AT // 2 % 3, speaker=AT // 10
    )
    key = key.with_columns(label=pl.when(pl.col("file") == 1).then(7).otherwise("label")).drop(
        "score"
    )
    found = pl.DataFrame({"file": [*AT, N], "score": [*S[:-1], None, 0.5], "seconds": [*S, 1]})
    account = read(
        found, key=key, where={"room": [0, 2]}, positive=1, negative=0, missing="drop"
    ).account
    assert account.left_out == {
        "not_in_key": 1,
        "where": 40,
        "split": 20,
        "other_label": 1,
        "no_score": 1,
    }
    assert (account.rows_read, account.rows_used) == (N + 1, 58)
    assert [(x.name, x.role) for x in account.columns] == [
        *[("file", "join_key"), ("score", "score"), ("seconds", "unused"), ("label", "label")],
        *[("file", "join_key"), ("split", "split"), ("room", "filter"), ("speaker", "source")],
    ]


@pytest.mark.parametrize("name", ["Total", "合计", "Insgesamt", None])
@pytest.mark.parametrize("summary", [pl.all().sum(), pl.all().mean()], ids=["sum", "mean"])
def test_a_summary_row_is_no_trial(read, name, summary):
    columns = pl.DataFrame({"cover": S[Y == 0], "stego": S[Y == 1] + 1})
    content = pl.concat([columns, columns.select(summary.round(4)), columns.std()])
    trials = read(content.with_columns(file=pl.Series([*map(str, range(N // 2)), name, "s"])))
    assert (len(scores(trials)), trials.account.left_out) == (N, {"summary": 4})


def test_columns_named_as_the_classes(pairs):
    content = {"edited": [0.75, 0.5, 0.25], "raw": [0.125]}
    assert pairs(content, positive="edited", negative="raw") == [
        (1, 0.75),
        (1, 0.5),
        (1, 0.25),
        (0, 0.125),
    ]


def test_a_saved_filter_and_score_column(save):
    path = save(table(ws=S + 1, carrier=np.where(FIRST, "image", "audio")).write_csv())
    saved = Remembered(("ws",), True, (("carrier", "image"), ("camera", "x")))
    trials = read_trials([path], InputOptions(), remembered=saved)
    assert scores(trials) == (S + 1)[FIRST].tolist()
    assert {note.code for note in trials.notes} == {"saved_filter", "saved_filter_unchecked"}
    assert len(scores(read_trials([path], InputOptions(where="none"), remembered=saved))) == N
    with refused("other_score_column"):
        read_trials([TABLE], InputOptions(), remembered=saved)


def shuffled_job(seed):
    """300,000 rows whose repeats, sources and split a sample of the first order does not show."""
    random, rows = np.random.default_rng(seed), np.arange(300_000)
    names = [random.choice(x) for x in (["file", "Datei"], ["speaker", "Patientin", "unused"])]
    covers = rows % 100_000
    frame = pl.DataFrame({"cover": covers, "label": (rows % 10 == 0).astype(int)}).select(
        "label",
        pl.format("c{}.png", "cover").alias(names[0]),
        pl.format("s{}", pl.col("cover") // 50).alias(names[1]),
        score=(random.normal(size=100_000)[covers] + random.normal(size=len(rows))).round(3),
        x=np.where((rows > 70_000) & (rows < 71_000), "train", "test"),
    )
    return frame.drop("unused", strict=False)


@pytest.mark.parametrize("seed", range(3))
def test_no_result_depends_on_the_order_of_rows(read, seed):
    frame = shuffled_job(seed)
    orders = (
        frame,
        frame.sample(fraction=1, shuffle=True, seed=seed),
        frame.sort(frame.columns[1:3]),
    )

    def meaning(trials):
        sources = trials.sources.names.gather(trials.sources.codes[0])
        rows = pl.DataFrame([trials.is_positive, trials.systems[0].values, sources.alias("s")])
        return rows.hash_rows().sort().implode().hash().item(), trials.account, trials.conditions

    first, *others = (meaning(read(order)) for order in orders)
    assert all(other == first for other in others)
    assert first[1].left_out == {"split": 999}


def test_no_threshold_depends_on_the_order_of_rows():
    frame = shuffled_job(0).drop("speaker", "Patientin", strict=False)
    found = [lowfar.threshold(x, max_fpr="1%").value for x in (frame, frame.sort(frame.columns[1]))]
    assert found[0] == found[1]
