"""What was typed after a command's name, and the steps that the commands share."""

import os
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click

from lowfar.cli.console import print_json
from lowfar.cli.statuses import GATE_FAILED
from lowfar.core.files import check_destinations
from lowfar.output.blocks import Block
from lowfar.output.call import Call


@dataclass(frozen=True)
class Invocation:
    command: str
    files: tuple[str, ...]
    #: The command's own set of ``Options``.
    options: Any
    outputs: tuple[str, ...]
    as_json: bool

    @property
    def inputs(self) -> list[Path]:
        from lowfar.api.provenance import named_files

        return named_files(self.files, self.options)

    @property
    def call(self) -> Call:
        from lowfar.api.provenance import describe_call

        return replace(
            describe_call(self.command, self.files, self.options).call, outputs=self.outputs
        )

    def check_outputs(self, check_format: Callable[[str], object]) -> None:
        """Before any work is spent on them."""
        check_destinations([*self.outputs, *self.options.paths("PATH")], self.inputs)
        for path in self.outputs:
            check_format(path)

    def run(self, function: Callable[..., Any], **changed: Any) -> Any:
        """The result of the command's Python call, once it is saved."""
        found = function(*self.files, **self.options.given() | changed)
        if self.outputs:
            found.save(*self.outputs)
        return found

    def print(self, found: Any, blocks: Iterable[Block]) -> None:
        """A gate that is not met then ends the command."""
        if self.as_json:
            print_json(found.to_dict())
        else:
            from lowfar.output.writers.terminal import render

            styled = bool(sys.stdout) and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
            click.echo(render(blocks, styled=styled), nl=False)
        if not getattr(found, "requirements_met", True):
            click.get_current_context().exit(GATE_FAILED)
