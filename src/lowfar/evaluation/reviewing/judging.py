"""A saved threshold and its filled lists in; rates, a verdict and the trend out."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from lowfar.core.confusion import Confusion
from lowfar.core.errors import InputError
from lowfar.core.hourly import as_counted, cap_not_hourly
from lowfar.core.notes import Note
from lowfar.core.rates import HourlyRate, parse_rate, percent
from lowfar.decisions.deployed import DeployedThreshold
from lowfar.decisions.melded import Method
from lowfar.decisions.threshold import Cap
from lowfar.evaluation.applying.list_codes import COLUMN, VERDICT
from lowfar.evaluation.reviewing.days import FilledDay, by_group, distinct_days
from lowfar.evaluation.reviewing.filled_lists import ListReader
from lowfar.evaluation.reviewing.updating import Update, updated
from lowfar.evaluation.reviewing.verdict_words import VerdictWords
from lowfar.evaluation.reviewing.verdicts import Judge, Reviewed
from lowfar.inference.binomial import parse_confidence
from lowfar.options.declaration import Table, several
from lowfar.options.deploying import ReviewOptions
from lowfar.reading.formats.cells import name_key
from lowfar.reading.formats.lazy_table import Hints
from lowfar.wording.language import Flag

_WORST_VALUES = 10


@dataclass(frozen=True, kw_only=True, repr=False)
class ReviewResults:
    deployed: DeployedThreshold
    cap: Cap | None
    method: Method
    overall: Reviewed
    #: By name, in the order given.
    days: dict[str, Reviewed]
    #: Those that ``apply`` counted, with the most false alarms first.
    groups: list[Reviewed]
    #: Those of them that surely break the cap, allowing for their number.
    breaches: list[Reviewed]
    #: Where only the latest days surely break it: the first of them, and their figures.
    since: tuple[str, Reviewed] | None
    #: Values of a list's own columns: the ``group``, its ``reviewed`` alarms and ``false_alarms``.
    false_alarms_by: list[dict[str, Any]]
    #: The further reviews and audits that would settle an open verdict, if any would.
    needed: tuple[int, int] | None
    update: Update | None
    notes: tuple[Note, ...]

    @property
    def laboratory(self) -> dict[str, float]:
        """The same rates where the threshold was chosen. NaN where they were not measured."""
        each = [vars(own.counts) for own in self.deployed.thresholds.values()]
        counts = Confusion(**{name: sum(own[name] for own in each) for name in each[0]})
        both = counts.positives and counts.negatives
        precision = counts.precision if both else math.nan
        share = counts.positives / (counts.positives + counts.negatives) if both else math.nan
        fpr = as_counted(counts.fpr, self.deployed.common.windows_an_hour)
        return {"fpr": fpr, "precision": precision, "prevalence": share, "tpr": counts.tpr}


def judge_reviews(
    deployed: DeployedThreshold, tables: Sequence[Table], options: ReviewOptions
) -> ReviewResults:
    cap, windows = deployed.common.cap, deployed.common.windows_an_hour
    if options.max_fpr is not None:
        cap = _asked_cap(options.max_fpr, windows)
    prevalence = parse_rate(options.prevalence, Flag("--prevalence"))
    judge = Judge(prevalence, parse_confidence(options.confidence), options.seed, cap, windows)
    asked = [str(column) for column in several(options.by)]
    columns = list(dict.fromkeys([*deployed.common.clusters, *asked]))
    words = VerdictWords.of(deployed.common, options.positive, options.negative)
    names = frozenset(map(name_key, (VERDICT, COLUMN)))
    hints = Hints(names=names, encoding=options.encoding, sheet=options.sheet, review_list=True)
    days = distinct_days(ListReader(words, columns, hints).days(tables))
    rows = _checked_rows(days, deployed, {name: str(columns.index(name)) for name in asked})

    each_day = [listed.reviews for listed in by_group(days, 0)[()]]
    overall, by = judge(each_day, {}), days[0].day.by
    groups, breaches = [], []
    for key, lists in (grouped := by_group(days, len(by)) if by else {}).items():
        reviews = [listed.reviews for listed in lists]
        groups.append(found := judge(reviews, dict(zip(by, key, strict=True))))
        if found.verdict == "fail" and judge.is_breach(reviews, len(grouped)):
            breaches.append(found)
    if breaches and overall.verdict != "fail":
        overall = replace(overall, verdict="fail", cause="group")
    start, since = judge.last_rise(each_day), None
    if start and overall.verdict != "fail" and judge.is_breach(each_day[start:], len(days)):
        since = days[start].name, judge(each_day[start:], {})
        overall = replace(overall, verdict="fail", cause="latest_days")
    counted = {name: str(columns.index(name)) for name in asked or columns[:1]}
    return ReviewResults(
        deployed=deployed,
        cap=cap,
        method=judge,
        overall=overall,
        days={day.name: judge([own], {}) for day, own in zip(days, each_day, strict=True)},
        groups=sorted(groups, key=lambda found: -found.flagged.false),
        breaches=sorted(breaches, key=lambda found: -found.capped.low),
        since=since,
        false_alarms_by=_false_alarms_by(rows, counted) if counted else [],
        needed=judge.needed(overall) if overall.verdict == "insufficient" else None,
        update=None if options.update is None else updated(deployed, days, judge),
        notes=tuple(_notes(days, overall, prevalence, has_groups=bool(groups))),
    )


def _asked_cap(asked: float | str, windows_an_hour: float | None) -> Cap:
    if not windows_an_hour:
        return Cap("fpr", parse_rate(asked, Flag("--max-fpr")))
    if not isinstance(rate := Cap.checked("fpr", asked).rate, HourlyRate):
        raise cap_not_hourly()
    return Cap("fpr", HourlyRate(min(rate.per_hour / windows_an_hour, 1), rate.per_hour))


def _checked_rows(
    days: Sequence[FilledDay], deployed: DeployedThreshold, asked: dict[str, str]
) -> pl.DataFrame:
    if others := [day.name for day in days if day.day.threshold != deployed.fingerprint]:
        raise InputError(
            "list_of_other_threshold",
            "Another threshold made {lists!r}. Review each list with the saved file that made it.",
            lists=others,
        )
    rows = pl.concat(day.rows for day in days) if days else None
    if rows is None or (len(rows) and not rows["real"].count()):
        raise InputError(
            "no_verdicts",
            "There are no verdicts. After the saved threshold, give lists whose column 'verdict' "
            "is filled in.",
        )
    if absent := [name for name, at in asked.items() if len(rows) and not rows[at].count()]:
        raise InputError(
            "no_such_list_column", "The lists have no column {name!r} for {--by}.", name=absent[0]
        )
    return rows


def _false_alarms_by(rows: pl.DataFrame, columns: dict[str, str]) -> list[dict[str, Any]]:
    """A list cannot say how many trials had each value, so these are counts and not rates."""
    is_named = pl.any_horizontal(pl.col(columns.values()).is_not_null())
    group = pl.struct(pl.col(at).alias(name) for name, at in columns.items())
    reviewed = rows.filter("flagged", is_named, pl.col("real").is_not_null())
    counts = reviewed.group_by(group=group).agg(
        reviewed=pl.len(), false_alarms=(~pl.col("real")).sum()
    )
    worst = counts.sort("false_alarms", "group", descending=[True, False]).head(_WORST_VALUES)
    return worst.filter(pl.col("false_alarms") > 0).to_dicts()


def _notes(
    days: Sequence[FilledDay], overall: Reviewed, prevalence: float, *, has_groups: bool
) -> Iterator[Note]:
    for day in days:
        yield from day.notes()
    if count := overall.flagged.open + overall.others.open:
        template = (
            "{count:# trial has|# trials have} no verdict. Those are no random sample, so one end "
            "of each range takes them all for real, and the other for false."
        )
        yield Note("rows_open", template, {"count": count})
    found = overall.by_name["precision"].low * overall.flagged.size / overall.trials
    if overall.assumes_prevalence and found > prevalence:
        template = (
            "Over {share} of the trials are real positives, so the number of negatives is unknown. "
            "Give {--prevalence} with the most to expect, or make the lists with {--audit}."
        )
        yield Note("many_positives", template, {"share": percent(prevalence)})
    if not has_groups and any(day.day.by for day in days):
        yield Note(
            "groups_unknown",
            "There are no figures for groups: the lists were not all made with the same {--by}, or "
            "too many of their rows were deleted.",
        )
