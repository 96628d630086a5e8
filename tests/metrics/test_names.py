import pytest

import lowfar
from lowfar.metrics.names import parse_metric


@pytest.mark.parametrize(
    ("typed", "key", "parameters"),
    [
        ("tpr@0.001", "tpr@", (0.001,)),
        ("tpr@1e-3", "tpr@", (0.001,)),
        ("TPR@0.1%", "tpr@", (0.001,)),
        ("tpr@0.07%", "tpr@", (0.0007,)),
        ("FRR@1%", "fnr@", (0.01,)),
        ("MD5", "fnr@", (0.05,)),
        ("false-alarm rate", "fpr", ()),
        ("specificity", "tnr", ()),
        ("FR", "fn", ()),
        ("minDCF@5%", "min_dcf@", (0.05, 1, 1)),
        ("min_dcf@0.01:10:1", "min_dcf@", (0.01, 10, 1)),
    ],
)
def test_spellings(typed, key, parameters):
    metric = parse_metric(typed)
    assert (metric.name, metric.definition.key, metric.parameters) == (typed, key, parameters)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("err", "Did you mean eer?"),
        ("min_dcf", "needs a parameter. Write it like min_dcf@0.01"),
        ("auc@1%", "takes no parameter"),
        ("tpr@5", "from 0 to 1"),
        ("tpr@nan", "from 0 to 1"),
        ("tpr@", "from 0 to 1"),
        ("min_dcf@0", "above 0 and below 1"),
        ("min_dcf@0.1:2", "PRIOR:CMISS:CFA"),
        ("min_dcf@0.1:-1:1", "A cost must be"),
    ],
)
def test_mistakes(typed, message):
    with pytest.raises(lowfar.InputError, match=message):
        parse_metric(typed)
