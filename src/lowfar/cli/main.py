"""The ``lowfar`` command. Heavy libraries are imported only once a command runs."""

from typing import Any

import click

from lowfar.cli.calibrate import calibrate
from lowfar.cli.compare import compare
from lowfar.cli.evaluate import evaluate
from lowfar.cli.plan import plan
from lowfar.cli.plot import plot
from lowfar.cli.threshold import threshold
from lowfar.core.errors import InputError
from lowfar.core.version import __version__


class _BadInput(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise _BadInput(error.for_command()) from error
        except BrokenPipeError:
            raise  # Click ends quietly when the reader of a pipe has gone.
        except OSError as error:
            raise _BadInput(str(error)) from error
        except KeyboardInterrupt:
            # Click would exit with 1, which means that a requirement was not met.
            ctx.exit(130)


@click.group(
    cls=_Commands,
    commands=[evaluate, threshold, compare, calibrate, plot, plan],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="lowfar")
def main() -> None:
    """Evaluate detectors and verifiers where false alarms must be rare.

    Start with: lowfar evaluate scores.csv
    """
