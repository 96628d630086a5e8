"""What an evaluation measures, as plain data. ``request.planning`` decides it, once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, product
from typing import Any

from lowfar.core.questions import Question
from lowfar.decisions.budget import ReviewBudget
from lowfar.decisions.threshold import Cap
from lowfar.decisions.workload import Deployment
from lowfar.evaluation.groups.bands import Edges
from lowfar.evaluation.groups.layout import METRIC, Layout, Margin
from lowfar.metrics.definition import Metric
from lowfar.metrics.names import parse_metric


@dataclass(frozen=True, kw_only=True)
class Plan:
    compares: bool
    #: Those that were asked for by name. Empty for the default ones.
    metrics: tuple[Metric, ...]
    preset: str | None
    intervals: bool
    #: While any is open, there are values but no limits.
    questions: tuple[Question, ...] = ()
    confidence: float
    seed: int

    #: The column of separate test sets, if there are any. No row of the results pools them.
    apart: tuple[str, ...] = ()
    #: The columns whose groups were asked for, and the edges that some were given. Until the
    #: trials are read, columns are as they were typed, and may be numbers.
    by: tuple[Any, ...]
    bands: Mapping[Any, Edges]
    layout: Layout | None
    margins: tuple[Margin, ...]
    #: Whether the groups' error rates are set against each other.
    audits: bool
    #: Whether conditions with a known role are broken down unasked.
    breaks_down: bool
    #: Whether the conditions are searched for groups in which errors pile up.
    searches: bool
    #: Whether stegos meet only their own covers.
    paired: bool

    #: Whether a threshold is in play. Otherwise the default cap's only illustrates.
    decides: bool = False
    #: Whether it was typed or saved, rather than chosen here.
    threshold_given: bool = False
    #: The columns whose groups each have their own threshold.
    threshold_by: tuple[Any, ...]
    #: Those that were asked for.
    caps: tuple[Cap, ...]
    budget: ReviewBudget | None
    #: One for each prevalence.
    deployments: tuple[Deployment, ...]

    #: For scores from embeddings: cosine, euclidean or as_norm.
    scoring: str | None
    calibrates: bool
    fuses: bool

    @property
    def deployment(self) -> Deployment | None:
        """At the first prevalence."""
        return self.deployments[0] if self.deployments else None

    @property
    def fpr_caps(self) -> list[float]:
        return [cap.rate for cap in self.caps if cap.error == "fpr"]

    @property
    def is_detailed(self) -> bool:
        """A paper's one table, and values alone, are spared all that they would not show."""
        return self.intervals and not self.layout

    @property
    def finest(self) -> tuple[str, ...]:
        """The columns of the groups that were asked for, which never pool test sets."""
        return (*(name for name in self.apart if name not in self.by), *self.by)

    def margin_places(self) -> Iterator[tuple[Margin, tuple[str, ...]]]:
        """Each margin with the columns that it keeps: for the last row, last column and corner."""
        placed = (self.layout.rows, self.layout.columns) if self.layout else ()
        sides = [*placed, [name for name in self.finest if name not in chain(*placed)]]
        for margin in self.margins:
            kept = {
                tuple(
                    name
                    for name in self.finest
                    if name not in chain(*over) or (margin is Margin.POOLED and name in self.apart)
                ): None
                for over in product(*([(), side] for side in sides))
            }
            yield from ((margin, columns) for columns in kept if columns != self.finest)

    @property
    def pooled_margins(self) -> list[tuple[str, ...]]:
        return [columns for margin, columns in self.margin_places() if margin is Margin.POOLED]

    def laid_out_metrics(self, every: Sequence[Metric], headline: Metric) -> list[Metric]:
        """All if they were asked for, or have a place in the table; else the leading one."""
        assert self.layout
        if self.metrics:
            return list(self.metrics)
        if self.preset or METRIC in (*self.layout.rows, *self.layout.columns):
            return list(every)
        # The leading metric of hard decisions is the TPR, which says nothing without the FPR.
        return [headline, parse_metric("fpr")] if headline.definition.of_decisions else [headline]
