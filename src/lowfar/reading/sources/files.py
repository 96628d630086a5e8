"""A source in its earlier form."""

from collections.abc import Collection
from typing import Any

from lowfar.reading.schema.vocabulary import _ROLES
from lowfar.reading.schema.wide import with_labels
from lowfar.reading.sources.opening import open_source
from lowfar.reading.sources.source import Hints, Sheet, as_sheet


def open_sheet(table: Any, name: str, encoding: str | None, asked: Collection[str]) -> Sheet:
    if isinstance(table, Sheet):
        return table
    hints = Hints(encoding=encoding, names=frozenset({*_ROLES, *asked}))
    return with_labels(as_sheet(open_source(table, name, hints)), asked)
