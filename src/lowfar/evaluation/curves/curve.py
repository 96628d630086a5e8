"""One system's numbers for figures, each worked out when first asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lowfar.core.arrays import Floats
from lowfar.core.rates import RESOLVING_ERRORS
from lowfar.core.scores import Scores
from lowfar.decisions.rules import DEFAULT_CAP
from lowfar.decisions.workload import Bounded, Deployment, workload
from lowfar.evaluation.curves.sampling import Rates, thinned_curve
from lowfar.evaluation.curves.sweep import Sweep, sweep
from lowfar.evaluation.findings import Result, SystemFindings
from lowfar.inference.estimate import Estimate, estimate
from lowfar.metrics.caps import best_within_fpr
from lowfar.metrics.costs import min_dcf
from lowfar.metrics.definition import Metric
from lowfar.metrics.likelihood import act_dcf
from lowfar.metrics.names import parse_metric

_BAND_CAPS = 24
_LOG_ODDS = np.linspace(-10, 10, 101)
_LINEAR_CAPS = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


@dataclass(frozen=True, eq=False)
class Curve:
    name: str
    scores: Scores
    #: Absent for bare scores, which have no deployed threshold and no groups.
    system: SystemFindings | None = None
    confidence: float = 0.95
    seed: int = 0

    @property
    def has_scores(self) -> bool:
        return not (self.system and self.system.is_decision)

    @property
    def has_both_classes(self) -> bool:
        return bool(len(self.scores.positives) and len(self.scores.negatives))

    @property
    def resolved_fpr(self) -> float:
        """The negatives cannot tell an FPR below this from 0."""
        return float(RESOLVING_ERRORS) / len(self.scores.negatives)

    @cached_property
    def rates(self) -> Rates:
        return thinned_curve(self.scores)

    @cached_property
    def sweep(self) -> Sweep | None:
        deployed = self.system.pooled.operating_points[0].choice.threshold if self.system else None
        return sweep(self.scores, deployed) if self.has_scores else None

    @cached_property
    def band(self) -> tuple[Floats, Floats, Floats]:
        """Resolved caps on the FPR, and both ends of the TPR's interval at each."""
        caps = np.union1d(np.geomspace(self.resolved_fpr, 0.22, _BAND_CAPS), _LINEAR_CAPS)
        caps = caps[(caps >= self.resolved_fpr) & (caps < 1)]
        found = [self.result(f"tpr@{cap!r}").estimate for cap in caps.tolist()]
        return caps, np.array([one.low for one in found]), np.array([one.high for one in found])

    def result(self, name: str | Metric) -> Result:
        """A ranking metric, from the evaluation if that has it."""
        metric = parse_metric(name) if isinstance(name, str) else name
        known = (found for found in self._results if found.metric.identity == metric.identity)
        return next(known, None) or Result(
            metric,
            estimate(self.scores, metric, confidence=self.confidence, seed=self.seed),
            metric.is_unresolved(len(self.scores.negatives)),
        )

    @property
    def _results(self) -> Sequence[Result]:
        return self.system.pooled.results if self.system else ()

    @property
    def least_cost(self) -> Result:
        """The minDCF that was asked for, or the usual one."""
        asked = (found for found in self._results if found.metric.definition.name == "min_dcf")
        return next(asked, None) or self.result("min_dcf@0.01")

    @cached_property
    def deployed_rates(self) -> tuple[Estimate, Estimate]:
        """TPR and FPR as deployed; for bare scores, at the best threshold for the default cap."""
        if self.system:
            point = self.system.pooled.operating_points[0]
            return point.tpr, point.fpr
        cut = best_within_fpr(self.scores, DEFAULT_CAP.rate).threshold
        tpr, fpr = (
            estimate(self.scores, name, threshold=cut, confidence=self.confidence)
            for name in ("tpr", "fpr")
        )
        return tpr, fpr

    @property
    def has_ratios(self) -> bool:
        """Whether the evaluation treats the scores as log-likelihood ratios."""
        return any(found.metric.reads_ratios for found in self._results)

    @cached_property
    def bayes_errors(self) -> tuple[Floats, Floats, Floats]:
        """Prior log odds, with the actual and the least normalised cost at each."""
        priors = (1 / (1 + np.exp(-_LOG_ODDS))).tolist()
        actual = [act_dcf(self.scores, prior=prior) for prior in priors]
        least = [min_dcf(self.scores, prior=prior) for prior in priors]
        return _LOG_ODDS, np.array(actual), np.array(least)

    def precision_at(self, prevalence: float) -> Bounded:
        return workload(*self.deployed_rates, Deployment(prevalence)).deployed_precision
