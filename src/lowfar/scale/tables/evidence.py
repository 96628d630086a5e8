"""The rows that the reader must see, beside each stratum's: every source, and ids that repeat."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import polars as pl

from lowfar.core.threads import blocks
from lowfar.reading.formats.cells import stacked
from lowfar.reading.trials.matching import row_hashes
from lowfar.reading.trials.rows import STRATUM
from lowfar.reading.trials.table import Trials
from lowfar.scale import sorted_runs
from lowfar.scale.sorted_runs import Run, RunFiles, merge_on_disk
from lowfar.scale.tables.obstacles import cannot_stream
from lowfar.scale.tables.passes import Task
from lowfar.scale.tables.sources import Sides, source_cells
from lowfar.scale.tables.streamed_table import StreamedTable
from lowfar.scale.tables.table_stream import TableStream
from lowfar.wording.language import Phrase, _

MOST_SOURCES = 20_000_000
MOST_REPEATS = 100_000
#: In each stratum, since a placeholder may fill most rows.
_ROWS_OF_ONE_ID = 10
#: A trial's kind is the sum of these, and takes the place of the last two bits of its id's hash.
_POSITIVE, _VALIDATION, _KINDS = 1, 2, 4
_KIND, _HASHES = "kind", pl.selectors.starts_with("hash")

Found = Iterator[tuple[StreamedTable, pl.DataFrame]]


def _kinds(trials: Trials) -> dict[int, tuple[int, int]]:
    """For each stratum in use, its number and its kind."""
    found: dict[int, tuple[int, int]] = {}
    for side, part in ((0, trials), (_VALIDATION, trials.validation)):
        if part is not None and part.strata is not None:
            kinds = zip(part.strata.tolist(), part.is_positive.tolist(), strict=True)
            found |= {at: (at, side + _POSITIVE * is_positive) for at, is_positive in kinds}
    return found


def row_of_each_source(stream: TableStream, trials: Trials, sides: Sides, crossed: int) -> Found:
    """In each kind of trial, so that a source on both sides of the split is seen there.

    The first ``crossed`` sides may cross each other, which shows in their combinations.
    """
    found: dict[StreamedTable, pl.DataFrame] = {}
    shared = sides, crossed
    for table, rows in stream.each_batch(_firsts, shared, _kinds(trials), _("Finding sources")):
        found[table] = _first_of_each(stacked([found.get(table, rows.clear()), rows]))
        if len(found[table]) > MOST_SOURCES:
            raise cannot_stream(Phrase("over {limit:,} sources", limit=MOST_SOURCES))
    return ((table, rows.drop(_HASHES)) for table, rows in found.items())


def _firsts(shared: tuple[Sides, int], task: Task) -> pl.DataFrame:
    (sides, crossed), rows = shared, _rows_with_kinds(task)
    cells = source_cells(sides, task.stratifier, rows)
    keys = [*([x] for x in cells), *combinations(cells[:crossed], 2)]
    hashes = {
        f"hash {at}": row_hashes(pl.DataFrame([*x, rows[_KIND]])) for at, x in enumerate(keys)
    }
    rows = _first_of_each(rows.with_columns(**hashes))
    return task.stratifier.as_read(rows, task.batch).hstack(rows.select(_HASHES))


def _first_of_each(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.filter(pl.any_horizontal(_HASHES.is_first_distinct()))


def _rows_with_kinds(task: Task) -> pl.DataFrame:
    return pl.concat(
        stratum.rows.with_columns(
            pl.lit(number, pl.Int64).alias(STRATUM), pl.lit(kind).alias(_KIND)
        )
        for (number, kind), stratum in task.read(task.stratifier.others)
    )


def rows_of_repeated_ids(stream: TableStream, trials: Trials) -> Found:
    """Those that stand twice in one class, or on both sides of the split."""
    files, kinds = RunFiles(), _kinds(trials)
    marked = (stream.strata[at].ids[:] // _KINDS * _KINDS + kind for at, kind in kinds.values())
    merged = merge_on_disk([files.append(Run.sort([x], False)) for x in marked], RunFiles())
    leaks = repeats = np.empty(0, np.uint64)
    for rows in blocks(0, len(merged), sorted_runs.PIECE):
        hashes = merged.scores[rows.start : rows.stop + 1]
        changed, later = hashes[1:] ^ hashes[:-1], hashes[1:] // _KINDS
        repeats = np.union1d(repeats, later[changed == 0])[:MOST_REPEATS]
        leaks = np.union1d(leaks, later[(changed >= _VALIDATION) & (changed < _KINDS)])
        if len(leaks) > MOST_REPEATS:
            raise cannot_stream(
                Phrase("over {limit:,} ids in both validation and test", limit=MOST_REPEATS)
            )
    suspects = pl.Series(np.union1d(leaks, repeats))
    return stream.each_batch(_suspects, suspects, kinds if len(suspects) else {}, _("Checking ids"))


def _suspects(suspects: pl.Series, task: Task) -> pl.DataFrame:
    rows = _rows_with_kinds(task)
    rows = rows.with_columns(id=task.stratifier.id_hashes(rows) // _KINDS)
    rows = rows.filter(rows["id"].is_in(suspects.implode()))
    return task.stratifier.as_read(rows.group_by("id", STRATUM).head(_ROWS_OF_ONE_ID), task.batch)
