"""``review``: how a deployed threshold really does, by the reviewers' verdicts."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from lowfar.api.printable import Printable, save_all
from lowfar.api.provenance import named_files
from lowfar.api.signatures import takes
from lowfar.core.files import FilePath, check_destinations
from lowfar.decisions.deployed import DeployedThreshold
from lowfar.decisions.stored import check_place
from lowfar.decisions.threshold import Threshold
from lowfar.evaluation.deploying.saved import field_of
from lowfar.evaluation.reviewing.judging import ReviewResults, judge_reviews
from lowfar.options.declaration import Table
from lowfar.options.deploying import ReviewOptions
from lowfar.output.blocks import Block
from lowfar.output.text.reviewed import review_summary
from lowfar.output.writers import review_formats
from lowfar.wording.reader import Reader


@dataclass(frozen=True, kw_only=True, repr=False)
class Review(Printable, ReviewResults):
    """What the reviews showed. Print it, or save it.

    Attributes
    ----------
    verdict : str or None
        ``"pass"``, ``"fail"`` or ``"insufficient"``; ``None`` without a cap.

    Examples
    --------
    >>> import lowfar
    >>> chosen = lowfar.choose_threshold(lowfar.Scores(negatives=range(1000)), max_fpr="1%")
    >>> listed = lowfar.apply(chosen, {"score": list(range(1100))}).to_polars()
    >>> lowfar.review(chosen, listed.fill_null("0")).verdict
    'fail'
    """

    reader: Reader
    input_paths: tuple[Path, ...]

    @property
    def verdict(self) -> str | None:
        return self.overall.verdict

    def to_dict(self) -> dict[str, Any]:
        """What ``--json`` prints."""
        return review_formats.document(self)

    def save(self, *paths: FilePath) -> None:
        """Write a report (.html), the trend (.pdf, .svg, .png) or the data (.json) to each file."""
        with self.worded():
            save_all(paths, self.input_paths, partial(review_formats.content, self))

    def blocks(self) -> Iterable[Block]:
        return review_summary(self)


@takes(ReviewOptions)
def review(
    saved: FilePath | Threshold | DeployedThreshold, tables: list[Table], options: ReviewOptions
) -> Review:
    """Judge a threshold by its filled review lists, as ``lowfar review`` does.

    Parameters
    ----------
    saved : path, Threshold or DeployedThreshold
        The threshold that made the lists.
    *tables : path or data frame
        Lists from ``apply``, with their column ``verdict`` filled in, in the order of their days.
    {options}

    Returns
    -------
    Review
        With its ``verdict``. ``to_dict`` gives the figures, and ``save`` writes a report.

    Examples
    --------
    >>> import lowfar
    >>> chosen = lowfar.choose_threshold(lowfar.Scores(negatives=range(1000)), max_fpr="1%")
    >>> listed = lowfar.apply(chosen, {"score": list(range(1000))}).to_polars()
    >>> review(chosen, listed.fill_null("0")).to_dict()["results"][1]["value"]
    0.004
    """
    if not isinstance(saved, Threshold | DeployedThreshold):
        saved = DeployedThreshold.load(saved)
    deployed = DeployedThreshold.holding(saved)
    paths = (*deployed.common.inputs, *named_files(tables, options))
    if options.update is not None:
        check_destinations([options.update], paths)
        check_place(options.update, "threshold")
    results = judge_reviews(deployed, tables, options)
    if results.update and options.update is not None:
        results.update.deployed.save(options.update)
    reader = Reader(options.language, field_of(deployed.common.positive))
    return Review(**vars(results), reader=reader, input_paths=paths)
