"""``apply``: a saved threshold or calibration on scores without labels."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from lowfar.api.printable import Printable
from lowfar.api.provenance import named_files
from lowfar.api.signatures import takes
from lowfar.core.files import FilePath, check_destination, replacing, strict
from lowfar.core.notes import note_records
from lowfar.evaluation.applying.apply_saved import Outcome, apply_saved
from lowfar.evaluation.applying.tally import Alarms
from lowfar.evaluation.deploying.saved import Saved, Storable
from lowfar.evaluation.reviewing.filled_lists import refuse_replacing_verdicts
from lowfar.evaluation.reviewing.verdict_words import offered_words
from lowfar.options.declaration import Table
from lowfar.options.deploying import ApplyOptions
from lowfar.output.blocks import Block
from lowfar.output.text.applied import applied_summary
from lowfar.output.writers.list_formats import list_writer
from lowfar.wording.reader import Reader

_FORMAT = 1


@dataclass(frozen=True, kw_only=True, repr=False)
class Applied(Printable, Outcome):
    """What ``apply`` found, and the list to review. Print it, or save the list.

    Attributes
    ----------
    trials, flagged : int
        The trials that were judged, and how many of them were flagged.
    alarm_rate : float
        The share that was flagged. Like ``flagged``, it is ``None`` without a threshold.
    drift : bool or None
        Whether the scores have moved; ``None`` if that cannot be judged.

    Examples
    --------
    >>> import lowfar
    >>> chosen = lowfar.choose_threshold(lowfar.Scores(negatives=range(1000)), max_fpr="1%")
    >>> applied = lowfar.apply(chosen, {"score": list(range(300, 1300))})
    >>> applied.flagged, applied.drift
    (304, True)
    """

    #: False if there is drift and ``require="no-drift"`` was given.
    requirements_met: bool
    reader: Reader
    input_paths: tuple[Path, ...]

    @property
    def flagged(self) -> int | None:
        return self.alarms.flagged if self.alarms else None

    @property
    def alarm_rate(self) -> float | None:
        return self.alarms.rate if self.alarms else None

    @property
    def drift(self) -> bool | None:
        return self.alarms.drift if self.alarms else None

    def to_dict(self) -> dict[str, Any]:
        """What ``--json`` prints."""
        groups = [
            {"group": found.group, "threshold": found.threshold, "trials": found.trials}
            | _alarm_record(found)
            for found in self.groups
        ]
        record = {
            "format": _FORMAT,
            "system": self.system,
            "trials": self.trials,
            **_alarm_record(self.alarms),
            "unit": self.unit and self.unit.record(),
            "hours": self.hours,
            "alarms_per_hour": self.alarms and self.hours and self.alarms.flagged / self.hours,
            "groups": groups,
            "notes": note_records(self.notes),
        }
        content: dict[str, Any] = strict(record)
        return content

    def to_polars(self) -> pl.DataFrame:
        """The list, with the input's own columns."""
        return pl.concat(self.listed(), how="vertical_relaxed")

    def save(self, *paths: FilePath) -> None:
        """Write the list to each file, as its extension says: .csv, .xlsx or .parquet."""
        words = offered_words(self.saved.deployed.common) if self.saved.deployed else ()
        writers = {check_destination(x, self.input_paths): list_writer(x, words) for x in paths}
        for path in writers:
            refuse_replacing_verdicts(path)
        for path, write in writers.items():
            with replacing(path, self.input_paths) as file:
                write(self.listed(), file)

    def blocks(self) -> Iterable[Block]:
        return applied_summary(self)


def _alarm_record(alarms: Alarms | None) -> dict[str, Any]:
    low, high = (alarms and alarms.expected) or (None, None)
    return {
        "flagged": alarms and alarms.flagged,
        "alarm_rate": alarms and alarms.rate,
        "expected_low": low,
        "expected_high": high,
        "drift": alarms and alarms.drift,
        "movement": alarms.movement if alarms else "unknown",
    }


def _with_index(table: Table) -> Table:
    """A pandas index of numbers or times may be all that names a trial, so the list keeps it."""
    if not hasattr(table, "rename_axis") or any(table.index.names) or table.index.dtype.kind == "O":
        return table
    frame = (
        table.to_frame("score" if table.name is None else table.name) if table.ndim == 1 else table
    )
    has_names = any(dtype.kind == "O" for dtype in frame.dtypes)
    if has_names and frame.index.equals(frame.reset_index().index):
        return table
    return frame.rename_axis("id" if frame.index.is_unique and "id" not in frame else "index")


@takes(ApplyOptions)
def apply(saved: FilePath | Storable, tables: list[Table], options: ApplyOptions) -> Applied:
    """Apply a threshold or a calibration to scores without labels, as ``lowfar apply`` does.

    For an array of scores, use ``Threshold.apply`` or ``Calibration.apply``.

    Parameters
    ----------
    saved : path, Threshold, DeployedThreshold or Calibration
        What ``threshold`` or ``calibrate`` returned, or the file that it was saved to.
    *tables : path, data frame or dict of columns
        The new scores. Several tables are more trials, or for a fusion, its systems.
    {options}

    Returns
    -------
    Applied
        With ``flagged`` and ``drift``. ``to_polars`` gives the list, and ``save`` writes it.

    Examples
    --------
    >>> import lowfar
    >>> chosen = lowfar.choose_threshold(lowfar.Scores(negatives=range(1000)), max_fpr="1%")
    >>> today = {"file": ["a.png", "b.png", "c.png"], "score": [997, 12, 2000]}
    >>> apply(chosen, today).to_polars()["file"].to_list()
    ['c.png', 'a.png']
    """
    opened = Saved.opened(saved, options.calibration)
    is_alone = len(tables) == 1 and not options.key_tables
    outcome = apply_saved(opened, [_with_index(tables[0])] if is_alone else tables, options)
    paths = (*opened.paths, *named_files(tables, options))
    is_met = not (options.require and outcome.alarms and outcome.alarms.drift)
    reader = Reader(options.language, opened.field)
    return Applied(**vars(outcome), requirements_met=is_met, reader=reader, input_paths=paths)
