"""The validated table that reading produces and evaluation consumes."""

import dataclasses
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lowfar.core.direction import Direction
from lowfar.core.notes import Note
from lowfar.core.questions import Question
from lowfar.core.units import Unit
from lowfar.reading.schema.placeholders import Side, shared_class
from lowfar.wording.language import Phrase


@dataclass(frozen=True)
class InputFile:
    """One input, and how it was read."""

    name: str
    #: ``None`` for a frame or standard input.
    path: Path | None
    rows: int
    #: Short facts such as ``("CSV", "GB18030", "Kaldi scores")``.
    read_as: tuple[str | Phrase, ...]


@dataclass(frozen=True)
class System:
    """One detector's output, a value for each trial."""

    name: str
    #: Scores without NaN on scored rows, or booleans (True is flagged) when ``is_decision``.
    values: NDArray[Any]
    is_decision: bool = False
    #: ``None`` unless it was declared. Scores that look reversed are then refused.
    higher_means: Direction | None = dataclasses.field(default=None, kw_only=True)
    #: The rows to evaluate this system on; ``None`` is all. Other rows' values mean nothing.
    scored: NDArray[np.bool_] | None = None
    #: The name that a header gives its column, if one does.
    column: str | None = None
    #: Of a spoofing-aware verifier: the scores of its countermeasure and its speaker verifier.
    parts: tuple[NDArray[Any], ...] = ()
    #: Where each trial is a probe's search of a gallery: the rank of its mate.
    ranks: NDArray[np.int64] | None = None
    #: Where the lowest events in recordings have no scores: see ``RankedScores.exact_at``.
    exact_at: NDArray[Any] | None = None

    @property
    def direction(self) -> Direction:
        return "positive" if self.is_decision else self.higher_means or "positive"

    def subset(self, rows: NDArray[Any] | slice) -> "System":
        scored = None if self.scored is None or self.scored[rows].all() else self.scored[rows]
        parts = tuple(part[rows] for part in self.parts)
        ranks = None if self.ranks is None else self.ranks[rows]
        return replace(self, values=self.values[rows], scored=scored, parts=parts, ranks=ranks)


@dataclass(frozen=True)
class Sources:
    """The clusters that trials come from: one column, or the two sides of a trial."""

    columns: tuple[str, ...]
    #: For each column, every trial's position in ``names``.
    codes: tuple[NDArray[np.integer[Any]], ...]
    #: Shared by both sides and by the validation trials. Its order does not depend on row order.
    names: pl.Series
    #: The pattern that found these speakers in the ids, if one did.
    speaker_pattern: str | None = None
    #: Whether the two columns hold different things, such as speakers and microphones.
    are_crossed: bool = False

    @classmethod
    def named(cls, names: pl.Series) -> "Sources":
        """From one column, which names each trial's source."""
        return cls((names.name,), ((names.rank("dense") - 1).to_numpy(),), names.unique().sort())


@dataclass(frozen=True)
class ColumnUse:
    """What one column of one input was used as."""

    file: str
    name: str
    #: label, score, prediction, id, join_key, split, source, weight, run, system, filter,
    #: condition, cover or unused.
    role: str
    #: Who says so: option, layout, name or content. Empty for an unused column.
    reason: str = ""


@dataclass(frozen=True)
class Account:
    """What became of every column and row: ``rows_read`` is ``rows_used`` plus those left out."""

    columns: tuple[ColumnUse, ...] = ()
    rows_read: int = 0
    rows_used: int = 0
    #: By reason: where, split, other_label, no_score, not_in_key or summary.
    left_out: Mapping[str, int] = dataclasses.field(default_factory=dict)
    #: Which of the rows used were then made one trial, and how long negative recordings last.
    unit: Unit | None = None
    hours: float | None = None
    #: Where each trial is a probe's search: the size of the gallery, or of the smallest.
    gallery: int | None = None


@dataclass(frozen=True, kw_only=True)
class Trials:
    """Labels, scores and conditions of the same rows, checked and aligned."""

    is_positive: NDArray[np.bool_]
    systems: tuple[System, ...]
    weights: NDArray[np.float64] | None = None
    sources: Sources | None = None
    #: The ids, the labels as written, and the conditions that have a role or were asked for.
    #: Text is stripped, an empty cell is null, and a column of numbers has a numeric type.
    columns: pl.DataFrame
    #: The column that plays each role: label, algorithm, rate, carrier, attack, cover_id, enrol,
    #: test, claimed, and run and test_set, across which trials are never pooled.
    roles: dict[str, str] = dataclasses.field(default_factory=dict)
    id_columns: tuple[str, ...] = ()
    #: The names in ``columns`` of the ``by`` columns that were asked for, in that order.
    by: tuple[str, ...]
    #: Each column that was asked for, by ``by`` or otherwise, with its name.
    kept: Mapping[str | int, str] = dataclasses.field(default_factory=dict)
    #: The columns of few values that have no other use. They are all in ``columns``.
    conditions: tuple[str, ...] = ()
    #: The columns of ``columns`` that have no role. There are none once ``--cluster`` is given.
    open_columns: tuple[str, ...] = ()
    cluster_given: bool = False
    #: What is still open. Values can be given meanwhile, but no interval and no promise.
    questions: tuple[Question, ...] = ()
    #: The filter that was applied to conditions, as pairs of a column's name and a value.
    where: tuple[tuple[str, str], ...] = ()
    #: The column whose values are the systems' names, if the systems were stacked in one table.
    stacked_by: str | None = None
    #: Those that were joined from a table of the sources.
    attributes: tuple[str, ...] = ()
    #: The columns by whose partitions each class is equalised.
    equalised: tuple[str, ...] = ()
    account: Account = Account()
    #: The classes as the file spells them.
    positive: str
    negative: str
    #: general, stego, verification or antispoofing.
    field: str
    inputs: tuple[InputFile, ...] = ()
    notes: tuple[Note, ...] = ()
    #: Where thresholds are chosen, with the same systems. The fields above are then the test rows.
    validation: "Trials | None" = None
    #: Whether the rows are all marked as test data, and there are no validation trials.
    is_test_only: bool = False
    #: In a streamed table, each row is a stratum: its number, and the trials that it stands for.
    strata: NDArray[np.integer[Any]] | None = None
    repeats: NDArray[np.int64] | None = None
    #: Where negatives are the windows of recordings: how long each lasts.
    hours: NDArray[np.float64] | None = None
    #: The gallery that the rows stand for, where they are examples of all its pairs.
    all_pairs: Any = None

    def unscored(self, system: System) -> NDArray[np.bool_] | None:
        """The rows that a system lacks. Systems that each have their own rows lack none."""
        masks = [other.scored for other in self.systems if other.scored is not None]
        if system.scored is None or (
            self.stacked_by
            and (np.sum(masks, axis=0) <= 1).all()
            and len(masks) == len(self.systems)
        ):
            return None
        return ~system.scored

    @property
    def apart(self) -> list[str]:
        """The columns across which trials are never pooled."""
        return [self.roles[role] for role in ("run", "test_set") if role in self.roles]

    def once(self, rows: NDArray[Any]) -> NDArray[Any]:
        """Without the rows that repeat a trial of another test set, as many of VoxCeleb's do."""
        ids = self.columns.select(pl.struct(self.id_columns))
        trial = ids.with_columns(_label=self.is_positive, _score=self.systems[0].values)
        test_sets = self.columns[self.roles["test_set"]]
        table = pl.DataFrame({"trial": trial.hash_rows(), "of": test_sets})
        is_first = table[rows].select(pl.col("of") == pl.col("of").first().over("trial"))
        return np.compress(is_first["of"].to_numpy(), rows)

    @property
    def may_overlap(self) -> bool:
        return "test_set" in self.roles and bool(self.id_columns)

    def without(self, names: Collection[str]) -> "Trials":
        """Without some columns."""
        return replace(
            self,
            columns=self.columns.drop(names),
            roles={role: name for role, name in self.roles.items() if name not in names},
            conditions=tuple(name for name in self.conditions if name not in names),
            open_columns=tuple(name for name in self.open_columns if name not in names),
        )

    def name_of(self, column: str | int) -> str:
        """The name in ``columns`` of one that was asked for, or that has this name there."""
        return self.kept.get(column, str(column))

    def count(self, rows: NDArray[Any]) -> int:
        """The trials in some rows, given by a mask or by their numbers."""
        if self.repeats is not None:
            return int(self.repeats[rows].sum())
        return int(np.count_nonzero(rows)) if rows.dtype == bool else len(rows)

    def shared_class(
        self, column: str, of_positives: Collection[Any], of_negatives: Collection[Any]
    ) -> Side | None:
        """The class that all groups of a column share, given each class's values in it."""
        role = next((role for role, name in self.roles.items() if name == column), None)
        return shared_class(of_positives, of_negatives, (self.positive, self.negative), role)

    def subset(self, chosen: NDArray[Any]) -> "Trials":
        """Some rows, given by a mask or by their numbers."""
        is_mask, sources = chosen.dtype == bool, self.sources
        # A run's rows mostly stand together, and then need no copy.
        are_adjacent = not is_mask and len(chosen) > 0 and (np.diff(chosen) == 1).all()
        rows = slice(int(chosen[0]), int(chosen[-1]) + 1) if are_adjacent else chosen
        return replace(
            self,
            is_positive=self.is_positive[rows],
            systems=tuple(system.subset(rows) for system in self.systems),
            weights=None if self.weights is None else self.weights[rows],
            sources=sources and replace(sources, codes=tuple(side[rows] for side in sources.codes)),
            columns=self.columns.filter(chosen) if is_mask else self.columns[rows],
            strata=None if self.strata is None else self.strata[rows],
            repeats=None if self.repeats is None else self.repeats[rows],
            hours=None if self.hours is None else self.hours[rows],
        )
