"""``lowfar evaluate``."""

import lowfar
from lowfar.cli.flags import JSON, command, output_option
from lowfar.cli.invocation import Invocation
from lowfar.core.questions import Question
from lowfar.options.evaluating import EvaluateOptions

OUTPUT = output_option(
    "Also write a report (.html), tables (.md, .tex) or data (.csv, .xlsx, .json).",
    many=True,
)


@command(EvaluateOptions, output=OUTPUT, as_json=JSON)
def evaluate(typed: Invocation) -> tuple[Question, ...]:
    """Metrics, results by condition and the decision table.

    lowfar evaluate scores.csv
    lowfar evaluate scores.txt --key trials.txt -m eer -m min_dcf@0.05
    lowfar evaluate scores.csv --by algorithm --by rate --max-fpr 1% -o report.html
    """
    from lowfar.output.writers.formats import check_format

    typed.check_outputs(check_format)
    found = typed.run(getattr(lowfar, typed.command))
    with found.worded():
        typed.print(found, found.blocks())
    return tuple(found.questions)
