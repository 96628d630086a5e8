"""Blocks as aligned text. No cell is ever cut short or wrapped: a threshold must stay whole."""

import re
import shutil
from collections.abc import Iterable, Iterator, Sequence

from rich.cells import cell_len

from lowfar.output.blocks import Block, Heading, Paragraph, Table, visible

_GAP = "  "
_WIDEST = 100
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
    for block in blocks:
        if lines and _needs_gap(previous, block):
            lines.append("")
        if isinstance(block, Heading):
            lines.append(style(visible(block.text), _BOLD))
        elif isinstance(block, Paragraph):
            wrapped = _wrap(block.text, width)
            lines += [style(line, _YELLOW) for line in wrapped] if block.is_note else wrapped
        else:
            lines += [style(visible(block.title), _BOLD)] * bool(block.title)
            if block.flows:
                lines += _side_by_side(_aligned(block.rows, block.names), width)
            else:
                header, *rows = _fitted(block, width)
                lines += [style(header.rstrip(), _BOLD), *map(str.rstrip, rows)]
            lines += [line for footnote in block.footnotes for line in _wrap(footnote, width)]
        previous = block
    return "\n".join(lines) + "\n"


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
            lines.append(_GAP + word)
        else:
            lines[-1] += spaces + word
    return lines


def _aligned(rows: Sequence[Sequence[str]], names: int) -> list[str]:
    cells = [[visible(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]

    def padded(cell: str, column: int) -> str:
        space = " " * (widths[column] - cell_len(cell))
        return cell + space if column < names else space + cell

    return [_GAP.join(padded(cell, column) for column, cell in enumerate(row)) for row in cells]


def _fitted(table: Table, width: int) -> list[str]:
    """The header and the rows. In a table that is too wide, intervals go under their values."""
    lines = _aligned([table.header, *table.rows], table.names)
    if cell_len(lines[0]) <= width:
        return lines
    folded = [table.header]
    for row in table.rows:
        halves = [cell.partition(" (") for cell in row[table.names :]]
        folded.append([*row[: table.names], *(value for value, _, _ in halves)])
        if any(rest for _, _, rest in halves):
            folded.append([""] * table.names + [mark.strip() + rest for _, mark, rest in halves])
    narrower = _aligned(folded, table.names)
    return narrower if cell_len(narrower[0]) < cell_len(lines[0]) else lines


def _side_by_side(items: list[str], width: int) -> Iterator[str]:
    across = max(1, width // (cell_len(items[0]) + 2 * len(_GAP)))
    for start in range(0, len(items), across):
        yield (_GAP + (2 * _GAP).join(items[start : start + across])).rstrip()
