"""``lowfar evaluate``."""

from typing import Any

import click

from lowfar.cli import options
from lowfar.cli.printing import check_outputs, deliver


@options.command
@options.metric_options
@options.rule_options
@options.prevalence_option
@click.option("--volume", metavar="N", help="Trials a day, for the daily cost.")
@options.repeatable(
    "--require", metavar="CONDITION", help='Exit 1 unless it surely holds: "tpr@0.1%>=0.8".'
)
@click.option("--outcomes", metavar="FILE", help="Write each trial as TP, FP, FN or TN (CSV).")
@options.outputs_option
@options.json_option
@options.language_option
@options.confidence_option
@options.seed_option
@options.input_options
@options.calibration_option
def evaluate(files: tuple[str, ...], outputs: tuple[str, ...], as_json: bool, **asked: Any) -> None:
    """Metrics, results by condition and the decision table.

    \b
      lowfar evaluate scores.csv
      lowfar evaluate scores.txt --key trials.txt -m eer -m min_dcf@0.05
      lowfar evaluate scores.csv --by algorithm --by rate --max-fpr 1% -o report.html
    """
    from lowfar.api import calls

    check_outputs(outputs, files, asked)
    evaluation = calls.evaluate(*files, **asked)
    deliver(evaluation, outputs, as_json=as_json)
    if not evaluation.requirements_met:
        click.get_current_context().exit(1)
