"""Standard output and error, whatever their encoding and whatever a name holds."""

import codecs
import io
import sys
from typing import Any

import click

from lowfar.core.files import json_text
from lowfar.output.blocks import visible

_PLAINER = {"≤": "<=", "≥": ">=", "−": "-", "–": "-", "×": "x", "±": "+/-"}


def prepare_console(language: str) -> None:
    codecs.register_error("plainer", _plainer)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows gives a pipe its old code page, in which Chinese would be all question marks.
            lacks_words = language == "zh" and not "中".encode(stream.encoding, "ignore")
            stream.reconfigure(encoding="utf-8" if lacks_words else None, errors="plainer")


def say(text: str) -> None:
    """To standard error. Control characters in users' names are shown, never obeyed."""
    click.echo("\n".join(map(visible, text.split("\n"))), err=True)


def print_json(data: Any) -> None:
    """JSON is UTF-8 whatever the terminal's encoding."""
    click.echo(json_text(data).encode(errors="backslashreplace"), nl=False)


def _plainer(error: Any) -> tuple[str, int]:
    return _PLAINER.get(error.object[error.start], "?"), error.start + 1
