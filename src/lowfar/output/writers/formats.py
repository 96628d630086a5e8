"""The files that ``-o`` writes, by extension. Each format's code is imported when it is used."""

import io
from pathlib import Path

from lowfar.core.errors import InputError
from lowfar.core.files import FilePath, check_extension, json_text
from lowfar.output.view import View

_FIGURES = (".pdf", ".svg", ".png")
_EXTENSIONS = (".html", ".md", ".tex", ".csv", ".xlsx", ".json")


def check_format(path: FilePath) -> str:
    """Returns the extension."""
    if Path(path).suffix.lower() in _FIGURES:
        raise InputError(
            "figure_as_output",
            "Cannot write {file} here. Figures are drawn by lowfar plot, and a report's name ends "
            "in .html.",
            file=str(path),
        )
    return check_extension(path, _EXTENSIONS)


def check_figure_format(path: FilePath) -> str:
    return check_extension(path, _FIGURES)


def content(view: View, path: Path) -> bytes:
    from lowfar.output.text.summary import document
    from lowfar.output.writers import dataframes, latex, markdown, records

    match check_format(path):
        case ".html":
            from lowfar.output.report.page import page

            text = page(view.for_others(), path.name)
        case ".xlsx":
            from lowfar.output.writers.workbook import workbook

            return workbook(view)
        case ".csv":
            frame = dataframes.records_frame(records.result_records(view))
            dataframes.write_csv([frame.fill_nan(None)], file := io.BytesIO())
            return file.getvalue()
        case ".md":
            text = markdown.render(document(view.for_others()))
        case ".tex":
            text = latex.render(document(view.for_others()), path.stem)
        case _:
            text = json_text(records.document(view))
    return text.encode(errors="backslashreplace")
