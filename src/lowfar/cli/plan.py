"""``lowfar plan``."""

from typing import Any

from lowfar.cli import flags
from lowfar.cli.printing import print_blocks, print_json
from lowfar.options.claims import ClaimOptions, PlanOptions


@flags.command
@flags.declared(PlanOptions)
@flags.json_option
def plan(as_json: bool, **asked: Any) -> None:
    """The trials that a claim needs, and what a test set can show.

    lowfar plan --max-fpr 0.1%
    lowfar plan --negatives 5000 --positives 400
    """
    from lowfar.inference import planning
    from lowfar.output.tables.plans import plan_summary

    found = planning.plan(**ClaimOptions.taken_from(PlanOptions(**asked)).given())
    if as_json:
        print_json(found.to_dict())
    else:
        print_blocks(plan_summary(found))
