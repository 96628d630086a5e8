"""Whether tables are streamed or loaded, and the trials that either way gives.

Most jobs are loaded, so whatever streams is imported only when it is needed.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

from lowfar.options.declaration import Table, several_tables
from lowfar.options.inputs import InputOptions
from lowfar.reading.schema.request import Request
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
    obstacle: object | None,
) -> Trials:
    """``obstacle`` names something in the job itself that needs every row at hand."""
    options = request.options
    if options.identity is not None and not several_tables(options.key):
        from lowfar.scale.pairs.trials import read_all_pairs

        return read_all_pairs(tables, options, [*request.by, *request.keep], read, obstacle)
    return read(tables, options)


def _is_dask_frame(table: object) -> bool:
    return hasattr(table, "__dask_graph__") and hasattr(getattr(table, "_meta", None), "head")


def choose_runner(scheduler: Any, *, has_dask_frame: bool) -> "Runner":
    """A Dask data frame is counted where Dask would compute it: on the current client, if any."""
    from lowfar.scale.dask import Cluster, current_client
    from lowfar.scale.runners import Threads

    if scheduler is None and has_dask_frame:
        scheduler = current_client()
    return Threads() if scheduler is None else Cluster(scheduler)


def _with_stream(trials: Trials, stream: "Stream") -> StreamedTrials:
    validation = _with_stream(trials.validation, stream) if trials.validation else None
    return StreamedTrials(**vars(replace(trials, validation=validation)), stream=stream)


def stream_of(trials: Trials) -> "Stream | None":
    return trials.stream if isinstance(trials, StreamedTrials) else None


def settled(stream: "Stream | None", compute: Callable[[], Result]) -> Result:
    """``compute()``, with all that it needs of a streamed table fetched in a few passes."""
    return stream.settle(compute) if stream else compute()
