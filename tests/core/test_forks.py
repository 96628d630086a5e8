import multiprocessing

import pytest

import lowfar
from tests.refusal import refused

TABLE = {"label": [1, 1, 0, 0], "score": [9, 6, 7, 2]}
pytestmark = [
    pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="No fork."),
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),
]


def in_a_fork(function, argument):
    lowfar.evaluate(TABLE, metrics="auc")
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply_async(function, [argument]).get(timeout=30)


def test_a_forked_worker_stops_at_once_and_names_spawn():
    with refused("forked") as found:
        in_a_fork(lowfar.evaluate, TABLE)
    assert "spawn" in str(found.value)


def test_metrics_on_arrays_work_in_a_fork():
    assert in_a_fork(lowfar.auc, lowfar.Scores.from_labels(*TABLE.values())) == 0.75
