"""``lowfar calibrate``."""

from typing import Any

import click

from lowfar.cli import options
from lowfar.cli.printing import made_and_saved, print_blocks, print_json


@options.command
@click.option(
    "--prior", default="0.5", metavar="RATE", help="The positives' weight.", show_default=True
)
@click.option("-o", "--output", metavar="FILE", help="Save it, for --calibration FILE.")
@options.json_option
@options.language_option
@options.input_options
def calibrate(
    files: tuple[str, ...], output: str | None, as_json: bool, lang: str, **asked: Any
) -> None:
    """Turn scores into log-likelihood ratios, or fuse systems.

    \b
      lowfar calibrate dev.txt --key dev_trials.txt -o calibration.json
      lowfar calibrate dev.csv --score cosine --score plda -o fusion.json
    """
    from lowfar.api import calls
    from lowfar.output.text.summary import calibration_summary

    fitted = made_and_saved(calls.calibrate, files, asked, output)
    if as_json:
        print_json(fitted.to_dict())
    else:
        print_blocks(calibration_summary(fitted), lang)
