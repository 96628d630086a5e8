"""The input options that every command shares."""

import re

from lowfar.options.declaration import Column, Table, several
from lowfar.options.inputs import InputOptions

__all__ = ["Column", "InputOptions", "Table", "position_of", "several"]


def position_of(column: Column, width: int) -> int | None:
    """Where a column stands, counted from 0, if it is given by a number that the table has."""
    number = int(column) if re.fullmatch("[0-9]{1,9}", str(column)) else 0
    return number - 1 if 0 < number <= width else None
