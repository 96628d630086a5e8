"""A command's help: -h for the options that most people need, and --help for all."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from lowfar.options.declaration import Option
from lowfar.output.writers.terminal import definition_lines
from lowfar.wording.language import _, sentences

#: By keyword, in the order of a first run.
_USUAL = (
    *("kind", "label", "score", "positive", "key", "cluster", "metrics", "by", "max_fpr"),
    *("validation", "top", "sample", "prevalence", "output", "lang"),
)
#: A command with no more options than this shows them all.
_FEW = 15


def short_help(command: str, options: Mapping[str, Option]) -> Iterator[str]:
    if len(options) <= _FEW:
        yield from definition_lines([_row(option) for option in options.values()])
        return
    rows = [_row(options[keyword]) for keyword in _USUAL if keyword in options]
    yield from definition_lines([(names, _first_sentence(text)) for names, text in rows])
    yield _("For all {count} options, see {command} --help.", count=len(options), command=command)


def full_help(options: Mapping[str, Option]) -> Iterator[str]:
    sections = defaultdict(list)
    for option in options.values():
        sections[option.heading].append(_row(option))
    for heading, rows in sections.items():
        yield from ("", _(heading), *definition_lines(rows))


def _row(option: Option) -> tuple[str, str]:
    names = sorted((name for flag in option.flags for name in flag.split("/")), key=len)
    text = sentences(_(option.help), _("Repeatable.") if option.many else "")
    return f"{', '.join(names)} {option.metavar}".rstrip(), text


def _first_sentence(text: str) -> str:
    return text.replace(". ", ".\n").replace("。", "。\n").partition("\n")[0]
