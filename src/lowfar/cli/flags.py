"""Declared options as a command's flags."""

from collections.abc import Callable
from inspect import cleandoc
from typing import TYPE_CHECKING, Any

import click

from lowfar.cli.invocation import Invocation
from lowfar.cli.prompts import Run, run_and_ask
from lowfar.core.errors import InputError
from lowfar.options.declaration import LanguageOptions, Option, Options, several
from lowfar.wording.language import _, later

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

# It checks nothing, since the reader says what is wrong with a file. The shell completes it.
_FILE = click.Path(readable=False)


class DeclaredFlag(click.Option):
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
        if len(given) > 1:
            template = "{flag} can be given only once."
            if self.metavar == "FILE":
                template = "{flag} can be given only once. Several files can be one quoted pattern."
            raise InputError("repeated_option", template, flag=self.opts[0])
        return given[0] if given else None

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        if {"FILE", "PATH"} & set(self.declared.metavar.split("|")):
            return _FILE.shell_complete(ctx, self, incomplete)
        choices = self.declared.choices
        if self.name == "preset":
            from lowfar.evaluation.protocols.presets import presets

            choices = tuple(presets())
        return click.Choice(choices).shell_complete(ctx, self, incomplete)


class Command(click.Command):
    """A function of an ``Invocation``. Its docstring is a summary, and then examples."""

    def __init__(self, function: Run, kind: type[Options], flags: list[click.Parameter]) -> None:
        help = cleandoc(function.__doc__ or "")
        super().__init__(function.__name__, params=flags, help=help, no_args_is_help=True)
        self.function, self.kind = function, kind

    @property
    def summary(self) -> str:
        return _(str(self.help).partition("\n")[0])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["full_help"] = "--help" in args
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> None:
        asked = dict(ctx.params)
        files = (*several(asked.pop("saved", None)), *asked.pop("files", ()))
        outputs, as_json = tuple(several(asked.pop("output", None))), asked.pop("as_json", False)
        typed = Invocation(str(self.name), files, self.kind(**asked), outputs, as_json)
        run_and_ask(self.function, typed)

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from lowfar.cli.help import full_help, short_help

        lines = [self.summary, "", _("Examples:")]
        lines += [f"  {example}" for example in str(self.help).splitlines()[1:] if example]
        arguments = [x.metavar or "" for x in self.params if isinstance(x, click.Argument)]
        usage = " ".join([ctx.command_path, *arguments])
        lines += ["", _("Usage: {command} [OPTIONS]", command=usage)]
        options = {str(x.name): x.declared for x in self.params if isinstance(x, DeclaredFlag)}
        lines += (
            full_help(options) if ctx.meta["full_help"] else short_help(ctx.command_path, options)
        )
        formatter.write("\n".join(lines))


def command(
    kind: type[Options], arguments: str = "FILE...", **own: Option
) -> Callable[[Run], Command]:
    """It has a flag for each of those options, and its ``own``: ``output`` and ``as_json``."""
    flags: list[click.Parameter] = [
        click.Argument(["saved"], metavar=x, type=_FILE)
        if x == "SAVED"
        else click.Argument(["files"], nargs=-1, metavar=x, type=_FILE)
        for x in arguments.split()
    ]
    flags += [DeclaredFlag(name, option) for name, option in {**kind.declared(), **own}.items()]
    return lambda function: Command(function, kind, flags)


def output_option(help: str, *, many: bool = False) -> Option:
    return Option(help, "PATH", many, flags=("--output", "-o"), heading=LanguageOptions.heading)


JSON = Option(
    later("Print JSON instead of text."), flags=("--json",), heading=LanguageOptions.heading
)
