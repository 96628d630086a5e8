"""Records mean the same to polars' parser as to Python's, or are refused."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lowfar.core.errors import InputError

USUAL = ['{"label": 0, "score": 0.25}'] * 500
FORMS = {
    "lines": "\n".join,
    "list": lambda records: f"[{', '.join(records)}]\n",
    "indented": lambda records: "[\n " + ",\n ".join(records).replace(", ", ",\n  ") + "\n]",
}


@pytest.fixture(params=FORMS.values(), ids=FORMS)
def after_many(request):
    """The file in which a record stands among many, and so outside the sample."""
    return lambda record: request.param([*USUAL, record, *USUAL, *USUAL])


@pytest.mark.parametrize(
    ("written", "value"),
    [("Infinity", float("inf")), ('"0.5"', 0.5), ("[0.5]", 0.5), ("3", 3), ("5e-324", 5e-324)],
)
def test_a_late_score_of_another_type(pairs, after_many, written, value):
    found = pairs(after_many(f'{{"label": true, "score": {written}}}'))
    assert found == [(0, 0.25)] * 500 + [(1, value)] + [(0, 0.25)] * 1000


def test_a_late_column_is_kept(read, after_many):
    trials = read(after_many('{"label": 1, "score": 0.5, "algorithm": "a:b},{"}'))
    assert trials.columns["algorithm"].drop_nulls().to_list() == ["a:b},{"]


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ('{"label": 1, "score": 0.5, "score": 0.7}', "'score' twice"),
        ('{"label": 1, "score": null, "score": 0.7}', "'score' twice"),
        ('{"label": 1, "score": 0.7, "score": null}', "'score' twice"),
        ('{"label": 1, "label": 0}', "'label' twice"),
        ('{"label": 1}', "row 501.* is not a score"),
        ('{"label": 1, "score": null}', "row 501.* is not a score"),
        ('{"label": 1, "score": NaN}', "row 501.* is not a score"),
        ('{"label": 1, "score": true}', "row 501.* is not a number"),
        ('{"label": 1, "score": [0.2, 0.8]}', "row 501.* is not a number"),
        ('{"label": 0.5, "score": 0.5}', "different labels|which label"),
        ('{"label": 1, "score": 0.', "Cannot read .* as JSON"),
    ],
)
def test_a_late_fault_is_refused(read, after_many, record, message):
    with pytest.raises(InputError, match=message):
        read(after_many(record))


def test_records_with_names_of_their_own(read):
    with pytest.raises(InputError, match="few names in common"):
        read("".join(f'{{"{i}.png": 0.5}}\n' for i in range(40_000)))


def test_a_repeated_id_is_not_lost(read):
    with pytest.raises(InputError, match="'a' twice"):
        read(negatives=b'{"a": 0.5, "b": 0.2, "a": 0.7}')


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.floats(allow_nan=False), min_size=2)
    | st.lists(st.integers(0, 2**64 - 1), min_size=2),
    st.lists(st.sampled_from([*'{}[],:"\\ 图', "null"])).map("".join),
    st.sampled_from(list(FORMS.values())[:2]),
)
def test_scores_are_exact(pairs, scores, remark, form):
    records = [json.dumps({"remark": remark, "label": 1, "score": score}) for score in scores]
    assert pairs(form(records)) == [(1, score) for score in scores]
