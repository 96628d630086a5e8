"""Which trials share a source."""

import numpy as np
import polars as pl
import pytest

from tests.reading.tables import AT, FILES, FIRST, WEAK, N, Y, stacked, table


def counted(read, content, **options):
    """The columns of sources, and how many sources the negatives have."""
    found = read(content, no_intervals=False, threshold=0.5, **options)
    return found["clusters"], *(x["negative_sources"] for x in found.json["sources"])


@pytest.mark.parametrize("name", ["speaker_id", "Subject", "patientName", "说话人编号", "cover_id"])
def test_a_name_gives_the_sources_however_few(read, name):
    assert counted(read, table(**{name: AT // 2 % 3})) == ([name], 3)


@pytest.mark.parametrize("name", ["speaker_age", "n_speaker", "native_speaker", "shot"])
def test_other_names_give_none(read, name):
    assert counted(read, table(**{name: AT // 2 % 45})) == ([],)


def test_the_coarsest_of_nested_sources_and_both_of_crossed_ones(read):
    content = table(source=AT // 10, Speaker=AT // 20, cover_id=AT // 2)
    assert counted(read, content) == (["Speaker"], 6)
    assert counted(read, content, cluster="source") == (["source"], 12)
    assert counted(read, content, cluster="none") == ([],)
    crossed = table(speaker=AT // 20, patient=AT // 2 % 5)
    assert counted(read, crossed) == (["patient", "speaker"], 5)
    assert counted(read, crossed, cluster=["patient", "speaker"]) == counted(read, crossed)
    assert "more_sources" in read(crossed.with_columns(user=AT // 2 % 7)).notes


def test_negatives_of_one_source(read):
    assert "one_source" in read(table(source=np.where(Y, AT % 3, "news"))).notes


@pytest.mark.parametrize("names", [["7", "10", "2"], ["7", "07", "+7"], ["7", "x", ""]])
def test_numbered_sources_keep_their_spellings(read, names):
    assert counted(read, table(speaker=np.resize(names, N))) == (["speaker"], 3)


def test_an_id_under_several_conditions_is_a_source(read):
    content = stacked("codec", file=FILES)
    assert counted(read, content) == (["file"], N / 2)
    assert counted(read, content, where="codec=old") == ([],)


def test_blank_ids_are_no_sources(read):
    for blank in "-", "":
        assert counted(read, table(file=np.where(FIRST, blank, FILES))) == ([],)


def test_columns_that_are_blank_for_one_class_are_no_sides(read):
    blanks = {name: np.where(Y, "none", name) for name in ("medium", "support")}
    assert counted(read, table(subject=AT // 10, **blanks)) == (["subject"], 12)


@pytest.mark.parametrize(
    "names", [("enrol", "test"), ("wav1", "wav2"), ("enroll_path", "testPath")]
)
@pytest.mark.parametrize(
    ("enrol", "test", "options", "by_speaker"),
    [
        ("id1000{}/x/1.wav", "id1000{}/y/{}.wav", {}, True),
        ("12{}", "12{}-77-000{}", {}, True),
        ("anna{}/1.wav", "anna{}/2{}.wav", {}, True),
        ("s{}", "s{}_{}", {"pattern": "{speaker}_*"}, True),
        ("s{}", "s{}_{}", {}, False),
    ],
)
def test_the_two_sides_of_a_trial(read, names, enrol, test, options, by_speaker):
    trials = [(a, b, take) for a in range(6) for b in range(6) for take in range(2)]
    rows = [(enrol.format(a), test.format(b, take), a == b) for a, b, take in trials]
    content = pl.DataFrame(rows, [*names, "label"], orient="row").with_columns(score=WEAK[:72])
    columns, count = counted(read, content, **options)
    assert (count, "clustered_by_id" in read(content, **options).notes) == (6, not by_speaker)
    named, unnamed = (
        read(content, no_intervals=False, cluster=x, **options) for x in (columns, ())
    )
    assert named.json["results"] == unnamed.json["results"]


def test_many_sources(read):
    rows = np.arange(15_000)
    names = [f"photograph number {at % 7001}" for at in rows]
    content = {"source": names, "label": rows > 14_900, "score": rows % 97 / 50}
    assert counted(read, content) == (["source"], 7001)
