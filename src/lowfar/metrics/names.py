"""Typed names, such as ``tpr@0.1%`` or ``min_dcf@0.01:1:10``, to metrics."""

import re
from dataclasses import astuple
from typing import NoReturn

from lowfar.core.errors import InputError
from lowfar.metrics.definition import DEFINITIONS, SHORTHANDS, Definition, Metric
from lowfar.metrics.spoofing import VerifierRates

SYNONYMS = {
    synonym: name
    for name, synonyms in {
        "fpr": ("far", "fmr", "false_alarm_rate", "虚警率", "误报率"),
        "fnr": ("frr", "fnmr", "miss_rate", "漏检率", "漏报率"),
        "tpr": ("recall", "sensitivity", "detection_rate", "tar", "检测率"),
        "tnr": ("specificity",),
        "tp": ("ta",),
        "fp": ("fa",),
        "fn": ("fr",),
        "tn": ("tr",),
        "eer": ("等错误率",),
        "auc": ("roc_auc", "auroc"),
        "ap": ("average_precision",),
        "pe": ("p_e",),
        "min_dcf": ("mindcf",),
        "act_dcf": ("actdcf",),
        "min_cllr": ("mincllr",),
    }.items()
    for synonym in synonyms
}


def parse_metric(name: str, verifier: VerifierRates | None = None) -> Metric:
    """The metric that ``name`` stands for, in any letter case. ``verifier`` completes a t-DCF."""
    stem, at, arguments = str(name).casefold().partition("@")
    stem = re.sub(r"[\s_-]+", "_", stem.strip())
    stem = SYNONYMS.get(stem, stem)
    stem = re.sub(r"^(min_?)?t_?dcf", "min_tdcf", stem)
    if not at and verifier and stem.startswith("min_tdcf"):
        at, arguments = "@", ":".join(map(repr, astuple(verifier)))
    elif not at:
        stem, at, arguments = SHORTHANDS.get(stem, stem).partition("@")
    definition = DEFINITIONS.get(stem + at)
    if definition is None:
        _refuse(name, stem)
    takes = definition.takes
    if takes is None:
        return Metric(name, definition)
    typed = arguments.split(":")
    if len(typed) not in takes.counts:
        raise InputError(f"In {name!r}, write {takes.form} after the @, like {usage(definition)}.")
    try:
        return Metric(name, definition, takes.parse(*typed))
    except InputError as error:
        raise InputError(f"In the metric {name!r}: {error}") from None


def usage(definition: Definition) -> str:
    """How a metric is typed, by example."""
    return definition.key + (definition.takes.example if definition.takes else "")


def _refuse(name: str, stem: str) -> NoReturn:
    from difflib import get_close_matches

    spellings = {definition.name: usage(definition) for definition in DEFINITIONS.values()}
    spellings |= {shorthand: shorthand for shorthand in SHORTHANDS}
    if stem.startswith("min_tdcf") and stem not in spellings:
        raise InputError(
            f"The metric {name!r} has two definitions. Write min_tdcf_2019 or min_tdcf_2021."
        )
    if stem.startswith("min_tdcf"):
        raise InputError(
            f"The metric {name!r} needs the speaker verifier that it protects. Give that "
            f"verifier's scores with --asv FILE, or its error rates as in {stem}@MISS:FA:SPOOF_FA."
        )
    if stem in spellings:
        need = "needs a parameter" if "@" in spellings[stem] else "takes no parameter"
        raise InputError(f"The metric {name!r} {need}. Write it like {spellings[stem]}.")
    close = get_close_matches(stem, spellings, n=1)
    hint = f" Did you mean {spellings[close[0]]}?" if close else ""
    known = ", ".join([*map(usage, DEFINITIONS.values()), *SHORTHANDS])
    raise InputError(f"There is no metric {name!r}.{hint} The metrics are: {known}.")
