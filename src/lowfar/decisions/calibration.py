"""A fitted map from scores to log-likelihood ratios, and the file that stores it."""

import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from lowfar.core import arrays
from lowfar.core.arrays import SCORES, Floats, refuse_rows
from lowfar.core.direction import Direction
from lowfar.core.errors import InputError
from lowfar.core.files import FilePath
from lowfar.core.labels import class_masks
from lowfar.core.notes import Note
from lowfar.core.rates import parse_rate
from lowfar.core.scores import Scores
from lowfar.decisions.own_data import OwnData
from lowfar.decisions.stored import Stored, digest, read_stored
from lowfar.wording.language import Flag

_SEPARABLE = Note(
    "separable",
    "The scores separate the classes, so the data cannot show how large the ratios should be. "
    "They were kept to what this many trials can support.",
)


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """The trials that a calibration was fitted on, and its cost on them."""

    positives: int
    negatives: int
    cllr: float
    min_cllr: float


@dataclass(frozen=True, kw_only=True)
class Calibration(Stored):
    """A map from one or more systems' scores to natural-log likelihood ratios.

    Attributes
    ----------
    slopes : tuple of float
    offset : float
        A trial's ratio is ``offset`` plus each system's score times its slope.
    systems : tuple of str
        Their names, if it was fitted on a table.

    Examples
    --------
    >>> fitted = Calibration.fit([1, 1, 1, 0, 0, 0], [1, 1, 0, 1, 0, 0])
    >>> np.exp(fitted.apply([1, 0])).round(6).tolist()
    [2.0, 0.5]
    """

    slopes: tuple[float, ...]
    offset: float
    prior: float
    evidence: Evidence
    #: If fitted on a table: the systems' names, and whether they were columns named by the user.
    systems: tuple[str, ...] = ()
    named_columns: bool = False
    #: Of the raw scores: one for all systems, or one for each.
    higher_means: Direction | tuple[Direction, ...] = "positive"

    @classmethod
    def fit(
        cls,
        y_true: ArrayLike,
        y_score: ArrayLike,
        *,
        prior: float | str = 0.5,
        positive: object = None,
        weights: ArrayLike | None = None,
    ) -> Self:
        """Fit on development trials.

        Parameters
        ----------
        y_true : array-like
            A label for each trial.
        y_score : array-like or data frame
            A score for each trial. With a column for each system, they are fused.
        prior : float or str
            The positives' share of the weight in the fit, whatever the sizes of the classes.
        positive : optional
            The positive label, unless the labels are a known pair.
        weights : array-like, optional
            A weight for each trial.
        """
        from lowfar.decisions.logistic import fit_logistic  # Applying need not wait for these.
        from lowfar.metrics.likelihood import cllr, min_cllr

        share = parse_rate(prior, Flag("--prior"), ends=False)
        is_positive, _, _ = class_masks(y_true, positive)
        columns = _columns(y_score)
        arrays.require_length(columns[0], SCORES, len(is_positive))
        masses = np.broadcast_to(1.0, len(is_positive))
        if weights is not None:
            masses = arrays.as_weights(weights, len(is_positive))
        is_infinite = np.isinf(columns).any(axis=0) & (masses > 0)
        refuse_rows(is_infinite, "infinite_scores_in_fit", SCORES, "infinite")
        if not masses.all():
            kept = masses > 0
            columns, is_positive, masses = columns[:, kept], is_positive[kept], masses[kept]
        positives = int(np.count_nonzero(is_positive))
        if positives in (0, len(is_positive)):
            raise InputError(
                "calibration_needs_both_classes",
                "A calibration needs both positive and negative trials. Check the labels.",
            )
        slopes, offset, is_separable = fit_logistic(columns, is_positive, masses, share)
        ratios, weights = _combine(columns, slopes, offset), None if weights is None else masses
        scores = Scores.from_labels(is_positive, ratios, weights=weights)
        evidence = Evidence(
            positives=positives,
            negatives=len(is_positive) - positives,
            cllr=cllr(scores),
            min_cllr=min_cllr(scores),
        )
        return cls(
            slopes=slopes,
            offset=offset,
            prior=share,
            evidence=evidence,
            systems=_names(y_score),
            own_data=OwnData.of(scores),
            notes=(_SEPARABLE,) if is_separable else (),
        )

    def apply(self, y_score: ArrayLike) -> Floats:
        """Natural-log likelihood ratios, higher meaning more positive.

        A data frame's columns are found by name; any other table's are in the order of the fit.
        """
        names = _names(y_score)
        if len(self.systems) > 1 and set(names) & set(self.systems):
            frame: Any = y_score
            y_score = frame[[frame.columns[names.index(x)] for x in self.systems if x in names]]
        columns = _columns(y_score)
        if len(columns) != len(self.slopes):
            raise InputError(
                "fusion_of_other_size",
                "The calibration combines {needed:# system|# systems}, but got {given}. Give a "
                "column of scores for each, under its name or in the order of the fit.",
                needed=len(self.slopes),
                given=len(columns),
            )
        return _combine(columns, self.slopes, self.offset)

    def was_fitted_on(self, ratios: Scores) -> bool:
        """Whether these are the ratios of its own trials, a large part of them, or more."""
        from lowfar.metrics.likelihood import cllr

        if self.own_data.overlaps(ratios):
            return True
        # All that format 1 holds, and all that a handful of trials can show.
        sizes = len(ratios.positives), len(ratios.negatives)
        if sizes != (self.evidence.positives, self.evidence.negatives):
            return False
        return math.isclose(cllr(ratios), self.evidence.cllr, rel_tol=1e-9)

    @property
    def is_fusion(self) -> bool:
        return len(self.slopes) > 1

    @property
    def directions(self) -> tuple[Direction, ...]:
        """``higher_means`` for each system."""
        given = self.higher_means
        return (given,) * len(self.slopes) if isinstance(given, str) else given

    @property
    def fingerprint(self) -> str:
        """Ties a saved threshold to the map whose ratios it cuts."""
        return digest((self.slopes, self.offset))

    def to_dict(self) -> dict[str, Any]:
        """The content of the saved file."""
        names = ("slopes", "offset", "prior", "systems", "named_columns", "higher_means")
        fields = {name: getattr(self, name) for name in names}
        fields |= {"evidence": asdict(self.evidence), "landmarks": self.own_data.record()}
        return self._record("calibration", fields)

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Read a saved calibration, of this release or any earlier one."""
        with read_stored(path, "calibration") as data:
            return cls.from_dict(data, Path(path))

    @classmethod
    def from_dict(cls, data: dict[str, Any], path: Path) -> Self:
        """The reverse of ``to_dict``, for the content of the file at ``path``."""
        found = cls._restored(data, path)
        if not (found.slopes and all(map(math.isfinite, (*found.slopes, found.offset)))):
            raise ValueError("slopes")
        if len(found.systems) not in (0, len(found.slopes)):
            raise ValueError("systems")
        return found


def _names(y_score: ArrayLike) -> tuple[str, ...]:
    return tuple(map(str, getattr(y_score, "columns", ())))


def _columns(y_score: ArrayLike) -> Floats:
    """A row for each system."""
    table = np.atleast_1d(arrays.as_array(y_score, SCORES))
    systems = list(table.T) if table.ndim == 2 and table.shape[1] else [table]
    found = [arrays.as_numbers(system, SCORES) for system in systems]
    columns = np.asarray(found if len(found) > 1 else found[0][None], np.float64)
    for column in columns:
        arrays.refuse_nan(column, SCORES)
    return columns


def _combine(columns: Floats, slopes: tuple[float, ...], offset: float) -> Floats:
    ratios = np.full(columns.shape[1], offset)
    with np.errstate(invalid="ignore", over="ignore"):
        for column, slope in zip(columns, slopes, strict=True):
            if slope:
                ratios += slope * column
    refuse_rows(np.isnan(ratios), "opposite_infinities", SCORES, "infinite in opposite directions")
    return ratios
