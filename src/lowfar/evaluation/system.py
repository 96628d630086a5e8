"""One system: its metrics and operating points, pooled and in each group."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from lowfar.core.errors import UndefinedError
from lowfar.core.notes import Note
from lowfar.core.ranked import Count
from lowfar.core.scores import Scores
from lowfar.decisions.verdicts import verdict
from lowfar.decisions.workload import workload
from lowfar.evaluation.findings import (
    Breakdown,
    Choice,
    Clustering,
    OperatingPoint,
    Result,
    Row,
    SystemFindings,
)
from lowfar.evaluation.groups.cells import POOLED, Cell, Grouping
from lowfar.evaluation.groups.covers import Covers
from lowfar.evaluation.operating_points import choose_all
from lowfar.evaluation.ranking import Ranking
from lowfar.evaluation.request.metric_selection import headline, select_metrics
from lowfar.evaluation.request.settings import Settings
from lowfar.evaluation.spoofing.negative_kinds import NegativeKinds
from lowfar.evaluation.spoofing.verifier import for_attacks
from lowfar.inference.clusters import effective_size, error_sources
from lowfar.inference.estimate import Estimate, estimate
from lowfar.metrics.definition import Metric
from lowfar.metrics.names import parse_metric

_AUC, _TPR, _FPR, _FNR = map(parse_metric, ("auc", "tpr", "fpr", "fnr"))
_IN_SHORT_BREAKDOWNS = ("eer", "auc")


def evaluate_system(
    settings: Settings,
    test: Ranking,
    validation: Ranking | None,
    groupings: Sequence[Grouping],
    covers: Covers | None,
) -> SystemFindings:
    system, field = test.system, test.trials.field
    decides = settings.asks_for_decisions or validation is not None
    metrics = select_metrics(settings, test, has_threshold=decides)
    if not all(metric.definition.of_decisions for metric in metrics):
        test.pooled.both_classes()
    evaluator = _Evaluator(
        settings,
        test,
        metrics,
        headline(settings, metrics, test.pooled, field),
        choose_all(settings, test, validation),
        covers,
        NegativeKinds(test),
        groups_decide=decides or system.is_decision,
    )
    return SystemFindings(
        name=system.name,
        is_decision=system.is_decision,
        headline=evaluator.headline,
        pooled=evaluator.pooled_row(),
        breakdowns=tuple(map(evaluator.breakdown, groupings)),
        clustering=_clustering(test, evaluator.choices[0]),
        unscored=0 if system.scored is None else test.trials.count(~system.scored),
    )


@dataclass(frozen=True)
class _Evaluator:
    settings: Settings
    ranking: Ranking
    metrics: list[Metric]
    headline: Metric
    choices: list[Choice]
    covers: Covers | None
    kinds: NegativeKinds
    groups_decide: bool

    def pooled_row(self) -> Row:
        return self._row(self.ranking.pooled, POOLED, self.metrics, self.choices)

    def breakdown(self, grouping: Grouping) -> Breakdown:
        metrics = self.metrics
        if self.settings.breaks_down and not self.settings.metrics:
            metrics = [m for m in metrics if m == self.headline or m.name in _IN_SHORT_BREAKDOWNS]
        rows = [self._group_row(cell, metrics) for cell in grouping.cells]
        sign = 1 if self.headline.definition.better == "higher" else -1
        merits = [(sign * row.result(self.headline).estimate.value, row) for row in rows]
        merits = [(merit, row) for merit, row in merits if not math.isnan(merit)]
        return Breakdown(
            columns=grouping.columns,
            automatic=self.settings.breaks_down,
            shared=grouping.shared,
            rows=tuple(rows),
            worst=min(merits, key=lambda pair: pair[0])[1] if len(merits) > 1 else None,
        )

    def _group_row(self, cell: Cell, metrics: list[Metric]) -> Row:
        scores = self.ranking.of_cell(cell)
        row = self._row(scores, cell, metrics, self.choices[:1] if self.groups_decide else [])
        known = (found.estimate for found in row.results if found.metric.identity == _AUC.identity)
        area = next(known, None) or self._estimate(scores, _AUC, self.choices[0], cell)
        return replace(row, at_chance=area.low <= 0.5 <= area.high)

    def _row(self, scores: Scores, cell: Cell, metrics: list[Metric], choices: list[Choice]) -> Row:
        results = [self._result(scores, cell, metric) for metric in metrics]
        return Row(
            group=dict(cell.group),
            positives=scores.positives.total,
            negatives=scores.negatives.total,
            results=tuple(results),
            operating_points=tuple(self._judge(scores, cell, choice) for choice in choices),
            scores=scores,
        )

    def _result(self, scores: Scores, cell: Cell, metric: Metric) -> Result:
        negatives = [scores.negatives]
        if metric.reduction and metric.reduction.worst_attack:
            negatives = self.kinds.attacks_in(cell) or negatives
        found = self._estimate(scores, metric, self.choices[0], cell)
        return Result(metric, found, metric.is_unresolved(min(map(len, negatives))))

    def _estimate(
        self, scores: Scores, metric: Metric, choice: Choice, cell: Cell = POOLED
    ) -> Estimate:
        options: dict[str, Any] = {
            "confidence": self.settings.confidence,
            "seed": self.settings.seed,
        }
        if metric.definition.of_decisions:
            options["threshold"] = choice.threshold
        try:
            metric = for_attacks(metric, self.settings.verifier, self.ranking.trials, cell)
            if metric.reduction and metric.reduction.needs_table:
                return self.kinds.estimate(metric.reduction, scores, cell, **options)
            return estimate(scores, metric, **options)
        except UndefinedError:
            if cell is POOLED:
                raise
            return Estimate(math.nan, math.nan, math.nan, note=_why_undefined(scores))

    def _judge(self, scores: Scores, cell: Cell, choice: Choice) -> OperatingPoint:
        tpr, fpr, fnr = (self._estimate(scores, rate, choice) for rate in (_TPR, _FPR, _FNR))
        cap, deployment = choice.cap, self.settings.deployment
        capped = fnr if cap and cap.error == "fnr" else fpr
        held_out = choice.chosen_on != "evaluated"
        return OperatingPoint(
            choice=choice,
            counts=scores.at(choice.threshold),
            tpr=tpr,
            fpr=fpr,
            fnr=fnr,
            verdict=verdict(capped, cap.rate, held_out=held_out) if cap else None,
            workload=workload(tpr, fpr, deployment) if deployment else None,
            matched_covers=self._matched_covers(scores, cell, choice),
        )

    def _matched_covers(self, scores: Scores, cell: Cell, choice: Choice) -> Estimate | None:
        if self.covers is None:
            return None
        covers = self.ranking.of_rows(self.covers.matched_rows(cell))
        matched = Scores.from_ranked(scores.positives, covers, scores.higher_means)
        return self._estimate(matched, _FPR, choice) if len(covers) else None


def _why_undefined(scores: Scores) -> Note | None:
    if not (len(scores.positives) or len(scores.negatives)):
        return None  # The system did not score this group, and its row says so.
    if not len(scores.positives):
        return Note("undefined", "A group without positives has no value for most metrics.")
    if not len(scores.negatives):
        return Note("undefined", "A group without negatives has no value for most metrics.")
    return Note(
        "undefined",
        "A group has no a-DCF without both nontargets and spoofs, and no t-DCF if the verifier "
        "accepts none of its spoofs.",
    )


def _clustering(test: Ranking, deployed: Choice) -> Clustering | None:
    sources = test.trials.sources
    if sources is None:
        return None
    size = effective_size(test.pooled, deployed.threshold)
    errors = error_sources(test.pooled, deployed.threshold)

    def named(counts: Sequence[tuple[int, Count]]) -> tuple[tuple[object, Count], ...]:
        return tuple((sources.names[code], count) for code, count in counts)

    return Clustering(
        positive_sources=size.positive_sources,
        negative_sources=size.negative_sources,
        effective_positives=size.positives,
        effective_negatives=size.negatives,
        false_alarm_sources=named(errors.false_alarms),
        miss_sources=named(errors.misses),
    )
