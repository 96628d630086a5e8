"""Small files in the layouts of the real ones, against the exact definitions. These always run."""

from fractions import Fraction

import numpy as np
import pytest
from llreval.cllr import cllr, min_cllr
from llreval.pav_rocch import PAV

import lowfar
from tests import reference

RANDOM = np.random.default_rng(0)
POSITIVES, NEGATIVES = (RANDOM.normal(mean, 1, 40).round(1).tolist() for mean in (1.5, 0))
#: A line for a positive, one for a negative, and the options that the layout needs.
LAYOUTS = {
    "course": ("1,{score}", "0,{score}", {}),
    "countermeasure": ("LA_E_{n} - bonafide {score}", "LA_E_{n} A0{attack} spoof {score}", {}),
    "verifier": (
        "bonafide target {score}",
        "bonafide nontarget {score}",
        {"positive": "target", "negative": "nontarget"},
    ),
    "bob": ("s{n} s{n} p{n} {score}", "s{n} t{n} p{n} {score}", {}),
}


def exact_values(positives, negatives):
    both = positives, negatives
    labels = np.repeat([1, 0], [len(positives), len(negatives)])
    values = {
        "auc": reference.auc(*both),
        "ap": reference.average_precision(*both),
        "tpr@0.1": reference.best_point(*both, "0.1")[2],
        "md5": 1 - reference.best_point(*both, "0.05")[2],
        "fp50": reference.fpr_at(*both, "0.5"),
        "wauc": (reference.auc(*both) + reference.area(*both, ceiling=Fraction(2, 5))) / 1.4,
        "eer": reference.eer(*both),
        "eer_nearest": reference.eer_nearest(*both)[0],
        "eer_hull": reference.eer_hull(*both),
        "eer_kaldi": reference.eer_kaldi(*both),
        "min_dcf@0.05": reference.cheapest(*both, 1, 19)[0],
        "pe": reference.cheapest(*both, 1, 1)[0] / 2,
        "cllr": cllr(*map(np.array, both)),
        "min_cllr": min_cllr(PAV(np.array(positives + negatives), labels)),
    }
    return {name: float(value) for name, value in values.items()}


EXPECTED = exact_values(POSITIVES, NEGATIVES)


def written(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def in_layout(name, tmp_path):
    positive, negative, _ = LAYOUTS[name]
    rows = [*((positive, x) for x in POSITIVES), *((negative, x) for x in NEGATIVES)]
    lines = [line.format(score=x, n=n, attack=7 + n % 2) for n, (line, x) in enumerate(rows)]
    return written(tmp_path / "scores.txt", lines)


def check_pooled(*files, **options):
    results = lowfar.evaluate(*files, metrics=list(EXPECTED), by="none", **options).to_dict()
    assert {x["metric"]: x["value"] for x in results["results"]} == pytest.approx(EXPECTED)
    assert all(x["low"] <= x["value"] <= x["high"] for x in results["results"])


@pytest.mark.parametrize("name", LAYOUTS)
def test_pooled_values(name, tmp_path):
    check_pooled(in_layout(name, tmp_path), **LAYOUTS[name][2])


def test_a_file_for_each_class(tmp_path):
    classes = {"positives": POSITIVES, "negatives": NEGATIVES}
    check_pooled(**{name: written(tmp_path / f"{name}.txt", x) for name, x in classes.items()})


def test_eer_by_attack(tmp_path):
    results = lowfar.evaluate(in_layout("countermeasure", tmp_path), metrics="eer").to_dict()
    assert {x["group"]["attack"]: x["value"] for x in results["results"][1:]} == {
        "A07": float(reference.eer(POSITIVES, NEGATIVES[::2])),
        "A08": float(reference.eer(POSITIVES, NEGATIVES[1::2])),
    }


def test_stego_cells_and_a_threshold_from_validation(tmp_path):
    cells = {("HILL", 0.1): POSITIVES[:10], ("LSB", 0.4): POSITIVES[10:20]}
    lines = [
        "split,label,algorithm,rate,score",
        *(f"test,cover,,,{score}" for score in NEGATIVES[:20]),
        *(f"test,stego,{name},{rate},{x}" for (name, rate), own in cells.items() for x in own),
        *(f"val,cover,,,{score}" for score in NEGATIVES[20:]),
        *(f"val,stego,LSB,0.4,{score}" for score in POSITIVES[20:]),
    ]
    options = {"by": ["algorithm", "rate"], "metrics": "pe", "max_fpr": "10%", "rule": "empirical"}
    found = lowfar.evaluate(written(tmp_path / "scores.csv", lines), **options).to_dict()
    assert {tuple(x["group"].values()): x["value"] for x in found["results"][1:]} == pytest.approx(
        {cell: reference.cheapest(own, NEGATIVES[:20], 1, 1)[0] / 2 for cell, own in cells.items()}
    )
    point = found["operating_points"][0]
    _, _, tpr = reference.best_point(POSITIVES[20:], NEGATIVES[20:], "0.1")
    assert reference.share_from(POSITIVES[20:], point["threshold"]) == tpr
    assert reference.share_from(NEGATIVES[20:], point["threshold"]) <= Fraction(1, 10)
    assert point["fp"] == sum(score >= point["threshold"] for score in NEGATIVES[:20])


def test_two_countermeasures_are_compared_speaker_by_speaker(tmp_path):
    labels = ["- bonafide"] * 40 + ["A07 spoof"] * 40
    key = [f"LA_00{n % 10} LA_E_{n} - {label}" for n, label in enumerate(labels)]
    systems = {"fine": POSITIVES + NEGATIVES, "coarse": np.round(POSITIVES + NEGATIVES).tolist()}
    files = [
        written(tmp_path / f"{name}.txt", (f"LA_E_{n} {x}" for n, x in enumerate(scores)))
        for name, scores in systems.items()
    ]
    found = lowfar.compare(*files, key=written(tmp_path / "key.txt", key), metrics="eer").to_dict()
    (comparison,) = found["comparisons"]
    first, second = (reference.eer(scores[:40], scores[40:]) for scores in systems.values())
    assert found["data"]["clusters"] == ["speaker"]
    assert comparison["difference"] == pytest.approx(first - second)
    assert comparison["low"] < 0 < comparison["high"]
