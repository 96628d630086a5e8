"""The validated table that reading produces and evaluation consumes."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lowfar.core.notes import Note


@dataclass(frozen=True)
class InputFile:
    """One input, and how it was read."""

    name: str
    #: ``None`` for a frame or standard input.
    path: Path | None
    rows: int
    #: Short facts such as ``("CSV", "GB18030", "Kaldi scores")``.
    read_as: tuple[str, ...]


@dataclass(frozen=True)
class System:
    """One detector's output, a value for each trial."""

    name: str
    #: Scores without NaN on scored rows, or booleans (True is flagged) when ``is_decision``.
    values: NDArray[Any]
    is_decision: bool = False
    #: The rows to evaluate this system on; ``None`` is all. Other rows' values mean nothing.
    scored: NDArray[np.bool_] | None = None


@dataclass(frozen=True)
class Sources:
    """The clusters that trials come from: one column, or the two sides of a trial."""

    columns: tuple[str, ...]
    #: For each column, every trial's position in ``names``.
    codes: tuple[NDArray[np.integer[Any]], ...]
    #: Shared by both sides and by the validation trials. Its order does not depend on row order.
    names: pl.Series


@dataclass(frozen=True, kw_only=True)
class Trials:
    """Labels, scores and conditions of the same rows, checked and aligned."""

    is_positive: NDArray[np.bool_]
    systems: tuple[System, ...]
    weights: NDArray[np.float64] | None
    sources: Sources | None
    #: The ids, the labels as written, and the conditions that have a role or were asked for.
    #: Text is stripped, an empty cell is null, and a column of numbers has a numeric type.
    columns: pl.DataFrame
    #: The column that plays each role: label, algorithm, rate, carrier, attack, cover_id.
    roles: dict[str, str]
    id_columns: tuple[str, ...]
    #: The names in ``columns`` of the ``by`` columns that were asked for, in that order.
    by: tuple[str, ...]
    #: The classes as the file spells them.
    positive: str
    negative: str
    #: general, stego, verification or antispoofing.
    field: str
    inputs: tuple[InputFile, ...]
    notes: tuple[Note, ...]
    #: Where thresholds are chosen, with the same systems. The fields above are then the test rows.
    validation: "Trials | None" = None
    #: Whether the rows are all marked as test data, and there are no validation trials.
    is_test_only: bool = False
    #: In a streamed table, each row is a stratum: its number, and the trials that it stands for.
    strata: NDArray[np.integer[Any]] | None = None
    repeats: NDArray[np.int64] | None = None

    def count(self, rows: NDArray[Any]) -> int:
        """The trials in some rows, given by a mask or by their numbers."""
        if self.repeats is not None:
            return int(self.repeats[rows].sum())
        return int(np.count_nonzero(rows)) if rows.dtype == bool else len(rows)

    def subset(self, mask: NDArray[np.bool_]) -> "Trials":
        systems = []
        for system in self.systems:
            scored = (
                None if system.scored is None or system.scored[mask].all() else system.scored[mask]
            )
            systems.append(replace(system, values=system.values[mask], scored=scored))
        sources = self.sources
        return replace(
            self,
            is_positive=self.is_positive[mask],
            systems=tuple(systems),
            weights=None if self.weights is None else self.weights[mask],
            sources=sources and replace(sources, codes=tuple(side[mask] for side in sources.codes)),
            columns=self.columns.filter(mask),
            strata=None if self.strata is None else self.strata[mask],
            repeats=None if self.repeats is None else self.repeats[mask],
        )
