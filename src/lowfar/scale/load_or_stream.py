"""Whether tables are streamed or loaded, and the trials that either way gives.

Most jobs are loaded, so whatever streams is imported only when it is needed.
"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from lowfar.core.errors import InputError
from lowfar.reading.options import InputOptions, Table
from lowfar.reading.schema.request import CannotStreamError, Request
from lowfar.reading.sources.content import cannot_open
from lowfar.reading.sources.parts import files_of
from lowfar.reading.trials.table import Trials

if TYPE_CHECKING:
    from lowfar.scale.runners import Runner
    from lowfar.scale.stream import Stream

Result = TypeVar("Result")

#: From about this many rows, files are streamed unasked.
STREAMED_FROM = 30_000_000
#: A job that cannot be streamed is loaded unasked up to about this many rows.
MOST_LOADED = 200_000_000
_OTHER_TABLES = ("positives", "negatives", "validation")


@dataclass(frozen=True, kw_only=True)
class StreamedTrials(Trials):
    """Its rows are strata, and its scores are with ``stream``."""

    stream: "Stream"


def read_or_stream(
    tables: Sequence[Table],
    request: Request,
    read: Callable[[Sequence[Table], InputOptions], Trials],
    obstacle: str | None,
) -> Trials:
    """``obstacle`` names something in the job itself that needs every row at hand."""
    options = request.options
    others = {x: table for x in _OTHER_TABLES if (table := getattr(options, x)) is not None}
    every = [*tables, *others.values()]
    has_dask_frame = any(map(_is_dask_frame, every))
    required = bool(options.stream or options.scheduler is not None or has_dask_frame)
    if options.stream is False:
        if required:
            raise InputError("--no-stream cannot be used with a scheduler or a Dask data frame.")
        return read(tables, options)
    rows = 0 if required else _rows_if_many(every)
    if not (required or rows):
        return read(tables, options)
    from lowfar.scale.stream import Stream

    try:
        if obstacle:
            raise CannotStreamError(obstacle)
        stream = Stream(choose_runner(options.scheduler, has_dask_frame=has_dask_frame))
        sheets = {name: _sheet(stream, table, request) for name, table in others.items()}
        trials = read(
            [_sheet(stream, table, request) for table in tables], replace(options, **sheets)
        )
    except CannotStreamError as error:
        if required:
            raise
        if rows > MOST_LOADED:
            raise InputError(
                f"{error} To load about {rows:,} rows all the same, give --no-stream."
            ) from None
        logging.getLogger("lowfar").warning("%s Loading about %s rows instead.", error, f"{rows:,}")
        return read(tables, options)
    return _with_stream(trials, stream)


def _is_dask_frame(table: object) -> bool:
    return hasattr(table, "__dask_graph__") and hasattr(getattr(table, "_meta", None), "head")


def choose_runner(scheduler: Any, *, has_dask_frame: bool) -> "Runner":
    """A Dask data frame is counted where Dask would compute it: on the current client, if any."""
    from lowfar.scale.dask import Cluster, current_client
    from lowfar.scale.runners import Threads

    if scheduler is None and has_dask_frame:
        scheduler = current_client()
    return Threads() if scheduler is None else Cluster(scheduler)


def _rows_if_many(tables: Sequence[Table]) -> int:
    files = [path for table in tables for path in files_of(table)]
    # Real scores take more than a bit each, so small files need not be opened.
    if sum(path.stat().st_size for path in files if path.exists()) < STREAMED_FROM // 8:
        return 0
    from lowfar.reading.sources.cutting import rows_in

    rows = sum(map(rows_in, files))
    return rows if rows >= STREAMED_FROM else 0


def _sheet(stream: "Stream", table: Table, request: Request) -> Table:
    from lowfar.reading.sources.cutting import cut_into_chunks
    from lowfar.scale.dask import dask_table

    if _is_dask_frame(table):
        return stream.sheet(dask_table(table))
    if not (files := files_of(table)):
        if isinstance(table, str | PathLike) and table != "-" and not Path(table).exists():
            raise cannot_open(table, FileNotFoundError(0, "There is no such file"))
        raise CannotStreamError("a pipe, or a frame in memory. Give files or a Dask data frame")
    encoding = request.options.encoding
    return stream.sheet(cut_into_chunks(str(table), files, encoding, request.asked_names))


def _with_stream(trials: Trials, stream: "Stream") -> StreamedTrials:
    validation = _with_stream(trials.validation, stream) if trials.validation else None
    return StreamedTrials(**vars(replace(trials, validation=validation)), stream=stream)


def stream_of(trials: Trials) -> "Stream | None":
    return trials.stream if isinstance(trials, StreamedTrials) else None


def settled(stream: "Stream | None", compute: Callable[[], Result]) -> Result:
    """``compute()``, with all that it needs of a streamed table fetched in a few passes."""
    return stream.settle(compute) if stream else compute()
