"""JSON to dataclasses, by the types of their fields: the reverse of ``dataclasses.asdict``."""

from contextlib import suppress
from dataclasses import MISSING, fields, is_dataclass
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

from lowfar.core.direction import Cutoff, parse_cutoff


def restored(kind: Any, value: Any, name: str = "") -> Any:
    """A field that an earlier format lacks keeps its default. An error names the one at fault."""
    origin, parts = get_origin(kind), get_args(kind)
    if kind == Cutoff:
        return parse_cutoff(value)
    if origin in (Union, UnionType):
        for part in parts:
            with suppress(TypeError):
                return restored(part, value, name)
    elif origin is tuple:
        if isinstance(value, list | tuple):
            return tuple(restored(parts[0], item, name) for item in value)
    elif value in parts if origin is Literal else isinstance(value, kind):
        return value
    elif is_dataclass(kind) and isinstance(value, dict):
        given = [x for x in fields(kind) if x.name in value or x.default is MISSING]
        return kind(**{x.name: restored(x.type, value[x.name], x.name) for x in given})  # type: ignore[operator]
    elif kind is float and isinstance(value, int | str):  # Infinity is written as text.
        return float(value)
    raise TypeError(name)
