"""The speaker verifier that the t-DCF takes as fixed, and how often each attack fools it."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass, field, replace

from lowfar.core.arrays import Array
from lowfar.core.classes import label_key
from lowfar.core.errors import InputError, UndefinedError
from lowfar.core.ranked import Count
from lowfar.evaluation.groups.cells import Cell, has_three_classes
from lowfar.evaluation.ranking import checked_ranking
from lowfar.evaluation.spoofing.negative_kinds import THREE_CLASSES, negatives_by
from lowfar.metrics.definition import Metric
from lowfar.metrics.spoofing import VerifierRates, verifier_threshold
from lowfar.reading.options import InputOptions, Table
from lowfar.reading.read import read_trials
from lowfar.reading.trials.table import InputFile, Trials


@dataclass(frozen=True)
class Verifier:
    rates: VerifierRates
    inputs: tuple[InputFile, ...] = ()
    #: For each attack, the spoofs that it accepts, and all of them.
    attacks: Mapping[str, tuple[Count, Count]] = field(default_factory=dict)


def read_verifier(table: Table) -> Verifier:
    """From its scores on target, nontarget and spoof trials."""
    trials = read_trials([table], InputOptions(cluster="none"), three_classes=True)
    if not has_three_classes(trials):
        raise InputError(f"The --asv file {THREE_CLASSES}.")
    ranking, rows = checked_ranking(trials, 0, None), negatives_by(trials, "label")
    bona_fide = ranking.pair(ranking.pooled.positives, ranking.of_rows(rows["nontarget"]))
    cut = verifier_threshold(bona_fide)

    def accepted(spoofs: Array) -> tuple[Count, Count]:
        return ranking.of_rows(spoofs).at_or_above(cut), len(spoofs)

    counts, (fooled, spoofs) = bona_fide.counts_from(cut), accepted(rows["spoof"])
    by_attack = negatives_by(trials, "attack") if "attack" in trials.roles else {}
    return Verifier(
        VerifierRates(counts.fnr, counts.fpr, fooled / spoofs),
        trials.inputs,
        {label_key(attack): accepted(found) for attack, found in by_attack.items()},
    )


def follows_attacks(metric: Metric, verifier: Verifier | None, trials: Trials) -> bool:
    """Whether this is the verifier's t-DCF, and both tables name their attacks."""
    if not (verifier and verifier.attacks and "attack" in trials.roles):
        return False
    return metric.parameters == astuple(verifier.rates)


def for_attacks(metric: Metric, verifier: Verifier | None, trials: Trials, cell: Cell) -> Metric:
    """A t-DCF with the verifier's spoof rate on just the attacks in this cell, if known."""
    if verifier is None or not follows_attacks(metric, verifier, trials):
        return metric
    rows = cell.negative_rows(trials)
    attacks = set(map(label_key, trials.columns[trials.roles["attack"]].gather(rows).unique()))
    if not attacks or not attacks <= verifier.attacks.keys():
        return metric
    fooled, spoofs = map(sum, zip(*(verifier.attacks[attack] for attack in attacks), strict=True))
    if not fooled:
        raise UndefinedError("The t-DCF is undefined: the verifier accepts none of these spoofs.")
    rates = replace(verifier.rates, spoof_false_alarm=fooled / spoofs)
    return replace(metric, parameters=astuple(rates))
