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
from lowfar.reading.formats.recordings import FILLER, open_recordings, open_wekws_list
from lowfar.reading.schema.request import Request
from lowfar.reading.trials.table import System

#: A column of numbers with one of these names puts a recording's frames in order.
TIMES = (
    *("time", "time_s", "time_ms", "timestamp", "seconds", "offset", "t", "时间"),
    *("frame", "frame_index", "frame_idx", "frame_id", "帧", "帧号", "start", "start_time"),
)


class Arrays:
    """In ``tables`` and ``request``, an array has become a row whose score is the array's number.

    Keys, patterns and splits then work as for any table. Without a hop, there are no arrays.
    """

    def __init__(self, tables: Sequence[Table], request: Request, unit: Unit | None) -> None:
        self._arrays: list[Array] = []
        self._kinds = set[bool]()
        #: The recordings' lengths, where a key states them.
        self.seconds: dict[str, float] = {}
        options = replace(request.options, per=unit.per if unit else ())
        self.tables, self.request = tables, replace(request, options=options)
        if not (unit and unit.hop):
            return
        self.tables = [self._table(x, f"arrays {at}", unit) for at, x in enumerate(tables, 1)]
        others = {x: getattr(options, x) for x in ("positives", "negatives", "validation")}
        others = {name: self._table(x, name, unit) for name, x in others.items() if x is not None}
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
        optional = (*request.optional, *TIMES)
        self.request = replace(request, options=replace(options, **others), optional=optional)

    def _table(self, table: Table, name: str, unit: Unit) -> Table:
        rows = open_recordings(table, name, unit.per[0], unit.keyword, self._arrays)
        self._kinds.add(rows is None)
        return rows or table

    def frames(self, units: Units, system: System) -> list[Array]:
        """Those of each unit. An array that was rejected for want of a score has that one frame."""
        found = units.split(system)
        if not self._arrays:
            return found
        return [self._arrays[int(x[0])] if np.isfinite(x).any() else x.astype("f4") for x in found]
