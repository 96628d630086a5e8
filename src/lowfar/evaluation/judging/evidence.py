"""What a pass takes, for a cap and for a gate alike."""

import math

from lowfar.decisions.verdicts import Requirement
from lowfar.decisions.workload import Bounded
from lowfar.evaluation.groups.grouping import Cell
from lowfar.evaluation.measuring.measurer import Measurer, Wanted
from lowfar.evaluation.results import Judgement, ThresholdChoice
from lowfar.inference.clustered.design import design_of
from lowfar.inference.estimate import Estimate

#: In the order in which they are named.
_CAUSES = (
    "unresolved",  # There are too few negatives for the metric's cap.
    "class_ratio",  # The metric holds at the test data's class ratio, and not at --prevalence.
    "undefined",
    "not_held_out",  # The threshold was chosen on the trials that judge it.
    "calibrated_here",  # So was the calibration.
    "leak",  # The validation and the test data overlap.
    "interval",
    "unscored",  # Trials without a score could overturn it.
    "not_useful",  # Positives are not surely flagged more often than negatives.
)


def judgement(
    requirement: Requirement,
    figure: Estimate | Bounded,
    wanted: Wanted,
    measurer: Measurer,
    further: dict[str, bool],
    borne: float,
    prevalence: float | None = None,
) -> Judgement:
    """``further`` are the caller's own causes. Untested sources may do the harm ``borne``."""
    cell, metric, choice = wanted
    choice = choice or measurer.deployed
    of_decisions, by_interval = metric.definition.of_decisions, requirement.by_interval(figure)
    is_certified = (
        requirement.follows_from(choice.cap)
        and requirement.admits(figure.value)
        and _has_certificate(measurer, choice, cell)
    )
    # One system's calibration keeps the order of its scores, and so their ROC.
    rests_on_calibration = measurer.plan.fuses or of_decisions or metric.reads_ratios
    causes = {
        "undefined": math.isnan(requirement.margin(figure)),
        "not_held_out": of_decisions and not choice.is_held_out,
        "calibrated_here": measurer.calibrated_here and rests_on_calibration,
        "leak": any(note.code == "leak" for note in measurer.trials.notes),
        "interval": by_interval != "pass" and not is_certified,
    }
    if cause := next(filter((causes | further).get, _CAUSES), None):
        return Judgement(verdict="fail" if by_interval == "fail" else "insufficient", cause=cause)
    if by_interval != "pass":
        return Judgement(verdict="provisional", cause="certified_only")
    if untested := measurer.untested(wanted, borne, prevalence):
        return Judgement(verdict="provisional", cause="few_sources", untested=untested)
    return Judgement(verdict="pass")


def _has_certificate(measurer: Measurer, choice: ThresholdChoice, cell: Cell) -> bool:
    """Whether its cap was certified as surely as is asked here, and on trials of this kind."""
    plan = measurer.plan

    def holds(part: ThresholdChoice) -> bool:
        if not (part.rule == "certified" and part.chosen and part.cap):
            return False
        capped, chosen = "negatives" if part.cap.error == "fpr" else "positives", part.chosen
        # A certificate for a whole class promises nothing within a group of it.
        is_own = set(cell.group) <= {*plan.apart, *plan.threshold_by}
        if not (is_own or getattr(cell, capped).rows is None):
            return False
        # Trials that were certified as independent say nothing of ones that share a source.
        as_independent = chosen.independent_trials == getattr(chosen.counts, capped)
        if as_independent and design_of(getattr(measurer.scores(cell), capped)).is_clustered:
            return False
        return (chosen.confidence or 0) >= plan.confidence

    return all(map(holds, choice.parts))
