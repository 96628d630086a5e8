"""Small inputs on which other tools have gone wrong."""

import json

import numpy as np
import pytest

import lowfar
from lowfar.metrics.names import parse_metric
from tests.refusal import refused

CODES = {
    "NaN score (2 rows)": "nan_scores",
    "no negative samples": "class_absent",
    "text labels and no positive label given": "unknown_labels",
}


def build(case):
    # Every bfloat16 is a float32.
    dtype = case.get("dtype", "float64").replace("bfloat16", "float32")
    if "blocks" in case:
        values, positives, negatives = zip(*case["blocks"], strict=True)
        values = np.array(values, dtype=dtype)
        return lowfar.Scores(positives=values.repeat(positives), negatives=values.repeat(negatives))
    weights = np.array(case["weights"], case.get("weights_dtype")) if "weights" in case else None
    values = np.array([float(score) for score in case["scores"]], dtype=dtype)
    return lowfar.Scores.from_labels(case["labels"], values, weights=weights)


def test_every_case(shared, subtests):
    for line in (shared / "cases/arrays.jsonl").read_text().splitlines():
        case = json.loads(line)
        with subtests.test(case["id"]):
            if "expect_error" in case:
                with refused(CODES[case["expect_error"]]):
                    lowfar.auc(build(case))
                continue
            scores = build(case)
            found = {name: parse_metric(name).measure(scores).value for name in case["expect"]}
            assert found == pytest.approx(case["expect"], rel=1e-12, abs=0)
