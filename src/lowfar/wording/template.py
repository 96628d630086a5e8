"""Filling a message. A template is a ``str.format`` sentence, with these additions:

=============================  ==============================================================
``{count:# row|# rows}``       The singular or the plural, with the number in place of ``#``.
``{@false alarms}``            A term, for which a field may have its own: see ``terms``.
``{--score}``                  An option, as a flag or as a Python keyword.
``{--score:{column}}``         An option with its value. A flag's value is ``True``.
``{names}``, ``{names!r}``     A list or tuple: all of it, or its first few items in quotes.
=============================  ==============================================================
"""

import re
import shlex
from collections.abc import Iterator, Mapping
from string import Formatter

from lowfar.wording.reader import current_reader
from lowfar.wording.terms import term

HAN = "[\u4e00-\u9fff]"
_LATIN = "[A-Za-z0-9%]"
_SHOWN_ITEMS, _SHOWN_CHARACTERS = 5, 200
_FORMATTER = Formatter()


def fill(template: str, values: Mapping[str, object]) -> str:
    text, after_field = "", False
    for literal, name, spec, conversion in _FORMATTER.parse(template):
        if after_field and literal:
            text += _gap(text[-1:], literal.removeprefix(" ")[:1], literal.startswith(" "))
            literal = literal.removeprefix(" ")
        text += literal
        after_field = name is not None
        if name is not None:
            filled = _field(name, spec or "", conversion, values)
            spaced = literal.endswith(" ")
            text = text[:-1] if spaced else text
            text += _gap(text[-1:], filled[:1], spaced) + filled
    return text


def named_options(template: str, values: Mapping[str, object]) -> Iterator[tuple[str, str]]:
    """Each option that a template names, with its value or ``""``."""
    for _literal, name, spec, _conversion in _FORMATTER.parse(template):
        if name and name.startswith("--"):
            yield name, (spec or "").format_map(values)


def _gap(left: str, right: str, spaced: bool) -> str:
    """In Chinese, a space sets Latin off from Han characters, and none stands between those."""
    if current_reader().language == "zh":
        if re.fullmatch(HAN + HAN, left + right):
            return ""
        if re.fullmatch(f"{HAN}(?:{_LATIN}|-)|(?:{_LATIN}|=){HAN}", left + right):
            return " "
    return " " if spaced else ""


def _field(name: str, spec: str, conversion: str | None, values: Mapping[str, object]) -> str:
    if name.startswith("@"):
        return term(name.removeprefix("@"))
    if name.startswith("--"):
        filled = spec.format_map(values)
        return spelled_option(name, spec if filled == spec else option_value(filled))
    value = values[name]
    if "|" in spec:
        singular, plural = spec.split("|")
        form = singular if value in (1, "1") else plural
        number = value if isinstance(value, str) else format(value, ",.15g")
        return fill(form.replace("#", "{#}"), {**values, "#": number})
    if isinstance(value, list | tuple):
        items = _first_few(value) if conversion == "r" else [format(x, spec) for x in value]
        return ("、" if current_reader().language == "zh" else ", ").join(items)
    return _quoted(value) if conversion == "r" else format(value, spec)


def _first_few(values: list[object] | tuple[object, ...]) -> list[str]:
    shown = [_quoted(value) for value in values[:_SHOWN_ITEMS]]
    return [*shown, "..."] if len(values) > _SHOWN_ITEMS else shown


def _quoted(value: object) -> str:
    text = repr(value)
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}..."


def option_value(value: object) -> str:
    """A label or a column may be called True, which must not be taken for a switch."""
    return value.lower() if value in ("True", "False") and isinstance(value, str) else str(value)


def keyword_of(flag: str) -> str:
    return "metrics" if flag == "--metric" else flag.removeprefix("--").replace("-", "_")


def spelled_option(flag: str, value: str) -> str:
    if current_reader().in_python:
        return f"{keyword_of(flag)}={value if value in ('', 'True', 'False') else repr(value)}"
    if value == "False":
        return f"--no-{flag.removeprefix('--')}"
    if value in ("", "True"):
        return flag
    return f"{flag} {shell_word(value)}"


def shell_word(text: str) -> str:
    if re.search(r"[\x00-\x1f\x7f]", text):  # Pasted as it is, a terminal would act on it.
        return "$'" + re.sub(r"[\x00-\x1f\x7f'\\]", lambda x: f"\\x{ord(x[0]):02x}", text) + "'"
    # shlex would quote every Chinese name, which no shell needs.
    return text if re.fullmatch(r"[-+=@%:,./\w]+", text) else shlex.quote(text)
