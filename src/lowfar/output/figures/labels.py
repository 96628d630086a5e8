"""Names cut to a width. A Chinese character is two cells wide, and no two labels are alike."""

from collections import Counter
from collections.abc import Iterable
from os.path import commonprefix

from rich.cells import cell_len, set_cell_size

from lowfar.output.blocks import visible


def shortened(text: str, width: int) -> str:
    """Both ends are kept."""
    if cell_len(text) <= width:
        return text
    start = set_cell_size(text, width // 2).rstrip()
    end = set_cell_size(text[::-1], (width - 1) // 2).rstrip()[::-1]
    return f"{start}…{end}"


def told_apart(names: Iterable[str], width: int) -> list[str]:
    """A label for each name. Those that shortening would make alike get a number."""
    texts = _without_shared_ends(list(map(visible, names)), width)
    labels = [shortened(text, width) for text in texts]
    users = Counter(label for label, _text in set(zip(labels, texts, strict=True)))
    if max(users.values(), default=1) == 1:
        return labels
    prefixes = [f"[{number}] " for number in range(1, len(texts) + 1)]
    return [
        prefix + shortened(text, width - len(prefix))
        for prefix, text in zip(prefixes, texts, strict=True)
    ]


def _without_shared_ends(texts: list[str], width: int) -> list[str]:
    """A little of each shared end stays, so that ``run1`` does not become ``1``."""
    if len(set(texts)) < 2 or max(map(cell_len, texts)) <= width:
        return texts
    start = _shared_start(texts) - width // 4
    if start > 1:
        texts = [f"…{text[start:]}" for text in texts]
    end = _shared_start([text[::-1] for text in texts]) - 2
    if end > 1 and max(map(cell_len, texts)) > width:
        texts = [f"{text[:-end]}…" for text in texts]
    return texts


def _shared_start(texts: list[str]) -> int:
    return len(commonprefix(texts))  # noqa: RUF071 (these are not paths)
