"""Real score files against values from other scorers."""

import json

import pytest

import lowfar

SETS = {
    "course/scores.csv": {},
    "asvspoof19/mul.txt": {"asv": "asvspoof19/asv_eval.txt"},
    "asvspoof19/add.txt": {"asv": "asvspoof19/asv_eval.txt"},
    "asvspoof19/asv_eval.txt, target against nontarget": {
        "positive": "target",
        "negative": "nontarget",
    },
    "bob/dev-4col.txt": {},
    **{
        f"pyeer/{name}": {
            "positives": f"pyeer/{name}_true.txt",
            "negatives": f"pyeer/{name}_false.txt",
        }
        for name in ("exp1", "exp3")
    },
    **{
        f"stego/scores.csv, image, test, {name}": {"score": name, "where": "carrier=image"}
        for name in ("ws", "spa", "spam_lr")
    },
}
# These came from other scorers, which round; the rest from exact definitions.
TOLERANCE = {"eer_kaldi": 5e-5, "eer_hull": 1e-6}


@pytest.fixture
def expected(shared, monkeypatch):
    monkeypatch.chdir(shared / "data")
    return json.loads((shared / "data/expected.json").read_text())


@pytest.mark.parametrize("name", SETS)
def test_pooled_values(expected, name):
    wanted = {key: value for key, value in expected[name].items() if isinstance(value, float)}
    files = [] if "positives" in SETS[name] else [name.split(",")[0]]
    evaluation = lowfar.evaluate(*files, metrics=list(wanted), by="none", **SETS[name])
    assert evaluation.trials == (expected[name]["positives"], expected[name]["negatives"])
    for result, (metric, value) in zip(
        evaluation.to_dict()["results"], wanted.items(), strict=True
    ):
        assert result["value"] == pytest.approx(value, abs=TOLERANCE.get(metric, 1e-9)), metric
        assert result["low"] <= result["value"] <= result["high"]


@pytest.mark.parametrize("system", ["ws", "spa", "spam_lr"])
def test_stego_cells_and_threshold(expected, system):
    wanted = expected[f"stego/scores.csv, image, test, {system}"]
    found = lowfar.evaluate(
        "stego/scores.csv",
        score=system,
        where="carrier=image",
        by=["algorithm", "rate_bpp"],
        metrics=["tpr@0.01", "pe"],
        max_fpr="1%",
    ).to_dict()
    cells = {}
    for result in found["results"][2:]:
        name = "{algorithm} {rate_bpp}".format_map(result["group"])
        cells.setdefault(name, {})[result["metric"]] = pytest.approx(result["value"], abs=1e-12)
    assert cells == wanted["by_algorithm_and_rate"]
    point = found["operating_points"][0]
    counts = {"threshold": point["threshold"], "test_tp": point["tp"], "test_fp": point["fp"]}
    assert counts == wanted["empirical_1%_threshold_from_validation"]
    assert point["verdict"] != "pass"


@pytest.mark.parametrize("name", ["asvspoof19/mul.txt", "asvspoof19/add.txt"])
def test_eer_by_attack(expected, name):
    results = lowfar.evaluate(name, metrics="eer").to_dict()["results"][1:]
    found = {result["group"]["attack"]: result["value"] for result in results}
    assert found == pytest.approx(expected[name]["eer_by_attack"], abs=1e-12)


def test_adcf(expected):
    metrics = ["min_adcf", "min_adcf@0.9405:0.0095:0.05:1:10:10"]
    results = lowfar.evaluate("asvspoof19/asv_eval.txt", metrics=metrics, by="none").to_dict()[
        "results"
    ]
    wanted = expected["asvspoof19/asv_eval.txt, three classes"].values()
    assert [result["value"] for result in results] == pytest.approx(list(wanted), abs=1e-9)


@pytest.mark.usefixtures("expected")
def test_the_two_countermeasures_do_not_differ_significantly():
    files = "asvspoof19/mul.txt", "asvspoof19/add.txt"
    found = lowfar.compare(*files, key="asvspoof19/cm_eval_key.txt", metrics="eer").to_dict()
    comparison = found["comparisons"][0]
    assert found["data"]["clusters"] == ["speaker"]
    assert comparison["difference"] == pytest.approx(-0.00101, abs=1e-5)
    assert comparison["low"] < 0 < comparison["high"]
    assert not comparison["significant"]
