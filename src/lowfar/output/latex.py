"""Blocks as LaTeX with booktabs, to ``\\input`` into a paper or to copy tables from."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from lowfar.output.blocks import Block, Heading, Paragraph, Table, visible

_ROWS_ON_A_PAGE = 40
_ESCAPES = str.maketrans(
    {
        **{mark: "\\" + mark for mark in "{}$&#_%"},
        # After \\ these would be read as its arguments.
        **{mark: f"{{{mark}}}" for mark in "[]*"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}\allowbreak{}",
        "`": r"\textasciigrave{}",
        '"': r"{\ttfamily\char34}",
        "≤": r"$\leq$",
        "≥": r"$\geq$",
        "×": r"$\times$",
        "±": r"$\pm$",
        "−": "$-$",
        "†": r"$\dagger$",
        "–": "--",
    }
)
_SHRUNK_TO_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"


def render(blocks: Iterable[Block]) -> str:
    body = "\n\n".join("\n".join(_lines(block)) for block in _with_captions(blocks))
    packages = "booktabs,graphicx" + ",longtable" * (r"\begin{longtable}" in body)
    needs = [rf"% Needs \usepackage{{{packages}}}."]
    if not body.isascii():
        needs.append(r"% For Chinese, compile with XeLaTeX and \usepackage{ctex}.")
    return "\n".join([*needs, "", body, ""])


def _with_captions(blocks: Iterable[Block]) -> Iterator[Block]:
    """A table may float away from its heading, so it must name its system itself."""
    heading = ""
    for block in blocks:
        if isinstance(block, Heading):
            heading = block.text
        elif isinstance(block, Table):
            block = replace(block, title=" – ".join(filter(None, [heading, block.title])))
        yield block


def _escaped(text: str) -> str:
    return "-{}".join(part.translate(_ESCAPES) for part in re.split("-(?=[-–])", visible(text)))


def _lines(block: Block) -> Iterator[str]:
    if isinstance(block, Heading):
        yield rf"\subsection*{{{_escaped(block.text)}}}"
    elif isinstance(block, Paragraph):
        yield rf"{{\raggedright {_escaped(block.text)}\par}}"
    else:
        yield from _table(block)


def _table(table: Table) -> Iterator[str]:
    columns = "l" * table.names + "r" * (len(table.header) - table.names)
    caption = rf"\caption{{{_escaped(table.title)}}}" if table.title else ""
    head = [r"\toprule", _row(list(map(_escaped, table.header))), r"\midrule"]
    body = [
        _row([_cell(table, at, column) for column in range(len(row))])
        for at, row in enumerate(table.rows)
    ]
    notes = [rf"\par\smallskip{{\footnotesize {_escaped(note)}\par}}" for note in table.footnotes]
    if len(body) > _ROWS_ON_A_PAGE:
        yield rf"{{\scriptsize\begin{{longtable}}{{{columns}}}"
        yield from [caption + r"\\"] * bool(caption)
        yield from [*head, r"\endhead", *body, r"\bottomrule", r"\end{longtable}}", *notes]
    else:
        yield from [r"\begin{table}[htbp]", r"\centering", *[caption] * bool(caption)]
        yield from [_SHRUNK_TO_FIT, rf"\begin{{tabular}}{{{columns}}}", *head, *body]
        yield from [r"\bottomrule", r"\end{tabular}}", *notes, r"\end{table}"]


def _cell(table: Table, row: int, column: int) -> str:
    text = _escaped(table.rows[row][column])
    if (row, column) not in table.best:
        return text
    return rf"\textbf{{{text}}}" + r"$^\dagger$" * table.best[row, column]


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"
