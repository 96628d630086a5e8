"""The speaker verifier that the t-DCF takes as fixed, on all trials and on those of a group."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property

import polars as pl

from lowfar.core.arrays import Mask
from lowfar.core.classes import label_key
from lowfar.core.errors import InputError, UndefinedError
from lowfar.evaluation.groups.cells import Cell
from lowfar.evaluation.ranking import Ranking, checked_ranking
from lowfar.evaluation.spoofing.labels import LABELS, has_three_classes, labelled
from lowfar.metrics.definition import DEFINITIONS, Metric
from lowfar.metrics.spoofing import VERIFIER, VerifierRates, verifier_threshold
from lowfar.options.calls import EvaluateOptions
from lowfar.options.inputs import InputOptions
from lowfar.reading.read import read_trials
from lowfar.reading.trials.table import InputFile, Trials


class VerifierScores:
    """A verifier's target, nontarget and spoof trials."""

    def __init__(self, ranking: Ranking) -> None:
        self._ranking, self.trials = ranking, ranking.trials
        self._classes = [labelled(self.trials, label) for label in LABELS]

    def column_for(self, column: str, of_trials: Trials) -> str | None:
        """This table's name for a column of the countermeasure's, if it has that column."""
        if column == of_trials.roles.get("attack"):
            return self.trials.roles.get("attack")
        names = {name.casefold(): name for name in self.trials.columns.columns}
        return None if column == of_trials.roles.get("label") else names.get(column.casefold())

    def rates(self, conditions: Mapping[str, Collection[object]]) -> VerifierRates:
        """On the trials that have one of the values in each column, at their own EER threshold."""
        targets, nontargets, spoofs = self._classes
        for column, values in conditions.items():
            holds = self._rows_with(column, values)
            # A condition may describe only the spoofs, as an attack does, or only the others.
            if (holds & spoofs).any():
                spoofs = spoofs & holds
            if (holds & ~self._classes[2]).any():
                targets, nontargets = targets & holds, nontargets & holds
        ranked = [self._ranking.of_rows(x.nonzero()[0]) for x in (targets, nontargets, spoofs)]
        bona_fide = self._ranking.pair(ranked[0], ranked[1])
        cut = verifier_threshold(bona_fide)
        counts, fooled = bona_fide.counts_from(cut), ranked[2].at_or_above(cut)
        if not fooled:
            raise UndefinedError(
                "useless_verifier",
                "The t-DCF is undefined, because the verifier accepts none of these spoofs.",
            )
        return VerifierRates(counts.fnr, counts.fpr, fooled / ranked[2].total)

    def has_all(self, column: str, values: Collection[object]) -> bool:
        return set(map(label_key, values)) <= set(map(label_key, self._distinct[column]))

    @cached_property
    def _distinct(self) -> dict[str, pl.Series]:
        return {cells.name: cells.unique() for cells in self.trials.columns}

    def _rows_with(self, column: str, values: Collection[object]) -> Mask:
        distinct, wanted = self._distinct[column], set(map(label_key, values))
        spellings = distinct.filter([label_key(found) in wanted for found in distinct])
        if spellings.is_empty():
            raise UndefinedError(
                "verifier_lacks_trials",
                "The verifier's scores in {--asv} have no trial whose {column} is {values!r}, so "
                "those trials have no t-DCF. Give its scores on the same part of the data.",
                column=column,
                values=sorted(map(str, values)),
            )
        cells = self.trials.columns[column]
        return cells.is_in(spellings.implode(), nulls_equal=True).to_numpy()


@dataclass(frozen=True)
class Verifier:
    #: On all of its trials.
    rates: VerifierRates
    #: ``None`` where only the rates are known.
    scores: VerifierScores | None = None

    @property
    def inputs(self) -> tuple[InputFile, ...]:
        return self.scores.trials.inputs if self.scores else ()

    @cached_property
    def meanings(self) -> dict[str, str]:
        """The full name of each metric that takes a verifier's rates."""
        tandem = (found for found in DEFINITIONS.values() if found.takes is VERIFIER)
        return {one.name: Metric("", one, astuple(self.rates)).spelling for one in tandem}

    def follows_trials(self, metric: Metric) -> bool:
        """Whether this is the t-DCF of a verifier whose scores are known."""
        is_tandem = metric.definition.takes is VERIFIER
        return bool(self.scores and is_tandem and metric.parameters == astuple(self.rates))

    def unreached(self, trials: Trials) -> list[str]:
        """The columns of the row filter that the verifier's scores do not have."""
        scores, filtered = self.scores, dict.fromkeys(column for column, _ in trials.where)
        return [name for name in filtered if scores and not scores.column_for(name, trials)]

    def for_cell(self, metric: Metric, trials: Trials, cell: Cell) -> Metric:
        """A t-DCF with the rates on the same part of the data: filter, group and attacks."""
        scores = self.scores
        if scores is None or not self.follows_trials(metric):
            return metric
        wanted: dict[str, set[object]] = {}
        for column, value in trials.where:
            wanted.setdefault(column, set()).add(value)
        conditions = {
            name: values
            for column, values in wanted.items()
            if (name := scores.column_for(column, trials))
        }
        # Bands and attacks that the verifier's table does not name leave it as it is.
        for column, values in _values_in(trials, cell).items():
            if (name := scores.column_for(column, trials)) and scores.has_all(name, values):
                conditions[name] = values
        return replace(metric, parameters=astuple(scores.rates(conditions)))


def _values_in(trials: Trials, cell: Cell) -> dict[str, set[object]]:
    """The cell's own values, and the attacks that made its spoofs."""
    values = {column: {value} for column, value in cell.group.items()}
    if "attack" in trials.roles:
        negatives = trials.columns[trials.roles["attack"], trials.roles["label"]]
        kinds = negatives[cell.negative_rows(trials)].unique().rows()
        if attacks := {attack for attack, label in kinds if label_key(label) != "nontarget"}:
            values[trials.roles["attack"]] = attacks
    return values


def choose_verifier(options: EvaluateOptions, organisers: Sequence[float]) -> Verifier | None:
    """The one whose scores were given, or else the ``organisers``' own rates, if there are any."""
    if options.asv is not None:
        return _read_verifier(options)
    if options.asv_key is not None:
        raise InputError(
            "key_without_verifier", "{--asv-key} labels the verifier's scores. Give {--asv} too."
        )
    return Verifier(VerifierRates(*organisers)) if organisers else None


def _read_verifier(options: EvaluateOptions) -> Verifier:
    reading = InputOptions(key=options.asv_key, cluster="none", split="none", over="none")
    try:
        trials = read_trials([options.asv], reading, three_classes=True)
        scores = VerifierScores(checked_ranking(trials, 0, None))
    except InputError as error:
        # The reader's own remedies are options, which would reach the other table.
        raise InputError(
            "unreadable_verifier",
            "The verifier's scores in {--asv} cannot be used. They need a label, there or in "
            "{--asv-key}, and must be higher for targets; other options do not apply to them. "
            "{reason}",
            reason=error,
        ) from error
    if not has_three_classes(trials) or len(trials.systems) > 1:
        raise InputError(
            "needs_three_classes",
            "{--asv} needs one verifier's scores on target, nontarget and spoof trials, labelled "
            "with those words there or in {--asv-key}.",
        )
    return Verifier(scores.rates({}), scores)
