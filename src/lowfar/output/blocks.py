"""The pieces that a page of results is made of, before any markup. All of it is plain text."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from os.path import commonprefix
from typing import TypeAlias

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def visible(text: str) -> str:
    """Control and text-direction characters in users' names are shown, never obeyed."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def shortened(text: str, most: int) -> str:
    """Both ends are kept."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-((most - 1) // 2) :]}"


def _shared_start(texts: list[str]) -> int:
    return len(commonprefix(texts))  # noqa: RUF071 (these are not paths)


def told_apart(names: Iterable[str], most: int) -> list[str]:
    """Short labels. Long names first lose the start and the end that they all share."""
    texts = list(map(visible, names))
    if len(set(texts)) > 1 and max(map(len, texts)) > most:
        start = max(_shared_start(texts) - most // 3, 0)
        end = max(_shared_start([text[start:][::-1] for text in texts]) - 2, 0)
        texts = ["…" * bool(start) + one[start : len(one) - end] + "…" * bool(end) for one in texts]
    return [shortened(text, most) for text in texts]


@dataclass(frozen=True)
class Heading:
    text: str
    #: The system that the blocks under it are about.
    system: str = ""


@dataclass(frozen=True)
class Paragraph:
    text: str
    #: Shown as a warning.
    is_note: bool = False
    #: To be copied as one line, so never wrapped.
    is_whole: bool = False


@dataclass(frozen=True, kw_only=True)
class Table:
    title: str = ""
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    #: How many leading columns hold names. The others hold figures.
    names: int = 1
    footnotes: Sequence[str] = ()
    #: For a table that stands alone, as in a paper: a fuller title, and what its marks mean.
    caption: str = ""
    key: Sequence[str] = ()
    #: The rows are short, and may be set side by side under the title alone.
    flows: bool = False
    #: It may stand to the right of the table before it, if there is room.
    beside: bool = False
    #: The row and column of each best value, and whether it is significantly the best.
    best: Mapping[tuple[int, int], bool] = field(default_factory=dict)


Block: TypeAlias = Heading | Paragraph | Table
