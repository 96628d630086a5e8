"""Who reads a message: in which language, in which field's terms, and through which interface."""

import os
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from pathlib import Path

LANGUAGES = ("en", "zh")


@dataclass(frozen=True)
class Reader:
    language: str = "en"
    #: general, stego, verification or antispoofing.
    field: str = "general"
    #: Whether options are spelled as Python's keywords, and not as the command's flags.
    in_python: bool = False
    #: The decimal places of figures, or ``None`` for as many as each needs.
    digits: int | None = None


READER = ContextVar("reader", default=Reader())  # noqa: B039
current_reader = READER.get


def local_language() -> str:
    """The language of the user's locale, if lowfar speaks it, and else English."""
    import locale  # A first metric should not wait for it.

    # POSIX's order of precedence. Windows sets none of these, and spells the language out.
    names = (os.environ.get(name) for name in ("LC_ALL", "LC_MESSAGES", "LANG"))
    name = next(filter(None, names), None) or locale.setlocale(locale.LC_CTYPE)
    return "zh" if name.casefold().startswith(("zh", "chinese")) else "en"


def translated(text: str) -> str:
    """The catalogue's translation, or else the text itself."""
    return _catalogue(current_reader().language).get(text, text)


def catalogue_path(code: str) -> str:
    return str(Path(__file__).parent / "locale" / f"{code}.po")


@cache
def _catalogue(code: str) -> dict[str, str]:
    # The gettext source is read as it is, so there is no compiled copy to go stale.
    if code == "en":
        return {}
    import polib

    entries = polib.pofile(catalogue_path(code)).translated_entries()
    return {entry.msgid: entry.msgstr for entry in entries}
