"""Claimed false-alarm rates, against plain counts and SciPy's binomial test."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest, norm

import lowfar
from tests.refusal import refused

NEGATIVES, EACH = 20_000, 200
ATTACKS = {"none": 7, "crop": 4, "paraphrase": 2}


@pytest.fixture(scope="module")
def table():
    """One negative in a hundred is three times as spread as the theory says."""
    random = np.random.default_rng(0)
    negatives = random.normal(size=NEGATIVES) * np.where(random.random(NEGATIVES) < 0.01, 3, 1)
    z = np.concatenate([negatives, random.normal(np.repeat(list(ATTACKS.values()), EACH))])
    attack = [None] * NEGATIVES + [name for name in ATTACKS for _ in range(EACH)]
    label = [int(name is not None) for name in attack]
    return pl.DataFrame({"label": label, "attack": attack, "z": z, "p_value": norm.sf(z)})


def validity(*tables, group=None, **options):
    found = lowfar.evaluate(*tables, **options).to_dict()["validity"]
    return [level for level in found if level["group"] == (group or {})]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("column", ["p_value", "z"])
def test_every_figure_equals_a_plain_count(table, tmp_path, column, stream):
    table.select("label", "attack", column).write_parquet(tmp_path / "a.parquet")
    claims = "z" if column == "z" else None
    found = lowfar.evaluate(tmp_path / "a.parquet", claims=claims, stream=stream).to_dict()
    levels = [*10 ** -np.arange(1, 4.5, 0.5), 1e-5, 1e-6]
    for attack in None, *ATTACKS:
        group = {"attack": attack} if attack else {}
        rows = [row for row in found["validity"] if row["group"] == group]
        assert [row["level"] for row in rows] == pytest.approx(levels)
        positives = table.filter(label=1, **group)["p_value"]
        for row, level in zip(rows, levels, strict=True):
            count = (table.filter(label=0)["p_value"] <= level).sum()
            limits = binomtest(count, NEGATIVES).proportion_ci()
            assert (row["fpr"], row["tpr"]) == (count / NEGATIVES, (positives <= level).mean())
            assert (row["low"], row["high"]) == pytest.approx(limits)
            fails = binomtest(count, NEGATIVES, level, "greater").pvalue < 0.05 / 7
            assert row["verdict"] == ("fail" if fails else "consistent")
    assert {row["verdict"] for row in rows} == {"fail", "consistent"}


@pytest.mark.parametrize(("count", "verdict"), [(5, "fail"), (4, "consistent")])
def test_the_verdict_turns_where_the_binomial_tail_does(count, verdict):
    """Of 400 negatives, 5 reach the fourth level with a chance of 0.0094, just under 0.05 / 4."""
    p = np.linspace(0.02, 1, 400)
    p[:count] = 0.003
    assert validity(negatives={"p_value": p})[3]["verdict"] == verdict


@pytest.mark.parametrize("name", ["p_value", "PValue", "kgw p-val", "P值"])
def test_negatives_alone_are_read_downward_by_their_name(name):
    negatives = {name: np.random.default_rng(0).permutation(1000) / 1000 + 0.0005}
    assert lowfar.threshold(negatives=negatives, max_fpr="1%").value < 0.01
    found = validity(negatives=negatives)
    assert [row["verdict"] for row in found] == ["consistent"] * 5 + ["untested"] * 3
    assert {row["tpr"] for row in found} == {None}


def test_a_threshold_follows_the_claim():
    negatives = {"score": np.random.default_rng(0).random(1000)}
    assert lowfar.threshold(negatives=negatives, claims="p", max_fpr="1%").value < 0.01


@pytest.mark.parametrize("name", ["neg_log_p_value", "shap_value", "score"])
def test_other_names_claim_nothing(table, name):
    assert validity(table.select("label", pl.col("z").alias(name)), score=name) == []


def test_a_rejected_trial_is_never_flagged():
    p = [None] * 10 + list(np.linspace(0.2, 1, 90))
    assert validity(negatives={"p_value": p}, missing="reject")[0]["fpr"] == 0


def test_one_repeated_text_is_one_false_alarm():
    p = np.random.default_rng(1).random(300)
    p[0] = 0.003
    table = {"p_value": p.repeat(50), "text_id": np.arange(300).repeat(50)}
    verdicts = [
        {row["level"]: row["verdict"] for row in validity(negatives=table, cluster=cluster)}
        for cluster in ("none", "text_id")
    ]
    assert "fail" in verdicts[0].values()
    assert "fail" not in verdicts[1].values()
    assert [x[1e-4] for x in verdicts] == ["consistent", "untested"]


def test_a_group_with_its_own_negatives_has_its_own_verdict():
    random = np.random.default_rng(0)
    p = np.concatenate([random.random(3000), random.random(3000) ** 2])
    table = {"p_value": p, "domain": ["news"] * 3000 + ["code"] * 3000}
    for domain, verdict in ("news", "consistent"), ("code", "fail"):
        found = validity(negatives=table, by="domain", group={"domain": domain})
        assert found[2]["verdict"] == verdict
    assert "fails" in repr(lowfar.evaluate(negatives=table, by="domain")).partition("by domain")[2]


def test_an_open_question_leaves_every_level_untested():
    p = np.random.default_rng(0).random(2000) ** np.repeat([1, 3], 1000)
    found = validity(negatives={"p_value": p, "shelf": np.repeat(["a", "b"], 1000)})
    assert {(row["verdict"], row["low"]) for row in found} == {("untested", None)}


def test_runs_give_their_mean(table):
    runs = table.select("label", "p_value", seed=pl.int_range(pl.len()) % 4)
    means = runs.filter(label=0).group_by("seed").agg((pl.col("p_value") <= 0.01).mean())
    assert validity(runs, over="seed")[2]["fpr"] == pytest.approx(means["p_value"].mean())


def test_refusals(table):
    z = table.select("label", "z")
    with refused("not_p_values"):
        lowfar.evaluate(z, claims="p")
    with refused("conflicting_options"):
        lowfar.evaluate(z, claims="p", higher_means="positive")
    with refused("conflicting_options"):
        lowfar.evaluate(z, claims="z", calibration=lowfar.calibrate(z))
    with refused("figure_needs"):
        lowfar.plot(lowfar.evaluate(z), "validity")
    logarithms = z.select("label", p_value=-pl.col("z"))
    assert validity(logarithms, claims="none") == []


def test_the_figures_and_the_report_show_the_json(table, tmp_path):
    found = lowfar.evaluate(table.drop("z"))
    levels = [(x["level"], x["fpr"]) for x in found.to_dict()["validity"] if not x["group"]]
    lines = [list(map(tuple, x.get_xydata())) for x in lowfar.plot(found, "validity").axes[0].lines]
    assert levels in lines
    assert lowfar.plot(found, "distributions").axes[0].get_xscale() == "log"
    assert "The claimed FPR does not hold" in repr(found)
    found.save(tmp_path / "report.html")
    assert "The claimed FPR does not hold" in (tmp_path / "report.html").read_text("utf-8")


def test_p_values_are_never_taken_for_z_scores(table):
    found = validity(table, score=["z", "p_value"], claims="z")
    of_z, of_p = ([x["fpr"] for x in found if x["system"] == name] for name in ("z", "p_value"))
    assert of_p == of_z
    assert of_p[0] > 0


def test_a_gross_excess_beyond_the_tested_levels_fails():
    p = np.linspace(0.02, 1, 400)
    p[0] = 5e-5
    assert "fail" not in {x["verdict"] for x in validity(negatives={"p_value": p})}
    p[0] = 1e-9
    assert validity(negatives={"p_value": p})[-1]["verdict"] == "fail"


def test_an_interval_above_a_claim_that_stands_is_explained():
    p = np.linspace(0.02, 1, 400)
    p[:2] = 5e-5
    found = lowfar.evaluate(negatives={"p_value": p})
    assert "above its claim without refuting it" in " ".join(repr(found).split())
