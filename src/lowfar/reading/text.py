"""Text tables. A clean file goes straight to polars; any other is taken apart line by line."""

import re
from collections.abc import Collection
from contextlib import suppress
from functools import partial

import numpy as np
import polars as pl

from lowfar.core.errors import InputError, counted
from lowfar.reading.cells import NUMERIC, cell_kind, column_kind, stripped
from lowfar.reading.content import WIDE, Content
from lowfar.reading.dialect import (
    COMMENT,
    PRINTED_EXTRAS,
    SEPARATORS,
    Dialect,
    cell_pattern,
    sniff,
    split_line,
)
from lowfar.reading.header import columns_of
from lowfar.reading.sheet import LINE, MAX_LINE_BYTES, Sheet, Wanted

_TEXT = pl.col("text")
_COMMENT_LINE = re.compile(rb"\n[ \t]*#")


def text_sheet(content: Content, asked: Collection[str]) -> Sheet:
    """Open UTF-8 ``content`` as a table."""
    if re.search(rb"\r[^\n]", content.data[:MAX_LINE_BYTES]):
        content = content.changed(re.sub(rb"\r+\n?", b"\n", content.data))
    check_lines(content)
    dialect = sniff(content, asked)
    _check_last_line(content, dialect)
    titles = (f"{counted(dialect.titles, 'title line')} skipped",) if dialect.titles else ()
    return Sheet(
        name=content.name,
        path=content.path,
        read_as=(SEPARATORS[dialect.separator], *content.read_as, *titles),
        header=dialect.header,
        sample=columns_of(dialect.rows, dialect.width),
        load=partial(load_text, content, dialect),
        rows=len(content.data)
        * len(dialect.rows)
        // sum(len(",".join(x)) + 1 for x in dialect.rows),
        semicolons=dialect.separator == ";",
    )


def _line_at(content: Content, position: int) -> int:
    data = np.frombuffer(content.data, np.uint8, position)
    blocks = range(0, position, 1 << 20)
    return 1 + sum(int(np.count_nonzero(data[i : i + (1 << 20)] == 10)) for i in blocks)


def check_lines(content: Content) -> None:
    data, position = content.data, 0
    while len(data) - position > MAX_LINE_BYTES:
        end = data.rfind(b"\n", position, position + MAX_LINE_BYTES + 1)
        if end < 0:
            raise InputError(
                f"{content.name}, line {_line_at(content, position):,} is longer than the limit "
                f"of {MAX_LINE_BYTES >> 20} MiB. Give each trial a line of its own."
            )
        position = end + 1
    if "\0" in content.marks:
        position = data.find(b"\0", 0)
        raise InputError(
            f"{content.name}, line {_line_at(content, position):,} holds a zero byte, so the file "
            "is damaged or is not text. Write it again, as CSV, Parquet, xlsx, npy or npz."
        )


def _check_last_line(content: Content, dialect: Dialect) -> None:
    """Refuse an unfinished last line: one with no line break that is shorter than any other."""
    start = content.data.rfind(b"\n", 0) + 1
    line = content.data[start:].decode()
    last, others = split_line(line, dialect.separator), dialect.rows[:-1]
    if not any(last) or re.match(COMMENT, line) or not others:
        return
    is_cut = len(last) < min(map(len, others))
    if not is_cut and len(others) >= 50 and cell_kind(last[-1]) in NUMERIC:
        decimals = [len(re.sub(r"^[^.,]*", "", row[-1])) for row in [last, *others]]
        is_cut = decimals[0] < min(decimals[1:])
    if is_cut:
        raise InputError(
            f"{content.name} seems to be cut off in line {_line_at(content, start):,}: "
            f"{line[-80:]!r}. If that line is complete, end it with a line break."
        )


def load_text(content: Content, dialect: Dialect, wanted: Wanted) -> pl.DataFrame:
    frame = None
    if dialect.plain and not _has_comments(content, dialect):
        as_strings = dict.fromkeys(wanted, pl.String)
        for types in [wanted] + [as_strings] * (wanted != as_strings):
            # Reading by line copes with what polars refuses, or finds the line to blame.
            with suppress(pl.exceptions.PolarsError, OSError):
                frame = _load_clean(content, dialect, types)
                break
    if frame is None:
        frame = _load_by_line(content, dialect, wanted)
    if dialect.header and wanted and all(frame[str(i)].dtype == pl.String for i in wanted):
        # Files that were joined end to end repeat their header.
        names = (pl.col(str(i)).eq_missing(dialect.header[i] or None) for i in wanted)
        if (repeats := frame.select(pl.all_horizontal(names)).to_series()).any():
            frame = frame.filter(~repeats)
    return frame


def _has_comments(content: Content, dialect: Dialect) -> bool:
    if "#" not in content.marks:
        return False
    start = 0
    for _ in range(dialect.first_line - 1):
        start = content.data.find(b"\n", start) + 1
    mark = content.data.find(b"#", start)
    line = max(content.data.rfind(b"\n", 0, mark), 0)
    return mark >= 0 and (line == 0 or bool(_COMMENT_LINE.search(content.data, line)))


def _load_clean(content: Content, dialect: Dialect, wanted: Wanted) -> pl.DataFrame | None:
    """Parse with polars, or give ``None`` if some line is not a plain row of the table."""
    spaced, quoted = dialect.separator == " ", '"' in content.marks
    if spaced and "\t" in content.marks:
        return None
    schema = {str(i): wanted.get(i, pl.String) for i in range(dialect.width)}
    scan = partial(
        pl.scan_csv,
        content.source,
        has_header=False,
        separator=dialect.separator,
        skip_lines=dialect.first_line - 1,
        glob=False,
    )
    names = [str(i) for i in wanted]
    has_spaces = quoted or content.marks & {" ", "\t", WIDE} - {dialect.separator}
    strip = [stripped(pl.col(pl.String))] if has_spaces else []
    frame = None
    if dialect.width > len(wanted) and not dialect.ends_empty:
        # polars does not see surplus cells when it skips columns, so a spare column catches them.
        must_be_filled = list(schema) if spaced else list(schema)[-1:]
        odd = pl.any_horizontal(pl.col("spare").is_not_null(), pl.col(must_be_filled).is_null())
        table = scan(schema=schema | {"spare": pl.String}, missing_columns="insert")
        frame = table.with_columns(strip).select(*names, odd=odd).collect()
    if frame is None or frame["odd"].any():
        cells = [pl.col(name) for name in schema]
        blank = pl.all_horizontal(cell.is_null() for cell in cells)
        short = pl.any_horizontal(cell.is_null() for cell in cells) & ~blank
        comment = cells[0].str.contains(COMMENT) if schema["0"] == pl.String else False
        # Every column is parsed here, and then polars refuses surplus cells itself.
        table = scan(schema=schema).with_columns(strip)
        frame = table.select(*names, blank=blank, odd=short & (pl.lit(spaced) | comment)).collect()
    if frame["odd"].any() or (
        quoted and _line_at(content, len(content.data) - 1) != dialect.first_line + len(frame) - 1
    ):
        return None  # If rows and lines differ in number, a quotation runs over several.
    frame = frame.with_row_index(LINE, dialect.first_line)
    return (frame.filter(~pl.col("blank")) if "blank" in frame else frame).select(LINE, *names)


def _load_by_line(content: Content, dialect: Dialect, wanted: Wanted) -> pl.DataFrame:
    separator, width = dialect.separator, dialect.width
    # The line break in front makes line numbers start at 1.
    lines = pl.read_lines(b"\n" + content.data[:], name="text", row_index_name=LINE)
    lines = lines.slice(dialect.first_line).with_columns(_TEXT.str.strip_chars("\ufeff\r\x1a"))
    text = _TEXT.str.replace_all(PRINTED_EXTRAS, "${1}${2}${3}${4}")
    if '"' in content.marks:
        lines = _join_quoted_lines(lines, separator, content.name)
        cell = pl.element().str.head(-1).str.strip_chars()
        inner = cell.str.slice(1).str.head(-1).str.replace_all('""', '"', literal=True)
        cells = (text + separator).str.extract_all(cell_pattern(separator))
        cells = cells.list.eval(
            pl.when(cell.str.contains('(?s)^".*"$')).then(inner).otherwise(cell)
        )
    elif separator == " ":
        cells = text.str.extract_all(r"[^ \t]+")
    else:
        cells = text.str.split(separator)
    filled = _TEXT.str.contains(rf'[^\s"{separator}]')
    lines = lines.lazy().filter(filled).with_columns(cells=cells).collect()
    lines = _without_comments(lines, dialect, content.name)

    count = pl.col("cells").list.len()
    # Empty cells at the end of a row come and go. Where the last column may be empty, though, one
    # too many means that the row has shifted.
    surplus = pl.col("cells").list.slice(width).list.join("").str.strip_chars() != ""
    too_long = (count > width) & (surplus | dialect.ends_empty)
    too_short = (count < width) & (dialect.header is None or separator == " ")
    ragged = lines.filter(count != width).filter(too_long | too_short)
    if len(ragged):
        line, written, found = ragged.row(0)
        raise InputError(
            f"{content.name}, line {line:,} has {counted(len(found), 'cell')} where the table has "
            f"{width:,}: {written[:120]!r}. Complete the line, put quotes around a cell that holds "
            "the separator, or start the line with '# ' if it is not a trial."
        )
    columns = {str(i): stripped(pl.col("cells").list.get(i, null_on_oob=True)) for i in wanted}
    return lines.select(LINE, **columns)


def _without_comments(lines: pl.DataFrame, dialect: Dialect, name: str) -> pl.DataFrame:
    if all(row[0].startswith("#") for row in dialect.rows):
        return lines.filter(~_TEXT.str.contains(r"^#\s"))
    kinds = [column_kind(cells) for cells in columns_of(dialect.rows, dialect.width)]
    if kinds[0] == "text":
        marked = _TEXT.str.contains(r"^#[^\s#]") & (pl.col("cells").list.len() == dialect.width)
        for line, written, cells in lines.filter(marked).iter_rows():
            if any(cell_kind(cell.strip()) in (*NUMERIC, "word") for cell in cells):
                raise InputError(
                    f"{name}, line {line:,} could be a comment or a trial: {written[:120]!r}. Put "
                    "a space after # to leave it out, or quotes around the first cell to keep it."
                )
    # A spreadsheet's error value, such as #N/A, is a bad cell and not a comment.
    is_error = _TEXT.str.contains(r"^#(N/A|[A-Z/0]+[!?])")
    return lines.filter(~_TEXT.str.contains(COMMENT) | is_error)


def _join_quoted_lines(lines: pl.DataFrame, separator: str, name: str) -> pl.DataFrame:
    """Make one row of the lines that a quoted cell runs over."""
    closed = rf'(?: *"(?:[^"]|"")*" *|[^"{separator}][^{separator}]*|)[{separator}]'
    opening = rf'(?:{closed})*"(?:[^"]|"")*$'
    ending = rf'^(?:[^"]|"")*"(?:[{separator}]|$)'
    marks = (
        lines.with_row_index()
        .filter(_TEXT.str.contains(r'"'))
        .select(
            "index",
            LINE,
            opens=_TEXT.str.contains(f"^{opening}") & ~_TEXT.str.contains(COMMENT),
            ends=_TEXT.str.contains(ending),
            reopens=_TEXT.str.contains(rf'^(?:[^"]|"")*"[{separator}]{opening}'),
            inside=_TEXT.str.contains(r'^(?:[^"]|"")*$'),
        )
    )
    if not marks["opens"].any():
        return lines
    starts_row = np.ones(len(lines), bool)
    opened = None
    for index, line, opens, ends, reopens, inside in marks.iter_rows():
        if opened is None:
            opened = (index, line) if opens else None
        elif ends and not reopens:
            starts_row[opened[0] + 1 : index + 1] = False
            opened = None
        elif not (ends or inside):
            break
    if opened is not None:
        raise InputError(f"{name}, line {opened[1]:,} opens a quotation that is never closed.")
    rows = lines.group_by(pl.Series("row", starts_row.cumsum()), maintain_order=True)
    return rows.agg(pl.col(LINE).first(), _TEXT.str.join("\n")).drop("row")
