"""Options that several commands share. Their names are the Python keywords."""

from collections.abc import Callable
from functools import reduce
from typing import Any, TypeVar

import click

from lowfar.wording.reader import LANGUAGES

Decorated = TypeVar("Decorated", bound=Callable[..., Any])
_TABLES = ("key", "positives", "negatives", "validation")


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Refuse a repeated option, of which click would silently keep the last."""
        given = self.make_parser(ctx).parse_args(list(args))[2]
        for option in given:
            if given.count(option) > 1 and not (
                option.multiple or getattr(option, "is_flag", False)
            ):
                hint = " Several files can be one quoted pattern." * (option.name in _TABLES)
                raise click.UsageError(f"{option.opts[-1]} can be given only once.{hint}", ctx)
        return super().parse_args(ctx, args)


def command(function: Callable[..., None]) -> click.Command:
    # A decorator of click's keeps the first help text that it sees, so each command needs its own.
    return click.command(cls=_Command, no_args_is_help=True)(function)


def _together(*decorators: Callable[[Any], Any]) -> Callable[[Decorated], Decorated]:
    return lambda command: reduce(lambda inner, wrap: wrap(inner), reversed(decorators), command)


def repeatable(*names: str, help: str, **traits: Any) -> Callable[[Decorated], Decorated]:
    return click.option(*names, multiple=True, help=f"{help} Repeatable.", **traits)


input_options = _together(
    click.argument("files", nargs=-1, metavar="FILE..."),
    click.option("--label", metavar="COL", help="The truth. COL is a name, or a number from 1."),
    repeatable("--score", metavar="COL", help="A system's scores."),
    click.option("--prediction", metavar="COL", help="Hard decisions instead of scores."),
    click.option("--positive", metavar="VALUE", help="The label to detect, or rest."),
    click.option("--negative", metavar="VALUE", help="With --positive, leaves other labels out."),
    click.option(
        "--higher-means",
        type=click.Choice(["positive", "negative"], case_sensitive=False),
        help="The score's direction; negative for distances and p-values.",
    ),
    click.option("--key", metavar="FILE", help="Labels and conditions, joined by id."),
    repeatable("--id", metavar="COL", help="The id to join by; twice for two sides."),
    click.option("--positives", metavar="FILE", help="A file of the positives' scores."),
    click.option("--negatives", metavar="FILE", help="A file of the negatives' scores."),
    repeatable(
        "--pattern", metavar="TEXT", help="Columns from the ids: '{label}/{algorithm}_{rate}/*'."
    ),
    repeatable("--where", metavar="COL=VALUE", help="Keep only these rows."),
    click.option("--weight", metavar="COL", help="Trial weights."),
    click.option("--encoding", metavar="NAME", help="The text encoding, if misjudged."),
    click.option(
        "--missing",
        type=click.Choice(["refuse", "drop", "reject"], case_sensitive=False),
        help="What a trial without a score gets.  [default: refuse]",
    ),
    click.option(
        "--cluster",
        multiple=True,
        metavar="COL|none",
        help="Trials that share a source; twice for the two sides of a trial.",
    ),
    click.option("--split", metavar="COL|none", help="Marks validation and test rows."),
    click.option("--validation", metavar="FILE", help="Where thresholds are chosen."),
    click.option(
        "--stream/--no-stream",
        default=None,
        help="Count chunk by chunk, or load everything.  [default: by size]",
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Count on this Dask cluster."),
)

metric_options = _together(
    repeatable(
        "-m",
        "--metric",
        "metrics",
        metavar="NAME",
        help="Such as tpr@0.1%, fpr@90%, eer, auc, ap, pe or min_dcf@0.01.",
    ),
    repeatable("--by", metavar="COL|none", help="Results for each group; two make a matrix."),
    click.option(
        "--preset",
        metavar="NAME",
        help="A community's metrics: stego, alaska2, voxceleb, asvspoof5, biometric, watermark.",
    ),
    click.option("--asv", metavar="FILE", help="The speaker verifier's scores, for the t-DCF."),
    click.option("--threshold", metavar="VALUE|FILE", help="A threshold to apply, or its file."),
)

calibration_option = click.option(
    "--calibration", metavar="FILE", help="Apply a file saved by lowfar calibrate."
)


def _typed_cap(text: str) -> str:
    if text.strip() == "1":
        raise click.BadParameter("1 is 100%, which caps nothing. Write 1% or 100%.")
    return text


_CAP: dict[str, Any] = {"metavar": "RATE", "type": _typed_cap}
_rule_option = click.option(
    "--rule",
    metavar="RULE",
    help="certified, empirical, youden, eer or min_dcf@P.  [default: certified, for FPR 1%]",
)
rule_options = _together(
    repeatable("--max-fpr", **_CAP, help="A cap on false alarms, such as 0.1%."),
    repeatable("--max-fnr", **_CAP, help="A cap on misses."),
    _rule_option,
)
one_cap_options = _together(
    click.option("--max-fpr", **_CAP, help="The cap on false alarms, such as 0.1%."),
    click.option("--max-fnr", **_CAP, help="The cap on misses, instead."),
    _rule_option,
)

confidence_option = click.option(
    "--confidence", metavar="RATE", help="Of intervals and guarantees.  [default: 95%]"
)
seed_option = click.option("--seed", type=int, help="Of any random draw.  [default: 0]")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of text.")
outputs_option = repeatable(
    "-o",
    "--output",
    "outputs",
    metavar="FILE",
    help="Also write a report (.html), tables (.md, .tex) or data (.csv, .xlsx, .json).",
)
language_option = click.option(
    "--lang",
    type=click.Choice(LANGUAGES, case_sensitive=False),
    default="en",
    help="The language of results; zh is Chinese.  [default: en]",
)
prevalence_option = click.option(
    "--prevalence", metavar="RATE", help="The share of positives in real use."
)
