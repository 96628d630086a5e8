"""The command that reproduces a page, in lines that still run when they are copied from paper.

Copying from print ends each line with a line break. A backslash before one joins the lines again,
in a shell and in Python alike.
"""

import re
import shlex
from collections.abc import Iterator

from rich.cells import cell_len, chop_cells

_LINE = 68
#: Python joins lines anywhere but inside a name, a number or an escape. Spaces stay with what
#: precedes them, since copying drops those that begin a line.
_PYTHON_PIECE = re.compile(r"(?:\\.\w*|[\w.+-]+|.) *")


def continued(command: str, *, in_python: bool) -> str:
    pieces = _PYTHON_PIECE.findall(command) if in_python else _shell_pieces(command)
    lines = [""]
    for piece in pieces:
        if lines[-1] and cell_len(lines[-1] + piece) > _LINE:
            lines.append("")
        lines[-1] += piece
    return "\\\n".join(lines).rstrip()


def _shell_pieces(command: str) -> Iterator[str]:
    """Inside quotes a backslash joins nothing, so each part of a long word has its own."""
    for word in shlex.split(command):
        *parts, last = map(shlex.quote, chop_cells(word, _LINE - 8) or [""])
        yield from parts
        yield f"{last} "
