"""The input options that every command shares."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from lowfar.core.classes import label_key

#: A path, ``-`` for standard input, or a pandas, polars or Arrow frame.
Table: TypeAlias = Any
#: A name, or a number from 1.
Column: TypeAlias = str | int


@dataclass(frozen=True, kw_only=True)
class InputOptions:
    """How to turn files into trials. Each field is the command-line option of the same name."""

    label: Column | None = None
    score: Column | Sequence[Column] = ()
    prediction: Column | None = None
    positive: object = None
    negative: object = None
    key: Table | None = None
    id: Column | Sequence[Column] = ()
    positives: Table | None = None
    negatives: Table | None = None
    pattern: str | Sequence[str] = ()
    where: str | Sequence[str] | Mapping[Column, object] = ()
    weight: Column | None = None
    encoding: str | None = None
    missing: Literal["refuse", "drop", "reject"] = "refuse"
    higher_means: Literal["positive", "negative"] | None = None
    cluster: Column | Sequence[Column] = ()
    split: Column | None = None
    validation: Table | None = None
    stream: bool | None = None
    #: An address, or a ``distributed.Client``.
    scheduler: Any = None

    @property
    def named_classes(self) -> set[str]:
        """The keys of the labels that ``positive`` and ``negative`` name."""
        return {label_key(x) for x in (self.positive, self.negative) if x is not None}


def several(value: Any) -> list[Any]:
    """An option that may be given any number of times, as a list."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def position_of(column: Column, width: int) -> int | None:
    """Where a column stands, counted from 0, if it is given by a number that the table has."""
    number = int(column) if re.fullmatch("[0-9]{1,9}", str(column)) else 0
    return number - 1 if 0 < number <= width else None
