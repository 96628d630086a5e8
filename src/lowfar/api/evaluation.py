"""The result of ``evaluate`` and ``compare``."""

from pathlib import Path
from typing import Any

import polars as pl

from lowfar.core.errors import InputError
from lowfar.core.files import FilePath, json_text, write_whole
from lowfar.evaluation.findings import Findings
from lowfar.output import frames, records, terminal
from lowfar.output.summary import summary


class Evaluation(Findings):
    """Results with their counts, intervals and signature. Print it, or save it."""

    def to_dict(self) -> dict[str, Any]:
        """What ``--json`` prints."""
        return records.document(self)

    def to_polars(self) -> pl.DataFrame:
        """A row for each system, group and metric. The pooled row's group columns are null."""
        return frames.records_frame(records.result_records(self))

    def save(self, path: FilePath) -> None:
        """Write the results in the format that the file's extension names."""
        if Path(path).suffix.lower() != ".json":
            raise InputError(f"Cannot write {path}: the name must end in .json.")
        write_whole(path, json_text(self.to_dict()).encode(), self.input_paths)

    def __repr__(self) -> str:
        return terminal.render(summary(self)).rstrip()
