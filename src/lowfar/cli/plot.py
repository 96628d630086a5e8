"""``lowfar plot``."""

from typing import Any

import click

import lowfar
from lowfar.cli import flags
from lowfar.core.errors import InputError
from lowfar.options.evaluating import EvaluateOptions
from lowfar.options.figures import FigureOptions, PlotOptions
from lowfar.wording.language import later


@flags.command
@flags.files_argument
@flags.declared(PlotOptions)
@flags.output_option(later("The file to write: .pdf, .svg or .png."), many=True)
def plot(files: tuple[str, ...], outputs: tuple[str, ...], **asked: Any) -> None:
    """Draw one figure, for a paper.

    lowfar plot scores.csv -o roc.pdf
    lowfar plot a.txt b.txt --key key.txt -k det --name Old --name New --xlim 0.1%,20% -o det.pdf
    lowfar plot scores.csv -k heatmap --by algorithm --by rate -o cells.png
    """
    from lowfar.api import plotting
    from lowfar.api.provenance import named_files
    from lowfar.output.text.note_lines import note_paragraphs, warnings
    from lowfar.output.writers import terminal

    if not outputs:
        raise InputError("no_output", "Name the figure's file, as in {--output:roc.pdf}.")
    given = PlotOptions(**asked)
    figure = FigureOptions.taken_from(given)
    request = plotting.checked_request(figure, outputs, named_files(files, given))
    evaluated = EvaluateOptions.taken_from(given).given()
    evaluated.setdefault("metrics", request.kind.metrics)
    evaluation = lowfar.evaluate(*files, **evaluated)
    plotting.plot(evaluation, output=outputs, **figure.given())
    # A figure says for itself which run it shows.
    if notes := [note for note in warnings(evaluation.notes) if note.code != "runs"]:
        with evaluation.worded():
            click.echo(terminal.render(note_paragraphs(notes)), nl=False, err=True)
