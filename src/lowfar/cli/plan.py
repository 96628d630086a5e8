"""``lowfar plan``."""

import lowfar
from lowfar.cli.flags import JSON, command
from lowfar.cli.invocation import Invocation
from lowfar.options.claims import PlanOptions


@command(PlanOptions, "", as_json=JSON)
def plan(typed: Invocation) -> None:
    """The trials that a claim needs, and what a test set can show.

    lowfar plan --max-fpr 0.1%
    lowfar plan --negatives 5000 --positives 400
    """
    from lowfar.output.tables.plans import plan_summary

    found = lowfar.plan(**{x: y for x, y in typed.options.given().items() if x != "lang"})
    typed.print(found, plan_summary(found))
