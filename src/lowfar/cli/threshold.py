"""``lowfar threshold``."""

from typing import Any

import click

from lowfar.cli import options
from lowfar.cli.printing import made_and_saved, print_blocks, print_json
from lowfar.core.classes import known_pair, label_key


@options.command
@options.one_cap_options
@click.option("-o", "--output", metavar="FILE", help="Save it, for evaluate --threshold FILE.")
@options.json_option
@options.language_option
@options.confidence_option
@options.seed_option
@options.input_options
@options.calibration_option
def threshold(
    files: tuple[str, ...], output: str | None, as_json: bool, lang: str, **asked: Any
) -> None:
    """Choose a threshold that holds on new data.

    \b
      lowfar threshold validation.csv --max-fpr 0.1% -o threshold.json
      lowfar threshold --negatives covers.txt
    """
    from lowfar.api import calls
    from lowfar.output.text.summary import threshold_summary

    chosen = made_and_saved(calls.threshold, files, asked, output)
    if as_json:
        print_json(chosen.to_dict())
    else:
        pair = known_pair([label_key(chosen.positive)])
        print_blocks(threshold_summary(chosen), lang, pair.field if pair else "general")
