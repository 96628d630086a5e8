"""Trials to the cells of a breakdown. A class without the condition is shared by its groups."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from lowfar.core.arrays import Array
from lowfar.core.classes import label_key
from lowfar.core.errors import InputError, listing
from lowfar.reading.trials.table import Trials

#: Column name to value. The pooled row's is empty.
Group: TypeAlias = dict[str, Any]
_RowsByValues: TypeAlias = dict[tuple[Any, ...], Array]

MAX_GROUPS = 10_000
_BLANKS = frozenset(["", "-", "--", "—", "/", "none", "null", "na", "n/a", "nan", "0", "无"])


@dataclass(frozen=True, eq=False)
class Part:
    """Some rows of one class; ``None`` is all of it. Cells that share a part share its sort."""

    rows: Array | None

    @property
    def is_empty(self) -> bool:
        return self.rows is not None and not len(self.rows)


@dataclass(frozen=True)
class Cell:
    group: Group
    positives: Part
    negatives: Part

    def negative_rows(self, trials: Trials) -> Array:
        rows = self.negatives.rows
        return (~trials.is_positive).nonzero()[0] if rows is None else rows


POOLED = Cell({}, Part(None), Part(None))


@dataclass(frozen=True)
class Grouping:
    columns: tuple[str, ...]
    shared: dict[str, str]
    cells: list[Cell]


class TooManyGroupsError(InputError):
    """More groups than a table can show."""


def group_trials(
    trials: Trials,
    columns: Sequence[str],
    limit: int = MAX_GROUPS,
    *,
    shares_nontargets: bool = True,
) -> Grouping:
    """The cells that occur, in order. Numbers sort as numbers."""
    columns = tuple(dict.fromkeys(columns))
    positives, negatives = _rows_by_values(trials, columns, limit)
    if shares_nontargets and trials.roles.get("attack") in columns and has_three_classes(trials):
        negatives = _with_nontargets(positives, negatives, columns.index(trials.roles["attack"]))
    shared = {
        name: side
        for at, name in enumerate(columns)
        if (side := _shared_class(trials, {k[at] for k in positives}, {k[at] for k in negatives}))
    }
    common = [name for name in columns if name not in shared]
    sides = [
        _parts(rows, columns, common, [name for name in shared if shared[name] != side])
        for side, rows in (("positives", positives), ("negatives", negatives))
    ]
    no_rows = Part(np.empty(0, dtype=np.intp))
    absent = [(dict.fromkeys(shared), no_rows)]
    cells = []
    for values in sides[0].keys() | sides[1].keys():
        for of_positives, positive_part in sides[0].get(values, absent):
            for of_negatives, negative_part in sides[1].get(values, absent):
                group = dict(zip(common, values, strict=True)) | {
                    name: (of_negatives if side == "positives" else of_positives)[name]
                    for name, side in shared.items()
                }
                cells.append(Cell({n: group[n] for n in columns}, positive_part, negative_part))
            _check_count(len(cells), limit, columns)
    cells.sort(key=lambda cell: [sort_key(value) for value in cell.group.values()])
    return Grouping(columns, shared, cells)


def _check_count(groups: int, limit: int, columns: Sequence[str]) -> None:
    if groups > limit:
        raise TooManyGroupsError(
            f"--by {listing(columns)} makes more than {limit:,} groups. Group by a condition, not "
            "by an id or a measurement."
        )


def _rows_by_values(
    trials: Trials, columns: Sequence[str], limit: int
) -> tuple[_RowsByValues, _RowsByValues]:
    """For the positives and for the negatives: the rows that have each combination of values."""
    keys = [pl.Series("class", trials.is_positive)]
    for at, name in enumerate(columns):
        column = trials.columns[name].alias(str(at))
        keys.append(column.fill_nan(None) if column.dtype.is_float() else column)
    table = pl.DataFrame(keys).with_row_index("rows").group_by(key.name for key in keys).agg("rows")
    _check_count(len(table) // 2, limit, columns)
    found: tuple[_RowsByValues, ...] = {}, {}
    for (is_positive, *values), rows in zip(table.drop("rows").rows(), table["rows"], strict=True):
        found[not is_positive][tuple(values)] = rows.to_numpy()
    return found[0], found[1]


def has_three_classes(trials: Trials) -> bool:
    labels = trials.columns[trials.roles["label"]].unique()
    return set(map(label_key, labels)) == {"target", "nontarget", "spoof"}


def _with_nontargets(targets: _RowsByValues, negatives: _RowsByValues, at: int) -> _RowsByValues:
    """Nontargets have no attack, as targets have none, so every attack's group gets them."""
    blanks = {values[at] for values in targets}

    def with_those_alike(values: tuple[Any, ...]) -> Array:
        alike = [values, *((*values[:at], blank, *values[at + 1 :]) for blank in blanks)]
        return np.concatenate([negatives[key] for key in alike if key in negatives])

    attacks = [values for values in negatives if values[at] not in blanks]
    return {values: with_those_alike(values) for values in attacks} or negatives


def _shared_class(trials: Trials, of_positives: set[Any], of_negatives: set[Any]) -> str | None:
    """The class, if any, that has one value in a column, which the other class never has."""
    if not (of_positives and of_negatives) or of_positives & of_negatives:
        return None
    sides = {
        "negatives": (of_negatives, trials.negative),
        "positives": (of_positives, trials.positive),
    }
    for side, (values, label) in sides.items():
        # An empty cell, a dash and the class's own name all say "does not apply".
        if all(label_key(value) in _BLANKS or value == label for value in values):
            return side
    return next((side for side, (values, _) in sides.items() if len(values) == 1), None)


def _parts(
    rows_by_values: _RowsByValues,
    columns: Sequence[str],
    common: Sequence[str],
    own: Sequence[str],
) -> dict[tuple[Any, ...], list[tuple[Group, Part]]]:
    """One class's parts under each combination of the columns that both classes have."""
    pieces = defaultdict(list)
    for values, rows in rows_by_values.items():
        named = dict(zip(columns, values, strict=True))
        pieces[tuple(named[n] for n in common), tuple(named[n] for n in own)].append(rows)
    parts = defaultdict(list)
    for (common_values, own_values), found in pieces.items():
        part = Part(None if len(pieces) == 1 else np.concatenate(found))
        parts[common_values].append((dict(zip(own, own_values, strict=True)), part))
    return parts


def sort_key(value: Any) -> tuple[Any, ...]:
    """Numbers by size, also inside text (A7 before A10), and the empty value last."""
    if not isinstance(value, str):
        return (2,) if value is None else (0, value)
    pieces = re.split(r"(\d+(?:\.\d+)?)", value.casefold())
    return 1, [float(piece) if at % 2 else piece for at, piece in enumerate(pieces)], value
