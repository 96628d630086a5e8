"""Tables of chosen thresholds: how they do on the test data, and what they cost a day."""

from collections.abc import Callable, Sequence

from lowfar.core.rates import percent
from lowfar.decisions.workload import Bounded, Deployment, Workload
from lowfar.evaluation.findings import Choice, Findings, OperatingPoint, SystemFindings
from lowfar.output.blocks import Table
from lowfar.output.text import numbers, words
from lowfar.wording.language import _


def rule_name(choice: Choice) -> str:
    names = {
        "certified": _("certified"),
        "empirical": _("empirical"),
        "given": _("given"),
        "decisions": _("hard decisions"),
    }
    return (
        _("empirical, not certified") if choice.uncertified else names.get(choice.rule, choice.rule)
    )


def verdict_name(point: OperatingPoint) -> str:
    names = {"pass": _("pass"), "fail": _("FAIL"), "insufficient": _("insufficient"), None: ""}
    return names[point.verdict]


def deploys(findings: Findings) -> bool:
    """A comparison is about a threshold only if it was given one, or hard decisions."""
    settings = findings.settings
    return not settings.compares or bool(settings.given) or findings.systems[0].is_decision


def decision_tables(findings: Findings, system: SystemFindings) -> list[Table]:
    """The rates, and the cost in real use, with a column for each operating point."""
    points = system.pooled.operating_points

    lines: list[tuple[str, Callable[[OperatingPoint], str]]] = [
        (_("Rule"), lambda p: rule_name(p.choice)),
        (
            _("Threshold"),
            lambda p: "" if system.is_decision else numbers.threshold(p.choice.threshold),
        ),
        (_("{@TPR} at this threshold"), lambda p: numbers.with_interval(p.tpr, "rate")),
        (_("{@FPR} at this threshold"), lambda p: numbers.with_interval(p.fpr, "rate")),
        (_("{@False alarms}"), lambda p: words.out_of(p.counts.fp, p.counts.negatives)),
        (_("{@Misses}"), lambda p: words.out_of(p.counts.fn, p.counts.positives)),
        (_("Verdict on the cap"), verdict_name),
    ]
    rows = [[name, *map(cell, points)] for name, cell in lines]
    caps = [words.cap_name(point.choice.cap) if point.choice.cap else "" for point in points]
    rates = Table(
        caption=_("Thresholds and their rates"),
        header=[_origin(points[0].choice), *caps],
        rows=[row for row in rows if any(row[1:])],
        footnotes=_caveats(points),
    )
    loads = [point.workload for point in points if point.workload]
    if not (deployment := findings.settings.deployment) or not loads:
        return [rates]
    cost = Table(
        caption=_("In real use"),
        header=[_("In real use"), *caps],
        rows=[row for row in _workload_rows(loads) if any(row[1:])],
        footnotes=[_assumptions(deployment)],
        beside=True,
    )
    return [rates, cost]


def _origin(choice: Choice) -> str:
    return {
        "validation": _("Chosen on validation"),
        "evaluated": _("Chosen on this data"),
        "elsewhere": _("As deployed"),
    }[choice.chosen_on]


def _workload_rows(loads: Sequence[Workload]) -> list[list[str]]:
    def cells(figures: Sequence[Bounded | None], unit: str) -> list[str]:
        return [numbers.with_interval(figure, unit) if figure else "" for figure in figures]

    return [
        [_("{@Alarms that are real}"), *cells([load.deployed_precision for load in loads], "rate")],
        [_("{@Detections} a day"), *cells([load.detections_per_day for load in loads], "count")],
        [
            _("{@False alarms} a day"),
            *cells([load.false_alarms_per_day for load in loads], "count"),
        ],
        [_("{@Misses} a day"), *cells([load.misses_per_day for load in loads], "count")],
        [_("{@Reviews} a day"), *cells([load.reviews_per_day for load in loads], "count")],
    ]


def _assumptions(deployment: Deployment) -> str:
    prevalence = percent(deployment.prevalence)
    if not deployment.volume:
        return _("Where {prevalence} are positive.", prevalence=prevalence)
    return _(
        "For {volume:# trial|# trials} a day, of which {prevalence} are positive.",
        volume=numbers.count(deployment.volume),
        prevalence=prevalence,
    )


def _caveats(points: Sequence[OperatingPoint]) -> list[str]:
    lines = []
    for choice in (point.choice for point in points):
        if choice.cap and choice.uncertified and choice.sources_needed:
            lines.append(
                _(
                    "Certifying {cap} takes {needed:# independent source|# independent sources}; "
                    "the data has {available:,}.",
                    cap=words.cap_name(choice.cap),
                    needed=choice.sources_needed,
                    available=choice.sources_available,
                )
            )
        elif choice.uncertified:
            lines.append(_("Weighted trials, and caps of 0 or 100%, cannot be certified."))
    if any(point.choice.chosen_on == "evaluated" for point in points):
        lines.append(
            _(
                "A threshold chosen on the evaluated data looks better than it is, and gets no "
                "pass. Give --validation or a split column."
            )
        )
    return list(dict.fromkeys(lines))
