"""``review --update``: each threshold that the reviews found above its cap, tightened."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from lowfar.core.direction import orient
from lowfar.core.errors import InputError
from lowfar.core.rates import is_resolved
from lowfar.decisions.deployed import DeployedThreshold, group_name
from lowfar.decisions.threshold import Threshold
from lowfar.decisions.tightening import FalseAlarm, tightened
from lowfar.evaluation.reviewing.days import FilledDay, Listed, by_group
from lowfar.evaluation.reviewing.verdicts import Judge


@dataclass(frozen=True)
class Update:
    deployed: DeployedThreshold
    #: The groups whose thresholds were tightened. One threshold for all has an empty group.
    groups: list[dict[str, Any]]
    #: The confirmed detections that it still flags.
    kept: int


def updated(deployed: DeployedThreshold, days: Sequence[FilledDay], judge: Judge) -> Update:
    """No threshold is ever loosened. Days before the false alarms rose would hide the rise."""
    if (cap := judge.cap) is None or cap.error != "fpr":
        raise InputError(
            "update_needs_cap",
            "{--update} tightens a threshold to a cap on {@false alarms}. Give {--max-fpr}.",
        )
    thresholds = {
        key: own if own.cap == cap else replace(own.without_promise(), cap=cap)
        for key, own in deployed.thresholds.items()
    }
    if not (grouped := by_group(days, len(deployed.by))):
        raise _too_few_reviews(judge, {})
    changed, kept = [], 0
    for values, every_day in grouped.items():
        lists = every_day[judge.last_rise([listed.reviews for listed in every_day]) :]
        group = dict(zip(deployed.by, values, strict=True))
        key = deployed.key_of(group)
        found, old = judge([listed.reviews for listed in lists], group), thresholds[key]
        rows = pl.concat(listed.rows for listed in lists).filter("flagged")
        if found.verdict == "insufficient" and found.flagged.open and np.isnan(found.capped.value):
            raise _too_few_reviews(judge, group)
        # One false alarm puts a small group above any cap, and must not hold up the others.
        is_small = group and not is_resolved(cap.rate, found.capped_trials)
        if not is_small and (found.verdict == "fail" or found.capped.value > cap.rate):
            alarms = [alarm for listed in lists for alarm in _false_alarms(listed, old)]
            scores = orient(rows["score"].to_numpy(), old.higher_means)
            new = tightened(old, alarms, scores, found.least_negatives, judge.confidence)
            if new is None:
                raise _too_few_reviews(judge, group)
            thresholds[key] = new
            changed += [] if new is old else [group]
        real = pl.concat(listed.rows for listed in every_day).filter("flagged", "real")
        kept += int(thresholds[key].apply(real["score"].to_numpy()).sum())
    return Update(replace(deployed, thresholds=thresholds), changed, kept)


def _too_few_reviews(judge: Judge, group: dict[str, Any]) -> InputError:
    return InputError(
        "too_few_reviews",
        "The reviews are too few to show which threshold keeps {cap}{group}. Give finished lists "
        "with none of their rows deleted, or longer ones, or those of more days.",
        cap=judge.cap,
        group=f" ({group_name(group)})" if group else "",
    )


def _false_alarms(listed: Listed, old: Threshold) -> Iterator[FalseAlarm]:
    """Every row that is not known to be real counts as false."""
    counts, rows = listed.counts, listed.rows.filter("flagged")
    weight = counts.flagged / counts.drawn if counts.drawn else 1
    scores = orient(rows["score"].to_numpy(), old.higher_means)
    sides = [str(at) for at in range(len(old.clusters))]
    for score, (is_real, *sources) in zip(scores, rows["real", *sides].rows(), strict=True):
        if not is_real:
            yield FalseAlarm(score, weight, tuple(x for x in sources if x is not None))
    if unknown := counts.listed - len(rows) if counts.drawn else counts.flagged:
        yield FalseAlarm(np.inf, weight, rows=unknown)
    if cut_off := counts.drawn - counts.listed:
        yield FalseAlarm(scores.min(initial=np.inf), weight, rows=cut_off)
