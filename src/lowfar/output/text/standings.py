"""Which of several systems leads, and whether that is more than chance."""

from collections import defaultdict
from typing import TypeAlias

from lowfar.output.text import words
from lowfar.output.text.verdict import Verdict
from lowfar.output.view import View
from lowfar.wording.language import _, sentences

#: The metrics that each leader has: the names of those that tie, and whether it is significant.
_Wins: TypeAlias = dict[tuple[tuple[str, ...], bool], list[str]]


def standings(view: View) -> Verdict:
    if view.plan.compares:
        return _tested(view, _wins(view))
    if view.plan.apart:
        headline = _("Each test set is scored alone, and none is pooled with another.")
        return Verdict("plain", _("Test sets"), headline)
    title, wins = view.headline.title, _wins(view)
    first = next((names for (names, _sure), titles in wins.items() if title in titles), None)
    if first is None or view.headline.definition.of_decisions:
        headline = _("{count:# system|# systems}, side by side.", count=len(view.systems))
        return Verdict("plain", _("Not ranked"), headline)
    others = [_lead(names, titles) for (names, _sure), titles in wins.items() if names != first]
    if view.comparisons:  # Those of a laid-out table's cells, which the table marks.
        return Verdict("plain", _("Overall"), _lead(first, [title]), sentences(*others))
    untested = _("The differences have not been tested; lowfar compare does that.")
    return Verdict("plain", _("Not tested"), _lead(first, [title]), sentences(*others, untested))


def _wins(view: View) -> _Wins:
    """The significant ones first, and then the leader with the most."""
    wins = defaultdict(list)
    for metric in view.metrics:
        leads = [view.leaders.among(rows, metric) for rows in view.totals]
        for lead in filter(None, dict.fromkeys(leads)):
            names = tuple(view.systems[at].name for at in lead.systems)
            own = (rows[0].group for rows, x in zip(view.totals, leads, strict=True) if x == lead)
            test_sets = map(words.values_name, own if len(set(leads)) > 1 else ())
            wins[names, lead.significant].append(words.remarked(metric.title, *test_sets))
    return dict(sorted(wins.items(), key=lambda win: (not win[0][1], -len(win[1]))))


def _tested(view: View, wins: _Wins) -> Verdict:
    if not any(is_sure for _names, is_sure in wins):
        template = "No system is significantly better than every other on any metric."
        leads = (_lead(names, titles) for (names, _sure), titles in wins.items())
        return Verdict("insufficient", _("Not significant"), _(template), sentences(*leads))
    said, sole = [], {win: titles for win, titles in wins.items() if len(win[0]) == 1}
    for (names, is_sure), titles in sole.items():
        template = "{system} leads on {metrics}, but not significantly."
        if is_sure:
            template = "{system} is significantly better on {metrics}."
        said.append(_(template, system=names, metrics=titles))
    if len({names for names, _sure in sole}) > 1:
        disagree = _("The results disagree." if view.plan.apart else "The metrics disagree.")
        return Verdict("insufficient", _("No one winner"), disagree, sentences(*said))
    return Verdict("pass", _("Significant"), said[0], sentences(*said[1:]))


def _lead(names: tuple[str, ...], titles: list[str]) -> str:
    if len(names) > 1:
        return _("{names} tie for the lead on {metrics}.", names=names, metrics=titles)
    return _("{names} leads on {metrics}.", names=names, metrics=titles)
