"""A call, written down so that a reader can repeat it."""

import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from lowfar.core.errors import InputError
from lowfar.options.declaration import Options, Table, several_tables
from lowfar.options.deploying import ApplyOptions, ThresholdOptions
from lowfar.options.evaluating import CompareOptions, EvaluateOptions
from lowfar.output.call import Call, Variable
from lowfar.output.origin import Origin
from lowfar.reading.formats.file_formats import TEXT, WORKBOOKS, has_format
from lowfar.reading.formats.parts import files_of, stamp
from lowfar.wording.language import Flag, Phrase

_MAX_ITEMS_WRITTEN = 100
_TABLES = ("key", "positives", "negatives", "validation", "embeddings")
_KEYWORDS = {
    command: {name: option.choices for name, option in options.declared().items()}
    for command, options in (
        ("evaluate", EvaluateOptions),
        ("compare", CompareOptions),
        ("threshold", ThresholdOptions),
        ("apply", ApplyOptions),
    )
}


def named_files(tables: Sequence[Table], options: Options) -> list[Path]:
    """The files that a call will read."""
    return [x.absolute() for table in (*tables, *options.paths("FILE")) for x in files_of(table)]


def check_reading_options(tables: Sequence[Table], options: Options) -> None:
    """Refuse ``--sheet`` without a workbook, and ``--encoding`` without a text file."""
    given = options.given()
    for name, forms in ("sheet", WORKBOOKS), ("encoding", TEXT):
        if name not in given:
            continue
        files = named_files(tables, options)
        # Standard input, a pipe and a mistyped path are left to their reader.
        inputs = [*tables, *(x for key in _TABLES for x in several_tables(given.get(key)))]
        if any(isinstance(x, str | os.PathLike) and not files_of(x) for x in inputs):
            continue
        if not any(has_format(file, forms) for file in files):
            raise InputError(
                "option_without_effect",
                "{option} has no effect, because no input is {kind}. Drop it.",
                option=Flag(f"--{name}"),
                kind=Phrase("a workbook") if name == "sheet" else Phrase("a text file"),
            )


def describe_call(command: str, tables: Sequence[Table], options: Options) -> Origin:
    frames = ["frame"] if len(tables) == 1 else [f"frame{at + 1}" for at in range(len(tables))]
    given = {name: _written(value, name) for name, value in options.given().items()}
    named = [*tables, *options.paths("FILE"), *options.paths("PATH")]
    return Origin(
        Call(command, tuple(map(_written, tables, frames)), given, _KEYWORDS),
        paths=[os.fsdecode(name) for name in named if isinstance(name, str | os.PathLike)],
        folder=Path.cwd(),
        stamps={path: stamp(path) for path in named_files(tables, options)},
    )


def _written(value: Any, name: str) -> Any:
    """Plain data, with a variable of that ``name`` for an object that the reader must supply."""
    if isinstance(value, list | tuple | Mapping) and len(value) > _MAX_ITEMS_WRITTEN:
        return Variable(name)
    if isinstance(value, list | tuple):
        return [_written(item, name) for item in value]
    if isinstance(value, Mapping):
        return {key: _written(item, name) for key, item in value.items()}
    if getattr(value, "ndim", None) == 0:
        value = value.item()
    if isinstance(value, os.PathLike):
        value = os.fsdecode(value)
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)  # Python has no literal for it, and an option takes its text too.
    return value if value is None or isinstance(value, str | int | float) else Variable(name)
