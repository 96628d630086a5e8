"""``lowfar threshold``."""

from typing import Any

import click

from lowfar.cli import options
from lowfar.cli.printing import print_blocks, print_json


@click.command(no_args_is_help=True)
@options.rule_options
@click.option("-o", "--output", metavar="FILE", help="Save it, for evaluate --threshold FILE.")
@options.json_option
@options.confidence_option
@options.seed_option
@options.input_options
def threshold(files: tuple[str, ...], output: str | None, as_json: bool, **asked: Any) -> None:
    """Choose a threshold that holds on new data.

    \b
      lowfar threshold validation.csv --max-fpr 0.1% -o threshold.json
      lowfar threshold --negatives covers.txt
    """
    from lowfar.api import calls
    from lowfar.output.summary import threshold_summary

    chosen = calls.threshold(*files, **asked)
    if output:
        chosen.save(output)
    if as_json:
        print_json(chosen.to_dict())
    else:
        print_blocks(threshold_summary(chosen))
