"""``lowfar plan``."""

from typing import Any

from lowfar.cli import options
from lowfar.cli.printing import checked, print_blocks, print_json
from lowfar.options.planning import ClaimOptions, PlanOptions
from lowfar.wording.language import current_language


@options.command
@options.declared(PlanOptions)
@options.json_option
def plan(as_json: bool, **asked: Any) -> None:
    """The trials that a claim needs, and what a test set can show.

    lowfar plan --max-fpr 0.1%
    lowfar plan --negatives 5000 --positives 400
    """
    from lowfar.inference import planning
    from lowfar.output.tables.plans import plan_summary

    found = planning.plan(**ClaimOptions.taken_from(checked(PlanOptions, asked)).given())
    if as_json:
        print_json(found.to_dict())
    else:
        print_blocks(plan_summary(found), current_language())
