"""Vectors by their ids, and models that are the mean of several."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from lowfar.core.errors import InputError, Place
from lowfar.reading.formats.cells import EXTENSION, as_text, is_among
from lowfar.reading.formats.embeddings.holders import Vectors
from lowfar.reading.formats.file_formats import read_file
from lowfar.reading.formats.lazy_table import Hints

_HEADER = {"model", "modelid", "speaker", "template", "templateid", "utterance", "file", "filename"}


def rows_among(known: pl.Series, ids: pl.Series) -> pl.Series:
    """Null for an unknown id. An extension may be on one side only, if that is one to one."""
    ids, table = as_text(ids), known.to_frame("id").with_row_index("row").drop_nulls()
    rows = ids.replace_strict(table["id"], table["row"], default=None)
    if rows.has_nulls():
        stems = table.with_columns(pl.col("id").str.replace(EXTENSION, ""))
        stems = stems.filter(pl.col("id").is_unique())
        bare = ids.str.replace(EXTENSION, "")
        rows = rows.fill_null(ids.replace_strict(stems["id"], stems["row"], default=None))
        rows = rows.fill_null(bare.replace_strict(table["id"], table["row"], default=None))
    return rows


def no_such_vector(known: pl.Series, ids: pl.Series, place: Place) -> InputError:
    ids = as_text(ids).fill_null("").unique(maintain_order=True)
    return InputError(
        "no_such_vector",
        "{place}: there is no vector for {count:# id|# ids}: {ids!r}. The known ids look like "
        "{example!r}. Add the vectors with {--embeddings}, or models with {--enrol}.",
        place=place,
        count=len(ids),
        ids=ids.head(6).to_list(),
        example=known.drop_nulls()[0],
    )


def averaged(vectors: Vectors, members: Any, hints: Hints) -> Vectors:
    """For each model in the list of ``members``, the mean of its raw vectors."""
    listed, name = _read_members(members, hints)
    rows = rows_among(vectors.ids, listed["utterance"])
    if rows.null_count() == len(rows) and listed["model"].is_unique().all():  # as in utt2spk
        turned = rows_among(vectors.ids, listed["model"])
        if not turned.has_nulls():
            listed, rows = listed.select(model="utterance"), turned
    if rows.has_nulls():
        raise no_such_vector(vectors.ids, listed["utterance"].filter(rows.is_null()), Place(name))
    groups = listed.select("model", rows=rows).group_by("model", maintain_order=True).all()
    means = [
        vectors.matrix[np.sort(x)].mean(axis=0, dtype=np.float64) for x in groups["rows"].to_list()
    ]
    return replace(vectors, ids=groups["model"].alias("id"), matrix=np.array(means), name=name)


def _read_members(members: Any, hints: Hints) -> tuple[pl.DataFrame, str]:
    """A row for each ``model`` and ``utterance``, and what messages call the list."""
    name, lines = "dict", []
    if isinstance(members, Mapping):
        lines = [[x, *([ids] if isinstance(ids, str) else ids)] for x, ids in members.items()]
    elif isinstance(members, str | os.PathLike):
        name = os.fsdecode(members)
        text = read_file(name, hints.encoding).data.decode("utf-8-sig", "replace")
        words = (re.findall(r'[^\s,;"]+', line) for line in text.splitlines())
        lines = [line for line in words if line and line[0] != "#"]
        if lines and all(is_among(word, hints.names | _HEADER) for word in lines[0]):
            del lines[0]
    pairs = [(str(model), str(utterance)) for model, *ids in lines for utterance in ids]
    table = pl.DataFrame(pairs, {"model": pl.String, "utterance": pl.String}, orient="row")
    faulty = [str(line[0]) for line in lines if len(line) < 2]
    faulty += table.filter(table.is_duplicated())["model"].unique(maintain_order=True).to_list()
    if faulty or not pairs:
        raise InputError(
            "bad_enrolment",
            "{place} lists no utterance, or one twice, for the models {models!r}. Write "
            "each line as 'model utterance utterance ...', or in Python give a dict of lists.",
            place=Place(name),
            models=faulty[:6] or [""],
        )
    return table, name
