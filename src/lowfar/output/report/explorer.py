"""The threshold slider. Its stops and their counts come from here; the page only scales them."""

from typing import Any

from lowfar.core.files import strict
from lowfar.core.rates import percent
from lowfar.evaluation.curves.curve import Curve
from lowfar.evaluation.results import SystemResults
from lowfar.output.call import Call
from lowfar.output.figures.inline import Inline
from lowfar.output.follow_ups import listing, saving, saving_value
from lowfar.output.text import numbers
from lowfar.output.view import View
from lowfar.wording.language import _

_EXAMPLE_PREVALENCE, _EXAMPLE_VOLUME = "1", "10000"


def explorer(view: View, curve: Curve, chart: Inline | None, call: Call | None) -> dict[str, Any]:
    """Its ``data`` is for the script. The prevalence is in percent."""
    assert curve.system
    system, counts = curve.system, [point.counts for point in curve.stops]
    at = counts.index(system.deployed.counts)
    tprs, fprs = [one.tpr for one in counts], [one.fpr for one in counts]
    # Over runs, these are means of rates, which differ a little from the rates of mean counts.
    tprs[at], fprs[at] = system.deployed.tpr.value, system.deployed.fpr.value
    places = chart.positions(fprs, tprs) if chart else [None] * len(counts)
    # Thresholds are text, because a script would round large integers.
    stops = []
    for stop, tpr, fpr, place in zip(curve.stops, tprs, fprs, places, strict=True):
        cut = numbers.threshold(stop.threshold)
        stops.append({"threshold": cut, **vars(stop.counts), "tpr": tpr, "fpr": fpr, "at": place})
    data = {
        "stops": stops,
        "steps": [
            [numbers.threshold(point.threshold), point.counts.tp, point.counts.fp, int(skips)]
            for point, skips in curve.steps
        ],
        "is_reversed": system.higher_means == "negative",
        "hours": curve.hours,
        "commands": call and _commands(view, system, call, slides=len(stops) > 1),
    }
    given = view.plan.deployment
    volume = given.volume if given else None
    return {
        "title": view.means or _("On this data, in weights" if view.weighted else "On this data"),
        "data": strict(data),
        "deployed": at,
        "prevalence": percent(given.prevalence)[:-1] if given else _EXAMPLE_PREVALENCE,
        "volume": f"{volume:.15g}" if volume else _EXAMPLE_VOLUME,
        "examples": [x for x, known in (("prevalence", given), ("volume", volume)) if not known],
    }


def _commands(view: View, system: SystemResults, call: Call, *, slides: bool) -> dict[str, Any]:
    """The script fills in each ``@name@``."""
    found: dict[str, Any] = {"listing": list(map(str, listing(view, call, slides=slides)))}
    if not (system.is_decision or view.runs) and (saved := saving(view, call, system.deployed)):
        found["saving"] = str(saved)
        found["saving_value"] = str(saving_value(view, call, system.deployed, "@threshold@"))
    return found
