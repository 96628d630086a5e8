"""Tables to trials, as the settings and any saved threshold or calibration require."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from lowfar.core.classes import label_key
from lowfar.core.errors import InputError
from lowfar.decisions.calibration import Calibration
from lowfar.decisions.threshold import Threshold
from lowfar.evaluation.calibrating import calibrated
from lowfar.evaluation.request.settings import Settings
from lowfar.reading.options import InputOptions, Table
from lowfar.reading.read import read_trials
from lowfar.reading.schema.request import Request
from lowfar.reading.trials.table import Trials
from lowfar.scale.load_or_stream import read_or_stream


def load(
    tables: Sequence[Table], options: InputOptions, settings: Settings
) -> tuple[Trials, InputOptions]:
    """Read the trials and calibrate them. Returns the options that then describe their scores."""
    calibration, saved = settings.calibration, settings.given.saved if settings.given else None
    if saved and saved.calibration != (calibration.fingerprint if calibration else None):
        raise InputError(
            "The threshold was chosen on calibrated scores. Give the same --calibration file."
            if saved.calibration
            else "The threshold was chosen on raw scores. Drop --calibration, or choose it again."
        )
    if stored := calibration or saved:
        if options.higher_means not in (None, stored.higher_means):
            raise InputError(
                f"The saved file is for --higher-means {stored.higher_means}, and cannot be "
                f"applied with --higher-means {options.higher_means}."
            )
        options = replace(options, higher_means=stored.higher_means)
    if calibration and calibration.named_columns and len(tables) == 1 and not options.score:
        options = replace(options, score=calibration.systems)
    read = partial(
        read_trials,
        by=settings.by,
        keep_ids=settings.lists_outcomes,
        three_classes=settings.takes_three_classes,
    )
    request = Request(options, settings.by, settings.lists_outcomes)
    trials = read_or_stream(tables, request, read, settings.obstacle_to_streaming)
    _check_same_positive(trials, calibration or saved)
    if calibration is None:
        return trials, options
    trials = calibrated(trials, calibration, rejects=options.missing == "reject")
    return trials, replace(options, higher_means="positive")


def _check_same_positive(trials: Trials, stored: Calibration | Threshold | None) -> None:
    if stored and stored.positive and label_key(stored.positive) == label_key(trials.negative):
        raise InputError(
            f"The saved file detects {stored.positive}, which here is the negative class. "
            f"Give --positive {stored.positive}."
        )
