"""Curves from the scores, when an output asks for them."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

from lowfar.core.direction import Cutoff
from lowfar.core.scores import Point, Scores
from lowfar.decisions.rules import DEFAULT_CAP
from lowfar.evaluation.curves.curve import Curve, Trace
from lowfar.evaluation.curves.sampling import score_steps, slider_points
from lowfar.evaluation.curves.sweep import sweep
from lowfar.evaluation.curves.tradeoff import EER, Band, band, bayes_errors, tradeoff
from lowfar.evaluation.plan import Plan
from lowfar.evaluation.results import Result, SystemResults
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
        runs = list(filter(_has_both_classes, kept.of[row.key])) or kept.of[row.key][:1]
        reuse, deployed = kept.runs.reuse if kept.runs else None, row.deployed
        bands = partial(band, runs, reuse, plan.confidence) if system.name in banded else None
        wanted = () if system.is_decision else traces
        found = _curve(system.name, runs, wanted, bands, row.results, system.choice.threshold)
        found = replace(
            found, system=system, rates=(deployed.tpr, deployed.fpr) if deployed else None
        )
        if "stops" in traces:
            return _with_stops(found, system, runs[0], _MOST_STEPS // len(systems))
        return found

    return replayed(kept.stream, lambda: list(map(curve, systems)))


def trace_scores(named: Mapping[str, Scores], traces: Collection[Trace], bands: str) -> list[Curve]:
    """``bands`` says whose interval is drawn: all, none, or the best one's by the EER."""
    ranked = {name: scores for name, scores in named.items() if _has_both_classes(scores)}
    best = sorted(ranked, key=lambda name: eer(ranked[name]))[:1]
    curves = []
    for name, scores in named.items():
        is_banded = name in {"all": named, "best": best, "none": ()}[bands]
        known = [Result(EER, estimate(scores, EER))] if name in ranked else []
        curve = _curve(
            name, [scores], traces, partial(band, [scores]) if is_banded else None, known
        )
        if name in ranked:
            cut = best_within_fpr(scores, DEFAULT_CAP.rate).threshold
            tpr, fpr = (estimate(scores, rate, threshold=cut) for rate in ("tpr", "fpr"))
            curve = replace(curve, rates=(tpr, fpr))
        curves.append(curve)
    return curves


def _has_both_classes(scores: Scores) -> bool:
    return bool(len(scores.positives) and len(scores.negatives))


def _curve(
    name: str,
    runs: Sequence[Scores],
    traces: Collection[Trace],
    bands: Callable[[], Band | None] | None,
    known: Sequence[Result],
    deployed: Cutoff = None,
) -> Curve:
    scores = runs[0]
    ranked = traces if _has_both_classes(scores) else ()
    return Curve(
        name=name,
        is_banded=bands is not None,
        positives=len(scores.positives),
        negatives=len(scores.negatives),
        hours=scores.negatives.hours,
        tradeoff=tradeoff(runs, known) if "tradeoff" in ranked else None,
        band=bands() if bands and "band" in ranked else None,
        bayes_errors=bayes_errors(runs) if "bayes_errors" in ranked else None,
        sweep=sweep(scores, deployed) if "sweep" in traces else None,
    )


def _with_stops(curve: Curve, system: SystemResults, scores: Scores, most_steps: int) -> Curve:
    """The slider stops at every threshold that the page names."""
    row, choice = system.totals[0], system.choice
    chosen = [Point(one.choice.threshold, one.counts) for one in row.operating_points]
    if system.is_decision or len(choice.parts) > 1:
        return replace(curve, stops=chosen[:1])
    best = (result.estimate.point for result in row.results if not result.metric.reduction)
    caps_misses = choice.cap is not None and choice.cap.error == "fnr"
    stops = slider_points(scores, [*chosen, *filter(None, best)], caps_misses=caps_misses)
    return replace(curve, stops=stops, steps=score_steps(scores, most_steps))
