"""Names cut to a width. A Chinese character is two cells wide, and no two labels are alike."""

import re
from collections.abc import Iterable
from itertools import groupby

from rich.cells import cell_len, set_cell_size

from lowfar.output.blocks import visible

_LONGEST_IN_TABLE, _LABEL_IN_TABLE = 44, 22
_BREAKS = "/\\_ ,.-"
#: With the sign before it. A dot or a hyphen before a digit is part of a number.
_WORD = re.compile(r".(?:[^/\\_ ,.-]|[.-]\d)*")


def shortened(text: str, width: int) -> str:
    """Both ends are kept."""
    if cell_len(text) <= width:
        return text
    start = set_cell_size(text, width // 2).rstrip()
    end = set_cell_size(text[::-1], (width - 1) // 2).rstrip()[::-1]
    return f"{start}…{end}"


def told_apart(names: Iterable[str], width: int) -> list[str]:
    """A label for each name. If shortening would make two alike, they are all numbered."""
    texts = list(map(visible, names))
    long = list(dict.fromkeys(text for text in texts if cell_len(text) > width))
    gists = dict(zip(long, _without_shared_words(long), strict=True))
    labels = {text: shortened(gists.get(text, text), width) for text in texts}
    if len(set(labels.values())) < len(labels):
        for number, text in enumerate(long, 1):
            labels[text] = f"[{number}] " + shortened(gists[text], width - len(f"[{number}] "))
    return [labels[text] for text in texts]


def abbreviations(names: Iterable[str]) -> dict[str, str]:
    """A label for each name that is too long for a table."""
    long = [name for name in dict.fromkeys(names) if cell_len(name) > _LONGEST_IN_TABLE]
    return dict(zip(long, told_apart(long, _LABEL_IN_TABLE), strict=True))


def _without_shared_words(texts: list[str]) -> list[str]:
    """What tells the names apart, as ``…run1…`` does for a path."""
    words = [_WORD.findall(text) for text in texts]
    if len(texts) < 2:
        return texts
    shared = set.intersection(*map(set, words))
    gists = []
    for text, own in zip(texts, words, strict=True):
        runs = groupby(own, key=shared.__contains__)
        gist = "".join("…" if is_shared else "".join(run).strip(_BREAKS) for is_shared, run in runs)
        gists.append(text if gist == "…" else gist)
    return gists
