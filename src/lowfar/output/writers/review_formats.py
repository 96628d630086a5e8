"""What ``review`` writes: JSON, a report or the trend's figure."""

import math
from functools import partial
from typing import Any

from lowfar.core.files import FilePath, check_extension, json_text, strict
from lowfar.core.notes import note_records
from lowfar.decisions.threshold import cap_fields
from lowfar.evaluation.reviewing.judging import ReviewResults
from lowfar.evaluation.reviewing.verdicts import Reviewed
from lowfar.output.text import reviewed
from lowfar.wording.language import _, listed

_FORMAT = 1
_FIGURE_INCHES = 4.5


def check_format(path: FilePath) -> str:
    return check_extension(path, (".html", ".json", ".pdf", ".svg", ".png"))


def content(results: ReviewResults, path: FilePath) -> bytes:
    if (extension := check_format(path)) == ".json":
        return json_text(document(results)).encode(errors="backslashreplace")
    from lowfar.output.figures.inline import inline
    from lowfar.output.figures.render import draw_alone
    from lowfar.output.figures.trend import draw_trend
    from lowfar.output.writers import html

    trends = {rate: partial(draw_trend, results, rate) for rate in ("fpr", "precision")}
    if extension != ".html":
        return draw_alone(trends["fpr"], _FIGURE_INCHES, {}).content(extension)
    return html.page(
        "review.html",
        title=_("Review report"),
        files=listed(results.days),
        found=reviewed.review_verdict(results),
        answers=list(reviewed.answers(results)),
        tables=list(reviewed.tables(results)),
        trends=[inline(draw, rate) for rate, draw in trends.items()],
    ).encode(errors="backslashreplace")


def document(results: ReviewResults) -> dict[str, Any]:
    deployed, parts = results.deployed, [results.overall, *results.groups]
    rates, points = [], []
    for part in parts:
        about = {"system": deployed.common.system, "group": part.group}
        for name, rate in part.by_name.items():
            method = None if math.isnan(rate.low) else "melded"
            quality = {"method": method, "unresolved": not reviewed.is_resolved(rate)}
            rates.append(about | {"metric": name, **vars(rate)} | quality)
        own = deployed.of(part.group) if part.group or not deployed.by else None
        chosen = {"threshold": own and own.value, "rule": (own or deployed.common).rule}
        points.append(about | cap_fields(results.cap) | chosen | _figures(part))
    reviews, audits = results.needed or (None, None)
    breaches = [{"group": found.group, **vars(found.capped)} for found in results.breaches]
    points[0] |= {"breaches": breaches, "reviews_needed": reviews, "audits_needed": audits}
    update = results.update
    record = {
        "format": _FORMAT,
        **reviewed.sizes(results.overall),
        "results": rates,
        "operating_points": points,
        "laboratory": results.laboratory,
        "days": [{"day": name} | _figures(found) for name, found in results.days.items()],
        "false_alarms_by": results.false_alarms_by,
        "update": update and {"tightened": update.groups, "detections_kept": update.kept},
        "notes": note_records(results.notes),
    }
    return dict(strict(record))


def _figures(part: Reviewed) -> dict[str, Any]:
    record: dict[str, Any] = reviewed.sizes(part) | {"verdict": part.verdict, "cause": part.cause}
    for name, rate in part.by_name.items():
        record |= {name: rate.value, f"{name}_low": rate.low, f"{name}_high": rate.high}
    return record
