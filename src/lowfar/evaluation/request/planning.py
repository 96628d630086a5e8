"""What the settings come to on these trials. It is decided here, and never again."""

from dataclasses import replace

from lowfar.core.errors import InputError
from lowfar.evaluation.groups.grouping import group_trials
from lowfar.evaluation.groups.layout import SYSTEM
from lowfar.evaluation.groups.threshold_cells import refuse_shared_class
from lowfar.evaluation.request.settings import Settings
from lowfar.options.declaration import several_tables
from lowfar.reading.trials.table import Trials


def planned(settings: Settings, trials: Trials) -> Settings:
    """With every column under its name in the table, and all that depends on what was read."""
    # A column that was laid out may turn out to hold the systems.
    names = {x: name if name in trials.columns else SYSTEM for x, name in trials.kept.items()}
    threshold_by = tuple(map(trials.name_of, settings.threshold_by))
    decides = _decides(settings, trials)
    apart = (trials.roles["test_set"],) if "test_set" in trials.roles else ()
    # Whoever asks for certain figures, and no threshold, has not asked where one fails.
    is_particular = settings.metrics or settings.by or settings.compares or not settings.intervals
    may_search = settings.searches and not trials.questions
    may_audit = decides and not (settings.layout or settings.compares)
    # A laid-out table of several systems of one kind tests them, as a comparison does.
    has_peers = len(trials.systems) > 1 and len({x.is_decision for x in trials.systems}) == 1
    intervals = settings.intervals and not trials.questions
    marks_leads = has_peers and intervals and bool(settings.layout) and trials.strata is None
    plan = replace(
        settings,
        intervals=intervals,
        tests=settings.compares or marks_leads,
        questions=trials.questions,
        apart=apart,
        by=tuple(dict.fromkeys(names[x] for x in settings.by if names[x] in trials.columns)),
        bands={names[column]: edges for column, edges in settings.bands.items()},
        layout=settings.layout and settings.layout.named(names),
        audits=may_audit and bool(settings.audits or settings.attributes),
        searches=may_search and (decides or not is_particular),
        decides=decides,
        threshold_given=settings.given is not None,
        threshold_by=threshold_by or (_own_scales(settings, trials, apart) if decides else ()),
    )
    if plan.threshold_by and not plan.given:
        used = trials.validation or trials
        refuse_shared_class(group_trials(used, list(map(used.name_of, plan.threshold_by))))
    possible_margins = dict(plan.margin_places()) if plan.layout else {}
    if not all(margin in possible_margins for margin in plan.margins):
        raise InputError(
            "margins_without_groups",
            "{--margins} sums up the groups of a table, so give {--rows} or {--columns} a "
            "condition. Separate test sets have a mean and a worst, but are never pooled.",
        )
    if settings.audits and (apart or not (plan.audits and plan.by)):
        raise InputError(
            "disparity_needs_groups",
            "GARBE and the fairness discrepancy compare groups at one threshold, on one test set. "
            "Use lowfar evaluate with {--by}, and with {--threshold} or a cap such as "
            "{--max-fpr:1%}. They have no place in {--rows} or {--columns}.",
        )
    return plan


def _decides(settings: Settings, trials: Trials) -> bool:
    hard = [system.is_decision for system in trials.systems]
    is_asked = settings.chooses or settings.deployments or settings.options.outcomes
    # Beside hard decisions, scores are cut only to give a metric that needs it.
    is_needed = any(hard) and any(x.definition.of_decisions for x in settings.named_metrics)
    return bool(is_asked or is_needed or settings.given or trials.validation or all(hard))


def _own_scales(settings: Settings, trials: Trials, apart: tuple[str, ...]) -> tuple[str, ...]:
    """Systems or runs that are shown as groups each have their own scale, and so threshold."""
    has_decisions = any(system.is_decision for system in trials.systems)
    if settings.given or has_decisions or len(several_tables(settings.options.key)) > 1:
        return ()
    return tuple(x for x in apart if x in trials.by and x in (trials.validation or trials).columns)
