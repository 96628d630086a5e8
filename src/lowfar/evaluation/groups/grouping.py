"""Trials to the cells of a breakdown. A class without the condition is shared by its groups."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from typing import Any, Self, TypeAlias

import numpy as np
import polars as pl

from lowfar.core.arrays import Array
from lowfar.evaluation.groups.bands import Band, Edges, as_measurement, edges_for
from lowfar.evaluation.groups.layout import TEST_SET
from lowfar.evaluation.groups.rows_by_value import (
    MAX_GROUPS,
    RowsByValues,
    check_count,
    rows_by_values,
)
from lowfar.evaluation.spoofing.trial_types import set_aside_by
from lowfar.reading.trials.table import Trials

#: Column name to value. The pooled row's is empty.
Group: TypeAlias = dict[str, Any]

_NEGATIVE, _POSITIVE, _SET_ASIDE = range(3)
#: A class with this many values of a number is not shared, whatever its other values are.
_MANY_NUMBERS = 100


@dataclass(frozen=True, eq=False)
class Part:
    """Some rows of one class, rising; ``None`` is all of it. A shared part is sorted once."""

    rows: Array | None

    @property
    def is_empty(self) -> bool:
        return self.rows is not None and not len(self.rows)


NO_ROWS = Part(np.empty(0, dtype=np.intp))


@dataclass(frozen=True, eq=False)
class Cell:
    """Some trials of the table: all of them, or those of a test set, a group or a run."""

    group: Group
    positives: Part
    negatives: Part
    #: Negatives that no group has, as nontargets have no attack, but that some metrics need.
    set_aside: Part = NO_ROWS
    #: The number of the run, if it holds just one of several.
    run: int | None = None
    #: Its negatives are just the covers that its positives were made from.
    is_paired: bool = False
    #: The same positives with just those covers, where the trials tell which they are.
    own_covers: "Cell | None" = None
    #: The class that it has whole, because its group's value occurs only in the other class.
    borrows: str | None = None

    @classmethod
    def of_rows(cls, group: Group, rows: Array, trials: Trials) -> Self:
        is_positive = trials.is_positive.take(rows)
        return cls(group, Part(rows[is_positive]), Part(rows[~is_positive]))

    @property
    def lacks_class(self) -> bool:
        return self.positives.is_empty or self.negatives.is_empty

    def rows(self, trials: Trials) -> Array:
        return np.concatenate([self.positive_rows(trials), self.negative_rows(trials)])

    def once(self, trials: Trials) -> Self:
        """A trial that stands in several test sets is no more evidence for that."""
        if not trials.may_overlap:
            return self
        return self.of_rows(self.group, trials.once(self.rows(trials)), trials)

    def positive_rows(self, trials: Trials) -> Array:
        rows = self.positives.rows
        return trials.is_positive.nonzero()[0] if rows is None else rows

    def negative_rows(self, trials: Trials) -> Array:
        rows = self.negatives.rows
        return (~trials.is_positive).nonzero()[0] if rows is None else rows


POOLED = Cell({}, Part(None), Part(None))


@dataclass(frozen=True)
class Grouping:
    columns: tuple[str, ...]
    shared: dict[str, str]
    cells: list[Cell]
    #: For each column that is cut into bands.
    edges: dict[str, Edges] = field(default_factory=dict)
    #: Whether it was made unasked.
    automatic: bool = False


def group_trials(
    trials: Trials,
    columns: Sequence[str],
    limit: int = MAX_GROUPS,
    *,
    bands: Mapping[str, Edges] | None = None,
    may_borrow: Collection[str] = (),
) -> Grouping:
    """The cells that occur, in order. A measurement is banded even if ``bands`` lacks it.

    If the classes have no value of a column in common, and it ``may_borrow``, each of its values
    meets the whole other class.
    """
    if not columns:
        return Grouping((), {}, [POOLED])
    columns = tuple(dict.fromkeys(columns))
    given = bands or {}
    edges = {name: given[name] if name in given else edges_for(trials, name) for name in columns}
    # An attribute of two sides was cut before they were compared.
    are_cut = [name for name in trials.attributes if trials.columns[name].dtype == pl.Enum]
    edges = {name: x for name, x in edges.items() if x and name not in are_cut}
    masks = {name: mask for name in columns if (mask := set_aside_by(trials, name)) is not None}
    kinds = trials.is_positive.astype(np.uint8)
    for mask in masks.values():
        kinds[mask] = _SET_ASIDE
    found = rows_by_values(trials.columns, columns, edges, limit, kinds)
    positives, negatives, aside = (
        found.get(kind, {}) for kind in (_POSITIVE, _NEGATIVE, _SET_ASIDE)
    )
    shared = _shared_classes(trials, columns, edges, positives, negatives)
    cells_with = partial(_cells, positives, negatives, columns, limit, has_all_negatives=not aside)
    apart = [
        name
        for at, name in enumerate(columns)
        if name in may_borrow and name not in (*shared, *edges) and positives and negatives
        if {key[at] for key in positives}.isdisjoint(key[at] for key in negatives)
    ]
    cells = [
        replace(cell, borrows=side)
        for side in (("negatives", "positives") if apart else ())
        for cell in cells_with(shared | dict.fromkeys(apart, side))
    ] or cells_with(shared)
    if aside:
        by = [name for name in columns if name not in (*shared, *masks, *apart)]
        parts = {tuple(group.values()): part for group, part in _parts(aside, columns, by)}
        cells = [
            replace(x, set_aside=parts.get(tuple(map(x.group.get, by)), NO_ROWS)) for x in cells
        ]
    orders = [_order_of(trials, name) for name in columns]
    cells.sort(
        key=lambda cell: [key(x) for key, x in zip(orders, cell.group.values(), strict=True)]
    )
    return Grouping(columns, shared, cells, edges)


def _shared_classes(
    trials: Trials,
    columns: Sequence[str],
    edges: Mapping[str, Edges],
    positives: RowsByValues,
    negatives: RowsByValues,
) -> dict[str, str]:
    """For each column that does not apply to one class: that class."""
    shared: dict[str, str] = {}
    for at, name in enumerate(columns):
        if name in edges:  # A cover's rate of 0 may lie in the same band as some stegos'.
            values = as_measurement(trials.columns[name])
            classes = values.filter(trials.is_positive), values.filter(~trials.is_positive)
            of_classes = [set(own.unique().sort().head(_MANY_NUMBERS)) for own in classes]
        else:
            of_classes = [{key[at] for key in rows} for rows in (positives, negatives)]
        if side := trials.shared_class(name, *of_classes):
            shared[name] = side
    return shared


def _cells(
    positives: RowsByValues,
    negatives: RowsByValues,
    columns: Sequence[str],
    limit: int,
    shared: Mapping[str, str],
    *,
    has_all_negatives: bool,
) -> list[Cell]:
    """Each part of the positives with each part of the negatives that agrees with it."""
    common = [name for name in columns if name not in shared]
    sides: dict[tuple[Any, ...], dict[str, list[tuple[Group, Part]]]] = defaultdict(dict)
    for side, rows in (("positives", positives), ("negatives", negatives)):
        parts = _parts(rows, columns, [name for name in columns if shared.get(name) != side])
        is_whole = len(parts) == 1 and (side == "positives" or has_all_negatives)
        for group, part in parts:
            found = sides[tuple(group[name] for name in common)].setdefault(side, [])
            found.append((group, Part(None) if is_whole else part))
    cells = []
    for agreeing in sides.values():
        pairs = product(
            *(agreeing.get(side, [({}, NO_ROWS)]) for side in ("positives", "negatives"))
        )
        for (of_positives, one), (of_negatives, other) in pairs:
            cells.append(Cell(dict.fromkeys(columns) | of_positives | of_negatives, one, other))
            check_count(len(cells), limit, columns)
    return cells


def _parts(
    rows_by_values: RowsByValues, columns: Sequence[str], by: Sequence[str]
) -> list[tuple[Group, Part]]:
    """One class's rows, told apart only by the columns ``by``."""
    pieces = defaultdict(list)
    for values, rows in rows_by_values.items():
        pieces[tuple(x for x in zip(columns, values, strict=True) if x[0] in by)].append(rows)
    return [
        (dict(group), Part(np.sort(np.concatenate(own)) if own[1:] else own[0]))
        for group, own in pieces.items()
    ]


def _order_of(trials: Trials, column: str) -> Callable[[Any], Any]:
    """Test sets keep the order of their keys, as VoxCeleb1-O comes before E and H."""
    if column == TEST_SET == trials.roles.get("test_set"):
        return trials.columns[column].unique(maintain_order=True).to_list().index
    return sort_key


def sort_key(value: Any) -> tuple[Any, ...]:
    """Numbers by size, also inside text (A7 before A10), and the empty value last."""
    if isinstance(value, Band):
        return 0, value.high
    if not isinstance(value, str):
        return (2,) if value is None else (0, value)
    if band := re.fullmatch(r"([≤>(]) ?(-?\d+(?:\.\d+)?)(, \S+\])?", value):
        return 0, float(band[2]), band[1] != "≤"
    pieces = re.split(r"(\d+(?:\.\d+)?)", value.casefold())
    return 1, [float(piece) if at % 2 else piece for at, piece in enumerate(pieces)], value
