import numpy as np
import polars as pl
import pytest

import lowfar

METRICS = ["auc", "eer", "tpr@20%", "pe"]


def table(size=12_000):
    rng = np.random.default_rng(0)
    label = rng.random(size) < 0.4
    a = rng.normal(size=size) + label
    # The rare site is a small enough part of the table to be lined up by another route.
    site = rng.choice(["large", "rare"], size, p=[0.99, 0.01])
    columns = {"label": label, "a": a.round(2), "b": a + rng.normal(size=size), "site": site}
    return pl.DataFrame(
        columns | {"w": rng.integers(3, size=size), "who": rng.integers(40, size=size)}
    )


def figures(evaluation, group):
    found = [c for c in evaluation.to_dict()["comparisons"] if c["group"] == group]
    assert [c["metric"] for c in found] == METRICS
    return [[c["difference"], c["low"], c["high"], c["p"]] for c in found]


@pytest.mark.parametrize("options", [{}, {"weight": "w"}, {"cluster": "who"}])
@pytest.mark.parametrize("site", ["large", "rare"])
def test_a_group_is_compared_as_its_rows_alone_are(site, options):
    options = options | {"score": ["a", "b"], "metrics": METRICS}
    grouped = lowfar.compare(table(), by="site", **options)
    alone = lowfar.compare(table().filter(site=site).reverse(), **options)
    np.testing.assert_allclose(figures(grouped, {"site": site}), figures(alone, {}), rtol=1e-7)


def test_groups_that_share_their_negatives_are_compared_on_all_of_them():
    shared = table().with_columns(site=pl.when("label").then("site"))
    options = {"score": ["a", "b"], "metrics": METRICS}
    grouped = lowfar.compare(shared, by="site", **options)
    alone = lowfar.compare(shared.filter(pl.col("site").ne_missing("large")), **options)
    np.testing.assert_allclose(figures(grouped, {"site": "rare"}), figures(alone, {}), rtol=1e-7)
