"""Excel workbooks: the one sheet that holds a table."""

import io
import re
from collections.abc import Collection
from typing import Any

import polars as pl

from lowfar.core.errors import InputError, listing
from lowfar.reading.schema.vocabulary import role_of
from lowfar.reading.sources.cells import stripped
from lowfar.reading.sources.content import Content
from lowfar.reading.sources.source import LINE, Sheet, Wanted, no_trials
from lowfar.reading.sources.text.header import columns_of, find_start

_MERGE = re.compile(rb'mergeCell ref="([A-Z]+(\d+):[A-Z]+(\d+))"')


def open_workbook(content: Content, asked: Collection[str]) -> Sheet:
    import fastexcel

    book = fastexcel.read_excel(content.data[:])
    grids = {title: grid for title in book.sheet_names if len(grid := _cells(book, title))}
    tables = [
        title
        for title, grid in grids.items()
        if any(
            sum(bool(cell and role_of(cell)) for cell in row[1:]) > 1 for row in grid[:20].rows()
        )
    ] or list(grids)
    if not tables:
        raise no_trials(content.name)
    if len(tables) > 1:
        raise InputError(
            f"{content.name} has several sheets that could hold the trials: {listing(tables)}. "
            "Save the right one as a file of its own."
        )
    grid = grids[tables[0]]
    rest = grid.slice(300)
    sample = pl.concat([grid.head(300), rest.gather_every(len(rest) // 150 | 1)])
    rows = sample.drop(LINE).fill_null("").rows()
    start = find_start(rows, content.name, asked)

    def load(wanted: Wanted) -> pl.DataFrame:
        cells = grid.slice(start.first).select(LINE, *map(str, wanted))
        _refuse_merges(content, cells)
        return cells

    return Sheet(
        name=content.name,
        path=content.path,
        read_as=("xlsx", *tables * (len(grids) > 1)),
        header=start.header,
        sample=columns_of(rows[start.first :], start.width),
        load=load,
        rows=len(grid),
        unit="row",
    )


def _cells(book: Any, title: str) -> pl.DataFrame:
    """A worksheet's filled rows and columns, as text."""
    text, numbers = (
        book.load_sheet(title, header_row=None, skip_rows=0, dtypes=dtype).to_polars()
        for dtype in ("string", "float")
    )
    # fastexcel rounds a number that it turns into text.
    exact = [
        number.cast(pl.String).zip_with(
            (cell.cast(pl.Float64, strict=False) != number).fill_null(False), cell
        )
        for cell, number in zip(text, numbers, strict=True)
        if cell.null_count() < len(cell)
    ]
    if not exact:
        return pl.DataFrame()
    grid = pl.DataFrame({str(i): column for i, column in enumerate(exact)})
    grid = grid.select(stripped(pl.all())).with_row_index(LINE, 1)
    is_comment = pl.col("0").str.starts_with("# ").fill_null(False)
    return grid.filter(pl.any_horizontal(pl.exclude(LINE).is_not_null()) & ~is_comment)


def _refuse_merges(content: Content, cells: pl.DataFrame) -> None:
    """A merged cell reads as a value above empty cells, and fastexcel does not say which are."""
    import zipfile

    file = io.BytesIO(content.data)
    if not any(column.has_nulls() for column in cells) or not zipfile.is_zipfile(file):
        return
    book, lines = zipfile.ZipFile(file), cells[LINE].to_numpy()
    for name in filter(re.compile(r"xl/worksheets/[^/]+").fullmatch, book.namelist()):
        for place, top, bottom in _MERGE.findall(book.read(name)):
            start, end = lines.searchsorted([int(top), int(bottom) + 1])
            if end - start > 1 and any(
                column[0] is not None and column.count() == 1 for column in cells[start:end]
            ):
                raise InputError(
                    f"{content.name} has merged cells ({place.decode()}), whose value stands only "
                    "in their first row. Unmerge them and fill the value down; in pandas, save "
                    "with merge_cells=False."
                )
