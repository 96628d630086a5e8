"""Whether p-values or z-scores keep the false-alarm rates that they claim."""

import math
import sys
from collections.abc import Sequence
from dataclasses import replace
from statistics import NormalDist

from lowfar.core.direction import Direction, names_p_values
from lowfar.core.errors import InputError
from lowfar.evaluation.groups.grouping import POOLED, Cell, Part
from lowfar.evaluation.measuring.measurer import Measurer, Wanted
from lowfar.evaluation.request.settings import Given, Settings
from lowfar.evaluation.results import ClaimedLevel, ThresholdChoice
from lowfar.inference.clustered.effective_size import effective_n
from lowfar.inference.estimate import Estimate
from lowfar.metrics.definition import Metric
from lowfar.metrics.names import parse_metric
from lowfar.reading.trials.table import System, Trials

_TPR, _FPR = map(parse_metric, ("tpr", "fpr"))
#: Powers of ten are listed this far even where the negatives cannot test them, as papers do.
_LOWEST_LISTED = 6
#: By Markov's inequality, valid p-values exceed a level so far in at most one run of as many.
_GROSS_EXCESS = 1000
_HIGHEST_CONFIDENCE = 0.999999


def _claim_of(system: System, asked: str | None) -> str | None:
    """``p``, ``z`` or ``None``. P-values taken for z-scores would keep any claim."""
    if asked == "none" or system.is_decision:
        return None
    return "p" if system.higher_means == "negative" and names_p_values(system.column) else asked


def _threshold(claim: str, level: float, direction: Direction | None) -> float:
    lower_tail = level if claim == "p" else NormalDist().inv_cdf(level)
    return lower_tail if direction == "negative" else -lower_tail


def at_a_claim(settings: Settings, trials: Trials) -> Settings:
    """Negatives alone have no other metric than an FPR, so that is given at a claimed 1%."""
    claim = _claim_of(trials.systems[0], settings.options.claims)
    chooses = settings.caps or settings.rule or settings.threshold_by or trials.validation
    if not claim or trials.is_positive.any() or chooses or settings.given or settings.requirements:
        return settings
    given = Given(_threshold(claim, 0.01, trials.systems[0].higher_means))
    return replace(settings, given=given, metrics=settings.metrics or (_FPR,))


def _levels(negatives: float) -> list[float]:
    """Half powers of ten down to one negative, and then whole ones."""
    halves = range(2, 2 * max(math.ceil(math.log10(max(negatives, 1))), _LOWEST_LISTED) + 1)
    levels = {half: 10 ** (-half / 2) if half % 2 else float(f"1e-{half // 2}") for half in halves}
    return [x for half, x in levels.items() if half % 2 == 0 or _can_test(x, negatives)]


def _can_test(level: float, negatives: float) -> bool:
    return round(level * negatives, 9) >= 1


class Validity:
    """One system's rates at the claimed levels. Groups that share negatives share the verdicts."""

    def __init__(self, measurer: Measurer) -> None:
        ranking, self._measurer = measurer.ranking, measurer
        claim = _claim_of(ranking.system, measurer.plan.options.claims)
        self._tested: dict[Part, list[ClaimedLevel]] = {}
        levels = _levels(len(measurer.scores().negatives)) if claim else []
        self._thresholds = {x: _threshold(claim, x, ranking.higher_means) for x in levels if claim}
        if claim == "p":
            self._check_range()

    def _check_range(self) -> None:
        for scores in self._measurer.run_scores(POOLED):
            # Rounding can leave a p-value just above 1, and a rejected trial scores infinity.
            below, within, finite = map(scores.at, (-math.ulp(0), 1 + 1e-6, sys.float_info.max))
            if below.tp or below.fp or within != finite:
                raise InputError(
                    "not_p_values",
                    "Some scores of {system} lie outside 0 to 1, so they are not p-values. For "
                    "z-scores, give {--claims:z}. For logarithms or other scores, give "
                    "{--claims:none}.",
                    system=self._measurer.system.name,
                )

    def _rates(self, cell: Cell, rate: Metric, confidence: float | None = None) -> list[Estimate]:
        """At each level. With a ``confidence`` of its own it is a test, which needs its limits."""
        plan = self._measurer.plan
        wanted = [
            Wanted(cell, rate, ThresholdChoice(threshold=x)) for x in self._thresholds.values()
        ]
        intervals = not plan.questions if confidence else plan.intervals
        return self._measurer.estimates(wanted, intervals=intervals, confidence=confidence)

    def levels(self, cells: Sequence[Cell]) -> list[tuple[ClaimedLevel, ...]]:
        """For all trials, or for the groups of one breakdown, whose number the tests allow for."""
        if not self._thresholds:
            return [()] * len(cells)
        by_negatives = {cell.negatives: cell for cell in cells}
        for part in by_negatives.keys() - self._tested.keys():
            self._tested[part] = self._test(by_negatives[part], len(by_negatives))
        return [self._with_tprs(cell) for cell in cells]

    def _with_tprs(self, cell: Cell) -> tuple[ClaimedLevel, ...]:
        if not len(self._measurer.scores(cell).positives):
            return tuple(self._tested[cell.negatives])
        pairs = zip(self._tested[cell.negatives], self._rates(cell, _TPR), strict=True)
        return tuple(replace(found, tpr=tpr) for found, tpr in pairs)

    def _test(self, cell: Cell, groups: int) -> list[ClaimedLevel]:
        """A level fails if the FPR's one-sided lower limit, by Bonferroni's rule, is above it."""
        negatives, levels = self._measurer.scores(cell).negatives, list(self._thresholds)
        tests = sum(_can_test(level, len(negatives)) for level in levels)
        risk = (1 - self._measurer.plan.confidence) / (groups * max(tests, 1))
        limits = self._rates(cell, _FPR, min(max(1 - 2 * risk, 0.5), _HIGHEST_CONFIDENCE))
        # A level beyond the tests fails beside one of theirs, which adds no risk, or by far.
        is_refuted = any(
            x.low > level and (at < tests or x.value >= _GROSS_EXCESS * groups * level)
            for at, (x, level) in enumerate(zip(limits, levels, strict=True))
        )
        found = []
        for level, limit, fpr in zip(levels, limits, self._rates(cell, _FPR), strict=True):
            verdict = "untested"
            if is_refuted and limit.low > level:
                verdict = "fail"
            elif limit.low <= level and _can_test(level, effective_n(negatives, level)):
                verdict = "consistent"
            threshold = self._thresholds[level]
            found.append(
                ClaimedLevel(level=level, threshold=threshold, fpr=fpr, tpr=None, verdict=verdict)
            )
        return found
