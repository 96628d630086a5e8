"""Filters, weights and patterns, and the class that a condition does not apply to."""

import numpy as np
import pytest

import lowfar
from tests.reading.tables import AT, FIRST, WEAK, N, Y, answers, auc, csv, table
from tests.refusal import refused

TABLE = """id,label,算法,rate_bpp,room,w,score
a,cover,,-,x,1,0.1
b,stego,HUGO,0.40,x,2,0.2
c,stego,hugo,0.1,y,0,0.3
d,stego,HUGO,0.4,y,0.5,0.4
e,stego,HILL,0.4,z,-1,oops
f,cover,,-,z,1,0.5
"""


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        (["room=X", "room=y"], "abcd"),
        ({"room": ["y"], "rate": 0.4}, "d"),
        (["rate=4e-1", "5=y"], "d"),
        ("algorithm=", "af"),
        ("label=cover", "af"),
        ("algorithm=hugo", "abcdf"),
    ],
)
def test_where(outcomes, where, ids):
    assert "".join(row["id"] for row in outcomes(TABLE, where=where)) == ids


@pytest.mark.parametrize(("where", "code"), [("room=w", "no_trial_left"), ("rate>=1", "bad_where")])
def test_where_refusals(read, where, code):
    with refused(code):
        read(TABLE, where=where)


@pytest.mark.parametrize(
    ("name", "of_negatives", "of_positives"),
    [
        ("method", "", ("HUGO", "HILL")),
        ("method", "original", ("HUGO", "HILL")),
        ("algorithm", "BOSS", ("HUGO", "HILL")),
        ("attack", "keine", ("jpeg", "keine")),
        ("strength", 0.0, (0.1, 0.4)),
    ],
)
def test_where_and_groups_share_the_same_negatives(read, name, of_negatives, of_positives):
    content, value = (
        table(**{name: np.where(Y, np.where(FIRST, *of_positives), of_negatives)}),
        of_positives[0],
    )
    expected, found = auc(WEAK, FIRST | (Y == 0)), read(content, where={name: value})
    assert (found.pooled, found.notes[0]) == ({"score": expected}, "where_keeps_shared_class")
    assert read(content, by=name).groups(name)[str(value)]["value"] == expected


@pytest.mark.parametrize(
    ("name", "ours", "theirs"),
    [
        ("camera", "nikon", "canon"),
        ("camera", 1, 0),
        ("相机", "尼康", "未知"),
        ("carrier", "audio", "image"),
    ],
)
def test_another_groups_negatives_are_not_borrowed(read, name, ours, theirs):
    content = table(**{name: np.where(FIRST & (Y == 1), ours, theirs)})
    with refused("no_negatives_left") as found:
        lowfar.threshold(content, where={name: ours}, max_fpr="20%")
    where = [f"{name}={ours}", answers(found.value)[0]["where"]]
    assert read(content, where=where, threshold=0, metrics="tpr").sizes == (N / 4, 0)
    assert read(content, by=name).groups(name)[str(ours)]["negatives"] == 0


def test_where_keeps_targets_and_nontargets(read):
    content = "bonafide target 3.5\nbonafide nontarget 0.5\nA07 spoof 1.5\nA08 spoof 2.5\n"
    assert read(content, where="attack=A07", metrics="min_adcf").sizes == (1, 2)
    with refused("three_classes"):
        read(content)
    assert "other_labels" in read(content, positive="target", negative="spoof").notes


def test_versions_stay_apart(read):
    values = np.where(FIRST, "1.1", "1.10")
    content = csv(label=Y, score=WEAK, ver=values, rate=values, k=np.where(FIRST, "1", "1.0"))
    groups = [list(read(content, by=name).groups(name)) for name in ("ver", "rate", "k")]
    assert (groups[0], len(groups[1]), len(groups[2])) == (["1.1", "1.10"], 1, 1)
    assert read(content, where="ver=1.10").pooled == {"score": auc(WEAK, ~FIRST)}


def test_a_version_outside_the_sample_stays_apart(read):
    rows = np.arange(100_000)
    versions = np.where(rows // 1500 == 15, "1.10", "1.1")
    scores = np.random.default_rng(0).normal(rows % 2 + (versions == "1.10"))
    found = read(csv(label=rows % 2, score=scores, firmware=versions))
    assert found.questions == [("open_columns", ["firmware"])]


def test_trials_without_ids_are_named_by_their_lines(outcomes):
    assert [row["line"] for row in outcomes("1,0.5\n\n0,0.25\n")] == ["1", "3"]


def test_weights(read):
    assert read(table(w=FIRST * 0.5), weight="w").pooled == {"score": auc(WEAK, FIRST)}
    for bad in "-1", "nan", "inf", "":
        with refused("bad_weight"):
            read(f"label,score,w\n1,0.5,1\n0,0.5,{bad}\n", weight="w")


@pytest.mark.parametrize(
    ("pattern", "cover", "stego"),
    [
        ("{label}/{algorithm}_{rate}/*", "cover/001.png", "stego/s_uniward_0.4/001.png"),
        ("{label}/{algorithm}_{rate}/*", "/stego/x_1/cover/1.png", "/x/stego/s_uniward_0.4/1.png"),
        ("{label}/{algorithm}_{rate}/*", r"D:\a\Cover\1.png", r"D:\a\Stego\s_uniward_0.4bpp\1.png"),
        ("{label}_{algorithm}_{rate}_*", "clean_1.png", "stego_s_uniward_0.4_1.png"),
        ("{algorithm}/{rate}/{label}/*", "cover/1.png", "s_uniward/0.4/stego/1.png"),
    ],
)
def test_pattern(outcomes, pattern, cover, stego):
    rows = outcomes(f"{cover} 0.1\n{stego} 0.9\n", pattern=pattern)
    found = [(row["outcome"], row["algorithm"], row["rate"]) for row in rows]
    assert found == [("FP", "", ""), ("TP", "s_uniward", "0.4")]


def test_pattern_on_covers_alone(pairs, outcomes):
    covers, pattern = "cover/1.png 0.1\n", "{algorithm}_{rate}/*"
    assert pairs(covers, pattern="{label}/" + pattern) == [(0, 0.1)]
    rows = outcomes(positives="hugo_0.4/1.png 0.9\n", negatives=covers, pattern=pattern)
    assert [row["rate"] for row in rows] == ["0.4", ""]


def test_column_names_are_not_patterns(read):
    content = "label,score,*,^.*$\n1,0.5,a,b\n0,0.25,a,b\n"
    assert list(read(content, by=[3, 4]).json["results"][-1]["group"].values())[-1] == "b"


def test_pattern_with_other_labels(pairs):
    content = "/data/real/1.png 0.1\n/data/fake/1.png 0.9\n"
    expected = [(0, 0.1), (1, 0.9)]
    assert pairs(content, pattern="{label}/*", positive="fake", negative="real") == expected
    assert pairs(content, pattern="data/{label}/*", positive="fake") == expected


@pytest.mark.parametrize(
    ("content", "pattern", "code"),
    [
        ("stego/a_0.4/1.png 0.9\nstego/b/1.png 0.8\n", "{label}/{algorithm}_{rate}/*", "unfit_id"),
        ("cover/2.png 0.9\n1.png 0.1\ncover/3.png 0.8\n", "{label}/*", "unfit_id"),
        ("cover/1.png 0.9\n", "{label/*", "bad_pattern"),
        ("0.9\n0.1\n", "{label}/*", "pattern_without_ids"),
        ("cover/1.png 1 0.9\nstego/1.png 0 0.8\n", "{label}/*", "labels_disagree"),
    ],
)
def test_pattern_refusals(read, content, pattern, code):
    with refused(code):
        read(content, pattern=pattern)


@pytest.mark.parametrize("carrier", [AT // 2, [f"{at // 40}.pgm" for at in AT]])
def test_single_covers_are_not_kinds_of_carrier(read, carrier):
    with refused("missing_score"):
        read(table(score=np.where(AT < 40, np.nan, WEAK), carrier=carrier))


def test_a_saved_threshold_keeps_its_filter_and_its_score_column(read, tmp_path):
    content, saved = (
        table(ws=WEAK + 1, carrier=np.where(FIRST, "image", "audio")),
        tmp_path / "t.json",
    )
    lowfar.threshold(content, score="ws", where="carrier=image", rule="eer").save(saved)
    found = read(content, threshold=saved)
    assert (found.pooled, found.notes[0]) == ({"ws": auc(WEAK, FIRST)}, "saved_filter")
    assert read(content, threshold=saved, where="none").pooled == {"ws": auc(WEAK)}
    assert "saved_filter_unchecked" in read(content.drop("carrier"), threshold=saved).notes
    with refused("saved_filter_fails"):
        read(content.filter(~FIRST), threshold=saved)
    with refused("other_score_column"):
        lowfar.apply(saved, content.drop("ws"))
