"""A threshold for each group, and for a budget of reviews."""

import numpy as np
import polars as pl
import pytest

import lowfar
from tests.refusal import refused

OFFSETS = {75: 0.0, 85: 1.0, 95: 3.0}
SCORE = pl.col("score")


def qualities(seed, size=9000):
    random = np.random.default_rng(seed)
    label, quality = random.random(size) < 0.2, random.choice(list(OFFSETS), size)
    score = random.normal(size=size) + 3 * label + np.vectorize(OFFSETS.get)(quality)
    return pl.DataFrame({"label": label, "score": score, "quality": quality})


def points(*tables, **options):
    return lowfar.evaluate(*tables, **options).to_dict()["operating_points"]


@pytest.mark.parametrize("sign", [1, -1])
def test_each_group_has_its_own_threshold_and_they_add_up(sign, tmp_path):
    validation, test = (qualities(seed).with_columns(SCORE * sign) for seed in (0, 1))
    options = {"max_fpr": "5%", "higher_means": "positive" if sign > 0 else "negative"}
    pooled, *groups = points(
        test, validation=validation, threshold_by="quality", outcomes=tmp_path / "o.csv", **options
    )
    assert [group["group"] for group in groups] == [{"quality": x} for x in OFFSETS]
    for group in groups:
        alone = lowfar.threshold(validation.filter(**group["group"]), **options).value
        flagged = test.filter(SCORE * sign >= alone * sign, **group["group"])
        assert (group["threshold"], group["tp"]) == (alone, flagged["label"].sum())
    assert pooled["threshold"] is None
    outcomes = pl.read_csv(tmp_path / "o.csv")["outcome"].to_list()
    for count in ("tp", "fp", "fn", "tn"):
        assert pooled[count] == sum(x[count] for x in groups) == outcomes.count(count.upper())


def test_saved_thresholds_judge_as_chosen_ones_do():
    validation, test = qualities(0), qualities(1)
    saved = lowfar.threshold(validation, by="quality")
    chosen = points(test, validation=validation, threshold_by="quality")
    for one, other in zip(points(test, threshold=saved), chosen, strict=True):
        assert (one["threshold"], one["fp"]) == (other["threshold"], other["fp"])
    assert {x["chosen_on"] for x in points(validation, threshold=saved)} == {"evaluated"}


def test_other_groups_are_counted_at_each_trials_own_threshold():
    validation, test = qualities(0), qualities(1).with_columns(site=pl.int_range(pl.len()) % 2)
    pooled, *groups = points(test, validation=validation, threshold_by="quality", by="site")
    assert sum(x["fp"] for x in groups if "site" in x["group"]) == pooled["fp"]


def test_a_group_without_a_threshold_is_refused():
    with refused("group_without_threshold") as error:
        points(qualities(1), validation=qualities(0).remove(quality=95), threshold_by="quality")
    assert "95" in str(error.value)


@pytest.mark.parametrize("prevalence", [0.0005, 0.002, 0.05])
def test_the_empirical_threshold_is_the_loosest_within_a_budget(prevalence):
    table = qualities(0).filter(quality=75)
    options = {"volume": "10万", "prevalence": prevalence, "max_reviews": 900, "rule": "empirical"}
    deployed = points(table, **options)[0]
    positives, negatives = (table.filter(label=x)["score"].to_numpy() for x in (True, False))

    def reviews(cut):
        return 1e5 * (
            prevalence * np.mean(positives >= cut) + (1 - prevalence) * np.mean(negatives >= cut)
        )

    best = max(np.sum(positives >= cut) for cut in positives if reviews(cut) <= 900)
    assert deployed["tp"] == best
    assert deployed["reviews_per_day"] <= 900


@pytest.mark.parametrize("prevalence", [0.001, 0.05])
def test_a_certified_budget_holds_on_the_population(prevalence):
    from scipy.stats import norm

    def true_reviews(seed):
        table = qualities(seed).filter(quality=75)
        deployed = points(table, volume=1e5, prevalence=prevalence, max_reviews=1500, by="none")[0]
        assert deployed["rule"] == "certified"
        cut = deployed["threshold"]
        return 1e5 * (prevalence * norm.sf(cut - 3) + (1 - prevalence) * norm.sf(cut))

    found = [true_reviews(seed) for seed in range(12)]
    assert sum(reviews > 1500 for reviews in found) <= 1
    assert np.median(found) > 750


def test_a_given_threshold_is_judged_against_the_budget():
    table, options = qualities(0).filter(quality=75), {"volume": 1e4, "prevalence": 0.01}
    verdicts = [
        points(table, threshold=2.5, max_reviews=x, **options)[0]["verdict"] for x in (50, 500)
    ]
    assert verdicts == ["fail", "pass"]


def test_several_prevalences():
    deployed = points(qualities(0), threshold=4, prevalence=["50%", "1‰"], max_fpr="5%")[0]
    laboratory, in_use = deployed["by_prevalence"]
    tpr, fpr = deployed["tpr"], deployed["fpr"]
    assert laboratory["deployed_precision"] == pytest.approx(tpr / (tpr + fpr))
    assert in_use["deployed_precision"] == pytest.approx(tpr / (tpr + 999 * fpr))


def test_each_system_has_its_own_direction():
    table = qualities(0).with_columns(distance=-SCORE)
    options = {"score": ["score", "distance"], "metrics": "auc"}
    found = lowfar.compare(table, higher_means=["positive", "negative"], **options).to_dict()
    assert found["comparisons"][0]["difference"] == 0
    with refused("not_one_for_each"):
        lowfar.compare(table, higher_means=["positive"] * 3, **options)


def test_the_validation_table_may_spell_the_column_otherwise():
    random = np.random.default_rng(0)
    labels, sites = np.arange(400) % 2, np.repeat(["north", "south"], 200)
    test, validation = ({"label": labels, "score": random.normal(labels)} for _ in range(2))
    options = {"threshold_by": "site", "rule": "eer", "cluster": "none"}
    found, expected = (
        lowfar.evaluate(test | {"site": sites}, validation=validation | {name: sites}, **options)
        for name in ("Site", "site")
    )
    assert found.to_dict()["operating_points"] == expected.to_dict()["operating_points"]


def test_thresholds_of_several_runs_claim_no_more_than_the_weakest():
    def runs(*sizes):
        return pl.concat(
            qualities(size, size).with_columns(seed=at) for at, size in enumerate(sizes)
        )

    found = points(runs(3000, 3001), validation=runs(9000, 300), threshold_by="quality")
    assert {point["rule"] for point in found} == {"empirical"}
