"""The last row and column of a paper's table."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import lowfar
from tests.refusal import refused


def trials(size=1500):
    random = np.random.default_rng(0)
    attack, codec = random.choice(["-", "A07", "A10"], size), random.choice(["gsm", "opus"], size)
    lead = (attack == "-") * 2 + (attack == "A10") * (codec == "gsm")
    columns = {"attack": attack, "codec": codec, "seed": np.arange(size) % 3}
    scores = {"old": random.normal(lead / 2), "new": random.normal(lead)}
    return pl.DataFrame({"label": np.where(attack == "-", "bonafide", "spoof")} | columns | scores)


RUNS = trials()
TABLE = RUNS.drop("seed")
LAYOUT = {"score": "new", "metrics": "auc", "rows": "codec", "columns": "attack", "cluster": "none"}


def auc(table=TABLE, attack=None, **conditions):
    rows = table.filter(pl.col("attack").is_in(["-", attack]) if attack else True, **conditions)
    return roc_auc_score(rows["label"] == "bonafide", rows["new"])


def expected(margin, attack=None, **codec):
    if margin == "pooled":
        return auc(attack=attack, **codec)
    attacks, codecs = [attack] if attack else ["A07", "A10"], codec.values() or ["gsm", "opus"]
    return {"mean": np.mean, "worst": min}[margin](
        [auc(attack=a, codec=c) for a in attacks for c in codecs]
    )


@pytest.mark.parametrize("margin", ["pooled", "mean", "worst"])
def test_a_row_a_column_and_their_corner(margin, tmp_path):
    found = lowfar.evaluate(TABLE, margins=margin, **LAYOUT)
    entries = found.to_dict()["margins"]
    assert sorted(len(x["group"]) for x in entries) == [0, 1, 1, 1, 1]
    found.save(tmp_path / "table.tex")
    latex = (tmp_path / "table.tex").read_text()
    for entry in entries:
        assert entry["value"] == pytest.approx(expected(margin, **entry["group"]))
        assert (entry["margin"], entry["low"] is not None) == (margin, margin == "pooled")
        assert f"{entry['value']:.4f}" in latex
    assert latex.count(margin.title()) == 2


def test_the_pooled_column_is_tested_and_changes_no_other_mark():
    options = LAYOUT | {"score": ["old", "new"], "rows": "system", "by": None}
    plain, with_margin = (
        lowfar.evaluate(TABLE, margins=margins, **options) for margins in (None, ["pooled", "mean"])
    )
    *cells, pooled = with_margin.to_dict()["comparisons"]
    assert cells == plain.to_dict()["comparisons"]
    assert (pooled["group"], pooled["significant"]) == ({}, True)
    assert repr(with_margin).count("†") == repr(plain).count("†") + 1


def test_the_mean_of_runs_has_their_spread():
    options = LAYOUT | {"rows": None, "over": "seed", "margins": "mean"}
    (entry,) = lowfar.evaluate(RUNS, **options).to_dict()["margins"]
    runs = [np.mean([auc(RUNS, x, seed=seed) for x in ("A07", "A10")]) for seed in range(3)]
    assert (entry["value"], entry["sd"]) == pytest.approx((np.mean(runs), np.std(runs, ddof=1)))


def test_margins_need_conditions_and_never_pool_test_sets():
    with refused("margins_without_groups"):
        lowfar.evaluate(TABLE, margins="mean", **LAYOUT | {"rows": None, "columns": None})
    sets = RUNS.with_row_index("id").partition_by("seed", include_key=False)
    scores = pl.concat(sets).select("id", "new")
    options = LAYOUT | {"rows": None, "columns": "test_set"}
    options["key"] = [one.select("id", "label") for one in sets]
    with refused("margins_without_groups"):
        lowfar.evaluate(scores, margins="pooled", **options)
    (entry,) = lowfar.evaluate(scores, margins="mean", **options).to_dict()["margins"]
    assert entry["value"] == pytest.approx(np.mean(list(map(auc, sets))))


def test_either_of_two_columns_of_systems_can_be_laid_out():
    rows = {"label": [0, 0, 1, 1], "score": [1, 3, 2, 4]}
    table = pl.concat(
        pl.DataFrame(rows).with_columns(net=pl.lit(net), loss=pl.lit(loss))
        for net, loss in ("ax", "ay", "bx")
    )
    options = {"system_by": ["net", "loss"], "metrics": "auc"}
    by_net, by_loss = (str(lowfar.evaluate(table, rows=x, **options)) for x in ("net", "loss"))
    assert by_net == by_loss
    assert by_loss.count("0.7500") == 3
