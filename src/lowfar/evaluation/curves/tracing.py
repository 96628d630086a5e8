"""Curves from the scores, when an output asks for them."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from lowfar.core.scores import Point, Scores
from lowfar.decisions.rules import DEFAULT_CAP
from lowfar.evaluation.curves.curve import Curve, Trace
from lowfar.evaluation.curves.sampling import score_steps, slider_points
from lowfar.evaluation.curves.sweep import sweep
from lowfar.evaluation.curves.tradeoff import CurveScores, band, bayes_errors, tradeoff
from lowfar.evaluation.plan import Plan
from lowfar.evaluation.results import SystemResults
from lowfar.evaluation.row_scores import RowScores
from lowfar.inference.estimate import estimate
from lowfar.metrics.at_cap import best_within_fpr
from lowfar.metrics.equal_error import eer
from lowfar.scale.replay import replayed

#: A page has the counts at every score if its systems have no more trials than this in all.
_MOST_STEPS = 5000


def trace_systems(
    plan: Plan,
    kept: RowScores,
    systems: Sequence[SystemResults],
    traces: Collection[Trace],
    banded: Collection[str],
) -> list[Curve]:
    def curve(system: SystemResults) -> Curve:
        row = system.totals[0]  # Several test sets are traced each as a system of its own.
        each = list(filter(_has_both_classes, kept.of[row.key])) or kept.of[row.key][:1]
        runs = each if kept.runs and _has_both_classes(each[0]) else ()
        reuse = kept.runs.reuse if kept.runs else None
        measured = CurveScores(each[0], plan.confidence, plan.seed, runs, reuse)
        found = _curve(system.name, measured, system, traces, is_banded=system.name in banded)
        if "stops" not in traces:
            return found
        return _with_stops(found, system, measured.scores, _MOST_STEPS // len(systems))

    return replayed(kept.stream, lambda: list(map(curve, systems)))


def trace_scores(named: Mapping[str, Scores], traces: Collection[Trace], bands: str) -> list[Curve]:
    """``bands`` says whose interval is drawn: all, none, or the best one's by the EER."""

    def error(name: str) -> float:
        return eer(named[name]) if _has_both_classes(named[name]) else math.inf

    banded = {"all": named, "best": [min(named, key=error, default="")], "none": []}[bands]
    curves = []
    for name, scores in named.items():
        curve = _curve(name, CurveScores(scores), None, traces, is_banded=name in banded)
        if _has_both_classes(scores):
            cut = best_within_fpr(scores, DEFAULT_CAP.rate).threshold
            tpr, fpr = (estimate(scores, rate, threshold=cut) for rate in ("tpr", "fpr"))
            curve = replace(curve, rates=(tpr, fpr))
        curves.append(curve)
    return curves


def _has_both_classes(scores: Scores) -> bool:
    return bool(len(scores.positives) and len(scores.negatives))


def _curve(
    name: str,
    measured: CurveScores,
    system: SystemResults | None,
    traces: Collection[Trace],
    *,
    is_banded: bool,
) -> Curve:
    scores, deployed = measured.scores, system.totals[0].deployed if system else None
    traces = () if system and system.is_decision else traces
    ranked = traces if _has_both_classes(scores) else ()
    known = system.totals[0].results if system else ()
    cut = deployed.choice.threshold if deployed else None
    return Curve(
        name=name,
        system=system,
        is_banded=is_banded,
        positives=len(scores.positives),
        negatives=len(scores.negatives),
        hours=scores.negatives.hours,
        rates=(deployed.tpr, deployed.fpr) if deployed else None,
        tradeoff=tradeoff(measured, known) if "tradeoff" in ranked else None,
        band=band(measured) if "band" in ranked and is_banded else None,
        bayes_errors=bayes_errors(measured) if "bayes_errors" in ranked else None,
        sweep=sweep(scores, cut) if "sweep" in traces else None,
    )


def _with_stops(curve: Curve, system: SystemResults, scores: Scores, most_steps: int) -> Curve:
    """The slider stops at every threshold that the page names."""
    row, choice = system.pooled, system.deployed.choice
    chosen = [Point(one.choice.threshold, one.counts) for one in row.operating_points]
    if system.is_decision or len(choice.parts) > 1:
        return replace(curve, stops=chosen[:1])
    best = (result.estimate.point for result in row.results if not result.metric.reduction)
    caps_misses = choice.cap is not None and choice.cap.error == "fnr"
    stops = slider_points(scores, [*chosen, *filter(None, best)], caps_misses=caps_misses)
    return replace(curve, stops=stops, steps=score_steps(scores, most_steps))
