"""Templates to HTML. Every value is escaped, and its control characters shown."""

import base64
import hashlib
import re
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from lowfar.core.version import __version__
from lowfar.output.blocks import Heading, Paragraph, visible
from lowfar.output.shortening import shortened
from lowfar.wording.language import _
from lowfar.wording.reader import current_reader

_TEMPLATES = Path(__file__).parents[1] / "templates"
_LONGEST_CELL = 400


def _as_text(value: object) -> object:
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _breakable(text: str) -> Markup:
    """A long name may break after an underscore or a slash, and an interval never at its dash."""
    markup = re.sub(r"(?<=\w[_/])(?=\w)", "<wbr>", escape(visible(text)))
    return Markup(re.sub(r"\d[\d.,]*–[\d.,]*\d%?", r'<span class="figure">\g<0></span>', markup))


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
    environment.globals["_"] = _
    environment.filters["short"] = lambda text: shortened(text, _LONGEST_CELL)
    environment.filters["breakable"] = _breakable
    environment.tests["heading"] = lambda block: isinstance(block, Heading)
    environment.tests["paragraph"] = lambda block: isinstance(block, Paragraph)
    return environment


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def page(template: str, **values: object) -> str:
    """A template that extends page.html. Its policy lets our own script run, and no other."""
    script, language = _asset("entry.js", "report.js"), current_reader().language
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    values |= {"script": script, "script_hash": f"sha256-{digest}", "style": _asset("report.css")}
    lang = {"zh": "zh-Hans"}.get(language, language)
    return render(template, lang=lang, version=__version__, **values)


def _asset(*names: str) -> Markup:
    return Markup("\n".join((_TEMPLATES / name).read_text(encoding="utf-8") for name in names))
