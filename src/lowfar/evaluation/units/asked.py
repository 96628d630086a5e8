"""The unit that the options, a preset and a saved threshold come to."""

import math
from dataclasses import replace

from lowfar.core.errors import InputError
from lowfar.core.units import Unit, parse_pool, parse_seconds
from lowfar.evaluation.deploying.saved import Saved
from lowfar.options.declaration import several
from lowfar.options.inputs import InputOptions
from lowfar.wording.language import Flag

#: What names the recordings that come as arrays.
_RECORDING = ("recording",)
_WEKWS = Unit(_RECORDING, "max", hop=0.01, refractory=50)


def asked_unit(
    options: InputOptions, preset: str | None = None, saved: Saved | None = None
) -> Unit | None:
    """A saved file brings its own unit, whose columns may have other names here."""
    per = tuple(map(str, several(options.per)))
    threshold = saved.deployed.common if saved and saved.deployed else None
    stored = threshold or (saved and saved.calibration)
    known = stored.unit if stored else None
    if known is None and str(preset).casefold() == "wekws":
        if options.positive is None:
            raise InputError("needs_keyword", "Name the keyword to evaluate, as in {--positive:0}.")
        known = replace(_WEKWS, keyword=str(options.positive))
    unit = _with_options(known or Unit((), "max" if options.hop else "mean"), options)
    if per == ("none",) and not unit.hop:
        return None  # The rows are units already.
    if not (per or known or unit.hop):
        options.refuse_alone("pool", needs=["per"])
        return None
    unit = replace(unit, per=per or unit.per or _RECORDING)
    if threshold and threshold.gallery and unit == Unit(per, "mean") and options.pool is None:
        return Unit(per, "max")  # A probe's best score.
    if threshold and (threshold.unit is None or replace(threshold.unit, per=unit.per) != unit):
        raise InputError(
            "saved_for_other_unit",
            "The saved threshold was chosen for other trials than {--per}, {--pool}, {--hop} and "
            "{--refractory} make here, so it promises nothing for these. Leave those options out, "
            "or choose a threshold with them.",
        )
    if options.count is not None:
        raise unit_clash(Flag("--count"), unit)
    if unit.hop and (options.pool or (saved and saved.calibration)):
        raise unit_clash(Flag("--pool" if options.pool else "--calibration"), unit)
    return unit


def unit_clash(option: Flag, unit: Unit) -> InputError:
    return InputError(
        "conflicting_options",
        "{option} cannot be used with {other}. Drop one of them.",
        option=option,
        other=Flag("--hop" if unit.hop else "--per"),
    )


def _with_options(unit: Unit, options: InputOptions) -> Unit:
    pool = unit.pool if options.pool is None else parse_pool(options.pool)
    hop = unit.hop if options.hop is None else parse_seconds(options.hop, Flag("--hop"))
    refractory = unit.refractory
    if (hop is None) != (options.refractory is None and not refractory):
        raise InputError(
            "needs_hop",
            "To count events, give both the time between frames and the time from one event to "
            "the next, as in {--hop:10ms} and {--refractory:0.5s}.",
        )
    if hop and options.refractory is not None:
        seconds = parse_seconds(options.refractory, Flag("--refractory"))
        refractory = max(math.ceil(round(seconds / hop, 9)), 1)
    return replace(unit, pool=pool, hop=hop, refractory=refractory)
