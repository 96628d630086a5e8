"""Declared options as a command's flags, and its help."""

from collections import defaultdict
from collections.abc import Callable
from inspect import cleandoc
from typing import Any, TypeVar

import click

from lowfar.core.errors import InputError
from lowfar.options.declaration import LanguageOptions, Option, Options
from lowfar.wording.language import _, later, sentences

Decorated = TypeVar("Decorated", bound=Callable[..., Any])
_OUTPUT = LanguageOptions.heading


class Flag(click.Option):
    """Values stay text, for the call to check, so that both interfaces refuse in the same words."""

    def __init__(self, keyword: str, declared: Option) -> None:
        self.declared = declared
        flags = [*declared.flags, keyword]
        if declared.metavar:
            # Click would silently keep the last value of an option that is not multiple.
            super().__init__(flags, multiple=True, metavar=declared.metavar, callback=self._values)
        else:
            super().__init__(flags, is_flag=True, default=None)

    def _values(self, _context: click.Context, _flag: click.Parameter, given: tuple[str]) -> Any:
        if self.declared.many:
            return given
        if len(given) > 1 and self.metavar == "FILE":
            raise InputError(
                "repeated_option",
                "{flag} can be given only once. Several files can be one quoted pattern.",
                flag=self.opts[0],
            )
        if len(given) > 1:
            raise InputError("repeated_option", "{flag} can be given only once.", flag=self.opts[0])
        return given[0] if given else None

    def help_row(self) -> tuple[str, str]:
        names = ", ".join(sorted([*self.opts, *self.secondary_opts], key=len))
        text = sentences(_(self.declared.help), _("Repeatable.") if self.declared.many else "")
        return f"{names} {self.declared.metavar}".rstrip(), text


class Command(click.Command):
    """Its docstring is a summary, and then examples."""

    @property
    def summary(self) -> str:
        return _(cleandoc(self.help or "").partition("\n")[0])

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from lowfar.output.writers.terminal import definition_lines

        examples = cleandoc(self.help or "").splitlines()[1:]
        lines = [self.summary, "", _("Examples:")]
        lines += [f"  {example.strip()}" for example in examples if example.strip()]
        arguments = [x.metavar or "" for x in self.params if isinstance(x, click.Argument)]
        usage = " ".join([ctx.command_path, *arguments])
        lines += ["", _("Usage: {command} [OPTIONS]", command=usage)]
        sections = defaultdict(list)
        for flag in self.params:
            if isinstance(flag, Flag):
                sections[flag.declared.heading].append(flag.help_row())
        for heading, rows in sections.items():
            lines += ["", _(heading), *definition_lines(rows)]
        formatter.write("\n".join(lines))


def command(function: Callable[..., None]) -> click.Command:
    return click.command(cls=Command, no_args_is_help=True)(function)


def _adding(*flags: click.Parameter) -> Callable[[Decorated], Decorated]:
    def decorate(function: Decorated) -> Decorated:
        # Click's own decorators gather parameters here, last first.
        vars(function).setdefault("__click_params__", []).extend(reversed(flags))
        return function

    return decorate


def declared(kind: type[Options]) -> Callable[[Decorated], Decorated]:
    """A flag for each option. One that is not given arrives as ``None``, or ``()``."""
    return _adding(*(Flag(name, option) for name, option in kind.declared().items()))


def output_option(help: str, *, many: bool = False) -> Callable[[Decorated], Decorated]:
    """``-o``, which arrives as ``outputs`` if there may be several, and else as ``output``."""
    option = Option(help, "PATH", many, flags=("--output", "-o"), heading=_OUTPUT)
    return _adding(Flag("outputs" if many else "output", option))


files_argument = click.argument("files", nargs=-1, metavar="FILE...")
json_option = _adding(
    Flag(
        "as_json", Option(later("Print JSON instead of text."), flags=("--json",), heading=_OUTPUT)
    )
)
outputs_option = output_option(
    later("Also write a report (.html), tables (.md, .tex) or data (.csv, .xlsx, .json)."),
    many=True,
)
