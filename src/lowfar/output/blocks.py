"""The pieces that a page of results is made of, before any markup. All of it is plain text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str
    #: Shown as a warning.
    is_note: bool = False


@dataclass(frozen=True, kw_only=True)
class Table:
    title: str = ""
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    #: How many leading columns hold names. The others hold figures.
    names: int = 1
    footnotes: Sequence[str] = ()
    #: The rows are short, and may be set side by side under the title alone.
    flows: bool = False


Block: TypeAlias = Heading | Paragraph | Table
