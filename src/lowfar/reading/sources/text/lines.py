"""Irregular text tables, taken apart line by line."""

import numpy as np
import polars as pl

from lowfar.core.errors import InputError, counted
from lowfar.reading.sources.cells import NUMERIC, cell_kind, column_kind, stripped
from lowfar.reading.sources.content import Content
from lowfar.reading.sources.source import LINE, Wanted
from lowfar.reading.sources.text.dialect import (
    COMMENT,
    PRINTED_KEYWORDS,
    PRINTED_PADDING,
    Dialect,
    cell_pattern,
)
from lowfar.reading.sources.text.header import columns_of

_TEXT = pl.col("text")


def load_by_line(content: Content, dialect: Dialect, wanted: Wanted) -> pl.DataFrame:
    separator, width = dialect.separator, dialect.width
    # The line break in front makes line numbers start at 1.
    lines = pl.read_lines(b"\n" + content.data[:], name="text", row_index_name=LINE)
    lines = lines.slice(dialect.first_line).with_columns(_TEXT.str.strip_chars("\ufeff\r\x1a"))
    text = _TEXT.str.replace_all(PRINTED_KEYWORDS, ")") if "=" in content.marks else _TEXT
    if "[" in content.marks:
        text = text.str.replace_all(PRINTED_PADDING, "${1}${2}${3}${4}")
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
    return lines.lazy().select(LINE, **columns).collect()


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
