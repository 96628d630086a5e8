"""Claimed false-alarm rates beside the measured ones."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

from lowfar.core.rates import percent
from lowfar.evaluation.results import Breakdown, ClaimedLevel, Row, SystemResults
from lowfar.output.blocks import Paragraph, Table
from lowfar.output.tables import entries
from lowfar.output.text import numbers, words
from lowfar.output.text.verdict import Verdict
from lowfar.output.view import View
from lowfar.wording.language import _

#: The short output has no room for more.
_FEW_GROUPS = 40


def validity_findings(view: View) -> Iterator[Paragraph]:
    """A sentence for each system and test set whose scores claim a rate."""
    for whole in view.wholes:
        if claim := claim_verdict(whole.pooled):
            named = _("{names}: {finding}", names=whole.name, finding=claim.headline)
            yield Paragraph(named if len(view.wholes) > 1 else claim.headline, tone=claim.tone)


def validity_tables(system: SystemResults, *, full: bool) -> Iterator[Table]:
    if system.pooled.validity:
        yield _levels_table(system, full=full)
        for found in system.breakdowns:
            yield from (
                _by_group(found, system.pooled) if full or len(found.rows) <= _FEW_GROUPS else ()
            )


def claim_verdict(row: Row) -> Verdict | None:
    if not row.validity:
        return None
    tested = [found for found in row.validity if found.verdict == "consistent"]
    if worst := _worst_failure(row):
        template = "The claimed {@FPR} does not hold. Where {level} is claimed, {rate} is measured."
        text = _(template, level=_level(worst), rate=numbers.entry(worst.fpr))
    elif tested:
        template = (
            "The claimed {@FPR} is consistent with these negatives down to {level}. Lower levels "
            "are untested."
        )
        text = _(template, level=_level(tested[-1]))
    else:
        text = _("The claimed {@FPR} is untested: too few negatives are known to be independent.")
    return Verdict("fail" if worst else "plain", _("Claimed {@FPR}"), text)


def _worst_failure(row: Row) -> ClaimedLevel | None:
    """The greatest excess, at a whole power of ten if one fails."""
    failed = (found for found in row.validity if found.verdict == "fail")
    return max(failed, key=lambda x: (_is_whole(x), x.fpr.value / x.level), default=None)


def _is_whole(found: ClaimedLevel) -> bool:
    return math.log10(found.level).is_integer()


def _level(found: ClaimedLevel) -> str:
    return percent(float(f"{found.level:.3g}"))


def _levels_table(system: SystemResults, *, full: bool) -> Table:
    row = system.pooled
    verdicts = {"fail": _("fails"), "consistent": _("consistent"), "untested": _("untested")}
    shown = [x for x in row.validity if full or _is_whole(x) or x is _worst_failure(row)]
    sign = "≤" if system.higher_means == "negative" else "≥"
    lines = []
    for found in shown:
        cells: entries.Cells = {
            _("Threshold"): f"{sign} {numbers.threshold(found.threshold)}",
            _("Measured {@FPR}"): numbers.entry(found.fpr),
            _("Verdict"): verdicts[found.verdict],
            _("{@TPR}"): numbers.entry(found.tpr) if found.tpr else "",
        }
        lines.append(([_level(found)], cells))
    caption = _("Claimed and measured {@false alarms}")
    table = entries.table_of([_("Claimed {@FPR}")], lines, caption=caption)
    return table.with_footnotes(why_unrefuted(shown))


def why_unrefuted(levels: Sequence[ClaimedLevel]) -> str:
    if all(x.verdict == "fail" or not x.fpr.low > x.level for x in levels):
        return ""
    return _(
        "An interval lies above its claim without refuting it, since among so many levels that can "
        "happen by chance. Test on more negatives before you rely on it."
    )


def _by_group(found: Breakdown, pooled: Row) -> Iterator[Table]:
    """A group's FPR is shown only if it has negatives of its own."""

    def cells(rate: str, row: Row) -> entries.Cells:
        rates = {_level(x): getattr(x, rate) for x in row.validity if _is_whole(x)}
        shown = {level: numbers.rate(x.value) for level, x in rates.items() if x}
        return shown | {_("Claimed {@FPR}"): _("fails") if _worst_failure(row) else ""}

    titles = {"tpr": _("{@TPR} at each claimed {@FPR}")} if pooled.positives else {}
    if any(row.negatives != pooled.negatives for row in found.rows):
        titles["fpr"] = _("Measured {@FPR} at each claimed one")
    for rate, title in titles.items():
        lines = entries.group_lines(found.rows, found.columns, partial(cells, rate))
        yield entries.table_of(found.columns, lines, title=words.by_title(title, found.columns))
