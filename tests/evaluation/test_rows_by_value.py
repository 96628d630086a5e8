import numpy as np
import polars as pl
import pytest

from lowfar.evaluation.groups.rows_by_value import rows_by_values


@pytest.mark.parametrize(("rows", "values"), [(1, 1), (1000, 7), (2**15, 230), (2**16, 300)])
def test_each_row_stands_under_its_values_in_order(rows, values):
    """The last two need all of 32 bits for their codes and rows, and more."""
    first, second = np.random.default_rng(0).integers(values, size=(2, rows))
    table = pl.DataFrame({"a": first.astype(str), "b": second / 4 - 1})
    table = table.with_columns(
        pl.col("a").replace("3", None), pl.col("b").replace({0.0: None, 0.25: np.nan})
    )
    groups = table.fill_nan(None).with_row_index().group_by("a", "b").agg("index")
    found = rows_by_values(table, ["a", "b"], {}, limit=rows)[0]
    assert {key: own.tolist() for key, own in found.items()} == {x[:2]: x[2] for x in groups.rows()}
