"""``lowfar plan``."""

from typing import Any

import click

from lowfar.cli import options
from lowfar.cli.printing import print_blocks, print_json


@options.command
@click.option("--max-fpr", metavar="RATE", help="The false-alarm rate to be claimed.")
@click.option("--max-fnr", metavar="RATE", help="The miss rate to be claimed.")
@click.option("--negatives", metavar="N", type=float, help="Independent negatives at hand.")
@click.option("--positives", metavar="N", type=float, help="Independent positives at hand.")
@options.confidence_option
@options.json_option
@options.language_option
def plan(as_json: bool, lang: str, **asked: Any) -> None:
    """The trials that a claim needs, and what a test set can show.

    \b
      lowfar plan --max-fpr 0.1%
      lowfar plan --negatives 5000 --positives 400
    """
    from lowfar.inference import planning
    from lowfar.output.tables.plans import plan_summary

    found = planning.plan(**{name: value for name, value in asked.items() if value is not None})
    if as_json:
        print_json(found.to_dict())
    else:
        print_blocks(plan_summary(found), lang)
