"""Templates to HTML. Every value is escaped, and its control characters shown."""

import base64
import hashlib
import re
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from lowfar.output.blocks import Heading, Paragraph, shortened, visible

_TEMPLATES = Path(__file__).parents[1] / "templates"
_LONGEST_CELL = 160


def _as_text(value: object) -> object:
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _value_and_interval(cell: str) -> tuple[str, str, str]:
    """``31% (24–38%)*`` in three parts, so that the interval can be set smaller."""
    found = re.fullmatch(r"(\S+) \((-?\d[^()]*)\)(.*)", cell)
    return (found[1], found[2], found[3]) if found else (cell, "", "")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        finalize=_as_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["parts"] = _value_and_interval
    environment.filters["short"] = lambda text: shortened(text, _LONGEST_CELL)
    environment.tests["heading"] = lambda block: isinstance(block, Heading)
    environment.tests["paragraph"] = lambda block: isinstance(block, Paragraph)
    return environment


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def asset(name: str) -> Markup:
    """One of our own style sheets or scripts."""
    return Markup((_TEMPLATES / name).read_text(encoding="utf-8"))


def policy_hash(script: str) -> str:
    """What a content security policy names, to let this script and no other run."""
    return "sha256-" + base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
