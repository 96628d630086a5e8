"""Ranks and missed identifications, against a count probe by probe."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest

import lowfar
from tests.evaluation.protocols.tables import by_group, note_codes, pooled, results
from tests.refusal import refused


def searches(seed, people=12):
    """Tied scores. Some people are enrolled twice, and a third are not enrolled."""
    random = np.random.default_rng(seed)
    gallery = [*range(people * 2 // 3), 0, 1]
    rows = [
        (f"model{model}", f"probe{probe}", enrolled == probe % people, "ab"[probe % 5 > 1])
        for probe in range(5 * people)
        for model, enrolled in enumerate(gallery)
    ]
    table = pl.DataFrame(rows, ["enrol", "test", "label", "camera"], orient="row")
    scores = (2 * random.normal(1.5 * table["label"].to_numpy())).round()
    return table.with_columns(score=scores).sample(fraction=1, shuffle=True, seed=seed)


def outcomes(table):
    """The rank and score of each best mate, and the best score of each probe without one."""
    mated, strangers = [], []
    for probe in table.partition_by("test"):
        mates, others = (probe.filter(label=is_mate)["score"] for is_mate in (True, False))
        if len(mates):
            mated.append((1 + (others >= mates.max()).sum(), mates.max()))
        else:
            strangers.append(others.max())
    return mated, np.array(strangers)


def rank_rate(table, rank):
    return np.mean([found <= rank for found, _ in outcomes(table)[0]])


def fnir(table, cap):
    mated, strangers = outcomes(table)
    cuts = (cut for cut in [*table["score"].unique(), np.inf] if (strangers >= cut).mean() <= cap)
    lowest = min(cuts)
    return np.mean([rank > 1 or score < lowest for rank, score in mated])


@pytest.mark.parametrize("seed", range(3))
def test_values(seed):
    table = searches(seed)
    expected = {f"rank@{rank}": rank_rate(table, rank) for rank in (1, 3, 100)}
    expected |= {f"fnir@{cap}": fnir(table, cap) for cap in (0, 0.1, 0.5, 0.99)}
    assert pooled(table, metrics=list(expected)) == pytest.approx(expected)
    distances = table.with_columns(score=-pl.col("score").cast(pl.Int64))
    assert pooled(distances, metrics=list(expected), higher_means="negative") == pytest.approx(
        expected
    )


def test_ties_count_against_the_system():
    table = searches(0).with_columns(score=0.5)
    assert pooled(table, metrics=["rank@1", "rank@10"]) == {"rank@1": 0, "rank@10": 1}


def test_groups_of_probes():
    table = searches(0)
    expected = {camera: rank_rate(table.filter(camera=camera), 2) for camera in "ab"}
    assert by_group(table, metric="rank@2", by="camera") == pytest.approx(expected)


def test_intervals_count_probes_and_not_trials():
    table = searches(0)
    ranks = np.array([rank for rank, _ in outcomes(table)[0]])
    evaluation = lowfar.evaluate(table, metrics="rank@1", cluster="none")
    curve, found = evaluation.systems[0].pooled.match_curve, evaluation.to_dict()["results"][0]
    limits = binomtest(int((ranks == 1).sum()), len(ranks)).proportion_ci()
    assert [found["low"], found["high"]] == pytest.approx(limits)
    assert curve.ranks.tolist() == list(range(1, ranks.max() + 1))
    assert curve.rates.tolist() == pytest.approx([(ranks <= rank).mean() for rank in curve.ranks])
    assert [curve.low[0], curve.high[0]] == pytest.approx(limits)


def test_probes_of_one_person_widen_the_interval():
    table = searches(0)
    copies = pl.concat(
        table.with_columns(person="test", test=pl.col("test") + f"-{copy}") for copy in range(8)
    )

    def width(table, cluster):
        found = results(table, metrics="rank@1", cluster=cluster, by="none")[0]
        return found["high"] - found["low"]

    assert width(copies, "person") >= 0.95 * width(table, "none") > 2 * width(copies, "none")


def test_two_systems_are_paired_by_probe():
    table = searches(0).with_columns(other=pl.col("score") + 3 * pl.col("label"))
    options = {"metrics": ["rank@1", "fnir@50%"], "by": "none", "cluster": "none"}
    first, second = lowfar.compare(table, score=["score", "other"], **options).comparisons
    better = table.with_columns(score="other")
    assert first.difference.difference == pytest.approx(rank_rate(table, 1) - rank_rate(better, 1))
    assert second.difference.difference == pytest.approx(fnir(table, 0.5) - fnir(better, 0.5))
    assert first.significant


def test_what_identification_needs():
    table = searches(0)
    with refused("needs_two_ids"):
        pooled(table.drop("enrol", "test"), metrics="rank@1")
    with refused("no_gallery"):
        pooled(table.unique("test", keep="first"), metrics="rank@1", higher_means="positive")
    with refused("no_probe_has_a_mate"):
        pooled(table.filter(~pl.col("label")), metrics="rank@1")
    with refused("every_probe_has_a_mate"):
        pooled(table.filter(pl.col("label").any().over("test")), metrics="fnir@1%")


def test_a_claimed_identity_is_no_part_of_the_probe(tmp_path):
    rows = ["ann m1 ann p1 0.4", "bo m2 ann p1 0.6", "ann m1 bo p2 0.1", "bo m2 bo p2 0.9"]
    (tmp_path / "scores.txt").write_text("\n".join(rows))
    assert pooled(tmp_path / "scores.txt", metrics="rank@1") == {"rank@1": 0.5}


def test_the_curve_of_several_runs_is_their_mean():
    runs = [searches(seed).with_columns(seed=seed) for seed in (0, 1)]
    curve = lowfar.evaluate(pl.concat(runs), metrics="rank@1").systems[0].pooled.match_curve
    expected = [np.mean([rank_rate(run, rank) for run in runs]) for rank in (1, 2)]
    assert curve.rates[:2].tolist() == pytest.approx(expected)


def test_in_each_run_of_every_pair_once_both_sides_are_probes():
    pairs = [(f"item{a}", f"item{b}", a // 3 == b // 3) for a in range(12) for b in range(a)]
    table = pl.DataFrame(pairs, ["enrol", "test", "label"], orient="row")
    scores = np.random.default_rng(0).normal(table["label"], size=(2, len(table)))
    runs = [table.with_columns(score=own, seed=seed) for seed, own in enumerate(scores)]
    swapped = {"enrol": "test", "test": "enrol"}
    both = [pl.concat([run, run.rename(swapped)], how="diagonal") for run in runs]
    expected = np.mean([rank_rate(run, 1) for run in both])
    assert pooled(pl.concat(runs), metrics="rank@1")["rank@1"] == pytest.approx(expected)


def test_galleries_of_different_sizes_are_pointed_out():
    assert "uneven_galleries" not in note_codes(searches(0), metrics="rank@1")
    assert "uneven_galleries" in note_codes(searches(0).head(300), metrics="rank@1")


def test_bobs_rank_one_rate(shared):
    assert pooled(shared / "data/bob/scores-cmc-4col.txt", metrics="rank@1") == {"rank@1": 0.76}
