"""Typed names, such as ``tpr@0.1%``, ``TAR@FAR=1e-3`` or ``min_dcf@0.01:1:10``, to metrics."""

import re
import unicodedata
from collections.abc import Mapping
from decimal import Decimal
from functools import cache
from itertools import product
from typing import NoReturn

from lowfar.core.errors import InputError, must_be
from lowfar.core.rates import parse_rate
from lowfar.metrics.definition import DEFINITIONS, SHORTHANDS, Definition, Metric
from lowfar.metrics.spoofing import VERIFIER
from lowfar.metrics.synonyms import SYNONYMS
from lowfar.wording.language import Phrase, _, language
from lowfar.wording.reader import LANGUAGES

#: The rate that is held, named before its value (``far=1%``) or after it (``1%fpr``).
_NAMED_RATE = re.compile(r"([^\W\d]+)\s*(?:<=|>=|[=≤≥])(.+)|(.*[\d%‰])\s*([^\W\d]{3,})")
_METRIC = Phrase("The metric")


def parse_metric(name: str, meanings: Mapping[str, str] | None = None) -> Metric:
    """The metric that ``name`` stands for, in any letter case.

    ``meanings`` says what bare names stand for under a protocol, which may fix their parameters.
    """
    typed = unicodedata.normalize("NFKC", str(name)).casefold()
    stem, at, arguments = re.sub(r"^rank[\s_-]*(?=\d+$)", "rank@", typed).partition("@")
    stem = _stem(stem)
    if not at:
        stem, at, arguments = (SHORTHANDS | dict(meanings or {})).get(stem, stem).partition("@")
    definition = DEFINITIONS.get(stem + at)
    if definition is None:
        definition, arguments = _by_title(typed) or _refuse(name, stem)
    return Metric(name, definition, _parameters(name, definition, arguments.strip()))


def usage(definition: Definition) -> str:
    """How a metric is typed, by example."""
    return definition.key + (definition.takes.example if definition.takes else "")


def _squeezed(text: str) -> str:
    """Spaces, hyphens and underscores never tell two names apart."""
    return re.sub(r"[\s_-]+", "", text)


def _stem(typed: str) -> str:
    squeezed = _squeezed(typed)
    names = [*(definition.name for definition in DEFINITIONS.values()), *SHORTHANDS, *SYNONYMS]
    stem = next((name for name in names if name.replace("_", "") == squeezed), squeezed)
    return SYNONYMS.get(stem, stem)


def _parameters(name: str, definition: Definition, arguments: str) -> tuple[float, ...]:
    takes = definition.takes
    if takes is None:
        return ()
    named = _NAMED_RATE.fullmatch(arguments)
    held, value = (_stem(named[1] or named[4]), named[2] or named[3]) if named else ("", arguments)
    holds_that_rate = (
        not held
        or (definition.caps_fpr and held in ("fpr", "apcer", "fpir"))
        or (definition.floors_tpr and held in ("tpr", "fnr"))
    )
    if len(value.split(":")) not in takes.counts or not holds_that_rate:
        template = "written as {form}, like {--metric:{example}}"
        form, example = definition.key + takes.form, usage(definition)
        raise must_be("bad_metric_form", _METRIC, template, name, form=form, example=example)
    try:
        if held == "fnr":
            return (float(1 - Decimal(repr(parse_rate(value, held.upper())))),)
        return takes.parse(*value.split(":"))
    except InputError as error:
        template = "The metric {metric!r} cannot be read. {reason}"
        raise InputError(error.code, template, metric=name, reason=error) from None


def _by_title(typed: str) -> tuple[Definition, str] | None:
    """A metric as the output calls it, in any language, and the parameters in that title."""
    for definition, title in _titles():
        if found := title.fullmatch("".join(typed.split())):
            return definition, "".join(found.groups())
    return None


@cache
def _titles() -> list[tuple[Definition, re.Pattern[str]]]:
    titles = []
    for code, field in product(LANGUAGES, ("general", "verification")):
        with language(code, field):
            for definition in DEFINITIONS.values():
                title = unicodedata.normalize("NFKC", _(definition.title, "\0")).casefold()
                pattern = re.escape("".join(title.split())).replace("\0", "([-+.:e0-9%‰]+)")
                titles.append((definition, re.compile(pattern)))
    return titles


def _refuse(name: str, stem: str) -> NoReturn:
    spellings = {definition.name: usage(definition) for definition in DEFINITIONS.values()}
    spellings |= {shorthand: shorthand for shorthand in SHORTHANDS}
    if stem == "min_tdcf":
        raise InputError(
            "which_tdcf",
            "The t-DCF has two definitions. Ask for {--metric:min_tdcf_2019} or "
            "{--metric:min_tdcf_2021}.",
        )
    with_parameters = DEFINITIONS.get(stem + "@")
    if with_parameters and with_parameters.takes is VERIFIER:
        raise InputError(
            "needs_verifier",
            "The metric {metric!r} needs the speaker verifier that it protects. Give that "
            "verifier's scores with {--asv}, or its error rates as in {stem}@MISS:FA:SPOOF_FA.",
            metric=name,
            stem=stem,
        )
    if stem in spellings:
        template = "written like {--metric:{example}}"
        raise must_be("bad_metric_form", _METRIC, template, name, example=spellings[stem])
    # A name that looks alike is no help: fpr95 is not fpr.
    raise InputError(
        "unknown_metric",
        "There is no metric {metric!r}. The metrics are: {known}.",
        metric=name,
        known=[*map(usage, DEFINITIONS.values()), *SHORTHANDS],
    )
