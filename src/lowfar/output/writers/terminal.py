"""Blocks as text for a terminal, no wider than it is."""

import re
import shutil
from collections.abc import Iterable, Sequence

from rich.cells import cell_len

from lowfar.output.blocks import Block, Heading, Paragraph, Table, visible
from lowfar.output.writers.alignment import GAP, flowed, panels, side_by_side

_WIDEST, _LONGEST_NAME = 100, 26
_WIDE = r"\u3000-\u9fff\uff00-\uffef"
# A line may break at a space or beside a Chinese character, but never inside its punctuation.
_UNBROKEN = re.compile(rf"( *)([（“]*(?:[{_WIDE}]|[^ {_WIDE}]+)[，。、；：！？）”]*)")
_BOLD, _YELLOW, _PLAIN = "\x1b[1m", "\x1b[33m", "\x1b[0m"


def render(blocks: Iterable[Block], *, styled: bool = False) -> str:
    width = min(shutil.get_terminal_size((_WIDEST, 0)).columns, _WIDEST)

    def style(line: str, code: str) -> str:
        return f"{code}{line}{_PLAIN}" if styled else line

    lines: list[str] = []
    previous: Block | None = None
    for block in _paired(blocks, width):
        if lines and _needs_gap(previous, block):
            lines.append("")
        if isinstance(block, Heading):
            lines += [style(line, _BOLD) for line in _wrap(block.text, width)]
        elif isinstance(block, Paragraph):
            wrapped = [visible(block.text)] if block.is_whole else _wrap(block.text, width)
            lines += [style(line, _YELLOW) for line in wrapped] if block.is_note else wrapped
        else:
            lines += [style(line, _BOLD) for line in _wrap(block.title, width) if line]
            if block.flows:
                lines += flowed(block, width)
            else:
                for at, (header, *rows) in enumerate(panels(block, width)):
                    lines += [""] * bool(at) + [style(header, _BOLD), *rows]
            lines += [line for footnote in block.footnotes for line in _wrap(footnote, width)]
        previous = block
    return "\n".join(lines) + "\n"


def definition_lines(rows: Sequence[tuple[str, str]]) -> list[str]:
    """Names with their meanings beside them, as help lists options."""
    width = min(shutil.get_terminal_size((_WIDEST, 0)).columns, _WIDEST)
    indent = min(max(len(name) for name, _meaning in rows), _LONGEST_NAME) + 2 * len(GAP)
    lines = []
    for name, meaning in rows:
        wrapped = [line.strip() for line in _wrap(meaning, max(width - indent, 20))]
        if len(name) > _LONGEST_NAME:
            wrapped.insert(0, "")
        lines.append(f"{GAP + name:{indent}}{wrapped[0]}".rstrip())
        lines += [" " * indent + line for line in wrapped[1:]]
    return lines


def _paired(blocks: Iterable[Block], width: int) -> list[Block]:
    found: list[Block] = []
    for block in blocks:
        left = found[-1] if found else None
        if isinstance(block, Table) and block.beside and isinstance(left, Table):
            found[-1:] = side_by_side(left, block, width)
        else:
            found.append(block)
    return found


def _needs_gap(previous: Block | None, block: Block) -> bool:
    if isinstance(previous, Table) and isinstance(block, Table):
        return not (previous.flows and block.flows)
    if isinstance(previous, Paragraph):
        return not isinstance(block, Paragraph)
    return isinstance(previous, Table)


def _wrap(text: str, width: int) -> list[str]:
    lines = [""]
    for spaces, word in _UNBROKEN.findall(visible(text)):
        if lines[-1] and cell_len(lines[-1] + spaces + word) > width:
            lines.append(GAP + word)
        else:
            lines[-1] += spaces + word
    return lines
