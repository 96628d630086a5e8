import subprocess
import sys

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import GaussianNB

import lowfar

X, Y = make_classification(300, 6, flip_y=0.2, weights=[0.7], random_state=0)


@pytest.mark.parametrize("model", [LogisticRegression(), GaussianNB()])
@pytest.mark.parametrize(("ours", "theirs"), [("ap", "average_precision"), ("f1", "f1")])
@pytest.mark.parametrize("names", [(0, 1), ("spoof", "bonafide"), ("cover", "stego")])
def test_the_positive_class_is_never_taken_from_sorting(model, ours, theirs, names):
    folds = [(np.arange(200), np.arange(200, 300))]
    expected = cross_val_score(model, X, Y, scoring=theirs, cv=folds)
    found = cross_val_score(model, X, np.array(names)[Y], scoring=lowfar.scorer(ours), cv=folds)
    np.testing.assert_allclose(found, expected)


def test_errors_are_negated_in_a_parallel_search():
    search = GridSearchCV(
        LogisticRegression(), {"C": [0.01, 1]}, scoring=lowfar.scorer("fnr@10%"), n_jobs=2
    ).fit(X, Y)
    scores = lowfar.Scores.from_labels(Y, search.decision_function(X))
    assert search.score(X, Y) == pytest.approx(lowfar.tpr_at(scores, fpr=0.1) - 1)
    assert search.best_score_ < 0


def test_the_decision_function_is_preferred_to_saturated_probabilities():
    model = LogisticRegression().fit(X, Y)
    expected = lowfar.scorer("auc")(model, X, Y)
    model.coef_, model.intercept_ = model.coef_ * 1e6, model.intercept_ * 1e6
    assert lowfar.scorer("auc")(model, X, Y) == expected


def test_heavy_libraries_stay_unimported():
    program = (
        "import sys, lowfar; lowfar.scorer('eer'); lowfar.Accumulator().update([1], [1]);"
        "lowfar.auc(lowfar.Scores(positives=[1], negatives=[0]));"
        "print(*{'torch', 'sklearn', 'polars', 'scipy', 'matplotlib', 'dask'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""
