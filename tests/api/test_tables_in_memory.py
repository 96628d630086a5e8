import numpy as np
import pytest

import lowfar
from tests.refusal import refused

LABELS, SCORES = [1, 0, 1, 0], [0.875, 0.75, 0.5, 0.25]


def area(table):
    return lowfar.evaluate(table, metrics="auc").to_dict()["results"][0]["value"]


def test_columns_may_be_tensors_with_gradients():
    torch = pytest.importorskip("torch")
    scores = torch.tensor(SCORES, requires_grad=True)
    assert area({"label": torch.tensor(LABELS), "score": scores.bfloat16()}) == 0.75


def test_masked_cells_are_not_read_as_scores():
    with refused("masked_values"):
        area({"label": LABELS, "score": np.ma.array(SCORES, mask=[0, 1, 0, 0])})


@pytest.mark.parametrize("wrap", [list, np.array])
def test_two_arrays_are_explained(wrap):
    with refused("arrays_for_table"):
        lowfar.evaluate(wrap(LABELS), wrap(SCORES))
