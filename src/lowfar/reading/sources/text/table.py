"""Text tables. Regular ones go to polars' reader, once what it would trip over is removed."""

import re
from collections.abc import Collection
from contextlib import suppress
from functools import partial

import numpy as np
import polars as pl

from lowfar.core.errors import InputError, counted
from lowfar.core.threads import BLOCK
from lowfar.reading.sources.cells import NUMERIC, cell_kind, stripped
from lowfar.reading.sources.content import WIDE, Content
from lowfar.reading.sources.source import LINE, MAX_LINE_BYTES, Sheet, Wanted
from lowfar.reading.sources.text.dialect import (
    COMMENT,
    PRINTED_KEYWORDS,
    SEPARATORS,
    Dialect,
    sniff,
    split_line,
)
from lowfar.reading.sources.text.header import columns_of
from lowfar.reading.sources.text.lines import load_by_line


def text_sheet(content: Content, asked: Collection[str]) -> Sheet:
    """Open UTF-8 ``content`` as a table."""
    if "\r" in content.marks and re.search(rb"\r[^\n]", content.data[:MAX_LINE_BYTES]):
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
    if dialect.plain and (tidy := _tidied(content, dialect)):
        as_strings = dict.fromkeys(wanted, pl.String)
        for types in [wanted] + [as_strings] * (wanted != as_strings):
            # Reading by line copes with what polars refuses, or finds the line to blame.
            with suppress(pl.exceptions.PolarsError, OSError):
                frame = _load_clean(tidy, dialect, types)
                break
    if frame is None:
        frame = load_by_line(content, dialect, wanted)
    if dialect.header and wanted and all(frame[str(i)].dtype == pl.String for i in wanted):
        # Files that were joined end to end repeat their header.
        names = (pl.col(str(i)).eq_missing(dialect.header[i] or None) for i in wanted)
        if (repeats := frame.select(pl.all_horizontal(names)).to_series()).any():
            frame = frame.filter(~repeats)
    return frame


def _tidied(content: Content, dialect: Dialect) -> Content | None:
    """The same lines without comments, tensors' devices and padding. ``None`` if comments stay."""
    if _has_comments(content, dialect):
        # The sign comes first in the pattern, since a search for a fixed start is far quicker.
        content = content.changed(re.sub(rb"(?m)#(?<=^#)[ \t].*", b"", content.data))
        if _has_comments(content, dialect):
            return None
    if "=" in content.marks:
        for ending in set(re.findall(PRINTED_KEYWORDS.encode(), content.data[:4096])):
            content = content.changed(content.data[:].replace(ending, b")"))
    if dialect.aligned and '"' not in content.marks:
        content = content.changed(_single_spaced(content.data[:]))
    return content


def _single_spaced(data: bytes) -> bytes:
    """One space between cells, and none at either end of a line."""
    chars, space = np.frombuffer(data.replace(b"\t", b" ") + b"\n", np.uint8), ord(" ")
    blocks = (chars[start : start + BLOCK + 1] for start in range(0, len(data), BLOCK))
    data = b"".join(x[:-1][(x[:-1] != space) | (x[1:] > space)].data for x in blocks)
    return data.replace(b"\n ", b"\n").removeprefix(b" ")


def _has_comments(content: Content, dialect: Dialect) -> bool:
    if "#" not in content.marks:
        return False
    start = 0
    for _ in range(dialect.first_line - 1):
        start = content.data.find(b"\n", start) + 1
    mark = content.data.find(b"#", start)
    line = max(content.data.rfind(b"\n", 0, mark), 0)
    return mark >= 0 and (line == 0 or bool(re.compile(rb"\n[ \t]*#").search(content.data, line)))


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
    has_blanks = "blank" in frame and frame["blank"].any()
    return (frame.filter(~frame["blank"]) if has_blanks else frame)[[LINE, *names]]
