"""Lines of a text table as columns: by polars' reader if they are regular, and else by pattern."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from lowfar.core.errors import InputError, Place
from lowfar.core.threads import BLOCK
from lowfar.reading.formats.cells import LINE, NUMERIC, TYPED, cell_kind, stripped
from lowfar.reading.formats.lazy_table import Batch, Wanted
from lowfar.reading.formats.text.dialect import COMMENT, Dialect
from lowfar.reading.formats.text.header import shape_of
from lowfar.reading.formats.text.splitting import cell_pattern, count_of, split_rows

#: A spreadsheet's error value, such as #N/A, is a bad cell and not a comment.
_ERROR_VALUE = re.compile(r"#(N/A|[A-Z/0]+[!?])")
# The sign comes first in the pattern, since a search for a fixed start is far quicker.
_HASH_LINE = re.compile(rb"(?m)#(?<=^#).*")
#: Of a wider row, only this many cells are compared with those of a trial.
_WIDEST = 100


@dataclass(frozen=True, kw_only=True)
class Lines(Batch):
    """Whole lines of a table, in UTF-8."""

    unit: str = "line"
    data: bytes = field(repr=False)
    dialect: Dialect = field(repr=False)
    #: The number of the first one that is neither a title nor the header.
    first: int
    #: The part of a longer file that they were read from.
    within: Batch | None = None

    def place(self, location: int) -> Place:
        return self.within.place(location) if self.within else super().place(location)

    def _read(self, wanted: Wanted) -> pl.DataFrame:
        frame = self._by_reader(wanted) if self.dialect.plain else None
        if frame is None:
            frame = self._by_pattern(wanted)
        header = self.dialect.header
        if header and wanted and not any(frame[str(at)].dtype.is_numeric() for at in wanted):
            # Files that were joined end to end repeat their header.
            names = (pl.col(str(at)).eq_missing(header[at] or None) for at in wanted)
            if (repeats := frame.select(pl.all_horizontal(names)).to_series()).any():
                frame = frame.filter(~repeats)
        return frame

    def _by_reader(self, wanted: Wanted) -> pl.DataFrame | None:
        """``None`` unless every line is a plain row of the table, a blank or a comment."""
        dialect, data = self.dialect, self.data
        if dialect.separator == " " and b'"' not in data and (dialect.aligned or b"\t" in data):
            data = _single_spaced(data)
        if b"#" in data and b'"' not in data:
            data = _HASH_LINE.sub(self._blanked, data)
        as_text: Wanted = dict.fromkeys(wanted, pl.String)
        # With decimal_comma, polars would still take the dot in 1.234 for a decimal point.
        mark = dialect.decimal_mark
        is_clear = mark == "." or (mark == "," and b"." not in data)
        for types in [wanted, as_text] if is_clear and wanted != as_text else [as_text]:
            with suppress(pl.exceptions.PolarsError):
                return self._numbered(self._parsed(data, types))
        return None

    def _blanked(self, line: re.Match[bytes]) -> bytes:
        """Nothing, for a comment that has not the width of a trial. Lines keep their numbers."""
        cells = line[0].count(self.dialect.separator.encode()) + 1
        is_comment = cells != len(self.dialect.columns) and line[0].startswith(b"# ")
        return b"" if is_comment else line[0]

    def _parsed(self, data: bytes, wanted: Wanted) -> pl.DataFrame:
        """With the ``lines`` that each row takes, and whether it is ``blank``, or too ``odd``."""
        separator, every = self.dialect.separator, range(len(self.dialect.columns))
        numeric = {at: dtype for at, dtype in wanted.items() if dtype.is_numeric()}
        table = pl.scan_csv(
            data,
            has_header=False,
            schema={str(at): numeric.get(at, pl.String) for at in every},
            separator=separator,
            skip_lines=self.first - 1,
            decimal_comma=self.dialect.decimal_mark == ",",
            missing_columns="insert",
        )
        texts = {at: pl.nth(at) for at in every if at not in numeric}
        cells = [pl.nth(at) for at in every]
        if any(ord(x) in data for x in ' \t"' if x != separator) or not data.isascii():
            # Prose is slow to strip, and a cell that is not wanted matters only in a blank row.
            is_empty = pl.all_horizontal(True, *(cells[at].is_null() for at in numeric))
            for at, text in texts.items():
                cells[at] = stripped(text if at in wanted else pl.when(is_empty).then(text))
        # This uses every column, and only then does polars notice a row with surplus cells.
        blank = pl.all_horizontal(cell.is_null() for cell in cells)
        odd = [pl.lit(False)]
        columns = {str(at): cells[at].cast(dtype) for at, dtype in wanted.items()}
        if separator == " ":
            odd.append(pl.any_horizontal(pl.all().is_null()) & ~blank)
        if b"#" in data and 0 in texts:
            odd.append(texts[0].str.starts_with("#"))
        if self.dialect.multiline:
            breaks = (text.str.count_matches("\n", literal=True) for text in texts.values())
            columns["lines"] = pl.sum_horizontal(1, *breaks).cast(pl.Int64)
            odd += [(columns["lines"] > 1) & pl.last().is_null(), *map(self._may_swallow, texts)]
        table = table.select(**columns, blank=blank, odd=pl.any_horizontal(odd))
        return table.with_row_index(LINE, self.first).collect()

    def _may_swallow(self, at: int) -> pl.Expr:
        """Whether a cell starts with the end of one trial, and ends with the start of another."""
        mark, cells = f"[{self.dialect.separator}]", self._trial_cells
        if len(cells) > _WIDEST:
            return pl.nth(at).str.contains("\n", literal=True)
        start, end = f"^{mark.join(cells[at:])}\r?\n", f"\n{mark.join(cells[: at + 1])}$"
        return pl.nth(at).str.contains(start) & pl.nth(at).str.contains(end)

    def _numbered(self, frame: pl.DataFrame) -> pl.DataFrame | None:
        """``None`` if a quotation runs over lines that were not counted."""
        if frame["odd"].any():
            return None
        end = self.first + len(frame)
        if "lines" in frame:
            starts = pl.col("lines").cum_sum() - pl.col("lines") + self.first
            frame = frame.with_columns(starts.alias(LINE))
            end = self.first + int(frame["lines"].sum())
        if b'"' in self.data and end != count_of("\n", self.data) + 2 - self.data.endswith(b"\n"):
            return None
        if frame["blank"].any():
            frame = frame.filter(~frame["blank"])
        return frame.drop("lines", "blank", "odd", strict=False)

    @cached_property
    def _trial_cells(self) -> list[str]:
        """A pattern for each cell of a trial. Prose holds no tabs, so there any cell will do."""
        mark = self.dialect.separator
        word = f"[^ {mark}\n]*"
        number = f'"[^"]*"| *(?:{word}[0-9]{word}|(?i:-?inf|nan?|n/a|null|none|-)) *'
        labels = {"binary": ' *"?-?[01][.0]*"? *', "word": f" *[^ {mark}\n]+ *"}
        typed = {} if mark == "\t" else dict.fromkeys(NUMERIC, number) | labels
        return [
            f"(?:{typed.get(kind, cell_pattern(mark))}){'' if all(cells) else '?'}"
            for kind, cells in zip(self.dialect.kinds, self.dialect.columns, strict=True)
        ]

    def _swallowing(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows whose first and last lines are both trials, so that their quotes are strays."""
        rows = rows.filter(pl.col("text").str.contains("\n", literal=True))
        cells, lines = self._trial_cells, pl.col("text").str.split("\n").list
        trial = f"^{f'[{self.dialect.separator}]'.join(cells[:_WIDEST])}" + "$" * (
            len(cells) <= _WIDEST
        )
        are_trials = lines.first().str.contains(trial) & lines.last().str.contains(trial)
        return rows.filter(are_trials) if len(rows) else rows

    def _by_pattern(self, wanted: Wanted) -> pl.DataFrame:
        separator = self.dialect.separator
        text = b"".join(self.data.split(b"\n", self.first - 1)[self.first - 1 :]).decode()
        rows = split_rows(text, separator, first=self.first)
        if len(strays := self._swallowing(rows)):
            if separator != "\t":  # Between tabs, quotes are seldom escaped.
                raise InputError(
                    "stray_quote",
                    "{place} opens a quotation that takes in other trials. Remove the quote. If "
                    "one cell really holds those lines, save the table as Parquet or JSON Lines.",
                    place=self.place(strays[LINE][0]),
                )
            rows = split_rows(text, separator, first=self.first, joins=False)
        if not all(cell.startswith("#") for cell in self.dialect.columns[0]):
            marked = rows.filter(pl.col("text").str.contains(COMMENT)).iter_rows()
            comments = [line for text, line, cells in marked if self._is_comment(text, line, cells)]
            rows = rows.filter(~pl.col(LINE).is_in(comments))
        self._check_widths(rows)
        cell = pl.col("cells").list
        columns = {str(at): cell.get(at, null_on_oob=True).replace("", None) for at in wanted}
        return rows.select(LINE, **columns)

    def _check_widths(self, rows: pl.DataFrame) -> None:
        dialect, width = self.dialect, len(self.dialect.columns)
        rows = rows.filter(pl.col("cells").list.len() != width)
        cells = pl.col("cells").list
        # Empty cells at the end of a row come and go. Where the last column may be empty, though,
        # one too many means that the row has shifted.
        is_long = (cells.slice(width).list.join("") != "") | (not all(dialect.columns[-1]))
        must_be_full = dialect.header is None or dialect.separator == " "
        is_ragged = pl.when(cells.len() > width).then(is_long).otherwise(must_be_full)
        for text, line, found in rows.filter(is_ragged).head(1).iter_rows():
            raise InputError(
                "ragged_line",
                "{place} has {cells:# cell|# cells} where the table has {width:,}: {text!r}. "
                "Complete the line, put quotes around a cell that holds the separator, or start "
                "the line with '# ' if it is not a trial.",
                place=self.place(line),
                cells=len(found),
                width=width,
                text=text[:120],
            )

    def _is_comment(self, text: str, line: int, cells: Sequence[str]) -> bool:
        """Of a row that starts like one. It may yet be a trial whose first cell starts so."""
        kinds, others = self.dialect.kinds, self.dialect.columns[0]
        if _ERROR_VALUE.match(text) or "\n" in text:
            return False
        has_values = len(cells) == len(kinds) and any(
            kind in TYPED and cell_kind(cell) in TYPED
            for cell, kind in zip(cells, kinds, strict=True)
        )
        if kinds[0] in TYPED or not has_values:
            return True
        # Chinese prose has no spaces, and no file's extension either.
        if cells[0][0] != "#" or any(not (cell.isascii() or "." in cell) for cell in others):
            return False
        is_prose = any(" " in cell for cell in others)
        words = cells[0].lstrip("# ")
        if is_prose and shape_of(words) not in map(shape_of, others):
            return False
        if text.startswith("# ") and not is_prose and " " not in words:
            return True  # a trial that someone commented out
        raise InputError(
            "comment_or_trial",
            "{place} could be a comment or a trial: {text!r}. Delete the line to leave it out, or "
            "put quotes around its first cell to keep it.",
            place=self.place(line),
            text=text[:120],
        )


def _single_spaced(data: bytes) -> bytes:
    """One space between cells, and none at either end of a line: polars cannot split at runs."""
    chars, space = np.frombuffer(data.replace(b"\t", b" ") + b"\n", np.uint8), ord(" ")
    blocks = (chars[start : start + BLOCK + 1] for start in range(0, len(data), BLOCK))
    data = b"".join(x[:-1][(x[:-1] != space) | (x[1:] > space)].data for x in blocks)
    return data.replace(b"\n ", b"\n").removeprefix(b" ")
