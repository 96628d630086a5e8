"""What the options ask of the inputs: how to open them, and which columns they name."""

from collections.abc import Sequence
from dataclasses import dataclass

from lowfar.core.errors import InputError
from lowfar.reading.options import Column, InputOptions, Table, several
from lowfar.reading.schema.columns import Input, Purpose, describe
from lowfar.reading.schema.vocabulary import name_key
from lowfar.reading.sources.files import open_sheet
from lowfar.reading.sources.source import Sheet
from lowfar.reading.trials.filter import parse_where


class CannotStreamError(InputError):
    """The job needs every row at hand, for the reason given. Raised before the table is read."""

    def __str__(self) -> str:
        return f"Streaming is not possible with {self.args[0]}."


@dataclass(frozen=True)
class Request:
    """The options, with the columns that they name."""

    options: InputOptions
    by: Sequence[Column]
    keep_ids: bool

    @property
    def patterns(self) -> list[str]:
        return several(self.options.pattern)

    def columns(self) -> dict[str, list[Column]]:
        """The columns that each option names, other than labels, scores and ids."""
        options = self.options
        return {
            "where": [column for column, _ in parse_where(options)],
            "by": _unless_none(self.by),
            "cluster": _unless_none(several(options.cluster)),
            "split": _unless_none(several(options.split)),
            "weight": several(options.weight),
        }

    @property
    def asked_names(self) -> set[str]:
        """Names that a header may be recognised by."""
        options = self.options
        named = [options.label, options.prediction, *several(options.score), *self.used]
        return {name_key(x) for x in named if isinstance(x, str) and not x.isdigit()}

    def open(self, table: Table, name: str) -> Sheet:
        return open_sheet(table, name, self.options.encoding, self.asked_names)

    def describe(self, sheet: Sheet, purpose: Purpose) -> Input:
        return describe(sheet, self.options, purpose, self.used)

    @property
    def used(self) -> list[Column]:
        return [column for columns in self.columns().values() for column in columns]


def _unless_none(columns: Sequence[Column]) -> list[Column]:
    return [] if [str(column).lower() for column in columns] == ["none"] else list(columns)
