"""``lowfar compare``."""

from typing import Any

from lowfar.cli import options
from lowfar.cli.printing import check_outputs, deliver


@options.command
@options.metric_options
@options.outputs_option
@options.json_option
@options.language_option
@options.confidence_option
@options.seed_option
@options.input_options
@options.calibration_option
def compare(files: tuple[str, ...], outputs: tuple[str, ...], as_json: bool, **asked: Any) -> None:
    """Test whether systems differ, on the same trials.

    \b
      lowfar compare old.txt new.txt --key trials.txt
      lowfar compare scores.csv --score ws --score spa -m tpr@1%
    """
    from lowfar.api import calls

    check_outputs(outputs, files, asked)
    deliver(calls.compare(*files, **asked), outputs, as_json=as_json)
