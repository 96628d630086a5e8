"""``lowfar review``."""

import lowfar
from lowfar.cli.flags import JSON, command, output_option
from lowfar.cli.invocation import Invocation
from lowfar.options.deploying import ReviewOptions

_OUTPUT = output_option(
    "Also write a report (.html), the trend (.pdf, .svg, .png) or data (.json).", many=True
)


@command(ReviewOptions, "SAVED LIST...", output=_OUTPUT, as_json=JSON)
def review(typed: Invocation) -> None:
    """Learn from filled review lists how the detector really does.

    lowfar review threshold.json monday.xlsx tuesday.xlsx -o week.html
    lowfar review threshold.json lists/ --update tightened.json
    """
    from lowfar.output.writers.review_formats import check_format

    typed.check_outputs(check_format)
    found = typed.run(lowfar.review)
    with found.worded():
        typed.print(found, found.blocks())
