"""An audit by group, against plain counts."""

import numpy as np
import polars as pl
import pytest

import lowfar
from tests.refusal import refused

PEOPLE = pl.DataFrame(
    {
        "Age": np.arange(90) % 50,
        "VoxCeleb1 ID": [f"id{at}" for at in range(90)],
        "Nationality": np.repeat(["India", "UK", "USA"], [20, 30, 40]),
        "Gender": ["f", "m"] * 45,
    }
)


def pairs(size=6000):
    random = np.random.default_rng(0)
    first, other = random.integers(90, size=(2, size))
    second = np.where(random.random(size) < 0.3, first, other)
    nations = PEOPLE["Nationality"].to_numpy()
    group = np.where(nations[first] == nations[second], nations[first], "(mixed)")
    return pl.DataFrame(
        {
            "a": [f"id{at}" for at in first],
            "b": [f"id{at}" for at in second],
            "label": first == second,
            "score": random.normal(3.0 * (first == second) + (group == "India")),
        }
    ), group


TRIALS, GROUP = pairs()
AUDIT = {"cluster": ["a", "b"], "attributes": PEOPLE, "by": "nationality", "threshold": 1.5}


def audit(**options):
    return lowfar.evaluate(TRIALS, **AUDIT | options).to_dict()


def error_rates(rows):
    wrong = (
        TRIALS.filter(rows)
        .group_by("label")
        .agg(((pl.col("score") >= 1.5) != pl.col("label")).mean())
    )
    return [dict(wrong.rows()).get(label) for label in (False, True)]


def gini(rates):
    count = len(rates)
    return sum(abs(a - b) for a in rates for b in rates) / (
        2 * count * (count - 1) * np.mean(rates)
    )


def test_rates_ratios_and_disparities_are_those_of_a_plain_count():
    found, pooled = audit(), error_rates(np.ones(len(GROUP), bool))
    points = {x["group"]["Nationality"]: x for x in found["operating_points"][1:]}
    assert list(points) == ["(mixed)", "India", "UK", "USA"]
    for name, point in points.items():
        for error, rate, whole in zip(
            ("fpr", "fnr"), error_rates(name == GROUP), pooled, strict=True
        ):
            assert point[error] == pytest.approx(rate)
            assert point[f"{error}_ratio"] == (rate and pytest.approx(rate / whole))
    assert (
        1
        < points["India"]["fpr_ratio_low"]
        < points["India"]["fpr_ratio"]
        < points["India"]["fpr_ratio_high"]
    )
    fprs, fnrs = zip(*(error_rates(name == GROUP) for name in ("India", "UK", "USA")), strict=True)
    expected = {
        "garbe": (gini(fprs) + gini(fnrs)) / 2,
        "fairness_discrepancy": 1 - (np.ptp(fprs) + np.ptp(fnrs)) / 2,
    }
    values = {x["metric"]: x["value"] for x in found["results"] if not x["group"]}
    assert {name: values[name] for name in expected} == pytest.approx(expected)
    assert {name: found["breakdowns"][0][name] for name in expected} == pytest.approx(expected)


def test_a_column_of_the_trials_is_audited_when_a_disparity_is_named():
    table, options = TRIALS.with_columns(nation=GROUP), {"cluster": ["a", "b"], "threshold": 1.5}
    found = lowfar.evaluate(table, by="nation", metrics="garbe", **options)
    assert found["garbe"].value == audit()["breakdowns"][0]["garbe"]
    assert f"GARBE is {found['garbe'].value:.4f}" in repr(found)
    with refused("disparity_needs_groups"):
        lowfar.evaluate(table, metrics="garbe", **options)
    with refused("disparity_needs_groups"):
        lowfar.evaluate(table, by="nation", metrics="garbe", cluster=["a", "b"])
    with refused("no_interval"):
        lowfar.evaluate(table, by="nation", require="garbe<=0.5", **options)


def test_each_attribute_of_few_values_is_audited_unasked():
    columns = [x["columns"] for x in audit(by=None)["breakdowns"]]
    assert columns == [["Nationality"], ["Gender"]]


def test_attributes_are_read_as_people_save_them(tmp_path):
    text = PEOPLE.reverse().write_csv(separator=";", line_terminator="\r\n")
    text = text.replace("India", "INDIA", 1).replace("id30", "ｉｄ３０")
    (path := tmp_path / "people.csv").write_text(text + text.splitlines()[1], "utf-16")
    assert audit(attributes=path)["operating_points"] == audit()["operating_points"]
    with refused("output_is_input"):
        lowfar.evaluate(TRIALS, **AUDIT | {"attributes": path}).save(path)


def test_sources_that_the_table_lacks_form_no_group():
    found = audit(attributes=PEOPLE.filter(pl.col("Nationality") != "UK"))
    assert "sources_unlisted" in {note["code"] for note in found["notes"]}
    fprs, fnrs = zip(*(error_rates(name == GROUP) for name in ("India", "USA")), strict=True)
    assert found["breakdowns"][0]["garbe"] == pytest.approx((gini(fprs) + gini(fnrs)) / 2)


@pytest.mark.parametrize(
    ("code", "options"),
    [
        ("attributes_without_sources", {"cluster": "none"}),
        ("no_such_attribute", {"by": "nation"}),
        ("attributes_unmatched", {"attributes": PEOPLE.drop("VoxCeleb1 ID")}),
        (
            "listed_twice",
            {"attributes": pl.concat([PEOPLE, PEOPLE.with_columns(Gender=pl.lit("f"))])},
        ),
    ],
)
def test_attributes_that_cannot_be_joined(code, options):
    with refused(code):
        audit(**options)


def test_groups_get_thresholds_and_bands_by_their_attributes():
    found = audit(cluster="a", by="age:24", threshold=None, threshold_by="gender", rule="eer")
    assert [x["columns"] for x in found["breakdowns"]] == [["Gender"], ["Age"]]
    assert {x["group"].get("Age") for x in found["results"]} == {None, "≤ 24", "> 24"}


def test_shared_negatives_have_no_ratio(stego):
    point = lowfar.evaluate(stego, by="algorithm", threshold=1).to_dict()["operating_points"][1]
    assert point["fpr_ratio"] is None
    assert point["fnr_ratio"] > 1


def test_the_worst_group_is_never_picked_by_an_unresolved_figure():
    (found,) = audit(metrics=["tpr@0.1%", "eer"], threshold=None)["breakdowns"]
    assert found["ranked_by"] == "eer"
    (found,) = audit(metrics="tpr@0.1%", threshold=None)["breakdowns"]
    assert found["worst"] is None


def test_ages_are_banded_before_the_sides_are_compared():
    found = audit(by="age:9,29")["operating_points"][1:]
    names = ["≤ 9", "(9, 29]", "> 29", "(mixed)"]
    assert [x["group"]["Age"] for x in found] == names
    ages = [PEOPLE["Age"].gather(TRIALS[side].str.slice(2).cast(int)) for side in "ab"]
    first, second = (np.searchsorted([9, 29], x) for x in ages)
    for band, point in enumerate(found[:3]):
        rates = error_rates((first == band) & (second == band))
        assert [point["fpr"], point["fnr"]] == pytest.approx(rates)


def test_margins_leave_the_mixed_pairs_out():
    found = audit(by=None, threshold=None, rows="nationality", metrics="eer", margins="mean")
    cells = [x["value"] for x in found["results"] if x["group"] and x["positives"]]
    assert [x["value"] for x in found["margins"]] == pytest.approx([sum(cells) / 3])


@pytest.mark.parametrize(
    ("cells", "groups"),
    [(["NA", "US", "n/a"], {"NA", "US", None}), (["NA", "20", "30"], {None, 20, 30})],
)
def test_na_is_a_country_among_names_and_a_gap_among_numbers(tmp_path, cells, groups):
    PEOPLE.with_columns(Nationality=np.repeat(cells, 30)).write_csv(path := tmp_path / "a.csv")
    found = lowfar.evaluate(TRIALS, **AUDIT | {"cluster": "a", "attributes": path}).to_dict()
    assert {x["group"]["Nationality"] for x in found["results"] if x["group"]} == groups
