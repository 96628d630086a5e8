"""The speaker verifier that the t-DCF takes as fixed, on all trials and on those of a group."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property

import polars as pl

from lowfar.core.arrays import Mask
from lowfar.core.classes import label_key
from lowfar.core.errors import InputError, UndefinedError
from lowfar.core.notes import Note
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

    def rates(self, conditions: Sequence[Mask] = (), attacks: Mask | None = None) -> VerifierRates:
        """At the EER threshold of the trials that meet the conditions, as ASVspoof 2021 has it."""
        targets, nontargets, spoofs = self._classes
        for holds in conditions:
            spoofs = spoofs & holds
            # A condition that no bona fide trial has, such as a vocoder, describes spoofs only.
            if (targets & holds).any() and (nontargets & holds).any():
                targets, nontargets = targets & holds, nontargets & holds
        if attacks is not None:
            spoofs = spoofs & attacks
        ranked = [
            self._ranking.of_rows(rows.nonzero()[0]) for rows in (targets, nontargets, spoofs)
        ]
        bona_fide = self._ranking.pair(ranked[0], ranked[1])
        cut = verifier_threshold(bona_fide)
        counts, fooled = bona_fide.counts_from(cut), ranked[2].at_or_above(cut)
        if not fooled:
            raise UndefinedError(
                "useless_verifier",
                "The t-DCF is undefined, because the verifier accepts none of these spoofs.",
            )
        return VerifierRates(counts.fnr, counts.fpr, fooled / ranked[2].total)

    def rows_with(self, column: str | None, values: Sequence[object]) -> Mask | None:
        """``None`` unless the table has that column, and each of these values in it."""
        if column is None or column not in self.trials.columns or not values:
            return None
        cells, wanted = self.trials.columns[column], set(map(label_key, values))
        spellings = [found for found in cells.unique() if label_key(found) in wanted]
        if set(map(label_key, spellings)) != wanted:
            return None
        return (
            cells.is_in(pl.Series(spellings, dtype=cells.dtype).implode())
            .fill_null(False)
            .to_numpy()
        )


@dataclass(frozen=True)
class Verifier:
    rates: VerifierRates
    #: ``None`` where only the rates are known.
    scores: VerifierScores | None = None
    notes: tuple[Note, ...] = ()

    @property
    def inputs(self) -> tuple[InputFile, ...]:
        return self.scores.trials.inputs if self.scores else ()

    @cached_property
    def meanings(self) -> dict[str, str]:
        """The full name of each metric that takes a verifier's rates."""
        tandem = (found for found in DEFINITIONS.values() if found.takes is VERIFIER)
        return {one.name: Metric("", one, astuple(self.rates)).spelling for one in tandem}

    def follows_groups(self, metric: Metric) -> bool:
        """Whether this is the t-DCF of a verifier whose scores are known."""
        is_tandem = metric.definition.takes is VERIFIER
        return bool(self.scores and is_tandem and metric.parameters == astuple(self.rates))

    def for_cell(self, metric: Metric, trials: Trials, cell: Cell) -> Metric:
        """A t-DCF with the verifier's rates on the cell's own conditions and attacks, if known."""
        if self.scores is None or not self.follows_groups(metric):
            return metric
        attack, attacks = trials.roles.get("attack"), None
        if attack:
            rows = cell.negative_rows(trials)
            if has_three_classes(trials):
                rows = rows.compress(labelled(trials, "spoof").take(rows))
            named = trials.columns[attack].gather(rows).unique().to_list()
            attacks = self.scores.rows_with(self.scores.trials.roles.get("attack"), named)
        conditions = [
            self.scores.rows_with(column, [value])
            for column, value in cell.group.items()
            if column != attack
        ]
        rates = self.scores.rates([holds for holds in conditions if holds is not None], attacks)
        return replace(metric, parameters=astuple(rates))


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
    reading = InputOptions(key=options.asv_key, cluster="none")
    trials = read_trials([options.asv], reading, three_classes=True)
    if not has_three_classes(trials):
        raise InputError(
            "needs_three_classes",
            "The verifier's scores in {--asv} must be of target, nontarget and spoof trials, "
            "labelled with those words there or in {--asv-key}.",
        )
    scores = VerifierScores(checked_ranking(trials, 0, None))
    return Verifier(scores.rates(), scores)
