"""The language and vocabulary of what people read. JSON and error messages are always English."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from lowfar.core.errors import InputError
from lowfar.core.notes import Note
from lowfar.core.plurals import agreeing
from lowfar.output.vocabulary import ACCEPTING_FIELDS, HAN, in_accepting_words

LANGUAGES = ("en", "zh")
CATALOGUES = Path(__file__).parent / "locale"
#: Between the rates, or the quoted names, that a note lists.
_LIST_COMMA = re.compile(r"(?<=%), (?=\d)|(?<='), (?=['.])")

_current = ContextVar("language", default=("en", "general"))


def check_language(code: str) -> str:
    if code not in LANGUAGES:
        raise InputError(f"The language must be {' or '.join(LANGUAGES)}, not {code!r}.")
    return code


@contextmanager
def language(code: str, field: str = "general") -> Iterator[None]:
    """Word everything inside in this language, and as this field does: see ``core.classes``."""
    token = _current.set((check_language(code), field))
    try:
        yield
    finally:
        _current.reset(token)


def current_language() -> str:
    return _current.get()[0]


@cache
def _catalogue(code: str) -> dict[str, str]:
    # The gettext source is read as it is, so there is no compiled copy to go stale.
    if code == "en":
        return {}
    import polib

    entries = polib.pofile(str(CATALOGUES / f"{code}.po")).translated_entries()
    return {entry.msgid: entry.msgstr for entry in entries}


def translated(text: str) -> str:
    """The catalogue's translation alone, for text that may be a user's."""
    return _catalogue(current_language()).get(text, text)


def _(template: str, /, *positional: object, **values: object) -> str:
    """A sentence in the current language, with its fields filled."""
    code, field = _current.get()
    template = translated(template)
    if field in ACCEPTING_FIELDS:
        template = in_accepting_words(template, code)
    template = _spaced(template, values) if code == "zh" else agreeing(template, values)
    return template.format(*positional, **values)


def _spaced(template: str, values: Mapping[str, object]) -> str:
    """A space sets a field off from the Chinese beside it, unless the field is Chinese too."""

    def gap(written: str | None, edge: str) -> str:
        if written is None or re.match(HAN, edge):
            return ""
        return " " if re.match("[A-Za-z0-9%]", edge) else written

    def field(found: re.Match[str]) -> str:
        text = str(values.get(found[2], ""))
        return f"{gap(found[1], text[:1])}{{{found[2]}}}{gap(found[3], text[-1:])}"

    return re.sub(rf"(?:(?<={HAN})( ?))?\{{(\w+)\}}(?:( ?)(?={HAN}))?", field, template)


def later(template: str) -> str:
    """Mark a message for the catalogue where it is defined, to be given to ``_`` when shown."""
    return template


def listed(items: Iterable[str]) -> str:
    return _(", ").join(items)


def sentences(*texts: str) -> str:
    """Chinese puts no space between sentences."""
    return ("" if current_language() == "zh" else " ").join(filter(None, texts))


def note_text(note: Note) -> str:
    values = {
        name: listed(_LIST_COMMA.split(value)) if isinstance(value, str) else value
        for name, value in note.values.items()
    }
    return _(note.template, **values)
