"""The speaker verifier that the t-DCF takes as fixed, on all trials and on those of a group."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from lowfar.core.arrays import Mask
from lowfar.core.classes import label_key
from lowfar.core.errors import InputError, UndefinedError
from lowfar.core.notes import Note
from lowfar.evaluation.groups.grouping import Cell
from lowfar.evaluation.measuring.ranking import Ranking, checked_ranking
from lowfar.evaluation.spoofing.trial_types import LABELS, has_three_classes, labelled
from lowfar.metrics.definition import DEFINITIONS, Metric
from lowfar.metrics.spoofing import VERIFIER, verifier_threshold
from lowfar.options.declaration import several
from lowfar.options.evaluating import EvaluateOptions
from lowfar.options.inputs import InputOptions
from lowfar.reading.read import load_trials
from lowfar.reading.schema.inputs import resolve_inputs
from lowfar.reading.schema.request import Remembered, Request, parse_where
from lowfar.reading.trials.table import Trials


class Verifier:
    """A verifier's target, nontarget and spoof trials."""

    def __init__(self, ranking: Ranking, filtered: Sequence[str], unmatched: Sequence[str]) -> None:
        """Of the columns of the row filter, its table has those ``filtered`` and no others."""
        self._ranking, self.trials = ranking, ranking.trials
        self._filtered, self._unmatched = filtered, unmatched
        self._classes = [labelled(self.trials, label) for label in LABELS]
        self._pooled_rates = self._rates([])
        tandem = (found for found in DEFINITIONS.values() if found.takes is VERIFIER)
        #: The full name of each metric that takes a verifier's rates.
        self.meanings = {one.name: Metric("", one, self._pooled_rates).spelling for one in tandem}

    def _rows_with(self, column: str, values: Collection[object], of_trials: Trials) -> Mask | None:
        """By a column of the countermeasure's. ``None`` unless it has all these values here too."""
        names = {name.casefold(): name for name in self.trials.columns.columns}
        is_attack = column == of_trials.roles.get("attack")
        name = self.trials.roles.get("attack") if is_attack else names.get(column.casefold())
        if name is None:
            return None
        cells, wanted = self.trials.columns[name], set(map(label_key, values))
        distinct = cells.unique()
        spellings = distinct.filter([found in values for found in distinct])
        # Other spellings only stand in, as D1 and d1 are two distances in ASVspoof 2021.
        if len(spellings) < len(values):
            spellings = distinct.filter([label_key(found) in wanted for found in distinct])
        if set(map(label_key, spellings)) != wanted:
            return None
        return cells.is_in(spellings.implode(), nulls_equal=True).to_numpy()

    def _rates(self, conditions: Sequence[Mask]) -> tuple[float, ...]:
        """On the trials that meet the conditions, at their own EER threshold."""
        targets, nontargets, spoofs = self._classes
        is_bona_fide = ~spoofs
        for holds in conditions:
            # A condition may describe only the spoofs, as an attack does, or only the others.
            if (holds & ~is_bona_fide).any():
                spoofs = spoofs & holds
            if (holds & is_bona_fide).any():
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
        return counts.fnr, counts.fpr, fooled / ranked[2].total

    def _follows_trials(self, metric: Metric) -> bool:
        """Whether this is the t-DCF of this verifier, rather than of rates that were typed."""
        return metric.definition.takes is VERIFIER and metric.parameters == self._pooled_rates

    def notes(self, metrics: Sequence[Metric], trials: Trials, run: Cell) -> Iterator[Note]:
        metric = next(filter(self._follows_trials, metrics), None)
        if metric is None:
            return
        miss, false_alarm, fooled = self.for_cell(metric, trials, run).parameters
        yield Note(
            "verifier",
            "The t-DCF takes as fixed a speaker verifier that rejects {miss:.4%} of targets, and "
            "accepts {false_alarm:.4%} of nontargets and {spoof_false_alarm:.4%} of spoofs.",
            {"miss": miss, "false_alarm": false_alarm, "spoof_false_alarm": fooled},
            only_explains=True,
        )
        filtered = dict.fromkeys([*self._unmatched, *(column for column, _ in trials.where)])
        # Attacks are matched cell by cell, whatever their column is called.
        reached = {name.casefold() for name in (*self._filtered, trials.roles.get("attack", ""))}
        if columns := [name for name in filtered if name.casefold() not in reached]:
            yield Note(
                "verifier_unfiltered",
                "{--where} cannot select the verifier's trials by {columns}, so the t-DCF uses all "
                "of them. If they mix parts of the data, give their key with {--asv-key}.",
                {"columns": columns},
            )

    def for_cell(self, metric: Metric, trials: Trials, cell: Cell) -> Metric:
        """A t-DCF with the rates on the cell's own conditions and attacks, where they are known."""
        if not self._follows_trials(metric):
            return metric
        values = _values_in(trials, cell)
        conditions = (self._rows_with(column, values[column], trials) for column in values)
        return replace(metric, parameters=self._rates([x for x in conditions if x is not None]))


def _values_in(trials: Trials, cell: Cell) -> dict[str, set[object]]:
    """The cell's own values, its run, and the attacks that made its spoofs."""
    values = {column: {value} for column, value in cell.group.items()}
    if run := trials.roles.get("run"):
        values[run] = set(trials.columns[run].gather(cell.rows(trials)).unique())
    if "attack" in trials.roles:
        negatives = trials.columns[trials.roles["attack"], trials.roles["label"]]
        kinds = negatives[cell.negative_rows(trials)].unique().rows()
        if attacks := {attack for attack, label in kinds if label_key(label) != "nontarget"}:
            values[trials.roles["attack"]] = attacks
    return values


def read_verifier(options: EvaluateOptions) -> Verifier | None:
    if options.asv is None and options.asv_key is not None:
        raise InputError(
            "key_without_verifier", "{--asv-key} labels the verifier's scores. Give {--asv} too."
        )
    if options.asv is None:
        return None
    where = [(str(column), value) for column, value in parse_where(options.where)]
    grouped = [*several(options.by), *several(options.rows), *several(options.columns)]
    request = Request(
        InputOptions(key=options.asv_key, cluster="none", over="none"),
        optional=[column for column in map(str, grouped) if not column.isdigit()],
        three_classes=True,
        # These apply to whichever of their columns a table has. A number names only the other's.
        remembered=Remembered(where=tuple(pair for pair in where if not pair[0].isdigit())),
    )
    try:
        inputs = resolve_inputs([options.asv], request)
        trials = load_trials(inputs)
        ranking = checked_ranking(trials, 0)
    except InputError as error:
        # The reader's own remedies are options, which would reach the other table.
        raise InputError(
            "unreadable_verifier",
            "The verifier's scores in {--asv} cannot be used. They need labels, there or in "
            "{--asv-key}, must be higher for targets, and must include what {--where} selects. "
            "No other option applies to them. {reason}",
            reason=error,
        ) from error
    if not has_three_classes(trials) or len(trials.systems) > 1:
        raise InputError(
            "needs_three_classes",
            "{--asv} needs one verifier's scores on target, nontarget and spoof trials, labelled "
            "with those words there or in {--asv-key}.",
        )
    unmatched = [name for name, _ in inputs.asked.unchecked]
    unmatched += [name for name, _ in where if name.isdigit()]
    return Verifier(ranking, list(inputs.asked.where), unmatched)
