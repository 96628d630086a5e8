"""Slices of the simulations in benchmarks/. The bounds allow for the error of so few runs."""

import numpy as np
import pytest

from benchmarks.coverage import AREAS, CLOSED_FORM, COMPARED, comparison_cell, interval_cell
from benchmarks.source_study import __main__ as study
from benchmarks.source_study.methods import METRICS, Current
from benchmarks.source_study.populations import Simulated
from benchmarks.source_study.tables import coverage


@pytest.mark.parametrize(
    "cell",
    [
        ("independent", "heavy", "few"),
        ("independent", "tied", "many"),
        ("independent", "normal", "chance"),
        ("weighted", "normal", "few"),
        ("hard_sources", "skewed", "many"),
        ("two_way", "normal", "many"),
    ],
    ids="-".join,
)
def test_intervals_cover_and_are_not_too_wide(cell):
    results = interval_cell(cell, CLOSED_FORM, runs=60)
    assert sum(result.share for result in results) / len(results) >= 0.9
    for result in results:
        assert result.share >= 0.85, result
        assert result.width is None or result.width < 2.3, result


def test_areas_cover_with_few_errors():
    for result in interval_cell(("independent", "normal", "few"), AREAS, runs=60):
        assert result.share >= 0.9, result


@pytest.mark.parametrize(
    "cell",
    [("independent", "heavy", "few"), ("one_way", "normal", "many"), ("two_way", "normal", "few")],
    ids="-".join,
)
def test_equal_systems_are_seldom_told_apart(cell):
    for result in comparison_cell(cell, COMPARED, runs=100):
        assert result.share <= 0.1, result


def test_nor_at_a_sharp_corner_of_the_roc():
    (result,) = comparison_cell(("one_way", "corner", "many"), ["tpr@0.01"], runs=150)
    assert result.share <= 0.06


@pytest.mark.parametrize(
    "cell",
    [Simulated(40, 0.3, is_unequal=True), Simulated(40, 0.3, "crossed"), Simulated(3, 0.3)],
    ids=str,
)
def test_few_sources_are_allowed_for(cell):
    results = study.interval_cell(Current(), cell, 50)
    for metric in METRICS:
        assert coverage(cell, results, metric) >= 0.88, metric
    assert np.mean(results["true_fpr"] > 0.01) <= 0.06
