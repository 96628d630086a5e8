"""All the cells that an evaluation measures."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from lowfar.core.notes import Note
from lowfar.evaluation.asking import OPEN_COLUMNS
from lowfar.evaluation.groups.conditions import (
    Share,
    automatic_groupings,
    known_conditions,
    make_up,
)
from lowfar.evaluation.groups.covers import Covers
from lowfar.evaluation.groups.grouping import Cell, Grouping, group_trials
from lowfar.evaluation.groups.rows_by_value import TooManyGroupsError
from lowfar.evaluation.plan import Plan
from lowfar.reading.trials.table import Trials
from lowfar.wording.language import Phrase

_MOST_OPEN_GROUPS = 1000

_OTHER_CLASS = Note(
    "other_class",
    "No group has trials of both classes, so each is set against the whole other class.",
    about=(Phrase("the groups"),),
)


@dataclass(frozen=True)
class Division:
    #: Those that are shown. The first has the totals, and the last is the finest asked for.
    groupings: list[Grouping]
    #: The other conditions, which are shown only if errors pile up in them.
    others: list[Grouping]
    make_up: tuple[Share, ...]
    notes: tuple[Note, ...]

    @property
    def totals(self) -> list[Cell]:
        return self.groupings[0].cells

    @property
    def cells(self) -> list[Cell]:
        return [cell for grouping in self.groupings for cell in grouping.cells]


def divide(trials: Trials, plan: Plan) -> Division:
    """Into the groups that were asked for, or else by the conditions with a known role."""
    conditions, notes = known_conditions(trials, plan.bands), list[Note]()
    of_attributes = [(*plan.apart, name) for name in trials.attributes if plan.breaks_down]
    # A column with thresholds of its own is never banded unasked.
    bands = dict.fromkeys(plan.threshold_by, ()) | dict(plan.bands)
    of_thresholds = tuple(dict.fromkeys([*plan.apart, *plan.threshold_by]))
    wanted = [plan.apart, of_thresholds, *of_attributes, *plan.pooled_margins, plan.finest]
    asked = dict.fromkeys(wanted)
    conditions_asked = set(plan.by) - {*plan.apart, *plan.threshold_by}
    groupings = [group_trials(trials, x, bands=bands, may_borrow=conditions_asked) for x in asked]
    if any(cell.borrows for grouping in groupings for cell in grouping.cells):
        notes.append(_OTHER_CLASS)
    if plan.breaks_down and not plan.apart:
        automatic, left_out = automatic_groupings(trials, conditions)
        groupings += [found for found in automatic if found.columns not in asked]
        notes += left_out
    notes += _chosen_bands(groupings, set(bands))
    strongest = [x.columns[0] for x in plan.questions if x.code == OPEN_COLUMNS]
    shows_groups = plan.breaks_down or (plan.by and not plan.layout)
    if shows_groups and strongest and strongest[0] in trials.columns:
        with suppress(TooManyGroupsError):
            found = group_trials(trials, (*plan.apart, *strongest), _MOST_OPEN_GROUPS, bands=bands)
            # Groups of one class have no value for any metric of scores.
            if plan.decides or not all(cell.lacks_class for cell in found.cells):
                groupings.append(found)

    own = ({*grouping.columns} - {*plan.apart} for grouping in groupings)
    shown = {*plan.apart, *(name for columns in own if len(columns) == 1 for name in columns)}
    names = [name for name in trials.conditions if plan.searches and name not in shown]
    others = [replace(group_trials(trials, [name]), automatic=True) for name in names]
    shares = [x for found in filter(None, conditions.values()) for x in make_up(trials, found)]
    if plan.paired or "cover_id" in trials.roles:
        complete = partial(_with_covers, Covers(trials), paired=plan.paired)
        groupings = [replace(x, cells=list(map(complete, x.cells))) for x in groupings]
    return Division(groupings, others, tuple(shares), tuple(notes))


def _chosen_bands(groupings: list[Grouping], given: set[str]) -> Iterator[Note]:
    chosen = {name: edges for grouping in groupings for name, edges in grouping.edges.items()}
    for column, edges in chosen.items():
        if column not in given:
            yield Note(
                "banded",
                "{column} has many values, so it is cut into bands of about equal size. To choose "
                "the edges, write {--by:{column}:{edges}}. For a group for every value, write "
                "{--by:{column}:each}.",
                {"column": column, "edges": ",".join(f"{edge:.15g}" for edge in edges)},
                about=(Phrase("the groups"),),
            )


def _with_covers(covers: Covers, cell: Cell, *, paired: bool) -> Cell:
    own = covers.paired(cell)
    if paired:
        return own
    return cell if own.negatives.is_empty else replace(cell, own_covers=own)
