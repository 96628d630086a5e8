"""The files that ``-o`` writes, by extension. Each format's code is imported when it is used."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeAlias

from lowfar.core.errors import InputError
from lowfar.core.files import FilePath, check_destination, json_text
from lowfar.evaluation.findings import Findings
from lowfar.output.origin import Origin

#: From findings, their origin and the file's name, to its content.
Writer: TypeAlias = Callable[[Findings, Origin, str], bytes]


def _report(findings: Findings, origin: Origin, name: str) -> bytes:
    from lowfar.output.report.page import page

    return page(findings, origin, name).encode(errors="backslashreplace")


def _markdown(findings: Findings, *_: object) -> bytes:
    from lowfar.output.text import summary
    from lowfar.output.writers import markdown

    return markdown.render(summary.document(findings)).encode()


def _latex(findings: Findings, _origin: Origin, name: str) -> bytes:
    from lowfar.output.text import summary
    from lowfar.output.writers import latex

    return latex.render(summary.document(findings), Path(name).stem).encode()


def _workbook(findings: Findings, *_: object) -> bytes:
    from lowfar.output.writers.workbook import workbook

    return workbook(findings)


def _csv(findings: Findings, *_: object) -> bytes:
    from lowfar.output.writers import dataframes, records

    return dataframes.csv_bytes(
        dataframes.records_frame(records.result_records(findings)).fill_nan(None)
    )


def _json(findings: Findings, *_: object) -> bytes:
    from lowfar.output.writers import records

    return json_text(records.document(findings)).encode(errors="backslashreplace")


_WRITERS: dict[str, Writer] = {
    ".html": _report,
    ".md": _markdown,
    ".tex": _latex,
    ".csv": _csv,
    ".xlsx": _workbook,
    ".json": _json,
}


def writer_for(path: FilePath) -> Writer:
    writer = _WRITERS.get(Path(path).suffix.lower())
    if writer is None:
        raise InputError(
            "unknown_output_format",
            "Cannot write {path}: the name must end in one of {endings}. Figures are drawn by "
            "lowfar plot.",
            path=str(path),
            endings=list(_WRITERS),
        )
    return writer


def check_destinations(paths: Iterable[FilePath], inputs: Sequence[Path]) -> list[Path]:
    targets = [check_destination(path, inputs) for path in paths]
    places = [target.resolve() for target in targets]
    for target, place in zip(targets, places, strict=True):
        if places.count(place) > 1:
            raise InputError(
                "same_output_twice",
                "Two outputs would be written to {path}. Give each its own name.",
                path=str(target),
            )
    return targets
