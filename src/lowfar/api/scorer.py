"""Any metric as a scorer for scikit-learn's model selection. scikit-learn is never imported."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from lowfar.core.arrays import as_array
from lowfar.core.confusion import confusion
from lowfar.core.direction import Direction
from lowfar.core.errors import InputError
from lowfar.core.labels import class_masks
from lowfar.core.scores import Scores
from lowfar.metrics.definition import Metric
from lowfar.metrics.names import parse_metric


@dataclass(frozen=True)
class Scorer:
    metric: Metric
    positive: object = None

    def __call__(
        self, estimator: Any, X: Any, y_true: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        shared: dict[str, Any] = {"positive": self.positive, "weights": sample_weight}
        if self.metric.definition.of_decisions:
            measured = self.metric.measure(confusion(y_true, estimator.predict(X), **shared))
        else:
            values, direction = self._response(estimator, X)
            scores = Scores.from_labels(y_true, values, higher_means=direction, **shared)
            measured = self.metric.measure(scores)
        return measured.value if self.metric.definition.better == "higher" else -measured.value

    def _response(self, estimator: Any, X: Any) -> tuple[ArrayLike, Direction]:
        classes = getattr(estimator, "classes_", ())
        if len(classes) != 2:
            raise InputError(
                f"{self.metric.name} needs a fitted classifier of two classes, but "
                f"{type(estimator).__name__} has {len(classes)}."
            )
        column = int(class_masks(classes, self.positive)[0].argmax())
        # Probabilities saturate at 0 and 1, which ties the very scores that a low FPR depends on.
        if hasattr(estimator, "decision_function"):
            # Its sign favours the class that sorts last, which need not be the positive one.
            return estimator.decision_function(X), "positive" if column else "negative"
        return as_array(estimator.predict_proba(X), "probabilities")[:, column], "positive"


def scorer(metric: str, *, positive: object = None) -> Scorer:
    """A value for ``scoring=`` in ``cross_val_score`` or ``GridSearchCV``.

    Greater is better, so error metrics are negated. ``positive`` is needed unless the labels are
    a known pair.
    """
    return Scorer(parse_metric(metric), positive)
