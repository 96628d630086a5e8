"""Scores from embeddings, as a frame or as a file."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, TypeAlias

import polars as pl

from lowfar.api.signatures import takes
from lowfar.core.classes import known_pair, label_key
from lowfar.core.errors import InputError, Place
from lowfar.options.declaration import Table
from lowfar.options.embeddings import ScoreOptions
from lowfar.options.inputs import InputOptions
from lowfar.output.writers.list_formats import LIST_WRITERS
from lowfar.reading.formats.cells import as_text
from lowfar.reading.formats.embeddings.trial_lists import scored_lists
from lowfar.reading.formats.lazy_table import Hints, LazyTable

Batches: TypeAlias = Iterator[pl.DataFrame]
_COLUMNS = {"enrol": pl.String, "test": pl.String, "score": pl.Float64}


@takes(ScoreOptions)
def score(tables: list[Table], options: ScoreOptions) -> pl.DataFrame:
    """Score trial lists from embeddings, as ``lowfar score`` does.

    ``evaluate`` and the other calls take the same keywords, so this is needed only to keep the
    scores.

    Parameters
    ----------
    *tables : path, array, tensor, dict or data frame
        The embeddings, as the keyword ``embeddings`` takes them.
    {options}

    Returns
    -------
    polars.DataFrame
        ``enrol``, ``test`` and ``score``, in the order of the trial list. ``with_labels`` adds
        ``label``. Several lists follow each other, and ``key`` holds the path or number of each.

    Examples
    --------
    >>> vectors = {"ann": [1.0, 0.0], "ann2": [4.0, 3.0], "bo": [0.0, 2.0]}
    >>> score(embeddings=vectors, key=[("ann", "ann2"), ("ann", "bo")]).rows()
    [('ann', 'ann2', 0.8), ('ann', 'bo', 0.0)]
    """
    frames = [pl.concat(batches) for batches in scored(tables, options)[0]]
    if len(frames) == 1:
        return frames[0]
    names = [x if isinstance(x, str | Path) else at for at, x in enumerate(options.key, 1)]
    named = zip(frames, map(str, names), strict=True)
    return pl.concat(frame.with_columns(key=pl.lit(name)) for frame, name in named)


def scored(tables: Sequence[Table], options: ScoreOptions) -> tuple[list[Batches], list[Path]]:
    """The trials of each list, and the files of vectors, which the options need not all name."""
    inputs = InputOptions.taken_from(options)
    inputs = replace(inputs, embeddings=(*inputs.embeddings, *tables))
    if not inputs.embeddings or bool(inputs.key_tables) == (options.identity is not None):
        raise InputError(
            "nothing_to_score",
            "Give the vectors with {--embeddings}, and either a trial list with {--key} or, for "
            "all pairs, {--identity}.",
        )
    if not inputs.key_tables:
        from lowfar.scale.pairs.load_or_count import scored_pairs

        return [map(_in_words, scored_pairs(inputs, options.with_labels))], []
    hints = Hints(encoding=options.encoding, sheet=options.sheet)
    lists, files = scored_lists(inputs.key_tables, inputs, hints)
    return [_batches(trials, options.with_labels) for trials in lists], [*files]


def _batches(trials: LazyTable, with_labels: bool) -> Batches:
    positions = {role: at for at, role in trials.roles.items()}
    if with_labels:
        positions["label"] = _label_column(trials)
    names = [*_COLUMNS, "label"] if with_labels else _COLUMNS
    wanted = {positions[name]: _COLUMNS.get(name, pl.String) for name in names}
    for batch in trials.batches:
        frame = batch.read(wanted).select(pl.col(str(positions[x])).alias(x) for x in names)
        if with_labels:
            frame = frame.with_columns(_are_targets(as_text(frame["label"]), trials.name))
        yield _in_words(frame.cast(pl.Schema(_COLUMNS)))


def _in_words(trials: pl.DataFrame) -> pl.DataFrame:
    words = {True: "target", False: "nontarget"}
    return trials.with_columns(pl.selectors.boolean().replace_strict(words))


def _label_column(trials: LazyTable) -> int:
    free = [at for at in range(len(trials.sample)) if trials.roles.get(at, "label") == "label"]
    found = [at for at in free if known_pair(set(map(label_key, trials.sample[at])))]
    if len(found) != 1:
        raise _no_labels(trials.name)
    return found[0]


def _are_targets(labels: pl.Series, name: str) -> pl.Series:
    keys = {label: label_key(label) for label in labels.unique()}
    if (pair := known_pair(keys.values())) is None:
        raise _no_labels(name)
    return labels.is_in([label for label, key in keys.items() if key == pair.positive])


def _no_labels(name: str) -> InputError:
    return InputError(
        "no_labels_to_write",
        "{--with-labels} needs one column in {place} that says target or nontarget, or 1 or 0, in "
        "every row. Add that column, or drop the option.",
        place=Place(name),
    )


def write_scores(batches: Batches, file: BinaryIO, extension: str = "") -> None:
    """As Kaldi's ``enrol test score``, unless the ``extension`` is that of a table."""
    if extension in LIST_WRITERS:
        LIST_WRITERS[extension](batches, file)
    else:
        for batch in batches:
            file.write(batch.write_csv(include_header=False, separator=" ").encode())
