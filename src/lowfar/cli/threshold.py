"""``lowfar threshold``."""

from typing import Any

from lowfar.cli import options
from lowfar.cli.printing import checked, made_and_saved, print_blocks, print_json
from lowfar.core.classes import known_pair, label_key
from lowfar.options.deploying import ThresholdOptions
from lowfar.wording.language import current_language, later


@options.command
@options.files_argument
@options.declared(ThresholdOptions)
@options.output_option(later("Save it, for lowfar apply and lowfar evaluate."))
@options.json_option
def threshold(files: tuple[str, ...], output: str | None, as_json: bool, **asked: Any) -> None:
    """Choose a threshold that holds on new data.

    lowfar threshold validation.csv --max-fpr 0.1% -o threshold.json
    lowfar threshold --negatives covers.txt
    """
    from lowfar.api import calls
    from lowfar.output.text.summary import threshold_summary

    chosen = made_and_saved(calls.threshold, files, checked(ThresholdOptions, asked), output)
    if as_json:
        print_json(chosen.to_dict())
    else:
        pair = known_pair([label_key(chosen.positive)])
        print_blocks(
            threshold_summary(chosen), current_language(), pair.field if pair else "general"
        )
