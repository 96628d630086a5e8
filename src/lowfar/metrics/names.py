"""Typed names, such as ``tpr@0.1%`` or ``min_dcf@0.01:1:10``, to metrics."""

import re
from typing import NoReturn

from lowfar.core.errors import InputError
from lowfar.core.rates import parse_rate
from lowfar.metrics.costs import Costs
from lowfar.metrics.definition import DEFINITIONS, SHORTHANDS, Definition, Metric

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
    }.items()
    for synonym in synonyms
}


def parse_metric(name: str) -> Metric:
    """The metric that ``name`` stands for, in any letter case."""
    text = str(name).strip().casefold()
    stem, at, arguments = SHORTHANDS.get(text, text).partition("@")
    stem = re.sub(r"[\s_-]+", "_", stem.strip())
    stem = SYNONYMS.get(stem, stem)
    definition = DEFINITIONS.get(stem + at)
    if definition is None:
        _refuse(name, stem)
    if definition.takes is None:
        return Metric(name, definition)
    if definition.takes == "rate":
        return Metric(name, definition, (parse_rate(arguments, f"The rate in {name!r}"),))
    parts = arguments.split(":")
    if len(parts) not in (1, 3):
        raise InputError(f"Write {name!r} as {stem}@PRIOR or {stem}@PRIOR:CMISS:CFA.")
    costs = Costs.checked(*parts)
    return Metric(name, definition, (costs.prior, costs.miss, costs.false_alarm))


def usage(definition: Definition) -> str:
    """How a metric is typed, by example."""
    return definition.key + {None: "", "rate": "1%", "costs": "0.01"}[definition.takes]


def _refuse(name: str, stem: str) -> NoReturn:
    from difflib import get_close_matches

    spellings = {definition.name: usage(definition) for definition in DEFINITIONS.values()}
    spellings |= {shorthand: shorthand for shorthand in SHORTHANDS}
    if stem in spellings:
        need = "needs a parameter" if "@" in spellings[stem] else "takes no parameter"
        raise InputError(f"The metric {name!r} {need}. Write it like {spellings[stem]}.")
    close = get_close_matches(stem, spellings, n=1)
    hint = f" Did you mean {spellings[close[0]]}?" if close else ""
    known = ", ".join([*map(usage, DEFINITIONS.values()), *SHORTHANDS])
    raise InputError(f"There is no metric {name!r}.{hint} The metrics are: {known}.")
