"""Filters, weights, patterns, splits and clusters."""

import polars as pl
import pytest

from tests.refusal import refused

TABLE = """id,label,算法,rate_bpp,room,w,score
a,cover,,-,x,1,0.1
b,stego,HUGO,0.40,x,2,0.2
c,stego,hugo,0.1,y,0,0.3
d,stego,HUGO,0.4,y,0.5,0.4
e,stego,HILL,0.4,z,-1,oops
f,cover,,-,z,1,0.5
"""
SPLIT = """id,source,split,label,score
a,p,train,1,
b,q,Val,0,0.2
c,r,dev,1,0.3
d,s,test,0,0.4
e,t,eval,1,0.5
"""


def codes(trials):
    return [note.code for note in trials.notes]


def scores(trials):
    return trials.systems[0].values.tolist()


def test_where(read):
    assert scores(read(TABLE, where=["room=X", "room=y"])) == [0.1, 0.2, 0.3, 0.4]
    assert scores(read(TABLE, where={"room": ["y"], "rate": 0.4})) == [0.4]
    assert scores(read(TABLE, where=["rate=4e-1", "5=y"])) == [0.4]
    assert scores(read(TABLE, where="algorithm=")) == [0.1, 0.5]
    assert scores(read(TABLE, where="label=cover")) == [0.1, 0.5]
    with refused("no_trial_left"):
        read(TABLE, where="room=w")
    with refused("bad_where"):
        read(TABLE, where="rate>=0.1")


def test_choosing_an_algorithm_keeps_the_covers(read):
    trials = read(TABLE, where="algorithm=hugo", by=["rate"])
    assert codes(trials) == ["where_keeps_shared_class"]
    assert trials.roles == {"label": "label", "algorithm": "算法", "rate": "rate_bpp"}
    assert trials.by == ("rate_bpp",)
    assert trials.columns["rate_bpp"].to_list() == [None, 0.4, 0.1, 0.4, None]
    assert trials.columns["算法"].to_list() == [None, "HUGO", "HUGO", "HUGO", None]


def test_loads_only_what_is_needed(read):
    many = pl.DataFrame({"id": range(60_000), "label": 0, "score": 0.5})
    assert "id" not in read(many).columns
    assert read(TABLE, where="room=x", keep_ids=True).id_columns == ("id",)
    assert read("1,0.5\n\n0,0.25\n", keep_ids=True).columns["line"].to_list() == [1, 3]


def test_weights(read):
    assert read(TABLE, weight="w", where="room=y").weights.tolist() == [0, 0.5]
    for bad in "-1", "nan", "inf", "":
        with refused("bad_weight"):
            read(f"label,score,w\n1,0.5,1\n0,0.5,{bad}\n", weight="w")


def test_three_classes(read):
    content = "S1 U1 6.9 target\nS1 U2 0.5 nontarget\nS2 U3 -2.3 spoof\n"
    with refused("three_classes"):
        read(content)
    trials = read(content, positive="target", negative="spoof", cluster="none")
    assert (scores(trials), codes(trials)) == ([6.9, -2.3], ["other_labels"])
    assert read(content, three_classes=True).is_positive.tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("pattern", "cover", "stego"),
    [
        ("{label}/{algorithm}_{rate}/*", "cover/001.png", "stego/s_uniward_0.4/001.png"),
        (
            "{label}/{algorithm}_{rate}/*",
            "/stego/x_1/cover/1.png",
            "/stego/stego/s_uniward_0.4/1.png",
        ),
        ("{label}/{algorithm}_{rate}/*", r"D:\a\Cover\1.png", r"D:\a\Stego\s_uniward_0.4bpp\1.png"),
        ("{label}_{algorithm}_{rate}_*", "clean_1.png", "stego_s_uniward_0.4_1.png"),
        ("{algorithm}/{rate}/{label}/*", "cover/1.png", "s_uniward/0.4/stego/1.png"),
    ],
)
def test_pattern(read, pattern, cover, stego):
    trials = read(f"{cover} 0.1\n{stego} 0.9\n", pattern=pattern)
    assert trials.is_positive.tolist() == [False, True]
    assert trials.columns.select("algorithm", "rate").rows() == [(None, None), ("s_uniward", 0.4)]


def test_pattern_on_covers_alone(read):
    covers, pattern = "cover/1.png 0.1\n", "{algorithm}_{rate}/*"
    assert read(covers, pattern="{label}/" + pattern).is_positive.tolist() == [False]
    trials = read(positives="hugo_0.4/1.png 0.9\n", negatives=covers, pattern=pattern)
    assert trials.columns["rate"].to_list() == [0.4, None]


def test_column_names_are_not_patterns(read):
    trials = read("label,score,*,^.*$\n1,0.5,a,b\n", by=[3, 4])
    assert trials.columns.select(trials.by).rows() == [("a", "b")]


def test_pattern_with_other_labels(pairs):
    content = "/data/real/1.png 0.1\n/data/fake/1.png 0.9\n"
    expected = [(0, 0.1), (1, 0.9)]
    assert pairs(content, pattern="{label}/*", positive="fake", negative="real") == expected
    assert pairs(content, pattern="data/{label}/*", positive="fake") == expected


@pytest.mark.parametrize(
    ("content", "pattern", "code"),
    [
        ("stego/a_0.4/1.png 0.9\nstego/b/1.png 0.8\n", "{label}/{algorithm}_{rate}/*", "unfit_id"),
        ("1.png error\ncover/2.png 0.9\ncover/3.png 0.8\n", "{label}/*", "unfit_id"),
        ("cover/1.png 0.9\n", "{label/*", "bad_pattern"),
        ("cover/1.png 1 0.9\nstego/1.png 0 0.8\n", "{label}/*", "labels_disagree"),
    ],
)
def test_pattern_refusals(read, content, pattern, code):
    with refused(code):
        read(content, pattern=pattern)


def test_split(read):
    trials = read(SPLIT, cluster="source")
    assert (scores(trials), scores(trials.validation)) == ([0.4, 0.5], [0.2, 0.3])
    assert codes(trials) == ["split_unused"]
    assert read(SPLIT, where="split=test").validation is None
    assert len(scores(read(SPLIT, split="none", missing="drop"))) == 4
    assert scores(read(SPLIT.replace("split", "part"), split="part")) == [0.4, 0.5]
    with refused("unknown_split"):
        read(SPLIT.replace("eval", "progress"))


def test_leaks(read):
    for leaky in SPLIT.replace("d,s,", "b,s,"), SPLIT.replace("d,s,", "d,q,"):
        assert codes(read(leaky, cluster="source")).count("leak") == 1
    assert "leak" in codes(read(SPLIT.replace("d,s,", "d,q,")))


def test_validation_file(read):
    trials = read("a stego 0.9\nb cover 0.1\n", validation="file,label,llr\nb,0,0.2\n")
    assert (scores(trials), scores(trials.validation), codes(trials)) == (
        [0.9, 0.1],
        [0.2],
        ["leak"],
    )
    trials = read(positives="0.9\n", negatives="0.1\n", validation="1,0.8\n0,0.2\n")
    assert trials.validation.is_positive.tolist() == [True, False]


def test_one_key_serves_validation_and_test(read):
    key = "a 1\nb 0\nc 0\nd 0\n"
    trials = read("a 0.9\nb 0.1\n", validation="d 0.3\nc 0.2\n", key=key)
    assert (scores(trials), scores(trials.validation)) == ([0.9, 0.1], [0.2, 0.3])
    with refused("unscored_trials"):
        read("a 0.9\nb 0.1\n", validation="c 0.2\n", key=key)


def test_the_coarsest_source_is_the_default(read):
    rows = [(f"s{i % 10}", f"p{i % 5}", f"c{i}", i // 20, i / 7) for i in range(40)]
    frame = pl.DataFrame(rows, ["source", "Speaker", "cover_id", "label", "score"], orient="row")
    sources = read(frame).sources
    assert sources.columns == ("Speaker",)
    assert sources.names.gather(sources.codes[0]).to_list() == frame["Speaker"].to_list()
    assert read(frame.reverse()).sources.names.equals(sources.names)
    assert read(frame, cluster="source").sources.columns == ("source",)
    assert read(frame, cluster="none").sources is None


@pytest.mark.parametrize(
    ("enrol", "test", "options", "count"),
    [
        ("id1000{}/x/1.wav", "id1000{}/y/{}.wav", {}, 6),
        ("12{}", "12{}-77-000{}", {}, 6),
        ("anna{}/1.wav", "anna{}/2{}.wav", {}, 6),
        ("s{}", "s{}_{}", {"pattern": "{speaker}_*"}, 6),
        ("s{}", "s{}_{}", {}, 18),
    ],
)
def test_the_two_sides_of_a_trial(read, enrol, test, options, count):
    lines = [
        f"{enrol.format(a)} {test.format(b, take)} {int(a == b)} 0.5\n"
        for a in range(6)
        for b in range(6)
        for take in range(2)
    ]
    trials = read("".join(lines), **options)
    assert len(trials.sources.names) == count
    assert codes(trials) == ["clustered_by_id"] * (count > 6)
    if count == 6:
        assert ((trials.sources.codes[0] == trials.sources.codes[1]) == trials.is_positive).all()


def test_many_sources(read):
    names = [f"photograph number {i % 7001}" for i in range(15_000)]
    frame = pl.DataFrame({"source": names, "label": 0, "score": 0.5})
    sources = read(frame).sources
    assert sources.names.to_list() == sorted(set(names))
    assert sources.names.gather(sources.codes[0]).to_list() == names
