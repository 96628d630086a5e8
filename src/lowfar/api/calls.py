"""``evaluate``, ``compare``, ``threshold`` and ``calibrate`` on files and frames."""

from lowfar.api.evaluation import Evaluation
from lowfar.api.provenance import describe_call, named_files
from lowfar.api.signatures import takes
from lowfar.core.files import check_destination, write_whole
from lowfar.core.rates import parse_rate
from lowfar.decisions.calibration import Calibration
from lowfar.decisions.threshold import Threshold
from lowfar.evaluation.calibrating import fit_on
from lowfar.evaluation.deploying.choosing import find_threshold
from lowfar.evaluation.outcomes import list_outcomes
from lowfar.evaluation.request.loading import load
from lowfar.evaluation.request.settings import Settings
from lowfar.evaluation.run import as_evaluated, find
from lowfar.options.calls import CompareOptions, EvaluateOptions
from lowfar.options.declaration import Table
from lowfar.options.deploying import CalibrateOptions, ThresholdOptions
from lowfar.options.inputs import InputOptions
from lowfar.reading.read import read_trials
from lowfar.reading.schema.request import Request
from lowfar.scale.load_or_stream import read_or_stream
from lowfar.wording.language import Flag


@takes(EvaluateOptions)
def evaluate(tables: list[Table], options: EvaluateOptions) -> Evaluation:
    """Evaluate score files or data frames, as ``lowfar evaluate`` does.

    Parameters
    ----------
    *tables : path, data frame or dict of columns
        The scores. Each table, or each of its score columns, is a system.
    {options}

    Returns
    -------
    Evaluation
        Print it, or use its ``to_dict``, ``to_polars`` and ``save``.

    Examples
    --------
    >>> table = {"label": [0, 0, 1, 1], "score": [0.1, 0.4, 0.35, 0.8]}
    >>> evaluate(table, metrics="auc").to_dict()["results"][0]["value"]
    0.75
    """
    settings = Settings.checked(options)
    if options.outcomes is not None:
        check_destination(options.outcomes, named_files(tables, options))
    origin = describe_call("evaluate", tables, options)
    trials, inputs = load(tables, InputOptions.taken_from(options), settings)
    findings = find(trials, settings, inputs.higher_means)
    evaluation = Evaluation(**vars(findings), lang=options.language, origin=origin)
    if options.outcomes is not None:
        from lowfar.output.writers.frames import csv_bytes

        listed = csv_bytes(
            list_outcomes(as_evaluated(trials, settings, inputs.higher_means), evaluation)
        )
        write_whole(options.outcomes, listed, evaluation.input_paths)
    return evaluation


@takes(CompareOptions)
def compare(tables: list[Table], options: CompareOptions) -> Evaluation:
    """Test the differences between systems on the same trials, as ``lowfar compare`` does.

    Parameters
    ----------
    *tables : path, data frame or dict of columns
        A table for each system, aligned by id, or one with several ``score`` columns.
    {options}

    Returns
    -------
    Evaluation
        With a paired test for each pair of systems and each metric.

    Examples
    --------
    >>> table = {"label": [0, 0, 1, 1], "old": [1, 3, 2, 4], "new": [1, 2, 3, 4]}
    >>> found = compare(table, score=["new", "old"], metrics="auc")
    >>> found.to_dict()["comparisons"][0]["difference"]
    0.25
    """
    settings = Settings.checked(options, compares=True)
    origin = describe_call("compare", tables, options)
    trials, inputs = load(tables, InputOptions.taken_from(options), settings)
    findings = find(trials, settings, inputs.higher_means)
    return Evaluation(**vars(findings), lang=options.language, origin=origin)


@takes(ThresholdOptions)
def threshold(tables: list[Table], options: ThresholdOptions) -> Threshold:
    """Choose a threshold from a score file or data frame, as ``lowfar threshold`` does.

    Parameters
    ----------
    *tables : path, data frame or dict of columns
        One system's scores. If some rows are marked as validation rows, only those are used.
    {options}

    Returns
    -------
    Threshold
        With its rule and evidence. ``save`` writes it to a file.

    Examples
    --------
    >>> threshold(negatives={"score": list(range(1000))}, max_fpr="1%").value
    996
    """
    settings = Settings.checked(options)
    trials, inputs = load(tables, InputOptions.taken_from(options), settings)
    found = find_threshold(trials, settings, inputs.higher_means)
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
    request = Request(inputs, (), False)
    trials = read_or_stream(tables, request, read_trials, "fitting a calibration")
    named_columns = len(tables) == 1 and bool(inputs.score)
    return fit_on(trials, prior, inputs.higher_means, named_columns=named_columns)
