import pickle
import subprocess
import sys

import numpy as np
import pytest
import sklearn
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import get_scorer
from sklearn.model_selection import (
    GridSearchCV,
    TunedThresholdClassifierCV,
    cross_val_score,
    cross_validate,
)
from sklearn.naive_bayes import GaussianNB

import lowfar
from tests.refusal import refused

X, Y = make_classification(300, 6, flip_y=0.2, weights=[0.7], random_state=0)


@pytest.mark.parametrize("model", [LogisticRegression(), GaussianNB()])
@pytest.mark.parametrize(("ours", "theirs"), [("ap", "average_precision"), ("f1", "f1")])
@pytest.mark.parametrize("names", [(0, 1), ("spoof", "bonafide"), ("cover", "stego")])
def test_the_positive_class_is_never_taken_from_sorting(model, ours, theirs, names):
    folds = [(np.arange(200), np.arange(200, 300))]
    expected = cross_val_score(model, X, Y, scoring=theirs, cv=folds)
    found = cross_val_score(model, X, np.array(names)[Y], scoring=lowfar.scorer(ours), cv=folds)
    np.testing.assert_allclose(found, expected)


def test_errors_are_negated_by_a_scorer_that_was_pickled():
    scoring = pickle.loads(pickle.dumps(lowfar.scorer("fnr@10%")))
    choices = {"class_weight": [None, "balanced"]}
    search = GridSearchCV(LogisticRegression(), choices, scoring=scoring).fit(X, Y)
    scores = lowfar.Scores.from_labels(Y, search.decision_function(X))
    assert search.score(X, Y) == pytest.approx(lowfar.tpr_at(scores, fpr=0.1) - 1)
    assert search.best_score_ < 0


def test_the_decision_function_is_preferred_to_saturated_probabilities():
    model = LogisticRegression().fit(X, Y)
    expected = lowfar.scorer("auc")(model, X, Y)
    model.coef_, model.intercept_ = model.coef_ * 1e6, model.intercept_ * 1e6
    assert lowfar.scorer("auc")(model, X, Y) == expected


@pytest.mark.parametrize("model", [LogisticRegression(), GaussianNB()])
@pytest.mark.parametrize("names", [(0, 1), ("spoof", "bonafide")])
def test_ratios_are_the_log_odds_of_probabilities(model, names):
    labels = np.array(names)[Y]
    model.fit(X, labels)
    balanced = np.where(Y, 1 / Y.sum(), 1 / (1 - Y).sum())
    bits = -get_scorer("neg_log_loss")(model, X, labels, sample_weight=balanced) / np.log(2)
    assert lowfar.scorer("cllr")(model, X, labels) == pytest.approx(-bits)
    half_errors = 1 - get_scorer("balanced_accuracy")(model, X, labels)
    assert lowfar.scorer("act_dcf@0.5")(model, X, labels) == pytest.approx(-2 * half_errors)


def test_a_decision_function_can_be_taken_for_ratios():
    model = RidgeClassifier().fit(X, Y)
    expected = lowfar.cllr(lowfar.Scores.from_labels(Y, model.decision_function(X)))
    assert lowfar.scorer("cllr", response_method="decision_function")(model, X, Y) == -expected


@pytest.mark.parametrize("names", [(0, 1), (0.0, 1.0), ("spoof", "bonafide"), ("cover", "stego")])
def test_a_threshold_is_tuned(names):
    labels = np.array(names)[Y]
    model = LogisticRegression().fit(X, labels)

    def tuned(scoring):
        tuner = TunedThresholdClassifierCV(
            model, scoring=scoring, cv="prefit", refit=False, thresholds=12
        )
        return tuner.fit(X, labels)

    expected = tuned("balanced_accuracy").best_threshold_
    assert tuned(lowfar.scorer("hter")).best_threshold_ == expected
    counts = lowfar.confusion(labels, tuned(lowfar.scorer("tpr@10%")).predict(X))
    assert counts.fpr <= 0.1 < counts.tpr


WEIGHTS = np.random.default_rng(0).exponential(size=len(Y))


def test_a_search_on_several_metrics_uses_its_weights():
    scoring = {"ours": lowfar.scorer("auc"), "theirs": "roc_auc"}
    search = GridSearchCV(GaussianNB(), {}, scoring=scoring, refit=False, cv=2)
    found = search.fit(X, Y, sample_weight=WEIGHTS).cv_results_
    assert found["mean_test_ours"] == pytest.approx(found["mean_test_theirs"])


def test_routed_weights_are_used():
    with sklearn.config_context(enable_metadata_routing=True):
        scoring = {"ours": lowfar.scorer("auc"), "theirs": get_scorer("roc_auc")}
        for scorer in scoring.values():
            scorer.set_score_request(sample_weight=True)
        model = GaussianNB().set_fit_request(sample_weight=False)
        found = cross_validate(model, X, Y, scoring=scoring, params={"sample_weight": WEIGHTS})
    assert found["test_ours"] == pytest.approx(found["test_theirs"])


def test_a_metric_that_needs_a_table_is_refused_at_once():
    with refused("metric_needs_table"):
        lowfar.scorer("acer")


def test_heavy_libraries_stay_unimported():
    program = (
        "import sys, lowfar; lowfar.Accumulator().update([1], [1]);"
        "lowfar.auc(lowfar.Scores(positives=[1], negatives=[0]));"
        "print(*{'torch', 'sklearn', 'polars', 'scipy', 'matplotlib', 'dask'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""
