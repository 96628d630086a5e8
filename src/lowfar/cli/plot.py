"""``lowfar plot``."""

from typing import Any

import click

from lowfar.cli import options


@options.command
@click.option(
    "-k",
    "--kind",
    default="roc",
    metavar="NAME",
    help="Of all systems: roc, det, pr, prevalence, bayes, systems. "
    "Of one: decision, errors, distributions, heatmap, rate, groups, sources.",
    show_default=True,
)
@click.option(
    "-o",
    "--output",
    multiple=True,
    required=True,
    metavar="FILE",
    help="A .pdf, .svg or .png file. Repeatable.",
)
@click.option(
    "--width", type=float, metavar="INCHES", help="The figure's width.  [default: 3.5, one column]"
)
@options.language_option
@options.metric_options
@options.rule_options
@options.prevalence_option
@options.confidence_option
@options.seed_option
@options.input_options
@options.calibration_option
def plot(
    files: tuple[str, ...], kind: str, output: tuple[str, ...], width: float | None, **asked: Any
) -> None:
    """Draw one figure, for a paper.

    \b
      lowfar plot scores.csv -o roc.pdf
      lowfar plot old.txt new.txt --key trials.txt --kind det -o det.pdf
      lowfar plot scores.csv --kind heatmap --by algorithm --by rate -o cells.png
    """
    from lowfar.api import calls, plotting
    from lowfar.api.provenance import named_files
    from lowfar.output.text import summary
    from lowfar.output.writers import terminal
    from lowfar.wording.language import language

    plotting.check_request(kind, output, width, named_files(files, asked))
    evaluation = calls.evaluate(*files, **asked)
    plotting.plot(evaluation, kind, output=output, width=width)
    if notes := summary.warnings(evaluation):
        with language(evaluation.lang, evaluation.field):
            click.echo(terminal.render(summary.note_paragraphs(notes)), nl=False, err=True)
