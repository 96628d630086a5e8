"""Blocks as GitHub-flavoured Markdown."""

import re
from collections.abc import Iterable, Iterator, Sequence

from lowfar.output.blocks import Block, Entry, Heading, Paragraph, Table, visible

# Markup, then what would become a link, then what would start a list.
_ACTIVE = re.compile(r"[\\`*_\[\]<>|~$&#@]|:(?=//)|(?<=www)\.|^[-+=](?!\d)", re.I)


def render(blocks: Iterable[Block]) -> str:
    return "\n\n".join(part for block in blocks for part in _parts(block)) + "\n"


def _escaped(text: str) -> str:
    return _ACTIVE.sub(r"\\\g<0>", visible(text).strip())


def _parts(block: Block) -> Iterator[str]:
    if isinstance(block, Heading):
        yield f"## {_escaped(block.text)}"
    elif isinstance(block, Paragraph) and block.tone:
        yield f"**{_escaped(block.text)}**"
    elif isinstance(block, Paragraph):
        yield f"> {_escaped(block.text)}" if block.is_note else _escaped(block.text)
    else:
        if block.title:
            yield f"### {_escaped(block.title)}"
        yield "\n".join(map(_line, _rows(block)))
        yield from map(_escaped, [*block.key, *block.footnotes])


def _rows(table: Table) -> Iterator[list[str]]:
    # Markdown has one row of titles.
    titles = zip(*table.upper_header, table.header, strict=True)
    yield [_escaped(" ".join(filter(None, path))) for path in titles]
    yield [":--" if column < table.names else "--:" for column in range(len(table.header))]
    for row in table.rows:
        yield list(map(_cell, row))


def _cell(cell: str | Entry) -> str:
    if isinstance(cell, Entry) and cell.bold:
        # The space keeps a mark from running into the asterisks.
        return f"**{_escaped(cell.figure)}** {_escaped(cell.rest)}".rstrip()
    return _escaped(str(cell))


def _line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"
