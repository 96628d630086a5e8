"""``lowfar threshold``."""

import lowfar
from lowfar.cli.flags import JSON, command, output_option
from lowfar.cli.invocation import Invocation
from lowfar.options.deploying import ThresholdOptions
from lowfar.wording.language import language

_OUTPUT = output_option("Save it, for lowfar apply and lowfar evaluate.")


@command(ThresholdOptions, output=_OUTPUT, as_json=JSON)
def threshold(typed: Invocation) -> None:
    """Choose a threshold that holds on new data.

    lowfar threshold validation.csv --max-fpr 0.1% -o threshold.json
    lowfar threshold validation.csv --by quality -o thresholds.json
    lowfar threshold --negatives covers.txt
    """
    from lowfar.decisions.stored import check_place
    from lowfar.evaluation.deploying.saved import field_of
    from lowfar.output.text.fitted import threshold_summary
    from lowfar.output.text.next_step import after_choosing

    typed.check_outputs(lambda path: check_place(path, "threshold"))
    chosen = typed.run(lowfar.threshold)
    deployed = lowfar.DeployedThreshold.holding(chosen)
    with language(typed.options.language, field_of(deployed.common.positive)):
        typed.print(chosen, [*threshold_summary(deployed), *after_choosing(typed.call)])
