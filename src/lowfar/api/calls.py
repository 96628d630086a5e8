"""``evaluate`` and ``compare`` on files and frames."""

from lowfar.api.evaluation import Evaluation
from lowfar.api.provenance import describe_call, named_files
from lowfar.api.signatures import takes
from lowfar.core.files import check_destination, write_whole
from lowfar.evaluation.outcomes import list_outcomes
from lowfar.evaluation.request.loading import load
from lowfar.evaluation.request.settings import Settings
from lowfar.evaluation.run import as_evaluated, find
from lowfar.options.calls import CompareOptions, EvaluateOptions
from lowfar.options.declaration import Table
from lowfar.options.inputs import InputOptions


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
