"""Columns that no file holds: the parts of an id, and bob's labels."""

from dataclasses import replace

import polars as pl

from lowfar.core.errors import InputError
from lowfar.reading.schema import pattern
from lowfar.reading.schema.request import Request
from lowfar.reading.schema.vocabulary import ONE_SIDED, SIDE_SPEAKERS, role_of
from lowfar.reading.sources.cells import as_text, is_missing
from lowfar.reading.trials.join import THEIR_LABEL, merge_labels
from lowfar.reading.trials.rows import Rows


def with_pattern(rows: Rows, request: Request, *, one_class: bool = False) -> Rows:
    """Add the columns that ``--pattern`` makes."""
    patterns, options = request.patterns, request.options
    if not patterns:
        return rows
    if not rows.ids:
        raise InputError(f"--pattern needs ids, and {rows.inputs[0].name} has none. Use --id.")
    classes = [str(x) for x in (options.positive, options.negative) if x is not None]

    def extract(name: str) -> pl.DataFrame:
        return pattern.extract(as_text(rows.frame[name]), patterns, classes, rows.refuser(name))

    paths = [name for name in rows.origins if role_of(name) == "path" and not options.id]
    sides = rows.ids[:2]
    source = sides[1] if len(sides) == 2 else (paths or sides)[0]
    fields = extract(source)
    label = pattern.label_field(patterns)
    for column in (column for column in fields if column.null_count() == len(column)):
        one_class = one_class or (label is not None and fields[label].n_unique() == 1)
        if not (one_class and role_of(column.name) in ONE_SIDED):
            rows.refuse(source, column.is_null(), f"has no {{{column.name}}} where --pattern says.")
    speaker = next((name for name in fields.columns if role_of(name) == "speaker"), None)
    if speaker and len(sides) == 2:
        # An enrolment is often named by its speaker alone.
        speakers = extract(sides[0])[speaker], fields[speaker]
        for side, name, found in zip(sides, SIDE_SPEAKERS, speakers, strict=True):
            rows = rows.with_columns(found.fill_null(rows.frame[side]).alias(name), like=side)
        fields = fields.drop(speaker)
    if label and rows.label:
        rows = rows.with_columns(fields[label].alias(THEIR_LABEL), like=source)
        return merge_labels(rows, options).with_columns(*fields.drop(label), like=source)
    rows = rows.with_columns(*fields, like=source)
    return replace(rows, label=label) if label else rows


def with_identity_label(rows: Rows) -> Rows:
    """bob's files have no label: a trial is genuine when the claimed identity is the real one."""
    if rows.label is not None:
        return rows
    named = rows.roles
    for name in named["claimed"], named["real"]:
        if rows.frame[name].has_nulls():
            rows.refuse(name, rows.frame[name].is_null(), "names nobody. Fill in the subject.")
    same = pl.col(named["claimed"]) == pl.col(named["real"])
    label = pl.when(same).then(pl.lit("genuine")).otherwise(pl.lit("impostor"))
    if "attack" in named:
        is_attack = ~is_missing(as_text(rows.frame[named["attack"]]))
        label = pl.when(is_attack).then(pl.lit("spoof")).otherwise(label)
    labels = rows.frame.select(label.alias("label")).to_series()
    if not (labels == "genuine").any():
        raise InputError(
            f"Found no labels in {rows.files(named['real'])}, and no trial whose claimed identity "
            "is the real one. Join labels with --key, or give a file of impostors as --negatives."
        )
    return replace(rows.with_columns(labels, like=named["real"]), label="label")
