"""``threshold`` and ``calibrate``: what is fitted on labelled scores, to be saved and deployed."""

from dataclasses import replace

from lowfar.api.signatures import takes
from lowfar.core.direction import parse_cutoff
from lowfar.core.rates import parse_rate
from lowfar.decisions.calibration import Calibration
from lowfar.decisions.deployed import DeployedThreshold
from lowfar.decisions.threshold import Threshold
from lowfar.evaluation.deploying.choosing import find_threshold
from lowfar.evaluation.deploying.fusing import fit_on
from lowfar.evaluation.request.loading import load
from lowfar.evaluation.request.settings import Given, Settings
from lowfar.evaluation.units.asked import asked_unit
from lowfar.evaluation.units.step import read_units
from lowfar.options.declaration import Table
from lowfar.options.deploying import CalibrateOptions, ThresholdOptions
from lowfar.options.inputs import InputOptions
from lowfar.reading.schema.request import Request
from lowfar.wording.language import Flag, Phrase


@takes(ThresholdOptions)
def threshold(tables: list[Table], options: ThresholdOptions) -> Threshold | DeployedThreshold:
    """Choose a threshold from a score file or data frame, as ``lowfar threshold`` does.

    Parameters
    ----------
    *tables : path, data frame or dict of columns
        One system's scores. If some rows are marked as validation rows, only those are used.
    {options}

    Returns
    -------
    Threshold or DeployedThreshold
        With its rule and evidence; with ``by``, one for each group. ``save`` writes it to a file.

    Examples
    --------
    >>> threshold(negatives={"score": list(range(1000))}, max_fpr="1%").value
    996
    """
    settings = Settings.checked(options)
    if options.value is not None:
        settings = replace(settings, given=Given(parse_cutoff(options.value)))
    found = find_threshold(load(tables, settings), settings)
    return found if found.by else found.common


@takes(CalibrateOptions)
def calibrate(tables: list[Table], options: CalibrateOptions) -> Calibration:
    """Fit a map from scores to log-likelihood ratios, as ``lowfar calibrate`` does.

    For arrays, use ``Calibration.fit``.

    Parameters
    ----------
    *tables : path, data frame or dict of columns
        The scores. Several tables, or several ``score`` columns, are fused.
    {options}

    Returns
    -------
    Calibration
        ``apply`` turns scores into ratios, and ``save`` writes it to a file.

    Examples
    --------
    >>> table = {"label": [0, 0, 0, 1, 1, 1], "score": [1, 2, 4, 3, 5, 6]}
    >>> calibrate(table).slopes[0] > 0
    True
    """
    prior = parse_rate(options.prior, Flag("--prior"), ends=False)
    inputs = InputOptions.taken_from(options)
    request = Request(inputs)
    trials = read_units(tables, request, Phrase("fitting a calibration"), asked_unit(inputs))
    return fit_on(trials, inputs, prior, len(tables))
