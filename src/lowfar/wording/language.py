"""Messages, put into words last, in the reader's language. JSON is always English."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from lowfar.wording.reader import READER, Reader, current_reader, translated
from lowfar.wording.template import fill, spelled_option


@contextmanager
def language(code: str, field: str = "general", **spelling: Any) -> Iterator[None]:
    """Word everything inside in this language, and in this field's terms: see ``Reader``."""
    token = READER.set(Reader(code, field, **spelling))
    try:
        yield
    finally:
        READER.reset(token)


def _(template: str, /, *positional: object, **values: object) -> str:
    """A sentence in the current language, with its fields filled: see ``template``."""
    numbered = {str(at): value for at, value in enumerate(positional)}
    return fill(translated(template), numbered | values)


class Phrase:
    """Part of a message, to be one of its values. It is worded when the whole message is."""

    def __init__(self, template: str, /, **values: object) -> None:
        self.template, self.values = template, values

    def __str__(self) -> str:
        return _(self.template, **self.values)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Phrase) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(self.template)


@dataclass(frozen=True)
class Flag:
    """An option as a message's value, where the template cannot name it: ``Flag("--score")``."""

    name: str
    value: object = ""

    def __str__(self) -> str:
        return spelled_option(self.name, str(self.value))


def later(template: str) -> str:
    """Mark a message for the catalogue where it is defined, to be given to ``_`` when shown."""
    return template


def listed(items: Iterable[str]) -> str:
    return fill("{items}", {"items": list(items)})


def sentences(*texts: str) -> str:
    """Chinese puts no space between sentences."""
    return ("" if current_reader().language == "zh" else " ").join(filter(None, texts))
