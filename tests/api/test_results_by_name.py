import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import lowfar
from tests.refusal import refused

random = np.random.default_rng(1)
LABELS = np.arange(200) % 2
TABLE = {
    "id": [f"{at}.png" for at in range(200)],
    "label": LABELS,
    "old": random.normal(size=200) + LABELS,
    "new": random.normal(size=200) + 2 * LABELS,
    "device": ["a"] * 100 + ["b"] * 100,
}


def test_a_result_is_found_under_any_spelling():
    found = lowfar.evaluate(TABLE, score="new", metrics=["auc", "tpr@10%"])
    assert float(found["auc"]) == pytest.approx(roc_auc_score(LABELS, TABLE["new"]))
    assert f"{found['auc']:.1%}" == f"{roc_auc_score(LABELS, TABLE['new']):.1%}"
    assert found["TAR@FAR=0.1"] == lowfar.estimate(LABELS, TABLE["new"], "tpr@10%")
    for name in ("eer", "nonsense"):
        with pytest.raises(KeyError, match="auc, tpr@10%") as raised:
            found[name]
        assert raised.value.code == "not_measured"


def test_one_of_several_systems_must_be_named():
    found = lowfar.compare(TABLE, score=["old", "new"], metrics="auc")
    assert found["old", "auc"].value == pytest.approx(roc_auc_score(LABELS, TABLE["old"]))
    for key in ("auc", ("other", "auc")):
        with refused("which_system"):
            found[key]


def test_test_sets_have_no_pooled_result(tmp_path):
    for name, rows in (("easy", range(100)), ("hard", range(100, 200))):
        (tmp_path / name).write_text("".join(f"{at}.png {at % 2}\n" for at in rows))
    scores = {"id": TABLE["id"], "score": TABLE["new"]}
    found = lowfar.evaluate(scores, key=[tmp_path / "easy", tmp_path / "hard"], metrics="auc")
    with refused("which_system"):
        found["auc"]
    assert found["easy", "auc"].value == pytest.approx(
        roc_auc_score(LABELS[:100], TABLE["new"][:100])
    )


def test_pandas_gets_a_row_for_each_group():
    frame = lowfar.evaluate(TABLE, score="new", metrics="auc", by="device").to_pandas()
    expected = roc_auc_score(LABELS[:100], TABLE["new"][:100])
    assert frame.set_index("device")["value"]["a"] == pytest.approx(expected)
    assert frame["device"].isna().sum() == 1
