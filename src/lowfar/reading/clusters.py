"""Which trials share a source: a photograph, a speaker, or the two speakers of a trial."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lowfar.core.notes import Note
from lowfar.reading.cells import as_text
from lowfar.reading.rows import Rows
from lowfar.reading.trials import Sources
from lowfar.reading.vocabulary import SOURCES, SPEAKER_PAIRS, role_of

MIN_SOURCES = 5
#: Ids that are known to hold their speaker: VoxCeleb's, and LibriSpeech's.
_SPEAKER_IDS = (
    r"(?:^|[/\\])(id\d+)(?:[-/\\]|$)",
    r"^(\d+)$|(?:^|[/\\])(\d+)-\d+-\d+(?:\.\w+)?$",
)
#: The first part of any other id, which counts only if the labels bear it out.
_PREFIXES = (r"^([^/\\]+)", r"^([^-]+)")


def encode(rows: Rows, columns: Sequence[str]) -> Sources:
    """Number the sources in these columns. Empty cells count as one source."""
    categories = pl.Categories.random()
    text = pl.DataFrame([as_text(rows.frame[x]).alias(str(i)) for i, x in enumerate(columns)])
    if role_of(columns[0]) == "cover_id" and len(rows.ids) == 1 and text["0"].has_nulls():
        text = text.with_columns(pl.col("0").fill_null(rows.frame[rows.ids[0]]))  # its own cover
    coded = text.lazy().select(pl.all().fill_null("").cast(pl.Categorical(categories))).collect()
    codes = tuple(column.to_physical().to_numpy() for column in coded)
    names = categories.to_series().head(1 + max(int(side.max()) for side in codes))
    return _merged(Sources(tuple(columns), codes, names), names)


def _merged(sources: Sources, names: pl.Series) -> Sources:
    """The same trials, with each source renamed and the distinct names in order."""
    rank = (names.rank("dense") - 1).fill_null(0).to_numpy()
    codes = tuple(rank[side] for side in sources.codes)
    return Sources(sources.columns, codes, names.drop_nulls().unique().sort().alias("source"))


def default_sources(
    rows: Rows, is_positive: NDArray[np.bool_], is_test: NDArray[np.bool_] | None, notes: list[Note]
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
            "Trials are not clustered by {columns}, which has only {count} values in one class. "
            "Give --cluster to use it all the same.",
            {"columns": ", ".join(sources.columns), "count": fewest},
        )
    notes.extend(filter(None, [too_few]))
    return None


def _count(codes: NDArray[Any], mask: NDArray[np.bool_]) -> int:
    """The number of distinct codes in the masked rows, exact if it is too few."""
    early = len(np.unique(codes[:2000][mask[:2000]]))
    return early if early >= MIN_SOURCES else int(np.count_nonzero(np.bincount(codes[mask])))


def _candidates(
    rows: Rows, is_positive: NDArray[np.bool_]
) -> Iterator[tuple[Sources, Note | None]]:
    named = {role_of(name): name for name in reversed(rows.origins) if not name.startswith("\0")}
    for pair in SPEAKER_PAIRS:
        if all(role in named for role in pair):
            yield encode(rows, [named[role] for role in pair]), None
            return
    columns = [encode(rows, [named[role]]) for role in SOURCES if role in named]
    for sources in sorted(columns, key=lambda sources: len(sources.names)):
        yield sources, None
    if "enrol" in named and "test" in named:
        ids = encode(rows, [named["enrol"], named["test"]])
        if speakers := _speakers(ids, is_positive):
            yield speakers, None
            return
        yield (
            ids,
            Note(
                "clustered_by_id",
                "Trials are clustered by their ids, as the speakers are not known, so intervals may "
                "be too narrow. If an id holds its speaker, say where: --pattern '{{speaker}}-*'.",
            ),
        )


def _speakers(ids: Sources, is_positive: NDArray[np.bool_]) -> Sources | None:
    for pattern in (*_SPEAKER_IDS, *_PREFIXES):
        groups = ids.names.str.extract_groups(pattern).struct.unnest()
        names = groups.select(pl.coalesce(pl.all())).to_series()
        if names.has_nulls() or (names == ids.names).all():
            continue
        speakers = _merged(ids, names)
        same = speakers.codes[0] == speakers.codes[1]
        if pattern in _SPEAKER_IDS or (is_positive.any() and (same == is_positive).all()):
            return speakers
    return None
