"""What the reader should do next: a sentence, and a whole command that does it."""

from dataclasses import replace
from typing import NamedTuple

from lowfar.core.rates import percent
from lowfar.evaluation.results import OperatingPoint, SystemResults
from lowfar.output import follow_ups
from lowfar.output.blocks import Paragraph
from lowfar.output.call import Call
from lowfar.output.follow_ups import CHOOSING, GATES, JUDGING, STREAMING
from lowfar.output.text import numbers
from lowfar.output.view import View
from lowfar.wording.language import _, later, sentences
from lowfar.wording.source_noun import source_noun

_SAVE = later("Save the threshold, to use it on new scores.")


class Step(NamedTuple):
    sentence: str
    call: Call

    def paragraphs(self, aside: str = "") -> list[Paragraph]:
        command = Paragraph(_("Next: {command}", command=str(self.call)), is_whole=True)
        return [Paragraph(sentences(aside, self.sentence)), command]


def next_step(view: View) -> Step | None:
    plan, call = view.plan, view.origin.call
    if plan.compares or plan.layout or plan.apart or view.questions:
        return None
    if len(view.systems) > 1:
        compare = call.then("compare", *STREAMING, *GATES)
        return Step(_("To learn whether the systems really differ, compare them."), compare)
    if plan.decides:
        return _after_verdict(view, view.systems[0])
    if view.names_metrics or view.runs or view.account.gallery:
        return None
    sentence = _("To see what a threshold would do, set a cap on {@false alarms}.")
    return Step(sentence, call.then("evaluate", max_fpr="1/h" if view.account.hours else "1%"))


def _after_verdict(view: View, system: SystemResults) -> Step | None:
    point, call = system.decisive, follow_ups.whole_call(view)
    holds = point.verdict in ("pass", "provisional") and view.requirements_met
    if system.is_decision or view.runs:
        return None
    if holds and point.choice.chosen and view.plan.threshold_given:
        return _applying(view.origin.call, *view.origin.call.listed("threshold"))
    is_open = point.verdict == "insufficient" and point.cause == "interval"
    if is_open and point.usefulness != "nothing":
        return _more_trials(view, system, point)
    if call is None:
        return None
    if point.usefulness == "nothing":
        sentence = _("Check the score column, and whether any threshold would do better.")
        return Step(sentence, call.then("evaluate", *CHOOSING, *JUDGING, metrics=["auc", "eer"]))
    if point.cause == "group":
        return _after_breach(view, call, point)
    if point.verdict == "fail" and point.choice.is_held_out:
        return _after_failure(view, call, point)
    sentence = _(_SAVE)
    if point.cause == "few_sources":
        more = _("Test on more {sources} when you can.", sources=source_noun(view.source_names))
        sentence = sentences(more, sentence)
    elif not point.choice.is_held_out:
        sentence = _("Save the threshold, and then test it on other labelled trials.")
    is_wanted = holds or not point.choice.is_held_out
    saved = follow_ups.saving(view, call, point) if is_wanted else None
    return Step(sentence, saved) if saved else None


def after_choosing(call: Call) -> list[Paragraph]:
    """For ``lowfar threshold``."""
    step = (
        _applying(call, *call.outputs)
        if call.outputs
        else Step(_(_SAVE), call.into("threshold.json"))
    )
    return step.paragraphs() if step else []


def _applying(call: Call, saved: object) -> Step | None:
    """The saved file knows its own groups, filter and calibration."""
    if not (tables := call.tables or call.listed("negatives") or call.listed("positives")):
        return None
    applied = call.then("apply", *JUDGING, "by", "where", "calibration").into("review.csv")
    sentence = _("To list the trials that it {@flags}, run this on your file of new scores.")
    return Step(sentence, replace(applied, tables=(saved, *tables)))


def _after_breach(view: View, call: Call, point: OperatingPoint) -> Step | None:
    """A column that only one class has cannot pick a new trial's threshold."""
    columns, system = tuple(point.breaches[0].group), view.systems[0]
    if view.plan.threshold_by or any(x.shared for x in system.breakdowns if x.columns == columns):
        return None
    banded = {str(text).partition(":")[0]: text for text in call.listed("by")}
    by = [banded.get(column, column) for column in columns]
    sentence = _("Try a threshold of its own for each {columns}.", columns=columns)
    return Step(sentence, call.then("evaluate", "threshold", *STREAMING, threshold_by=by))


def _after_failure(view: View, call: Call, point: OperatingPoint) -> Step:
    """The validation trials would only give the same threshold again."""
    if view.validation_trials and "validation" not in call.options:
        sentence = _(
            "The validation rows are unlike the test rows. See how their scores differ, and then "
            "choose a threshold on rows like those of real use."
        )
        cut = numbers.threshold(point.choice.parts[0].threshold)
        call = call.then("evaluate", *CHOOSING, *JUDGING, threshold=cut, metrics=["fpr", "fnr"])
        return Step(sentence, call.then("evaluate", split="none", by=view.columns_of("split")[:1]))
    caps = {} if view.plan.caps else follow_ups.stated_cap(point)
    sentence = _("Choose the threshold again on these test trials, and then test it on new ones.")
    return Step(sentence, call.then("evaluate", "validation", "threshold", *GATES, **caps))


def _more_trials(view: View, system: SystemResults, point: OperatingPoint) -> Step:
    assert point.choice.cap
    cap, found = point.choice.cap, system.pooled.clustering
    at_hand: dict[str, float]
    if cap.error == "fpr" and view.account.hours:
        at_hand = {"hours": round(view.account.hours, 2)}
    elif cap.error == "fpr":
        at_hand = {"negatives": (found and found.negative_sources) or view.trials[1]}
    else:
        at_hand = {"positives": (found and found.positive_sources) or view.trials[0]}
    call = Call("plan", (), {f"max_{cap.error}": percent(cap.rate), **at_hand})
    units = source_noun(view.source_names) if view.cluster_columns else _("trials")
    return Step(_("Test on more {units}. This command says how many it takes.", units=units), call)
