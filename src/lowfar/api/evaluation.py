"""``evaluate`` and ``compare``, and their result."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from lowfar.api.forks import refuse_if_forked
from lowfar.api.lookup import pooled_estimate
from lowfar.api.printable import Printable, save_all
from lowfar.api.provenance import describe_call
from lowfar.api.signatures import takes
from lowfar.core.files import (
    FilePath,
    check_destinations,
    replacing,
)
from lowfar.evaluation.request.loading import load
from lowfar.evaluation.request.settings import Settings
from lowfar.evaluation.results import Results
from lowfar.evaluation.row_scores import RowScores
from lowfar.evaluation.run import find
from lowfar.inference.estimate import Estimate
from lowfar.options.declaration import Table
from lowfar.options.evaluating import CompareOptions, EvaluateOptions
from lowfar.output.blocks import Block
from lowfar.output.origin import Origin
from lowfar.output.text.summary import document, summary
from lowfar.output.view import View
from lowfar.output.writers import formats
from lowfar.wording.reader import Reader


@dataclass(frozen=True, kw_only=True, repr=False)
class Evaluation(Printable, Results):
    """Results with their counts, intervals and signature. Print it, or save it.

    Attributes
    ----------
    requirements_met : bool
        Whether every ``require`` is met.
    questions : tuple of Question
        What you must still answer before there can be intervals.
    signature : str
        The version and the conventions, in one line to quote beside the figures.

    Examples
    --------
    >>> import lowfar
    >>> table = {"label": [0, 0, 1, 1], "score": [0.1, 0.4, 0.35, 0.8]}
    >>> float(lowfar.evaluate(table, metrics="auc")["auc"])
    0.75
    """

    reader: Reader
    origin: Origin
    #: Only for working out curves.
    scores: RowScores

    @property
    def input_paths(self) -> list[Path]:
        # The origin's paths are absolute, and so still hold after a change of folder.
        return [*super().input_paths, *self.origin.stamps]

    def __getitem__(self, key: str | tuple[str, str]) -> Estimate:
        """A metric on all trials, as ``["eer"]``; of one of several systems, ``["new", "eer"]``."""
        return pooled_estimate(self.view(), key)

    def view(self) -> View:
        """What the outputs are made from. It gets curves on request, and never the scores."""
        results = {field.name: getattr(self, field.name) for field in fields(Results)}

        def trace(*wanted: Any) -> Any:
            from lowfar.evaluation.curves.tracing import trace_systems

            return trace_systems(self.plan, self.scores, *wanted)

        return View(**results, origin=self.origin, trace=trace)

    def to_dict(self) -> dict[str, Any]:
        """What ``--json`` prints."""
        from lowfar.output.writers import records

        return records.document(self)

    def to_polars(self) -> pl.DataFrame:
        """A row for each system, group and metric. The pooled row's group columns are null."""
        from lowfar.output.writers import dataframes, records

        refuse_if_forked()
        return dataframes.records_frame(records.result_records(self))

    def to_pandas(self) -> Any:
        """As ``to_polars``, for pandas, which lowfar does not install."""
        import pandas  # type: ignore[import-untyped]

        # Polars' own conversion would need pyarrow too.
        return pandas.DataFrame(self.to_polars().to_dict(as_series=False))

    def save(self, *paths: FilePath, lang: str | None = None) -> None:
        """Write the results to files.

        Parameters
        ----------
        *paths : path
            Each is written as its extension says: .html, .md, .tex, .csv, .xlsx or .json.
        lang : {"en", "zh"}, optional
            The default is the evaluation's own.
        """
        refuse_if_forked()
        with self.worded(lang):
            save_all(paths, self.input_paths, partial(formats.content, self.view()))

    def blocks(self) -> Iterable[Block]:
        return summary(self.view())

    def _repr_html_(self) -> str:
        from lowfar.output.writers import html

        with self.worded(in_python=True):
            return html.render("notebook.html", blocks=list(document(self.view())))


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
    return _evaluated("evaluate", tables, options)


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
    return _evaluated("compare", tables, options)


def _evaluated(command: str, tables: list[Table], options: EvaluateOptions) -> Evaluation:
    compares, origin = command == "compare", describe_call(command, tables, options)
    settings = Settings.checked(options, compares=compares)
    check_destinations(options.paths("PATH"), list(origin.stamps))
    results, scores, outcomes = find(load(tables, settings, describes=not compares), settings)
    reader = Reader(options.language, results.field, digits=options.digits)
    evaluation = Evaluation(**vars(results), scores=scores, reader=reader, origin=origin)
    if options.outcomes is not None:
        from lowfar.output.writers.dataframes import write_csv

        with replacing(options.outcomes, evaluation.input_paths) as file:
            write_csv([outcomes()], file)
    return evaluation
