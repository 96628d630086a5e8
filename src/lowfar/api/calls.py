"""``evaluate``, ``compare``, ``threshold`` and ``calibrate`` on files and frames."""

from dataclasses import fields
from numbers import Real
from typing import Any

import numpy as np

from lowfar.api.evaluation import Evaluation
from lowfar.api.provenance import describe_call, named_files
from lowfar.core.errors import InputError, check_language
from lowfar.core.files import FilePath, check_destination, write_whole
from lowfar.core.rates import parse_rate
from lowfar.decisions.calibration import Calibration
from lowfar.decisions.threshold import Threshold
from lowfar.evaluation.calibrating import fit_on
from lowfar.evaluation.outcomes import list_outcomes
from lowfar.evaluation.request.loading import load
from lowfar.evaluation.request.settings import Asked, Settings
from lowfar.evaluation.run import find, find_threshold
from lowfar.reading.options import InputOptions, Table
from lowfar.reading.read import read_trials
from lowfar.reading.schema.request import Request
from lowfar.scale.load_or_stream import read_or_stream

_INPUT_NAMES = [field.name for field in fields(InputOptions)]
_EVALUATE_NAMES = list(Asked.__annotations__)
_COMPARE_NAMES = [
    "metrics",
    "by",
    "threshold",
    "preset",
    "asv",
    "calibration",
    "confidence",
    "seed",
]
_THRESHOLD_NAMES = ["max_fpr", "max_fnr", "rule", "calibration", "confidence", "seed"]


def evaluate(
    *tables: Table, outcomes: FilePath | None = None, lang: str = "en", **options: Any
) -> Evaluation:
    """Evaluate score files or data frames, as ``lowfar evaluate`` does.

    Every option of the command is a keyword of the same name, and one that can be repeated takes
    a list. ``metrics`` is ``-m``.

    Input: ``label``, ``score``, ``prediction``, ``positive``, ``negative``, ``higher_means``,
    ``key``, ``id``, ``positives``, ``negatives``, ``pattern``, ``where``, ``weight``, ``encoding``,
    ``missing``, ``cluster``, ``split``, ``validation``, ``calibration``, ``stream``, ``scheduler``.

    Results: ``metrics``, ``by``, ``threshold``, ``max_fpr``, ``max_fnr``, ``rule``, ``preset``,
    ``asv``, ``prevalence``, ``volume``, ``require``, ``outcomes``, ``confidence``, ``seed``,
    ``lang``.
    """
    check_language(lang)
    inputs, asked = _split(options, _EVALUATE_NAMES)
    settings = Settings.checked(lists_outcomes=outcomes is not None, **asked)
    if outcomes is not None:
        check_destination(outcomes, named_files(_flat(tables), options))
    origin = describe_call("evaluate", _flat(tables), options | {"outcomes": outcomes})
    trials, inputs = load(_flat(tables), inputs, settings)
    findings = find(trials, settings, inputs.higher_means)
    evaluation = Evaluation(**vars(findings), lang=lang, origin=origin)
    if outcomes is not None:
        from lowfar.output.writers.frames import csv_bytes

        write_whole(outcomes, csv_bytes(list_outcomes(trials, evaluation)), evaluation.input_paths)
    return evaluation


def compare(*tables: Table, lang: str = "en", **options: Any) -> Evaluation:
    """Test the differences between systems on the same trials, as ``lowfar compare`` does.

    The systems are several files, aligned by id, or several ``score`` columns. It takes the input
    options of ``evaluate``, and ``metrics``, ``by``, ``threshold``, ``preset``, ``asv``,
    ``confidence``, ``seed`` and ``lang``.
    """
    check_language(lang)
    inputs, asked = _split(options, _COMPARE_NAMES)
    settings = Settings.checked(compares=True, **asked)
    origin = describe_call("compare", _flat(tables), options)
    trials, inputs = load(_flat(tables), inputs, settings)
    return Evaluation(**vars(find(trials, settings, inputs.higher_means)), lang=lang, origin=origin)


def threshold(*tables: Table, **options: Any) -> Threshold:
    """Choose a threshold from a score file or data frame, as ``lowfar threshold`` does.

    It takes the input options of ``evaluate``, and the keywords of ``choose_threshold``.
    """
    inputs, asked = _split(options, _THRESHOLD_NAMES)
    settings = Settings.checked(**asked)
    trials, inputs = load(_flat(tables), inputs, settings)
    return find_threshold(trials, settings, inputs.higher_means)


def calibrate(*tables: Table, prior: float | str = 0.5, **options: Any) -> Calibration:
    """Fit a map from scores to log-likelihood ratios, as ``lowfar calibrate`` does.

    Several files or ``score`` columns are fused. It takes the input options of ``evaluate``.
    For arrays, use ``Calibration.fit``.
    """
    inputs, _ = _split(options, [])
    share, found = parse_rate(prior, "The prior", ends=False), _flat(tables)
    trials = read_or_stream(found, Request(inputs, (), False), read_trials, "fitting a calibration")
    named_columns = len(found) == 1 and bool(inputs.score)
    return fit_on(trials, share, inputs.higher_means, named_columns=named_columns)


def _flat(tables: tuple[Table, ...]) -> list[Table]:
    """One list of tables stands for several arguments."""
    if len(tables) == 2 and all(map(_is_bare_column, tables)):
        raise InputError(
            "This call takes files or data frames. Pass two arrays as one table: "
            "{'label': y_true, 'score': y_score}."
        )
    return list(tables[0] if len(tables) == 1 and isinstance(tables[0], list | tuple) else tables)


def _is_bare_column(table: Table) -> bool:
    if isinstance(table, np.ndarray):
        return table.ndim == 1 and not table.dtype.names
    return isinstance(table, list) and all(isinstance(item, Real) for item in table[:1])


def _split(options: dict[str, Any], own: list[str]) -> tuple[InputOptions, Any]:
    """The input options, and the call's own. ``None`` leaves an option at its default."""
    if "output" in options:
        raise InputError("A call returns its result. Write it to a file with .save(path).")
    for name in options.keys() - {*_INPUT_NAMES, *own}:
        from difflib import get_close_matches

        close = get_close_matches(name, [*_INPUT_NAMES, *own], n=1)
        hint = (
            f"Did you mean {close[0]}?" if close else f"They are {', '.join(_INPUT_NAMES + own)}."
        )
        raise InputError(f"{name} is not one of this call's options. {hint}")
    given = {name: value for name, value in options.items() if value is not None}
    inputs = InputOptions(**{name: given.pop(name) for name in _INPUT_NAMES if name in given})
    return inputs, given
