"""Tables as LaTeX with booktabs, to ``\\input`` into a paper. The other blocks are comments."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from lowfar.output.blocks import Block, Heading, Table, visible

_ROWS_ON_A_PAGE = 35
#: LaTeX stops when more than 52 tables wait for a page.
_WAITING_FLOATS = 30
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


def render(blocks: Iterable[Block], name: str) -> str:
    """``name`` keeps the labels of this file apart from those of another."""
    lines, heading, labels = list[str](), Heading(""), Counter[str]()
    for block in blocks:
        if not isinstance(block, Table):
            heading = block if isinstance(block, Heading) else heading
            # Editors obey a comment that starts with "!TEX", so users' text never starts one.
            lines.append(f"% - {visible(block.text)}")
            continue
        topic = block.caption or block.title
        # A table may float anywhere, so it must name its system itself.
        caption = " – ".join(filter(None, [topic, heading.text]))
        stem = "tab:" + "-".join(re.findall(r"[^\W_]+", f"{name} {heading.system} {topic}".lower()))
        for start in range(0, len(block.rows), _ROWS_ON_A_PAGE):
            labels[stem] += 1
            suffix = f":{labels[stem]}" * (labels[stem] > 1)
            title = caption + f" ({labels[stem]})" * bool(suffix)
            lines += ["", *_table(block, start, title, stem + suffix), ""]
            lines += [r"\clearpage"] * (labels.total() % _WAITING_FLOATS == 0)
    needs = [r"% Needs \usepackage{booktabs,graphicx}."]
    if not all(line.isascii() or line.startswith("%") for line in lines):
        needs.append(r"% For Chinese, compile with XeLaTeX and \usepackage{ctex}.")
    return "\n".join([*needs, *lines, ""]).replace("\n\n\n", "\n\n")


def _escaped(text: str) -> str:
    return "-{}".join(part.translate(_ESCAPES) for part in re.split("-(?=[-–])", visible(text)))


def _table(table: Table, start: int, caption: str, label: str) -> Iterator[str]:
    """One page of its rows. A longtable could not shrink to fit, nor stand in two columns."""
    columns = "l" * table.names + "r" * (len(table.header) - table.names)
    yield from [r"\begin{table}[htbp]", r"\centering", rf"\caption{{{_escaped(caption)}}}"]
    yield from [rf"\label{{{label}}}", _SHRUNK_TO_FIT, rf"\begin{{tabular}}{{{columns}}}"]
    yield from [r"\toprule", _row(list(map(_escaped, table.header))), r"\midrule"]
    for at, row in enumerate(table.rows[start : start + _ROWS_ON_A_PAGE], start):
        yield _row([_cell(table, at, column) for column in range(len(row))])
    yield from [r"\bottomrule", r"\end{tabular}}"]
    for note in (*table.key, *table.footnotes):
        yield rf"\par\smallskip{{\footnotesize {_escaped(note)}\par}}"
    yield r"\end{table}"


def _cell(table: Table, row: int, column: int) -> str:
    text = _escaped(table.rows[row][column])
    if (row, column) not in table.best:
        return text
    return rf"\textbf{{{text}}}" + r"$^\dagger$" * table.best[row, column]


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"
