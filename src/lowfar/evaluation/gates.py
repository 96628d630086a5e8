"""Release gates: each requirement against each system's pooled row."""

import math

from lowfar.decisions.verdicts import Requirement
from lowfar.evaluation.findings import Gate, SystemFindings


def check_gate(requirement: Requirement, system: SystemFindings) -> Gate:
    result = system.pooled.result(requirement.metric)
    tuned_here = system.pooled.operating_points[0].choice.chosen_on == "evaluated"
    causes = {
        "unresolved": result.unresolved,
        "undefined": math.isnan(requirement.unfavourable_end(result.estimate)),
        "interval": not requirement.holds(result.estimate),
        "not_held_out": requirement.metric.definition.of_decisions and tuned_here,
    }
    cause = next((name for name, applies in causes.items() if applies), None)
    return Gate(
        system=system.name, requirement=requirement, result=result, met=not cause, cause=cause
    )
