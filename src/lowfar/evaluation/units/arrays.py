"""Inputs that hold an array for each recording, set aside while their tables are read."""

import os
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lowfar.core.arrays import Array
from lowfar.core.errors import InputError
from lowfar.core.units import Unit
from lowfar.evaluation.units.pooling import Units
from lowfar.options.declaration import Table
from lowfar.options.inputs import InputOptions
from lowfar.reading.formats.recordings import FILLER, open_recordings, open_wekws_list
from lowfar.reading.trials.table import System


class Arrays:
    """In ``tables`` and ``options``, an array has become a row whose score is the array's number.

    Keys, patterns and splits then work as for any table.
    """

    def __init__(self, tables: Sequence[Table], options: InputOptions, unit: Unit) -> None:
        self._arrays: list[Array] = []
        self._unit, self._kinds = unit, set[bool]()
        #: The recordings' lengths, where a key states them.
        self.seconds: dict[str, float] = {}
        self.tables = [self._table(x, f"arrays {at}") for at, x in enumerate(tables, 1)]
        others = {x: getattr(options, x) for x in ("positives", "negatives", "validation")}
        others = {name: self._table(x, name) for name, x in others.items() if x is not None}
        if len(self._kinds) > 1:
            raise InputError(
                "arrays_and_rows",
                "Some inputs have an array for each recording, and others a row for each frame. "
                "Save them all in one way.",
            )
        if unit.keyword and (keys := options.key_tables):
            if keys[1:] or not isinstance(keys[0], str | os.PathLike):
                raise InputError(
                    "one_data_list", "Give {--key} once, with the path of a data.list."
                )
            key, self.seconds = open_wekws_list(os.fsdecode(keys[0]), unit.per[0], unit.keyword)
            others |= {"key": key, "positive": unit.keyword, "negative": FILLER}
        self.options = replace(options, **others)

    def _table(self, table: Table, name: str) -> Table:
        rows = open_recordings(table, name, self._unit.per[0], self._unit.keyword, self._arrays)
        self._kinds.add(rows is None)
        return rows or table

    def __bool__(self) -> bool:
        return bool(self._arrays)

    def frames(self, units: Units, system: System) -> list[Array]:
        """Those of each unit. An array that was rejected for want of a score has that one frame."""
        found = units.split(system)
        if not self._arrays:
            return found
        return [self._arrays[int(x[0])] if np.isfinite(x).any() else x.astype("f4") for x in found]
