"""Any metric as a scorer for scikit-learn's model selection, built on its own ``make_scorer``."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from lowfar.core.arrays import Array
from lowfar.core.confusion import confusion
from lowfar.core.labels import class_masks
from lowfar.core.scores import Scores
from lowfar.metrics.names import parse_metric


def scorer(
    metric: str,
    *,
    positive: object = None,
    response_method: Literal["decision_function", "predict_proba"] | None = None,
) -> Any:
    """A value for ``scoring=`` in scikit-learn's searches, cross-validation and threshold tuning.

    scikit-learn maximises, so an error metric such as ``eer`` comes back negated.

    Parameters
    ----------
    metric : str
        A metric's name, such as ``"tpr@1%"``, ``"eer"`` or ``"f1"``.
    positive : object, optional
        The label to detect. It is needed unless the labels are a known pair.
    response_method : {"decision_function", "predict_proba"}, optional
        Where the scores come from. By default it is ``decision_function`` if there is one, since
        probabilities round to 0 and 1, which ties the very scores that a low FPR depends on.
        ``cllr`` and ``act_dcf`` take the log odds of ``predict_proba`` instead, since a margin is
        no likelihood ratio. Metrics of decisions always use ``predict``.

    Returns
    -------
    scorer
        As from ``sklearn.metrics.make_scorer``, with ``set_score_request`` for routed weights.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = [[0], [1], [2], [3]], [0, 0, 1, 1]
    >>> scorer("tpr@1%")(LogisticRegression().fit(X, y), X, y)
    1.0
    """
    from sklearn.metrics import make_scorer  # type: ignore[import-untyped]

    parsed = parse_metric(metric)
    parsed.check_needs_no_table()
    method: str | tuple[str, ...]
    if parsed.definition.of_decisions:
        method = "predict"
    elif parsed.reads_ratios:
        method = response_method or "predict_proba"
    else:
        method = response_method or ("decision_function", "predict_proba")
    return make_scorer(
        lowfar_metric,
        response_method=method,
        greater_is_better=parsed.definition.better == "higher",
        metric=metric,
        positive=positive,
        takes_log_odds=parsed.reads_ratios and method == "predict_proba",
    )


def lowfar_metric(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    metric: str,
    positive: object,
    takes_log_odds: bool,
    sample_weight: ArrayLike | None = None,
) -> float:
    """``y_pred`` holds labels, or scores that favour the class that sorts last."""
    parsed = parse_metric(metric)
    if parsed.definition.of_decisions:
        counts = confusion(y_true, y_pred, positive=positive, weights=sample_weight)
        return parsed.measure(counts).value
    labels, response = np.unique(np.asarray(y_true)), np.asarray(y_pred)
    if response.dtype.kind != "f":
        response = response == labels[-1]  # Threshold tuning passes its decisions.
    elif takes_log_odds:
        response = _log_odds(response)
    last_is_positive = class_masks(labels, positive)[0][-1]
    scores = Scores.from_labels(
        y_true,
        response,
        positive=positive,
        weights=sample_weight,
        higher_means="positive" if last_is_positive else "negative",
    )
    return parsed.measure(scores).value


def _log_odds(probabilities: Array) -> Array:
    """Clipped as scikit-learn's ``log_loss`` clips, or one sure mistake would cost infinity."""
    eps = np.finfo(probabilities.dtype).eps
    clipped = probabilities.astype(np.float64).clip(eps, 1 - eps)
    log_odds: Array = np.log(clipped) - np.log1p(-clipped)
    return log_odds
