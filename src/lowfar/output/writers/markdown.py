"""Blocks as GitHub-flavoured Markdown."""

import re
from collections.abc import Iterable, Iterator, Sequence

from lowfar.output.blocks import Block, Heading, Paragraph, Table, visible

# Markup, then what would become a link, then what would start a list.
_ACTIVE = re.compile(r"[\\`*_\[\]<>|~$&#@]|:(?=//)|(?<=www)\.|^[-+=](?!\d)", re.I)


def render(blocks: Iterable[Block]) -> str:
    return "\n\n".join(part for block in blocks for part in _parts(block)) + "\n"


def _escaped(text: str) -> str:
    return _ACTIVE.sub(r"\\\g<0>", visible(text).strip())


def _parts(block: Block) -> Iterator[str]:
    if isinstance(block, Heading):
        yield f"## {_escaped(block.text)}"
    elif isinstance(block, Paragraph):
        yield "> " * block.is_note + _escaped(block.text)
    else:
        if block.title:
            yield f"### {_escaped(block.title)}"
        yield "\n".join(map(_line, _rows(block)))
        yield from map(_escaped, block.footnotes)


def _rows(table: Table) -> Iterator[list[str]]:
    yield list(map(_escaped, table.header))
    yield [":--" if column < table.names else "--:" for column in range(len(table.header))]
    for at, row in enumerate(table.rows):
        yield [
            f"**{cell}**" + " †" * table.best[at, column] if (at, column) in table.best else cell
            for column, cell in enumerate(map(_escaped, row))
        ]


def _line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"
