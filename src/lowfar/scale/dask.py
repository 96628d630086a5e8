"""Batches of chunks on a Dask cluster, and Dask data frames as tables in parts."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any

from lowfar.core.errors import InputError
from lowfar.reading.sources.chunks import ChunkedTable, FrameChunk
from lowfar.reading.sources.frames import frame_sheet
from lowfar.reading.sources.objects import to_frame
from lowfar.reading.sources.parts import columns_in
from lowfar.scale.passes import Visit
from lowfar.scale.runners import Work

_CONNECT_SECONDS = 3
#: How long a cluster may be without workers before the job is given up.
WORKER_SECONDS = 30
_NAME = "the Dask data frame"


def dask_table(frame: Any) -> ChunkedTable:
    """A chunk for each partition. The first one with rows is computed here, to see its columns."""
    partitions = frame.to_delayed()
    heads = (part.head(300).compute() for part in partitions)
    head = next((rows for rows in heads if len(rows)), frame._meta)
    sheet = frame_sheet(to_frame(head, _NAME), _NAME, ("Dask data frame",))
    chunks = [
        FrameChunk(name=f"partition {at} of {_NAME}", columns=columns_in(sheet), frame=part)
        for at, part in enumerate(partitions)
    ]
    return ChunkedTable(replace(sheet, parts=[chunk.name for chunk in chunks]), chunks, rows=None)


def current_client() -> Any:
    with suppress(ImportError, ValueError):
        from distributed import default_client

        return default_client()  # type: ignore[no-untyped-call]
    return None


@dataclass(frozen=True)
class Cluster:
    #: An address, or a ``distributed.Client``.
    scheduler: Any
    batch_size: int = 16

    @contextmanager
    def _client(self) -> Iterator[Any]:
        if not isinstance(self.scheduler, str):
            yield self.scheduler
            return
        try:
            import distributed
            from distributed.utils import silence_logging_cmgr
        except ImportError:
            raise InputError(
                "--scheduler needs Dask. Install lowfar with its dask extra: pip install '.[dask]'."
            ) from None
        connect: Any = distributed.Client
        try:
            client = connect(self.scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise InputError(
                f"Cannot reach a Dask scheduler at {self.scheduler}: {error}. Check the address, "
                "such as tcp://127.0.0.1:8786, and that dask scheduler is running."
            ) from None
        # A client that loses its scheduler logs tracebacks, of the failure that ``run`` reports.
        with silence_logging_cmgr(logging.CRITICAL), client:
            yield client

    def run(self, work: Work, shared: Any, batches: Sequence[Any]) -> Iterator[tuple[int, Any]]:
        with self._client() as client:
            try:
                yield from _run_on(client, work, shared, batches)
            except InputError:
                raise
            except Exception as error:  # Whatever a worker or the scheduler died of.
                if client.status != "running":
                    raise InputError(
                        "The connection to the Dask scheduler was lost. Check that it is running, "
                        "and run again."
                    ) from error
                raise InputError(
                    f"The Dask cluster failed ({type(error).__name__}: {error}). Check that its "
                    "workers have this version of lowfar, enough memory, and the same paths."
                ) from error


def _run_on(client: Any, work: Work, shared: Any, batches: Sequence[Any]) -> Iterator[Any]:
    with warnings.catch_warnings():
        # As a task, unlike scattered data, it can be made again when a worker dies.
        warnings.filterwarnings("ignore", "Sending large graph")
        held = client.submit(_unwrap, _Opaque(shared), pure=False)
    waiting = enumerate(batches)
    running: dict[Any, int] = {}
    finished: SimpleQueue[Any] = SimpleQueue()
    threads = _threads(client)
    while True:
        for number, batch in islice(waiting, max(2 * threads - len(running), 0)):
            future = _submit(client, work, held, batch)
            running[future] = number
            future.add_done_callback(finished.put)
        if not running:
            return
        try:
            future = finished.get(timeout=2)
        except Empty:
            threads = _threads(client)
            continue
        try:
            result = future.result(timeout=WORKER_SECONDS)
        except TimeoutError:
            if future.status == "error":
                raise
            # Its worker died with the result, and it is being done again.
            future.add_done_callback(finished.put)
            continue
        yield running.pop(future), result


def _threads(client: Any) -> int:
    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError:
        raise InputError(
            f"The Dask cluster has had no worker for {WORKER_SECONDS} seconds. Start one with "
            "dask worker ADDRESS."
        ) from None
    return max(sum(client.nthreads().values()), 1)


class _Opaque:
    """Keeps Dask from searching a payload for tasks, as it would a list or a dataclass."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _unwrap(payload: _Opaque) -> _Opaque:
    return payload


def _submit(client: Any, work: Work, shared: Any, batch: Sequence[Visit]) -> Any:
    """Partitions are computed by Dask, and handed to the batch's task where they lie."""
    frames = [client.compute(visit.chunk.frame) if _has_frame(visit) else None for visit in batch]
    bare = [_with_frame(visit, None) for visit in batch]
    return client.submit(_work_on, work, shared, _Opaque(bare), frames, pure=False)


def _has_frame(item: object) -> bool:
    return isinstance(item, Visit) and isinstance(item.chunk, FrameChunk)


def _with_frame(visit: Visit, frame: Any) -> Visit:
    if _has_frame(visit):
        return replace(visit, chunk=replace(visit.chunk, frame=frame))
    return visit


def _work_on(work: Work, shared: _Opaque, batch: _Opaque, frames: Sequence[Any]) -> Any:
    return work(shared.content, list(map(_with_frame, batch.content, frames)))
