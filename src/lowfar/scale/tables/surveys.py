"""What a miniature cannot show, and a pass over all rows can: every source, and a rare repeat."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from lowfar.core.arrays import Array
from lowfar.core.threads import blocks
from lowfar.reading.trials.matching import row_hashes
from lowfar.reading.trials.table import Trials
from lowfar.scale import sorted_runs as runs
from lowfar.scale.sorted_runs import Run, RunFiles, merge_on_disk
from lowfar.scale.tables.obstacles import cannot_stream
from lowfar.scale.tables.packing import compacted
from lowfar.scale.tables.passes import Visit, with_strata
from lowfar.scale.tables.source_codes import SourceColumns
from lowfar.scale.tables.strata import Strata
from lowfar.scale.tables.table_stream import TableStream
from lowfar.wording.language import Phrase, _

MOST_SOURCES = 20_000_000
#: A trial's kind is the sum of these, and takes the place of the last two bits of its id's hash.
_POSITIVE, _VALIDATION, _KINDS = 1, 2, 4
_MOST_SUSPECTS = 100


def _by_kind(trials: Trials) -> dict[int, Array]:
    """The strata of each kind."""
    found = {}
    for side, part in ((0, trials), (_VALIDATION, trials.validation)):
        if part is not None and part.strata is not None:
            found[side] = part.strata[~part.is_positive]
            found[side + _POSITIVE] = part.strata[part.is_positive]
    return found


def distinct_cells(
    stream: TableStream, trials: Trials, columns: SourceColumns
) -> tuple[list[pl.Series], list[pl.Series]]:
    """For each column of sources, its distinct cells: in the test rows, and the validation rows."""
    none = [pl.Series(dtype=pl.String) for _side in columns.sides]
    found = {False: none, True: none}
    for _visit, more in stream.each_visit(_cells, columns, _by_kind(trials), _("Finding sources")):
        for is_validation, cells in more.items():
            pairs = zip(found[is_validation], cells, strict=True)
            found[is_validation] = [
                pl.concat([x, y.filter(~y.is_in(x.implode()))]) for x, y in pairs
            ]
            if sum(map(len, found[is_validation])) > MOST_SOURCES:
                raise cannot_stream(Phrase("over {limit:,} sources", limit=MOST_SOURCES))
    return found[False], found[True]


def _cells(columns: SourceColumns, visits: Sequence[Visit]) -> list[dict[bool, list[pl.Series]]]:
    found = []
    for visit in visits:
        strata, text = visit.read_named(columns.names)
        places: dict[bool, list[int]] = {}
        for kind, wanted in visit.wanted.items():
            places.setdefault(kind >= _VALIDATION, []).extend(wanted)
        found.append(
            {
                side: [
                    compacted(own.unique().to_frame()).to_series()
                    for own in columns.cells(text.filter(strata.mask(wanted)))
                ]
                for side, wanted in places.items()
            }
        )
    return found


@dataclass(frozen=True)
class Repeats:
    #: How many ids are in both the validation and the test rows.
    leaked: int
    #: The hashes of a few such ids, and of a few that stand twice in one class.
    suspects: Array


def find_repeats(stream: TableStream, trials: Trials, ids: Sequence[str]) -> Repeats:
    """By sorting the hash of every id, on disk."""
    files = RunFiles()
    hashed = stream.each_visit(_hashes, ids, _by_kind(trials), _("Checking ids"))
    merged = merge_on_disk([files.append(run) for _visit, run in hashed], RunFiles())
    leaked, leaks, repeats = 0, np.empty(0, np.uint64), np.empty(0, np.uint64)
    for rows in blocks(0, len(merged), runs.PIECE):
        hashes = merged.scores[rows.start : rows.stop + 1]
        changed = hashes[1:] ^ hashes[:-1]
        crossing = hashes[1:][(changed >= _VALIDATION) & (changed < _KINDS)]
        leaked += len(crossing)
        leaks = np.union1d(leaks, crossing)[:_MOST_SUSPECTS]
        repeats = np.union1d(repeats, hashes[1:][changed == 0])[:_MOST_SUSPECTS]
    return Repeats(leaked, np.union1d(leaks, repeats) // _KINDS)


def _marked_hashes(
    visit: Visit, strata: Strata, text: pl.DataFrame
) -> Iterator[tuple[Array, Array]]:
    """For each kind: its rows, and their ids' hashes."""
    hashes = row_hashes(text) // _KINDS * _KINDS
    for kind, places in visit.wanted.items():
        rows = np.flatnonzero(strata.mask(places))
        yield rows, hashes[rows] + kind


def _hashes(ids: Sequence[str], visits: Sequence[Visit]) -> list[Run]:
    found = []
    for visit in visits:
        marked = [hashes for _rows, hashes in _marked_hashes(visit, *visit.read_named(ids))]
        found.append(Run.sort([np.concatenate(marked)], is_weighted=False))
    return found


def rows_of_suspects(
    stream: TableStream, trials: Trials, ids: Sequence[str], suspects: Array
) -> Iterator[tuple[int, pl.DataFrame]]:
    """Each visit's number, and two rows of each suspect in each kind of trial."""
    found = stream.each_visit(_suspects, (ids, suspects), _by_kind(trials), _("Checking ids"))
    return ((visit, stream.numbered(visit, rows)) for visit, rows in found)


def _suspects(shared: tuple[Sequence[str], Array], visits: Sequence[Visit]) -> list[pl.DataFrame]:
    ids, suspects = shared
    found = []
    for visit in visits:
        strata, text = visit.read_named(ids, visit.reader.wanted)
        picked = []
        for rows, hashes in _marked_hashes(visit, strata, text):
            table = pl.DataFrame({"row": rows, "id": hashes // _KINDS})
            table = table.filter(table["id"].is_in(suspects.tolist()))
            picked.append(table.group_by("id").head(2)["row"].to_numpy())
        found.append(with_strata(strata, np.sort(np.concatenate(picked))))
    return found
