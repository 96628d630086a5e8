"""The columns of a table that are worth loading, and the type to try for each."""

import re
from contextlib import suppress
from dataclasses import replace

import polars as pl

from lowfar.reading.schema.request import Asked
from lowfar.reading.schema.schema import FEW_VALUES, Schema, find_column
from lowfar.reading.schema.vocabulary import AXES, OPEN, names_an_id

#: Cells longer than this are prose, not ids or conditions.
_PROSE = 200


def with_loaded(table: Schema, asked: Asked) -> Schema:
    """The schema as it stays: with the columns to load, and no role that was only a hint."""
    named = {found for name in asked.names if (found := find_column(table.names, name))}
    used = {table.label, *table.outputs, *table.ids, *named}
    roles = {x: None if role in ("class", "measure") else role for x, role in table.roles.items()}
    roles |= {name: "prediction" if decides else "score" for name, decides in table.outputs.items()}
    names = [name for name in table.names if name in used or _may_matter(table, name, roles[name])]
    loaded = {name: _type_to_try(table, name, asked, name in used) for name in names}
    kept = tuple(name for name in table.outputs if name in named)
    return replace(table, roles=roles, loaded=loaded, kept_outputs=kept, asked=table.asked | named)


def _may_matter(table: Schema, name: str, role: str | None) -> bool:
    """Whether a column could divide the trials, or contradict the label or the scores."""
    cells = table.sample[name]
    # Arrays beside those of the classes may have any length.
    if role in ("score", "outcome") or (table.is_class_column and role is None):
        return False
    if role == "index" and table.kinds[name] != "text":
        # Row numbers that start again under each system or run name the trials.
        return not table.ids and bool(table.having(*AXES))
    if role in OPEN and table.kinds[name] == "decimal":  # Measurements never repeat.
        return len(set(cells)) < len(cells) or len(cells) <= FEW_VALUES
    return role not in OPEN or sum(map(len, cells)) <= _PROSE * len(cells)


def _type_to_try(table: Schema, name: str, asked: Asked, is_used: bool) -> type[pl.DataType]:
    """Parsing numbers as the file is read is quickest, where the sample shows plain ones."""
    cells, is_open = table.values(name), table.roles[name] is None and not is_used
    if name == table.label and cells <= {"0", "1", "-1"}:
        return pl.Int8
    are_whole = all(re.fullmatch("0|[1-9][0-9]{,8}", cell) for cell in cells)
    if is_open and are_whole and not names_an_id(name):
        return pl.Int32
    # Few decimals may be versions. 1.10 is not 1.1, and may lie outside the sample.
    is_measured = table.outputs.get(name) is False or (is_open and len(cells) > FEW_VALUES)
    is_weight = name == asked.weight and name not in (*asked.where, *asked.shown)
    if is_weight or (is_measured and table.kinds[name] == "decimal"):
        with suppress(ValueError):
            sizes = [abs(float(cell.replace(",", "."))) for cell in cells if cell]
            if not any(2**53 <= size < 2**64 for size in sizes):  # A float would round those.
                return pl.Float64
    return pl.String
