"""A slice of benchmarks/coverage.py. The bounds allow for the error of so few runs."""

import pytest

from benchmarks.coverage import AREAS, CLOSED_FORM, COMPARED, comparison_cell, interval_cell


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
    assert sum(result.share for result in results) / len(results) >= 0.93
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
    for result in comparison_cell(cell, COMPARED, runs=150):
        assert result.share <= 0.09, result


def test_nor_at_a_sharp_corner_of_the_roc():
    (result,) = comparison_cell(("one_way", "corner", "many"), ["tpr@0.01"], runs=300)
    assert result.share <= 0.06
