"""The one step between reading and evaluating. All that follows it sees only trials."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from lowfar.core.direction import Cutoff
from lowfar.core.units import Unit
from lowfar.evaluation.request.each_system import with_directions
from lowfar.evaluation.units.arrays import TIMES, Arrays
from lowfar.evaluation.units.carrying import carried
from lowfar.evaluation.units.listening import Listener
from lowfar.evaluation.units.pooling import grouped
from lowfar.evaluation.units.rows import expanded, in_blocks
from lowfar.options.declaration import Table, several
from lowfar.options.inputs import InputOptions
from lowfar.options.units import UnitOptions
from lowfar.reading.schema.request import Request
from lowfar.reading.trials.table import Trials
from lowfar.scale.load_or_stream import read_or_stream
from lowfar.wording.language import Flag


def read_units(
    tables: Sequence[Table],
    request: Request,
    obstacle: object | None,
    unit: Unit | None,
    thresholds: Sequence[Cutoff] = (),
    *,
    is_whole: bool = False,
) -> Trials:
    """``obstacle`` names something in the job itself that needs every row at hand.

    The last two arguments are those of ``Frames.window_scores``.
    """
    arrays = Arrays(tables, request, unit)
    options, per = arrays.request.options, unit.per if unit else ()
    options.refuse("block", beside="cluster")
    listener = Listener(unit, arrays, thresholds, is_whole) if unit and unit.hop else None
    for name in UnitOptions.taken_from(options).given():
        obstacle = obstacle or Flag(f"--{name}")
    keep = (*request.keep, *per[1:], *several(options.count))
    trials = read_or_stream(arrays.tables, replace(arrays.request, keep=keep), obstacle)

    steps = []
    if unit:
        unit = replace(unit, per=(*trials.id_columns, *map(trials.name_of, per[1:])))
        steps.append(partial(_in_units, unit, options, listener))
    if options.block is not None and not listener:
        steps.append(partial(in_blocks, options.block))
    if options.count is not None:
        steps.append(partial(expanded, trials.name_of(options.count)))
    for step in steps:
        trials = replace(step(trials), validation=trials.validation and step(trials.validation))
    return trials


def _in_units(unit: Unit, options: InputOptions, listener: Listener | None, rows: Trials) -> Trials:
    keys = rows.columns[list(dict.fromkeys([*unit.per, *rows.apart]))]
    if options.positives is not None:  # Each class has a file of its own, and its own names.
        keys = keys.with_columns(**{"\0class": rows.is_positive})
    times = [rows.kept[name] for name in TIMES if listener and name in rows.kept]
    units, order = grouped(keys, [rows.columns[name] for name in times], unit.hop)
    rows = rows if order is None else rows.subset(order)
    trials = carried(rows, units, unit, ignored=times)
    systems = with_directions(rows, options.higher_means).systems
    if listener:
        return listener.in_windows(trials, units, systems)
    return replace(trials, systems=tuple(units.pooled(system, unit.top) for system in systems))
