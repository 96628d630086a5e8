import numpy as np
import polars as pl
import pytest

import lowfar
from benchmarks.own_data import KINDS, recognised_shares
from lowfar.decisions.own_data import OwnData


@pytest.mark.parametrize("kind", KINDS)
def test_own_trials_are_known_and_fresh_ones_are_not(kind):
    shares = recognised_shares(KINDS[kind], runs=10)
    assert shares["Less one row"] == 1
    assert not any(share for name, share in shares.items() if name.startswith("Fresh"))
    if kind in ("continuous", "4 decimals", "2 decimals"):
        assert shares["90% of them"] == shares["Those and as many more"] == 1


def test_no_false_match_at_any_size_or_coarseness():
    random = np.random.default_rng(0)
    for _ in range(1000):
        sizes, steps = (10 ** random.uniform(0.3, 3.3, 2)).astype(int), 10 ** random.uniform(-1, 3)
        first, second = (
            lowfar.Scores(negatives=(random.normal(size=size) * steps).astype(int))
            for size in sizes
        )
        assert not OwnData.of(first).overlaps(second), (sizes, steps)


def test_no_gate_passes_on_a_thresholds_own_data_less_one_row(qualities):
    own = qualities(0)
    chosen = lowfar.threshold(own)
    for table, met in ((own[1:], False), (qualities(1), True)):
        found = lowfar.evaluate(table, threshold=chosen, require="fpr<=5%", by="none")
        assert [gate.met for gate in found.gates] == [met]


def test_no_gate_passes_a_fusion_of_noise_on_its_own_rows():
    noise = np.random.default_rng(0).normal(size=(300, 30))
    table = pl.DataFrame(noise).with_columns(label=np.arange(300) % 2)
    fusion = lowfar.calibrate(table, score=table.columns[:30], higher_means="positive")
    found = lowfar.evaluate(table[5:], calibration=fusion, metrics="auc", require="auc>=0.55")
    assert found.to_dict()["results"][0]["low"] > 0.55
    assert not found.gates[0].met
