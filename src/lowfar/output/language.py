"""The language of what people read. JSON keys and error messages are always English."""

import gettext
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from lowfar.core.notes import Note

_catalogue: ContextVar[gettext.NullTranslations | None] = ContextVar("catalogue", default=None)


@contextmanager
def language(code: str) -> Iterator[None]:
    catalogue = gettext.translation(
        "lowfar", Path(__file__).parent / "locale", [code], fallback=True
    )
    token = _catalogue.set(catalogue)
    try:
        yield
    finally:
        _catalogue.reset(token)


def _(template: str, /, *positional: object, **values: object) -> str:
    """A sentence in the current language, with its fields filled."""
    catalogue = _catalogue.get()
    return (catalogue.gettext(template) if catalogue else template).format(*positional, **values)


def note_text(note: Note) -> str:
    return _(note.template, **note.values)
