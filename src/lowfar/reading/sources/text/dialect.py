"""How a text file is written, judged from a sample of its lines."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from lowfar.core.errors import InputError
from lowfar.reading.schema.vocabulary import role_of
from lowfar.reading.sources.cells import NUMERIC, cell_kind, column_kind
from lowfar.reading.sources.content import Content
from lowfar.reading.sources.source import check_width
from lowfar.reading.sources.text.header import Row, columns_of, find_start

#: A space stands for any run of spaces and tabs. Earlier separators win ties.
SEPARATORS = {
    "\t": "TSV",
    ";": "CSV (;)",
    "|": "CSV (|)",
    ",": "CSV",
    "，": "CSV (，)",
    " ": "text",
}
#: The parts of a printed tensor or array that hold commas or spaces but no value.
PRINTED_KEYWORDS = (
    r"(?:, ?(?:device|dtype|grad_fn|requires_grad|shape)=(?:\([\d, ]*\)|[\w'<>.:]+))+\)"
)
PRINTED_PADDING = r"(\[) +([-+.\d])|([.\d]) +(\])"
#: Comments, code fences, and the rules that are drawn under a header.
COMMENT = r"^\s*(?:#|//\s|%\s|```|(?:[|+:][|+: ]*)?(?:---|===)[-=+|:,;\s]*$)"

_COMMENT = re.compile(COMMENT)
_HEAD_LINES, _HEAD_BYTES = 240, 1 << 18
_MAX_LEADING_LINES = 25_000
_STOPS, _LINES_PER_STOP = 24, 6


@dataclass(frozen=True)
class Dialect:
    separator: str
    header: list[str] | None
    width: int
    #: The number of the line on which the first trial stands.
    first_line: int
    titles: int
    #: The sampled trials, split into cells.
    rows: Sequence[Row]
    #: Whether the sampled trials are regular enough for polars' reader.
    plain: bool
    #: Whether they are lined up with runs of spaces or tabs.
    aligned: bool

    @property
    def ends_empty(self) -> bool:
        """Whether a sampled trial has nothing in the last column."""
        return any(not any(row[self.width - 1 : self.width]) for row in self.rows)


def cell_pattern(separator: str) -> str:
    """Matches a cell, quoted or not, with the separator after it."""
    if separator == " ":
        return r'(?:"(?:[^"]|"")*"|[^ \t]+)[ \t]+'
    mark = "[" + separator + "]"
    return rf'(?: *"(?:[^"]|"")*" *|[^{separator}]*){mark}'


def split_line(line: str, separator: str) -> list[str]:
    if "=" in line or "[" in line:
        line = re.sub(PRINTED_PADDING, r"\1\2\3\4", re.sub(PRINTED_KEYWORDS, ")", line))
    if '"' not in line:
        cells = re.findall(r"[^ \t]+", line) if separator == " " else line.split(separator)
        return [cell.strip() for cell in cells]
    cells = [cell[:-1].strip() for cell in re.findall(cell_pattern(separator), line + separator)]
    return [
        cell[1:-1].replace('""', '"').strip() if re.fullmatch('".*"', cell) else cell
        for cell in cells
    ]


def sniff(content: Content, asked: Collection[str]) -> Dialect:
    """Find the separator, the header and the first trial."""
    lines = [(number, line) for number, line in _sample(content) if line.strip(' \t,;"\u3000\xa0')]
    # Ids may all begin with a hash sign.
    hashed = all(re.match(r"#\S", line) for _, line in lines[1:]) and len(lines) > 2
    comments = [] if hashed else [entry for entry in lines if _COMMENT.match(entry[1])]
    lines = [entry for entry in lines if not _COMMENT.match(entry[1])] if comments else lines
    separator = _choose_separator([line for _, line in lines])
    table = [(n, line, row) for n, line in lines if any(row := split_line(line, separator))]
    check_width(max((len(row) for _, _, row in table), default=0), content.name)
    start = find_start([row for _, _, row in table], content.name, asked)
    body = table[start.first :]
    first_line = body[0][0]
    if first_line == 0:
        raise InputError(f"Found no trial near the start of {content.name}. Remove what precedes.")
    header = start.header
    previous = table[start.first - 1][0] if start.first else 0
    above = [(number, line) for number, line in comments if previous < number < first_line]
    if header is None and above and len(body[0][2]) == start.width:
        header = _commented_header(above[-1][1], separator, body[0][2])
        above = [] if header else above
    rows = [row for _, _, row in body if row != header] or [body[0][2]]
    if header is None or separator == " ":
        rows = [row for row in rows if len(row) == start.width] or rows
    plain = separator.isascii() and all(
        (len(row) == start.width or '"' in line) and not _has_loose_quote(line, separator)
        for _, line, row in body
    )
    # Comments that start with a hash sign are looked for in the whole file.
    plain = plain and all(0 < n < first_line or line.startswith("#") for n, line in comments)
    aligned = separator == " " and any(line != " ".join(row) for _, line, row in body)
    # What stands just above the first trial is looked at again, as it may be a trial too.
    if doubtful := [number for number, line in above if re.match(r"#\S", line)]:
        first_line, plain = doubtful[0], False
    titles = start.first - (start.header is not None)
    return Dialect(separator, header, start.width, first_line, titles, rows, plain, aligned)


def _has_loose_quote(line: str, separator: str) -> bool:
    """polars keeps the quotes of a cell that starts with a space."""
    return f"{separator} " in line and ' "' in line


def _sample(content: Content) -> Iterator[tuple[int, str]]:
    """The first lines with their numbers, then runs of later lines, numbered 0."""
    data, position, filled = content.data, 0, 0

    def next_line() -> str:
        nonlocal position
        end = data.find(b"\n", position) + 1 or len(data)
        line, position = data[position:end], end
        return line.decode().rstrip("\r\n").lstrip("\ufeff")

    number = 0
    while position < len(data) and filled < (_HEAD_LINES if position < _HEAD_BYTES else 9):
        number, line = number + 1, next_line()
        is_filled = bool(line.strip()) and not _COMMENT.match(line)
        filled += is_filled or number > _MAX_LEADING_LINES
        yield number, line
    start, run = position, position // max(number, 1) * _LINES_PER_STOP
    stops = _STOPS if run < _HEAD_BYTES // _STOPS else 2
    for stop in range(1, stops + 1):
        target = start + (len(data) - run - start) * stop // stops
        position = max(position, data.rfind(b"\n", 0, max(target, 0)) + 1)
        for _ in range(_LINES_PER_STOP):
            if position < len(data):
                yield 0, next_line()


def _choose_separator(lines: Sequence[str]) -> str:
    """The separator that yields the most columns of numbers or labels."""
    body = lines[len(lines) // 2 :]
    body = body[:: len(body) // 40 + 1]

    def merit(separator: str) -> tuple[bool, bool, int, bool]:
        rows = [split_line(line, separator) for line in body]
        width = Counter(map(len, rows)).most_common(1)[0][0]
        columns = columns_of(rows, min(width, 200))
        kinds = [column_kind(cells) for cells in columns]
        decimal_commas = any(
            kind == "decimal" and any("," in cell for cell in cells)
            for kind, cells in zip(kinds, columns, strict=True)
        )
        top = (split_line(line, separator) for line in lines[:5])
        has_header = any(
            len(row) == width and sum(map(bool, map(role_of, row[:50]))) > 1 for row in top
        )
        typed = sum(kind in (*NUMERIC, "word") for kind in kinds)
        return width > 1, has_header, typed, decimal_commas

    present = [mark for mark in SEPARATORS if any(mark in line for line in body)]
    if "\t" in present and " " not in present:
        present.append(" ")
    merits = {mark: merit(mark) for mark in present}
    best = max(present, key=merits.__getitem__, default=" ")
    if best == "\t" and _is_aligned_by_tabs(lines):
        return " "
    # One named column of numbers with decimal commas.
    if best == "," and role_of(lines[0]) and "," not in lines[0] and _are_numbers(lines[1:]):
        return ";"
    return best if present and merits[best][0] else " "


def _is_aligned_by_tabs(lines: Sequence[str]) -> bool:
    """Whether runs of tabs only line the columns up, rather than mark empty cells."""
    rows = [line for line in lines if "\t" in line]
    return len({line.count("\t") for line in rows}) > 1 == len({len(line.split()) for line in rows})


def _are_numbers(lines: Sequence[str]) -> bool:
    return all(re.fullmatch(r"\s*-?\d+(,\d+)?\s*", line) for line in lines)


def _commented_header(line: str, separator: str, trial: Row) -> list[str] | None:
    """The column names in a comment, where ``numpy.savetxt`` writes them."""
    names = split_line(line.lstrip("#%/ \t"), separator)
    if len(names) != len(trial) or any(cell_kind(name) in NUMERIC for name in names):
        return None
    roles = list(map(role_of, names))
    if {("score", "text"), ("path", "decimal")} & set(
        zip(roles, map(cell_kind, trial), strict=True)
    ):
        return None  # a remark such as "scores file"
    known = sum(map(bool, roles))
    return names if 2 * known > len(names) or (known and separator != " ") else None
