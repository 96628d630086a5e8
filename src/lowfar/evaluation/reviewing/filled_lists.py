"""Review lists as reviewers return them: sorted, cut, pasted together and saved anew."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from lowfar.core.errors import InputError, Place
from lowfar.core.files import cannot_write
from lowfar.evaluation.applying.list_codes import COLUMN, FIELDS, PATTERN, VERDICT, Day
from lowfar.evaluation.reviewing.days import FilledDay
from lowfar.evaluation.reviewing.verdict_words import VerdictWords
from lowfar.options.declaration import Table
from lowfar.reading.formats.lazy_table import LINE, Hints, LazyTable
from lowfar.reading.formats.opening import open_source
from lowfar.reading.formats.parts import DOCUMENTS, files_of, matching_files

_MOST_BYTES_SCANNED = 1 << 27


@dataclass(frozen=True)
class ListReader:
    words: VerdictWords
    #: Further columns, read under their positions here. They are empty where a list lacks them.
    columns: Sequence[str]
    hints: Hints

    def days(self, tables: Sequence[Table]) -> Iterator[FilledDay]:
        further = dict.fromkeys(map(str, range(len(self.columns))), pl.String)
        empty = pl.DataFrame(schema=FIELDS | further | {"real": pl.Boolean})
        parts = [part for table in tables for part in _lists_in(table) or [table]]
        for number, table in enumerate(parts, 1):
            name = Path(table).stem if isinstance(table, str | os.PathLike) else str(number)
            try:
                source = open_source(table, name, self.hints)
                rows = pl.concat([empty, self._rows(source)], how="diagonal")
            except InputError as error:
                may_be_empty = error.code in ("no_trials", "not_a_review_list")
                if not may_be_empty or (day := _day_without_rows(table)) is None:
                    raise
                yield FilledDay(name, day, empty)
                continue
            for (packed,), own in rows.partition_by("day", as_dict=True).items():
                if (day := Day.unpacked(packed)) is None or own["score"].has_nulls():
                    raise InputError(
                        "damaged_review_list",
                        "The column {column!r} in {place} was changed, or is from a later lowfar. "
                        "Restore it from the list that lowfar apply wrote, or upgrade lowfar.",
                        column=COLUMN,
                        place=source.place(own[LINE][0]),
                    )
                yield FilledDay(name, day, own.select(empty.columns))

    def _rows(self, source: LazyTable) -> pl.DataFrame:
        """A row without a code is the reviewer's own, such as a total."""
        header = _header(source)
        if absent := [name for name in (VERDICT, COLUMN) if header.count(name) != 1]:
            raise InputError(
                "not_a_review_list",
                "{place} must have exactly one column {column!r}. Give a list that lowfar apply "
                "wrote without {--all}, with that column's name unchanged.",
                place=Place(source.name),
                column=absent[-1],
            )
        names = {str(at): _plain(name) for at, name in enumerate(self.columns)}
        names |= {VERDICT: VERDICT, COLUMN: COLUMN}
        at = {key: header.index(name) for key, name in names.items() if name in header}
        table = source.load(dict.fromkeys(at.values(), pl.String))
        table = table.select(LINE, **{key: pl.col(str(x)).cast(pl.String) for key, x in at.items()})
        table = table.drop_nulls(COLUMN) if table[COLUMN].count() else table
        fields = table[COLUMN].str.extract_groups(f"^{PATTERN}$").struct.unnest()
        fields = fields.with_columns(flagged=pl.col("kind") == "f").cast(FIELDS, strict=False)
        return table.hstack(fields).with_columns(real=self.words.read(table, source))


def refuse_replacing_verdicts(path: Path) -> None:
    """Tomorrow's list is often given today's name."""
    if not path.is_file():
        return
    # A CSV as lowfar wrote it has an empty verdict before each code, and need not be parsed.
    content = path.read_bytes() if path.stat().st_size < _MOST_BYTES_SCANNED else b""
    if 0 < content.count(b",,lf1:") == content.count(b"lf1:"):
        return
    try:
        source = open_source(path, path.name, Hints(review_list=True), batched=True)
    except InputError:
        return
    if {VERDICT, COLUMN} <= set(header := _header(source)):
        at = header.index(VERDICT)
        if source.load({at: pl.String})[str(at)].count():
            raise cannot_write("replaces_verdicts", path, "it holds reviewers' verdicts")


def _lists_in(table: Table) -> list[Path]:
    """Those of a folder or a pattern, with day 2 before day 10."""
    others = (".json", *DOCUMENTS)
    files = [path for path in matching_files(table) or () if path.suffix.lower() not in others]
    return sorted(files, key=lambda path: re.sub(r"\d+", lambda x: x[0].zfill(20), str(path)))


def _header(source: LazyTable) -> list[str]:
    return list(map(_plain, source.header or ()))


def _plain(name: str) -> str:
    """A name that a spreadsheet would run as a formula was written behind an apostrophe."""
    return name.removeprefix("'").strip().casefold()


def _day_without_rows(table: Table) -> Day | None:
    """A day without alarms counts too. Its list has the code in its header."""
    header: object = list(getattr(table, "columns", ()))
    for path in files_of(table):
        match path.suffix.lower():
            case ".xlsx":
                header = pl.read_excel(path, raise_if_empty=False, drop_empty_cols=False).columns
            case ".parquet":
                header = pl.read_parquet_schema(path).keys()
            case _:
                header = path.read_bytes()
    found = re.search(rf"{COLUMN} lf1:([\w-]+)", str(header))
    return found and Day.unpacked(found[1])
