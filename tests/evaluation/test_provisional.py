"""A verdict that rests on an assumption names it, and meets no gate unless that is accepted."""

import numpy as np
import polars as pl
import pytest

import lowfar
from lowfar.wording.source_noun import source_noun
from tests.evaluation.test_verdicts import found, point, trials
from tests.refusal import refused


def speakers(count, each=20, column="speaker_id"):
    table = trials(0, negatives=count * each, positives=count * 4, shift=7)
    return table.with_columns((pl.int_range(pl.len()) % count).alias(column))


@pytest.mark.parametrize(("count", "verdict"), [(298, "provisional"), (299, "pass")])
def test_a_pass_takes_the_sources_that_would_certify_the_cap(count, verdict):
    options = {"threshold": 4, "max_fpr": "1%", "cluster": "speaker_id"}
    result = found(speakers(count), require="fpr<=1%", **options)
    assert result["operating_points"][0]["verdict"] == verdict
    assert result["requirements"][0]["verdict"] == verdict
    assert result["requirements"][0]["met"] == (verdict == "pass")


def test_the_sentence_and_the_record_say_what_is_untested():
    options = {"threshold": 4, "max_fpr": "1%", "cluster": "speaker_id", "require": "fpr<=1%"}
    evaluation = lowfar.evaluate(speakers(48, 100), accept_provisional=True, **options)
    text, record = " ".join(str(evaluation).split()), evaluation.to_dict()["operating_points"][0]
    assert "holds for speakers like these 48. The worst 6% of speakers are untested." in text
    assert (record["cause"], record["sources_tested"]) == ("few_sources", 48)
    assert record["untested_share"] == pytest.approx(1 - 0.05 ** (1 / 48))
    assert record["sources_to_pass"] == 300
    assert evaluation.requirements_met
    assert "有条件通过" in str(lowfar.evaluate(speakers(48, 100), lang="zh", **options))


def test_a_rate_near_the_cap_takes_more_sources():
    options = {"threshold": 2.45, "max_fpr": "1%", "cluster": "speaker_id"}
    assert point(speakers(320, 100), **options)["verdict"] == "provisional"
    assert point(speakers(1600, 20), **options)["verdict"] == "pass"


@pytest.mark.parametrize(("count", "verdict"), [(590, "provisional"), (610, "pass")])
def test_trials_between_two_speakers_take_twice_as_many(count, verdict):
    table = speakers(count, column="enrol_speaker")
    other = (table["enrol_speaker"] + 1 + np.arange(len(table)) // count) % count
    options = {"threshold": 4, "max_fpr": "1%", "cluster": ["enrol_speaker", "test_speaker"]}
    assert point(table.with_columns(test_speaker=other), **options)["verdict"] == verdict


def test_the_scarcer_of_two_kinds_is_named():
    table = speakers(400).with_columns(microphone=pl.format("m{}", pl.int_range(pl.len()) % 41))
    options = {"threshold": 4, "max_fpr": "1%", "cluster": ["speaker_id", "microphone"]}
    assert "microphones like these 41" in " ".join(str(lowfar.evaluate(table, **options)).split())


@pytest.mark.parametrize(
    ("condition", "verdict"),
    [
        ("tpr@1%>=0.2", "provisional"),
        ("min_dcf@0.01<=0.9", "provisional"),
        ("fpr@99%<=0.5", "provisional"),
        ("eer<=2%", "provisional"),
        ("auc>=0.99", "provisional"),
        ("auc>=0.9", "pass"),
        ("tpr>=0.9", "pass"),
        ("tpr@10%>=0.9", "pass"),
        ("precision>=0.5", "pass"),
    ],
)
def test_a_gate_is_provisional_where_the_untested_could_overturn_it(condition, verdict):
    options = {"threshold": 4, "cluster": "speaker_id", "require": condition}
    (gate,) = found(speakers(100, 60), **options)["requirements"]
    assert gate["verdict"] == verdict


def test_a_certified_threshold_that_the_test_agrees_with_is_provisional():
    options = {"validation": trials(1), "require": ["fpr<=1%", "fpr<=0.9%"]}
    result = found(trials(2), **options)
    deployed = result["operating_points"][0]
    assert deployed["fpr"] < 0.009 < 0.01 < deployed["fpr_high"]
    assert (deployed["verdict"], deployed["cause"]) == ("provisional", "certified_only")
    assert [gate["verdict"] for gate in result["requirements"]] == ["provisional", "insufficient"]
    typed = point(trials(2), threshold=deployed["threshold"], max_fpr="1%")
    assert typed["verdict"] == "insufficient"


def test_a_certificate_for_independent_trials_is_none_for_clustered_ones():
    table = trials(2).with_columns(speaker=pl.int_range(pl.len()) % 40)
    options = {"threshold": lowfar.threshold(trials(1)), "cluster": "speaker"}
    assert point(table, **options)["verdict"] == "insufficient"


@pytest.mark.parametrize(
    ("columns", "noun"),
    [
        (["PatientID"], "patients"),
        (["spk1", "spk2"], "spks"),
        (["batch_no"], "batches"),
        (["camera model"], "camera models"),
        (["hospitals"], "hospitals"),
        (["说话人ID"], "说话人"),
        (["enrol", "test"], "sources"),
        (["id"], "sources"),
    ],
)
def test_the_columns_own_word(columns, noun):
    assert source_noun(columns) == noun


def test_accepting_takes_a_gate():
    with refused("option_without_effect"):
        lowfar.evaluate(trials(0), accept_provisional=True)
