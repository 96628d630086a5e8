"""``lowfar plot``."""

import click

import lowfar
from lowfar.cli.flags import command, output_option
from lowfar.cli.invocation import Invocation
from lowfar.core.errors import InputError
from lowfar.options.evaluating import EvaluateOptions
from lowfar.options.figures import FigureOptions, PlotOptions

_OUTPUT = output_option("The file to write: .pdf, .svg or .png.", many=True)


@command(PlotOptions, output=_OUTPUT)
def plot(typed: Invocation) -> None:
    """Draw one figure, for a paper.

    lowfar plot scores.csv -o roc.pdf
    lowfar plot a.txt b.txt --key key.txt -k det --name Old --name New --xlim 0.1%,20% -o det.pdf
    lowfar plot scores.csv -k heatmap --by algorithm --by rate -o cells.png
    """
    from lowfar.api.figure_kind import asked_kind
    from lowfar.output.text.note_lines import first_warnings, question_paragraphs
    from lowfar.output.writers import formats, terminal

    if not typed.outputs:
        raise InputError("no_output", "Name the figure's file, as in {--output:roc.pdf}.")
    typed.check_outputs(formats.check_figure_format)
    evaluated = EvaluateOptions.taken_from(typed.options).given()
    evaluated.setdefault("metrics", asked_kind(typed.options).metrics)
    evaluation = lowfar.evaluate(*typed.files, **evaluated)
    figure = FigureOptions.taken_from(typed.options).given()
    figure.pop("name", None)  # The evaluation has named its systems.
    lowfar.plot(evaluation, output=typed.outputs, **figure)
    with evaluation.worded():
        warnings, _more = first_warnings(evaluation.notes)
        if blocks := [*warnings, *question_paragraphs(evaluation)]:
            click.echo(terminal.render(blocks), nl=False, err=True)
