"""Which trials share a source: a photograph, a speaker, or the two speakers of a trial."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lowfar.core.notes import Note
from lowfar.reading.schema.vocabulary import SOURCES, SPEAKER_PAIRS, role_of
from lowfar.reading.sources.cells import as_text
from lowfar.reading.trials.matching import encode
from lowfar.reading.trials.repeats import repeated_ids
from lowfar.reading.trials.rows import Rows
from lowfar.reading.trials.table import Sources

MIN_SOURCES = 5
#: Ids that are known to hold their speaker: VoxCeleb's, and LibriSpeech's.
_SPEAKER_IDS = (
    r"(?:^|[/\\])(id\d+)(?:[-/\\]|$)",
    r"^(\d+)$|(?:^|[/\\])(\d+)-\d+-\d+(?:\.\w+)?$",
)
#: The first part of any other id, which counts only if the labels bear it out.
_PREFIXES = (r"^([^/\\]+)", r"^([^-]+)")


def named_sources(rows: Rows, columns: Sequence[str]) -> Sources:
    """The clusters in these columns. Empty cells count as one source."""
    return _in_order(_encode(rows, columns))


def _encode(rows: Rows, columns: Sequence[str]) -> Sources:
    sides = [as_text(rows.frame[name]) for name in columns]
    if role_of(columns[0]) == "cover_id" and len(rows.ids) == 1 and rows.ids[0] in rows.origins:
        sides[0] = sides[0].fill_null(rows.frame[rows.ids[0]])  # A cover is its own cover.
    codes, names = encode(pl.concat(sides).fill_null(""))
    return Sources(tuple(columns), tuple(np.split(codes, len(sides))), names)


def _in_order(sources: Sources) -> Sources:
    """Merge sources of the same name, and number them in the order of their names."""
    rank = (sources.names.rank("dense") - 1).to_numpy()
    example = np.empty(int(rank.max()) + 1, np.uint32)
    example[rank] = np.arange(len(rank))
    codes = tuple(rank[side] for side in sources.codes)
    return Sources(sources.columns, codes, sources.names.gather(example).alias("source"))


def default_sources(
    rows: Rows,
    is_positive: NDArray[np.bool_],
    is_test: NDArray[np.bool_] | None,
    notes: list[Note],
    *,
    checks_repeats: bool,
) -> Sources | None:
    """The best clusters that have enough sources in each class of the test rows."""
    classes = [x if is_test is None else x & is_test for x in (is_positive, ~is_positive)]
    classes = [mask for mask in classes if mask.any()]
    too_few = None
    for sources, note in _candidates(rows, is_positive):
        fewest = min(_count(side, mask) for side in sources.codes for mask in classes)
        if fewest >= MIN_SOURCES:
            notes.extend(filter(None, [note]))
            return sources
        too_few = too_few or Note(
            "too_few_sources",
            "Trials are not clustered by {columns}, as one class has too few sources ({count}). "
            "Give --cluster to use it all the same.",
            {"columns": ", ".join(sources.columns), "count": fewest},
        )
    notes.extend(filter(None, [too_few]))
    if checks_repeats and len(rows.ids) == 1 and rows.ids[0] in rows.origins:
        groups = [is_positive] if is_test is None else [is_positive, is_test]
        if (ids := repeated_ids(rows.frame[rows.ids[0]], groups)) is not None:
            sources = named_sources(rows.with_columns(ids), rows.ids)
            # One id for all rows, or for all of a class, is a placeholder.
            if min(_count(sources.codes[0], mask) for mask in classes) >= MIN_SOURCES:
                return sources
    return None


def _count(codes: NDArray[Any], mask: NDArray[np.bool_]) -> int:
    """The number of distinct codes in the masked rows, exact if it is too few."""
    early = len(np.unique(codes[:2000][mask[:2000]]))
    return early if early >= MIN_SOURCES else int(np.count_nonzero(np.bincount(codes[mask])))


def _candidates(
    rows: Rows, is_positive: NDArray[np.bool_]
) -> Iterator[tuple[Sources, Note | None]]:
    named = rows.roles
    for pair in SPEAKER_PAIRS:
        if all(role in named for role in pair):
            yield named_sources(rows, [named[role] for role in pair]), None
            return
    columns = [named_sources(rows, [named[role]]) for role in SOURCES if role in named]
    for sources in sorted(columns, key=lambda sources: len(sources.names)):
        yield sources, None
    if "enrol" in named and "test" in named:
        ids = _encode(rows, [named["enrol"], named["test"]])
        if speakers := _speakers(ids, is_positive):
            yield speakers, None
            return
        template = (
            "Trials are clustered by their ids, as the speakers are not known, so intervals may "
            "be too narrow. If an id holds its speaker, say where: --pattern '{{speaker}}-*'."
        )
        yield _in_order(ids), Note("clustered_by_id", template)


def _speakers(ids: Sources, is_positive: NDArray[np.bool_]) -> Sources | None:
    for pattern in (*_SPEAKER_IDS, *_PREFIXES):
        if not ids.names.head(100).str.contains(pattern).all():
            continue
        groups = ids.names.str.extract_groups(pattern).struct.unnest()
        names = groups.select(pl.coalesce(pl.all())).to_series()
        if names.has_nulls() or (names == ids.names).all():
            continue
        speakers = _in_order(replace(ids, names=names))
        same = speakers.codes[0] == speakers.codes[1]
        if pattern in _SPEAKER_IDS or (is_positive.any() and (same == is_positive).all()):
            return speakers
    return None
