"""Results to standard output."""

import io
import os
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import click

from lowfar.core.files import json_text
from lowfar.output.blocks import Block

if TYPE_CHECKING:
    from lowfar.api.evaluation import Evaluation


def print_json(data: Any) -> None:
    """JSON is UTF-8 whatever the terminal's encoding."""
    click.echo(json_text(data).encode(errors="backslashreplace"), nl=False)


def print_blocks(blocks: Iterable[Block]) -> None:
    from lowfar.output.terminal import render

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    # Click strips the styles when the output is not a terminal.
    click.echo(render(blocks, styled=not os.environ.get("NO_COLOR")), nl=False)


def deliver(evaluation: "Evaluation", outputs: Sequence[str], *, as_json: bool) -> None:
    """Save an evaluation to each file, and print it."""
    from lowfar.output.summary import summary

    for path in outputs:
        evaluation.save(path)
    if as_json:
        print_json(evaluation.to_dict())
    else:
        print_blocks(summary(evaluation))
