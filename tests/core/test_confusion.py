import math

import pytest

from lowfar import Confusion, Scores, confusion
from lowfar.metrics.names import parse_metric
from tests.refusal import refused


def test_the_worked_example():
    counts = confusion([1, 1, 0, 1, 0, 0, 1, 0, 0, 0], [1, 0, 0, 1, 0, 0, 1, 0, 1, 0])
    assert counts == Confusion(tp=3, fp=1, fn=1, tn=5)
    assert (counts.tpr, counts.fpr, counts.precision, counts.accuracy) == (0.75, 1 / 6, 0.75, 0.8)
    assert parse_metric("dcf@0.01").measure(counts).value == pytest.approx(0.25 + 99 / 6)


def test_undefined_ratios_are_nan():
    counts = confusion([1, 0], [0, 0])
    assert math.isnan(counts.precision)
    assert math.isnan(counts.mcc)
    assert math.isnan(confusion([0, 0], [0, 1]).tpr)


def test_it_cannot_be_unpacked():
    with pytest.raises(TypeError):
        _, _, _, _ = confusion([1, 0], [1, 0])


def test_decisions_in_other_words():
    expected = Confusion(tp=1, fp=1, fn=0, tn=1)
    assert confusion(["stego", "cover", "cover"], [True, True, False]) == expected
    assert confusion(["a", "b", "b"], ["A", "a", "b"], positive="a") == expected
    assert confusion([0, 1, 1], [0, 0, 1], positive=0) == expected


@pytest.mark.parametrize(
    ("labels", "decisions", "options"),
    [
        ([1, 0], [0.9, 0.2], {}),
        ([1, 0], [-1, 1], {}),
        ([1, -1], [0, 1], {}),
        (["bonafide", "spoof"], [0, 1], {}),
        (["bonafide", "spoof"], [False, True], {}),
        (["stego", "cover"], [True, False], {"positive": "cover"}),
        (list("abb"), list("abc"), {"positive": "a"}),
        (list("abc"), [1, 0, 0], {"positive": "rest", "negative": "c"}),
    ],
)
def test_decisions_in_another_code(labels, decisions, options):
    with refused("unlike_decisions"):
        confusion(labels, decisions, **options)


def test_one_class_against_the_rest():
    labels, classes = ["cover", "HUGO", "UERD"], {"positive": "rest", "negative": "cover"}
    found = confusion(labels, ["cover", "UERD", "cover"], **classes)
    assert found == Confusion(tp=1, fp=0, fn=1, tn=1)
    assert Scores.from_labels(labels, [0.1, 0.9, 0.2], **classes).at(0.5) == found
