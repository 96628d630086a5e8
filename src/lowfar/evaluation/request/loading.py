"""Tables to trials, as the settings and any saved threshold or calibration require."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from lowfar.core.errors import InputError
from lowfar.evaluation.calibrating import beside_its_parts, calibrated
from lowfar.evaluation.deploying.saved import Saved
from lowfar.evaluation.request.settings import Settings
from lowfar.options.declaration import Table
from lowfar.options.inputs import InputOptions
from lowfar.reading.read import read_trials
from lowfar.reading.schema.request import Request
from lowfar.reading.trials.table import Trials
from lowfar.scale.load_or_stream import read_or_stream


def load(
    tables: Sequence[Table], options: InputOptions, settings: Settings
) -> tuple[Trials, InputOptions]:
    """Read the trials and calibrate them. Returns the options that then describe their scores."""
    calibration = settings.calibration
    saved = Saved(settings.given.saved if settings.given else None, calibration)
    options = saved.with_direction(options)
    if calibration and calibration.named_columns and len(tables) == 1 and not options.score:
        options = replace(options, score=calibration.systems)
    keep_ids = settings.lists_outcomes or settings.needs.ids
    read = partial(
        read_trials,
        by=settings.by,
        keep=settings.keep,
        keep_ids=keep_ids,
        three_classes=settings.needs.three_classes,
    )
    request = Request(options, settings.by, keep_ids)
    trials = read_or_stream(tables, request, read, settings.obstacle_to_streaming)
    trials = settings.protocol.applied_to(trials)
    saved.check_classes(trials)
    if calibration is None:
        return trials, options
    ratios = calibrated(trials, calibration, rejects=options.missing == "reject")
    if not (settings.compares and calibration.is_fusion):
        return ratios, replace(options, higher_means="positive")
    if settings.given:
        raise InputError(
            "threshold_for_fusion_and_parts",
            "A fusion and its parts score on different scales, so no one {--threshold} serves "
            "them. Compare them at equal {@false alarms}, with {--metric:tpr@1%}.",
        )
    directions = ("positive", *calibration.directions)
    return beside_its_parts(ratios, trials, calibration), replace(options, higher_means=directions)
