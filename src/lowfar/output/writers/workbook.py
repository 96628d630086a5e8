"""The JSON records as an Excel workbook, a sheet for each list."""

import io
import math
from typing import Any

import polars as pl
import xlsxwriter  # type: ignore[import-untyped]

from lowfar.core.notes import note_records
from lowfar.evaluation.findings import Findings
from lowfar.output.writers import records
from lowfar.output.writers.frames import records_frame

_EXCEL_DIGITS = 15


def workbook(findings: Findings) -> bytes:
    notes = note_records(findings.notes)
    sheets = {
        "results": records.result_records(findings),
        "operating_points": records.operating_point_records(findings),
        "comparisons": list(map(records.comparison_record, findings.comparisons)),
        "notes": [{"code": "signature", "message": findings.signature}, *notes],
    }
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        book.set_properties({"author": "lowfar"})  # So that it is never read as a part.
        bold = book.add_format({"bold": True, "bottom": 1})
        for name, found in sheets.items():
            if found:
                _fill(book.add_worksheet(name), records_frame(found), bold)
    return content.getvalue()


def _fill(sheet: Any, frame: pl.DataFrame, bold: Any) -> None:
    sheet.set_row(0, None, bold)
    for column, values in enumerate(frame):
        for row, value in enumerate([values.name, *values]):
            _write(sheet, row, column, value, exact=values.name == "threshold")
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, frame.height, frame.width - 1)
    sheet.autofit(400)


def _write(sheet: Any, row: int, column: int, value: Any, *, exact: bool) -> None:
    if value is None or value != value:
        return
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif isinstance(value, int | float) and _survives(value, exact=exact or isinstance(value, int)):
        sheet.write_number(row, column, value)
    elif (text := str(value)).startswith("<r>"):
        # XlsxWriter takes such a string for its own markup, unless it arrives in pieces.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text)


def _survives(number: float, *, exact: bool) -> bool:
    """Excel has no infinity, and a threshold that it rounds is another threshold."""
    return math.isfinite(number) and (not exact or float(f"{number:.{_EXCEL_DIGITS}g}") == number)
